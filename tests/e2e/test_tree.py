"""Branches: pools that count the usage below them, budgets, moves and merges."""
import pytest

from rig import ROOT, Job
from rig.jobs import day
from test_manual import blocks, run_examples


def add(allotd, account, parent=None, **fields):
    return allotd.post("/v1/accounts", {"account": account, "parent": parent, **fields})


def edit(allotd, account, status=None, **fields):
    return allotd.patch(f"/v1/accounts/{account}", fields, status=status)


def merge(allotd, gone, into, **options):
    return allotd.post(f"/v1/accounts/{gone}/merge", {"to_account": into, "reason": "one group"}, **options)


def codes(reply):
    return [notice["code"] for notice in reply["notices"]]


@pytest.fixture
def faculty(allotd):
    """science has 300 hours. physics has a budget of 150 in it, and biology has none."""
    add(allotd, "science", includes_children=True)
    add(allotd, "physics", "science")
    add(allotd, "biology", "science")
    allotd.grant("science", 300)
    allotd.budget = allotd.grant("physics", 150)
    return allotd


def test_a_budget_never_becomes_real_hours(faculty):
    add(faculty, "arts", includes_children=True)
    faculty.upload(Job("physics", cpus=10))
    for refused in (edit(faculty, "physics", 409, parent=None), edit(faculty, "physics", 409, parent="arts"),
                    edit(faculty, "science", 409, includes_children=False),
                    merge(faculty, "physics", "arts", status=409)):
        assert refused["code"] == "budget_leaves_branch"
    assert merge(faculty, "science", "physics", status=409)["code"] == "merge_into_branch"
    edit(faculty, "physics", parent="biology")
    assert codes(merge(faculty, "physics", "science")) == ["budgets_dropped"]
    assert [faculty.pool("science")[name] for name in ("granted", "used")] == ["300", "10"]
    dropped, = (entry["id"] for entry in faculty.items("/v1/entries") if entry["kind"] == "revoke")
    revival = faculty.post(f"/v1/entries/{dropped}/undo", {"reason": "mistake"}, status=409)
    assert revival["code"] == "budget_leaves_branch"


def test_a_merge_upwards_takes_no_caps_or_managers_along(faculty):
    faculty.put("/v1/accounts/physics/members/pi", {"role": "manager"})
    for account, user in ("physics", "*"), ("physics", "pi"), ("science", "pi"):
        faculty.put(f"/v1/accounts/{account}/caps/{user}/cpu", {"amount": "10"})
    assert codes(merge(faculty, "physics", "science")) == ["budgets_dropped", "rights_dropped"]
    assert [(cap["user"], cap["cap"]) for cap in faculty.items("/v1/accounts/science/caps")] == [("pi", "10")]
    assert [member["role"] for member in faculty.items("/v1/accounts/science/members")] == ["member"]


def test_a_merge_keeps_what_each_cap_is_per(faculty):
    for user in "ada", "bo", "cy":
        faculty.put(f"/v1/accounts/biology/members/{user}", {"role": "member"})
    for account, user, per in [*(("biology", user, "month") for user in ("*", "ada", "bo", "cy")),
                               ("physics", "bo", "month"), ("physics", "cy", "period")]:
        faculty.put(f"/v1/accounts/{account}/caps/{user}/cpu", {"amount": "10", "per": per})
    merge(faculty, "biology", "physics")
    assert [(cap["user"], cap["cap"], cap["per"]) for cap in faculty.items("/v1/accounts/physics/caps")] == [
        ("ada", "10", "month"), ("bo", "20", "month"), ("cy", "10", "period")]


def undo(allotd, done, status=None):
    return allotd.post(f"/v1/entries/{done['entry']}/undo", {"reason": "mistake"}, status=status)


