"""A pass with nothing to change, and the delay from a job's end in slurmdbd to its account's stop."""
import time

from rig import Job, eventually
from rig.history import FIRST_JOB_ID

from ..harness import forget_real_jobs
from ..sizes import timed

POLL_SECONDS = 10  # allotd's default
STOPPED_ONE_IN = 20
# Their jobs end at even steps through one poll, so that one of them only just misses it.
LATE_ACCOUNTS = [f"late{number}" for number in range(5)]


def standing(daemon):
    return daemon.get("/v1/enforcement")["items"][0]


def next_pass_s(daemon):
    last = standing(daemon)["checked_at"]
    return eventually(lambda: (now := standing(daemon))["checked_at"] != last and now)["pass_ms"] / 1000


def measure_idle_passes(bench, daemon):
    accounts = bench.history.accounts
    stopped = set(accounts[::STOPPED_ONE_IN])
    for account in accounts:
        daemon.grant(account, 10**11, starts="2020-01-01", ends="2020-12-31" if account in stopped else None)
    eventually(lambda: standing(daemon)["limits"] == len(stopped), timeout_s=300)
    next_pass_s(daemon)
    changes = bench.slurm.sql("select count(*) from txn_table")
    # Enough of them to take in one that reads every association again.
    passes_s = [next_pass_s(daemon) for _ in range(14)]
    assert bench.slurm.sql("select count(*) from txn_table") == changes, "an idle pass wrote to Slurm"
    bench.figure(f"a pass over {len(accounts):,} accounts, {len(stopped)} stopped", passes_s, "s")
    bench.target("the longest", max(passes_s), "s", at_most=0.5)


def measure_stops(bench, daemon):
    slurm, ended, delays_s = bench.slurm, {}, {}
    for account in LATE_ACCOUNTS:
        daemon.grant(account, 1, starts="2020-01-01")
    began = time.monotonic()

    def all_are_stopped():
        if len(ended) < len(LATE_ACCOUNTS) and time.monotonic() - began >= len(ended) * POLL_SECONDS / 5:
            account = LATE_ACCOUNTS[len(ended)]
            job_id = FIRST_JOB_ID - 1 - len(ended)
            slurm.load([Job(account, slurm.user, id=job_id, cpus=2, end=int(time.time()))])
            ended[account] = time.monotonic()
        for account, in slurm.sql("select acct from rig_assoc_table where grp_jobs=0 and acct like 'late%'"):
            delays_s.setdefault(account, time.monotonic() - ended[account])
        return len(delays_s) == len(LATE_ACCOUNTS)

    eventually(all_are_stopped, timeout_s=120, pause_s=0.1)
    bench.figure(f"delay of a stop, polling every {POLL_SECONDS} s", delays_s.values(), "s")
    bench.target("the longest", max(delays_s.values()), "s", at_most=2 * POLL_SECONDS)


def measure_commands(bench, daemon):
    limits = standing(daemon)["limits"]
    times, _ = timed(lambda: daemon.cli("enforce", "release", "--all"))
    assert standing(daemon)["limits"] == 0
    bench.figure(f"allot enforce release, of {limits} limits", times, "ms")
    times, _ = timed(lambda: daemon.cli("enforce", "confirm"))
    eventually(lambda: standing(daemon)["limits"] == limits, timeout_s=300)
    bench.figure("allot enforce confirm", times, "ms")


def run(bench):
    if LATE_ACCOUNTS[0] not in bench.slurm.sacctmgr("list", "account", "format=account").split():
        bench.slurm.add_associations([(account, bench.slurm.user) for account in LATE_ACCOUNTS])
    with bench.polling_allotd() as daemon:
        daemon.clusters["rig"].update(enforce="on", confirm_percent=100)
        daemon.more = "[policy]\ncatch_other_jobs = on\n"
        bench.await_history(daemon.start())
        try:
            measure_idle_passes(bench, daemon)
            measure_stops(bench, daemon)
            measure_commands(bench, daemon)
        finally:
            daemon.cli("enforce", "release", "--all")
            forget_real_jobs(bench.slurm)
