"""Projects that open, change their members and close, and the check that Slurm has followed."""
import collections

PROJECTS, USERS = ("pilot", "pilot-a", "pilot-b"), ("uma", "vic", "wen")
ENTRIES = ("slurm_account_added", "slurm_account_moved", "slurm_account_removed", "association_added",
           "association_removed")


class Projects:
    """The first of PROJECTS stays open, and is the parent of the others."""

    def __init__(self, centre):
        self.client, self.slurm = centre.client, centre.slurm
        self.members, self.closed = set(), set()
        self.client.post("/v1/accounts", {"account": PROJECTS[0]})
        for account in PROJECTS[1:]:
            self.client.post("/v1/accounts", {"account": account, "parent": PROJECTS[0]})

    def change(self, chance):
        account, user = chance.choice(PROJECTS), chance.choice(USERS)
        path = f"/v1/accounts/{account}"
        if account in self.closed or (account != PROJECTS[0] and chance.random() < 0.3):
            self.client.post(f"{path}/{'reopen' if account in self.closed else 'close'}", {})
            self.closed ^= {account}
        elif (account, user) in self.members:
            self.client.call("DELETE", f"{path}/members/{user}")
            self.members.remove((account, user))
        else:
            self.client.call("PUT", f"{path}/members/{user}", {"role": "member"})
            self.members.add((account, user))

    def check(self):
        """Slurm has just what is open, and the journal has each addition and removal once."""
        wanted = {(account, "") for account in PROJECTS} | self.members
        wanted = {(account, user) for account, user in wanted if account not in self.closed}
        rows = self.slurm.sacctmgr("list", "association", f"account={','.join(PROJECTS)}",
                                   "format=account,user")
        found = {tuple(row.split("|")) for row in rows.splitlines()}
        assert found == wanted, f"Slurm's associations are {found}, not {wanted}"
        for account in PROJECTS:
            kinds = collections.Counter(entry["kind"]
                                        for entry in self.client.items("/v1/entries", account=account))
            standing = sum(kinds[f"{what}_added"] - kinds[f"{what}_removed"]
                           for what in ("slurm_account", "association"))
            assert standing == sum(name == account for name, _ in wanted), f"{account}'s journal: {kinds}"
        return True
