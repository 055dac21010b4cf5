"""What 20,000 open jobs cost while none of them ends."""
import itertools
import time
from decimal import Decimal

from rig import Job, Slurm, eventually

from ..centres import servers_processor_s
from ..meter import processor_s

OPEN_JOBS = 20_000
ACCOUNTS = [f"project{number}" for number in range(200)]
LIMIT_HOURS = 24
POLLS = 3


def open_jobs():
    """Half of them run, and half wait."""
    now = int(time.time())
    for number, account in zip(range(OPEN_JOBS), itertools.cycle(ACCOUNTS)):
        start = now - 600 - number if number < OPEN_JOBS // 2 else 0
        yield Job(account, f"{account}-user", id=1000 + number, submit=now - 12_000, start=start, end=0,
                  state="RUNNING" if start else "PENDING", limit_hours=LIMIT_HOURS)


def await_poll(daemon):
    """Gives the time at which it ended."""
    def through():
        return daemon.get("/v1/clusters/rig")["complete_through"]

    before = through()
    eventually(lambda: through() != before, pause_s=0.5)
    return time.monotonic()


def run(bench):
    with Slurm(bench.scratch / "idle", buffer_pool="512M") as slurm:
        slurm.add_associations([(account, f"{account}-user") for account in ACCOUNTS])
        slurm.load(open_jobs())
        with bench.allotd(slurm=slurm, clusters={"rig": {"poll_seconds": None}}) as daemon:
            def promised():
                return sum(Decimal(pool["reserved"]) + Decimal(pool["queued"])
                           for pool in daemon.items("/v1/pools"))

            def spent():
                [(size,)] = daemon.sql("select pg_database_size(current_database())")
                theirs = sum(processor_s(slurm.processes[name].pid) for name in ("slurmdbd", "mariadbd"))
                return servers_processor_s(daemon), theirs, size

            daemon.start()
            eventually(lambda: promised() == OPEN_JOBS * LIMIT_HOURS, timeout_s=120, pause_s=0.5)
            daemon.sql("vacuum analyze")
            began, before = await_poll(daemon), spent()
            seconds = [await_poll(daemon) for _ in range(POLLS)][-1] - began
            ours, theirs, grown = (after - first for after, first in zip(spent(), before))
            assert promised() == OPEN_JOBS * LIMIT_HOURS
    bench.figure("slurmdbd and MariaDB, of a core", [100 * theirs / seconds], "%")
    bench.target("allotd, its helpers and PostgreSQL, of a core", 100 * ours / seconds, "%", at_most=2)
    bench.target(f"the database grows, in {POLLS} polls", grown, "B", at_most=0)
