"""Grants, transfers, manual usage and undoing them."""
import itertools
import os
import pty
import subprocess
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pytest

from rig import BUILD, Job, day

WHY = {"reason": "test"}
_names = (f"award{number}" for number in itertools.count())


@pytest.fixture(scope="module")
def ledger(start_module_allotd):
    return start_module_allotd()


@pytest.fixture
def a():
    return next(_names)


@pytest.fixture
def b(ledger):
    return ledger.grant(next(_names), 0)["account"]


def left(ledger, account, **options):
    return ledger.pool(account, **options)["remaining"]


def charge(ledger, account, amount, on, **options):
    body = {"amount": amount, "on": on, **WHY}
    return ledger.post(f"/v1/accounts/{account}/pools/cpu/charges", body, **options)


def transfer(ledger, giver, taker, amount, **options):
    body = {"from_account": giver, "to_account": taker, "resource": "cpu", "amount": amount, **WHY}
    return ledger.post("/v1/transfers", body, **options)


def amend(ledger, grant, status=200, **fields):
    return ledger.patch(f"/v1/grants/{grant['id']}", {**fields, **WHY}, status=status,
                        headers={"If-Match": f'"{grant["revision"]}"'})


def undo(ledger, reply, **options):
    return ledger.post(f"/v1/entries/{reply['entry']}/undo", WHY, **options)


def test_a_back_dated_grant_pays_for_earlier_usage(ledger, a):
    charge(ledger, a, 1100, "2026-05-15")
    assert ledger.pool(a)["unfunded"] == "1100"
    ledger.grant(a, 1000, ends="2026-12-31", carry_debt=True)
    ledger.grant(a, 1000, starts="2027-01-01", ends="2027-12-31")
    assert [left(ledger, a, on=on) for on in ("2026-06-01", "2027-01-01")] == ["-100", "900"]


def test_slices_reach_the_balance(ledger, a):
    ledger.grant(a, 3650, ends="2026-12-31", slices={"every": "quarter", "carry": 1})
    charge(ledger, a, 100, "2026-02-10")
    assert left(ledger, a, on="2026-07-01") == "1830"


def test_a_rate_lasts_a_year_and_follows_its_dates(ledger, a):
    grant = ledger.cli("grant", a, "cpu", "--rate=50", "--starts=2026-04-01", "--reason=r", "--json").json()
    assert (grant["amount"], grant["ends"]) == ("438000", "2027-03-31")
    assert ledger.pool(a, on="2026-04-10")["even_share"] == "12000"
    assert amend(ledger, grant, ends="2026-04-30")["amount"] == "36000"


@pytest.mark.parametrize("fields, cause", [
    ({"amount": "-1"}, "amount"),
    ({"amount": "9" * 20}, "amount"),
    ({"amount": ...}, "amount"),
    ({"ends": ...}, "ends"),
    ({"reason": ...}, "reason"),
    ({"ends": "2025-12-31"}, "before starts"),
    ({"rate": "5"}, "not both"),
    ({"amount": ..., "rate": "1000000000"}, "at most"),
    ({"ends": None, "slices": {"every": "month"}}, "needs an end"),
])
def test_a_bad_grant_names_its_cause_and_makes_nothing(ledger, a, fields, cause):
    body = {"amount": "5", "starts": "2026-01-01", "ends": "2026-12-31", **WHY, **fields}
    body = {name: value for name, value in body.items() if value is not ...}
    assert cause in ledger.post(f"/v1/accounts/{a}/pools/cpu/grants", body, status=400)["detail"]
    assert ledger.pool(a, status=404)["code"] == "unknown_account"


def test_a_reply_says_what_is_new(ledger, a):
    assert [n["code"] for n in ledger.grant(a, 1, "cpus")["notices"]] == ["new_account", "uncharged_resource"]
    known = ledger.grant(a.upper(), 1, "CPU")
    assert (known["notices"], known["account"], known["resource"]) == ([], a, "cpu")


@pytest.mark.parametrize("answer, status", [(b"n\n", 404), (b"y\n", 200)])
def test_a_terminal_is_asked_before_an_account_is_made(ledger, a, answer, status):
    keyboard, terminal = pty.openpty()
    os.write(keyboard, answer)
    words = ["grant", a, "cpu", "5", "--starts=2026-01-01", "--ends=never", "--reason=r"]
    done = subprocess.run([BUILD / "cli" / "allot", *words], stdin=terminal, capture_output=True, text=True,
                          env={"ALLOT_URL": ledger.url, "ALLOT_TOKEN": ledger.admin_token}, timeout=30)
    os.close(keyboard)
    os.close(terminal)
    assert "is a new account" in done.stderr and "Go ahead?" in done.stderr
    ledger.pool(a, status=status)


