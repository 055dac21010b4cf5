"""Slurm follows the ledger, on a real Slurm: associations, fair-share, and reservations that pay."""
import json
import time
from datetime import datetime, timezone
from fractions import Fraction

import pytest
from chaos.host import Clock
from rig import ROOT, Job, Slurm, day, eventually
from rig.browser import run_browser_script
from rig.enforcement import await_controller, await_queue, cpu_tariff, limits, set_by_hand
from test_manual import run_examples

DAY_S = 86400
TARIFF = "\n".join(['resource cpu "core seconds"', 'resource gpu "GPU seconds"',
                    "charge cpu = cpus * seconds",
                    "charge gpu = gpus * seconds"])


@pytest.fixture(scope="module")
def cluster(scratch):
    with Slurm(scratch / "provision", conf="PriorityWeightFairshare=1000") as slurm:
        yield slurm


@pytest.fixture
def start(cluster, start_module_allotd):
    """Starts an allotd with these settings for the cluster, in place of the one `beside` it."""
    daemons = []

    def begin(beside=None, more="", tariff=None, **settings):
        if beside:
            beside.stop()
        daemons.append(start_module_allotd(slurm=cluster, beside=beside, more=more, tariff=tariff,
                                           clusters={"rig": settings}, managers_can_edit="on"))
        return daemons[-1]

    yield begin
    for daemon in daemons:
        daemon.stop()
    cluster.cancel_all()


def becomes(read, expected):
    def check():
        assert read() == expected
        return True
    eventually(check)


def associations(slurm, prefix):
    """As "account<parent" and "user@account"."""
    rows = [line.split("|")
            for line in slurm.sacctmgr("list", "association", "format=account,user,parentname").split()]
    return {f"{user}@{account}" if user else f"{account}<{parent}" for account, user, parent in rows
            if account.startswith(prefix)}


def steps(daemon):
    return {(step["account"], step["user"], step["status"])
            for step in daemon.items("/v1/provisioning/steps")}


def add_member(daemon, account, user):
    return daemon.call("PUT", f"/v1/accounts/{account}/members/{user}", {"role": "member"})


def await_sync(daemon, slurm, account):
    """Until the member sync has read Slurm again. Slurm may lose this addition if allot is adding too."""
    slurm.add_account(account, ["witness"])
    eventually(lambda: daemon.items(f"/v1/accounts/{account}/members"))


@pytest.mark.parametrize("source", ["slurmdbd", "sacct"])
def test_a_project_is_made_and_closed_in_slurm_too(cluster, start, source):
    top, lab, me, ada = f"{source}-top", f"{source}-top-lab", cluster.user, f"ada-{source}"
    daemon = start(source=source, provision="dry-run")
    daemon.post("/v1/accounts", {"account": top})
    daemon.put(f"/v1/accounts/{top}/members/pi", {"role": "manager"})
    pi = daemon.token("user", user="pi")
    daemon.post("/v1/accounts", {"account": lab, "parent": top, "members": [ada, "Capital", "a,b"]}, token=pi)
    blocked = {(lab, "Capital", "blocked"), (lab, "a,b", "blocked")}
    becomes(lambda: steps(daemon), blocked | {(top, None, "to_add"), (lab, None, "to_add"),
                                              (top, "pi", "to_add"), (lab, ada, "to_add")})
    assert "to_add" in daemon.cli("provision", "status", lab).stdout
    assert associations(cluster, source) == set()

    daemon = start(daemon, source=source, provision="on")
    made = {f"{top}<root", f"{lab}<{top}", f"pi@{top}", f"{me}@{lab}", f"{ada}@{lab}"}
    becomes(lambda: associations(cluster, source), made - {f"{me}@{lab}"})
    daemon.put(f"/v1/accounts/{lab}/members/{me}", {"role": "member"}, token=pi)
    await_controller(cluster, lab, f"UserName={me}")
    job = cluster.sbatch(lab, script="sleep 300")
    assert add_member(daemon, top, ada)["notices"] == []
    becomes(lambda: associations(cluster, source), made | {f"{ada}@{top}"})
    await_sync(daemon, cluster, f"seen-{source}")
    assert [member["clusters"] for member in daemon.items(f"/v1/accounts/{lab}/members")] == [[]] * 4
    cluster.wait_for_state(job, "RUNNING")

    assert "on rig (3) are deleted" in daemon.cli("account", "close", lab, "--dry-run").stderr
    assert "rig will not get" in daemon.cli("account", "add", "café", "--dry-run").stderr
    daemon.post(f"/v1/accounts/{lab}/close", {})
    becomes(lambda: steps(daemon), {(lab, me, "waiting"), (lab, None, "to_remove")})
    assert cluster.sacctmgr("list", "user", ada, "format=defaultaccount").split() == [top]
    max_submit = ["list", "association", f"account={lab}", f"user={me}", "format=maxsubmitjobs"]
    assert cluster.sacctmgr(*max_submit).split() == ["0"]
    await_queue(cluster, job, "RUNNING")
    daemon.post(f"/v1/accounts/{lab}/reopen", {})
    becomes(lambda: (associations(cluster, source), cluster.sacctmgr(*max_submit).split()),
            (made | {f"{ada}@{top}"}, []))

    cluster.cancel_all()
    for account in (lab, top):
        daemon.post(f"/v1/accounts/{account}/close", {})
    becomes(lambda: cluster.sacctmgr("list", "account", f"{top},{lab}"), "")
    becomes(lambda: len(daemon.items("/v1/entries", kind="slurm_account_removed")), 2)
    assert len(daemon.items("/v1/entries", kind="association_added")) == 5
    assert len(daemon.items("/v1/entries", kind="association_removed")) == 5


