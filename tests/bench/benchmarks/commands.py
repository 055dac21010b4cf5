"""Every command of `allot` that is no long work, on copies of both ledgers."""
import contextlib
import json
import re
from itertools import starmap

from rig import Job, sacct_text
from rig.history import TARIFF
from rig.process import ROOT

from ..centres import both_centres
from ..sizes import INTERACTIVE_MS, account_title, slowest, table, timed, words_for


def cases_of(text):
    return [tuple(map(str.strip, line.split(" -> "))) for line in text.strip().splitlines()]


# Each command, and what its JSON must hold.
READS = cases_of("""
balance {account} -> "remaining":"{remaining}"
usage {account} --by account --resource cpu --from 2000-01-01 -> "amount":"{used_ever}"
usage {account} --from {quarter_ago} -> "user":"user
runs {account} -> "job":"{job}"
explain {job} --cluster {cluster} -> "arithmetic"
quote -M {cluster} -A {account} -p shared -t 60 -c 4 -> "amount":"4"
events {account} -> "items"
grants {account} -> "id":{grant},
grant show {grant} -> "reason":"committee"
journal {account} -> "kind":"grant"
account show {account} -> "state":"open"
members {account} -> "user":"{user}"
caps {account} -> "cap":"1000000"
statement {account} cpu --from {year_ago} --to {yesterday} -> "kind":"usage"
history {account} cpu --from {year_ago} -> "remaining":"{remaining}"
branch {account} cpu -> "account":"{account}"
activity {account} --from {year_ago} -> "core_hours"
efficiency {account} -> "items"
jobs {account} -> "items"
reservations {account} -> "items"
ondemand --resource cpu --user {user} -> "user":"{user}"
terms {account} -> "items"
invoices {account} -> "items"
provision status {account} -> "items"
enforce status {account} -> "mode":"off"
""")
# As dry runs, which do all but the commit.
WRITES = cases_of("""
grant {account} cpu 77 --starts {year_ago} --ends never -> "amount":"77"
grant amend {grant} --amount 1000000000 -> "amount":"1000000000"
grant revoke {grant} -> "revoked":true
grant import {folder}/awards.csv -> "created":1
transfer {account} project1 cpu 0.001 --grant {grant} -> "transferred":"0.001"
charge {account} cpu 7 -> "amount":"7"
charge import {folder}/storage.csv -> "created":1
account add {account}-new --parent {account} -> "account":"{account}-new"
terms set {account} --billing-code PO-1 -> "billing_code":"PO-1"
opening {account} cpu 7 --through {year_ago} -> "amount":"7"
refund {job} --cluster {cluster} -> "runs":1,
move project1 {job} --cluster {cluster} -> "runs":1,
accept {changed_job} --cluster cluster0 -> "runs":1
dismiss {changed_job} --cluster cluster0 -> "runs":1
undo {charge_entry} -> "undoes":{charge_entry}
account set {account} --title Plasma -> "title":"Plasma"
account suspend {account} -> "state":"suspended"
account close {account} -> "state":"closed"
account rename {account} renamed -> "account":"renamed"
member add {account} newcomer -> "role":"member"
member remove {account} {user} -> "user":"{user}"
member import {folder}/members.csv -> "added":1
member cap {account} {user} cpu 5 -> "cap":"5"
user set {user} --email ada@example.org -> "email":"ada@example.org"
""")
FOR_THE_CENTRE = cases_of("""
status -> "cluster":"cluster0"
held -> "runs":2,
changed -> "job":"{changed_job}"
login -> /login/
tokens -> "name":"spare"
journal -> "kind":"charge"
accounts --search {account} -> "account":"{account}"
report --by parent -> "pools":
prices -> "items"
months -> "items"
utilisation --from {year_ago} -> "cluster":"cluster0"
tariff check {folder}/rates.tariff -> "gpu"
price {folder}/jobs.txt -> "runs":1,
import {folder}/jobs.txt --cluster cluster0 --dry-run -> "charged":1,
account reopen project3 --dry-run --reason=x -> "state":"open"
token create other --role reader --dry-run -> "role":"reader"
token revoke {token} --dry-run -> "name":"spare"
""")
# These print or read something of every account.
LISTS = cases_of("""
accounts -> "account":"{account}"
balance -> "remaining":"{remaining}"
usage --by account --from 2000-01-01 -> "amount":"{used_ever}"
report -> "name":"{account}"
report --on {quarter_ago} -> "name":"{account}"
activity --by account --from {year_ago} -> "account":"{account}"
efficiency -> "items"
annual-report -> "core_hours"
retention --days 1000 -> "runs"
grants --on {yesterday} -> "account":"{account}"
grant renew --on {next_year} -> "account":"{account}"
""")
ELSEWHERE = {
    "corrections": ("reprice", "account merge", "user erase"), "growth": ("rehearse", "audit"),
    "sreport": ("compare",), "tree": ("account delegate",),
    "closing": ("prices set", "bill", "invoice", "month show", "month close", "month sheet"),
    "reconcile": ("reconcile", "tariff from-slurm", "grant from-slurm"),
    "enforcement": ("enforce confirm", "enforce release"),
}


