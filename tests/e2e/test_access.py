"""Every route of the route table, under every role.

Two ledgers hold the same for the account "own", and one of them also holds "canary". Whoever may see only
"own" must get the same answers from both. A new route is walked by itself. The walk fails where it cannot
make the route succeed, and where a route that is not listed here is public or lets more than staff write.
"""
import itertools
import json
import re
import subprocess

import pytest

from rig import Job
from rig.process import BUILD

ROUTES = json.loads(subprocess.run([BUILD / "daemon" / "allotd", "--routes"], capture_output=True).stdout)
PUBLIC = {"GET /", "GET /dashboard", "GET /web/{file...}", "GET /healthz", "GET /readyz",
          "GET /v1/openapi.json", "POST /v1/sessions"}
SIGN_IN = {"POST /v1/sign-in-links", "DELETE /v1/sessions/current"}
POOL = "/v1/accounts/{account}/pools/{resource}"
WHY = {"reason": "walk"}
GRANT = {"amount": "5", "starts": "2026-01-01", "ends": None, **WHY}
# Bodies for the writes that are open to more than staff. Each text in braces takes every value in turn.
BODIES = {
    **dict.fromkeys(SIGN_IN, {}),
    "POST " + POOL + "/grants": GRANT,
    "POST " + POOL + "/charges": {"amount": "1", "user": "{user}", **WHY},
    "POST " + POOL + "/opening": {"amount": "1", "through": "2026-01-15", **WHY},
    "POST /v1/accounts": {"account": "{account}-new", "parent": "{payee}"},
    "PATCH /v1/grants/{id}": {"amount": "2000", **WHY},
    "POST /v1/grants/{id}/revoke": WHY,
    "POST /v1/transfers": {"from_account": "{account}", "resource": "cpu", "to_account": "{payee}",
                           "amount": "1", **WHY},
    "PUT /v1/accounts/{account}/members/{user}": {"role": "manager"},
    "DELETE /v1/accounts/{account}/members/{user}": {},
    "PUT /v1/accounts/{account}/caps/{user}/{resource}": {"amount": "5"},
    "DELETE /v1/accounts/{account}/caps/{user}/{resource}": {},
    "PATCH /v1/accounts/{account}": {"title": "walk", "parent": "{payee}"},
    **{"POST /v1/accounts/{account}/" + verb: WHY for verb in ("suspend", "close", "reopen")},
    "POST /v1/default-account": {"account": "{account}"},
    "POST /v1/quotes": {"cluster": "{cluster}", "account": "{account}", "user": "{user}", "nodes": 1,
                        "partition": "shared", "cpus": 1, "mem_gib": 1, "limit_hours": 1},
    "POST /v1/clusters/{cluster}/runs": "JobID|Account|User|State|Submit|Start|End|AllocTRES\n",
    "POST /v1/tasks/{id}/cancel": {},
}
# In these ledgers only an admin starts tasks, every account is open, and there is no Slurm.
NOTHING_TO_FIND = {"GET /v1/tasks/{id}", "POST /v1/tasks/{id}/cancel", "POST /v1/accounts/{account}/reopen",
                   "POST /v1/default-account"}
VALUES = {"account": ["own", "canary"], "payee": ["own2", "canary"], "user": ["member", "canary-user"],
          "resource": ["cpu"], "cluster": ["rig", "far"]}
FILTERS = {**VALUES, "search": ["canary"], "job": ["777001"], "held": ["true"], "format": ["csv"],
           "partition": ["canary-queue"], "reference": ["canary-award"], "include_revoked": ["true"],
           "group_by": ["account", "user", "cluster,partition,qos,day"]}
TARIFF = 'resource cpu "core-hours"\ncharge cpu = cpus * hours when qos != "odd"\n'
# Who calls: the token's fields, Allot-User, and the audiences that a route must have to let them in.
CALLERS = {
    "admin": ({"role": "admin"}, None, {"admin"}),
    "reader": ({"role": "reader"}, None, {"reader"}),
    "limited admin": ({"role": "admin", "accounts": ["own*"]}, None, {"admin", "limited"}),
    "limited reader": ({"role": "reader", "accounts": ["own*"]}, None, {"reader", "limited"}),
    "ingest": ({"role": "ingest", "cluster": "rig"}, None, {"ingest"}),
    "member": ({"role": "user", "user": "member"}, None, {"member"}),
    "manager": ({"role": "user", "user": "manager"}, None, {"member"}),
    "stranger": ({"role": "user", "user": "stranger"}, None, {"member"}),
    "portal": ({"role": "portal"}, "member", {"member"}),
    "limited portal": ({"role": "portal", "accounts": ["own*"]}, "both", {"member"}),
    "reader as a member": ({"role": "reader"}, "member", {"member"}),
    "browser": ({"role": "admin"}, "member", {"member"}),
    "nobody": (None, None, {"anyone"}),
}
CANARY = r"canary[\w-]*|(?<![\d.])777\d\d\d\b"
SEES_COLLEAGUES = {"limited admin", "limited reader", "manager"}
RESTRICTED = [caller for caller in CALLERS if caller not in ("admin", "reader", "nobody")]


