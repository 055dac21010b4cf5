"""The whole history reconciled with slurmdbd, beside sacct only printing it; and the drafts from Slurm."""
import time

from rig.history import DAY_S

from ..meter import Meter, memory_mb
from ..sizes import timed
from .backfill import print_with_sacct

DRAFTS = (("tariff from-slurm", "charge"),
          ("grant from-slurm --starts=2026-01-01 --ends=2026-12-31", '"project0","cpu",100,'))


def time_drafts(bench, daemon):
    """They ask Slurm alone, so the ledger's size is nothing to them."""
    slurm, account = bench.slurm, bench.history.accounts[0]
    slurm.sacctmgr("modify", "account", account, "set", "GrpTRESMins=cpu=6000")
    try:
        for words, shown in DRAFTS:
            times, done = timed(lambda: daemon.cli(*words.split(), env=slurm.env | {"ALLOT_URL": daemon.url}))
            assert shown in done.stdout, done.stdout
            bench.figure("allot " + words.partition(" --")[0], times, "ms")
    finally:
        slurm.sacctmgr("modify", "account", account, "set", "GrpTRESMins=cpu=-1")


def run(bench):
    runs, _ = bench.expected
    history = bench.history
    first, last = (time.strftime("%F", time.gmtime(at)) for at in (history.since, history.until - DAY_S))
    with bench.polling_allotd() as daemon:
        bench.await_history(daemon.start())
        daemon.restart()

        def reconcile():
            with Meter() as meter:
                result = daemon.cli("reconcile", "--from", first, "--to", last, "--json").json()
            assert result["checked"] == runs, result
            assert not any(result[kind]["runs"] for kind in ("missing", "changed", "gone")), result
            return meter.seconds

        sacct, ours = bench.alternate(lambda: print_with_sacct(bench).seconds, reconcile)
        baseline = bench.figure("sacct -a -X -D -P prints them", sacct, "s")
        median = bench.figure("allot reconcile", ours, "s")
        bench.figure("allot reconcile / sacct", [median / baseline], "")
        bench.target("allotd's peak memory", memory_mb(daemon.process.pid), "MB", at_most=150)
        time_drafts(bench, daemon)