def test_undoing_a_move_gives_a_lab_its_own_hours_back(faculty):
    faculty.grant("optics", 40)
    faculty.upload(Job("optics", cpus=7))

    def totals():
        return faculty.get("/v1/report")["totals"][0]["granted"], faculty.pool("science")["used"]

    move = edit(faculty, "optics", parent="science", title="Optics")
    assert totals() == ("300", "7")
    budget = faculty.grant("optics", 5000)
    assert f"entry {budget['entry']} " in undo(faculty, move, 409)["detail"]
    undo(faculty, budget)
    assert "science" in [effect["account"] for effect in undo(faculty, move)["effects"]]
    assert totals() == ("340", "0") and faculty.get("/v1/accounts/optics")["title"] is None
    edit(faculty, "optics", parent="science")  # a first parent again
    assert totals() == ("300", "7")

    faculty.grant("arts", 50)
    add(faculty, "music", "arts", budget={"amount": "9", "resource": "cpu", "starts": "2026-01-01"})
    branch = edit(faculty, "arts", includes_children=True)
    assert totals()[0] == "350"
    undo(faculty, branch)
    assert totals()[0] == "359"
    edit(faculty, "arts", contact="ada@example.org")
    assert undo(faculty, edit(faculty, "arts", contact=None), 409)["code"] == "not_undoable"
    faculty.cli("audit")


def test_undoing_a_move_restores_every_earlier_parent(faculty):
    for account in "arts", "law":
        add(faculty, account, includes_children=True)
    faculty.upload(*(Job("biology", cpus=10 ** place, end=f"2026-0{month}-15T12:00")
                     for place, month in enumerate((3, 5, 7))))

    def usage():
        return [sum(int(row["amount"]) for row in faculty.items("/v1/usage", branch=top, group_by="account"))
                for top in ("science", "arts", "law")] + [faculty.pool("science")["used"]]

    first = edit(faculty, "biology", parent="arts", parent_from="2026-05-01")
    edit(faculty, "biology", parent="science", parent_from="2026-07-01")
    last = edit(faculty, "biology", parent="law", parent_from="2026-04-01")
    assert usage() == [1, 0, 110, "1"]
    assert undo(faculty, first, 409)["code"] == "changed_since"
    cycle = edit(faculty, "arts", parent="biology")
    assert undo(faculty, last, 409)["code"] == "changed_since"
    undo(faculty, cycle)
    undo(faculty, last)
    assert usage() == [101, 10, 0, "101"]
    faculty.cli("audit")


def test_an_undo_takes_no_budget_out_of_its_branch(faculty):
    edit(faculty, "physics", parent="biology")
    move = edit(faculty, "physics", parent="science")
    edit(faculty, "biology", parent=None)
    assert undo(faculty, move, 409)["code"] == "changed_since"


def test_the_preview_says_when_grants_become_budgets(faculty):
    faculty.grant("optics", 40)
    preview = faculty.patch("/v1/accounts/optics", {"parent": "physics"}, dry_run=True)
    assert codes(preview) == ["grants_become_budgets"]
    assert "optics" in preview["notices"][0]["detail"] and "science" in preview["notices"][0]["detail"]
    assert codes(merge(faculty, "optics", "biology", dry_run=True)) == ["grants_become_budgets"]
    assert codes(edit(faculty, "physics", parent="biology")) == []


def test_cycles_and_deep_trees_are_refused(allotd):
    add(allotd, "level1", includes_children=True)
    for level in range(2, 21):
        add(allotd, f"level{level}", f"level{level - 1}")
    add(allotd, "other")
    assert edit(allotd, "other", 409, parent="level20")["code"] == "tree_too_deep"
    assert edit(allotd, "level1", 409, parent="other")["code"] == "tree_too_deep"
    assert edit(allotd, "level1", 409, parent="level2")["code"] == "parent_cycle"
    edit(allotd, "level2", parent=None, parent_from=day(-5))
    assert edit(allotd, "level1", 409, parent="level2", parent_from=day(-6))["code"] == "parent_cycle"
    assert edit(allotd, "level1", parent="level2", parent_from=day(-5))["parent_from"] == day(-5)
    assert edit(allotd, "other", 400, parent="level1", parent_from=day(2))["code"] == "bad_field"


def figures(allotd, account, *names, **options):
    pool = allotd.pool(account, **options)
    return [pool[name] for name in names]


