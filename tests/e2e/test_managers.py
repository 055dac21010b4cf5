"""What managers may do in their branch, and what they never can."""
import json
import random
from decimal import Decimal

import pytest

from rig import Job, day
from rig.browser import run_browser_script

WHY = {"reason": "test"}
TARIFF = '''resource cpu "hours" resource gpu "hours"
bill to strip_suffix(account, "-gpu")
free when account == "lab-free" and partition == "debug"
charge cpu = cpus * hours
charge gpu = gpus * hours
'''


class Person:
    """Gives the reply, or the code of a refusal."""

    def __init__(self, daemon, user):
        self.daemon, self.token = daemon, daemon.token("user", user, user=user)

    def call(self, method, path, body=None, **query):
        content = {"data" if isinstance(body, str) else "json": body}
        reply = self.daemon.request(method, "/v1" + path, self.token, {"If-Match": "*"}, params=query,
                                    **content)
        assert reply.status_code < 500, reply.text
        return reply.json() if reply.ok else reply.json()["code"]

    def grant(self, account, amount, resource="cpu", **terms):
        return self.call("POST", f"/accounts/{account}/pools/{resource}/grants",
                         {"amount": str(amount), "starts": "2026-01-01", "ends": None, **WHY, **terms})

    def amend(self, grant, **terms):
        return self.call("PATCH", f"/grants/{grant['id']}", {**WHY, **terms})

    def cap(self, account, user, amount, **more):
        path = f"/accounts/{account}/caps/{user}/cpu"
        if amount is None:
            return self.call("DELETE", path)
        return self.call("PUT", path, {"amount": str(amount), **more})

    def act(self, account, verb):
        return self.call("POST", f"/accounts/{account}/{verb}", WHY)

    def undo(self, done):
        return self.call("POST", f"/entries/{done['entry']}/undo", WHY)

    def add(self, account, parent, **more):
        return self.call("POST", "/accounts", {"account": account, "parent": parent, **more})

    def move(self, job, account):
        return self.call("POST", "/moves", {"filter": {"cluster": "rig", "job": str(job)},
                                            "to_account": account, **WHY})


def is_done(reply):
    return isinstance(reply, dict)


@pytest.fixture
def faculty(start_allotd):
    """science has 300,000 hours. An admin gave lab 150,000 of them, and field no budget."""
    daemon = start_allotd(managers_can_edit="on", tariff=TARIFF,
                          more="[policy soft]\naccounts = *-soft\ngrace_days = 30\n")
    daemon.award = daemon.grant("science", 300000)
    daemon.patch("/v1/accounts/science", {"includes_children": True})
    for account in "lab", "field":
        daemon.post("/v1/accounts", {"account": account, "parent": "science"})
    daemon.budget = daemon.grant("lab", 150000)
    for account, user in ("science", "dean"), ("lab", "pi"):
        daemon.put(f"/v1/accounts/{account}/members/{user}", {"role": "manager"})
    daemon.dean, daemon.pi = Person(daemon, "dean"), Person(daemon, "pi")
    return daemon


def test_managers_only_read_until_the_setting_is_on(allotd):
    allotd.post("/v1/accounts", {"account": "science"})
    allotd.post("/v1/accounts", {"account": "lab", "parent": "science"})
    allotd.put("/v1/accounts/science/members/dean", {"role": "manager"})
    dean = Person(allotd, "dean")
    assert dean.call("GET", "/accounts/lab") == "unknown_account"
    allotd.patch("/v1/accounts/science", {"includes_children": True})
    assert dean.call("GET", "/accounts/lab")["may"] == ["see_members"]
    assert dean.cap("lab", "*", 5) == "forbidden"


