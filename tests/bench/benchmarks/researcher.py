"""One person's balances beside sshare for the same person, with the history stored."""
import subprocess
import time

from rig import eventually
from rig.process import BUILD

CALLS = 20
ACCOUNTS = 3


def milliseconds(call):
    began = time.perf_counter()
    for _ in range(CALLS):
        call()
    return (time.perf_counter() - began) * 1000 / CALLS


def run(bench):
    slurm, accounts = bench.slurm, bench.history.accounts[:ACCOUNTS]
    if accounts[0] not in slurm.sacctmgr("list", "assoc", f"user={slurm.user}", "format=account").split():
        slurm.sacctmgr("add", "user", slurm.user, f"account={','.join(accounts)}")
    with bench.polling_allotd() as daemon:
        bench.await_history(daemon.start())
        for account in accounts:
            daemon.grant(account, 10_000_000, starts="2020-01-01")
            daemon.put(f"/v1/accounts/{account}/members/{slurm.user}", {"role": "member"})
        on_cluster = {**slurm.env, "ALLOT_URL": daemon.url, "ALLOT_TOKEN": ""}
        portal = {"Authorization": f"Bearer {daemon.token('portal')}", "Allot-User": slurm.user}

        def check(text):
            assert all(account in text for account in accounts), text
            return True

        def command(*words):
            return check(subprocess.run(words, env=on_cluster, capture_output=True, text=True).stdout)

        sides = {
            "sshare for the user": lambda: command("sshare", "--Users", f"--users={slurm.user}"),
            "allot balance, signed in by MUNGE": lambda: command(BUILD / "cli" / "allot", "balance"),
            "GET /v1/users/{user}/pools, from Python": lambda: check(
                daemon.session.get(f"{daemon.url}/v1/users/{slurm.user}/pools", headers=portal).text),
        }
        for side in sides.values():
            eventually(side)
        times = bench.alternate(*(lambda side=side: milliseconds(side) for side in sides.values()))
    sshare, balance, _ = (bench.figure(label, values, "ms") for label, values in zip(sides, times))
    bench.target("allot balance / sshare", balance / sshare, at_most=1)