def test_a_pool_counts_the_usage_below_it(faculty):
    assert figures(faculty, "biology", "state", "available") == ["active", "300"]
    faculty.upload(Job("physics", cpus=100), Job("biology", cpus=170), Job("science", cpus=5))
    assert figures(faculty, "science", "used", "available", "limited_by") == ["275", "25", None]
    by_science = {"account": "science", "available": "25"}
    assert figures(faculty, "physics", "remaining", "available", "usable", "limited_by", "is_budget") == [
        "50", "25", "25", by_science, True]
    assert figures(faculty, "biology", "used", "unfunded", "limited_by", "stop") == [
        "170", "0", by_science, None]
    assert "biology cpu - 170.00 - " in " ".join(faculty.cli("balance", "biology").stdout.split())
    assert "limited by science" in faculty.cli("balance", "physics").stdout
    total, = faculty.get("/v1/report")["totals"]
    assert [total[name] for name in ("granted", "used", "remaining", "unfunded")] == ["300", "275", "25", "0"]
    group, = faculty.get("/v1/report", group_by="parent")["groups"]
    assert (group["name"], group["granted"], group["used"]) == ("science", "300", "275")
    lines = faculty.get("/v1/accounts/science/pools/cpu/statement")["lines"]
    assert [(line["kind"], line["account"], line["amount"]) for line in lines[2:-1]] == [
        ("usage", None, "-5"), ("sub_account", "biology", "-170"), ("sub_account", "physics", "-100")]
    lines = faculty.get("/v1/accounts/biology/pools/cpu/statement")["lines"]
    assert [(line["kind"], line["amount"]) for line in lines[1:-1]] == [
        ("usage", "-170"), ("paid_above", "170")]
    shares = faculty.items("/v1/accounts/science/pools/cpu/shares")
    assert [(share["kind"], share["amount"]) for share in shares] == [
        ("sub_accounts", "270"), ("member", "5")]

    faculty.upload(Job("biology", cpus=25))
    for lab in ("physics", "biology"):
        assert faculty.pool(lab)["stop"] == {"cause": "exhausted", "account": "science", "in_force": False}
    quote = faculty.post("/v1/quotes", {"cluster": "rig", "account": "physics", "cpus": 1, "limit_hours": 1})
    assert not quote["allowed"] and "science" in quote["reasons"][0] and "300" not in str(quote)
    faculty.grant("science", 1000)
    assert figures(faculty, "physics", "available", "limited_by", "stop") == ["50", None, None]
    faculty.post("/v1/accounts/science/suspend", {})
    assert faculty.pool("biology")["stop"]["cause"] == "suspended"


def test_an_ended_budget_stops_its_account_and_stays_in_its_branch(faculty):
    budget = faculty.grant("biology", 10, ends="2026-02-01")
    faculty.upload(Job("biology", cpus=4))
    assert faculty.pool("biology")["stop"] == {"cause": "lapsed", "account": "biology", "in_force": False}
    assert figures(faculty, "biology", "available", "unfunded") == ["0", "0"]
    assert "biology 4.00 0.00 0.00" in " ".join(
        faculty.cli("branch", "science", "cpu", "--from=2026-01-01").stdout.split())
    edit(faculty, "biology", parent=None)
    assert faculty.pool("science")["used"] == "4"
    revival = faculty.patch(f"/v1/grants/{budget['id']}", {"ends": None, "reason": "more time"},
                            headers={"If-Match": '"1"'}, status=409)
    assert revival["code"] == "budget_leaves_branch"


def test_a_budget_is_transferred_only_below_the_top(faculty):
    add(faculty, "arts")

    def transfer(giver, receiver, status=None):
        body = {"from_account": giver, "resource": "cpu", "to_account": receiver, "amount": "10",
                "reason": "share"}
        return faculty.post("/v1/transfers", body, status=status)

    for receiver in ("arts", "science"):
        assert transfer("physics", receiver, 409)["code"] == "budget_leaves_branch"
    assert codes(transfer("physics", "biology")) == []
    assert figures(faculty, "science", "granted") + figures(faculty, "biology", "granted") == ["300", "10"]
    assert codes(transfer("science", "physics")) == ["grants_become_budgets"]


