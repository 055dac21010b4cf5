"""Monthly and centre-wide totals are short cuts: every answer is the one that the days themselves give."""
import random
from collections import Counter
from datetime import date, timedelta
from decimal import Decimal
from fractions import Fraction

import pytest

from rig import Job, model

FIRST_DAY = date(2024, 1, 1)
ACCOUNTS = ("plain", "odd", "sliced", "opened")
KEYS = ("account", "user", "cluster", "partition")


def grant_of(number, amount, starts, ends="9999-12-31", **terms):
    days = map(date.fromisoformat, (starts, ends))
    return model.Grant(number, None, "cpu", Fraction(amount), *days, **terms)


GRANTS = {
    "plain": [grant_of(1, 400, "2024-01-01", "2024-12-31"), grant_of(2, 30, "2025-01-01", "2025-10-31")],
    "odd": [grant_of(1, 300, "2024-02-10", "2024-08-14", carry_debt=True),
            grant_of(2, 700, "2024-11-30", "2025-06-01")],
    "sliced": [grant_of(1, 800, "2024-03-15", "2025-03-14",
                        slices={"every": "month", "carry": 1, "borrow": 0})],
    "opened": [grant_of(1, 900, "2024-01-01")],
}
OPENINGS = {"opened": (date(2024, 4, 12), 70)}


def facts_of(day, account, user, cluster, partition):
    return {"account": account, "user": user, "day": str(day), "week": str(day - timedelta(day.weekday())),
            "month": str(day)[:7], "cluster": cluster, "partition": partition}


@pytest.fixture(scope="module")
def ledger(start_module_allotd):
    """With .charges: the facts and the amount of each."""
    daemon, chance = start_module_allotd(clusters={"north": {}, "south": {}}), random.Random(1)
    daemon.charges = [(facts_of(FIRST_DAY + timedelta(chance.randrange(730)), *map(chance.choice, (
        ACCOUNTS, ("ada", "bo", "cy"), ("north", "south"), ("long", "short")))), chance.randint(1, 9))
        for _ in range(1200)]
    for cluster in daemon.clusters:
        daemon.upload(*(Job(facts["account"], facts["user"], cpus=cpus, partition=facts["partition"],
                            end=f"{facts['day']}T12:00")
                        for facts, cpus in daemon.charges if facts["cluster"] == cluster), cluster=cluster)
    daemon.post("/v1/accounts/odd/pools/cpu/charges", {"amount": "5", "on": "2024-03-09", "reason": "x"})
    daemon.charges.append((facts_of(date(2024, 3, 9), "odd", None, None, None), 5))
    for account, grants in GRANTS.items():
        for grant in grants:
            ends = None if grant.ends == date.max else str(grant.ends)
            daemon.grant(account, grant.amount, starts=str(grant.starts), ends=ends,
                         carry_debt=grant.carry_debt, slices=grant.slices)
    through, amount = OPENINGS["opened"]
    daemon.post("/v1/accounts/opened/pools/cpu/opening",
                {"amount": str(amount), "through": str(through), "reason": "x"})
    daemon.put("/v1/accounts/odd/members/ada", {"role": "manager"})
    daemon.put("/v1/accounts/plain/members/ada", {"role": "member"})
    return daemon


@pytest.mark.parametrize("account", ACCOUNTS)
def test_a_balance_and_its_forecast_are_the_models(ledger, account):
    grants, opening, recorded = GRANTS[account], OPENINGS.get(account), Counter()
    for facts, amount in ledger.charges:
        if facts["account"] == account:
            recorded[date.fromisoformat(facts["day"])] += amount
    days = [FIRST_DAY + timedelta(days) for days in range(110, 800, 37)]
    for on, expected in model.balances(grants, model.debits(recorded, opening), days).items():
        pool = ledger.pool(account, on=on)
        assert {key: float(pool[key]) for key in expected} == pytest.approx(expected, abs=1e-4), on
        # A past day's forecast knows nothing of later usage.
        known = Counter({day: amount for day, amount in recorded.items() if day <= on})
        runs_out = model.runs_out_on(grants, known, opening, on, on + timedelta(800))
        assert pool["runs_out_on"] == (runs_out and str(runs_out)), on


@pytest.mark.parametrize("viewer", [None, "ada"])
def test_usage_in_any_groups_and_pages_is_the_sum_of_the_charges(ledger, viewer):
    chance = random.Random(2)
    for _ in range(60):
        keys = [*chance.sample(KEYS, chance.randint(0, 2)),
                *chance.choice(([], [], ["month"], ["month"], ["week"], ["day"]))]
        sample, _ = chance.choice(ledger.charges[:-1])
        filters = {key: sample[key] for key in KEYS if chance.random() < 0.2}
        first = chance.choice(("1970-01-01", "2024-03-01", "2024-03-02", "2024-12-31"))
        last = chance.choice(("2199-12-31", "2025-01-01", "2025-01-31", "2025-02-27"))
        is_personal = "user" in (*keys, *filters)
        expected = Counter()
        for facts, amount in ledger.charges:
            is_seen = not viewer or facts["account"] == "odd" or (
                facts["user"] == viewer if is_personal else facts["account"] == "plain")
            if is_seen and first <= facts["day"] <= last and filters.items() <= facts.items():
                expected[tuple(facts[key] for key in keys)] += amount
        items = ledger.items("/v1/usage", group_by=",".join([*keys, "resource"]), from_=first, to=last,
                             limit=len(expected) // 4 + 1, headers={"Allot-User": viewer}, **filters)
        found = [(tuple(item[key] for key in keys), Decimal(item["amount"])) for item in items]
        assert Counter(found) == Counter(expected.items()), (keys, filters, first, last)