@pytest.mark.unsanitized("libfaketime cannot be loaded beside ASan")
@pytest.mark.parametrize("ahead_s", [-3600, 3600])
def test_what_was_made_under_a_wrong_clock_is_still_allots(cluster, start_allotd, tmp_path, ahead_s):
    account, clock = "clock-ahead" if ahead_s > 0 else "clock-behind", Clock(tmp_path / "clock")
    daemon = start_allotd(slurm=cluster, clusters={"rig": {"provision": "on"}}, env=clock.env)
    clock.set(ahead_s)
    daemon.post("/v1/accounts", {"account": account, "members": ["ada"]})
    becomes(lambda: len(daemon.items("/v1/entries", account=account, kind="association_added")), 1)
    clock.set(0)
    add_member(daemon, account, "bo")
    becomes(lambda: associations(cluster, account), {f"{account}<root", f"ada@{account}", f"bo@{account}"})
    daemon.post(f"/v1/accounts/{account}/close", {})
    becomes(lambda: associations(cluster, account), set())


def test_the_clusters_of_one_slurmdbd_are_changed_at_the_first_try(start_allotd, tmp_path):
    names = ["rig", "two", "three"]
    with Slurm(tmp_path / "slurm") as slurm:
        for name in names[1:]:
            slurm.sacctmgr("add", "cluster", name)
        daemon = start_allotd(slurm=slurm, clusters={name: {"provision": "on"} for name in names})
        for number in range(2):
            daemon.post("/v1/accounts", {"account": f"lab{number}", "members": [f"user{number}"]})
        becomes(lambda: len(daemon.items("/v1/entries", kind="association_added")), 2 * len(names))
        for number in range(2):
            daemon.post(f"/v1/accounts/lab{number}/close", {})
        becomes(lambda: len(daemon.items("/v1/entries", kind="slurm_account_removed")), 2 * len(names))
        assert slurm.sacctmgr("list", "account", "format=account").split() == ["root"]
        assert "provision failed" not in daemon.log
        daemon.stop()


