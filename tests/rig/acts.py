"""An admin who acts at random, from a seed, on an allotd and on a Model alike."""
import collections
import dataclasses
import os
import random
import uuid
from concurrent.futures import ThreadPoolExecutor
from datetime import date, datetime, timezone
from fractions import Fraction
from typing import Callable

from .jobs import Job, instant, sacct_text
from .model import (DAY, DAY_S, FIGURES, FIRST_TARIFF, TARIFFS, Grant, Model, daily_rate, next_expiry,
                    next_grant, runs_out_on, stop_cause)
from .process import eventually

ACCOUNTS = ("physics", "chemistry", "biology")
MERGE_REASON = "one group"
USERS = ("ada", "bo", "cy")
RESOURCES = ("cpu", "cpu", "cpu", "gpu")
CLUSTERS = ("north", "south")
DAEMON_OPTIONS = {"clusters": {name: {} for name in CLUSTERS}, "tariff": FIRST_TARIFF}
REFUSALS_OF_ANY_ACT = ("opening_leaves_debt",)
FORECAST_HORIZON = 250 * DAY

# allot rounds each day's share of a charge to 1/3,600,000, and the model never rounds.
TOLERANCE = Fraction(1, 10_000)


@dataclasses.dataclass
class Act:
    kind: str
    path: str
    body: object
    apply: Callable  # given the reply, does it to the model; gives what undoes that, or None
    refusals: tuple = ()  # the codes with which allot may turn it down
    refused: Callable = None  # given the code, asserts that a refusal was right
    method: str = "POST"
    query: dict = dataclasses.field(default_factory=dict)
    etag: str = None
    key: str = dataclasses.field(default_factory=lambda: str(uuid.uuid4()))


def seeds(usual):
    """Those that ALLOT_SEEDS names, such as 1-50, or else the usual ones."""
    first, _, last = os.environ.get("ALLOT_SEEDS", usual).partition("-")
    return range(int(first), int(last or first) + 1)


def _text(day):
    return None if day == date.max else day.isoformat()


def _moment(seconds):
    return datetime.fromtimestamp(seconds, timezone.utc).isoformat()