def test_a_pi_makes_a_sub_project_in_one_command(faculty):
    faculty.grant("solo", 9000)
    faculty.put("/v1/accounts/solo/members/pi", {"role": "manager"})
    pi = faculty.pi
    command = "account", "add", "solo-bo", "--parent=solo", "--budget=5000", "--members=bo"
    faculty.cli(*command, "--dry-run", token=pi.token)
    assert not faculty.get("/v1/accounts/solo")["includes_children"]
    assert "5,000" in faculty.cli(*command, token=pi.token).stdout
    faculty.upload(Job("solo-bo", "bo", cpus=40, end=f"{day(0)}T00:00:01", hours=1 / 3600))
    bo = Person(faculty, "bo")
    assert bo.call("GET", "/accounts/solo-bo/pools/cpu")["granted"] == "5000"
    assert faculty.pool("solo")["used"] == faculty.pool("solo-bo")["used"] != "0"
    assert bo.call("GET", "/accounts/solo") == "unknown_account"
    assert [[row["parent"] for row in person.call("GET", "/usage", group_by="parent")["items"]]
            for person in (pi, bo)] == [["solo"], [None]]
    assert bo.add("solo-bo-x", "solo-bo") == bo.cap("solo-bo", "bo", 1) == "forbidden"
    assert [person.call("GET", "/accounts/solo-bo")["parent"] for person in (pi, bo)] == ["solo", None]
    assert "set_state" in pi.call("GET", "/accounts/solo-bo")["may"]
    assert "set_state" not in pi.call("GET", "/accounts/solo")["may"]
    assert {entry["user"] for entry in faculty.items("/v1/entries", account="solo-bo")} == {"pi"}
    faculty.cli("audit")


def test_a_sub_account_is_named_and_treated_as_its_parent(faculty):
    pi = faculty.pi
    for name in "other", "lab-", "labx-y", "lab-a b", "lab-a,root", "lab-x@far":
        assert pi.add(name, "lab") == "bad_sub_account_name", name
    for name in "lab-free", "lab-gpu", "lab-soft":
        assert pi.add(name, "lab") == "treated_otherwise", name
    faculty.post("/v1/accounts", {"account": "lab-taken"})
    assert pi.add("lab-TAKEN", "lab") == "name_taken"
    assert pi.add("field-x", "field") == pi.add("science-x", "science") == "unknown_account"
    assert pi.add("lab-x", None) == pi.add("lab-x", "lab", tags=["big"]) == "forbidden"
    assert is_done(pi.add("lab-x", "lab", title="X"))
    for change in {"parent": None}, {"includes_children": False}:
        assert pi.call("PATCH", "/accounts/lab-x", change) == "forbidden"
    faculty.put("/v1/accounts/loose/members/pi", {"role": "manager"})
    faculty.post("/v1/accounts", {"account": "old", "parent": "loose"})
    assert pi.add("loose-x", "loose") == "not_a_branch"


def test_a_manager_gives_an_account_at_most_1000_children(faculty):
    rows = "".join(f"lab-{number},cpu,1,2026-01-01,never,lab\n" for number in range(999))
    faculty.post("/v1/grants/import", "account,resource,amount,starts,ends,draws_on\n" + rows, reason="test")
    assert is_done(faculty.pi.add("lab-last", "lab"))
    assert faculty.pi.add("lab-more", "lab") == "too_many_sub_accounts"


def test_budgets_are_changed_only_from_above(faculty):
    dean, pi = faculty.dean, faculty.pi
    assert dean.grant("science", 1) == dean.amend(faculty.award, amount="1") == "own_account"
    assert pi.grant("lab", 1) == pi.amend(faculty.budget, amount="1") == "own_account"
    assert dean.grant("field", 5, "gpu") == "unbounded_grant"
    assert dean.grant("field", 5, "invented") == "unknown_resource"
    assert dean.grant("nowhere", 5) == pi.grant("field", 5) == "unknown_account"
    own = dean.grant("field", 500000)
    assert is_done(dean.amend(own, amount="600000", ends="2099-01-01"))
    assert is_done(dean.call("POST", f"/grants/{own['id']}/revoke", WHY))

    lowered = dean.amend(faculty.budget, amount="100000")
    assert dean.amend(faculty.budget, amount="150001") == dean.grant("lab", 1) == "set_above"
    assert dean.amend(faculty.budget, starts="2026-06-01") == "set_above"
    assert dean.call("POST", f"/grants/{faculty.budget['id']}/revoke", WHY) == "set_above"
    assert dean.undo(faculty.budget) == pi.undo(lowered) == "forbidden"
    assert is_done(dean.undo(lowered))
    assert "1 more" in faculty.cli("account", "delegate", "science").stdout
    assert is_done(dean.amend(faculty.budget, amount="200000"))

    student = pi.add("lab-bo", "lab", budget={"amount": "5000"})["budget"]
    assert is_done(dean.amend(student, amount="4000"))
    assert pi.amend(student, amount="4001") == "set_above"
    assert faculty.pool("science")["granted"] == "300000"


