"""Opening balances: what they count as, and what they must state."""
from decimal import Decimal

import pytest

from rig import Job, day

WHY = {"reason": "test"}
MONTHLY = {"starts": "2025-02-01", "ends": "2026-01-31", "slices": {"every": "month"}}


@pytest.fixture(scope="module")
def ledger(start_module_allotd):
    return start_module_allotd()


def opening(ledger, account, amount, through, debt=None, **options):
    body = {"amount": str(amount), "through": through, **WHY, **({"debt": True} if debt else {})}
    return ledger.post(f"/v1/accounts/{account}/pools/cpu/opening", body, **options)


def undo(ledger, reply, **options):
    return ledger.post(f"/v1/entries/{reply['entry']}/undo", WHY, **options)


def daily_rate(ledger, account):
    return ledger.get(f"/v1/accounts/{account}/pools/cpu/forecast")["daily_rate"]


def left(ledger, account, on):
    return round(Decimal(ledger.pool(account, on=on)["remaining"]), 1)


def test_it_is_not_recent_spending(ledger):
    for account in "mid", "other":
        ledger.grant(account, 1_000_000, starts=day(-180), ends=day(184))
        opening(ledger, account, 400_000, day(-10))
    ledger.post("/v1/accounts/other/merge", {"to_account": "mid", **WHY})
    pool = ledger.pool("mid")
    assert (pool["used"], pool["runs_out_on"], daily_rate(ledger, "mid")) == ("800000", None, "0")
    report = ledger.get("/v1/report")
    assert "mid" not in [each["account"] for each in report["running_out"] + report["idle"]]
    assert not ledger.items("/v1/pools/by-urgency", standing="early", search="mid")
    history = ledger.items("/v1/accounts/mid/pools/cpu/history", from_=day(-11), to=day(-9))
    assert [each["earlier_usage"] for each in history] == ["0", "800000", "0"]

    ledger.upload(Job("mid", cpus=100, end=f"{day(-1)}T12:00"))
    assert daily_rate(ledger, "mid") == "10"


def test_the_runs_that_it_covers_still_set_the_rate(ledger):
    ledger.grant("steady", 1000, starts=day(-180), ends=day(184))
    ledger.upload(*(Job("steady", cpus=10, end=f"{day(-ago)}T12:00") for ago in range(1, 41)))
    opening(ledger, "steady", 710, day(-1))
    assert daily_rate(ledger, "steady") == "9.666667"  # 29 of the last 30 days
    assert ledger.pool("steady")["runs_out_on"] == day(30)  # 290 left


def test_it_may_not_include_what_expired_slices_paid(ledger):
    ledger.grant("monthly", 1200, **MONTHLY)
    ledger.upload(*(Job("monthly", cpus=90, end=f"2025-{month:02}-15T12:00") for month in range(2, 12)))
    refusal = opening(ledger, "monthly", 900, "2025-11-30", status=409)
    assert refusal["code"] == "opening_leaves_debt" and "slices" in refusal["detail"]
    opening(ledger, "monthly", 90, "2025-11-30")
    assert left(ledger, "monthly", "2025-12-01") == Decimal("101.9")  # 31 of 365 days

    confirmed = ledger.cli("opening", "monthly", "cpu", 150, "--through=2025-11-30", "--debt", "--reason=r")
    assert "used 150" in confirmed.stdout
    assert left(ledger, "monthly", "2025-11-30") == Decimal("-51.4")  # 30 of 365 days, less 150
    undo(ledger, opening(ledger, "monthly", 10, "2025-11-30"))
    assert left(ledger, "monthly", "2025-11-30") == Decimal("-51.4")


def test_a_later_grant_amendment_or_merge_makes_no_such_debt(ledger):
    opening(ledger, "early", 900, "2025-11-30")
    path = "/v1/accounts/early/pools/cpu/grants"
    refusal = ledger.post(path, {"amount": "1200", **MONTHLY, **WHY}, status=409)
    assert refusal["code"] == "opening_leaves_debt"

    ledger.grant("taker", 1200, **MONTHLY)
    opening(ledger, "taker", 0, "2025-11-30")
    refusal = ledger.post("/v1/accounts/early/merge", {"to_account": "taker", **WHY}, status=409)
    assert refusal["code"] == "opening_leaves_debt"

    grant = ledger.grant("early", 1200, starts=MONTHLY["starts"], ends=MONTHLY["ends"])
    refusal = ledger.cli("grant", "amend", grant["id"], "--slices=month", "--reason=r", status=1)
    assert "usable on its day" in refusal.stderr


