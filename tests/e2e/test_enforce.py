"""Enforcement on a real Slurm: limits, the jobs that they hold back, and their release."""
import time

import pytest
from rig import ROOT, Job, day, enforcement, eventually
from rig.enforcement import (add_accounts, alarms, await_controller, await_passes, await_queue, await_steps,
                             cpu_tariff, journal, limits, set_by_hand, spend, standing)
from rig.process import BUILD, run
from rig.props import Hook, Midnight

SITE_TARIFF = ROOT / "contrib" / "sites" / "rorqual.tariff"

cluster, enforce = enforcement.cluster, enforcement.enforce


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
    assert limits(cluster, "viasacct") == {}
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
