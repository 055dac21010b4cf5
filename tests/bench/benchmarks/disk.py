"""The database's size for each run, with all indexes and totals."""
from rig import sacct_text

from ..centres import large_centre, small_centre, uploads

PARTS = """select case when relname = 'runs' then 'runs' when relname ~ '_(days|months)$' then 'totals' end,
    sum(pg_total_relation_size(relid)) from pg_stat_user_tables group by 1"""


def measure(bench, label, daemon, runs, most):
    sizes = {part: float(size) / runs for part, size in daemon.sql(PARTS)}
    for part in ("runs", "totals"):
        bench.figure(f"{label}: {part}, with their indexes", [sizes[part]], "B")
    bench.target(f"{label}: in all", sum(sizes.values()), "B", at_most=most)


def run(bench):
    runs, _ = bench.expected
    with bench.allotd() as daemon:
        daemon.start()
        for jobs in uploads(bench.history):
            daemon.post("/v1/clusters/rig/runs", sacct_text(jobs))
        bench.check_totals(daemon)
        measure(bench, f"{bench.history.days} days", daemon, runs, 300)
    for centre in (small_centre(bench), large_centre(bench)):
        measure(bench, f"the {centre.name} ledger", centre.daemon, centre.runs, 350)
