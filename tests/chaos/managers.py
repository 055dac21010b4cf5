"""A dean and a PI who run their branch at random, and the check that each answered act is there once."""
import collections
import time
from fractions import Fraction

from rig import Job
from rig.model import DAY_S

# Its realm keeps these accounts out of the real Slurm.
CLUSTER = "college"
FACULTY, LAB = f"faculty@{CLUSTER}", f"lab@{CLUSTER}"
AWARD, ADMINS_BUDGET, SUB_ACCOUNTS_MAX = 10 ** 6, 10 ** 5, 12
# Marks the entries that come with a new account, for which a reply names no entry.
WITH_ACCOUNT = "a new student"


class Managers:
    def __init__(self, client):
        self.client, self.tokens = client, {}
        client.post("/v1/accounts", {"account": FACULTY, "includes_children": True})
        client.post("/v1/accounts", {"account": LAB, "parent": FACULTY})
        client.grant(FACULTY, AWARD)
        self.budgets = {LAB: client.grant(LAB, ADMINS_BUDGET)}
        for account, user in (FACULTY, "dean"), (LAB, "pi"):
            client.put(f"/v1/accounts/{account}/members/{user}", {"role": "manager"})
            self.tokens[user] = client.token("user", user, user=user)
        self.jobs, self.caps, self.suspended = {}, {}, set()

    def act(self, user, method, path, **body):
        headers = {"Authorization": f"Bearer {self.tokens[user]}", "If-Match": "*"}
        reply = self.client.request(method, "/v1" + path, headers=headers, json={"reason": "chaos", **body})
        return reply.json()

    def do(self, *request, **body):
        reply = self.act(*request, **body)
        assert "code" not in reply, f"{request}: {reply}"
        return reply

    def step(self, chance):
        account = chance.choice(sorted(self.budgets))
        chance.choice((self.add, self.amend, self.amend, self.cap, self.switch, self.run, self.move))(
            chance, account)

    def add(self, chance, _):
        if len(self.budgets) <= SUB_ACCOUNTS_MAX:
            name = f"lab-{len(self.budgets)}@{CLUSTER}"
            budget = {"amount": str(chance.randint(10 ** 4, 10 ** 6)), "starts": "2026-01-01"}
            self.budgets[name] = self.do("pi", "POST", "/accounts", account=name, parent=LAB, budget=budget,
                                         members=[f"student@{CLUSTER}"], reason=WITH_ACCOUNT)["budget"]

    def amend(self, chance, account):
        amount, budget = chance.randint(ADMINS_BUDGET // 2, 2 * ADMINS_BUDGET), self.budgets[account]
        request = "dean" if account == LAB else "pi", "PATCH", f"/grants/{budget['id']}"
        if account == LAB and amount > ADMINS_BUDGET:
            assert self.act(*request, amount=str(amount)).get("code") == "set_above"
        else:
            self.do(*request, amount=str(amount))
            budget["amount"] = str(amount)

    def cap(self, chance, account):
        self.caps[account] = str(chance.randint(10 ** 4, 10 ** 5))
        self.do("pi", "PUT", f"/accounts/{account}/caps/*/cpu", amount=self.caps[account])

    def switch(self, _, account):
        if account == LAB:
            assert self.act("pi", "POST", f"/accounts/{LAB}/suspend").get("code") == "own_account"
        else:
            verb = "reopen" if account in self.suspended else "suspend"
            self.do("pi", "POST", f"/accounts/{account}/{verb}")
            self.suspended ^= {account}

    def run(self, chance, account):
        job = Job(account.partition("@")[0], "student", cpus=chance.randint(1, 8), hours=1,
                  end=int(time.time()) - 2 * DAY_S)
        self.client.upload(job, cluster=CLUSTER)
        self.jobs[job.id] = account, job.cpus

    def move(self, chance, account):
        if elsewhere := [job for job, (payer, _) in self.jobs.items() if payer != account]:
            job = chance.choice(elsewhere)
            self.do("pi", "POST", "/moves", filter={"cluster": CLUSTER, "job": str(job)}, to_account=account)
            self.jobs[job] = account, self.jobs[job][1]

    def check(self):
        used = collections.Counter()
        for payer, amount in self.jobs.values():
            used.update(dict.fromkeys({payer, LAB, FACULTY}, amount))
        assert Fraction(self.client.pool(FACULTY)["remaining"]) == AWARD - used[FACULTY]
        for account, budget in self.budgets.items():
            pool, path = self.client.pool(account), f"/v1/accounts/{account}"
            assert (pool["granted"], Fraction(pool["used"])) == (budget["amount"], used[account]), pool
            assert {cap["cap"] for cap in self.client.items(f"{path}/caps")} | {None} == {
                self.caps.get(account), None}
            assert (self.client.get(path)["state"] == "suspended") == (account in self.suspended)
            kinds = [entry["kind"] for entry in self.client.items("/v1/entries", account=account)
                     if entry["reason"] == WITH_ACCOUNT]
            assert sorted(kinds) == ([] if account == LAB else ["account_created", "grant", "member"])
