"""Durable writes over HTTP from 16 clients, beside pgbench doing one update and one insert."""
from ..centres import small_centre
from ..client import Load, pgbench_per_second
from .sheet import load_sheet

CLIENTS = 16
OLD_ACCOUNTS = 50  # the busiest, which have usage on nearly every day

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
    '{{"amount": "0.001", "reason": "reservation"}}')
end
"""


def compare(bench, label, daemon, accounts):
    daemon.sql(PGBENCH_TABLES.format(accounts=accounts))
    sql, lua = bench.scratch / "write.sql", bench.scratch / "write.lua"
    sql.write_text(PGBENCH_SCRIPT.format(accounts=accounts))
    lua.write_text(WRK_SCRIPT.format(accounts=accounts, token=daemon.admin_token))

    def with_allotd():
        [(before,)] = daemon.sql("select count(*) from manual_charges")
        load = Load(daemon, lua, CLIENTS)
        [(after,)] = daemon.sql("select count(*) from manual_charges")
        assert after - before >= load.requests
        return load.per_second

    pgbench, allotd = bench.alternate(lambda: pgbench_per_second(daemon, sql, CLIENTS), with_allotd)
    assert daemon.cli("audit", "--json").json()["differences"] == []
    baseline = bench.figure("pgbench: an update and an insert", pgbench, "/s")
    ours = bench.figure("allotd: a manual charge, with its effect", allotd, "/s")
    bench.target(f"allotd / pgbench, {label}", ours / baseline, at_least=0.4)


def run(bench):
    accounts = len(bench.history.accounts)
    with bench.allotd() as daemon:
        load_sheet(daemon.start(), accounts, 1000)
        compare(bench, "on new accounts", daemon, accounts)
    centre = small_centre(bench)
    with centre.copy(bench) as daemon:
        compare(bench, "with three years of history", daemon, min(OLD_ACCOUNTS, centre.accounts_each))
