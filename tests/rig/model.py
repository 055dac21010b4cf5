"""The ledger as docs/balances.md describes it, as plainly as can be, with no code in common with allot.

Amounts are Fractions, and days are dates in UTC. Each act gives a function that undoes it.
"""
import collections
import copy
import dataclasses
import functools
import itertools
from datetime import date, timedelta
from fractions import Fraction

DAY = timedelta(1)
DAY_S = 86400
EPOCH = date(1970, 1, 1)
FIGURES = ("granted", "used", "remaining", "debt", "unfunded", "expired", "written_off")

# Each tariff's text, and the same as a function from a Job to who pays and the hourly rate of each resource.
TARIFFS = {
    'resource cpu "hours" resource gpu "hours"\ncharge cpu = cpus * hours\ncharge gpu = gpus * hours\n':
        lambda job: (job.account, {"cpu": job.cpus, "gpu": job.gpus}),
    'resource cpu "hours"\nfree when state == "NODE_FAIL"\ncharge cpu = (cpus + 8 * gpus) * hours\n':
        lambda job: (job.account, {"cpu": 0 if job.state == "NODE_FAIL" else job.cpus + 8 * job.gpus}),
    'resource cpu "hours"\nbill to if(user == "ada", "physics", account)\ncharge cpu = cpus * hours / 4\n':
        lambda job: ("physics" if job.user == "ada" else job.account, {"cpu": Fraction(job.cpus, 4)}),
}
FIRST_TARIFF = next(iter(TARIFFS))


