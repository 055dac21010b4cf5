"""Whatever an admin does, no hour is made or lost, and every statement agrees with the history.

The acts are random, from a seed. ALLOT_SEEDS=1-50 tries more.
"""
import collections
from datetime import date
from fractions import Fraction

import pytest

from rig import eventually
from rig.acts import CLUSTERS, TOLERANCE, Act, Admin, seeds
from rig.model import DAY, FIRST_TARIFF, TARIFFS

STEPS = 30
USAGE_LINES = ("earlier_usage", "usage", "charge", "refund")
# The default tariff's prices, with another payer for some runs.
NEW_PAYER = FIRST_TARIFF + 'bill to if(user == "ada", "physics", account)\n'


def new_payer(job):
    return "physics" if job.user == "ada" else job.account, TARIFFS[FIRST_TARIFF](job)[1]


def is_close(a, b):
    return abs(Fraction(a) - Fraction(b)) < 10 * TOLERANCE


class Bookkeeper(Admin):
    """Its clusters start with no tariff. It amends no grant that a transfer made, since that adds hours."""

    ON_GRANTS = ("grant", "rate", "amend", "revoke", "sheet", "corrected_sheet", "transfer", "transfer",
                 "transfer", "charge", "opening", "opening")
    ON_RUNS = ("refund", "move", "undo", "undo", "undo")
    UNORDERED = ("upload",)

    def __init__(self, daemon, seed):
        self.tariffs = dict.fromkeys(CLUSTERS, FIRST_TARIFF)
        super().__init__(daemon, seed)

    def some_grant(self, test=lambda grant: grant.reference):
        return super().some_grant(test)

    def revoke(self):
        grant = self.some_grant(lambda grant: True)
        return Act("revoke", f"/v1/grants/{grant.id}/revoke", {"reason": "left"},
                   lambda reply: self.model.amend(grant, revoked=True), super().revoke().refusals)

    def upload(self, cluster=None):
        cluster = cluster or self.chance.choice(CLUSTERS)
        act = super().upload(cluster)
        add_jobs = act.apply

        def apply(reply):
            known = set(self.model.runs)
            add_jobs(reply)
            for key in self.model.runs.keys() - known:
                self.model.runs[key].tariffs = {None: self.tariffs[cluster]}

        act.apply = apply
        return act

    def age_a_transfer(self):
        """The API transfers only today. This moves one's effect on the giver into the past."""
        for grant in self.model.grants.values():
            if len(grant.cuts) == 1 and self.chance.random() < 0.3:
                [(key, (_, amount))] = grant.cuts.items()
                grant.cuts[key] = (day := self.day(), amount)
                self.daemon.sql("update transfers set day = %s where source = %s", day, grant.id)
                self.daemon.sql("update accounts set version = version + 1")

    def reload_export(self):
        sheet = self.daemon.get("/v1/grants", format="csv", include_revoked=self.chance.random() < 0.5)
        assert self.daemon.post("/v1/grants/import", sheet, reason="again")["entry"] is None

    def give_first_tariff(self, cluster):
        before = self.totals()
        self.daemon.clusters[cluster]["tariff"] = self.tariffs[cluster] = NEW_PAYER
        self.daemon.restart()
        eventually(lambda: not self.daemon.sql(
            "select 1 from clusters where name = %s and has_default_prices", cluster))
        self.model.reprice(lambda run: run.cluster == cluster, NEW_PAYER)
        after = self.totals()
        assert all(is_close(before[key], after[key]) for key in {*before, *after} if key[1] == "used")

    def totals(self):
        """The sum of all pools' statements for all time, by resource and kind of line."""
        sums = collections.Counter()
        for pool in self.daemon.items("/v1/pools"):
            for line in self.statement(pool, date(2000, 1, 1), self.today + 999 * DAY)["lines"][:-1]:
                kind = "used" if line["kind"] in USAGE_LINES else line["kind"]
                sums[pool["resource"], kind] += Fraction(line["amount"])
        return sums

    def statement(self, pool, first, last):
        """Checks that it adds up, with no rounding line that could hide a gap."""
        path = "/v1/accounts/{account}/pools/{resource}/statement".format(**pool)
        statement = self.daemon.get(path, from_=first, to=last)
        total = sum(Fraction(line["amount"]) for line in statement["lines"]
                    if line["kind"] not in ("rounding", "closing"))
        assert is_close(total, statement["closing"]), statement
        return statement

    def check_hours(self):
        sums = self.totals()
        for resource in "cpu", "gpu":
            awarded = sum(grant.amount + grant.transferred for grant in self.model.grants.values()
                          if grant.resource == resource and grant.reference and not grant.revoked)
            used = sum(sum(days.values()) for pool, days in self.model.usage().items() if pool[1] == resource)
            assert is_close(sums[resource, "grant"], awarded)
            assert is_close(sums[resource, "transfer_in"], -sums[resource, "transfer_out"])
            assert is_close(sums[resource, "used"], -used)

    def check_history(self):
        pool = self.chance.choice(self.daemon.items("/v1/pools"))
        first = self.day(-130, 0)
        last = self.chance.choice((self.today, first + DAY * self.chance.randint(0, 150)))
        statement = self.statement(pool, first, last)
        eve, *days = self.daemon.items("/v1/accounts/{account}/pools/{resource}/history".format(**pool),
                                       from_=first - DAY, to=last)
        assert (statement["opening"], statement["closing"]) == (eve["remaining"], days[-1]["remaining"])
        used = sum(Fraction(line["amount"]) for line in statement["lines"] if line["kind"] in USAGE_LINES)
        assert is_close(used, -sum(Fraction(day["usage"]) for day in days))
        day = self.chance.choice(days)
        then = self.daemon.pool(pool["account"], pool["resource"], on=day["day"])
        assert all(then[figure] == day[figure] for figure in ("granted", "used", "remaining", "even_share"))


@pytest.mark.parametrize("seed", seeds("1-2"))
def test_no_hour_is_made_or_lost(start_allotd, monkeypatch, seed):
    monkeypatch.setitem(TARIFFS, NEW_PAYER, new_payer)
    admin = Bookkeeper(start_allotd(clusters={name: {} for name in CLUSTERS}), seed)
    kinds = {*admin.ON_GRANTS, *admin.ON_RUNS, "merge"}
    for step in range(10 * STEPS):
        admin.step()
        if step % 10 == 9 and step // 10 < len(CLUSTERS):
            admin.give_first_tariff(CLUSTERS[step // 10])
        admin.age_a_transfer()
        admin.reload_export()
        admin.check_history()
        if step % 3 == 0:
            admin.check_hours()
            admin.check()
            if step >= STEPS and admin.done.keys() >= kinds:
                return
    pytest.fail(f"allot always refused {kinds - admin.done.keys()}")