def test_caps_states_and_roles_from_above_stay(faculty):
    dean, pi = faculty.dean, faculty.pi
    assert is_done(pi.cap("lab", "ada", 900)) and is_done(pi.cap("lab", "ada", 1000))
    faculty.put("/v1/accounts/lab/caps/ada/cpu", {"amount": "1000"})
    assert pi.cap("lab", "ada", 1001) == pi.cap("lab", "ada", None) == "set_above"
    assert pi.cap("lab", "ada", 1000, per="month") == dean.cap("lab", "ada", 1001) == "set_above"
    assert pi.call("POST", "/members/import", "user,cap\nada,2000\n", account="lab") == "set_above"
    assert pi.call("POST", "/members/import", "user,cap\nada,2\n", account="field") == "forbidden"
    assert is_done(pi.cap("lab", "*", 10)) and is_done(pi.cap("lab", "ada", None))
    assert pi.cap("lab", "*", 1001) == pi.cap("lab", "*", None) == "set_above"
    assert is_done(dean.cap("lab", "*", 50))
    assert pi.cap("lab", "bob", 51) == "set_above" and is_done(pi.cap("lab", "bob", 50))

    pi.add("lab-bo", "lab", members=["bo"])
    faculty.put("/v1/accounts/lab-bo/caps/bo/cpu", {"amount": "10"})
    assert pi.grant("lab-bo", 99, starts="2026-07-01") == "set_above" and is_done(pi.grant("lab-bo", 99))
    assert pi.act("lab", "suspend") == "own_account"
    suspended = pi.act("lab-bo", "suspend")
    for verb in "reopen", "suspend":
        faculty.post(f"/v1/accounts/lab-bo/{verb}", WHY)
    assert pi.undo(suspended) == pi.act("lab-bo", "reopen") == "set_above"
    assert is_done(pi.act("lab-bo", "close"))
    assert pi.act("lab-bo", "reopen") == "set_above" and is_done(pi.act("lab-bo", "suspend"))

    assert is_done(pi.call("PUT", "/accounts/lab/members/deputy", {"role": "manager"}))
    assert Person(faculty, "deputy").call("DELETE", "/accounts/lab/members/pi") == "set_above"
    assert is_done(pi.call("DELETE", "/accounts/lab/members/deputy"))
    loaded = pi.call("POST", "/members/import", "user,email\ndean,pi@example.org\n", account="lab")
    assert (loaded["added"], loaded["emails"]) == (1, 0)


def test_a_move_leaves_the_pools_above_as_they_were(faculty):
    dean, pi = faculty.dean, faculty.pi
    pi.add("lab-bo", "lab")
    faculty.grant("other", 100)
    faculty.put("/v1/accounts/other/members/pi", {"role": "manager"})
    faculty.upload(Job("lab", "bo", id=1, cpus=8), Job("field", "eve", id=2, cpus=3))
    assert pi.move(2, "lab") == pi.move(3, "lab") == "no_runs"
    assert pi.move(1, "field") == "unknown_account"
    faculty.upload(Job("lab", id=4, start="2026-03-02T12:00", end="2026-03-01T12:00", elapsed_s=60))  # held
    assert pi.move(1, "other") == pi.move(4, "other") == "changes_own_hours"
    assert [effect["account"] for effect in pi.move(1, "lab-bo")["effects"]] == ["lab-bo"]
    assert is_done(dean.move(1, "field"))
    faculty.post("/v1/accounts/lab-bo/pools/cpu/opening", {"amount": "0", "through": "2026-12-01", **WHY})
    assert dean.move(2, "lab-bo") == "crosses_opening"
    assert faculty.pool("science")["used"] == "11"


