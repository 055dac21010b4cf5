"""Enforcement on a real Slurm: limits, the jobs that they hold back, and the submit hook."""
import os
import random
import time
from pathlib import Path

import pytest
from rig import Job, Slurm, day, eventually
from rig.process import BUILD, run
from rig.props import Hook, Midnight

SOURCE = Path(__file__).parents[2]
SITE_TARIFF = SOURCE / "contrib" / "sites" / "rorqual.tariff"
FIELDS = ("GrpJobs", "GrpTRES", "Fairshare")
COORDINATOR = "daemon"  # any user of the host who is no admin
CONF = """JobSubmitPlugins=lua
PriorityWeightFairshare=1000
PartitionName=condo Nodes=cpu2 AllowAccounts=lab TRESBillingWeights="CPU=0"
"""


def cpu_tariff(*lines):
    return "\n".join(['resource cpu "hours"', *lines, "charge cpu = cpus * hours"])


@pytest.fixture(scope="module")
def cluster(scratch):
    """A Slurm of its own, since the submit hook and a policy for ungranted pools reach every account."""
    folder = scratch / "enforced"
    folder.mkdir()
    script = (SOURCE / "contrib" / "job_submit.lua").read_text()
    (folder / "job_submit.lua").write_text(script.replace("/var/lib/allot-submit", str(folder)))
    with Slurm(folder, conf=CONF) as slurm:
        yield slurm


@pytest.fixture
def enforce(cluster, start_module_allotd):
    """Starts an allotd that has finished its backfill."""
    daemons = []

    def start(mode="on", more="", tariff=None, **settings):
        daemons.append(start_module_allotd(slurm=cluster, tariff=tariff, more=more,
                                           clusters={"rig": {"enforce": mode, **settings}}))
        eventually(lambda: (seen := standing(daemons[-1]))["checked_at"] and not seen["backfilling"])
        return daemons[-1]

    yield start
    for daemon in daemons:
        daemon.stop()
    cluster.cancel_all()


def add_accounts(slurm, *accounts):
    slurm.add_account(",".join(accounts))


def standing(daemon):
    return daemon.get("/v1/enforcement", cluster="rig")["items"][0]


def steps(daemon, **filters):
    return {(step["slurm_account"], step["limit"], step["status"])
            for step in daemon.items("/v1/enforcement/steps", **filters)}


def await_steps(daemon, *expected, **filters):
    def check():
        assert steps(daemon, **filters) == set(expected), standing(daemon)
        return True
    eventually(check)


def limits(slurm, account, user="", partition=""):
    """Those that differ from a new association's."""
    rows = slurm.sacctmgr("list", "association", f"account={account}", "woplimits",
                          "format=user,partition," + ",".join(FIELDS))
    row, = (line.split("|")[2:] for line in rows.splitlines() if line.startswith(f"{user}|{partition}|"))
    return {name: value for name, value, usual in zip(FIELDS, row, ("", "", "1")) if value != usual}


def set_by_hand(slurm, account, *settings):
    slurm.sacctmgr("modify", "account", account, "set", *settings)


def spend(daemon, account, amount, resource="cpu"):
    daemon.grant(account, 100, resource)
    daemon.post(f"/v1/accounts/{account}/pools/{resource}/charges",
                {"amount": str(amount), "on": "2026-06-01", "reason": "test"})


def await_queue(slurm, job, state):
    eventually(lambda: state in slurm.run("squeue", "-h", "-j", job, "-o", "%T %r"))


def await_controller(slurm, account, text):
    command = ["scontrol", "show", "assoc_mgr", f"accounts={account}", "flags=assoc"]
    eventually(lambda: text in slurm.run(*command))


def alarms(daemon):
    """Each way in which an admin learns that enforcement needs attention."""
    return {"status": daemon.cli("status", status=None).returncode == 1,
            "metric": 'allot_cluster_enforcement_failing{cluster="rig"} 1' in daemon.get("/metrics"),
            "event": bool(daemon.items("/v1/events", kind="enforcement_failing"))}


