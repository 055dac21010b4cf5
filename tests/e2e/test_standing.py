"""Where a pool stands: one answer from the API, allot and the dashboard (tests/browser/standing.test.js)."""
import csv
import json
import re
from datetime import date

import pytest

from rig import Job, day, eventually
from rig.browser import run_browser_script

TARIFF = 'resource cpu "hours"\ncharge cpu = cpus * hours\n'
POLICY = "[policy early]\naccounts = guarded*\nstop_at = 80%\n"


def charge(daemon, account, amount, days, **fields):
    daemon.post(f"/v1/accounts/{account}/pools/cpu/charges",
                {"amount": str(amount), "on": day(days), "reason": "a reservation", **fields})


def run(account, amount, days, user="ada"):
    return Job(account, user=user, cpus=amount, end=f"{day(days)}T12:00")


def shown(days):
    """A day as the dashboard writes it in British English."""
    on = date.fromisoformat(day(days))
    return f"{on.day} {on:%b} {on.year}".replace("Sep ", "Sept ")


def fill_ledger(daemon):
    """Nothing was used in the last 30 days but in `racing` and `faculty`, so other forecasts are sums."""
    def grant(account, amount, starts, ends, **fields):
        daemon.grant(account, amount, starts=day(starts), ends=ends and day(ends), **fields)

    for account in ("booked", "capped", "cramped", "closed", "guarded", "guarded2", "opened", "racing",
                    "giver"):
        grant(account, 1000, -200, 200)
    grant("overlap", 96800, -60, 20)
    grant("overlap", 40000, -60, 300)
    grant("endless", 9000, -60, 90)
    grant("endless", 500, -60, None)
    grant("indebted", 1000, -200, -40, carry_debt=True)
    grant("future", 700, 2, 100)
    first = date.fromisoformat(day(0)).replace(day=1)
    daemon.grant("sliced", 3650, starts=str(first), ends=str(first.replace(year=first.year + 1)),
                 slices={"every": "quarter"})
    daemon.upload(run("indebted", 1500, -50), run("capped", 100, -50), run("cramped", 100, -50),
                  run("guarded", 850, -50), run("guarded2", 100, -50), run("giver", 400, -120),
                  run("opened", 77, -150), run("opened", 30, -50), run("opened", 20, -50, "bo"),
                  run("racing", 1, -50), run("racing", 600, -10))
    daemon.post("/v1/accounts/opened/pools/cpu/opening",
                {"amount": "300", "through": day(-100), "reason": "old"})
    charge(daemon, "opened", 5, -90)
    grant("opened", 10, -80, 200)
    charge(daemon, "booked", 1200, 10)
    daemon.post("/v1/transfers", {"from_account": "giver", "to_account": "racing", "resource": "cpu",
                                  "amount": "600", "reason": "spare hours"})
    # The faculty has 800 left, and uses 20 a day.
    daemon.post("/v1/accounts", {"account": "faculty", "includes_children": True})
    grant("faculty", 1401, -200, 200)
    for lab in ("lab", "free-lab", "brief-lab"):
        daemon.post("/v1/accounts", {"account": lab, "parent": "faculty"})
    grant("lab", 300, -200, 200)
    grant("brief-lab", 300, -200, 39)
    daemon.upload(run("free-lab", 1, -50), run("free-lab", 600, -10))
    daemon.post("/v1/accounts", {"account": "school", "includes_children": True})
    grant("school", 1000, -200, 200)
    daemon.post("/v1/accounts", {"account": "endless-lab", "parent": "school"})
    grant("endless-lab", 300, -200, None)
    for account in {pool["account"] for pool in daemon.items("/v1/pools")}:
        daemon.put(f"/v1/accounts/{account}/members/ada", {"role": "member"})
    daemon.put("/v1/accounts/capped/caps/ada/cpu", {"amount": 100})
    daemon.put("/v1/accounts/cramped/caps/ada/cpu", {"amount": 250})
    daemon.post("/v1/accounts/closed/close", {})


