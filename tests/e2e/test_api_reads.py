"""Pools, usage, runs and the other lists, and what each role sees of them."""
import csv
import io
import itertools
from collections import Counter
from datetime import datetime, timezone

import pytest

from rig import Job

TARIFF = """resource cpu "core-hours"
resource gpu "GPU hours"
charge cpu = cpus * hours when partition != "odd"
charge gpu = 2 * gpus * hours when gpus > 0
"""
REQUIRED_QUERIES = {"/v1/services": "?user=ada"}
JOBS = {
    "north": [
        Job("physics", "ada", id=1, cpus=4, end="2026-03-01T12:00", name="=cmd x"),
        Job("physics", "bob", id=2, cpus=2, gpus=1, end="2026-03-02T12:00", partition="gpu", qos="high"),
        Job("physics", "ada", id=7, task=(5, 1), cpus=8, end="2026-04-01T12:00", state="FAILED",
            name="Fold 50%"),
        Job("physics", "bob", id=8, partition="odd", end="2026-04-02T12:00"),
    ],
    "south": [
        Job("chem/x", "cy", id=1, cpus=16, end="2026-03-02T13:00"),
        Job("chem/x", "ada", id=2, cpus=32, end="2026-03-03T12:00"),
    ],
}


@pytest.fixture(scope="module")
def allotd(start_module_allotd):
    """ada is a member of physics and bob its manager. Nobody belongs to chem/x."""
    allotd = start_module_allotd(tariff=TARIFF, clusters={name: {} for name in JOBS})
    for cluster, jobs in JOBS.items():
        allotd.upload(*jobs, cluster=cluster)
    allotd.grant("physics", 100)
    allotd.grant("chem/x", 10)
    allotd.sql("INSERT INTO members SELECT a.id, u.id, "
               "CASE u.name WHEN 'bob' THEN 'manager' ELSE 'member' END "
               "FROM accounts a, users u WHERE a.name = 'physics' AND u.name IN ('ada', 'bob')")
    return allotd


def values(items, *keys):
    return [tuple(item[key] for key in keys) if len(keys) > 1 else item[keys[0]] for item in items]


def sheet(allotd, path, **options):
    return list(csv.DictReader(io.StringIO(allotd.get(path, format="csv", **options))))


def test_a_pool_on_any_day(allotd):
    pool = allotd.pool("PHYSICS")
    assert values([pool], "account", "unit", "granted", "used", "remaining", "held_runs", "state") == [
        ("physics", "core-hours", "100", "14", "86", 1, "active")]
    assert allotd.pool("physics", on="2026-03-01")["remaining"] == "96"
    assert allotd.pool("chem/x")["remaining"] == "-38"
    assert allotd.pool("physics", "ram", status=404)["code"] == "unknown_pool"


@pytest.mark.parametrize("path",
                         ["pools", "accounts/physics/pools", "users/ada/pools", "accounts", "clusters",
                          "runs", "entries", "usage"])
def test_pages_and_csv_hold_the_same_as_the_whole(allotd, path):
    whole = allotd.get(f"/v1/{path}")
    assert len(whole["items"]) > 1 and whole["next"] is None
    assert allotd.items(f"/v1/{path}", limit=1) == whole["items"]
    key = next(iter(whole["items"][0]))
    assert set(values(sheet(allotd, f"/v1/{path}"), key)) == set(map(str, values(whole["items"], key)))


def test_a_cursor_is_good_only_for_its_query(allotd):
    cursor = allotd.get("/v1/usage", limit=1)["next"]
    assert allotd.get("/v1/usage", cursor=cursor, group_by="day", status=400)["code"] == "bad_cursor"
    allotd.get("/v1/runs", cursor=cursor, status=400)


