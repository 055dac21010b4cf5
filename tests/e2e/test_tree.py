"""Branches: pools that count the usage below them, budgets, moves and merges."""
import pytest

from rig import Job
from rig.jobs import day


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