def as_coordinator(slurm, *arguments):
    run("sacctmgr", "--immediate", *arguments, env=slurm.env, cwd="/", user=COORDINATOR, group=COORDINATOR,
        extra_groups=[])


def journal(daemon, *kinds):
    entries = sorted(daemon.items("/v1/entries"), key=lambda entry: entry["id"])
    return [(entry["kind"], entry["detail"]["from"], entry["detail"]["to"]) for entry in entries
            if entry["kind"] in kinds]


def test_new_jobs_wait_running_ones_finish_and_a_grant_puts_the_old_limit_back(cluster, enforce):
    add_accounts(cluster, "spent", "gpuless", "ungranted")
    set_by_hand(cluster, "spent", "GrpJobs=7")
    set_by_hand(cluster, "gpuless", "GrpTRES=cpu=50")
    daemon = enforce()
    daemon.grant("spent", "0.0001")
    spend(daemon, "gpuless", 100, "gpu")
    running = cluster.sbatch("spent", script="sleep 300")
    await_queue(cluster, running, "RUNNING")
    cluster.sbatch("spent")
    cluster.sbatch("ungranted")
    await_steps(daemon, ("spent", "GrpJobs", "in_force"), ("gpuless", "gres/gpu", "in_force"))
    await_controller(cluster, "spent", "GrpJobs=0")

    held = cluster.sbatch("spent", script="sleep 300")
    held_gpu = cluster.sbatch("gpuless", "-p", "gpu", "--gres=gpu:h100:1", script="sleep 300")
    await_queue(cluster, cluster.sbatch("gpuless", script="sleep 300"), "RUNNING")
    await_queue(cluster, held, "AssocGrpJobsLimit")
    await_queue(cluster, held_gpu, "AssocGrpGRES")
    await_queue(cluster, running, "RUNNING")
    assert limits(cluster, "ungranted") == {}
    assert "GrpJobs=0" in daemon.cli("enforce", "status", "spent").stdout

    daemon.grant("spent", 1000)
    daemon.grant("gpuless", 1000, "gpu")
    await_steps(daemon)
    assert limits(cluster, "spent") == {"GrpJobs": "7"}
    assert limits(cluster, "gpuless") == {"GrpTRES": "cpu=50"}
    cluster.sbatch("ungranted")  # has Slurm look at its queue now
    await_queue(cluster, held, "RUNNING")
    assert set(journal(daemon, "stop", "release")) == {
        ("stop", 7, 0), ("stop", None, 0), ("release", 0, 7), ("release", 0, None)}


def test_a_gpu_job_empties_its_pool_the_stop_holds_and_a_grant_releases_it(cluster, enforce):
    gpu_job = ("-p", "gpu", "--gres=gpu:h100:2")
    add_accounts(cluster, "vision")
    daemon = enforce(tariff=cpu_tariff('resource gpu "GPU seconds"', "charge gpu = gpus * seconds"))
    daemon.grant("vision", 1, "gpu")
    ran, = cluster.wait(cluster.sbatch("vision", *gpu_job, script="sleep 2"))
    eventually(lambda: daemon.pool("vision", "gpu")["used"] == str(2 * int(ran["ElapsedRaw"])))
    await_steps(daemon, ("vision", "gres/gpu", "in_force"))
    await_controller(cluster, "vision", "gres/gpu=0(")
    waiting = cluster.sbatch("vision", *gpu_job, script="sleep 300")
    await_queue(cluster, cluster.sbatch("vision", script="sleep 300"), "RUNNING")
    await_queue(cluster, waiting, "AssocGrpGRES")

    daemon.grant("vision", 100000, "gpu")
    await_steps(daemon)
    assert limits(cluster, "vision") == {}
    await_queue(cluster, waiting, "RUNNING")
    assert [event["account"] for event in daemon.items("/v1/events", kind="stopped")] == ["vision"]
    assert not any(alarms(daemon).values())