def test_what_allot_did_not_make_stays_and_a_crash_is_finished(cluster, start):
    cluster.add_account("x-site", ["old"])
    daemon = start(provision="off", realm="north")
    daemon.upload(Job(account="x-history"))
    for account in ("X-A@north", "x-b@north", "x-c@north", "x-south@south"):
        daemon.post("/v1/accounts", {"account": account})
    for account, user in [("x-site", "old"), ("x-site", "new"), ("x-history", "new"), ("x-a", "again"),
                          ("x-a", "gone"),
                          ("x-b", "erased")]:
        add_member(daemon, f"{account}@north", f"{user}@north")
    add_member(daemon, "x-a@north", "stranger@south")
    # As two crashes leave them: one after the change in Slurm, and one before it.
    cluster.add_account("x-b", [])
    daemon.sql("INSERT INTO provisioned (cluster, slurm_account, user_name, user_id, account, stage, parent) "
               "SELECT 1, left(name, 3), '', 0, id, 0, 'root' FROM accounts "
               "WHERE name IN ('x-b@north', 'x-c@north')")
    daemon = start(daemon, provision="on", realm="north")
    site, history = {"x-site<root", "old@x-site"}, ("x-history@north", None, "blocked")
    becomes(lambda: (associations(cluster, "x-"), steps(daemon)), (site | {
        "new@x-site", "x-a<root", "again@x-a", "gone@x-a", "x-b<root", "erased@x-b", "x-c<root"}, {history}))

    daemon.stop()
    cluster.load([Job(account="x-a", user="again")])  # with a job, Slurm keeps the association's id
    cluster.sacctmgr("delete", "user", "again,gone", "account=x-a")
    cluster.sacctmgr("add", "user", "again", "account=x-a")
    daemon.start()
    daemon.call("PATCH", "/v1/accounts/x-c@north", {"parent": "x-site@north"})
    daemon.post("/v1/accounts/x-c@north/rename", {"name": "x-d@north"})
    becomes(lambda: steps(daemon), {history, ("X-A@north", "gone@north", "removed_by_hand")})
    becomes(lambda: associations(cluster, "x-c") | associations(cluster, "x-d"), {"x-c<x-site"})

    daemon.cli("user", "erase", "erased@north", "--yes", "--reason", "asked")
    daemon.post("/v1/accounts/x-b@north/merge", {"to_account": "x-d@north", "reason": "one project"})
    becomes(lambda: associations(cluster, "x-b"), {"x-b<x-site"})
    for account in ("x-a", "x-d", "x-site"):
        daemon.post(f"/v1/accounts/{account}@north/close", {})
    becomes(lambda: (associations(cluster, "x-"), steps(daemon)),
            (site | {"x-a<root", "again@x-a"}, {history, ("X-A@north", None, "kept")}))


def test_a_managers_sub_account_stays_below_her_own_and_closes_with_it(cluster, start):
    cluster.add_account("m-lab,m-lab-theirs", ["old"])
    daemon = start(provision="on", sync_members="off")
    daemon.upload(Job(account="m-lab"), Job(account="m-away"))
    pi = daemon.token("user", user="pi")
    for account in "m-lab", "m-away":
        daemon.put(f"/v1/accounts/{account}/members/pi", {"role": "manager"})
    for account in "m-lab-bo", "m-lab-theirs", "m-away-bo":
        parent = account.rpartition("-")[0]
        daemon.post("/v1/accounts", {"account": account, "parent": parent, "members": ["bo"]}, token=pi)
    site = {"m-lab<root", "old@m-lab", "m-lab-theirs<root", "old@m-lab-theirs"}
    becomes(lambda: (associations(cluster, "m-"), steps(daemon)), (
        site | {"pi@m-lab", "m-lab-bo<m-lab", "bo@m-lab-bo"},
        {(account, None, "blocked") for account in ("m-away", "m-away-bo", "m-lab-theirs")}))

    cluster.add_account("elsewhere", ["pi"])
    cluster.sacctmgr("add", "user", "pi", "account=m-lab", "partition=gpu")
    assert "on rig (3) are deleted" in daemon.cli("account", "close", "m-lab").stderr
    becomes(lambda: associations(cluster, "m-"), site | {"pi@m-lab"})
    pis = "list", "association", "account=m-lab", "user=pi", "format=partition"
    becomes(lambda: cluster.sacctmgr(*pis).splitlines(), ["gpu"])
    daemon.post("/v1/accounts/m-lab/reopen", {})
    becomes(lambda: associations(cluster, "m-lab-bo"), {"m-lab-bo<m-lab", "bo@m-lab-bo"})