def test_a_cap_counts_the_branch(faculty):
    faculty.put("/v1/accounts/physics/members/ada", {"role": "member"})
    faculty.put("/v1/accounts/science/members/ada", {"role": "member"})
    faculty.put("/v1/accounts/science/caps/ada/cpu", {"amount": "30"})
    faculty.upload(Job("physics", cpus=20), Job("biology", cpus=10))
    pool, = faculty.items("/v1/pools", account="physics", token=faculty.token("user", user="ada"))
    assert pool["stop"] == {"cause": "member_cap", "account": "science", "in_force": False}
    assert pool["cap"] == {"amount": "30", "used": "30", "available": "0", "account": "science"}


def load(allotd, text, **options):
    return allotd.post("/v1/grants/import", text, reason="committee", **options)


def test_a_sheet_builds_a_branch_and_next_years_keeps_it(allotd):
    sheet = ("account,resource,amount,starts,ends,draws_on\n"
             "physics,cpu,150,2026-01-01,2026-12-31,science\nbiology,,,,,science\n"
             "science,cpu,300,2026-01-01,2026-12-31,\n")
    reply = load(allotd, sheet)
    assert reply["totals"] == [{"resource": "cpu", "amount": "300"}]
    assert "grants_become_budgets" in codes(reply)
    assert codes(load(allotd, sheet)) == []
    assert load(allotd, sheet + "physics,,,,,biology\n", status=409)["code"] == "other_parent"
    assert load(allotd, sheet + "science,,,,,biology\n", status=409)["code"] == "parent_cycle"
    allotd.upload(Job("biology", cpus=200))
    assert allotd.pool("physics", on="2026-12-01")["available"] == "100"
    rows = allotd.items("/v1/grants/renewal", on="2026-12-01")
    assert [(row["account"], row["draws_on"], row["used_last_time"]) for row in rows] == [
        ("physics", "science", "0"), ("science", None, "200")]
    reply = load(allotd, allotd.cli("grant", "renew", "--on=2026-12-01").stdout)
    assert (reply["created"], reply["totals"][0]["amount"]) == (2, "300")
    assert [allotd.pool(lab, on="2027-06-01")["available"] for lab in ("physics", "biology")] == [
        "150", "300"]


def test_a_sheets_tree_can_be_undone(allotd):
    allotd.grant("optics", 40)
    reply = load(allotd, "account,resource,amount,starts,ends,draws_on\n"
                         "optics,cpu,5,2026-02-01,never,sceince\n")
    assert "sceince" in reply["notices"][codes(reply).index("new_account")]["detail"]
    undo(allotd, reply)
    for entry in allotd.items("/v1/entries", kind="account"):
        undo(allotd, {"entry": entry["id"]})
    assert figures(allotd, "optics", "granted", "is_budget") == ["40", False]
    assert allotd.get("/v1/accounts/optics")["parent"] is None


def test_the_audit_covers_branches(faculty):
    faculty.upload(Job("physics", cpus=10))
    edit(faculty, "biology", parent="physics")
    assert faculty.post("/v1/audits")["differences"] == []
    faculty.sql("UPDATE branch_days SET used = used * 2; DELETE FROM branch_links WHERE depth = 2;"
                "UPDATE former_parents SET ends = ends + 1")
    found = {each["kind"]: each for each in faculty.post("/v1/audits")["differences"]}
    assert found.keys() == {"parent", "branch_link", "branch_day"}
    assert [found["branch_day"][side][:7] for side in ("stored", "expected")] == ["20 used", "10 used"]


def test_the_manuals_recipes_run(allotd, tmp_path):
    text = (ROOT / "docs/tree.md").read_text()
    sections = [part for part in text.split("\n## ") if part.startswith(("A faculty", "Moves and merges"))]
    run_examples(allotd, "".join(sections), tmp_path)
    load(allotd, blocks(text, "csv")[0])
    assert allotd.pool("history", on="2026-06-01")["limited_by"] == {"account": "arts", "available": "80000"}
    allotd.upload(Job("physics", cpus=3), Job("biology", cpus=4), Job("music"))
    dean = allotd.token("user", user="dean")
    shown = allotd.cli("usage", "--branch=science", "--by=account,month", token=dean)
    assert "biology" in shown.stdout and "In all: 7.00 cpu" in shown.stdout
    assert '_granted{account="physics",resource="cpu",counted_above="true"}' in allotd.get("/metrics")
