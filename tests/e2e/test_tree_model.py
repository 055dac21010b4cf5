"""Random changes to a tree, against the model. ALLOT_SEEDS=1-50 tries more."""
import collections
import random
from datetime import datetime, timezone
from fractions import Fraction

import pytest

from rig import Job
from rig.acts import TOLERANCE, seeds
from rig.model import DAY, FIGURES, FIRST_TARIFF, Grant, Model

STEPS = 70
SPAN_DAYS = 150


class Admin:
    def __init__(self, allotd, seed):
        self.allotd, self.random, self.model = allotd, random.Random(seed), Model()
        self.today = datetime.now(timezone.utc).date()
        self.accounts, self.done, self.undoable = [], collections.Counter(), []
        for _ in range(5):
            self.add()
        self.toggle(self.accounts[0])

    def day(self):
        return self.today - DAY * self.random.randrange(1, SPAN_DAYS)

    def account(self):
        return self.random.choice(self.accounts)

    def send(self, method, path, body, *refusals):
        """The reply, or None after one of those refusals."""
        reply = self.allotd.request(method, path, json={**body, "reason": "test"})
        assert reply.ok or reply.json()["code"] in refusals, reply.text
        return reply.json() if reply.ok else None

    def frees_budget(self, account, since, stays):
        """Whether a grant at or below the account is live since then, and `stays` denies it its top."""
        above = self.model.above(account, self.today)
        return bool(above) and above[-1] not in stays and self.has_grant_from(account, since)

    def has_grant_from(self, account, since, with_own=True):
        return any(grant.ends >= since for each in self.accounts
                   if account in self.model.lineage(each, self.today) or (with_own and each == account)
                   for grant in self.model.grants_of((each, "cpu")))

    def add(self):
        name, parent = f"a{self.done['add']}", self.account() if self.accounts else None
        self.send("POST", "/v1/accounts", {"account": name, "parent": parent})
        self.model.set_parent(name, parent, self.today)
        self.accounts.append(name)
        self.done["add"] += 1

    def toggle(self, account=None):
        account = account or self.account()
        is_on = account not in self.model.tops
        frees = not is_on and not self.model.above(account, self.today) and self.has_grant_from(
            account, self.today, with_own=False)
        reply = self.send("PATCH", f"/v1/accounts/{account}", {"includes_children": is_on},
                          "budget_leaves_branch")
        assert bool(reply) != frees
        if reply:
            self.model.tops ^= {account}
        return reply

    def move(self):
        account, parent = self.account(), self.random.choice([None, *self.accounts])
        day = self.random.choice([None, self.day()])
        body = {"parent": parent, **({"parent_from": str(day)} if day else {})}
        if not self.send("PATCH", f"/v1/accounts/{account}", body, "parent_cycle", "budget_leaves_branch"):
            return False
        path = [parent, *self.model.lineage(parent, self.today)] if parent else []
        assert not self.frees_budget(account, day or self.today, path)
        self.model.set_parent(account, parent, self.today, day)
        return True

    def merge(self):
        gone, taker = self.random.sample(self.accounts, 2)
        ever_above = {taker}
        for _ in self.accounts:
            ever_above |= {self.model.home(parent) for each in ever_above
                           for parent in self.model.parents[each].values() if parent}
        if gone in ever_above or not self.send("POST", f"/v1/accounts/{gone}/merge", {"to_account": taker},
                                               "budget_leaves_branch", "openings_differ"):
            return False
        assert not self.frees_budget(gone, self.today, [taker, *self.model.above(taker, self.today)])
        self.model.merge(gone, taker)
        self.accounts.remove(gone)
        self.undoable.clear()
        self.add()
        return True

    def grant(self):
        account, starts, amount = self.account(), self.day(), self.random.randrange(1, 400)
        ends = starts + DAY * self.random.randrange(120)
        reply = self.allotd.grant(account, amount, starts=str(starts), ends=str(ends))
        grant = Grant(reply["id"], account, "cpu", Fraction(amount), starts, ends)
        self.undoable.append((reply["entry"], self.model.grant(grant)))
        return True

    def run(self):
        jobs = [Job(self.account(), cpus=self.random.randrange(1, 5), hours=self.random.randrange(1, 40),
                    end=f"{self.day()}T12:00") for _ in range(4)]
        self.allotd.upload(*jobs)
        self.model.add_jobs("rig", jobs)
        return True

    def opening(self):
        account, through, amount = self.account(), self.day(), self.random.randrange(50)
        body = {"amount": str(amount), "through": str(through), "debt": True}
        reply = self.send("POST", f"/v1/accounts/{account}/pools/cpu/opening", body)
        self.undoable.append((reply["entry"], self.model.opening(account, "cpu", through, Fraction(amount))))
        return True

    def undo(self):
        if not self.undoable:
            return False
        entry, undo = self.undoable.pop()
        self.send("POST", f"/v1/entries/{entry}/undo", {})
        undo()
        return True

    def step(self):
        act, = self.random.choices([self.toggle, self.move, self.merge, self.grant, self.run, self.opening,
                                    self.undo], [1, 4, 1.5, 3, 3, 1, 1])
        self.done[act.__name__] += bool(act())

    def check(self):
        days = [self.day(), self.today]
        expected = self.model.balances(days)
        for day in days:
            self.check_day(day, {account: found[day] for (account, _), found in expected.items()})

    def check_day(self, day, expected):
        pools = {pool["account"]: pool for pool in self.allotd.items("/v1/pools", on=str(day))}
        limits = {account: found["remaining"] for account, found in expected.items()
                  if any(grant.starts <= day for grant in self.model.grants_of((account, "cpu")))}
        for account in self.accounts:
            found = expected.get(account, dict.fromkeys(FIGURES, 0))
            if account not in pools:
                assert not any(found.values()), account
                continue
            # The `used` of a pool with no grant is what it has drawn from above.
            for name in FIGURES if account in limits else set(FIGURES) - {"used"}:
                assert abs(Fraction(pools[account][name]) - found[name]) < TOLERANCE, (account, day, name)
            path = [each for each in (account, *self.model.above(account, day)) if each in limits]
            least = min(path, key=limits.get, default=account)
            assert abs(Fraction(pools[account]["available"]) - limits.get(least, 0)) < TOLERANCE
            assert (pools[account]["limited_by"] or {"account": account})["account"] == least

    def check_statements(self):
        for pool in self.allotd.items("/v1/pools"):
            lines = self.allotd.get(f"/v1/accounts/{pool['account']}/pools/cpu/statement",
                                    from_=str(self.day()))["lines"]
            assert all(abs(Fraction(line["amount"])) < TOLERANCE for line in lines
                       if line["kind"] == "rounding")


@pytest.mark.parametrize("seed", seeds("1-2"))
def test_every_pool_of_a_changing_tree_is_the_models(start_allotd, seed):
    admin = Admin(start_allotd(tariff=FIRST_TARIFF), seed)
    for step in range(5 * STEPS):
        admin.step()
        admin.check()
        if step >= STEPS and len(+admin.done) == 8:
            break
    assert len(+admin.done) == 8, admin.done
    admin.check_statements()
    assert admin.allotd.post("/v1/audits")["differences"] == []