def test_a_default_association_with_a_partitions_beside_it_is_deleted_or_takes_no_jobs(cluster, start):
    daemon = start(provision="on")
    daemon.post("/v1/accounts", {"account": "p-lab", "members": ["solo"]})
    eventually(lambda: daemon.items("/v1/entries", kind="association_added"))
    cluster.sacctmgr("add", "user", "solo", "account=p-lab", "partition=gpu")
    daemon.post("/v1/accounts/p-lab/close", {})
    listing = "list", "association", "user=solo", "format=partition,maxsubmitjobs"
    kept = {("p-lab", None, "kept")}
    deleted, barred = ({"gpu|"}, kept), ({"gpu|", "|0"}, kept | {("p-lab", "solo", "waiting")})
    eventually(lambda: (set(cluster.sacctmgr(*listing).split()), steps(daemon)) in (deleted, barred))


def test_a_member_who_is_removed_and_added_again_is_stopped_again(cluster, start):
    daemon = start(enforce="on", provision="on", tariff=cpu_tariff())
    daemon.post("/v1/accounts", {"account": "again", "members": ["bo"]})
    daemon.put("/v1/accounts/again/caps/bo/cpu", {"amount": "0"})
    becomes(lambda: associations(cluster, "again"), {"again<root", "bo@again"})
    eventually(lambda: [step["status"] for step in daemon.items("/v1/enforcement/steps")] == ["in_force"])
    # As if both changes fell between two passes of enforcement.
    daemon = start(daemon, set_limits="off", provision="on", tariff=cpu_tariff())
    daemon.delete("/v1/accounts/again/members/bo")
    eventually(lambda: daemon.items("/v1/entries", kind="association_removed"))
    add_member(daemon, "again", "bo")
    becomes(lambda: associations(cluster, "again"), {"again<root", "bo@again"})
    start(daemon, enforce="on", provision="on", tariff=cpu_tariff())
    becomes(lambda: limits(cluster, "again", "bo"), {"GrpJobs": "0"})


def test_a_branch_gets_shares_for_its_hours_and_none_for_budgets(cluster, start):
    cluster.add_account("s-top,s-lab", [])
    daemon = start(enforce="on", tariff=cpu_tariff(),
                   more="[policy]\nstop_at = never\nlower_priority_at = 100%\nfairshare_from_grants = on\n")

    def await_shares(top, lab):
        becomes(lambda: [limits(cluster, account).get("Fairshare") for account in ("s-top", "s-lab")],
                [top, lab])

    eventually(lambda: daemon.items("/v1/accounts", search="s-lab"))
    daemon.patch("/v1/accounts/s-top", {"includes_children": True})
    daemon.patch("/v1/accounts/s-lab", {"parent": "s-top"})
    two_weeks = {"starts": day(-7), "ends": day(6)}
    daemon.grant("s-lab", 10 ** 9, **two_weeks)
    daemon.grant("s-top", 1000, **two_weeks)
    await_shares("500", None)
    daemon.post("/v1/accounts/s-lab/pools/cpu/charges", {"amount": "1000", "on": day(-1), "reason": "test"})
    await_shares("0", "0")
    daemon.grant("s-top", 1000, **two_weeks)
    await_shares("1000", None)


