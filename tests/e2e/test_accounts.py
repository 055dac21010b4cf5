"""An account's particulars, renaming, merging, and erasing a person."""
import re
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from rig import Job, eventually
from rig.inboxes import mail_server
from rig.jobs import sacct_text

TARIFF = 'resource cpu "core hours"\ncharge cpu = cpus * hours when partition != "odd"\n'


def used(allotd, account):
    return allotd.pool(account)["used"]


def merge(allotd, gone, into, **options):
    return allotd.post(f"/v1/accounts/{gone}/merge", {"to_account": into, "reason": "one group"}, **options)


def test_particulars_are_not_overwritten_unawares(allotd):
    allotd.grant("physics", 100)
    path = "/v1/accounts/physics"
    seen = {"If-Match": allotd.request("GET", path).headers["ETag"]}
    allotd.cli("account", "set", "physics", "--title=Plasma", "--tags=large, hot", "--contact=Ada")
    assert allotd.patch(path, {"title": "Optics"}, headers=seen, status=412)["code"] == "stale"
    allotd.grant("optics", 100)
    assert merge(allotd, "physics", "optics", headers=seen, status=412)["code"] == "stale"
    allotd.cli("account", "set", "physics", "--contact=", "--outside-id=R-7", "--revision=2")
    no_terms = dict.fromkeys("price_list billed_from billing_code monthly_limit invoice_language".split())
    account = allotd.get(path)
    assert "edit" in account.pop("may")
    assert account == {**no_terms, "account": "physics", "state": "open", "title": "Plasma", "contact": None,
                       "tags": ["hot", "large"], "outside_id": "R-7", "parent": None, "revision": 3,
                       "parent_from": None, "includes_children": False, "in_branch": False}
    assert "Ada" not in str(allotd.items("/v1/entries"))
    for verb, state in (("suspend", "suspended"), ("close", "closed"), ("reopen", "open")):
        allotd.cli("account", verb, "physics")
        assert "already" in allotd.cli("account", verb, "physics", status=1).stderr
        assert "Plasma" in allotd.cli("accounts", "--state", state).stdout


def test_parents_roll_up_and_form_no_cycle(allotd):
    for account in "abc":
        allotd.grant(account, 100)
    allotd.patch("/v1/accounts/b", {"parent": "a"})
    allotd.patch("/v1/accounts/c", {"parent": "b"})
    for parent in "ac":
        assert allotd.patch("/v1/accounts/a", {"parent": parent}, status=409)["code"] == "parent_cycle"
    groups = allotd.get("/v1/report", group_by="parent")["groups"]
    assert {group["name"]: group["granted"] for group in groups} == {"a": "300", "b": "200"}
    merge(allotd, "a", "c")
    assert {each["account"]: each["parent"] for each in allotd.items("/v1/accounts")} == {"b": None, "c": "b"}


def test_an_old_name_goes_on_leading_to_the_account(allotd):
    allotd.grant("physics", 100)
    allotd.grant("biology", 100)
    first = Job("physics", cpus=2)
    allotd.upload(first)
    assert "merge" in allotd.cli("account", "rename", "physics", "Biology", status=1).stderr
    allotd.cli("account", "rename", "physics", "plasma")
    assert allotd.upload(first, Job("PHYSICS", cpus=3))["charged"] == 1
    assert (allotd.pool("physics")["account"], used(allotd, "plasma")) == ("plasma", "5")
    merge(allotd, "biology", "plasma")
    allotd.cli("account", "rename", "plasma", "biology")
    assert [each["account"] for each in allotd.items("/v1/accounts")] == ["biology"]
    allotd.cli("audit")