def expected_usage(keys):
    mondays = {"2026-03-01": "2026-02-23", "2026-03-02": "2026-03-02", "2026-03-03": "2026-03-02",
               "2026-04-01": "2026-03-30"}
    amounts, runs = Counter(), Counter()
    for cluster, job in ((cluster, job) for cluster in JOBS for job in JOBS[cluster]
                         if job.partition != "odd"):
        day = f"{datetime.fromtimestamp(job.end, timezone.utc):%F}"
        facts = {**vars(job), "cluster": cluster, "day": day, "week": mondays[day], "month": day[:7]}
        for resource, amount in (("cpu", job.cpus), ("gpu", 2 * job.gpus)):
            group = (*(facts[key] for key in keys), resource)
            amounts[group] += amount
            runs[group] += amount > 0
    return sorted((*group, str(amount), runs[group]) for group, amount in amounts.items() if amount)


@pytest.mark.parametrize("period", [(), ("day",), ("week",), ("month",)])
def test_usage_under_every_grouping(allotd, period):
    for count in range(6):
        for others in itertools.combinations(("account", "user", "cluster", "partition", "qos"), count):
            keys = (*others, *period)
            items = allotd.items("/v1/usage", group_by=",".join(keys) or "resource", limit=3)
            assert set(items[0]) == {*keys, "resource", "amount", "runs"}
            assert sorted(values(items, *keys, "resource", "amount", "runs")) == expected_usage(keys)


@pytest.mark.parametrize("filters, amounts", [
    ({"account": "Physics"}, ["14", "2"]), ({"account": "none"}, []), ({"resource": "gpu"}, ["2"]),
    ({"user": "ada"}, ["44"]), ({"cluster": "south"}, ["48"]), ({"partition": "gpu"}, ["2", "2"]),
    ({"qos": "normal"}, ["60"]), ({"from_": "2026-03-03", "to": "2026-04-01"}, ["40"]),
])
def test_usage_filters(allotd, filters, amounts):
    assert values(allotd.items("/v1/usage", group_by="resource", **filters), "amount") == amounts


@pytest.mark.parametrize("filters, cpus", [
    ({}, [1, 8, 32, 16, 2, 4]), ({"account": "CHEM/X"}, [32, 16]),
    ({"user": "ada", "cluster": "north"}, [8, 4]),
    ({"partition": "gpu"}, [2]), ({"resource": "gpu"}, [2]), ({"state": "failed"}, [8]),
    ({"job": "1"}, [16, 4]),
    ({"job": "5_1"}, [8]), ({"job": "7"}, [8]), ({"from_": "2026-03-02", "to": "2026-03-02"}, [16, 2]),
    ({"held": True}, [1]), ({"held": False, "user": "bob"}, [2]), ({"search": "D 50%"}, [8]),
    ({"search": "_"}, []), ({"user": "nobody"}, []),
])
def test_runs_are_filtered_and_newest_first(allotd, filters, cpus):
    assert values(allotd.items("/v1/runs", **filters), "cpus") == cpus


def test_pools_are_ranked_by_urgency(allotd):
    route = "/v1/pools/by-urgency"
    assert values(allotd.items(route, limit=1), "account", "resource", "state") == [
        ("chem/x", "cpu", "exhausted"), ("physics", "gpu", "unfunded"), ("physics", "cpu", "active")]
    found = allotd.get(route, search="PHY", standing="active")
    assert values(found["items"], "account", "resource") == [("physics", "cpu")]
    assert found["standings"] == {"exhausted": 1, "stopped": 0, "low": 0, "early": 0, "expiring": 0,
                                  "unfunded": 1, "active": 1, "billed": 0, "closed": 0}
    assert found["units"] == {"cpu": "core-hours", "gpu": "GPU hours"}
    own = allotd.get(route, headers={"Allot-User": "ada"})
    assert (set(values(own["items"], "account")), own["standings"]["exhausted"]) == ({"physics"}, 0)


def test_a_charge_and_a_hold_are_explained(allotd):
    charged, held = (allotd.get("/v1/runs/" + allotd.get("/v1/runs", **filters)["items"][0]["id"])
                     for filters in ({"resource": "gpu"}, {"held": True}))
    assert values(charged["charges"], "resource", "amount") == [("cpu", "2"), ("gpu", "2")]
    assert values(charged["explanation"]["charges"], "line", "arithmetic") == [(3, "2 * 1 = 2"),
                                                                               (4, "2 * 1 * 1 = 2")]
    assert (held["hold"], held["charges"]) == ("no_rule", []) and held["remedy"]


