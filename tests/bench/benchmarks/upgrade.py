"""A large ledger that --release filled is upgraded, with two kills on the way, and must say the same."""
import hashlib
import http.client
import json
import time
from urllib.parse import urlsplit

from rig import BUILD, eventually
from rig.formats import differences

from ..centres import Centre
from ..meter import Meter

AWAY_S_MAX = 60
MIGRATING = """select 1 from pg_locks where relation = 'usage_days'::regclass and mode = 'AccessExclusiveLock'
    and database = (select oid from pg_database where datname = current_database())"""
# The columns that every release has. The others hold ids of names, which the audit reads.
RUNS_DIGEST = """select cluster, count(*), sum(hash_record_extended((job, other_job, key_time, submit_at,
    start_at, end_at, elapsed_s, limit_s, last_day, account, user_id, tariff, refund_share, flags, marks,
    name, resource_1, amount_1, resource_2, amount_2, more_charges), 0)) from runs group by 1 order by 1"""


def statements(centre, daemon):
    """Of every pool, for its whole life. The lines are in no order, since releases sort them otherwise."""
    connection = http.client.HTTPConnection(urlsplit(daemon.url).netloc)
    for pool in centre.facts["totals"]:
        connection.request("GET", f"/v1/accounts/{pool.replace('/', '/pools/')}/statement?from=2000-01-01&to="
                           f"{centre.day()}", headers={"Authorization": f"Bearer {daemon.admin_token}"})
        reply = json.load(connection.getresponse())
        lines = sorted(str([line[key] for key in ("kind", "day", "user", "amount")])
                       for line in reply["lines"])
        yield {**reply, "lines": hashlib.sha256(str(lines).encode()).hexdigest()}


def answers(centre, daemon):
    return {"balances": daemon.items("/v1/pools", limit=10000),
            "a year ago": daemon.items("/v1/pools", on=centre.day(365), limit=10000),
            "statements": list(statements(centre, daemon)), "runs": daemon.sql(RUNS_DIGEST)}


def recount(daemon):
    task, = (task for task in daemon.items("/v1/tasks") if task["kind"] == "activity")
    assert task["state"] in ("queued", "running", "done"), task
    return task


def run(bench):
    centre = Centre(bench, "released", clusters=10, years=5, program=bench.options.release / "daemon/allotd")
    with centre.copy(bench) as daemon:
        before = answers(centre, daemon)
        daemon.stop()
        daemon.program, daemon.contract = BUILD / "daemon/allotd", None
        daemon.launch()
        eventually(lambda: daemon.sql(MIGRATING))
        time.sleep(1)
        daemon.kill()
        eventually(lambda: not daemon.sql(MIGRATING), timeout_s=600)
        with Meter() as away:
            daemon.start(timeout_s=1800).pool("project0")
        bench.target("the API is away", away.seconds, "s", at_most=AWAY_S_MAX)
        with Meter() as background:
            eventually(lambda: recount(daemon)["done"] > centre.runs / 2, timeout_s=3600, pause_s=1)
            daemon.kill()
            assert recount(daemon.start())["done"] > centre.runs / 2
            eventually(lambda: recount(daemon)["state"] == "done", timeout_s=3600, pause_s=1)
        bench.figure("the rest, in the background", [background.seconds], "s")
        changed = list(differences(answers(centre, daemon), before, ""))
        assert not changed, f"{len(changed)} answers changed: {changed[:6]}"
        assert daemon.get("/v1/activity", group_by="none")["items"][0]["runs"] == centre.runs
        assert daemon.request("POST", "/v1/audits", timeout=3600).json()["differences"] == []
        print(f"  the same: {len(before['balances']):,} balances on two days, as many statements, and "
              f"{centre.runs:,} runs. The audit is clean.")