def test_two_admins_cannot_overwrite_each_other(ledger, a):
    grant = ledger.grant(a, 100)
    path = f"/v1/grants/{grant['id']}"
    assert ledger.request("GET", path).headers["ETag"] == '"1"'
    assert ledger.patch(path, {"amount": 1, **WHY}, status=428)["code"] == "missing_if_match"
    with ThreadPoolExecutor(6) as threads:
        replies = list(threads.map(lambda amount: ledger.request(
            "PATCH", path, json={"amount": amount, **WHY}, headers={"If-Match": '"1"'}), range(6)))
    assert sorted(reply.status_code for reply in replies) == [200] + [412] * 5
    assert left(ledger, a) == next(reply.json()["amount"] for reply in replies if reply.ok)
    assert "changed" in ledger.cli("grant", "amend", grant["id"], "--amount=7", "--revision=1", "--reason=r",
                                   status=1).stderr


def test_history_stays_and_each_step_can_be_undone(ledger, a, b):
    grant = ledger.grant(a, 100)
    ledger.grant(a, 1, "gpu")
    raised = ledger.cli("grant", "amend", grant["id"], "--amount=150", "--reason=more", "--json").json()
    revoked = ledger.cli("grant", "revoke", grant["id"], "--reason=gone", "--json").json()
    assert left(ledger, a) == "0" and ledger.items("/v1/grants", account=a, resource="cpu") == []
    assert undo(ledger, raised, status=409)["code"] == "changed_since"
    ledger.cli("undo", revoked["entry"], "--reason=back")
    assert left(ledger, a) == "150"
    assert undo(ledger, revoked, status=409)["code"] == "already_undone"
    undo(ledger, raised)
    assert left(ledger, a) == "100"
    assert undo(ledger, undo(ledger, grant), status=409)["code"] == "not_undoable"
    assert ledger.pool(a, status=404)["code"] == "unknown_pool"
    history = ledger.get(f"/v1/grants/{grant['id']}")["history"]
    assert [(step["kind"], step["amount"], step["reason"]) for step in history[:4]] == [
        ("grant", "100", "award"), ("amend", "150", "more"), ("revoke", "150", "gone"),
        ("undo", "150", "back")]
    assert "gone" in ledger.cli("grant", "show", grant["id"]).stdout


def test_a_limited_token_meets_only_its_own_grants(ledger, a, b):
    grant = ledger.grant(a, 100)
    token = ledger.token("admin", accounts=[b])
    assert {item["account"] for item in ledger.items("/v1/grants", token=token)} == {b}
    ledger.get(f"/v1/grants/{grant['id']}", token=token, status=404)
    ledger.post(f"/v1/grants/{grant['id']}/revoke", WHY, token=token, status=404)
    ledger.post("/v1/transfers", {"grant": grant["id"], "to_account": b, "amount": 1, **WHY},
                token=token, status=404)


def test_a_transfer_keeps_the_end_and_can_be_undone(ledger, a, b):
    ledger.grant(a, 100, ends=day(50))
    charge(ledger, a, 30, day(-1))
    assert "at most 70" in transfer(ledger, a, b, 71, status=409)["detail"]
    assert transfer(ledger, a, "nobody", 1, status=404)["code"] == "unknown_account"
    assert transfer(ledger, a, a, 1, status=400)["code"] == "same_account"
    transfer(ledger, a, b, 70, dry_run=True)
    moved = ledger.cli("transfer", a, b, "cpu", 70, "--reason=r", "--json").json()
    assert (left(ledger, a), left(ledger, b), moved["received"]["ends"]) == ("0", "70", day(50))
    spent = charge(ledger, b, 1, day(0))
    assert undo(ledger, moved, status=409)["code"] == "insufficient"
    undo(ledger, spent)
    undo(ledger, moved)
    assert (left(ledger, a), left(ledger, b)) == ("70", "0")


def test_neither_end_of_a_transfer_can_be_revoked(ledger, a, b):
    grant = ledger.grant(a, 1000)
    moved = transfer(ledger, a, b, 900)
    for end in grant, moved["received"]:
        refusal = ledger.post(f"/v1/grants/{end['id']}/revoke", WHY, status=409)
        assert refusal["code"] == "already_transferred"
        assert f"the transfer of 900 cpu in entry {moved['entry']}" in refusal["detail"]
    undo(ledger, moved)
    ledger.post(f"/v1/grants/{grant['id']}/revoke", WHY)
    assert (left(ledger, a), left(ledger, b)) == ("0", "0")


def test_concurrent_transfers_never_move_more_than_there_is(ledger, a, b):
    grant = ledger.grant(a, 100)
    body = {"grant": grant["id"], "to_account": b, "amount": 30, **WHY}
    with ThreadPoolExecutor(8) as threads:
        replies = threads.map(lambda _: ledger.request("POST", "/v1/transfers", json=body), range(8))
    assert sorted(reply.status_code for reply in replies) == [201] * 3 + [409] * 5
    assert (left(ledger, a), left(ledger, b)) == ("10", "90")