def name_of(route):
    return f"{route['method']} {route['path']}"


def sign_in(daemon, caller):
    fields, user, _ = CALLERS[caller]
    headers = {"Allot-User": user, "If-Match": "*"}
    if fields:
        headers["Authorization"] = "Bearer " + daemon.token(name=caller, **fields)
    if caller != "browser":
        return headers
    code = daemon.post("/v1/sign-in-links", headers=headers)["code"]
    daemon.post("/v1/sessions", {"code": code})
    cookie = daemon.session.cookies.pop("allot_session")
    return {"Cookie": f"allot_session={cookie}", "Allot-Request": "1"}


def bill(daemon, account, price, month):
    daemon.post("/v1/prices", {"list": account, "resource": "disk", "price": price, "from": "2026-01-01",
                               **WHY})
    daemon.patch(f"/v1/accounts/{account}", {"price_list": account, "billed_from": "2026-01-01",
                                             "billing_code": f"{account}-code", "monthly_limit": price})
    daemon.post(f"/v1/accounts/{account}/pools/disk/charges", {"amount": "1", "on": f"{month}-01", **WHY})
    daemon.post("/v1/closings", {"month": month, **WHY})


def start_ledger(start):
    daemon = start(tariff=TARIFF, clusters={"rig": {}, "far": {}})
    daemon.upload(Job("own", "member", id=1), Job("own", "member", id=2, qos="odd"),
                  Job("own", "colleague", id=3, cpus=2, name="colleague's job"))
    for account in ("own", "own2"):
        daemon.grant(account, 1000, ends="2099-12-31")
    daemon.post("/v1/accounts/own/pools/cpu/charges",
                {"amount": "3", "user": "colleague", "reason": "colleague's licence"})
    for user, role in {"member": "member", "manager": "manager", "both": "member"}.items():
        daemon.put(f"/v1/accounts/own/members/{user}", {"role": role})
    daemon.put("/v1/accounts/own/caps/colleague/cpu", {"amount": "100"})
    daemon.put("/v1/accounts/own/caps/member/cpu", {"amount": "100"})
    daemon.sql("update ledger set currency = 'EUR'")
    bill(daemon, "own", "5", "2026-03")
    daemon.callers = {caller: sign_in(daemon, caller) for caller in CALLERS}
    return daemon


def add_canary(daemon):
    """An account with a little of everything."""
    job = {"account": "canary", "user": "canary-user", "name": "canary-job", "partition": "canary-queue"}
    daemon.upload(Job(**job, id=777001, cpus=77), Job(**job, id=777002, qos="odd"), cluster="far")
    daemon.upload(Job(**job, id=777003, cpus=7))
    daemon.upload(Job(**job, id=777003, cpus=8))
    daemon.grant("canary", 777777, ends="2099-12-31", reference="canary-award", reason="canary-reason")
    daemon.post("/v1/accounts/canary/pools/cpu/charges", {"amount": "777", "reason": "canary-reason"})
    daemon.post("/v1/refunds", {"filter": {"account": "canary"}, "share": "0.5", "reason": "canary-reason"})
    for user in ("canary-user", "both"):
        daemon.put(f"/v1/accounts/canary/members/{user}", {"role": "manager"})
    daemon.put("/v1/accounts/canary/caps/canary-user/cpu", {"amount": "777000"})
    bill(daemon, "canary", "777555", "2026-04")
    daemon.token("user", "canary-token", user="canary-user")
    daemon.post("/v1/repricings", {"cluster": "far", "from": "2026-01-01", "reason": "canary-reason"})
    return daemon


@pytest.fixture(scope="module")
def plain(start_module_allotd):
    return start_ledger(start_module_allotd)


@pytest.fixture(scope="module")
def full(start_module_allotd):
    return add_canary(start_ledger(start_module_allotd))


@pytest.fixture(scope="module")
def entangled(start_module_allotd):
    """Here hours and runs have passed between the two accounts."""
    daemon = add_canary(start_ledger(start_module_allotd))
    for giver, payee in (("own", "canary"), ("canary", "own")):
        grant = min(grant["id"] for grant in daemon.items("/v1/grants", account=giver))
        daemon.post("/v1/transfers", {"grant": grant, "to_account": payee, "amount": "9", **WHY})
    daemon.upload(Job("canary", "colleague", id=4), Job("own", "colleague", id=5))
    for job, payee in ((4, "own"), (5, "canary")):
        [run] = daemon.items("/v1/runs", job=job)
        daemon.post("/v1/moves", {"run": run["id"], "to_account": payee, **WHY})
    daemon.post("/v1/refunds", {"filter": {"user": "colleague"}, **WHY})
    return daemon


