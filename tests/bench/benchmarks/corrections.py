"""Refunds by filter, repricing, merging and erasing, for good, on copies of both ledgers."""
import contextlib
import functools
from decimal import Decimal

from rig.history import TARIFF

from ..centres import BUSIEST, TOLERANCE, both_centres
from ..meter import memory_mb
from ..sizes import table, timed

DAYS = 90


def used(daemon, **filters):
    return sum(Decimal(item["amount"]) for item in daemon.items("/v1/usage", group_by="resource", **filters))


def act(daemon, *arguments):
    times, done = timed(lambda: daemon.cli(*arguments, "--reason=benchmark", "--json"))
    return times, done.json()


def refund(place, centre, daemon):
    """Of an account's runs on one cluster: all of a small one's, and a quarter's of the busiest."""
    account = centre.accounts[place]
    since = centre.day(DAYS) if account == BUSIEST else "2000-01-01"
    before = used(daemon, account=account)
    times, reply = act(daemon, "refund", "--account", account, "--cluster=cluster0", "--from", since)
    given = sum(Decimal(total["amount"]) for total in reply["totals"])
    assert given > 0 and abs(before - given - used(daemon, account=account)) < TOLERANCE
    assert account == BUSIEST or reply["runs"] == centre.facts["runs"][account]
    return times


def undo(centre, daemon):
    times, _ = act(daemon, "undo", daemon.get("/v1/entries", kind="refund", limit=1)["items"][0]["id"])
    assert abs(used(daemon, account=BUSIEST, resource="cpu") - centre.total(f"{BUSIEST}/cpu")) < TOLERANCE
    return times


def reprice(centre, daemon):
    """All usage from the first day on is of runs that ended since then."""
    tariff = daemon.folder / "doubled.tariff"
    tariff.write_text(TARIFF.replace("* hours", "* hours * 2"))
    whole = functools.partial(used, daemon, cluster="cluster0", from_=centre.day(DAYS))
    before = whole()
    times, _ = act(daemon, "reprice", tariff, "--cluster=cluster0", "--from", centre.day(DAYS))
    assert abs(whole() - 2 * before) < TOLERANCE
    return times


def merge(centre, daemon):
    account = centre.accounts[0]
    before = used(daemon, account=account) + used(daemon, account=BUSIEST)
    times, reply = act(daemon, "account", "merge", account, BUSIEST, "--yes")
    assert reply["runs"] == centre.facts["runs"][account]
    assert abs(used(daemon, account=BUSIEST) - before) < TOLERANCE
    return times


def erase(place, centre, daemon):
    user = daemon.get("/v1/runs", account=centre.accounts[place], limit=1)["items"][0]["user"]
    times, reply = act(daemon, "user", "erase", user, "--yes")
    assert reply["runs"] > 0 and daemon.get("/v1/runs", user=user)["items"] == []
    return times


CASES = (
    ("refund every run of a small account", functools.partial(refund, 0)),
    (f"refund {DAYS} days of the busiest, on one cluster", functools.partial(refund, 1)),
    ("undo that", undo),
    (f"reprice {DAYS} days of one cluster", reprice),
    ("erase a member of a small account", functools.partial(erase, 0)),
    ("erase a member of the busiest", functools.partial(erase, 1)),
    ("merge a small account into the busiest", merge),
)


def run(bench):
    with contextlib.ExitStack() as stack:
        sides = [(centre, stack.enter_context(centre.copy(bench))) for centre in both_centres(bench)]
        table(bench, "once each", CASES, sides, once=True)
        peak_mb = max(memory_mb(daemon.process.pid) for _, daemon in sides)
        assert sides[0][1].cli("audit", "--json").json()["differences"] == []
    bench.target("allotd's peak memory", peak_mb, "MB", at_most=150)