def test_running_jobs_stop_a_pool_before_they_end_and_the_stop_outlasts_them(cluster, enforce):
    add_accounts(cluster, "hasty")
    daemon = enforce(tariff='resource cpu "core seconds"\ncharge cpu = cpus * seconds')
    daemon.grant("hasty", 10)
    job = cluster.sbatch("hasty", "-c40", "-t10", script="sleep 300")
    await_steps(daemon, ("hasty", "GrpJobs", "in_force"))
    assert daemon.pool("hasty")["used"] == "0"
    cluster.run("scancel", job)
    eventually(lambda: daemon.pool("hasty")["state"] == "exhausted")
    await_passes(daemon)
    assert journal(daemon, "stop", "release") == [("stop", None, 0)]


def test_a_tariff_that_looks_at_size_or_time_does_not_hide_the_paying_jobs(cluster, enforce):
    rules = {"short": "limit_hours <= 1", "narrow": "cpus <= 2", "middle": "(cpus < 60 or cpus > 70)"}
    add_accounts(cluster, *rules)
    daemon = enforce(tariff=cpu_tariff(*(f'free when account == "{name}" and {rule}'
                                         for name, rule in rules.items())))
    for account in rules:
        daemon.upload(Job(account, cpus=64, hours=20, limit_hours=24))
        daemon.grant(account, 10)
    daemon.upload(Job("short", limit_hours=1), Job("narrow"))
    await_steps(daemon, *((account, "GrpJobs", "in_force") for account in rules))
    assert not any(alarms(daemon).values())


def test_a_condo_lab_is_stopped_on_billing_and_keeps_its_own_nodes(cluster, enforce):
    add_accounts(cluster, "lab", "tenant")
    daemon = enforce(tariff=cpu_tariff('free when partition == "condo"'),
                     submit_file=cluster.folder / "stopped")
    cluster.wait(cluster.sbatch("lab", "-p", "condo"))
    for account in ("lab", "tenant"):
        spend(daemon, account, 118)
    await_steps(daemon, ("lab", "billing", "in_force"), ("tenant", "GrpJobs", "in_force"))
    await_controller(cluster, "lab", "billing=0(")
    waiting = [cluster.sbatch("lab", "-p", partition) for partition in ("shared", "small")]
    await_queue(cluster, cluster.sbatch("lab", "-p", "condo", script="sleep 300"), "RUNNING")
    for job in waiting:
        await_queue(cluster, job, "AssocGrpBilling")
    daemon.grant("lab", 100)
    await_steps(daemon, account="lab")
    assert limits(cluster, "lab") == {}
    daemon.stop()
    (cluster.folder / "stopped").unlink()


def test_only_an_admin_lifts_a_stop_in_force(cluster, enforce):
    stopped = ("pi", "again", "bystander", "byadmin")
    add_accounts(cluster, *stopped, "scavenging")
    cluster.sacctmgr("add", "qos", "scavenger")
    cluster.sacctmgr("modify", "user", cluster.user, "where", "account=scavenging", "set", "qos+=scavenger")
    cluster.sacctmgr("modify", "user", cluster.user, "set", "DefaultAccount=scavenging")
    daemon = enforce(tariff=cpu_tariff('free when qos == "scavenger"'))
    for account in stopped:
        spend(daemon, account, 100)
    in_force = [(account, "GrpJobs", "in_force") for account in stopped]
    await_steps(daemon, *in_force)

    daemon.upload(Job("scavenging", qos="scavenger"))
    cluster.add_account("pupil", users=[], parent="pi")
    daemon.stop()
    cluster.sacctmgr("delete", "account", "again")
    add_accounts(cluster, "again")
    set_by_hand(cluster, "again", "Fairshare=5")
    daemon.start()
    eventually(lambda: limits(cluster, "again") == {"GrpJobs": "0", "Fairshare": "5"})
    await_steps(daemon, *in_force)
    assert not any(alarms(daemon).values())

    set_by_hand(cluster, "byadmin", "GrpJobs=-1")
    daemon.grant("pupil", 100)
    await_steps(daemon, *in_force[:3], ("byadmin", "GrpJobs", "overridden"))
    eventually(lambda: "sub-account pupil" in daemon.cli("enforce", "status", "pi").stdout)
    assert all(alarms(daemon).values())
    assert (limits(cluster, "pi"), limits(cluster, "byadmin")) == ({"GrpJobs": "0"}, {})
    assert journal(daemon, "release") == []
    assert len(daemon.items("/v1/events", kind="stopped")) == len(stopped)


