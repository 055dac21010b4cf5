"""From slurmdbd having a real job's end to the job being in its balance, with the history stored."""
import time
from decimal import Decimal

from rig import eventually

from ..harness import forget_real_jobs

POLL_SECONDS = 10  # allotd's default
CPUS = 9  # a whole number of millionths of an hour for each second
# One job ends in each second of two polls, so that one of them only just misses a poll.
ACCOUNTS = [f"fresh{number}" for number in range(1, 2 * POLL_SECONDS + 1)]


def submit(slurm):
    known = slurm.sacctmgr("list", "account", "format=account").split()
    if ACCOUNTS[0] not in known:
        slurm.add_associations([(account, slurm.user) for account in ACCOUNTS])
    return [slurm.sbatch(account, f"--cpus-per-task={CPUS}", script=f"sleep {seconds}")
            for seconds, account in enumerate(ACCOUNTS, 1)]


def run(bench):
    slurm, recorded, delays_s = bench.slurm, {}, {}
    with bench.polling_allotd() as daemon:
        bench.await_history(daemon.start())
        bench.check_totals(daemon)
        for account in ACCOUNTS:
            daemon.grant(account, 1000, starts="2020-01-01")
        jobs = ",".join(map(str, submit(slurm)))

        def all_are_charged():
            asked = time.monotonic()
            for account, seconds in slurm.sql("select account, time_end - time_start from rig_job_table "
                                              f"where id_job in ({jobs}) and time_end > 0 "
                                              "and account is not null"):  # an end may come before its start
                recorded.setdefault(account, (asked, Decimal(CPUS * int(seconds)) / 3600))
            for account in recorded.keys() - delays_s.keys():
                since, cost = recorded[account]
                if Decimal(daemon.pool(account)["used"]) == cost:
                    delays_s[account] = time.monotonic() - since
            return len(delays_s) == len(ACCOUNTS)

        eventually(all_are_charged, timeout_s=180)
    forget_real_jobs(slurm)
    bench.figure(f"delay, polling every {POLL_SECONDS} s", delays_s.values(), "s")
    bench.target("the longest", max(delays_s.values()), "s", at_most=POLL_SECONDS + 1)