@pytest.mark.parametrize("site, source", [("rorqual", "slurmdbd"), ("beluga", "sacct")])
def test_the_alliances_awards_become_shares_and_a_lower_priority_outranks_them(cluster, start, site, source):
    a, b = f"rrg-{site}-a", f"rrg-{site}-b"

    def shares():
        rows = cluster.run("sshare", "-nP", "-A", ",".join(wanted), "-o", "account,user,rawshares")
        return {account.strip(): int(count) for account, user,
                count in (row.split("|") for row in rows.splitlines())
                if not user and "rrg" in account}

    def award(account, rate, resource):
        return daemon.grant(account, rate * 24 * 20, f"{site}_{resource}", starts=str(day(-10)),
                            ends=str(day(9)))

    cluster.add_account(f"{b}_cpu", [])
    set_by_hand(cluster, f"{b}_cpu", "Fairshare=7")
    daemon = start(source=source, enforce="on", provision="on", provision_suffixes="_cpu, _gpu",
                   tariff=(ROOT / "contrib" / "sites" / f"{site}.tariff").read_text(),
                   more="[policy]\nstop_at = never\nlower_priority_at = 100%\nfairshare_from_grants = on\n")
    award(a, 50, "cpu")
    award(a, 10, "rgu")
    award(b, 25, "cpu")
    wanted = {f"{a}_cpu": 50 * 168, f"{a}_gpu": 10 * 168, f"{b}_cpu": 25 * 168, f"{b}_gpu": 1}
    becomes(shares, wanted)
    eventually(lambda: "8400 shares" in daemon.cli("enforce", "status", a).stdout)

    daemon.post(f"/v1/accounts/{b}/pools/{site}_cpu/charges",
                {"amount": "12000", "on": str(day(-1)), "reason": "test"})
    becomes(shares, {**wanted, f"{b}_cpu": 0})
    award(b, 75, "cpu")
    becomes(shares, {**wanted, f"{b}_cpu": 100 * 168})
    daemon.cli("enforce", "release", "--all")
    assert (limits(cluster, f"{a}_cpu"), limits(cluster, f"{b}_cpu")) == ({}, {"Fairshare": "7"})
    changes = [(entry["kind"], entry["detail"]["from"], entry["detail"]["to"])
               for entry in sorted(daemon.items("/v1/entries", account=b), key=lambda entry: entry["id"])
               if "limit" in entry["detail"]]
    assert changes == [("fairshare", 7, 4200), ("low_priority", 4200, 0), ("fairshare", 0, 16800),
                       ("release", 16800, 7)]


def reservations(daemon, **filters):
    return {item["reservation"]: item for item in daemon.items("/v1/reservations", **filters)}


def used(daemon, account, resource="cpu"):
    return sum(Fraction(charge["amount"]) for run in daemon.items("/v1/runs", account=account)
               for charge in run["charges"] if charge["resource"] == resource)