def test_a_merge_takes_everything_along(start_allotd):
    allotd = start_allotd(tariff=TARIFF)
    for account in ("optics", "physics", "other"):
        allotd.grant(account, 100)
        allotd.cli("member", "add", account, "ada", "--role", "manager" if account == "optics" else "member")
        allotd.put(f"/v1/accounts/{account}/caps/ada/cpu", {"amount": 10})
    allotd.grant("optics", 7, "gpu")
    refunded, moved, changed = Job("optics", cpus=2), Job("other", cpus=4), Job("optics", cpus=8)
    jobs = [refunded, moved, changed, Job("physics", cpus=16), Job("optics", partition="odd")]
    allotd.upload(*jobs)
    allotd.upload(Job("optics", id=changed.id, cpus=9))
    acts = [allotd.cli(*words, "--reason=test", "--json").json()["entry"] for words in (
        ("refund", refunded.id, "--cluster=rig"), ("move", "optics", moved.id, "--cluster=rig"),
        ("charge", "optics", "cpu", 32),
        ("transfer", "optics", "physics", "cpu", 5))]
    before = allotd.items("/v1/pools")
    assert merge(allotd, "optics", "physics", dry_run=True)["runs"] == 4
    assert allotd.items("/v1/pools") == before
    key = {"Idempotency-Key": "once"}
    assert merge(allotd, "optics", "physics", headers=key) == merge(allotd, "optics", "physics", headers=key)
    merge(allotd, "physics", "optics", status=409)
    pool = allotd.pool("optics")
    assert [pool[key] for key in ("account", "granted", "used", "held_runs")] == ["physics", "200", "60", 1]
    assert allotd.pool("physics", "gpu")["granted"] == "7"
    assert allotd.items("/v1/accounts/physics/members")[0]["role"] == "manager"
    assert allotd.items("/v1/accounts/physics/caps")[0]["cap"] == "20"
    seen = allotd.items("/v1/entries", account="physics", token=allotd.token("user", user="ada"))
    assert acts[2] in [entry["id"] for entry in seen]
    allotd.cli("statement", "physics", "cpu", "--from=2026-01-01")
    allotd.cli("audit")
    allotd.cli("accept", changed.id, "--cluster=rig", "--reason=test")
    for entry in acts:
        allotd.post(f"/v1/entries/{entry}/undo", {"reason": "test"})
    assert (used(allotd, "physics"), used(allotd, "other")) == ("27", "4")
    assert allotd.pool("physics")["granted"] == "200"
    allotd.cli("audit")


def test_opening_balances_add_up_only_over_the_same_days(allotd):
    def opening(account, amount, through):
        allotd.cli("opening", account, "cpu", amount, "--through", through, "--reason=test")

    for account in ("optics", "physics"):
        allotd.grant(account, 100)
        allotd.upload(Job(account, end="2026-03-01T12:00"), Job(account, end="2026-05-01T12:00"))
    opening("optics", 10, "2026-03-31")
    assert merge(allotd, "optics", "physics", status=409)["code"] == "openings_differ"
    opening("physics", 20, "2026-04-30")
    assert merge(allotd, "optics", "physics", status=409)["code"] == "openings_differ"
    opening("physics", 20, "2026-03-31")
    merge(allotd, "optics", "physics")
    total = max(entry["id"] for entry in allotd.items("/v1/entries") if entry["kind"] == "opening")
    assert allotd.post(f"/v1/entries/{total}/undo", {"reason": "r"}, status=409)["code"] == "changed_since"
    opening("physics", 50, "2026-03-31")
    allotd.cli("undo", total + 2, "--reason=test")
    assert used(allotd, "physics") == "32"
    allotd.cli("audit")
    allotd.sql("UPDATE openings SET amount = amount / 2")
    assert [each["subject"] for each in allotd.post("/v1/audits")["differences"]] == ["physics/cpu"]


def test_a_merge_lets_no_opening_balance_hide_history_that_is_yet_to_be_imported(allotd):
    for account in ("optics", "physics"):
        allotd.grant(account, 100)
    allotd.cli("opening", "physics", "cpu", 20, "--through=2026-03-31", "--reason=test")
    for pair in (("optics", "physics"), ("physics", "optics")):
        assert "First give optics" in merge(allotd, *pair, status=409)["detail"]
    allotd.cli("opening", "optics", "cpu", 1, "--through=2026-03-31", "--reason=test")
    merge(allotd, "optics", "physics")
    allotd.upload(Job("optics", end="2026-03-01T12:00"))
    assert used(allotd, "physics") == "21"


def test_merges_lose_nothing_to_uploads_in_flight(allotd):
    accounts = [f"group{number}" for number in range(8)]
    for account in accounts:
        allotd.grant(account, 1000)
    batches = [[Job(account) for account in accounts for _ in range(10)] for _ in range(30)]
    with ThreadPoolExecutor(3) as pool:
        uploads = [pool.submit(allotd.upload, *batch) for batch in batches]
        for index, (gone, into) in enumerate(zip(accounts, accounts[1:])):
            uploads[index * 3].result()
            merge(allotd, gone, into)
    assert sum(upload.result()["charged"] for upload in uploads) == 2400
    assert [(each["account"], each["used"]) for each in allotd.items("/v1/pools")] == [("group7", "2400")]
    allotd.cli("audit")


@pytest.fixture
def refusing_mail():
    with mail_server() as mail:
        mail.refuses = True
        yield mail