def stories():
    """For each pool: its standing, outlook, stop's cause and `usable`; then allot's words, and the page's."""
    return {
        "overlap": (("expiring", "expires", day(20), None, "136800"),
                    [f"96,800.00 will go unused by {day(20)}", f"96,800.00 must be used by {day(20)}"],
                    ["Hours will expire", f"96,800 of it must be used by {shown(20)}"]),
        "endless": (("expiring", "expires", day(90), None, "9500"), [f"9,000.00 will go unused by {day(90)}"],
                    [f"Hours expire after {shown(90)}", "9,000 will go unused"]),
        "indebted": (("unfunded", "ended", day(-40), "lapsed", "0"),
                     ["-500.00", f"ended {day(-40)}", "no grant is live"],
                     ["Overdrawn by 500", f"Grant ended {shown(-40)}", "No grant is live"]),
        "future": (("unfunded", "not_started", day(2), None, "0"), [f"700.00 more begins on {day(2)}"],
                   [f"Next grant starts {shown(2)}", "Another 700 begins"]),
        "booked": (("early", "runs_out", day(10), None, "0"),
                   [f"runs out {day(10)}", "0.00 can be used now", "1,000.00 is needed for charges"],
                   ["Will run short", f"Runs out {shown(10)}", "You can use 0 of it now"]),
        "closed": (("closed", "stopped", None, "closed", "0"), ["  closed\n", "the account is closed"],
                   ["Closed", "This project is closed."]),
        "capped": (("stopped", "stopped", None, "member_cap", "0"), ["  not allowed\n", "cap of 100.00"],
                   ["Stopped", "You have reached your own cap of 100."]),
        "cramped": (("active", "lasts", day(200), None, "150"), ["150.00 can be used now", "cap of 250.00"],
                    ["You can use 150 of it now", f"Lasts until {shown(200)}"]),
        "guarded": (("stopped", "stopped", None, "threshold", "0"),
                    ["the centre's limit is reached (the scheduler does not enforce this now)."],
                    ["reached the centre’s limit", "does not hold them back"]),
        "guarded2": (("active", "lasts", day(200), None, "700"), ["700.00 can be used now"],
                     ["You can use 700 of it now"]),
        "giver": (("exhausted", "exhausted", day(0), "exhausted", "0"), ["the hours are used up"],
                  ["Used up", f"Ran out {shown(0)}"]),
        "racing": (("early", "runs_out", day(50), None, "999"), [f"runs out {day(50)}"],
                   [f"Runs out {shown(50)}"]),
        "lab": (("early", "runs_out_above", day(40), None, "300"), [f"the hours above it run out {day(40)}"],
                ["Will run short", f"The hours above run out {shown(40)}"]),
        "free-lab": (("early", "runs_out_above", day(40), None, "800"), [f"run out {day(40)}"],
                     ["Will run short", f"The hours above run out {shown(40)}"]),
        "brief-lab": (("active", "lasts", day(39), None, "300"), ["  active\n"],
                      [f"Lasts until {shown(39)}"]),
        "endless-lab": (("active", "lasts", day(200), None, "300"), ["  active\n"],
                        [f"Lasts until {shown(200)}"]),
        "opened": (("active", "lasts", day(200), None, "655"), ["655.00"], ["Left 655 of 1,010"]),
    }


@pytest.fixture(scope="module")
def daemon(start_module_allotd):
    started = start_module_allotd(tariff=TARIFF, more=POLICY)
    fill_ledger(started)
    started.ada = started.token("user", "ada", user="ada")
    return started


def in_a_browser(daemon, name, **scene):
    report = run_browser_script(daemon, "--test-reporter=spec", "standing.test.js",
                                ALLOT_SCENE=json.dumps({"name": name, **scene}))
    assert re.search(r"pass [1-9]", report)


def test_the_api_allot_and_the_page_tell_one_story(daemon):
    for account, (expected, words, _) in stories().items():
        pool = daemon.pool(account, token=daemon.ada)
        cause = pool["stop"] and pool["stop"]["cause"]
        assert (pool["standing"], pool["outlook"]["code"], pool["outlook"]["on"], cause,
                pool["usable"]) == expected, account
        printed = daemon.cli("balance", account, token=daemon.ada).stdout
        assert [part for part in words if part not in printed] == [], printed
    assert "capped cpu: New jobs are not allowed: the member's cap" in daemon.cli(
        program="service-balance", token=daemon.ada).stderr
    in_a_browser(daemon, "pools", tokens={"ada": daemon.ada},
                 pages={account: story[2] for account, story in stories().items()})


def test_a_stop_is_the_callers_and_todays(daemon):
    assert daemon.pool("capped")["stop"] is None
    assert daemon.pool("giver", on=day(-1))["stop"] is None
    hers = {pool["account"]: pool["stop"] for pool in daemon.items("/v1/users/ada/pools")}
    assert hers["capped"] == {"cause": "member_cap", "account": "capped", "in_force": False}
    soon = daemon.items("/v1/pools/by-urgency", runs_out_within=30)
    assert [pool["account"] for pool in soon] == ["booked"]


def test_a_labs_member_learns_the_facultys_day_and_no_amount(daemon):
    daemon.put("/v1/accounts/lab/members/lee", {"role": "member"})
    pool = daemon.pool("lab", token=daemon.token("user", "lee", user="lee"))
    assert pool["outlook"] == {"code": "runs_out_above", "on": day(40), "amount": None}
    assert (pool["runs_out_on"], pool["limited_by"]) == (None, None)
    assert not {"1401", "601", "800"} & set(re.findall(r'"(\d+)"', json.dumps(pool)))
    soon = daemon.items("/v1/pools/by-urgency", runs_out_within=41)
    assert {pool["account"] for pool in soon} == {"booked", "brief-lab", "faculty", "free-lab", "lab"}


@pytest.mark.parametrize("account, cost, words", [
    ("booked", 1, "can use 0 now: charges that are booked"), ("guarded2", 701, "can use 700 now: the centre"),
    ("guarded2", 700, None)])
def test_a_quote_warns_of_a_job_that_costs_more_than_is_usable(daemon, account, cost, words):
    job = {"cluster": "rig", "account": account, "partition": "shared", "cpus": cost, "limit_hours": 1}
    quote = daemon.post("/v1/quotes", job, token=daemon.ada)
    assert quote["allowed"]
    assert [words in warning for warning in quote["warnings"]] == ([True] if words else [])