class Admin:
    """Call step() and check() in turn, on a daemon started with DAEMON_OPTIONS.

    To inject faults, override send(): each Act keeps its Idempotency-Key, so it may be sent again.
    """

    # Uploads and repricings take effect at no place in the journal's order, so they never meet acts on runs.
    ON_GRANTS = ("grant", "grant", "rate", "amend", "revoke", "sheet", "corrected_sheet",
                 "transfer", "transfer", "charge", "opening", "rename")
    ON_RUNS = ("refund", "refund", "move", "move", "undo", "undo", "undo")
    UNORDERED = ("upload", "reprice")

    def __init__(self, daemon, seed):
        self.daemon, self.chance, self.model = daemon, random.Random(seed), Model()
        self.today = datetime.now(timezone.utc).date()
        self.undoable, self.done = {}, collections.Counter()
        self.accounts = list(ACCOUNTS)
        self.perform([self.grant(account) for account in ACCOUNTS] + [self.upload(name) for name in CLUSTERS])

    def step(self):
        """One act, or several at once."""
        kinds = self.ON_GRANTS + self.ON_RUNS
        draw = self.chance.random()
        if draw < 0.06:
            return self.regroup()
        if draw < 0.25:
            chosen = [self.chance.choice(self.UNORDERED), self.chance.choice(self.ON_GRANTS)]
            if chosen == ["reprice", "opening"]:  # the opening balance decides which runs are repriced
                chosen.pop()
        else:
            chosen = self.chance.choices(kinds, k=4 if draw < 0.6 else 1)
        acts = [getattr(self, kind)() for kind in chosen]
        if self.chance.random() < 0.2:
            self.send(dataclasses.replace(acts[0], query={**acts[0].query, "dry_run": "true"}))
        self.perform(acts)

    def prepare_merge(self, gone, taker):
        for resource in sorted(set(RESOURCES)):
            if any(self.model.openings[account, resource] for account in (gone, taker)) \
                    and self.chance.random() < 0.8:
                day = self.day(-120, -80)
                self.perform([self.opening((account, resource), day) for account in (gone, taker)])

    def regroup(self):
        """A merge, while runs are charged. A new account then takes the place of the one that went."""
        gone, taker = self.chance.sample(self.accounts, 2)
        self.prepare_merge(gone, taker)
        merge = Act("merge", f"/v1/accounts/{self.name(gone)}/merge",
                    {"to_account": self.name(taker), "reason": MERGE_REASON},
                    lambda reply: self.model.merge(gone, taker), ("openings_differ",))
        self.perform([merge, getattr(self, self.chance.choice(self.UNORDERED))()])
        if self.model.home(gone) == taker:
            self.accounts[self.accounts.index(gone)] = newcomer = self.new_name()
            self.perform([self.grant(newcomer)])

    def send(self, act):
        """Gives the reply, which has a "code" if the act was refused."""
        content = {"data" if isinstance(act.body, str) else "json": act.body}
        headers = {"Idempotency-Key": act.key, "If-Match": act.etag}
        reply = self.daemon.request(act.method, act.path, headers=headers, params=act.query, **content)
        assert reply.ok or reply.json()["code"] in act.refusals + REFUSALS_OF_ANY_ACT, f"{act}: {reply.text}"
        return reply.json()

    def perform(self, acts):
        with ThreadPoolExecutor(len(acts)) as threads:
            replies = list(threads.map(self.send, acts))
        for act, reply in sorted(zip(acts, replies), key=lambda pair: pair[1].get("entry") or 0):
            if "code" in reply:
                if act.refused and len(acts) == 1:
                    act.refused(reply["code"])
                continue
            self.done[act.kind] += 1
            if (undo := act.apply(reply)) and reply["entry"]:
                self.undoable[reply["entry"]] = (act.kind, undo)

    def check(self):
        """Every pool's balance today and on another day is the model's; statements and the audit agree."""
        days = [self.today, self.day(-130, 130)]
        expected = self.model.balances(days)
        zeros = dict.fromkeys(days, dict.fromkeys(FIGURES, 0))
        for account in self.accounts:
            for day in days:
                pools = self.daemon.items(f"/v1/accounts/{account}/pools", on=day)
                found = {pool["resource"]: pool for pool in pools}
                for resource in set(RESOURCES):
                    for figure, value in expected.get((account, resource), zeros)[day].items():
                        given = found.get(resource, zeros[day])[figure]
                        assert abs(Fraction(given) - value) < TOLERANCE, \
                            f"{account}/{resource} on {day}: {figure} is {given}, not {float(value)}"
            if found and self.chance.random() < 0.5:
                resource = self.chance.choice(sorted(found))
                self.check_statements(account, resource, expected.get((account, resource), zeros)[self.today])
                self.check_forecast((account, resource))
                self.check_standing((account, resource))
        assert self.daemon.post("/v1/audits")["differences"] == []

    def check_forecast(self, pool):
        facts = self.model.recorded()[pool], self.model.opening_of(pool), self.today
        rate = self.daemon.get("/v1/accounts/{}/pools/{}/forecast".format(*pool))["daily_rate"]
        assert abs(Fraction(rate) - daily_rate(*facts)) < TOLERANCE, pool
        horizon = self.today + FORECAST_HORIZON
        expected = runs_out_on(self.model.grants_of(pool), *facts, horizon)
        given = self.daemon.pool(*pool)["runs_out_on"]
        assert (given if given and given <= _text(horizon) else None) == (expected and _text(expected))

    def check_standing(self, pool):
        given, grants, usage = self.daemon.pool(*pool), self.model.grants_of(pool), self.model.usage()[pool]
        for name, expected in (("next_expiry", next_expiry(grants, usage, self.today)),
                               ("next_grant", next_grant(grants, self.today))):
            assert (given[name] and given[name]["on"]) == (expected and _text(expected[0])), (pool, name)
            assert not expected or abs(Fraction(given[name]["amount"]) - expected[1]) < TOLERANCE, pool
        if pool[1] == "cpu":  # which every tariff charges
            assert (given["stop"] and given["stop"]["cause"]) == stop_cause(grants, usage, self.today), pool

    def check_statements(self, account, resource, figures):
        """Two periods that end with today lead to its balance, with no rounding line to cover a gap."""
        first, middle = self.day(-130, -61), self.day(-60, -1)
        path = f"/v1/accounts/{account}/pools/{resource}/statement"
        earlier = self.daemon.get(path, from_=first, to=middle)
        later = self.daemon.get(path, from_=middle + DAY, to=self.today)
        assert earlier["closing"] == later["opening"]
        assert abs(Fraction(later["closing"]) - figures["remaining"]) < TOLERANCE
        for statement in earlier, later:
            total = sum(Fraction(line["amount"]) for line in statement["lines"]
                        if line["kind"] not in ("rounding", "closing"))
            assert abs(total - Fraction(statement["closing"])) < TOLERANCE, statement

    def day(self, first=-120, last=0):
        return self.today + DAY * self.chance.randint(first, last)

    def pool(self):
        return self.name(), self.chance.choice(RESOURCES)

    def name(self, account=None):
        """Any of the names, old or new, that lead to this account or to some account."""
        account = account or self.chance.choice(self.accounts)
        others = [name for name in self.model.leads_to if self.model.home(name) == account]
        return self.chance.choice([account, *others])

    def new_name(self):
        return f"n{self.chance.getrandbits(48)}"

    def rename(self):
        account, name = self.chance.choice(self.accounts), self.new_name()
        return Act("rename", f"/v1/accounts/{self.name(account)}/rename", {"name": name},
                   lambda reply: self.model.rename(account, name))

    def some_grant(self, test=lambda grant: True):
        grants = list(self.model.grants.values())
        return self.chance.choice([grant for grant in grants if not grant.revoked and test(grant)] or grants)

    def job(self):
        pick = self.chance.choice
        end = instant(self.day(-110, -1).isoformat()) + pick((0, self.chance.randrange(DAY_S)))
        return Job(self.name(), pick(USERS), cpus=pick((1, 3, 16)), gpus=pick((0, 0, 1)), end=end,
                   hours=self.chance.randint(1, 70 * 3600) / 3600, partition=pick(("short", "long")),
                   state=pick(("COMPLETED", "COMPLETED", "NODE_FAIL")))

    def upload(self, cluster=None):
        cluster = cluster or self.chance.choice(CLUSTERS)
        again = [run.job for run in self.model.matching(lambda run: run.cluster == cluster)][::3]
        jobs = [self.job() for _ in range(6)] + again
        return Act("upload", f"/v1/clusters/{cluster}/runs", sacct_text(jobs),
                   lambda reply: self.model.add_jobs(cluster, jobs))

    def grant(self, account=None):
        starts = self.day(-120, 20)
        starts = starts.replace(day=min(starts.day, 28))
        grant = Grant(0, account or self.pool()[0], self.pool()[1], Fraction(self.chance.randint(1, 2000)),
                      starts, starts + DAY * self.chance.randint(0, 200), self.chance.random() < 0.3,
                      reference=self.new_name())
        shape = self.chance.random()
        if shape < 0.1:
            grant.ends = date.max
        elif shape < 0.4:
            grant.slices = {"every": self.chance.choice(("month", "quarter")),
                            "carry": self.chance.randint(0, 2),
                            "borrow": self.chance.randint(0, 1)}
            if shape < 0.2:
                grant.slices["split"] = "equal"
        body = {"amount": str(grant.amount), "starts": _text(starts), "ends": _text(grant.ends),
                "carry_debt": grant.carry_debt, "slices": grant.slices, "reference": grant.reference,
                "reason": "award"}
        return Act("grant", f"/v1/accounts/{grant.account}/pools/{grant.resource}/grants", body,
                   lambda reply: self.model.grant(dataclasses.replace(grant, id=reply["id"])))

    def rate(self):
        starts, days, rate = self.day(), self.chance.randint(1, 200), self.chance.choice(("0.25", "1"))
        grant = Grant(0, *self.pool(), Fraction(rate) * 24 * days, starts, starts + DAY * (days - 1),
                      rate=Fraction(rate), reference=self.new_name())
        body = {"rate": rate, "starts": _text(starts), "ends": _text(grant.ends),
                "reference": grant.reference, "reason": "award"}
        return Act("rate", f"/v1/accounts/{grant.account}/pools/{grant.resource}/grants", body,
                   lambda reply: self.model.grant(dataclasses.replace(grant, id=reply["id"])))

    def amend(self):
        grant = self.some_grant()
        changes = {"amount": Fraction(self.chance.randint(1, 2000))}
        body = {"amount": str(changes["amount"])}
        if self.chance.random() < 0.5:
            changes = {"ends": grant.starts + DAY * self.chance.randint(0, 200)}
            body = {"ends": _text(changes["ends"])}
        return Act("amend", f"/v1/grants/{grant.id}", {**body, "reason": "second thoughts"},
                   lambda reply: self.model.amend(grant, **changes),
                   ("revoked", "stale", "already_transferred"), method="PATCH",
                   etag=self.daemon.request("GET", f"/v1/grants/{grant.id}").headers["ETag"])

    def revoke(self):
        grant = self.some_grant()
        return Act("revoke", f"/v1/grants/{grant.id}/revoke", {"reason": "left"},
                   lambda reply: self.model.amend(grant, revoked=True),
                   ("revoked", "stale", "already_transferred"))

    def load(self, kind, grants, refusals=()):
        """A sheet with these grants as its rows. One that has an id stands for the grant of that id."""
        def change(grant, row):
            stored = self.model.grants.get(grant.id)
            if row["outcome"] == "created":
                assert not stored or stored.revoked, f"{stored} was granted twice"
                return self.model.grant(dataclasses.replace(grant, id=row["grant"]["id"]))
            return self.model.amend(stored, account=grant.account, ends=grant.ends,
                                    amount=grant.amount - stored.transferred)

        def apply(reply):
            undos = [change(grant, row) for grant, row in zip(grants, reply["rows"], strict=True)
                     if row["outcome"] != "left_revoked"]
            return lambda: [undo() for undo in undos]

        rows = [f"{grant.account},{grant.resource},{grant.amount},{grant.starts},{grant.ends},"
                f"{grant.reference}\n" for grant in grants]
        return Act(kind, "/v1/grants/import",
                   "account,resource,amount,starts,ends,reference\n" + "".join(rows),
                   apply, refusals, query={"reason": "committee"})

    def sheet(self):
        """New awards."""
        return self.load("sheet", [Grant(0, *self.pool(), Fraction(self.chance.randint(1, 500)),
                                         self.day(-120, -1), self.day(1, 90), reference=self.new_name())
                                   for _ in range(2)])

    def corrected_sheet(self):
        """Another amount and end for an award, and at times another account."""
        awards = [grant for grant in self.model.grants.values() if grant.reference]
        old = self.chance.choice([grant for grant in awards if not grant.revoked] or awards)
        row = Grant(old.id, self.chance.choice((old.account, self.name())), old.resource,
                    Fraction(self.chance.randint(1, 2000)), old.starts,
                    old.starts + DAY * self.chance.randint(0, 200), reference=old.reference)
        return self.load("corrected_sheet", [row], ("already_transferred", "stale", "reference_in_use"))

    def transfer(self):
        source = self.some_grant(lambda grant: grant.starts <= self.today <= grant.ends)
        giver = self.model.home(source.account)
        receiver = self.name(self.chance.choice([account for account in self.accounts if account != giver]))
        amount = self.chance.randint(1, 200)
        body = {"grant": source.id, "to_account": receiver, "amount": str(amount), "reason": "spare"}

        def apply(reply):
            return self.model.transfer(source, receiver, amount, reply["received"]["id"], self.today)

        return Act("transfer", "/v1/transfers", body, apply, ("insufficient", "stale", "same_account"))

    def charge(self):
        pool, day, amount = self.pool(), self.day(last=40), self.chance.randint(1, 300)
        return Act("charge", "/v1/accounts/{}/pools/{}/charges".format(*pool),
                   {"amount": str(amount), "on": _text(day), "reason": "reservation"},
                   lambda reply: self.model.charge(*pool, day, amount), ("before_opening",))

    def opening(self, pool=None, day=None):
        pool, day, amount = pool or self.pool(), day or self.day(-120, -80), self.chance.randint(0, 300)
        body = {"amount": str(amount), "through": _text(day), "debt": amount % 2 == 0, "reason": "old"}
        return Act("opening", "/v1/accounts/{}/pools/{}/opening".format(*pool), body,
                   lambda reply: self.model.opening(*pool, day, amount))

    def selection(self):
        """A filter, and the same as a test of the model's runs."""
        like = self.chance.choice(list(self.model.runs.values()))
        job, first, account = like.job, like.job.end - self.chance.randrange(30 * DAY_S), like.account
        conditions = self.chance.sample([
            ({"cluster": like.cluster, "job": job.label}, lambda run: run is like),
            ({"cluster": like.cluster}, lambda run: run.cluster == like.cluster),
            ({"account": self.name(account)}, lambda run: run.account == account),
            ({"user": job.user}, lambda run: run.job.user == job.user),
            ({"state": job.state}, lambda run: run.job.state == job.state),
            ({"partition": job.partition}, lambda run: run.job.partition == job.partition),
            ({"to": _text(like.last_day)}, lambda run: run.last_day <= like.last_day),
            ({"running_from": _moment(first), "running_to": _moment(job.end + 1)},
             lambda run: run.job.end > first and run.job.start <= job.end),
        ], 2)
        return {**conditions[0][0], **conditions[1][0]}, lambda run: all(test(run) for _, test in conditions)

    def correction(self, kind, fields, apply, refusals=()):
        conditions, test = self.selection()

        def checked(reply):
            assert reply["runs"] == len(self.model.matching(test)), conditions
            return apply(test)

        def refused(code):
            assert bool(self.model.matching(test)) == (code != "no_runs"), conditions

        return Act(kind, f"/v1/{kind}s", {"filter": conditions, **fields, "reason": "mishap"}, checked,
                   ("no_runs", *refusals), refused)

    def refund(self):
        share = self.chance.choice(("1", "0.5", "0.3", "0.125"))
        return self.correction("refund", {"share": share},
                               lambda test: self.model.refund(test, Fraction(share)))

    def move(self):
        account = self.name()
        return self.correction("move", {"to_account": account}, lambda test: self.model.move(test, account),
                               ("crosses_opening",))

    def reprice(self):
        cluster, tariff = self.chance.choice(CLUSTERS), self.chance.choice(list(TARIFFS))
        first, last = self.day(-120, -50), self.day(-50, 0)

        def apply(reply):
            eventually(lambda: self.daemon.get(f"/v1/tasks/{reply['id']}")["state"] == "done")
            return self.model.reprice(lambda run: run.cluster == cluster and first <= run.last_day <= last,
                                      tariff)

        body = {"cluster": cluster, "tariff": tariff, "from": _text(first), "to": _text(last),
                "reason": "rates"}
        return Act("reprice", "/v1/repricings", body, apply)

    def undo(self):
        entry = self.chance.choice(list(self.undoable)[-12:])
        kind, undo = self.undoable[entry]

        def apply(reply):
            self.done[f"undo {kind}"] += 1
            del self.undoable[entry]
            undo()

        refusals = {"refund": (), "charge": (), "move": ("crosses_opening",)}.get(
            kind, ("changed_since", "repriced_since", "crosses_opening", "insufficient", "stale"))
        return Act("undo", f"/v1/entries/{entry}/undo", {"reason": "mistake"}, apply,
                   ("already_undone", *refusals))