@pytest.mark.parametrize("seed", [1, 2])
def test_no_sequence_of_acts_raises_what_a_branch_may_spend(faculty, seed):
    """The bounds are what the admin set, and never come from allot."""
    chance = random.Random(seed)
    faculty.post("/v1/accounts", {"account": "lab-held", "parent": "lab"})
    faculty.post("/v1/accounts/lab-held/suspend", WHY)
    faculty.put("/v1/accounts/lab/members/ada", {"role": "member"})
    faculty.put("/v1/accounts/lab/caps/ada/cpu", {"amount": "100"})
    faculty.put("/v1/accounts/field/caps/*/cpu", {"amount": "200", "per": "month"})
    faculty.grant("outside", 1000)
    faculty.put("/v1/accounts/outside/members/dean", {"role": "manager"})
    faculty.upload(*(Job(account, "ada", id=job, cpus=10 ** job)
                     for job, account in enumerate(("lab", "field", "outside"), 1)))
    faculty.post("/v1/accounts/lab-held/pools/cpu/opening", {"amount": "0", "through": "2026-12-01", **WHY})
    accounts = ["science", "lab", "field", "lab-held", "outside"]
    grants, done = [faculty.award, faculty.budget], []

    def some_act(person):
        account, user = chance.choice(accounts), chance.choice(("ada", "bo", "*"))
        amount = chance.choice((0, 50, 100, 250, 150000, 10 ** 6))
        days = {"starts": str(day(chance.randint(-400, 5))), "ends": chance.choice((None, str(day(9))))}
        return chance.choice((
            lambda: person.add(f"{account}-{len(accounts)}", account, budget={"amount": str(amount)}),
            lambda: person.grant(account, amount, chance.choice(("cpu", "cpu", "gpu")), **days),
            lambda: person.amend(chance.choice(grants), amount=str(amount), **chance.choice(({}, days))),
            lambda: person.call("POST", f"/grants/{chance.choice(grants)['id']}/revoke", WHY),
            lambda: person.cap(account, user, chance.choice((amount, None)),
                               per=chance.choice(("month", "period"))),
            lambda: person.call("POST", "/members/import", f"user,cap\n{user},{amount}\n", account=account),
            lambda: person.call(chance.choice(("PUT", "DELETE")), f"/accounts/{account}/members/ada",
                                chance.choice(({}, {"role": "manager"}))),
            lambda: person.act(account, chance.choice(("suspend", "close", "reopen", "reopen"))),
            lambda: person.move(chance.randint(1, 3), account),
            lambda: person.undo(chance.choice(done[-3:] or grants)),
        ))()

    def cap_of(account, user):
        caps = {cap["user"]: cap for cap in faculty.items(f"/v1/accounts/{account}/caps")}
        cap = caps.get(user) or caps["*"]
        return Decimal(cap["cap"]), cap["per"]

    people = faculty.dean, faculty.dean, faculty.pi, Person(faculty, "ada")
    for _ in range(200):
        reply = some_act(chance.choice(people))
        if not is_done(reply):
            continue
        done.append(reply)
        if "includes_children" in reply and reply["account"] not in accounts:
            accounts.append(reply["account"])
        grants += [grant for grant in (reply, reply.get("budget", {})) if "starts" in grant]
        pools = {(pool["account"], pool["resource"]): pool for pool in faculty.items("/v1/pools")}
        assert [pools[top, "cpu"]["remaining"] for top in ("science", "outside")] == ["299890", "0"], reply
        assert {pool["granted"] for (_, resource), pool in pools.items() if resource == "gpu"} <= {"0"}
        lab = pools["lab", "cpu"]
        assert Decimal(lab["granted"]) <= 150000 and lab["period_starts"] == "2026-01-01", reply
        assert faculty.get("/v1/accounts/lab-held")["state"] != "open", reply
        assert cap_of("lab", "ada") <= (100, "period") and cap_of("lab", "ada")[1] == "period", reply
        for user in "ada", "bo":
            assert cap_of("field", user)[0] <= 200 and cap_of("field", user)[1] == "month", reply
    assert len(done) > 30
    faculty.cli("audit")