def test_csv_has_a_line_for_each_charge_and_no_formula(allotd):
    lines = sheet(allotd, "/v1/runs", account="physics", to="2026-03-31")
    assert values(lines, "resource", "amount", "name") == [("cpu", "2", "job"), ("gpu", "2", "job"),
                                                           ("cpu", "4", "'=cmd x")]
    assert values(sheet(allotd, "/v1/pools", account="chem/x"), "remaining") == ["-38"]


@pytest.mark.parametrize("path", ["runs", "pools", "usage", "entries"])
def test_an_empty_csv_has_its_header(allotd, path):
    header = allotd.get(f"/v1/{path}", format="csv").splitlines(True)[0]
    assert allotd.get(f"/v1/{path}", format="csv", account="none") == header


def test_a_long_csv_is_whole(start_allotd):
    allotd = start_allotd()
    allotd.upload(*(Job(id=number) for number in range(1, 10_002)))
    assert sorted(map(int, values(sheet(allotd, "/v1/runs"), "job"))) == list(range(1, 10_002))
    assert len(sheet(allotd, "/v1/runs", limit=5001)) == 5001


def test_complete_through_is_that_of_the_slowest_cluster(start_allotd):
    allotd = start_allotd()
    allotd.grant("physics", 1)
    # Not in the settings, or their pollers would overwrite what the test sets.
    allotd.sql("INSERT INTO clusters (name, slurm_name, source, timezone, resources) "
               "SELECT unnest('{a,b}'::text[]), slurm_name, source, timezone, resources FROM clusters")
    assert not allotd.pool("physics")["backfilling"]
    for name, through, until, expected in (("a", "2026-05-01Z", None, "2026-05-01T00:00:00Z"),
                                           ("b", None, None, None),
                                           ("b", "2026-03-01Z", "2026-03-31", "2026-03-01T00:00:00Z"),
                                           ("b", "2026-04-01Z", "2026-03-31", "2026-05-01T00:00:00Z")):
        allotd.sql("UPDATE clusters SET source = 'sacct', complete_through = %s, until = %s WHERE name = %s",
                   through, until, name)
        pool = allotd.pool("physics")
        assert (pool["complete_through"], pool["backfilling"]) == (expected, not expected)
        assert ("still being read" in allotd.cli("balance").stdout) == (not expected)


def caller(allotd, role, user=None, **fields):
    if role == "portal":
        return {"token": allotd.token(role, **fields), "headers": {"Allot-User": user}}
    return {"token": allotd.token(role, user=user, **fields)}


@pytest.mark.parametrize("role, user, globs, totals, cpus, by_user", [
    ("reader", None, None, ["chem/x", "physics"], [1, 8, 32, 16, 2, 4],
     {"ada": "44", "bob": "2", "cy": "16"}),
    ("reader", None, ["C*"], ["chem/x"], [32, 16], {"ada": "32", "cy": "16"}),
    ("admin", None, ["p_ysics", "%", "che?"], [], [], {}),
    ("user", "ada", None, ["physics"], [8, 32, 4], {"ada": "44"}),
    ("portal", "ada", None, ["physics"], [8, 32, 4], {"ada": "44"}),
    ("portal", "ada", ["phys???"], ["physics"], [8, 4], {"ada": "12"}),
    ("portal", "bob", None, ["physics"], [1, 8, 2, 4], {"ada": "12", "bob": "2"}),
    ("portal", "bob", ["chem*"], [], [], {}),
    ("portal", "stranger", None, [], [], {}),
])
def test_what_each_caller_sees(allotd, role, user, globs, totals, cpus, by_user):
    who = caller(allotd, role, user, accounts=globs)
    for path, filters in (("accounts", {}), ("pools", {"resource": "cpu"}), ("usage", {"resource": "cpu"})):
        assert values(allotd.items(f"/v1/{path}", **filters, **who), "account") == totals
    for account in ("chem/x", "physics"):
        allotd.pool(account, status=200 if account in totals else 404, **who)
    assert values(allotd.items("/v1/runs", **who), "cpus") == cpus
    for run in allotd.items("/v1/runs"):
        allotd.get(f"/v1/runs/{run['id']}", status=200 if run["cpus"] in cpus else 404, **who)
    usage = allotd.items("/v1/usage", group_by="user", resource="cpu", **who)
    assert dict(values(usage, "user", "amount")) == by_user
    assert bool(allotd.items("/v1/usage", user="bob", **who)) == ("bob" in by_user)


