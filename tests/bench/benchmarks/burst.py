"""50,000 array tasks that end within one poll: from that poll's start until all are in the balance."""
import time
from decimal import Decimal

from rig import Job, Slurm, eventually

from ..meter import Meter

TASKS = 50_000
ENDING_OVER_S = 10
HOURS = 1


def burst(slurm, daemon):
    """Slurm has shown them as running, as it would have, before they end."""
    first, now = 1, int(time.time())
    slurm.load(Job("array", "ada", id=first + index, task=(first, index), start=now - HOURS * 3600, end=0,
                   state="RUNNING") for index in range(TASKS))
    daemon.start().grant("array", 10_000_000, starts="2020-01-01")
    eventually(lambda: Decimal(daemon.pool("array")["reserved"]) == 24 * TASKS, pause_s=0.2)
    ended = int(time.time())
    slurm.sql(f"update rig_job_table set state = 3, time_end = {ended} - id_job % {ENDING_OVER_S}, "
              f"time_start = {ended - HOURS * 3600} - id_job % {ENDING_OVER_S}")
    with Meter() as meter:
        meter.watch(daemon.process.pid)
        daemon.reload()  # which polls at once
        eventually(lambda: Decimal(daemon.pool("array")["used"]) == TASKS * HOURS, pause_s=0.05)
    return meter


def run(bench):
    meters = []
    for turn in range(bench.options.repeat):
        # Only a controller tells slurmdbd that GPUs are tracked, and the tariff reads them.
        with Slurm(bench.scratch / f"burst{turn}", buffer_pool="512M") as slurm:
            with bench.allotd(slurm=slurm, clusters={"rig": {"poll_seconds": 3600}}) as daemon:
                meters.append(burst(slurm, daemon))
    bench.figure("allotd and its helpers, at their peak", (meter.peak_mb for meter in meters), "MB")
    seconds = bench.figure("all are in the balance after", (meter.seconds for meter in meters), "s")
    bench.target("the median", seconds, "s", at_most=3)
