"""All that writes a cluster's runs, at once, on two daemons whose connections are cut. See test_model.py."""
import dataclasses
import os
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from chaos.centre import Client
from rig import eventually, sacct_text
from rig.acts import CLUSTERS, DAEMON_OPTIONS, MERGE_REASON, Act, Admin, seeds
from rig.jobs import two_batch_text
from rig.model import DAY_S, TARIFFS, day_of

CLUSTER = CLUSTERS[0]
OLD_RUNS = int(os.environ.get("ALLOT_OLD_RUNS", 1500))  # past 20,000 a correction takes several pages
ROUNDS = 5


class Crowd(Admin):
    """Corrections and repricings take only the old runs, so no import's place among them matters."""

    def __init__(self, daemon, seed):
        super().__init__(daemon, seed)
        self.old = [self.job_of(self.chance.randrange(ROUNDS), days_ago=400) for _ in range(OLD_RUNS)]
        self.last_old_day = max(day_of(job.end) for job in self.old)
        rows = [line.split("|") for line in sacct_text(self.old).splitlines()]
        column = rows[0].index("TimelimitRaw")
        # A record that brings the missing limit makes its batch rewrite the stored run.
        self.perform([self.sending("".join("|".join(row[:column] + row[column + 1:]) + "\n" for row in rows),
                                   self.old)])

    def job_of(self, person, days_ago=0):
        job = self.job()
        job.user = f"person{person}"
        job.submit, job.start, job.end = (it - days_ago * DAY_S for it in (job.submit, job.start, job.end))
        return job

    def sending(self, text, jobs):
        def apply(reply):
            assert (reply["held"], reply["changed"], reply["rejected"]) == (0, 0, 0)
            self.model.add_jobs(CLUSTER, jobs)

        return Act("upload", f"/v1/clusters/{CLUSTER}/runs", text, apply)

    def is_old(self, run):
        return run.cluster == CLUSTER and run.last_day <= self.last_old_day

    def selection(self):
        partition = self.chance.choice(("short", "long"))
        conditions = {"cluster": CLUSTER, "to": str(self.last_old_day), "partition": partition}
        return conditions, lambda run: self.is_old(run) and run.job.partition == partition

    def reprice(self):
        tariff = self.chance.choice([text for text in TARIFFS if "user" not in text])

        def apply(reply):
            eventually(lambda: self.daemon.get(f"/v1/tasks/{reply['id']}")["state"] == "done", 120)
            self.model.reprice(self.is_old, tariff)

        return Act("reprice", "/v1/repricings", {"cluster": CLUSTER, "tariff": tariff, "from": "2020-01-01",
                                                 "to": str(self.last_old_day), "reason": "rates"}, apply)

    def imports(self, number):
        """Two large ones and a small one. They share new runs and names, and some bring old runs again."""
        groups = [[self.job_of(self.chance.choice((number, f"-{number}"))) for _ in range(100)]
                  + self.chance.sample(self.old, self.chance.choice((0, 30))) for _ in range(4)]
        return [self.sending(two_batch_text(*groups[:2]), groups[0] + groups[1]),
                self.sending(two_batch_text(*groups[1:3]), groups[1] + groups[2]),
                self.sending(sacct_text(groups[3] + groups[0][:9]), groups[3] + groups[0][:9])]

    def round(self, number):
        self.undoable = {entry: it for entry, it in self.undoable.items() if it[0] in ("refund", "move")}
        gone, taker = self.chance.sample(self.accounts, 2)
        acts = [*self.imports(number), self.refund(), self.move(), self.reprice(),
                dataclasses.replace(self.charge(), refusals=("account_merged",)),
                *([self.undo()] if self.undoable else []),
                Act("merge", f"/v1/accounts/{gone}/merge", {"to_account": taker, "reason": MERGE_REASON},
                    lambda reply: self.model.merge(gone, taker)),
                Act("erase", f"/v1/users/person{number}/erase", {"reason": "request"}, lambda reply: None)]
        self.chance.shuffle(acts)
        self.perform(acts)
        self.accounts[self.accounts.index(gone)] = newcomer = self.new_name()
        self.perform([self.grant(newcomer)])

    def send(self, act):
        time.sleep(random.uniform(0, 0.3))
        return super().send(act)


def cut_connections(daemon, chance, ending):
    """Ever less often, so that a long transaction gets through on a slow machine too."""
    cuts = 0
    while not ending.wait(chance.uniform(0.1, 0.6) * max(OLD_RUNS / 4000, 1) * (1 + cuts / 10)):
        cuts += len(daemon.sql("""select pg_terminate_backend(pid) from (
            select pid from pg_stat_activity where datname = current_database() and backend_xid is not null
            order by random() limit 1) writer"""))
    return cuts


@pytest.mark.parametrize("seed", seeds("1"))
def test_imports_corrections_merges_and_erasures_at_once_leave_the_models_balances(start_allotd, seed):
    first = start_allotd(**DAEMON_OPTIONS)
    daemons = [first, start_allotd(beside=first, **DAEMON_OPTIONS)]
    crowd, ending = Crowd(Client(daemons), seed), threading.Event()
    with ThreadPoolExecutor() as threads:
        cuts = threads.submit(cut_connections, first, random.Random(seed), ending)
        try:
            for number in range(ROUNDS):
                crowd.round(number)
                crowd.check()
        finally:
            ending.set()
    assert cuts.result() > 0 and crowd.done.keys() >= {"refund", "move", "undo", "reprice", "merge", "erase"}
    assert sum(cluster["runs"] for cluster in first.items("/v1/clusters")) == len(crowd.model.runs)
    assert first.sql("select count(*) from runs join users u on u.id = user_id where u.name ~ 'person[0-9]'"
                     ) == [(0,)]
    first.cli("audit")
