"""Each way to Slurm gives the same members, names and partitions, and makes the same changes."""
import shutil
from urllib.parse import quote

import pytest
from rig import enforcement, eventually
from rig.enforcement import COORDINATOR, as_coordinator, await_steps, limits, set_by_hand, spend
from rig.process import PATH
from rig.ssh import ssh_command
from test_associations import roles
from test_slurm_helper import HELPER

cluster, enforce = enforcement.cluster, enforcement.enforce
pytestmark = pytest.mark.parametrize("source", ["slurmdbd", "sacct"])


@pytest.fixture
def over_ssh(cluster, scratch, source):
    """The settings of a cluster on another host, whose key for the helper allows nothing else."""
    with ssh_command(scratch / f"ssh_{source}", forced=source == "slurmdbd" and HELPER) as ssh:
        way = {"sacct": f"{ssh} {shutil.which('sacct', path=PATH)}"} if source == "sacct" else {"helper": ssh}
        yield {"source": source, "munge_socket": cluster.folder / "munge.sock", **way}


def roles_of(daemon, account):
    return roles(daemon, quote(account, safe=""))


def test_members_defaults_names_and_partitions_over_ssh(cluster, over_ssh, enforce, tmp_path, source):
    """With names that a shell would run, that imitate a row of sacctmgr, or that overflow a column."""
    top, user, me = f"top_{source}", f"ann_{source}", cluster.user
    odd = [f"{source}|x|{user}", f"{source} $(touch {tmp_path}/ran) `x`;*", f"{source}{'w' * 100}+"]
    cluster.add_account(top, users=[user])
    for account in odd:
        cluster.add_account(account, users=[me], parent=top)
    cluster.add_account(f"{source}\n1|{top}|{me}|", users=[], parent=top)
    cluster.sacctmgr("add", "coordinator", f"account={top}", f"names={user}")
    cluster.sacctmgr("add", "qos", source)
    set_by_hand(cluster, top, f"qos=normal,{source}", f"defaultqos={source}")
    daemon = enforce("dry-run", allow_set_default=True, **over_ssh)

    eventually(lambda: roles(daemon, top) == {user: "manager"})
    for account in odd:
        assert roles_of(daemon, account) == {me: "member", user: "manager"}
        assert daemon.get(f"/v1/accounts/{quote(account, safe='')}")["parent"] == top
    stored = daemon.sql("SELECT qos, default_qos FROM associations WHERE slurm_account = ANY(%s)", odd)
    assert [(set(qos), default) for qos, default in stored] == [({"normal", source}, source)] * 3

    daemon.cli(odd[1], program="set-default-service", token=None, env={"SLURM_CONF": cluster.conf})
    assert cluster.sacctmgr("list", "user", me, "format=defaultaccount").strip() == odd[1]
    assert not (tmp_path / "ran").exists()

    offered = eventually(lambda: daemon.get("/v1/clusters/rig")["partitions"])
    assert {each["name"] for each in offered} == set(cluster.run("sinfo", "-h", "-o", "%R").split())

    def waits_for_the_partitions():
        daemon.sql("DELETE FROM slurm_facts")
        return enforcement.standing(daemon)["backfilling"]
    eventually(waits_for_the_partitions)


def test_limits_are_set_defended_and_put_back(cluster, enforce, source):
    lab, sized, slowed, taken = (f"{name}_{source}" for name in ("lab", "sized", "slowed", "taken"))
    cluster.add_account(lab, users=[COORDINATOR])
    cluster.add_account(f"{sized},{slowed},{taken}", users=[], parent=lab)
    cluster.sacctmgr("add", "coordinator", f"account={lab}", f"names={COORDINATOR}")
    before = {sized: {"GrpTRES": "gres/gpu=7,mem=1.50G"}, slowed: {"Fairshare": "parent"}}
    set_by_hand(cluster, sized, "GrpTRES=mem=1536,gres/gpu=7")
    set_by_hand(cluster, slowed, "Fairshare=parent")
    policies = (f"[policy a]\naccounts = {sized}\nlimit = mem\ncatch_other_jobs = on\n"
                f"[policy b]\naccounts = {slowed}\nstop_at = never\nlower_priority_at = 100%\n")
    daemon = enforce(more=policies, source=source)
    assert "Munge" in daemon.request("GET", "/v1/me", None).headers["WWW-Authenticate"]
    for account in (sized, slowed, taken):
        spend(daemon, account, 100)
    in_force = [(sized, "mem", "in_force"), (slowed, "Fairshare", "in_force")]
    await_steps(daemon, *in_force, (taken, "GrpJobs", "in_force"))
    assert [limits(cluster, account) for account in (sized, slowed, taken, lab)] == [
        {"GrpTRES": "gres/gpu=7,mem=0"}, {"Fairshare": "0"}, {"GrpJobs": "0"}, {}]
    assert limits(cluster, lab, COORDINATOR) == {}

    as_coordinator(cluster, "modify", "account", slowed, "set", "Fairshare=parent")
    set_by_hand(cluster, taken, "GrpJobs=4")
    eventually(lambda: limits(cluster, slowed) == {"Fairshare": "0"})
    await_steps(daemon, *in_force, (taken, "GrpJobs", "overridden"))

    daemon.cli("enforce", "release", "--all")
    eventually(lambda: limits(cluster, sized) == before[sized])
    eventually(lambda: limits(cluster, slowed) == before[slowed])
    assert limits(cluster, taken) == {"GrpJobs": "4"}
