"""What goes on in the centre, and the check that the ledger has all of it, once."""
import dataclasses
import random
import time
from datetime import datetime, timezone
from fractions import Fraction

from rig import Job, eventually
from rig.acts import CLUSTERS, MERGE_REASON, TOLERANCE, Admin
from rig.jobs import two_batch_text
from rig.model import DAY, Grant, Model
from rig.steps import load_a_step_with_each_job

from .centre import BUSY_ACCOUNTS, PATIENCE_S, SWINGING_ACCOUNTS, USUAL_JOB_LIMIT
from .customers import Customers
from .managers import CLUSTER, WITH_ACCOUNT, Managers
from .projects import ENTRIES, Projects

CHECK_EVERY_STEPS = 5
LINEAGE = ("faculty", "campus")
LATEST_S = 20 * 3600
SCHEDULER_ENTRIES = (*ENTRIES, "stop", "release")
SIDE_ENTRIES = (("opening", MERGE_REASON), ("grant", WITH_ACCOUNT), ("member", WITH_ACCOUNT),
                ("token_created", None))


class PatientAdmin(Admin):
    """It leaves the polled cluster alone, since it cannot know which of those runs have arrived."""

    def selection(self):
        conditions, test = super().selection()
        cluster = conditions.setdefault("cluster", self.chance.choice(CLUSTERS))
        return conditions, lambda run: run.cluster == cluster and test(run)

    def reprice(self):
        act = super().reprice()

        def apply(reply):
            eventually(lambda: self.daemon.get(f"/v1/tasks/{reply['id']}")["finished_at"], PATIENCE_S, 0.2)
            return act.apply(reply)

        return dataclasses.replace(act, apply=apply)


