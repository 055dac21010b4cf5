"""Runs as CSV, for a small account and the busiest on both ledgers: the time, and what it adds to memory."""
import subprocess

from rig.postgres import program

from ..centres import BUSIEST, both_centres, small_centre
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


def beside_copy(bench, centre):
    """PostgreSQL writes the same columns, with their names, in the same order of rows."""
    query = f"""copy (
        select concat_ws('.', r.cluster, job, key_time), c.name, job, other_job, r.name, a.name, u.name,
            p.partition, p.qos, key_field(j.key, 1), to_timestamp(key_time), to_timestamp(start_at),
            to_timestamp(end_at), elapsed_s, limit_s, j.key, cpu_used_s, mem_peak_kib, energy_j, s.name,
            round(amount_1 / 3600000.0, 6), refund_share
        from runs r join clusters c on c.id = r.cluster join accounts a on a.id = r.account
        join users u on u.id = r.user_id join partition_qos p on p.id = r.partition_qos
        join job_resources j on j.id = r.job_resources left join resources s on s.id = r.resource_1
        where a.name = '{BUSIEST}' order by last_day desc, end_at desc) to stdout (format csv)"""

    def seconds(work):
        with Meter() as meter:
            assert work() >= centre.facts["runs"][BUSIEST]
        return meter.seconds

    daemon = centre.daemon
    command = [program("psql"), "-c", query, daemon.settings["database"]]
    theirs, ours = bench.alternate(
        lambda: seconds(lambda: subprocess.check_output(command).count(b"\n")),
        lambda: seconds(lambda: count_lines(daemon, f"/v1/runs?account={BUSIEST}&format=csv")))
    baseline = bench.figure("COPY of the busiest account's runs", theirs, "s")
    bench.target("allotd / COPY", bench.figure("allotd's CSV of them", ours, "s") / baseline, at_most=3)


def run(bench):
    beside_copy(bench, small_centre(bench))
    growths_mb = [export(bench, centre, account) for centre in both_centres(bench)
                  for account in centre.accounts]
    bench.target("its growth, whatever the length", max(growths_mb), "MB", at_most=GROWTH_MB_MAX)
