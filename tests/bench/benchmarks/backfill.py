"""From an empty database to every job charged, beside sacct only printing them."""
import functools
import subprocess

from rig.jobs import SACCT_FIELDS

from ..meter import Meter, memory_mb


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


def charge_with_allotd(bench):
    with bench.polling_allotd() as daemon:
        with Meter() as meter:
            meter.watch(daemon.start().process.pid)
            bench.await_history(daemon)
        bench.check_totals(daemon)
    return meter


@functools.cache
def meters(bench):
    """Those of sacct's runs, and those of allotd's."""
    bench.expected  # worked out before any clock starts
    return bench.alternate(*(with_fresh_slurmdbd(bench.slurm, functools.partial(side, bench))
                             for side in (print_with_sacct, charge_with_allotd)))


def run(bench):
    sacct, allotd = meters(bench)
    baseline = bench.figure("sacct -a -X -D -P prints them", (each.seconds for each in sacct), "s")
    ours = bench.figure("allotd starts and charges them", (each.seconds for each in allotd), "s")
    bench.target("allotd / sacct", ours / baseline, at_most=0.5)
