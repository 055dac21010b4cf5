"""The whole history priced under another tariff, beside sacct only printing it; and its audit."""
from decimal import Decimal

from rig.history import TARIFF

from ..meter import Meter
from .backfill import print_with_sacct


def run(bench):
    runs, totals = bench.expected
    doubled = bench.scratch / "doubled.tariff"
    doubled.write_text(TARIFF.replace("* hours", "* hours * 2"))
    with bench.polling_allotd() as daemon:
        bench.await_history(daemon.start())

        def rehearse():
            with Meter() as meter:
                done = daemon.cli("rehearse", doubled, "--cluster=rig", "--json")
            pools = {f"{pool['account']}/{pool['resource']}": Decimal(pool["new"])
                     for pool in done.json()["pools"]}
            assert done.json()["runs"] == runs
            assert all(abs(pools.get(pool, 0) - 2 * total) < Decimal("0.00001")
                       for pool, total in totals.items())
            return meter.seconds

        def audit():
            with Meter() as meter:
                daemon.cli("audit")
            return meter.seconds

        sacct, rehearsals, audits = bench.alternate(lambda: print_with_sacct(bench).seconds, rehearse, audit)
    baseline = bench.figure("sacct -a -X -D -P prints them", sacct, "s")
    ours = bench.figure("allot rehearse, with every price changed", rehearsals, "s")
    bench.figure("allot audit", audits, "s")
    bench.target("allot rehearse / sacct", ours / baseline, at_most=0.33)
