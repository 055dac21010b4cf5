"""Seeded histories, skewed like real ones: a few accounts run most jobs, and arrays end in bursts."""
import itertools
import random
from collections import Counter
from decimal import ROUND_HALF_UP, Decimal
from typing import NamedTuple

from .jobs import Job

DAY_S = 86400
FIRST_JOB_ID = 1_000_000
PROGRAMS = ("relax", "assemble", "train", "md-run", "sweep", "postprocess", "ensemble", "align", "bash")
OUTCOMES = {"COMPLETED": 860, "FAILED": 70, "CANCELLED": 45, "TIMEOUT": 23, "NODE_FAIL": 2}

TARIFF = """\
resource cpu "core-equivalent hours"
resource gpu "GPU hours"

free when state == "NODE_FAIL"
charge gpu = gpus * hours when gpus > 0
charge cpu = max(cpus, mem_gib / 4) * hours when gpus == 0
"""


class Shape(NamedTuple):
    """What kind of centre it is. `length` and its spread are those of the logarithm of a job's seconds."""
    skew: float
    array_share: float
    length: float
    length_spread: float
    longest_days: int


BURSTY = Shape(skew=1.1, array_share=0.02, length=7.8, length_spread=1.6, longest_days=3)
STEADY = Shape(skew=0.5, array_share=0.001, length=10.3, length_spread=1.2, longest_days=7)


class History:
    """`count` jobs that end in the `days` before the instant `until`. The first accounts are the busiest."""

    def __init__(self, count, days, accounts, users, until, seed=1, shape=BURSTY):
        self.count, self.days, self.accounts, self.until, self.seed = count, days, accounts, until, seed
        self.shape, chance = shape, random.Random(seed)
        self.members = {account: users[index::len(accounts)] for index, account in enumerate(accounts)}
        for user in chance.sample(users, len(users) // 5):
            members = self.members[chance.choice(accounts)]
            if user not in members:
                members.append(user)
        self._gpu_accounts = set(accounts[1::4])
        ranks = range(1, len(accounts) + 1)
        self._popularity = list(itertools.accumulate(rank ** -shape.skew for rank in ranks))

    @property
    def since(self):
        return self.until - self.days * DAY_S

    def associations(self):
        return [(account, user) for account, users in self.members.items() for user in users]

    def __iter__(self):
        chance, made = random.Random(self.seed), 0
        mornings = range(self.since, self.until, DAY_S)
        is_weekend = (morning // DAY_S % 7 in (2, 3) for morning in mornings)
        shares = list(itertools.accumulate(chance.uniform(3, 5) / (1 + weekend) for weekend in is_weekend))
        for morning, share in zip(mornings, shares):
            due = round(self.count * share / shares[-1])
            while made < due:
                jobs = self._submission(chance, FIRST_JOB_ID + made, morning, due - made)
                made += len(jobs)
                yield from jobs

    def _request(self, chance, account, is_array):
        if account in self._gpu_accounts and chance.random() < 0.6:
            gpus = 1 if is_array else chance.choice((1, 1, 2, 4))
            return {"partition": "gpu", "gpus": {"h100": gpus}, "cpus": 16 * gpus, "mem_gib": 120 * gpus}
        cpus = chance.choice((1, 2, 4) if is_array else (1, 1, 4, 8, 16, 32, 80, 160))
        return {"cpus": cpus, "nodes": max(cpus // 80, 1), "mem_gib": cpus * chance.choice((1, 2, 4, 4, 6))}

    def _submission(self, chance, first_id, morning, room):
        """One job, or the tasks of one array."""
        account, = chance.choices(self.accounts, cum_weights=self._popularity)
        members = self.members[account]
        user = members[int(len(members) * chance.random() ** 2)]
        shape = self.shape
        is_array = chance.random() < shape.array_share
        tasks = min(int(5 * chance.paretovariate(1.1)), 2000, room) if is_array else 0
        length_s = min(int(chance.lognormvariate(shape.length, shape.length_spread)) + 1,
                       shape.longest_days * DAY_S)
        spread_s = min(length_s // 10, 600)
        start = morning + chance.randrange(DAY_S - spread_s) - length_s
        state, = chance.choices(list(OUTCOMES), OUTCOMES.values())
        common = {"submit": start - int(chance.expovariate(1 / 900)), "name": chance.choice(PROGRAMS),
                  "limit_hours": (length_s + spread_s) // 3600 + 1, "state": state,
                  **self._request(chance, account, tasks)}
        if not tasks:
            never_started = state == "CANCELLED" and chance.random() < 0.4
            return [Job(account, user, id=first_id, start=0 if never_started else start, end=start + length_s,
                        **common)]
        return [Job(account, user, id=first_id + index, task=(first_id, index), start=start,
                    end=start + length_s + chance.randint(0, spread_s), **common) for index in range(tasks)]


def expected_totals(jobs):
    """What TARIFF makes of the jobs, worked out without allot: the runs, and {"account/resource": amount}."""
    runs, quarter_seconds = 0, Counter()
    for job in jobs:
        runs += bool(job.start)
        if job.start and job.state != "NODE_FAIL":
            resource = "gpu" if job.gpus else "cpu"
            quarters = 4 * job.gpus or max(4 * job.cpus, job.mem_mib // 1024)
            quarter_seconds[f"{job.account}/{resource}"] += quarters * job.elapsed_s
    millionth = Decimal("0.000001")
    return runs, {pool: (Decimal(total) / (4 * 3600)).quantize(millionth, ROUND_HALF_UP)
                  for pool, total in quarter_seconds.items()}


def charged_totals(daemon):
    """The same amounts, as an allotd has them."""
    items = daemon.items("/v1/usage", group_by="account,resource", from_="1970-01-01", limit=10000)
    return {f"{item['account']}/{item['resource']}": Decimal(item["amount"]) for item in items}
