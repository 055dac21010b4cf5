"""Durable writes over HTTP from 16 clients, beside pgbench doing one update and one insert."""
import re

from rig.postgres import program
from rig.process import run as output_of

from .sheet import load_sheet

CLIENTS = 16
SECONDS = 5

PGBENCH_TABLES = """
create table bench_pools as select id, 0::bigint as used from generate_series(1, {accounts}) id;
alter table bench_pools add primary key (id);
create table bench_entries (id bigserial primary key, pool integer, amount bigint, reason text);
grant all on bench_pools, bench_entries, bench_entries_id_seq to allot
"""
PGBENCH_SCRIPT = """\\set pool random(1, {accounts})
begin;
update bench_pools set used = used + 1 where id = :pool;
insert into bench_entries (pool, amount, reason) values (:pool, 1, 'reservation');
commit;
"""
WRK_SCRIPT = """function request()
  return wrk.format("POST", "/v1/accounts/project" .. math.random(0, {accounts} - 1) .. "/pools/cpu/charges",
    {{["Authorization"] = "Bearer {token}", ["Content-Type"] = "application/json"}},
    '{{"amount": "1", "reason": "reservation"}}')
end
"""


def run(bench):
    accounts = len(bench.history.accounts)
    with bench.allotd() as daemon:
        load_sheet(daemon.start(), accounts, 1000)
        daemon.sql(PGBENCH_TABLES.format(accounts=accounts))
        sql, lua = bench.scratch / "write.sql", bench.scratch / "write.lua"
        sql.write_text(PGBENCH_SCRIPT.format(accounts=accounts))
        lua.write_text(WRK_SCRIPT.format(accounts=accounts, token=daemon.admin_token))

        def with_pgbench():
            told = output_of(program("pgbench"), "--no-vacuum", "--protocol=prepared", f"--client={CLIENTS}",
                             f"--time={SECONDS}", f"--file={sql}", daemon.settings["database"])
            return float(re.search(r"tps = ([\d.]+)", told)[1])

        def with_allotd():
            [(before,)] = daemon.sql("select count(*) from manual_charges")
            told = output_of("wrk", "-t1", f"-c{CLIENTS}", f"-d{SECONDS}", f"-s{lua}", daemon.url)
            [(after,)] = daemon.sql("select count(*) from manual_charges")
            assert "Non-2xx" not in told, told
            assert after - before >= int(re.search(r"(\d+) requests in", told)[1]), told
            return float(re.search(r"Requests/sec:\s*([\d.]+)", told)[1])

        pgbench, allotd = bench.alternate(with_pgbench, with_allotd)
        assert daemon.post("/v1/audits")["differences"] == []
    baseline = bench.figure("pgbench: an update and an insert", pgbench, "/s")
    ours = bench.figure("allotd: a manual charge, with its effect", allotd, "/s")
    bench.target("allotd / pgbench", ours / baseline, at_least=0.4)
