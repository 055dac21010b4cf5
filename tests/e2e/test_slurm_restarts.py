"""What a real slurmctld leaves in slurmdbd after a cold start, and after a resized job is requeued."""
import pytest

from rig import Job, Slurm, day, eventually
from rig.process import spawn
from test_held import waiting
from test_slurm_rows import DAY, SOURCES, ago, caught_up, usage

CONF = """OverTimeLimit=120
PartitionName=lenient Nodes=cpu[1-2] OverTimeLimit=UNLIMITED
PartitionName=strict Nodes=cpu[1-2] OverTimeLimit=0"""


@pytest.fixture(scope="module")
def site(scratch, start_module_allotd):
    with Slurm(scratch / "restarts", conf=CONF) as slurm:
        yield slurm


def test_the_runs_after_a_resize_and_a_requeue_are_charged_or_held(site, start_allotd):
    def start(source):
        tariff = 'resource cpu "core-seconds" charge cpu = cpus * seconds'
        return start_allotd(slurm=site, tariff=tariff, clusters={"rig": {"source": source}})

    def seconds_running():
        state, used = site.run("squeue", "-h", f"--jobs={job}", "-o", "%T %M").split()
        return int(used.split(":")[-1]) if state == "RUNNING" else -1

    def billed(record):
        start = max(int(record["Start"]), int(record["Submit"]))
        return int(record["AllocCPUS"]) * (int(record["End"]) - start)

    def records():
        found = site.sacct(job, "State,Submit,Start,End,AllocCPUS")
        return [record for record in found if record["End"].isdigit()]

    site.add_account("shrunk")
    live = [start(source) for source in SOURCES]
    job = site.sbatch("shrunk", "-N2", "-n2", "-c3", "--requeue", script="sleep 99")
    eventually(lambda: seconds_running() >= 1)
    site.run("scontrol", "update", f"job={job}", "NumNodes=1")
    resized_after = seconds_running()
    eventually(lambda: seconds_running() >= resized_after + 2)
    site.run("scontrol", "requeuehold", str(job))
    first, second = eventually(lambda: len(records()) == 2 and records())
    for daemon in live:
        eventually(lambda: usage(daemon) == {"shrunk": billed(first) + billed(second)})
    site.run("scontrol", "release", str(job))
    eventually(lambda: site.run("scontrol", "update", f"job={job}", "StartTime=now") == "")
    eventually(lambda: seconds_running() >= 1)
    site.run("scancel", str(job))
    last = eventually(lambda: records()[-1]["State"].startswith("CANCELLED") and records()[-1])

    # Slurm 22.05 overwrites the second record, and 26.05 writes a third.
    is_overwritten = last["Submit"] == second["Submit"]
    for daemon in [*live, *map(start, SOURCES)]:
        charged = [first, second, last]
        if is_overwritten:
            charged = [first, second] if daemon in live else [first]
        eventually(lambda: usage(daemon) == {"shrunk": sum(map(billed, charged))})
        eventually(lambda: waiting(daemon) == ({"includes_waits": 1} if is_overwritten else {}))
        assert daemon.items("/v1/changed") == []
    caught_up(live[0])
    live[0].cli("reconcile", "--from", day(-1), "--to", day(0))
    site.sql(f"delete from rig_job_table where id_job = {job}")


def test_a_cold_start_charges_no_runaway_but_overtime_is_charged(site, start_allotd):
    site.add_account("runaway")
    site.wait(site.sbatch("runaway", script="true"))
    late = {"limit_hours": 1, "end": ago(60)}
    site.load([Job("runaway", id=900, cpus=64, start=ago(200 * DAY), end=0, limit_hours=1, state="RUNNING"),
               Job("within", hours=4.5, **late), Job("beyond", hours=4.6, **late),
               Job("lenient", hours=50, partition="lenient", **late),
               Job("strict", hours=3, partition="strict", **late)])
    daemons = [start_allotd(slurm=site, clusters={"rig": {"source": source}}) for source in SOURCES]
    for daemon in daemons:
        eventually(lambda: waiting(daemon) == {"past_limit": 2})
    site.down("slurmctld")
    site.processes["slurmctld"] = spawn(["slurmctld", "-D", "-c"], site.folder / "slurmctld.log", site.env)
    assert site.wait(900)[0]["State"].startswith("CANCELLED")
    for daemon in daemons:
        eventually(lambda: waiting(daemon) == {"past_limit": 3})
        used = usage(daemon)
        assert used.pop("runaway", 0) < 0.1 and used == {"within": 4.5, "lenient": 50}
        daemon.upload(Job("uploaded", id=990, hours=4.5, **late),
                      Job("unlimited", id=991, hours=40 * 24, partition="lenient", state="CANCELLED", **late))
        assert usage(daemon)["uploaded"] == 4.5 and waiting(daemon) == {"past_limit": 4}