def day_of(instant):
    return EPOCH + DAY * (instant // DAY_S)


@dataclasses.dataclass
class Grant:
    id: int
    account: str
    resource: str
    amount: Fraction
    starts: date
    ends: date = date.max
    carry_debt: bool = False
    slices: dict = None  # of a grant that starts by the 28th of a month
    revoked: bool = False
    rate: Fraction = None
    reference: str = None
    cuts: dict = dataclasses.field(default_factory=dict)  # (day, amount) of each transfer out that stands

    @property
    def transferred(self):
        return sum(amount for _, amount in self.cuts.values())

    def pieces(self):
        """(last day, first day, amount) of each part that is drawn on and expires by itself."""
        if not self.slices:
            return [(self.ends, self.starts, self.amount + self.transferred)]
        months = itertools.count(self.starts.year * 12 + self.starts.month - 1,
                                 {"month": 1, "quarter": 3}[self.slices["every"]])
        firsts = (date(month // 12, month % 12 + 1, self.starts.day) for month in months)
        edges = [*itertools.takewhile(lambda first: first <= self.ends, firsts), self.ends + DAY]
        count = len(edges) - 1
        weights = [1 if self.slices.get("split") == "equal" else (edges[n + 1] - edges[n]).days
                   for n in range(count)]
        part = (self.amount + self.transferred) / sum(weights)
        return [(edges[min(n + 1 + self.slices["carry"], count)] - DAY,
                 edges[max(n - self.slices["borrow"], 0)], part * weights[n])
                for n in range(count)]

    def cut_pieces(self):
        """Its Pieces, each with what transfers take from it."""
        pieces = [Piece(*piece, self, collections.Counter()) for piece in self.pieces()]
        for day, owed in self.cuts.values():
            day = max(day, self.starts)
            for piece in sorted(pieces[::-1], key=lambda it: not it.starts <= day <= it.ends):
                taken = min(owed, piece.left - sum(piece.cuts.values()))
                piece.cuts[min(max(day, piece.starts), piece.ends)] += taken
                owed -= taken
        return pieces


@dataclasses.dataclass
class Piece:
    ends: date
    starts: date
    left: Fraction
    grant: Grant
    cuts: dict  # by day


def balances(grants, usage, days, pieces_left=None, is_funded_above=lambda day: False):
    """FIGURES on each of `days`, from a pool's grants and its usage by day.

    `pieces_left` is filled with each day's (last day, amount left) of the usable pieces.
    """
    pieces = sorted((piece for grant in grants for piece in grant.cut_pieces()),
                    key=lambda piece: (piece.ends, piece.starts, piece.grant.id))
    totals, drawn, found = collections.Counter(), collections.Counter(), {}
    debt, carries = 0, False
    edges = [day for piece in pieces for day in (piece.starts, piece.ends, *piece.cuts) if day <= max(days)]
    size = {grant.id: grant.amount + grant.transferred for grant in grants}
    for day in sorted({*usage, *days, *edges}):
        live = [grant for grant in grants if grant.starts <= day <= grant.ends]
        carries = carries and not live
        if live or carries:
            debt += usage.get(day, 0)
        elif not is_funded_above(day):
            totals["unfunded"] += usage.get(day, 0)
        usable = [piece for piece in pieces if piece.starts <= day <= piece.ends]
        for piece in usable:
            size[piece.grant.id] -= piece.cuts[day]
            spent = max(piece.cuts[day] - piece.left, 0)
            piece.left -= piece.cuts[day] - spent
            drawn[piece.grant.id] -= spent
            debt += spent
        for piece in usable:
            paid = min(piece.left, debt)
            piece.left -= paid
            drawn[piece.grant.id] += paid
            debt -= paid
        found[day] = {**dict.fromkeys(FIGURES, 0), **totals, "debt": debt,
                      "granted": sum(size[grant.id] for grant in live),
                      "used": sum(drawn[grant.id] for grant in live) + debt,
                      "remaining": sum(piece.left for piece in usable) - debt}
        if pieces_left is not None:
            pieces_left[day] = [(piece.ends, piece.left) for piece in usable]
        totals["expired"] += sum(piece.left for piece in usable if piece.ends == day)
        largest = max(live, key=lambda grant: (size[grant.id], grant.ends, grant.carry_debt), default=None)
        if largest and largest.ends == day:
            carries = largest.carry_debt
            if not carries:
                totals["written_off"] += debt
                debt = 0
    return {day: found[day] for day in days}


def debits(recorded, opening):
    """The usage by day that the grants must pay. `opening` is (through, amount), or None."""
    if not opening:
        return recorded
    through, amount = opening
    return {through: amount, **{day: used for day, used in recorded.items() if day > through}}


def daily_rate(recorded, opening, on):
    """The mean of the last 30 days' recorded usage; of fewer, but at least 7, for a new pool."""
    recent = sum(used for day, used in recorded.items() if on - 30 * DAY < day <= on)
    if not recent:
        return 0
    first = min(*recorded, opening[0] + DAY if opening else on)
    return Fraction(recent * 3_600_000 // min(max((on - first).days + 1, 7), 30), 3_600_000)


def _forecast(grants, recorded, opening, on, horizon):
    """The usage by day at the daily rate, with what is booked ahead, and each day's FIGURES."""
    ends = [grant.ends for grant in grants if grant.starts <= on <= grant.ends]
    first, rate = min(grant.starts for grant in grants), daily_rate(recorded, opening, on)
    days = [first + DAY * n for n in range((min(max(ends), horizon) - first).days + 1)]
    usage = collections.Counter(debits(recorded, opening))
    # A charge that began before tomorrow is both in the rate and booked.
    steady = {day: min(recorded.get(day + DAY * n, 0) for n in range((on - day).days + 2))
              for day in recorded if day <= on}
    twice = daily_rate({**recorded, **steady}, opening, on)
    usage.update({day: rate - min(twice, usage[day]) for day in days if day > on})
    return usage, balances(grants, usage, days)


def runs_out_on(grants, recorded, opening, on, horizon):
    """The day on which the pool ran out, or will by `horizon` at its daily rate; or None."""
    if not any(grant.starts <= on <= grant.ends for grant in grants):
        return None
    usage, found = _forecast(grants, recorded, opening, on, horizon)
    empty = {day for day in found if found[day]["remaining"] <= 0
             and any(grant.starts <= day <= grant.ends for grant in grants)}
    if on not in empty:
        return min((day for day in empty if day > on and usage[day]), default=None)
    while on - DAY in empty:
        on -= DAY
    return on


def next_expiry(grants, usage, on):
    """(day, amount) of the next hours to expire if nothing more is used; or None."""
    by_day = {}
    balances(grants, usage, [on], by_day)
    left = by_day[on]
    day = min((ends for ends, amount in left if amount and ends < date.max), default=None)
    return day and (day, sum(amount for ends, amount in left if ends == day))


def next_grant(grants, on):
    """(day, amount) of the next grants and slices to begin; or None."""
    beginning = collections.Counter()
    for piece in (piece for grant in grants for piece in grant.cut_pieces()):
        beginning[piece.starts] += piece.left - piece.cuts[piece.starts]
    return min(((day, amount) for day, amount in beginning.items() if day > on and amount), default=None)


def stop_cause(grants, usage, on):
    """Under the default policy, in an open account with no running job."""
    if not any(grant.starts <= on <= grant.ends for grant in grants):
        return "lapsed" if any(grant.starts <= on for grant in grants) else None
    return "exhausted" if balances(grants, usage, [on])[on]["remaining"] <= 0 else None


class Run:
    """Its tariffs, payers and refunds are each a dict in the order of the acts that still stand."""

    def __init__(self, cluster, job, home):
        self.cluster, self.job, self.home = cluster, job, home
        self.tariffs, self.moves, self.refunds = {None: FIRST_TARIFF}, {}, {}
        self.last_day = day_of(job.end - 1)

    @property
    def tariff(self):
        return list(self.tariffs.values())[-1]

    @property
    def account(self):
        return self.home([TARIFFS[self.tariff](self.job)[0], *self.moves.values()][-1])

    def usage(self):
        kept = 1 - min(sum(self.refunds.values()), 1)
        for midnight in range(self.job.start // DAY_S * DAY_S, self.job.end, DAY_S):
            hours = Fraction(min(self.job.end, midnight + DAY_S) - max(self.job.start, midnight), 3600)
            for resource, rate in TARIFFS[self.tariff](self.job)[1].items():
                if rate:
                    yield resource, day_of(midnight), rate * hours * kept


def _note(books, value):
    """Write `value` last in each of some dicts."""
    key = object()
    for book in books:
        book[key] = value
    return lambda: [book.pop(key) for book in books]


class Model:
    def __init__(self):
        self.runs, self.grants, self.charges = {}, {}, {}
        self.openings = collections.defaultdict(dict)
        self.leads_to = {}  # from each new name, and each account that was merged
        self.parents = collections.defaultdict(dict)  # by account, and then by first day
        self.tops = set()  # the accounts with includes_children

    def home(self, name):
        """The first name of the account that a name leads to."""
        return self.home(self.leads_to[name]) if name in self.leads_to else name

    def rename(self, account, name):
        self.leads_to[name] = account

    def set_parent(self, account, parent, today, day=None):
        history = self.parents[account]
        day = day or (today if any(history.values()) else date.min)
        self.parents[account] = {**{first: was for first, was in history.items() if first < day}, day: parent}

    def lineage(self, account, day):
        """Its parent on that day, and so on upwards."""
        parent = [None, *(was for first, was in self.parents[account].items() if first <= day)][-1]
        return [self.home(parent), *self.lineage(self.home(parent), day)] if parent else []

    def above(self, account, day):
        """Those whose pools count its usage of that day."""
        path = self.lineage(account, day)
        while path and path[-1] not in self.tops:
            path.pop()
        return path

    def merge(self, gone, taker):
        """The taker has never been below the account that goes."""
        above = self.above(gone, date.max)
        if above and (taker in above or above[-1] not in self.above(taker, date.max)):
            for grant in self.grants.values():
                grant.revoked |= self.home(grant.account) == gone
        if gone in self.tops:
            self.tops.add(taker)
        self.leads_to[gone] = taker
        for resource in [resource for account, resource in self.openings if account == gone]:
            theirs, ours = self.openings.pop((gone, resource)), self.openings[taker, resource]
            if theirs and ours:
                (day, amount), (through, more) = (list(book.values())[-1] for book in (theirs, ours))
                assert day == through
                self.opening(taker, resource, through, amount + more)
            elif theirs:
                self.openings[taker, resource] = theirs

    def add_jobs(self, cluster, jobs):
        for job in jobs:
            self.runs.setdefault((cluster, job.id), Run(cluster, job, self.home))

    def grant(self, grant):
        self.grants[grant.id] = grant
        return lambda: setattr(grant, "revoked", True)

    def amend(self, grant, **changes):
        if "amount" in changes:
            changes["rate"] = None
        elif "ends" in changes and grant.rate:
            days = (changes["ends"] - grant.starts).days + 1
            changes["amount"] = Fraction(grant.rate * 24 * days) - grant.transferred
        earlier = {name: getattr(grant, name) for name in changes}
        vars(grant).update(changes)
        return lambda: vars(grant).update(earlier)

    def transfer(self, source, receiver, amount, new_id, today):
        source.amount -= amount
        uncut = _note([source.cuts], (today, amount))
        revoke = self.grant(Grant(new_id, receiver, source.resource, amount, max(today, source.starts),
                                  source.ends))
        return lambda: (revoke(), uncut(), setattr(source, "amount", source.amount + amount))

    def charge(self, account, resource, day, amount):
        return _note([self.charges], (account, resource, day, amount))

    def opening(self, account, resource, through, amount):
        return _note([self.openings[self.home(account), resource]], (through, amount))

    def matching(self, test):
        return [run for run in self.runs.values() if test(run)]

    def refund(self, test, share):
        return _note([run.refunds for run in self.matching(test)], share)

    def move(self, test, account):
        return _note([run.moves for run in self.matching(test)], account)

    def cut_over(self, account, resource):
        return [(date.min,), *self.openings.get((account, resource), {}).values()][-1][0]

    def would_cross_opening(self, run, tariff):
        repriced = copy.copy(run)
        repriced.tariffs = {None: tariff}
        return any(amount for _, _, amount in run.usage()) and any(
            amount and (day <= self.cut_over(run.account, resource))
            != (day <= self.cut_over(repriced.account, resource))
            for resource, day, amount in repriced.usage())

    def reprice(self, test, tariff):
        return _note([run.tariffs for run in self.matching(test)
                      if run.tariff != tariff and not self.would_cross_opening(run, tariff)], tariff)

    def recorded(self):
        """Runs and charges, by pool and then by day."""
        pools = collections.defaultdict(collections.Counter)
        for run in self.runs.values():
            for resource, day, amount in run.usage():
                pools[run.account, resource][day] += amount
        for account, resource, day, amount in self.charges.values():
            pools[self.home(account), resource][day] += amount
        return pools

    def opening_of(self, pool):
        return [None, *self.openings.get(pool, {}).values()][-1]

    def grants_of(self, pool):
        return [grant for grant in self.grants.values()
                if not grant.revoked and (self.home(grant.account), grant.resource) == pool]

    def usage(self):
        """What the grants must pay, by pool and then by day."""
        pools = self.recorded()
        for pool in self.openings:
            pools[pool] = debits(pools[pool], self.opening_of(pool))
        counted = collections.defaultdict(collections.Counter)
        for (account, resource), days in pools.items():
            counted[account, resource].update(days)
            for day, amount in days.items():
                for each in self.above(account, day):
                    counted[each, resource][day] += amount
        return counted

    def is_funded_above(self, pool, day):
        return any(grant.starts <= day <= grant.ends for account in self.above(pool[0], day)
                   for grant in self.grants_of((account, pool[1])))

    def balances(self, days):
        """By pool, and then by day."""
        usage = self.usage()
        grants = collections.defaultdict(list)
        for grant in self.grants.values():
            if not grant.revoked:
                grants[self.home(grant.account), grant.resource].append(grant)
        return {pool: balances(grants[pool], usage[pool], days,
                               is_funded_above=functools.partial(self.is_funded_above, pool))
                for pool in {*usage, *grants}}