class Work:
    """Each of .chores is a function to call again and again on a thread of its own, and the pause between."""

    def __init__(self, centre, seed):
        self.centre, self.client, self.slurm = centre, centre.client, centre.slurm
        self.earlier_entries = {entry["id"] for entry in self.client.items("/v1/entries")}
        self.admin, self.steps = PatientAdmin(self.client, seed), 0
        self.polled, self.runs_seen = Model(), 0
        self.delivered, self.submitted, self.real_jobs = [], 0, []
        self.today = datetime.now(timezone.utc).date()
        self.customers = Customers(centre)
        self.projects = Projects(centre)
        self.managers = Managers(self.client)
        chores = {self.managers.step: 0.2,
                  self.administer: 0.1, self.submit: 1.5, self.deliver_late: 2, self.upload: 0.25,
                  self.import_large: 2, self.swing: 1.5,
                  self.regroup: 1, self.read: 0.3, self.projects.change: 0.7,
                  self.customers.close_month: 1.5}
        chores[self.send_old_runs] = 1
        self.chores = [(chore, random.Random(f"{seed} {chore.__name__}"), pause_s)
                       for chore, pause_s in chores.items()]
        load_a_step_with_each_job(self.slurm, "new.time_end - new.time_start", mem_bytes=2**29)
        self.deliver_late(random.Random(seed))
        self.import_large(random.Random(seed))
        self.plant_tree()

    def plant_tree(self):
        """The campus has more hours than the busy accounts can use."""
        self.client.post("/v1/accounts", {"account": "campus", "includes_children": True})
        self.client.post("/v1/accounts", {"account": "faculty", "parent": "campus"})
        self.polled.tops.add("campus")
        self.polled.set_parent("faculty", "campus", self.today)
        starts = self.today - 30 * DAY
        reply = self.client.grant("campus", 10**9, starts=starts.isoformat())
        self.polled.grant(Grant(reply["id"], "campus", "cpu", Fraction(10**9), starts))

    def regroup(self, chance):
        """Moves a busy account in, out of or within the branch, while its runs are charged."""
        account, parent = chance.choice(BUSY_ACCOUNTS), chance.choice((*LINEAGE, None))
        day = self.today - DAY * chance.randint(1, 2)
        self.client.patch(f"/v1/accounts/{account}", {"parent": parent, "parent_from": day.isoformat()})
        self.polled.set_parent(account, parent, self.today, day)

    def administer(self, chance):
        self.admin.step()
        self.steps += 1
        if self.steps % CHECK_EVERY_STEPS == 0:
            self.admin.check()

    def submit(self, chance):
        self.slurm.sbatch(chance.choice(BUSY_ACCOUNTS), f"--cpus-per-task={chance.randint(1, 4)}",
                          script=f"sleep {chance.randint(1, 2)}")
        self.submitted += 1

    def past_jobs(self, chance, count=3):
        return [Job(chance.choice(BUSY_ACCOUNTS), self.slurm.user, cpus=chance.randint(1, 8),
                    hours=chance.randint(1, 30 * 3600) / 3600,
                    end=int(time.time()) - chance.randint(60, LATEST_S))
                for _ in range(count)]

    def deliver_late(self, chance):
        """Records that reach slurmdbd hours after their end, in no order."""
        jobs = self.past_jobs(chance)
        self.slurm.load(jobs)
        self.delivered += jobs
        self.polled.add_jobs("rig", jobs)

    def upload(self, chance):
        """New runs, one of them twice, and at times runs that the poller has read, or is about to."""
        jobs = self.past_jobs(chance)
        self.client.upload(*jobs, jobs[0], cluster="files")
        self.polled.add_jobs("files", jobs)
        if chance.random() < 0.3:
            self.client.upload(*self.delivered[-4:], *chance.choices(self.delivered, k=4))

    def import_large(self, chance):
        """Two batches, which may have a run in common."""
        first, second = self.past_jobs(chance, 5), self.past_jobs(chance, 5)
        text = two_batch_text(first, second + first[:chance.random() < 0.3])
        self.client.post("/v1/clusters/files/runs", text)
        self.polled.add_jobs("files", first + second)

    def send_old_runs(self, chance):
        self.centre.archive.send_again(self.client, chance)

    def remaining(self, account):
        """Of an account whose only usage is what swing() charges."""
        return (sum(grant.amount for grant in self.polled.grants.values() if grant.account == account)
                - sum(charge[-1] for charge in self.polled.charges.values() if charge[0] == account))

    def swing(self, chance):
        """Empties a pool or fills it again, so that there is always a limit to set or to lift."""
        account, day = chance.choice(SWINGING_ACCOUNTS), self.today - DAY
        if self.remaining(account) > 0:
            body = {"amount": "10", "on": day.isoformat(), "reason": "reservation"}
            self.client.post(f"/v1/accounts/{account}/pools/cpu/charges", body)
            self.polled.charge(account, "cpu", day, 10)
        else:
            reply = self.client.grant(account, 10, starts=day.isoformat())
            self.polled.grant(Grant(reply["id"], account, "cpu", Fraction(10), day))

    def read(self, chance):
        """Whichever allotd answers, the ledger never goes back."""
        runs = self.client.get("/v1/clusters/rig")["runs"]
        assert runs >= self.runs_seen, f"the ledger had {self.runs_seen} runs, and now has {runs}"
        self.runs_seen = runs
        self.client.get(chance.choice(("/v1/pools", "/v1/usage", "/v1/runs", "/v1/entries", "/readyz")))

    def finish(self):
        """Waits for the real jobs, and takes their facts from sacct."""
        def ended():
            fields = "--format=JobIDRaw,Account,AllocCPUS,Start,End"
            text = self.slurm.run("env", "SLURM_TIME_FORMAT=%s", "sacct", "-aXDPn", "--name=wrap", fields,
                                  "--starttime=now-1days")
            rows = [line.split("|") for line in text.splitlines()]
            assert all(row[-1].isdigit() for row in rows) and len(rows) >= self.submitted
            return rows

        self.real_jobs = [Job(account, id=int(job), cpus=int(cpus), start=int(start), end=int(end))
                          for job, account, cpus, start, end in eventually(ended, PATIENCE_S, 0.3)]
        self.polled.add_jobs("rig", self.real_jobs)

    def check_pools(self):
        for (account, resource), days in self.polled.balances([self.today]).items():
            if any(days[self.today].values()):
                pool = self.client.pool(account, resource, on=self.today)
                for figure, value in days[self.today].items():
                    if figure == "used" and pool["limited_by"]:
                        continue  # what it has drawn from above, which the campus's figures check
                    # Each run's share of a day is rounded, and there are thousands.
                    assert abs(Fraction(pool[figure]) - value) < 10 * TOLERANCE, \
                        f"{account}/{resource}: {figure} is {pool[figure]}, not {float(value)}"
        return True

    def check_counts(self):
        runs = [*self.polled.runs, *self.admin.model.runs, *((CLUSTER, job) for job in self.managers.jobs)]
        self.centre.archive.check(self.client)
        for cluster in self.client.items("/v1/clusters"):
            if cluster["cluster"] == "archive":
                continue
            expected = sum(name == cluster["cluster"] for name, _ in runs)
            assert (cluster["runs"], cluster["held"], cluster["last_error"]) == (expected, 0, None), \
                f"{cluster['cluster']} should have {expected} runs: {cluster}"
        return True

    def check_measurements(self):
        found = {run["job"]: (run["cpu_used_seconds"], run["mem_peak_gib"])
                 for run in self.client.items("/v1/runs", cluster="rig", limit=10000)}
        wrong = [job.label for job in self.delivered if found[job.label] != (job.elapsed_s, "0.5")]
        assert not wrong, f"these runs differ from their steps: {wrong}"
        return True

    def check_journal(self):
        written = [entry["id"] for entry in self.client.items("/v1/entries", limit=10000)
                   if entry["id"] not in self.earlier_entries and entry["kind"] not in SCHEDULER_ENTRIES
                   and entry["kind"] != "retention" and "part_of" not in entry["detail"]
                   and (entry["kind"], entry["reason"]) not in SIDE_ENTRIES]
        assert sorted(written) == sorted(self.client.entries), \
            f"the journal and the answered writes differ in {set(written) ^ set(self.client.entries)}"

    def check_limits(self):
        rows = self.slurm.sacctmgr("list", "association", "woplimits", "format=account,user,GrpJobs",
                                   f"account={','.join(('root', *BUSY_ACCOUNTS, *SWINGING_ACCOUNTS))}")
        found = {row for row in rows.splitlines() if not row.endswith("|")}
        wanted = {f"{account}||{0 if self.is_spent(account) else USUAL_JOB_LIMIT}"
                  for account in SWINGING_ACCOUNTS}
        assert found == wanted, f"Slurm's limits are {found}, not {wanted}"
        return True

    def is_spent(self, account):
        return self.remaining(account) <= 0 and any(
            grant.account == account for grant in self.polled.grants.values())

    def check(self):
        """Once the faults have ended. Nothing is restarted or mended for it."""
        self.finish()
        for settles in (self.check_counts, self.check_pools, self.check_limits, self.check_measurements):
            eventually(settles, PATIENCE_S, 0.3)
        eventually(self.projects.check, PATIENCE_S, 0.3)
        self.admin.check()
        self.customers.check()
        self.managers.check()
        self.check_journal()
        node = self.centre.nodes[0]
        node.cli("audit")
        node.cli("reconcile", "--cluster", "rig", "--from", self.today - 2 * DAY, "--to", self.today)

    def summary(self):
        runs = len(self.polled.runs) + len(self.admin.model.runs)
        return (f"{runs} runs ({len(self.real_jobs)} real jobs), "
                f"{len(self.client.entries)} writes ({self.admin.done['reprice']} repricings), "
                f"{self.customers.month} closings, "
                f"{self.client.retries} retries, {self.client.replays} answered from their key")
