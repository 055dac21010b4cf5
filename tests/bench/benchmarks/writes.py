"""Durable writes over HTTP from 16 clients, beside pgbench doing one update and one insert."""
import functools
import json

from ..centres import small_centre
from ..client import Load, pgbench_per_second, times_ms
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
  return wrk.format("{method}", "/v1/accounts/project" .. math.random(0, {accounts} - 1) .. "/{path}",
    {{["Authorization"] = "Bearer {token}", ["Content-Type"] = "application/json"}}, '{body}')
end
"""
# By the kind of journal entry that each makes.
WRITES = {
    "charge": ("POST", "pools/cpu/charges", {"amount": "0.001"}),
    "member": ("PUT", "members/newcomer", {"role": "member"}),
    "grant": ("POST", "pools/cpu/grants", {"amount": "1", "starts": "2026-01-01", "ends": "2099-12-31"}),
}


def with_allotd(bench, daemon, kind, accounts):
    method, path, body = WRITES[kind]
    lua = bench.scratch / "write.lua"
    lua.write_text(WRK_SCRIPT.format(method=method, path=path, accounts=accounts, token=daemon.admin_token,
                                     body=json.dumps({**body, "reason": "benchmark"})))
    count = functools.partial(daemon.sql, "select count(*) from entries where kind = %s", kind)
    [(before,)] = count()
    load = Load(daemon, lua, CLIENTS)
    [(after,)] = count()
    assert after - before >= load.requests
    return load.per_second


def compare(bench, label, daemon, accounts, kinds):
    daemon.sql(PGBENCH_TABLES.format(accounts=accounts))
    sql = bench.scratch / "write.sql"
    sql.write_text(PGBENCH_SCRIPT.format(accounts=accounts))
    pgbench, *allotd = bench.alternate(
        lambda: pgbench_per_second(daemon, sql, CLIENTS),
        *(functools.partial(with_allotd, bench, daemon, kind, accounts) for kind in kinds))
    assert daemon.cli("audit", "--json").json()["differences"] == []
    remembered = daemon.items("/v1/pools")
    assert daemon.restart().items("/v1/pools") == remembered
    baseline = bench.figure("pgbench: an update and an insert", pgbench, "/s")
    for kind, rates in zip(kinds, allotd):
        ours = bench.figure(f"allotd: a {kind}, with its effect", rates, "/s")
        bench.figure(f"{kind} / pgbench, {label}", [ours / baseline], "")
        method, path, body = WRITES[kind]
        alone_ms = times_ms(daemon, method, f"/v1/accounts/project0/{path}",
                            json.dumps({**body, "reason": "benchmark"}))
        bench.target("the median", bench.figure("  one at a time", alone_ms, "ms"), "ms", at_most=20)


def run(bench):
    accounts = len(bench.history.accounts)
    with bench.allotd() as daemon:
        load_sheet(daemon.start(), accounts, 1000)
        compare(bench, "on new accounts", daemon, accounts, list(WRITES))
    centre = small_centre(bench)
    # No grants, of which so few pools would get a thousand each.
    with centre.copy(bench) as daemon:
        compare(bench, "with three years of history", daemon, min(OLD_ACCOUNTS, centre.accounts_each),
                ["charge"])