def test_each_stop_that_is_not_applied_raises_the_alarm_until_it_ends(cluster, enforce):
    add_accounts(cluster, "mixed", "unweighted")
    daemon = enforce(tariff=cpu_tariff('free when partition == "small"'), more="""
        [policy by priority]
        accounts = unweighted
        priority_limit = Priority
        lower_priority_at = 100%
        stop_at = never
        """)
    daemon.upload(Job("mixed", partition="small", tres={"billing": 1}))
    cases = {"mixed": ("mixed", "GrpJobs", "blocked"), "mistyped": (None, None, "unmatched"),
             "unweighted": ("unweighted", "Priority", "no_effect")}
    for count, (account, step) in enumerate(cases.items(), 1):
        spend(daemon, account, 100)
        await_steps(daemon, step)
        assert all(alarms(daemon).values()) and account in daemon.cli("status", status=1).stdout
        assert account in daemon.items("/v1/events", kind="enforcement_failing")[count - 1]["message"]
        daemon.grant(account, 100)
        await_steps(daemon)
        assert alarms(daemon) == {"status": False, "metric": False, "event": True}


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as a coordinator")
@pytest.mark.parametrize("seed", [1, 2])
def test_whatever_users_and_coordinators_do_paying_jobs_wait_or_an_alarm_is_up(cluster, enforce, seed):
    """slurmctld is the judge: it is given a paying job for each empty pool after every round."""
    rng = random.Random(seed)
    top, free_qos = f"faculty{seed}", f"free{seed}"
    accounts = [f"{top}-{number}" for number in range(3)]
    cluster.add_account(top, users=[cluster.user, COORDINATOR])
    cluster.add_account(",".join(accounts), parent=top)
    cluster.sacctmgr("add", "coordinator", f"account={top}", f"names={COORDINATOR}")
    cluster.sacctmgr("add", "qos", free_qos)
    set_by_hand(cluster, top, f"qos+={free_qos}")
    daemon = enforce(tariff=cpu_tariff(f'free when qos == "{free_qos}" or partition == "small" or cpus <= 2'))
    for account in accounts:
        daemon.grant(account, 100)

    def add_again(account):
        cluster.cancel_all()
        eventually(lambda: cluster.sacctmgr("delete", "account", account))
        as_coordinator(cluster, "add", "account", account, f"parent={top}")
        as_coordinator(cluster, "add", "user", cluster.user, f"account={account}")

    def add_sub_account(account):
        as_coordinator(cluster, "add", "account", f"{account}-{rng.randrange(10**9)}", f"parent={account}")
        parents.add(account)

    def raise_limit(account):
        try:
            as_coordinator(cluster, "modify", "account", account, "set", f"GrpJobs={rng.choice([-1, 50])}")
        except AssertionError as refusal:  # a current Slurm lets a coordinator only clear a limit
            assert "can not increase" in str(refusal) or "Nothing modified" in str(refusal)

    def run_free_job(account):
        daemon.upload(Job(account, **rng.choice([{"qos": free_qos}, {"partition": "small"}, {"cpus": 2}])))

    def is_held_back(account):
        job = cluster.sbatch(account, "-c4", script="sleep 300")

        def outcome():
            state = cluster.run("squeue", "-h", "-j", job, "-o", "%T %r")
            return ("RUNNING" in state or "AssocGrp" in state) and state
        state = eventually(outcome)
        cluster.run("scancel", job)
        return "AssocGrp" in state

    def is_reported(account):
        statuses = {status for _, _, status in steps(daemon, account=account)}
        return "blocked" in statuses and all(alarms(daemon).values())

    empty, held_back, parents = [], set(), set()
    for newly_empty in accounts:
        daemon.upload(Job(newly_empty, cpus=4, hours=30))
        empty.append(newly_empty)
        for _ in range(4):
            account = rng.choice(accounts)
            acts = [add_sub_account, raise_limit, run_free_job] + [add_again] * (account not in parents)
            rng.choice(acts)(account)
        for account in empty:
            eventually(lambda: is_held_back(account) or is_reported(account), pause_s=0.5)
            if limits(cluster, account).get("GrpJobs") == "0":
                held_back.add(account)
    assert held_back and journal(daemon, "release", "stop_overridden") == []


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as a coordinator")
def test_a_cap_that_a_coordinator_clears_is_set_again(cluster, enforce):
    cluster.add_account("led", users=["ada", COORDINATOR])
    cluster.sacctmgr("add", "coordinator", "account=led", f"names={COORDINATOR}")
    daemon = enforce()
    daemon.upload(Job("led", "ada", cpus=10))
    eventually(lambda: daemon.cli("member", "cap", "led", "ada", "cpu", "5"))
    await_steps(daemon, ("led", "GrpJobs", "in_force"))
    as_coordinator(cluster, "modify", "user", "ada", "where", "account=led", "set", "GrpJobs=-1")
    eventually(lambda: journal(daemon, "stop", "stop_overridden") == [("stop", None, 0)] * 2)
    assert limits(cluster, "led", "ada") == {"GrpJobs": "0"}


