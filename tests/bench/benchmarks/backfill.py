"""From an empty database to every job charged, beside sacct printing them and libslurm fetching them."""
import functools
import json
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor

from rig.history import DAY_S
from rig.jobs import SACCT_FIELDS
from rig.process import BUILD, ROOT

from ..meter import Meter, memory_mb

HELPERS_AT_ONCE = 2


def with_fresh_slurmdbd(slurm, side):
    """slurmdbd never gives memory back, so each side's effect on it is taken from a new one."""
    def measure():
        slurm.down("slurmdbd")
        slurm.up("slurmdbd")
        pid = slurm.processes["slurmdbd"].pid
        before_mb = memory_mb(pid, "VmRSS")
        meter = side()
        meter.slurmdbd_growth_mb = memory_mb(pid) - before_mb
        return meter
    return measure


def print_with_sacct(bench):
    history, path = bench.history, bench.scratch / "sacct.txt"
    command = ["sacct", "-a", "-X", "-D", "-P", "--noconvert", f"--format={','.join(SACCT_FIELDS)}",
               f"--starttime=uts{history.since}", f"--endtime=uts{history.until}"]
    with open(path, "wb") as output, Meter() as meter:
        sacct = subprocess.Popen(command, stdout=output, env={**bench.slurm.env, "SLURM_TIME_FORMAT": "%s"})
        meter.watch(sacct.pid)
        sacct.wait()
    with open(path, "rb") as output:
        printed = sum(1 for _ in output) - 1
    assert printed == history.count, f"sacct printed {printed} of {history.count} jobs"
    return meter


def fetch_with_libslurm(bench):
    """allot-slurm alone, a day at a time. All but the closing count of each answer is thrown away."""
    protocol = re.search(r"HELPER_PROTOCOL = (\d+)", (ROOT / "lib/records/helper_rows.h").read_text())[1]

    def fetch(morning):
        request = {"protocol": int(protocol), "operation": "ended", "cluster": "rig",
                   "slurm_conf": str(bench.slurm.conf), "from": morning, "to": morning + DAY_S - 1}
        answer = subprocess.run([BUILD / "daemon/slurm/allot-slurm"], input=json.dumps(request).encode(),
                                stdout=subprocess.PIPE, env=bench.slurm.env, check=True).stdout
        return int(answer.rsplit(None, 1)[1])

    history = bench.history
    with Meter() as meter, ThreadPoolExecutor(HELPERS_AT_ONCE) as pool:
        fetched = sum(pool.map(fetch, range(history.since, history.until, DAY_S)))
    assert fetched == history.count, f"allot-slurm fetched {fetched} of {history.count} jobs"
    return meter


def charge_with_allotd(bench):
    with bench.polling_allotd() as daemon:
        with Meter() as meter:
            meter.watch(daemon.start().process.pid)
            bench.await_history(daemon)
        bench.check_totals(daemon)
    return meter


@functools.cache
def meters(bench):
    """Those of sacct's runs, of libslurm's and of allotd's."""
    bench.expected  # worked out before any clock starts
    return bench.alternate(*(with_fresh_slurmdbd(bench.slurm, functools.partial(side, bench))
                             for side in (print_with_sacct, fetch_with_libslurm, charge_with_allotd)))


def run(bench):
    sacct, libslurm, allotd = meters(bench)
    baseline = bench.figure("sacct -a -X -D -P prints them", (each.seconds for each in sacct), "s")
    ours = bench.figure("allotd starts and charges them", (each.seconds for each in allotd), "s")
    floor = bench.figure(f"the floor: libslurm alone, {HELPERS_AT_ONCE} days at once",
                         (each.seconds for each in libslurm), "s")
    bench.figure("the floor / sacct", [floor / baseline], "")
    bench.target("allotd / sacct", ours / baseline, at_most=0.6)