def check_none_is_left_out():
    lines = [line for line, _ in READS + WRITES + FOR_THE_CENTRE + LISTS] + list(sum(ELSEWHERE.values(), ()))
    for name in re.findall(r"^COMMAND\((\w+)\)", (ROOT / "cli/commands.def").read_text(), re.M):
        assert any(re.sub("[ -]", "_", line + " ").startswith(name + "_") for line in lines), name


def prepare(centre, daemon, account, number):
    """Gives the words, after making what the commands act on."""
    words = words_for(centre, account)
    end = centre.facts["until"] - 1
    for cpus in (1, 2):
        daemon.upload(Job("project3", "user3", id=number, cpus=cpus, end=end), cluster="cluster0")
    daemon.cli("member", "cap", account, words["user"], "cpu", 1000000)
    charge = daemon.post(f"/v1/accounts/{account}/pools/gpu/charges", {"amount": 1, "reason": "x"})
    files = {"awards.csv": f"account,resource,amount,starts,ends\n{account},cpu,5,2020-02-02,never\n",
             "members.csv": f"account,user\n{account},newcomer\n", "rates.tariff": TARIFF,
             "storage.csv": f"account,resource,amount,on,reference\n{account},cpu,5,{centre.day()},disk\n",
             "jobs.txt": sacct_text([Job(account, words["user"], id=9, end=end)])}
    for name, text in files.items():
        (daemon.folder / name).write_text(text)
    [used] = daemon.items("/v1/usage", account=account, resource="cpu")
    return {**words, "folder": daemon.folder, "changed_job": number, "charge_entry": charge["entry"],
            "remaining": daemon.pool(account)["remaining"], "used_ever": used["amount"],
            "next_year": f"{centre.day().year + 1}-06-01"}


def commanding(template, held, *more):
    def measure(daemon, words):
        times, done = timed(lambda: daemon.cli(*template.format(**words).split(), *more, "--json"))
        compact = json.dumps(done.json(), separators=(",", ":"))
        assert held.format(**words) in compact, f"allot {template} lacks {held}: {compact[:1000]}"
        return times
    return f"allot {template}", measure


def run(bench):
    check_none_is_left_out()
    centres, results = both_centres(bench), []
    cases = [commanding(*case) for case in READS]
    cases += [commanding(*case, "--dry-run", "--reason=benchmark") for case in WRITES]
    with contextlib.ExitStack() as stack:
        daemons = [stack.enter_context(centre.copy(bench)) for centre in centres]
        for centre, daemon in zip(centres, daemons):
            centre.check_totals(daemon)
        for number, account in enumerate(centres[0].accounts, 1):
            sides = [(daemon, prepare(centre, daemon, account, number))
                     for centre, daemon in zip(centres, daemons)]
            results.append(table(bench, account_title(centres, account), cases, sides))
        for daemon, words in sides:
            daemon.cli("account", "suspend", "project3", "--reason=x")
            words["token"] = daemon.post("/v1/tokens", {"name": "spare", "role": "reader"})["id"]
        results.append(table(bench, "the whole centre", starmap(commanding, FOR_THE_CENTRE), sides))
        lists = table(bench, "lists of the whole centre", starmap(commanding, LISTS), sides)
    bench.target("the slowest list on the large ledger", slowest([lists]), "ms", at_most=500)
    bench.target("the slowest on the large ledger, but for lists", slowest(results), "ms",
                 at_most=INTERACTIVE_MS)