def test_limits_in_minutes_that_remain_are_named(cluster, enforce):
    add_accounts(cluster, "legacy")
    cluster.add_account("heir", parent="legacy")
    set_by_hand(cluster, "legacy", "GrpTRESMins=cpu=6000")

    def warnings(account):
        job = {"cluster": "rig", "account": account, "partition": "shared", "nodes": 1, "cpus": 1,
               "mem_gib": "1", "limit_hours": "1"}
        return [text for text in daemon.post("/v1/quotes", job)["warnings"] if "GrpTRESMins" in text]

    daemon = enforce("dry-run")
    assert "legacy (cpu=6000)" in daemon.cli("enforce", "status").stdout
    assert "legacy (cpu=6000)" in run(daemon.program, "--config", daemon.config, "--check")
    assert warnings("legacy") and warnings("heir") and not warnings("vision")
    set_by_hand(cluster, "legacy", "GrpTRESMins=cpu=-1")
    eventually(lambda: not warnings("heir"))
    set_by_hand(cluster, "heir", "GrpTRESMins=cpu=7000")
    daemon.clusters["rig"]["enforce"] = "off"
    daemon.restart()
    eventually(lambda: warnings("heir"))
    assert not warnings("legacy")


def test_a_dry_run_lists_what_on_does_and_release_undoes_only_what_allot_set(cluster, enforce):
    add_accounts(cluster, "duo_cpu", "duo_gpu", "pair_cpu", "pair_gpu")
    add_accounts(cluster, "both", "parent", "manual", "lifted", "slow")
    cluster.add_account("child", parent="parent")
    set_by_hand(cluster, "manual", "GrpJobs=0")
    set_by_hand(cluster, "slow", "Fairshare=40")
    daemon = enforce("dry-run", tariff=SITE_TARIFF, confirm_percent=100, more="""
        [policy by halves]
        accounts = slow
        lower_priority_at = 100%
        stop_at = 125%
        catch_other_jobs = on
        [policy whole accounts]
        accounts = parent, manual, lifted
        catch_other_jobs = on
        """)
    for account in ("duo", "both", "parent", "manual", "lifted", "slow", "elsewhere"):
        spend(daemon, account, 110, "rorqual_cpu")
    spend(daemon, "pair", 110, "rorqual_rgu")
    daemon.grant("child", 100, "rorqual_cpu")
    due = [("pair_gpu", "gres/gpu"), ("duo_cpu", "GrpJobs"), ("lifted", "GrpJobs"), ("slow", "Fairshare")]
    others = [("both", "GrpJobs", "blocked"), ("parent", "GrpJobs", "blocked"),
              ("manual", "GrpJobs", "set_by_hand"), (None, None, "unmatched")]
    await_steps(daemon, *others, *((*each, "to_set") for each in due))
    assert "would also catch the sub-account child" in daemon.cli("enforce", "status").stdout
    assert limits(cluster, "duo_cpu") == {}

    daemon.clusters["rig"]["enforce"] = "on"
    await_steps(daemon.restart(), *others, *((*each, "in_force") for each in due))
    assert [limits(cluster, name) for name in ("duo_cpu", "duo_gpu", "both", "parent", "slow")] == [
        {"GrpJobs": "0"}, {}, {}, {}, {"Fairshare": "0"}]
    set_by_hand(cluster, "lifted", "GrpJobs=2")
    await_steps(daemon, ("lifted", "GrpJobs", "overridden"), account="lifted")

    assert daemon.cli("enforce", "release", "--all", "--json").json()["items"][0]["result"] == {"released": 3}
    await_steps(daemon, ("duo_cpu", "GrpJobs", "to_set"), account="duo")
    assert [limits(cluster, name) for name in ("duo_cpu", "manual", "lifted", "slow")] == [
        {}, {"GrpJobs": "0"}, {"GrpJobs": "2"}, {"Fairshare": "40"}]
    assert "no longer paused" in daemon.cli("enforce", "confirm").stdout
    await_steps(daemon, ("duo_cpu", "GrpJobs", "in_force"), account="duo")

    daemon.clusters["rig"]["enforce"] = "off"
    await_steps(daemon.restart(), ("duo_cpu", "GrpJobs", "to_restore"), account="duo")
    assert limits(cluster, "duo_cpu") == {"GrpJobs": "0"}
    daemon.cli("enforce", "release", "--all")
    assert (limits(cluster, "duo_cpu"), limits(cluster, "lifted")) == ({}, {"GrpJobs": "2"})