def test_only_a_renewal_that_leaves_no_gap_keeps_a_pool_off_the_list(allotd):
    periods = {"gap": [(-9, 10), (12, 400)], "renewed": [(-9, 10), (21, 400), (11, 20)],
               "briefly": [(-9, 10), (11, 20)], "for_ever": [(-9, 10), (11, None)]}
    for account, grants in periods.items():
        for starts, ends in grants:
            allotd.grant(account, 100, starts=day(starts), ends=ends and day(ends))
    allotd.grant("sliced", 100, starts=day(-9), ends=day(80), slices={"every": "month"})
    soon = allotd.items("/v1/pools/by-urgency", runs_out_within=92)
    assert [pool["account"] for pool in soon] == ["gap", "briefly", "sliced"]


def test_a_past_forecast_does_not_know_later_usage(daemon):
    assert daemon.pool("indebted", on=day(-51))["runs_out_on"] is None
    days = daemon.get("/v1/accounts/booked/pools/cpu/forecast")["days"]
    assert [item["remaining"] for item in days[9:11]] == ["1000", "-200"]


def test_an_even_pace_leaves_out_the_slices_to_come(daemon):
    pool = daemon.pool("sliced")
    today = daemon.items("/v1/accounts/sliced/pools/cpu/history")[-1]
    expected = float(pool["remaining"]) - float(pool["even_share"])
    assert float(today["even_remaining"]) == pytest.approx(expected)


def test_a_members_shares_add_up_to_what_is_used(daemon):
    table = daemon.get("/v1/accounts/opened/pools/cpu/shares", format="csv", token=daemon.ada)
    assert list(csv.reader(table.splitlines()))[1:] == [
        ["earlier_usage", "", "300"], ["member", "ada", "30"], ["other_members", "", "25"]]
    assert daemon.pool("opened")["used"] == "355"


def test_a_statement_is_in_date_order_and_gives_staff_the_reasons(daemon):
    path = "/v1/accounts/opened/pools/cpu/statement"
    lines = daemon.get(path)["lines"][1:5]
    assert [(line["day"], line["reason"], line["balance"]) for line in lines] == [
        (day(-200), "award", "1000"), (day(-100), "old", "700"), (day(-90), "a reservation", "695"),
        (day(-80), "award", "705")]
    assert {line["reason"] for line in daemon.get(path, token=daemon.ada)["lines"]} == {None}
    assert "spare hours" in daemon.cli("statement", "giver", "cpu").stdout


def test_messages_name_the_option_and_the_pool(daemon):
    for arguments, words in ((("usage", "--by", "usr"), "--by"), (("report", "--by", "usr"), "--by"),
                             (("report", "--days", "0"), "--days"), (("balance", "--on", "soon"), "--on"),
                             (("statement", "giver", "gpu"), 'a charge of "gpu"')):
        told = daemon.cli(*arguments, status=None).stderr
        assert words in told and "group_by" not in told, told


def test_a_failing_slurmdbd_as_the_pages_show_it(start_allotd, slurm):
    daemon = start_allotd(slurm=slurm, tariff=TARIFF, clusters={"rig": {"until": day(30)}},
                          more="[alerts]\nstall_seconds = 3\n")
    daemon.grant("stalled", 100)
    daemon.grant("finished", 40)
    daemon.post("/v1/accounts/finished/close", {})
    charge(daemon, "stalled", 7, -4000)
    eventually(lambda: (pool := daemon.pool("stalled"))["complete_through"] and not pool["is_stale"])
    slurm.down("slurmdbd")
    eventually(lambda: daemon.pool("stalled")["is_stale"] and daemon.get("/v1/clusters/rig")["last_error"])
    assert "may not be counted yet" in daemon.cli("balance").stdout
    in_a_browser(daemon, "outage", tokens={"admin": daemon.admin_token})
    slurm.up("slurmdbd")
    eventually(lambda: daemon.get("/v1/clusters/rig")["health"] == "up_to_date")


def test_a_stop_is_in_force_once_the_scheduler_has_been_told(start_allotd):
    settings = {"enforce": "dry-run", "enforce_hook": "/bin/true", "poll_seconds": 1}
    daemon = start_allotd(tariff=TARIFF, clusters={"rig": settings})
    daemon.grant("spent", 10)
    charge(daemon, "spent", 10, 0)
    eventually(lambda: daemon.items("/v1/enforcement/steps"))
    assert daemon.pool("spent")["stop"] == {"cause": "exhausted", "account": "spent", "in_force": False}
    daemon.clusters["rig"]["enforce"] = "on"
    daemon.reload()
    eventually(lambda: daemon.pool("spent")["stop"]["in_force"])
    assert "New jobs are stopped: the hours are used up." in daemon.cli("balance", "spent").stdout
    assert "New jobs are stopped: the hours are used up" in daemon.cli("balance").stdout
    daemon.grant("spent", 10)
    assert daemon.pool("spent")["stop"] is None
