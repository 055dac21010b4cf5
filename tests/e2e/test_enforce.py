"""Enforcement on a real Slurm: limits, the jobs that they hold back, and the submit hook."""
import time
from pathlib import Path

import pytest
from rig import Job, Slurm, day, eventually
from rig.process import BUILD
from rig.props import Hook, Midnight

SOURCE = Path(__file__).parents[2]
SITE_TARIFF = SOURCE / "contrib" / "sites" / "rorqual.tariff"
FIELDS = ("GrpJobs", "GrpTRES", "Fairshare")


@pytest.fixture(scope="module")
def cluster(scratch):
    """A Slurm of its own, since the submit hook and a policy for ungranted pools reach every account."""
    folder = scratch / "enforced"
    folder.mkdir()
    script = (SOURCE / "contrib" / "job_submit.lua").read_text()
    (folder / "job_submit.lua").write_text(script.replace("/var/lib/allot-submit", str(folder)))
    with Slurm(folder, conf="JobSubmitPlugins=lua") as slurm:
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


def test_a_slurm_conf_that_ignores_limits_is_reported_until_it_is_mended(cluster, enforce, tmp_path):
    conf = tmp_path / "slurm.conf"
    conf.write_text(cluster.conf.read_text().replace("associations,limits,qos", "associations,qos"))
    daemon = enforce("dry-run", slurm_conf=conf)
    assert "add limits to AccountingStorageEnforce" in standing(daemon)["last_error"]
    assert 'allot_cluster_enforcement_failing{cluster="rig"} 1' in daemon.get("/metrics")
    conf.write_text(cluster.conf.read_text().replace("associations,limits,qos", "safe"))
    eventually(lambda: standing(daemon)["last_error"] is None)