def test_what_a_balance_shows_can_be_transferred_whole(ledger, a, b):
    ledger.grant(a, 1)
    ledger.upload(Job(a, hours=4 / 3600))
    assert transfer(ledger, a, b, left(ledger, a))["amount"] == "0.998889"
    assert ledger.pool(a)["state"] == "exhausted"


def test_a_running_job_keeps_its_hours_and_makes_a_statement_provisional(ledger, a, b):
    ledger.grant(a, 100)
    ledger.sql("""INSERT INTO open_runs (cluster, job, key_time, digest, account, user_id, start_at, seconds,
                                         count, resources, amounts)
                  SELECT 1, 1, 1, 0, account, 0, extract(epoch FROM now()) - 60, 3600, 1, ARRAY[resource],
                         ARRAY[30 * 3600000] FROM awards WHERE account_name = %s""", a)
    refusal = transfer(ledger, a, b, 71, status=409)["detail"]
    assert "at most 70" in refusal and "running jobs" in refusal
    path = f"/v1/accounts/{a}/pools/cpu/statement"
    assert [ledger.get(path, to=to)["provisional"] for to in (day(-2), day(1))] == [False, True]


def test_a_transfer_leaves_what_a_booked_charge_needs(ledger, a, b):
    ledger.grant(a, 100, ends=day(50))
    charge(ledger, a, 60, day(10))
    assert "already booked" in transfer(ledger, a, b, 41, status=409)["detail"]
    transfer(ledger, a, b, 40)
    ledger.grant(a, 5)
    assert transfer(ledger, a, b, 1, status=409)["code"] == "ambiguous_grant"


@pytest.mark.parametrize("carry, borrow", [(0, 0), (1, 1)])
def test_a_transfer_takes_from_the_slices_that_can_be_spent_today(ledger, a, b, carry, borrow):
    def figures():
        pool = ledger.pool(a)
        return [Decimal(pool[key]) for key in ("granted", "remaining", "used", "expired", "unreleased")]

    grant = ledger.grant(a, 3650, starts=day(-100), ends=day(264),
                         slices={"every": "month", "carry": carry, "borrow": borrow})
    charge(ledger, a, 30, day(0))
    path = f"/v1/accounts/{a}/pools/cpu/statement"
    before, earlier = figures(), ledger.get(path, to=day(-1))
    granted, remaining, *others = before
    assert transfer(ledger, a, b, str(remaining + 1), status=409)["code"] == "insufficient"
    moves = [transfer(ledger, a, b, str(amount)) for amount in (10, remaining - 10)]
    assert figures() == [granted - remaining, 0, *others]
    assert ledger.get(path, to=day(-1)) == earlier
    assert [Decimal(line["amount"]) for line in ledger.get(path)["lines"]
            if line["kind"] in ("transfer_out", "rounding")] == [-10, 10 - remaining]
    for move in moves:
        undo(ledger, move)
    assert figures() == before
    transfer(ledger, a, b, 200)
    amend(ledger, ledger.get(f"/v1/grants/{grant['id']}"), amount=165)
    after_all = ledger.pool(a, on=day(265))
    assert Decimal(after_all["expired"]) - Decimal(after_all["written_off"]) == 165 - 30


def test_an_opening_balance_stands_for_runs_stored_before_or_after(ledger, a):
    ledger.grant(a, 1000)
    ledger.upload(Job(a, hours=5, end="2026-03-01T12:00"))
    first = ledger.cli("opening", a, "cpu", 200, "--through=2026-03-31", "--reason=r", "--json").json()
    ledger.upload(Job(a, hours=7, end="2026-02-01T12:00"), Job(a, hours=10, end="2026-04-01T04:00"))
    assert left(ledger, a) == "796"
    assert charge(ledger, a, 1, "2026-03-31", status=409)["code"] == "before_opening"
    path = f"/v1/accounts/{a}/pools/cpu/opening"
    ledger.post(path, {"amount": 1, "through": day(2), **WHY}, status=400)
    second = ledger.post(path, {"amount": 300, "through": "2026-04-30", **WHY})
    assert left(ledger, a) == "700"
    assert undo(ledger, first, status=409)["code"] == "changed_since"
    undo(ledger, second)
    assert left(ledger, a) == "796"
    undo(ledger, first)
    assert left(ledger, a) == "978"


def test_a_repeated_key_charges_once(ledger, a):
    ledger.grant(a, 100)
    key = {"Idempotency-Key": a}
    assert charge(ledger, a, 10, day(0), headers=key) == charge(ledger, a, 10, day(0), headers=key)
    assert left(ledger, a) == "90"
