"""The recipes of docs/tree.md for a PI, a course, a free tier and a condo lab, on a real Slurm."""
import re
from types import SimpleNamespace

import pytest

from rig import ROOT, Job, day, enforcement, eventually
from rig.enforcement import await_controller, await_queue, limits, standing
from test_manual import blocks, run_examples

cluster = enforcement.cluster

RECIPES = {part.partition("\n")[0]: part for part in (ROOT / "docs/tree.md").read_text().split("\n## ")}


@pytest.fixture(scope="module")
def centre(cluster, start_module_allotd):
    daemon = start_module_allotd(slurm=cluster, tariff=blocks(RECIPES["A condo lab"], "tariff")[0],
                                 managers_can_edit="on",
                                 clusters={"rig": {"enforce": "on", "provision": "on"}, "files": {}})
    eventually(lambda: (seen := standing(daemon))["checked_at"] and not seen["backfilling"])
    yield daemon
    daemon.stop()
    cluster.cancel_all()


def use(daemon, account, user, hours, on=None):
    """In one second of a day, by default today."""
    job = Job(account, user, cpus=hours * 3600, hours=1 / 3600, end=f"{on or day(0)}T00:00:01")
    daemon.upload(job, cluster="files")


def await_stop(cluster, account, user=""):
    """Gives the limits, once the controller has them."""
    eventually(lambda: cluster.sacctmgr("list", "association", f"account={account}"))
    found = eventually(lambda: limits(cluster, account, user))
    await_controller(cluster, account, "GrpJobs=0(" if "GrpJobs" in found else "billing=0(")
    return found


def await_run(cluster, job):
    await_queue(cluster, job, "RUNNING")


def submit(cluster, account, partition="shared"):
    eventually(lambda: cluster.sacctmgr("list", "association", f"account={account}", f"user={cluster.user}"))
    return cluster.sbatch(account, "-p", partition, "--time=5", script="sleep 300")


def make_sub_project(cluster, centre, parent, folder):
    """As the recipe's PI, for the one student who can submit jobs here."""
    centre.cli("member", "add", parent, "ada", "--role=manager")
    ada = SimpleNamespace(url=centre.url, admin_token=centre.token("user", f"ada-{parent}", user="ada"))
    run_examples(ada, re.sub(r" bo\b", f" {cluster.user}", RECIPES["A PI"]).replace("optics", parent), folder)


def test_a_pi(cluster, centre, tmp_path):
    cluster.add_account("optics")
    centre.grant("optics", 9000)
    make_sub_project(cluster, centre, "optics", tmp_path)
    await_run(cluster, submit(cluster, "optics-bo"))
    parents = cluster.sacctmgr("list", "association", "account=optics-bo", "format=parentname")
    assert parents.split() == ["optics"]
    use(centre, "optics-bo", cluster.user, 5000)
    await_stop(cluster, "optics-bo")
    await_queue(cluster, submit(cluster, "optics-bo"), "AssocGrp")
    await_run(cluster, submit(cluster, "optics"))
    assert float(centre.pool("optics")["remaining"]) == pytest.approx(4000, abs=1)


def test_a_course(cluster, centre, tmp_path):
    (tmp_path / "students.csv").write_text("user\n" + "".join(f"student{n}\n" for n in range(80)))
    run_examples(centre, RECIPES["A course"], tmp_path)
    centre.cli("member", "add", "phy101", cluster.user, "--yes")
    caps = {cap["user"]: cap["cap"] for cap in centre.items("/v1/accounts/phy101/caps")}
    assert len(caps) == 82 and set(caps.values()) == {"500"}
    await_run(cluster, submit(cluster, "phy101"))
    use(centre, "phy101", "student7", 499)
    use(centre, "phy101", cluster.user, 500)
    await_stop(cluster, "phy101", cluster.user)
    await_queue(cluster, submit(cluster, "phy101"), "AssocGrp")
    assert limits(cluster, "phy101", "student7") == limits(cluster, "phy101") == {}


def test_a_free_tier(cluster, centre, tmp_path):
    cluster.add_account("free", [cluster.user, "eve"])
    run_examples(centre, RECIPES["A free tier"], tmp_path)
    use(centre, "free", cluster.user, 1000, on=day(-31))
    use(centre, "free", "eve", 1000)
    await_stop(cluster, "free", "eve")
    await_run(cluster, submit(cluster, "free"))
    use(centre, "free", cluster.user, 1000)
    await_stop(cluster, "free", cluster.user)


def test_a_condo_lab(cluster, centre, tmp_path):
    cluster.add_account("lab")
    run_examples(centre, RECIPES["A condo lab"], tmp_path)
    make_sub_project(cluster, centre, "lab", tmp_path)
    eventually(lambda: cluster.sacctmgr("list", "account", "lab-bo"))
    cluster.run("scontrol", "update", "PartitionName=condo", "AllowAccounts=lab,lab-bo")
    use(centre, "lab", cluster.user, 20000)
    for account in "lab", "lab-bo":
        assert await_stop(cluster, account) == {"GrpTRES": "billing=0"}
        await_queue(cluster, submit(cluster, account), "AssocGrpBilling")
        await_run(cluster, submit(cluster, account, "condo"))