def test_new_year_changes_nothing_in_slurm_until_it_is_confirmed(cluster, start_module_allotd, tmp_path):
    lapsing = [f"lapsing{number}" for number in range(6)]
    add_accounts(cluster, *lapsing, "renewed")
    midnight = Midnight(tmp_path)
    daemon = start_module_allotd(slurm=cluster, clusters={"rig": {"enforce": "on"}}, **midnight.settings)
    for account in lapsing:
        daemon.grant(account, 100, starts="2020-01-01", ends=str(midnight.eve))
    daemon.grant("renewed", 100, starts=str(midnight.new_year))
    daemon.grant("renewed", 1, starts="2020-01-01", ends=str(midnight.eve))
    daemon.post("/v1/accounts/renewed/pools/cpu/charges",
                {"amount": "2", "on": "2020-06-01", "reason": "test"})
    await_steps(daemon, ("renewed", "GrpJobs", "in_force"))

    midnight.come_in(2)
    await_steps(daemon.restart(), *((account, "GrpJobs", "unconfirmed") for account in lapsing))
    assert limits(cluster, "renewed") == limits(cluster, lapsing[0]) == {}
    daemon.cli("enforce", "confirm")
    await_steps(daemon, *((account, "GrpJobs", "in_force") for account in lapsing))
    assert limits(cluster, lapsing[0]) == {"GrpJobs": "0"}
    daemon.cli("enforce", "release", "--all")
    daemon.stop()


def test_a_cluster_read_through_sacct_is_stopped_by_its_hook(cluster, enforce, tmp_path):
    add_accounts(cluster, "viasacct")
    hook = Hook(tmp_path)
    daemon = enforce(source="sacct", since=day(-1), **hook.settings)
    daemon.grant("viasacct", "0.0001")
    cluster.sbatch("viasacct")
    assert [(told["account"], told["state"]) for told in hook.await_told(1)] == [("viasacct", "stopped")]
    daemon.grant("viasacct", 10)
    assert hook.await_told(2)[1]["state"] == "running"
    assert limits(cluster, "viasacct") == {}