def test_an_erased_name_is_nowhere_in_the_database(start_allotd, refusing_mail):
    def upload(*jobs):
        lines = sacct_text(jobs).splitlines()
        groups = ["Group", *(job.user for job in jobs)]
        return allotd.post("/v1/clusters/rig/runs", "".join(f"{a}|{b}\n" for a, b in zip(lines, groups)))

    def appoint():
        allotd.put("/v1/accounts/physics/members/zelda", {"role": "manager", "reason": "Zelda leads"},
                   headers={"Idempotency-Key": "once"})

    allotd = start_allotd(tariff=TARIFF + 'let rate = {"bob": 1}\n'
                          'charge cpu = rate[user] when group != ""\n',
                          more="[alerts]\ncheck_seconds = 1\nmail_from = allot@example.org\n"
                          f"smtp_url = {refusing_mail.url}\n")
    allotd.grant("physics", 100)
    jobs = [Job(user="zelda", name="secret", cpus=2), Job(user="zelda", name="secret", partition="odd"),
            Job(user="bob", name="public")]
    upload(*jobs)
    upload(Job(user="zelda", name="secret", id=jobs[0].id, cpus=3))
    appoint()
    allotd.put("/v1/accounts/physics/caps/zelda/cpu", {"amount": 5})
    allotd.cli("user", "set", "zelda", "--email=z.f@example.org")
    allotd.cli("account", "set", "physics", "--title=Zelda's group", "--contact=z.f@example.org")
    allotd.cli("refund", "--user=zelda", "--share=0.5", "--reason=asked by zelda")
    token = allotd.token("user", "zelda-laptop", user="zelda")
    allotd.cli("login", token=token)
    allotd.grant("optics", 1)
    allotd.put("/v1/accounts/optics/members/zelda", {"role": "manager"})
    allotd.upload(Job("optics", "bob", end=time.time()))
    eventually(lambda: allotd.items("/v1/events", kind="held_runs") and allotd.sql("TABLE outbox"))
    before = allotd.items("/v1/usage", group_by="account,day")

    allotd.cli("user", "erase", "zelda", "--reason=zelda asked", "--dry-run")
    allotd.pool("physics", token=token)
    assert not allotd.cli("user", "erase", "zelda", "--reason=zelda asked").stderr
    allotd.pool("physics", token=token, status=401)
    assert allotd.items("/v1/usage", group_by="account,day") == before
    assert upload(*jobs, Job(user="zelda", name="secret", cpus=4))["charged"] == 1
    sheet = allotd.post("/v1/members/import", "account,user,email\nphysics,zelda,z.f@example.org\n")
    assert sheet["added"] == 0
    appoint()
    dump = allotd.postgres.tool("pg_dump", "--data-only", allotd.postgres.url(allotd.database)).lower()
    assert re.findall(r".*(?:zelda|secret\t|z\.f@).*", dump) == []
    assert "public\t" in dump and used(allotd, "physics") == "6"
    allotd.cli("audit")


def test_a_later_namesake_is_another_person(allotd):
    allotd.upload(Job("def-ada", "ada"))
    assert "an account's name" in allotd.cli("user", "erase", "ada", "--reason=asked").stderr
    token = {"name": "back door", "role": "user", "user": "(erased 1)"}
    assert allotd.post("/v1/tokens", token, status=404)["code"] == "unknown_user"
    now = allotd.sql("SELECT extract(epoch FROM now())::bigint")[0][0]
    allotd.upload(Job("def-ada", "ada", submit=now + 5, start=now + 5, cpus=2))
    assert {each["user"]: each["amount"] for each in allotd.items("/v1/usage", group_by="user")} == {
        "(erased 1)": "1", "ada": "2"}


def test_a_charge_that_hung_on_an_erased_name_is_not_explained_otherwise(start_allotd):
    allotd = start_allotd(tariff='resource cpu "hours"\ncharge cpu = hours when partition == "flat"\n'
                                 'charge cpu = if(user == "ada", 3, 5) * hours\n')
    allotd.upload(Job(id=1), Job(id=2, partition="flat"))
    allotd.post("/v1/users/ada/erase", {"reason": "request"})
    named, flat = (allotd.get("/v1/runs/" + allotd.items("/v1/runs", job=job)[0]["id"]) for job in (1, 2))
    assert (named["charges"][0]["amount"], named["explanation"]["charges"]) == ("3", [])
    assert named["explanation"]["omitted"] in " ".join(allotd.cli("explain", 1).stdout.split())
    assert flat["explanation"]["charges"][0]["amount"] == "1" and "omitted" not in flat["explanation"]
