"""What every write that moves hours has in common: amounts, effects, dry runs, keys and limited tokens."""
from concurrent.futures import ThreadPoolExecutor

import pytest

from rig import Job, day


@pytest.fixture(scope="module")
def allotd(start_module_allotd):
    return start_module_allotd()


def grant(allotd, account, amount="10", **options):
    """`amount` is JSON text."""
    body = f'{{"amount": {amount}, "starts": "2026-01-01", "ends": null, "reason": "award"}}'
    return allotd.post(f"/v1/accounts/{account}/pools/cpu/grants", body, **options)


@pytest.mark.parametrize("written, read", [
    ('"0.1"', "0.1"), ("0.1", "0.1"), ("100", "100"), ("1e3", "1000"), ("2.5e-5", "0.000025"),
    ("123456789012.345", "123456789012.345"), ('"123456789012.345675"', "123456789012.345675"),
])
def test_an_amount_is_exactly_what_was_written(allotd, written, read):
    assert grant(allotd, "exact", written, dry_run=True)["effects"][0]["after"]["granted"] == read


@pytest.mark.parametrize("written",
                         ["-1", '"-1"', "123456789012.3456", "1e300", '"1,5"', '"NaN"', "true", "[1]"])
def test_a_bad_amount_is_named(allotd, written):
    assert grant(allotd, "bad", written, status=400)["detail"].startswith("amount")


def test_a_dry_run_shows_the_same_effects_and_makes_no_account(allotd):
    preview = grant(allotd, "new", dry_run=True)
    allotd.get("/v1/accounts/new", status=404)
    assert grant(allotd, "new")["effects"] == preview["effects"]


def test_a_confirmed_write_does_what_was_previewed_or_nothing(allotd):
    def previewed(path, body):
        digest = allotd.request("POST", path + "?dry_run=true", json=body).headers["Allot-Preview"]
        return lambda status: allotd.post(path, body, status=status,
                                          headers={"Allot-Preview": digest, "Idempotency-Key": digest})

    grant(allotd, "busy", "1000")
    award = ("/v1/accounts/busy/pools/cpu/grants",
             {"amount": 5, "starts": day(0), "ends": None, "reason": "x"})
    confirm, confirm_rival = previewed(*award), previewed(award[0], {**award[1], "amount": 7})
    allotd.upload(Job("busy", hours=1 / 3600))
    confirm_refund = previewed("/v1/refunds", {"filter": {"account": "busy"}, "reason": "x"})
    allotd.upload(Job("busy", cpus=7))
    assert confirm_refund(412)["code"] == "preview_changed"
    assert confirm(201) == confirm(201)
    assert confirm_rival(412)["code"] == "preview_changed"
    assert (allotd.pool("busy")["granted"], allotd.pool("busy")["used"]) == ("1005", "7.000278")


def test_a_grant_that_may_be_a_slip_says_so(allotd):
    def codes(reply):
        return [notice["code"] for notice in reply["notices"]]

    assert codes(allotd.grant("slips", 100, ends=day(0), reference="a")) == ["new_account", "expires_today"]
    allotd.grant("done", 1)
    allotd.post("/v1/accounts/done/close", {"reason": "over"})
    transfer = {"from_account": "slips", "to_account": "done", "resource": "cpu", "amount": 5, "reason": "x"}
    assert codes(allotd.post("/v1/transfers", transfer)) == ["closed_account", "expires_today"]
    assert "repeated_grant" in codes(allotd.post("/v1/transfers", transfer))
    assert "repeated_grant" not in codes(allotd.grant("slips", 100, ends=day(0), reference="b"))
    assert "repeated_grant" in codes(allotd.grant("slips", 100, ends=day(0)))
    assert codes(allotd.grant("slips", 100, ends=day(-1))) == ["already_ended"]


def test_concurrent_writes_each_see_their_own_effect(allotd):
    def write(number):
        [effect] = grant(allotd, "shared", headers={"Idempotency-Key": f"key {number % 8}"})["effects"]
        return int(effect["before"]["remaining"]), int(effect["after"]["remaining"])

    with ThreadPoolExecutor(16) as pool:
        assert set(pool.map(write, range(32))) == {(left, left + 10) for left in range(0, 80, 10)}
    assert allotd.pool("shared")["granted"] == "80"


def test_a_write_is_seen_at_once_by_another_daemon(allotd, start_allotd):
    other = start_allotd(beside=allotd)
    for total in ("10", "20"):
        grant(allotd, "both")
        assert other.pool("both")["granted"] == total


def test_a_limited_token_makes_only_the_accounts_that_it_covers(allotd):
    token = allotd.token("admin", accounts=["bio-*"])
    grant(allotd, "Bio-One", token=token, status=201)
    grant(allotd, "geo-one", token=token, status=404)
    grant(allotd, "bio-two", token=allotd.token("reader"), status=403)
    assert [item["account"] for item in allotd.items("/v1/accounts", search="o-")] == ["Bio-One"]


def test_a_merged_account_takes_no_write(allotd):
    grant(allotd, "merged")
    allotd.sql("UPDATE accounts SET merged_into = id + 1, version = version + 1 WHERE name = 'merged'")
    assert grant(allotd, "merged", status=409)["code"] == "account_merged"
