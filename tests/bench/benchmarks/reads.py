"""Balance reads from 32 connections on three years of history, beside pgbench reading a row by its key."""
import threading
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

from rig import sacct_text

from ..centres import BUSIEST, TOLERANCE, small_centre
from ..client import Load, pgbench_per_second

CONNECTIONS = 32
JOBS_PER_IMPORT = 50_000

PGBENCH_SCRIPT = """\\set id random(1, {accounts})
select version from accounts where id = :id;
"""
WRK_SCRIPT = """local requests = {{}}
function init()
  for number, pool in ipairs({{{pools}}}) do
    requests[number] = wrk.format("GET", "/v1/accounts/" .. pool, {{Authorization = "Bearer {token}"}})
  end
end
function request() return requests[math.random(#requests)] end
"""


def check_balance(centre):
    """All that a pool has used was drawn on a grant, or is in debt, or was written off."""
    pool = centre.daemon.pool(BUSIEST)
    drawn = sum(Decimal(grant["amount"]) for grant in centre.daemon.items("/v1/grants", account=BUSIEST)
                if grant["ends"] < pool["on"]) - Decimal(pool["expired"])
    used = drawn + sum(Decimal(pool[part]) for part in ("used", "written_off", "unfunded"))
    assert abs(used - centre.total(f"{BUSIEST}/cpu")) < TOLERANCE


def during_an_import(bench, centre, load):
    """A copy of the ledger takes more history for the same accounts, for as long as the load lasts."""
    histories = (centre.history(centre.clusters[0], JOBS_PER_IMPORT, 55, seed, days_before=55 * seed)
                 for seed in range(1, 13))
    texts = [sacct_text(history) for history in histories]
    with centre.copy(bench) as daemon, ThreadPoolExecutor(1) as thread:
        is_over = threading.Event()

        def import_all():
            for text in texts:
                if is_over.is_set():
                    return
                assert daemon.post(f"/v1/clusters/{centre.clusters[0]}/runs", text)["charged"] > 0
            raise AssertionError("the import ended before the reads did")

        load(daemon)
        importing = thread.submit(import_all)
        try:
            return load(daemon)
        finally:
            is_over.set()
            importing.result()


def write_script(bench, daemon, pools):
    path, listed = bench.scratch / "read.lua", ", ".join(repr(pool.replace("/", "/pools/")) for pool in pools)
    path.write_text(WRK_SCRIPT.format(pools=listed, token=daemon.token("reader")))
    return path


def run(bench):
    centre = small_centre(bench)
    daemon = centre.daemon
    sql, lua = bench.scratch / "read.sql", write_script(bench, daemon, centre.facts["totals"])
    sql.write_text(PGBENCH_SCRIPT.format(accounts=len(centre.facts["runs"])))
    check_balance(centre)
    pgbench, loads = bench.alternate(lambda: pgbench_per_second(daemon, sql, CONNECTIONS),
                                     lambda: Load(daemon, lua, CONNECTIONS))
    baseline = bench.figure("pgbench: a prepared read by key", pgbench, "/s")
    ours = bench.figure("allotd: a pool's balance, with a token", (load.per_second for load in loads), "/s")
    bench.target("allotd / pgbench", ours / baseline, at_least=0.3)
    bench.target("p99", bench.figure("p99 of each round", (load.p99_ms for load in loads), "ms"), "ms",
                 at_most=10)
    busy = during_an_import(bench, centre, lambda target: Load(target, lua, CONNECTIONS))
    bench.figure("allotd, while it imports", [busy.per_second], "/s")
    bench.target("p99 meanwhile", busy.p99_ms, "ms", at_most=50)