def test_a_cap_stops_one_member_and_restores_each_partition(cluster, enforce):
    cluster.add_account("capped", users=["bob"])
    cluster.sacctmgr("add", "user", "ada", "account=capped")
    cluster.sacctmgr("add", "user", "ada", "account=capped", "partition=gpu", "GrpJobs=3")
    cluster.load([Job("capped", "ada", cpus=10), Job("capped", "ada", cpus=50, end="2025-06-01T12:00")])
    daemon = enforce()
    daemon.grant("capped", 100)

    def cap(hours):
        daemon.sql("""delete from member_caps;
                      insert into member_caps select a.id, u.id, r.id, %s * 3600000
                      from accounts a, users u, resources r
                      where (a.name, u.name, r.name) = ('capped', 'ada', 'cpu');
                      update accounts set version = version + 1""", hours)

    def all_limits():
        return [limits(cluster, "capped", *whose) for whose in (["ada"], ["ada", "gpu"], ["bob"], [])]

    cap(10)
    eventually(lambda: all_limits() == [{"GrpJobs": "0"}, {"GrpJobs": "0"}, {}, {}])
    await_steps(daemon, ("capped", "GrpJobs", "in_force"))
    assert {step["user"] for step in daemon.items("/v1/enforcement/steps")} == {"ada"}
    cap(11)
    await_steps(daemon)
    assert all_limits() == [{}, {"GrpJobs": "3"}, {}, {}]


@pytest.fixture
def faulty_helper(tmp_path):
    """allot-slurm, unless a file beside it asks for a fault. It logs each request."""
    script = tmp_path / "helper"
    script.write_text(f"""#!/bin/sh
        cd "$(dirname "$0")" && request=$(cat) && echo "$request" >> requests
        case "$request" in
        *set_limits*) [ ! -e refuse ] || {{ echo "slurmdbd says no" >&2; exit 1; }} ;;
        *ended*) while [ -e stall ]; do sleep 0.1; done ;;
        esac
        echo "$request" | {BUILD}/daemon/slurm/allot-slurm
        case "$request" in *set_limits*) while [ -e linger ]; do sleep 0.1; done ;; esac
        """)
    script.chmod(0o700)
    return script


def await_passes(daemon):
    for _ in range(2):
        last = standing(daemon)["checked_at"]
        eventually(lambda: standing(daemon)["checked_at"] != last)


def test_a_backfill_a_refusal_and_a_crash_lose_nothing(cluster, start_module_allotd, faulty_helper):
    add_accounts(cluster, "crashed")
    set_by_hand(cluster, "crashed", "GrpJobs=9")
    stall, refuse, linger, requests = map(faulty_helper.with_name, ("stall", "refuse", "linger", "requests"))
    for fault in (stall, refuse, linger):
        fault.touch()
    daemon = start_module_allotd(slurm=cluster, clusters={"rig": {"enforce": "on", "helper": faulty_helper}})
    spend(daemon, "crashed", 100)
    await_steps(daemon, ("crashed", "GrpJobs", "to_set"))
    assert standing(daemon)["backfilling"] and "set_limits" not in requests.read_text()

    stall.unlink()
    eventually(lambda: "slurmdbd says no" in (standing(daemon)["last_error"] or ""))
    refuse.unlink()
    eventually(lambda: limits(cluster, "crashed") == {"GrpJobs": "0"})
    charged = daemon.get("/v1/clusters/rig")["runs"]
    cluster.load([Job("crashed", cluster.user, end=int(time.time()))])
    eventually(lambda: daemon.get("/v1/clusters/rig")["runs"] > charged)
    daemon.kill()
    linger.unlink()

    requests.write_text("")
    await_steps(daemon.start(), ("crashed", "GrpJobs", "in_force"))
    await_passes(daemon)
    assert "set_limits" not in requests.read_text()
    daemon.grant("crashed", 100)
    await_steps(daemon)
    assert limits(cluster, "crashed") == {"GrpJobs": "9"}
    assert journal(daemon, "stop", "release") == [("stop", 9, 0), ("release", 0, 9)]
    daemon.stop()


