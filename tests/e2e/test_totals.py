"""Monthly and centre-wide totals are short cuts: every answer is the one that the days themselves give."""
import random
from collections import Counter
from datetime import date, timedelta
from decimal import Decimal

import pytest

from rig import Job

FIRST_DAY = date(2024, 1, 1)
ACCOUNTS = ("plain", "odd", "sliced", "opened")
KEYS = ("account", "user", "cluster", "partition")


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
    daemon.grant("plain", 400, starts="2024-01-01", ends="2024-12-31")
    daemon.grant("plain", 30, starts="2025-01-01", ends="2025-10-31")
    daemon.grant("odd", 300, starts="2024-02-10", ends="2024-08-14", carry_debt=True)
    daemon.grant("odd", 700, starts="2024-11-30", ends="2025-06-01")
    daemon.grant("sliced", 800, starts="2024-03-15", ends="2025-03-14", slices={"every": "month", "carry": 1})
    daemon.grant("opened", 900, starts="2024-01-01")
    daemon.post("/v1/accounts/opened/pools/cpu/opening",
                {"amount": "70", "through": "2024-04-12", "reason": "x"})
    daemon.put("/v1/accounts/odd/members/ada", {"role": "manager"})
    daemon.put("/v1/accounts/plain/members/ada", {"role": "member"})
    return daemon


@pytest.mark.parametrize("account", ACCOUNTS)
def test_a_balance_is_that_of_its_history_day_by_day(ledger, account):
    for on in (FIRST_DAY + timedelta(days) for days in range(110, 800, 37)):
        history = ledger.get(f"/v1/accounts/{account}/pools/cpu/history", from_=on, to=on)
        expected = {**history["items"][0], "runs_out_on": history["runs_out_on"]}
        pool = ledger.pool(account, on=on)
        assert all(pool[key] == expected[key] for key in ("granted", "used", "remaining", "runs_out_on")), on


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
