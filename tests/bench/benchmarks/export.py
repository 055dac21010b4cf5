"""Runs as CSV, for a small account and the busiest on both ledgers: the time, and what it adds to memory."""
from ..centres import both_centres
from ..client import count_lines
from ..meter import Meter, memory_mb

GROWTH_MB_MAX = 20


def export(bench, centre, account):
    """Gives what allotd grew by. With no run that pays two resources, a line is a run."""
    daemon = centre.daemon.restart()
    daemon.get("/v1/report", group_by="parent")  # so that the balances are in memory before, not meanwhile
    before_mb = memory_mb(daemon.process.pid)
    with Meter() as meter:
        lines = count_lines(daemon, f"/v1/runs?account={account}&format=csv")
    runs, growth_mb = centre.facts["runs"][account], memory_mb(daemon.process.pid) - before_mb
    assert lines == runs + 1, f"{lines} lines for {runs} runs"
    bench.figure(f"{centre.name}: {runs:,} runs", [meter.seconds], "s")
    bench.figure("  for each", [meter.seconds / runs * 1e6], "µs")
    bench.figure("  allotd grows by", [growth_mb], "MB")
    return growth_mb


def run(bench):
    growths_mb = [export(bench, centre, account) for centre in both_centres(bench)
                  for account in centre.accounts]
    bench.target("its growth, whatever the length", max(growths_mb), "MB", at_most=GROWTH_MB_MAX)
