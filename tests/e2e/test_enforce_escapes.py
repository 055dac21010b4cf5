"""Enforcement on a real Slurm: the ways around a stop, their alarms, and the submit hook."""
import os
import random
import time

import pytest
from rig import Job, enforcement, eventually
from rig.enforcement import (COORDINATOR, add_accounts, alarms, as_coordinator, await_controller, await_queue,
                             await_steps, cpu_tariff, journal, limits, set_by_hand, spend, standing, steps)

cluster, enforce = enforcement.cluster, enforcement.enforce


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


def test_a_job_that_started_under_a_stop_and_has_ended_raises_the_alarm(cluster, enforce):
    add_accounts(cluster, "brief", "earlier")
    daemon = enforce()
    for account in "brief", "earlier":
        spend(daemon, account, 100)
    await_steps(daemon, ("brief", "GrpJobs", "in_force"), ("earlier", "GrpJobs", "in_force"))

    def alarm_after_more_jobs():
        now = int(time.time())
        daemon.upload(Job("earlier", end=now), Job("brief", start=now - 1, end=now))
        return standing(daemon)["last_error"]

    alarm = eventually(alarm_after_more_jobs, pause_s=0.5)
    assert "brief: jobs have started despite the stop" in alarm and "earlier" not in alarm


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as a coordinator")
def test_a_job_that_slips_through_a_cleared_limit_raises_the_alarm(cluster, enforce):
    cluster.add_account("sly", users=[cluster.user, COORDINATOR])
    cluster.add_account("sly-lab", parent="sly")
    cluster.sacctmgr("add", "coordinator", "account=sly", f"names={COORDINATOR}")
    daemon = enforce()
    spend(daemon, "sly-lab", 100)
    await_steps(daemon, ("sly-lab", "GrpJobs", "in_force"))
    stopped_at = time.time()
    daemon.stop()
    eventually(lambda: time.time() > stopped_at + 2)  # a start within one poll of the stop is excused
    as_coordinator(cluster, "modify", "account", "sly-lab", "set", "GrpJobs=-1")
    await_queue(cluster, cluster.sbatch("sly-lab", script="sleep 300"), "RUNNING")

    daemon.start()
    eventually(lambda: all(alarms(daemon).values()))
    assert "sly-lab: jobs have started despite the stop" in standing(daemon)["last_error"]
    assert limits(cluster, "sly-lab") == {"GrpJobs": "0"}
    daemon.grant("sly-lab", 100)
    eventually(lambda: standing(daemon)["last_error"] is None)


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
    eventually(lambda: not any(notes().values()))
    assert "QOS" not in (standing(daemon)["last_error"] or "")
    daemon.cli("enforce", "release", "--all")


def test_a_slurm_conf_that_ignores_limits_is_reported_until_it_is_fixed(cluster, enforce, tmp_path):
    conf = tmp_path / "slurm.conf"
    conf.write_text(cluster.conf.read_text().replace("associations,limits,qos", "associations,qos"))
    daemon = enforce("dry-run", source="slurmdbd", slurm_conf=conf)
    assert "add limits to AccountingStorageEnforce" in standing(daemon)["last_error"]
    assert 'allot_cluster_enforcement_failing{cluster="rig"} 1' in daemon.get("/metrics")
    conf.write_text(cluster.conf.read_text().replace("associations,limits,qos", "safe"))
    eventually(lambda: standing(daemon)["last_error"] is None)
