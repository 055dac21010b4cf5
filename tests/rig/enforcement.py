"""Fixtures and helpers for the tests of enforcement on a real Slurm."""
import pytest

from . import ROOT, Slurm, eventually
from .process import run

FIELDS = ("GrpJobs", "GrpTRES", "Fairshare")
COORDINATOR = "daemon"  # any user of the host who is no admin
CONF = """JobSubmitPlugins=lua
PriorityWeightFairshare=1000
PartitionName=condo Nodes=cpu2 AllowAccounts=lab TRESBillingWeights="CPU=0"
"""


def cpu_tariff(*lines):
    return "\n".join(['resource cpu "hours"', *lines, "charge cpu = cpus * hours"])


@pytest.fixture(scope="module")
def cluster(scratch, request):
    """A Slurm of its own, since the submit hook and a policy for ungranted pools reach every account."""
    folder = scratch / request.module.__name__.removeprefix("test_")
    folder.mkdir()
    script = (ROOT / "contrib" / "job_submit.lua").read_text()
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


def await_passes(daemon):
    for _ in range(2):
        last = standing(daemon)["checked_at"]
        eventually(lambda: standing(daemon)["checked_at"] != last)