def test_it_may_not_include_the_runs_that_an_ended_grant_paid(ledger):
    for year in 2024, 2025:
        ledger.grant("yearly", 1000, starts=f"{year}-01-01", ends=f"{year}-12-31")
        ledger.upload(Job("yearly", cpus=700, end=f"{year}-03-01T12:00"))
    assert opening(ledger, "yearly", 1400, "2025-06-30", status=409)["code"] == "opening_leaves_debt"
    opening(ledger, "yearly", 700, "2025-06-30")
    opening(ledger, "yearly", 1100, "2025-06-30", debt=True)
    assert left(ledger, "yearly", "2025-07-01") == -100


def test_nor_may_it_where_no_run_is_stored_or_no_debt_would_show(ledger):
    for year in 2024, 2025:
        for account in "bare", "roomy":
            ledger.grant(account, 1000, starts=f"{year}-01-01", ends=f"{year}-12-31")
        ledger.upload(Job("roomy", cpus=300, end=f"{year}-03-01T12:00"))
    for account, slices in ("borrows", {"borrow": 11}), ("carries", {"carry": 3}):
        ledger.grant(account, 1200, **{**MONTHLY, "slices": {"every": "month", **slices}})
    ledger.upload(*(Job("carries", cpus=30, end=f"2025-{month:02}-15T12:00") for month in range(2, 8)))
    for account, total, usable in (("bare", 1400, 700), ("roomy", 600, 300), ("borrows", 500, 90),
                                   ("carries", 180, 0)):
        assert opening(ledger, account, total, "2025-07-31", status=409)["code"] == "opening_leaves_debt"
        opening(ledger, account, usable, "2025-07-31")


def test_the_audit_lists_one_that_an_earlier_release_accepted(ledger):
    def listed():
        return [doubt["subject"] for doubt in ledger.post("/v1/audits")["doubts"]]

    ledger.grant("old", 1200, **MONTHLY)
    stated = opening(ledger, "old", 900, "2025-11-30", debt=True)
    assert listed() == []
    ledger.sql("update openings set is_debt = false where entry = %s", stated["entry"])
    assert [subject.split()[0] for subject in listed()] == ["old's"]
    assert "opening_too_large (no run): old's opening balance of 900 cpu" in ledger.cli("audit").stdout
    opening(ledger, "old", 90, "2025-11-30")
    assert listed() == []


def test_a_refund_says_when_it_covers_the_run(ledger):
    job = Job("covered", cpus=50, end="2026-03-01T12:00")
    ledger.upload(job)
    opening(ledger, "covered", 50, "2026-03-01")
    refund = ledger.post("/v1/refunds", {"filter": {"cluster": "rig", "job": job.label}, **WHY})
    assert (refund["effects"], [notice["code"] for notice in refund["notices"]]) == ([], ["before_opening"])


def test_a_debt_that_is_not_in_doubt_needs_no_confirming(ledger):
    ledger.grant("plain", 1000)
    opening(ledger, "plain", 1200, "2026-03-31")
    assert left(ledger, "plain", "2026-04-01") == -200
    ledger.grant("overran", 1200, **MONTHLY)
    ledger.upload(Job("overran", cpus=150, end="2025-11-15T12:00"))
    opening(ledger, "overran", 150, "2025-11-30")
    assert left(ledger, "overran", "2025-11-30") == Decimal("-51.4")


def test_an_undo_makes_no_moved_run_count_twice(ledger):
    job = Job("giver", cpus=50, end="2026-03-01T12:00")
    ledger.upload(job)
    opening(ledger, "giver", 50, "2026-03-31")
    stated = opening(ledger, "receiver", 0, "2026-03-31")
    move = ledger.post("/v1/moves", {"filter": {"cluster": "rig", "job": job.label},
                                     "to_account": "receiver", **WHY})
    assert undo(ledger, stated, status=409)["code"] == "crosses_opening"
    undo(ledger, move)
    undo(ledger, stated)
