"""A faculty and its labs on a real Slurm."""
import pytest

from rig import Job, cli, enforcement, eventually
from rig.enforcement import (alarms, await_controller, await_queue, await_steps, cpu_tariff, limits,
                             set_by_hand)

cluster, enforce = enforcement.cluster, enforcement.enforce

LABS = ("physics", "biology", "optics", "botany", "geology", "zoology")


def test_slurms_limits_become_a_branch_and_an_empty_faculty_stops_every_lab(cluster, enforce, tmp_path):
    cluster.add_account("science,arts")
    cluster.add_account(",".join(LABS), parent="science")
    set_by_hand(cluster, "science", "GrpTRESMins=cpu=18000")
    set_by_hand(cluster, "physics", "GrpTRESMins=cpu=9000")
    sheet, file = tmp_path / "awards.csv", cluster.folder / "stopped"
    draft = cli("grant", "from-slurm", "--starts=2026-01-01", "--ends=never", env=cluster.env)
    sheet.write_text(draft.stdout)
    set_by_hand(cluster, "science,physics", "GrpTRESMins=cpu=-1")
    daemon = enforce(tariff=cpu_tariff(), submit_file=file)
    assert "awards 300 cpu in all" in daemon.cli("grant", "import", sheet, "--reason=from Slurm").stdout
    assert daemon.get("/v1/accounts/science")["includes_children"]
    assert [daemon.pool(lab)["available"] for lab in ("physics", "biology")] == ["150", "300"]

    daemon.upload(Job("physics", cpus=100), Job("biology", cpus=200))
    await_steps(daemon, *((account, "GrpJobs", "in_force") for account in ("science", *LABS)))
    assert daemon.pool("physics")["stop"] == {"cause": "exhausted", "account": "science", "in_force": True}
    assert "stopped by science, which it draws on" in " ".join(daemon.cli("balance", "botany").stdout.split())
    eventually(lambda: all(f"\n{lab}\t" in file.read_text() for lab in LABS))
    with pytest.raises(AssertionError, match="biology draws on science, which has no cpu left"):
        cluster.sbatch("biology")
    assert not any(alarms(daemon).values())

    daemon.stop()
    file.unlink()
    await_controller(cluster, "physics", "GrpJobs=0")
    waiting = cluster.sbatch("physics", script="sleep 300")
    await_queue(cluster, waiting, "AssocGrpJobsLimit")
    daemon.start()
    daemon.grant("science", 1000)
    await_steps(daemon)
    assert limits(cluster, "physics") == {}
    await_queue(cluster, waiting, "RUNNING")

    # A cap of the faculty holds in its labs.
    daemon.upload(Job("biology", cluster.user, cpus=5))
    daemon.put(f"/v1/accounts/science/caps/{cluster.user}/cpu", {"amount": "1"})
    eventually(lambda: limits(cluster, "biology", cluster.user) == {"GrpJobs": "0"})
    assert limits(cluster, "biology") == {}