def test_the_submit_hook_refuses_with_the_balance_and_fails_open(cluster, enforce):
    add_accounts(cluster, "refused", "nogpu", "fine")
    cluster.add_account("foreign", users=["bob"])
    cluster.sacctmgr("modify", "user", cluster.user, "set", "DefaultAccount=refused")
    file = cluster.folder / "stopped"
    daemon = enforce(submit_file=file, more="""
        [policy]
        ask = https://hpc.example.org/100%s
        [policy no grant, no GPU]
        accounts = nogpu
        resources = gpu
        stop_ungranted = on
        """)
    spend(daemon, "refused", 110)
    spend(daemon, "foreign", 110)
    eventually(lambda: file.read_text().count("\n") == 4)
    await_controller(cluster, "refused", "GrpJobs=0")

    def refusal(*command):
        with pytest.raises(AssertionError) as failure:
            cluster.run(*command)
        return str(failure.value)

    def refused(*options):
        return refusal("sbatch", "--output=/dev/null", *options, "--wrap", "true")

    message = "refused has used 110 of its 100 cpu (-10 left). For more, ask https://hpc.example.org/100%s"
    assert message in refused("--account=REFUSED")
    assert message in refused()
    assert "has used" not in refused("--account=foreign")
    for request in ("--gres=gpu:1", "--gres=gpu:h100:1", "--gpus=1", "--gpus-per-node=h100:2"):
        assert "nogpu has no gpu grant" in refused("--account=nogpu", "-p", "gpu", request)
    cluster.sbatch("nogpu", "-p", "gpu", "--gres=gpu:0")
    waiting = cluster.sbatch("fine", "--hold")
    assert "violates accounting" in refusal("scontrol", "update", f"job={waiting}", "account=refused")
    cluster.run("scontrol", "update", f"job={waiting}", "account=nogpu")
    assert "violates accounting" in refusal("scontrol", "update", f"job={waiting}", "gres=gpu:1")

    daemon.stop()
    assert file.stat().st_mode & 0o777 == 0o640
    file.write_text(f"allot {int(time.time()) - 1}\n" + file.read_text().split("\n", 1)[1])
    job = cluster.sbatch("refused")
    await_queue(cluster, job, "AssocGrpJobsLimit")
    file.unlink()
    cluster.sbatch("refused")


def test_a_qos_that_overrides_a_stop_is_reported(cluster, enforce):
    def notes():
        return {step["slurm_account"]: step["note"] for step in daemon.items("/v1/enforcement/steps")}

    add_accounts(cluster, "leaky", "tight")
    cluster.sacctmgr("add", "qos", "roomy", "GrpJobs=50")
    cluster.sacctmgr("modify", "user", cluster.user, "where", "account=leaky", "set", "qos+=roomy")
    daemon = enforce()
    for account in ("leaky", "tight"):
        spend(daemon, account, 100)
    await_steps(daemon, ("leaky", "GrpJobs", "in_force"), ("tight", "GrpJobs", "in_force"))
    await_controller(cluster, "leaky", "GrpJobs=0")
    await_queue(cluster, cluster.sbatch("leaky", script="sleep 300"), "AssocGrpJobsLimit")
    await_queue(cluster, cluster.sbatch("leaky", "--qos=roomy", script="sleep 300"), "RUNNING")
    assert "QOS roomy" in notes()["leaky"] and notes()["tight"] is None
    assert "leaky is not fully stopped" in standing(daemon)["last_error"]
    assert "QOS roomy" in daemon.cli("enforce", "status", status=None).stdout
    assert 'allot_cluster_enforcement_failing{cluster="rig"} 1' in daemon.get("/metrics")
    cluster.run("scontrol", "update", "partition=small", "qos=roomy")
    try:
        eventually(lambda: notes()["tight"])
    finally:
        cluster.run("scontrol", "update", "partition=small", "qos=")
        cluster.sacctmgr("modify", "qos", "roomy", "set", "GrpJobs=-1")
    eventually(lambda: standing(daemon)["last_error"] is None and not any(notes().values()))
    daemon.cli("enforce", "release", "--all")


def test_a_slurm_conf_that_ignores_limits_is_reported_until_it_is_fixed(cluster, enforce, tmp_path):
    conf = tmp_path / "slurm.conf"
    conf.write_text(cluster.conf.read_text().replace("associations,limits,qos", "associations,qos"))
    daemon = enforce("dry-run", slurm_conf=conf)
    assert "add limits to AccountingStorageEnforce" in standing(daemon)["last_error"]
    assert 'allot_cluster_enforcement_failing{cluster="rig"} 1' in daemon.get("/metrics")
    conf.write_text(cluster.conf.read_text().replace("associations,limits,qos", "safe"))
    eventually(lambda: standing(daemon)["last_error"] is None)
