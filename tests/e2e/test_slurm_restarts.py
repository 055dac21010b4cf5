"""What a real slurmctld leaves in slurmdbd after a cold start, and after a resized job is requeued."""
import pytest

from rig import Job, Slurm, eventually
from rig.process import spawn
from test_held import waiting
from test_slurm_rows import DAY, SOURCES, ago, usage

CONF = """OverTimeLimit=120
PartitionName=lenient Nodes=cpu[1-2] OverTimeLimit=UNLIMITED
PartitionName=strict Nodes=cpu[1-2] OverTimeLimit=0"""


@pytest.fixture(scope="module")
def site(scratch, start_module_allotd):
    with Slurm(scratch / "restarts", conf=CONF) as slurm:
        yield slurm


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