def test_a_hidden_account_answers_like_a_missing_one(allotd):
    ada = caller(allotd, "user", "ada")
    hidden, missing = (allotd.pool(name, status=404, **ada) for name in ("chem/x", "chem/y"))
    assert str(hidden).replace("/x", "/y") == str(missing)


def test_people_see_only_their_own_page_and_little_of_the_centre(allotd):
    ada, bob = caller(allotd, "portal", "ada"), caller(allotd, "user", "bob")
    assert values(allotd.items("/v1/users/bob/pools", **bob), "resource", "role") == [("cpu", "manager"),
                                                                                      ("gpu", "manager")]
    allotd.get("/v1/users/bob/pools", status=404, **ada)
    assert allotd.items("/v1/entries", **ada) == []
    assert values(allotd.items("/v1/entries", **bob), "account", "detail") == [("physics", None)]
    assert values([allotd.get("/v1/clusters/north", **who) for who in (ada, {})], "runs",
                  "held") == [(None, None), (4, 1)]


def test_allot_user_never_widens_a_view(allotd):
    assert allotd.get("/v1/pools", token=allotd.token("portal"), status=400)["code"] == "missing_user"
    allotd.get("/v1/pools", token=allotd.token("user", user="ada"), headers={"Allot-User": "bob"}, status=403)
    allotd.get("/v1/tokens", headers={"Allot-User": "bob"}, status=403)
    assert allotd.items("/v1/accounts", headers={"Allot-User": "cy"}) == []


def test_only_a_full_admin_makes_tokens(allotd):
    for who in (caller(allotd, "reader"), caller(allotd, "admin", accounts=["*"]),
                caller(allotd, "user", "bob"),
                caller(allotd, "ingest", cluster="north")):
        allotd.post("/v1/tokens", {"name": "more", "role": "admin"}, status=403, **who)


def test_an_ingest_token_knows_only_its_cluster(allotd):
    north = caller(allotd, "ingest", cluster="north")
    assert values(allotd.items("/v1/clusters", **north), "cluster", "runs") == [("north", 4)]
    allotd.upload(Job(), cluster="south", status=404, **north)
    allotd.get("/v1/pools", status=403, **north)


def test_tasks_are_followed_and_cancelled(allotd):
    tasks = allotd.sql("INSERT INTO tasks (cluster, kind, parameters, state) "
                       "SELECT 1, 'example', '{}', unnest('{queued,running,done}'::text[]) RETURNING id")
    queued, running, done = (f"/v1/tasks/{number}" for number, in tasks)
    allotd.post(queued + "/cancel", status=404, **caller(allotd, "user", "bob"))
    assert allotd.post(queued + "/cancel")["state"] == "cancelled"
    allotd.post(running + "/cancel")
    assert values([allotd.get(running)], "state", "cancelling") == [("running", True)]
    allotd.post(done + "/cancel", status=409)
    assert values(allotd.items("/v1/tasks", limit=2), "state") == ["done", "running", "cancelled"]


def test_every_list_has_the_same_header_when_it_is_empty(start_allotd):
    daemon = start_allotd(tariff=TARIFF)
    daemon.grant("physics", 1)
    paths = [path + REQUIRED_QUERIES.get(path, "")
             for path, query in daemon.contract.reads(account="physics", user="ada", resource="cpu")
             if "cursor" in query]

    def headers():
        return {path: daemon.get(path, format="csv").partition("\n")[0] for path in paths}

    empty = headers()
    daemon.upload(Job(id=1), Job(partition="odd"))
    daemon.upload(Job(id=1, cpus=2))
    daemon.put("/v1/accounts/physics/members/ada", {"role": "member"})
    daemon.put("/v1/accounts/physics/caps/ada/cpu", {"amount": "1"})
    assert len(empty) > 20 and all(empty.values()) and empty == headers()