def requests_to(route, daemon, bodies=BODIES, known=VALUES):
    """(path, query, body) for all that can be named in this ledger, whether the caller may see it or not."""
    template = json.dumps([route["path"], bodies.get(name_of(route))])
    names = sorted(set(re.findall(r"\{(\w+)\}", template)))
    values = dict(known)
    if "id" in names:
        values["id"] = [item.get("id") or item["number"]
                        for item in daemon.items(route["path"].split("/{id}")[0])]
    assert set(names) <= values.keys(), f"give the walk values for {name_of(route)}"
    queries = [{"dry_run": "true"} if "dry_run" in route["query"] else {}]
    if route["method"] == "GET":
        queries += [{name: value} for name in route["query"] for value in FILTERS.get(name, ())]
    for choice in itertools.product(*(values[name] for name in names)):
        chosen = dict(zip(names, map(str, choice)))
        path, body = json.loads(re.sub(r"\{(\w+)\}", lambda name: chosen[name[1]], template))
        yield from ((path, query, body) for query in queries)


def ask(daemon, caller, method, path, query, body):
    """The status and the reply, less what differs from one moment to the next."""
    reply = daemon.session.request(method, daemon.url + path, params=query, headers=daemon.callers[caller],
                                   data=body if isinstance(body, str) else body and json.dumps(body),
                                   allow_redirects=False, timeout=60)
    assert reply.status_code < 500, f"{method} {path} {query}: {reply.text}"
    text = re.sub(r"\d{4}-\d\d-\d\d(T[\d:]+Z| \d\d:\d\d)", "INSTANT", reply.text)
    return reply.status_code, text if method == "GET" else re.sub(r'"(id|entry|grant)":\d+', "ID", text)


def is_admitted(route, caller):
    if caller == "reader as a member" and "dry_run" in route["query"] and name_of(route) not in SIGN_IN:
        return False
    if caller == "browser" and name_of(route) == "POST /v1/sign-in-links":
        return False
    return CALLERS[caller][2] <= set(route["for"])


def each_route(keep):
    return pytest.mark.parametrize("route", filter(keep, ROUTES), ids=name_of)


def is_for_more_than_staff(route):
    return name_of(route) not in PUBLIC and not set(route["for"]) <= {"admin", "reader", "manager"}


def test_the_walk_knows_every_route():
    assert {name_of(route) for route in ROUTES if "anyone" in route["for"]} == PUBLIC
    writes = [route for route in ROUTES if route["method"] != "GET"]
    assert {name_of(route) for route in writes if is_for_more_than_staff(route)} == BODIES.keys()
    changes = [route for route in writes if "dry_run" in route["query"]]
    assert {name_of(route) for route in changes if "reader" in route["for"]} == SIGN_IN


@each_route(lambda route: name_of(route) not in PUBLIC)
def test_a_route_admits_its_audience_and_nobody_else(full, route):
    path = re.sub(r"\{(\w+)\}", lambda name: VALUES.get(name[1], ["1"])[0], route["path"])
    query = {"dry_run": "true"} if "dry_run" in route["query"] else {}
    body = json.loads(re.sub(r"\{(\w+)\}", lambda name: VALUES[name[1]][0],
                             json.dumps(BODIES.get(name_of(route)))))
    for caller in CALLERS:
        status, text = ask(full, caller, route["method"], path, query, body)
        if is_admitted(route, caller):
            assert status != 401 and "the role" not in text, f"{caller}: {text}"
        else:
            assert status == (401 if caller == "nobody" else 403), (caller, text)


@each_route(is_for_more_than_staff)
def test_what_a_caller_may_not_see_changes_no_answer(plain, full, route):
    statuses = set()
    for request in requests_to(route, full):
        for caller in filter(lambda caller: is_admitted(route, caller), RESTRICTED):
            if caller == "ingest" and route["method"] == "GET" and route["path"].startswith("/v1/clusters"):
                continue  # it may count its cluster's runs
            answer = ask(full, caller, route["method"], *request)
            assert answer == ask(plain, caller, route["method"], *request), f"{caller}: {request}"
            statuses.add(answer[0])
    assert (min(statuses) < 300) != (name_of(route) in NOTHING_TO_FIND), f"the walk got only {statuses}"