def test_the_dean_sees_the_branch_by_lab_and_by_month(faculty):
    faculty.pi.add("lab-bo", "lab", members=["bo"])
    faculty.post("/v1/accounts", {"account": "gone", "parent": "science"})
    faculty.upload(Job("lab", cpus=1, end="2026-03-05T12:00"),
                   Job("lab-bo", "bo", cpus=20, end="2026-03-06T12:00"),
                   Job("lab-bo", "bo", cpus=300, end="2026-04-06T12:00"), Job("science", cpus=4),
                   Job("gone", cpus=50, end="2026-04-06T12:00"), Job("gone", cpus=9, end="2026-06-06T12:00"))
    faculty.patch("/v1/accounts/gone", {"parent": None, "parent_from": "2026-05-01"})
    parts = faculty.items("/v1/accounts/science/pools/cpu/branch", token=faculty.dean.token,
                          from_="2026-01-01", limit=1)
    assert [(part["kind"], part["account"], part["usage"]) for part in parts] == [
        ("child", "field", "0"), ("child", "lab", "321"), ("own", "science", "4"), ("others", None, "50")]
    assert parts[1]["months"] == {"2026-03": "21", "2026-04": "300"}
    assert parts[1]["pool"]["granted"] == "150000"
    command = "branch", "science", "cpu", "--from=2026-01-01"
    assert "150,000" in faculty.cli(*command, token=faculty.dean.token).stdout
    assert '"lab",,"open",321,150000,149679' in faculty.cli(*command, "--csv").stdout
    assert Person(faculty, "bo").call("GET", "/accounts/lab-bo/pools/cpu/branch") == "forbidden"

    faculty.dean.cap("science", "*", 100)
    assert {cap["user"]: cap["used"] for cap in faculty.items("/v1/accounts/science/caps")}["bo"] == "320"


def test_the_dashboard(faculty):
    for account, user in ("field", "eve"), ("lab", "ada"):
        faculty.put(f"/v1/accounts/{account}/members/{user}", {"role": "member"})
    faculty.patch("/v1/accounts/field", {"title": "<b>Field work, with a title that goes on for some time"})
    faculty.upload(*(Job(account, user, cpus=1000, hours=hours, end=f"2026-{month:02}-20T12:00")
                     for month in range(3, 9) for account, user, hours in (("lab", "ada", 2 * month),
                                                                           ("field", "eve", 10))))
    faculty.post("/v1/accounts", {"account": "arts", "includes_children": True})
    faculty.grant("arts", 10)
    faculty.post("/v1/accounts", {"account": "music", "parent": "arts", "members": ["mo"],
                                  "budget": {"amount": "500", "starts": "2026-01-01"}})
    faculty.upload(Job("arts", cpus=11))
    tokens = {"dean": faculty.dean.token, "pi": faculty.pi.token,
              **{user: Person(faculty, user).token for user in ("eve", "mo")}}
    run_browser_script(faculty, "tree.test.js", ALLOT_SCENE=json.dumps({"tokens": tokens}))
    assert [faculty.pool(account)["granted"] for account in ("lab", "field", "lab-bo")] == [
        "120000", "90000", "5000"]
    assert {(cap["user"], cap["cap"], cap["per"]) for cap in faculty.items("/v1/accounts/lab-bo/caps")} == {
        (user, "100", "month") for user in ("*", "bo", "cy")}