def test_a_week_that_is_half_used_pays_once_by_the_day(cluster, start):
    def book(number, name, accounts, flags=0):
        ids = cluster.sacctmgr("list", "association", f"account={accounts}", 'user=""', "format=id").split()
        cluster.sql("insert into rig_resv_table (id_resv, resv_name, assoclist, flags, nodelist, "
                    f"time_start, time_end, tres) values ({number}, '{name}', '{','.join(ids)}', {flags}, "
                    f"'cpu1', {first}, {first + 7 * DAY_S}, '1=80')")

    def job(number, account, reservation, days, **facts):
        cluster.load([Job(id=number, account=account, cpus=80, submit=first, start=first + 10,
                          end=first + 10 + int(days * DAY_S), **facts)], id_resv=reservation)

    def guests_runs():
        return [(run["hold"], run["charges"]) for run in daemon.items("/v1/runs", account="guest")]

    first = (int(time.time()) // DAY_S - 8) * DAY_S + DAY_S // 2
    cluster.add_account("week,guest,repair", [])
    book(901, "ours", "week")
    book(902, "shared", "week,guest")
    book(903, "down", "repair", flags=1)
    job(9001, "week", 901, 3)
    job(9003, "repair", 903, 1)
    daemon = start(source="sacct", charge_reservations="on", tariff=cpu_tariff(), provision="dry-run",
                   enforce="dry-run",
                   more="[policy]\nstop_at = never\nfairshare_from_grants = on\n")
    becomes(lambda: (used(daemon, "week"), used(daemon, "repair")), (80 * 168, 80 * 24))

    # A late job of another account, whose end reaches slurmdbd before its start.
    reconcile = ["reconcile", "--from", str(day(-9)), "--to", str(day(-1))]
    job(9002, "guest", 0, 0.5, name="allocation", partition="")
    daemon.cli(*reconcile, "--fix", status=None)
    becomes(guests_runs, [("missing_value", [])])
    cluster.sql("update rig_job_table set job_name = 'short', `partition` = 'shared', id_resv = 901 "
                "where id_job = 9002")
    daemon.cli(*reconcile, "--fix", status=None)
    becomes(guests_runs, [(None, [])])
    ours, shared = reservations(daemon)["ours"], reservations(daemon)["shared"]
    assert (ours["core_hours"], ours["idle_core_hours"], ours["charges"]) == (
        "13440", "6720", [{"resource": "cpu", "amount": "13440"}])
    assert (shared["held"], shared["account"], shared["charges"]) == (True, None, [])
    assert "down" not in reservations(daemon)
    days = daemon.items("/v1/runs", job="R901")
    assert sorted(run["charges"][0]["amount"] for run in days) == ["1920"] * 6 + ["960"] * 2
    assert "6720" in daemon.cli("reservations", "week").stdout.replace(",", "")
    assert "reservation ours" in daemon.cli("explain", "9001").stdout

    daemon.grant("week", 20 * 24 * 1000, starts=str(day(-10)), ends=str(day(9)))
    daemon.post("/v1/accounts", {"account": "planned", "members": ["<b>ada"]})
    eventually(lambda: len(steps(daemon)) == 2 and daemon.items("/v1/enforcement/steps"))
    tokens = {"admin": daemon.admin_token, "ada": daemon.token("user", user="ada")}
    scene = {"tokens": tokens, "run": daemon.items("/v1/runs", job="9001")[0]["id"]}
    run_browser_script(daemon, "provision.test.js", ALLOT_SCENE=json.dumps(scene))
    assert list(reservations(daemon, token=tokens["ada"], account="week")) == ["ours"]
    assert reservations(daemon, token=daemon.token("user", user="stranger")) == {}

    # The record of its deletion comes late.
    cluster.sql(f"update rig_resv_table set deleted = 1, time_end = {first + 5 * DAY_S} where id_resv = 901")
    becomes(lambda: used(daemon, "week"), 80 * 120)
    daemon.cli("move", "guest", "R902", "--cluster", "rig", "--reason", "theirs", "--yes")
    becomes(lambda: used(daemon, "guest"), 80 * 168)
    daemon.cli("audit")
    daemon.cli(*reconcile)


def test_a_live_reservation_pays_only_while_the_setting_is_on(cluster, start):
    def run_inside(pays):
        number = cluster.sbatch("vision", "-p", "gpu", "--reservation=live", script="sleep 1")
        seconds = int(cluster.wait(number)[0]["ElapsedRaw"])
        eventually(lambda: [run["hold"] for run in daemon.items("/v1/runs", job=str(number))] == [None])
        run, = daemon.items("/v1/runs", job=str(number))
        assert [charge["amount"] for charge in run["charges"]] == [str(seconds)] * pays
        return seconds

    cluster.add_account("vision")
    daemon = start(tariff=TARIFF)
    eventually(lambda: cluster.run("scontrol", "create", "reservation", "reservationname=live",
                                   "accounts=vision",
                                   "nodes=gpu1", "starttime=now", "duration=60"))
    before = run_inside(pays=True)
    daemon = start(daemon, tariff=TARIFF, charge_reservations="on")
    cluster.run("scontrol", "update", "reservationname=live", f"users={cluster.user}")  # begins a new row
    run_inside(pays=False)
    daemon = start(daemon, tariff=TARIFF)
    after = run_inside(pays=True)
    cluster.run("scontrol", "delete", "reservationname=live")

    (on, off), = daemon.sql("SELECT start_at, end_at FROM reservation_periods")
    becomes(lambda: (used(daemon, "vision"), used(daemon, "vision", "gpu")),
            (before + after + 64 * (off - on), 6 * (off - on)))
    assert reservations(daemon)["live"]["end"] == f"{datetime.fromtimestamp(off, timezone.utc):%FT%TZ}"
    daemon.cli("audit")


def test_the_manuals_recipes_run(start_allotd, tmp_path):
    daemon = start_allotd(tariff=(ROOT / "contrib" / "sites" / "rorqual.tariff").read_text())
    daemon.post("/v1/accounts", {"account": "physics"})
    for page, title in [("tree", "A new project in Slurm"), ("enforcement", "Fair-share from grants"),
                        ("billing", "Reservations")]:
        text = (ROOT / "docs" / f"{page}.md").read_text()
        run_examples(daemon, text.split(f"\n## {title}\n")[1].split("\n## ")[0], tmp_path)