@each_route(is_for_more_than_staff)
def test_no_answer_names_a_canary(entangled, route):
    for request in requests_to(route, entangled):
        for caller in filter(lambda caller: is_admitted(route, caller), RESTRICTED):
            _, text = ask(entangled, caller, route["method"], *request)
            hidden = CANARY + ("" if caller in SEES_COLLEAGUES else "|colleague")
            leaked = {word for word in re.findall(hidden, text) if word not in str(request)}
            assert not leaked, f"{caller} learns of {leaked} from {request}: {text[:3000]}"


@pytest.mark.parametrize("path", ["/v1/pools", "/v1/runs", "/v1/usage", "/v1/entries", "/metrics"])
def test_staff_do_see_the_canary(full, path):
    assert "canary" in ask(full, "reader", "GET", path, {}, None)[1]


# A branch: top has the children lab and sib, and lab has kid. Each has a manager and marked work.
SEEN_BY = {"top": {"top", "lab", "kid", "sib"}, "lab": {"lab", "kid"}, "kid": {"kid"}, "sib": {"sib"}}
BRANCH_VALUES = {**VALUES, "account": ["lab"], "payee": ["kid"], "user": ["secret-lab"], "cluster": ["rig"]}
BRANCH_BODIES = {
    **BODIES,
    "POST /v1/accounts": {"account": "{account}-new", "parent": "{account}"},
    "PATCH /v1/accounts/{account}": {"title": "walk"},
    "PATCH /v1/grants/{id}": {"amount": "2", **WHY},
    "POST /v1/members/import": "account,user,cap\n{account},{user},5\n",
    "POST /v1/moves": {"filter": {"account": "{account}"}, "to_account": "{payee}", **WHY},
    "POST /v1/entries/{id}/undo": WHY,
}
# What only the manager above an account may do to it.
FROM_ABOVE = {"POST " + POOL + "/grants", "PATCH /v1/grants/{id}", "POST /v1/grants/{id}/revoke",
              "POST /v1/entries/{id}/undo",
              *("POST /v1/accounts/{account}/" + verb for verb in ("suspend", "close", "reopen"))}


@pytest.fixture(scope="module")
def branch(start_module_allotd):
    daemon = start_module_allotd(tariff=TARIFF, managers_can_edit="on")
    daemon.callers, daemon.ids = {}, {}
    daemon.post("/v1/accounts", {"account": "top", "includes_children": True})
    daemon.grant("top", 1000, reason="secret-top")
    for account, parent in ("lab", "top"), ("sib", "top"), ("kid", "lab"):
        daemon.post("/v1/accounts", {"account": account, "parent": parent, "title": f"secret-{account}"})
    for job, account in enumerate(SEEN_BY, 1):
        secret = f"secret-{account}"
        daemon.upload(Job(account, secret, id=job, name=secret))
        daemon.put(f"/v1/accounts/{account}/members/boss-{account}", {"role": "manager"})
        daemon.put(f"/v1/accounts/{account}/members/{secret}", {"role": "member"})
        daemon.callers[account] = {"Authorization": "Bearer " + daemon.token("user", user=f"boss-{account}"),
                                   "If-Match": "*"}
        daemon.put(f"/v1/accounts/{account}/caps/{secret}/cpu", {"amount": "50"},
                   headers=daemon.callers[account])
    budget = daemon.post("/v1/accounts/lab/pools/cpu/grants", {**GRANT, "reason": "secret-lab"},
                         headers=daemon.callers["top"])
    daemon.ids = {"grants": budget["id"], "entries": budget["entry"]}
    return daemon


@each_route(lambda route: bool({"member", "manager"} & set(route["for"])))
def test_managers_reach_their_account_and_all_below_it(branch, route):
    name, is_write = name_of(route), "manager" in route["for"]
    assert not is_write or name in BRANCH_BODIES, f"give the walk a body for {name}"
    succeeded = set()
    for request in requests_to(route, branch, BRANCH_BODIES, BRANCH_VALUES):
        labs_id = str(branch.ids.get(route["path"].split("/")[2]))
        is_about_lab = "{id}" not in name or labs_id in request[0].split("/")
        for caller, seen in SEEN_BY.items():
            status, text = ask(branch, caller, route["method"], *request)
            leaked = {word for word in re.findall(r"secret-\w+", text) if word not in str(request)}
            assert leaked <= {f"secret-{account}" for account in seen}, f"{caller}: {request}: {text[:3000]}"
            if is_about_lab and (status < 300 or '"same_state"' in text):
                succeeded.add(caller)
    if name.endswith("/reopen"):
        assert succeeded <= {"top", "lab"}
    elif is_write or "{account}" in name:
        assert succeeded == ({"top"} if name in FROM_ABOVE else {"top", "lab"})


def test_the_dean_sees_all_work_in_the_branch(branch):
    for path in "/v1/runs", "/v1/entries", "/v1/accounts":
        assert "secret-kid" in ask(branch, "top", "GET", path, {}, None)[1], path
