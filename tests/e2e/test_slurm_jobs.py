"""Real jobs on a real Slurm, all at once, watched by one daemon for each source."""
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from rig import eventually, instant

TARIFF = """
resource cpu "core-seconds"
resource gpu "GPU-seconds"
let weights = {"h100": 7, "nvidia_h100_80gb_hbm3_1g.10gb": 1}
charge cpu = cpus * seconds
charge gpu = gpu_sum(weights) * seconds
"""
FIELDS = "JobID,State,ElapsedRaw,AllocCPUS,Submit,Start"
FORGED_NAME = "a|b\t\\N\n999|999|named|root|shared|COMPLETED"
SOURCES = ("slurmdbd", "sacct")


def run_for(slurm, job, seconds):
    """Wait until its last run has lasted this long."""
    slurm.wait_for_state(job, "RUNNING")
    eventually(lambda: int(slurm.sacct(job, "ElapsedRaw")[-1]["ElapsedRaw"]) >= seconds, pause_s=0.3)


def plain(*options):
    return lambda slurm, account: slurm.sbatch(account, *options, script="sleep 2")


def several(count, *options):
    def submit(slurm, account):
        job = plain(*options)(slurm, account)
        eventually(lambda: len(slurm.sacct(job, "JobID")) == count)
        return job
    return submit


def requeued(slurm, account):
    marker = slurm.folder / "has-run"
    job = slurm.sbatch(account, "-c2", "--requeue", script=f"[ -e {marker} ] && exec sleep 2; sleep 99")
    run_for(slurm, job, 2)
    marker.touch()
    slurm.run("scontrol", "requeue", str(job))
    eventually(lambda: len(slurm.sacct(job, "State")) == 2)
    eventually(lambda: slurm.run("scontrol", "update", f"job={job}", "StartTime=now") == "")
    return job


def resized(slurm, account):
    job = slurm.sbatch(account, "-N2", "-n2", "-c3", script="sleep 99")
    run_for(slurm, job, 3)
    slurm.run("scontrol", "update", f"job={job}", "NumNodes=1")
    eventually(lambda: len(slurm.sacct(job, "State")) == 2)
    run_for(slurm, job, 6)
    slurm.run("scancel", str(job))
    return job


def suspend(slurm, account):
    job = slurm.sbatch(account, "-c2", script="sleep 99")
    run_for(slurm, job, 2)
    slurm.run("scontrol", "suspend", str(job))
    time.sleep(3)
    return job


def suspended(slurm, account):
    job = suspend(slurm, account)
    slurm.run("scontrol", "resume", str(job))
    run_for(slurm, job, 4)
    slurm.run("scancel", str(job))
    return job


def killed(slurm, account):
    job = suspend(slurm, account)
    slurm.run("scancel", str(job))
    return job


def cancelled(slurm, account):
    job = slurm.sbatch(account, "--begin=now+1hour", "--partition=shared,gpu")
    slurm.wait_for_state(job, "PENDING")
    slurm.run("scancel", str(job))
    return job


SCENARIOS = {
    "requeued": requeued, "resized": resized, "suspended": suspended, "killed": killed,
    "cancelled": cancelled, "array": several(3, "--array=1-3", "-c2"), "het": several(2, "-c2", ":", "-c3"),
    "typed": plain("-pgpu", "--gres=gpu:h100:2"), "named": plain(f"--job-name={FORGED_NAME}"),
    "sliced": plain("-pgpu", "--gres=gpu:nvidia_h100_80gb_hbm3_1g.10gb:1"),
}


@pytest.fixture(scope="module")
def daemons(shared_slurm, start_module_allotd):
    started = {source: start_module_allotd(slurm=shared_slurm, tariff=TARIFF,
                                           clusters={"rig": {"source": source}}) for source in SOURCES}
    yield started
    shared_slurm.cancel_all()


@pytest.fixture(scope="module")
def records(shared_slurm, daemons):
    """What sacct says of each scenario's runs, once all have ended."""
    def play(name):
        return shared_slurm.wait(SCENARIOS[name](shared_slurm, f"live_{name}"), FIELDS)

    shared_slurm.add_account(",".join(f"live_{name}" for name in (*SCENARIOS, "open", "outage")))
    with ThreadPoolExecutor(len(SCENARIOS)) as pool:
        return dict(zip(SCENARIOS, pool.map(play, SCENARIOS)))


@pytest.fixture(params=SOURCES)
def daemon(request, daemons, records):
    return daemons[request.param]


def charged(daemon, name, count, resource="cpu"):
    """The scenario's runs, oldest first, each with its `amount` of the resource."""
    def runs():
        found = daemon.items("/v1/runs", account=f"live_{name}")
        assert len(found) == count and all(run["partition"] for run in found)
        return found

    return [{**run, "amount": sum(int(each["amount"]) for each in run["charges"]
                                  if each["resource"] == resource)}
            for run in sorted(eventually(runs), key=lambda run: (run["submit"], run["job"]))]


def amounts(*arguments):
    return [run["amount"] for run in charged(*arguments)]


def elapsed(record):
    return int(record["ElapsedRaw"])


def test_a_requeued_job_pays_for_both_runs(daemon, records):
    first, second = records["requeued"]
    assert first["State"] == "REQUEUED"
    assert amounts(daemon, "requeued", 2) == [2 * elapsed(first), 2 * elapsed(second)]


def test_a_resized_job_pays_for_each_size_once(daemon, records):
    first, second = records["resized"]
    # 22.05 gives the second row the whole job's start, and 24.11 the resize's.
    assert first["State"] == "RESIZING" and second["Start"] in (first["Start"], second["Submit"])
    assert amounts(daemon, "resized", 2) == [6 * elapsed(first),
                                             3 * (int(second["End"]) - int(second["Submit"]))]


def test_suspension_is_free(daemon, records):
    [record] = records["suspended"]
    assert elapsed(record) <= int(record["End"]) - int(record["Start"]) - 2
    assert amounts(daemon, "suspended", 1) == [2 * elapsed(record)]


def test_a_job_killed_while_suspended_pays_up_to_the_suspension(daemon, records):
    [record] = records["killed"]
    assert amounts(daemon, "killed", 1) == [2 * elapsed(record)] and elapsed(record) >= 2


def test_a_job_cancelled_in_the_queue_is_free_and_no_error(daemon, records):
    ended = int(records["cancelled"][0]["End"])
    eventually(lambda: instant(daemon.get("/v1/clusters/rig")["complete_through"]) > ended)
    assert daemon.sql("select job from runs where job = %s", int(records["cancelled"][0]["JobID"])) == []
    assert daemon.get("/v1/clusters/rig")["last_error"] is None


@pytest.mark.parametrize("name, count", [("array", 3), ("het", 2)])
def test_each_task_and_component_pays_under_its_own_id(daemon, records, name, count):
    assert {run["job"]: run["amount"] for run in charged(daemon, name, count)} == {
        record["JobID"]: int(record["AllocCPUS"]) * elapsed(record) for record in records[name]}


@pytest.mark.parametrize("name, weight", [("typed", 14), ("sliced", 1)])
def test_a_typed_gpu_counts_once(daemon, records, name, weight):
    assert amounts(daemon, name, 1, "gpu") == [weight * elapsed(records[name][0])]


def test_a_name_cannot_forge_a_row(daemon):
    assert [run["name"] for run in charged(daemon, "named", 1)] == [FORGED_NAME]
    assert daemon.get("/v1/clusters/rig")["last_error"] is None


def test_open_jobs_reserve_their_limits_until_they_go(shared_slurm, daemons, records):
    def figures(daemon):
        pool = daemon.pool("live_open")
        return pool["reserved"], pool["queued"], pool["available"]

    for daemon in daemons.values():
        daemon.grant("live_open", 100_000)
    running = shared_slurm.sbatch("live_open", "-psmall", "--time=10", script="sleep 99")
    waiting = shared_slurm.sbatch("live_open", "-c2", "--time=5", "--array=1-200:4,300%2",
                                  "--begin=now+1hour")
    held = shared_slurm.sbatch("live_open", "--time=1", "--array=1-3", "--hold")
    dependent = shared_slurm.sbatch("live_open", "--time=7", f"--dependency=afterok:{held}")
    queued = 51 * 2 * 300 + 3 * 60 + 420
    for daemon in daemons.values():
        # The exclusive job has all 80 cores of its node.
        eventually(lambda: figures(daemon) == (str(80 * 600), str(queued), "52000"))
        eventually(lambda: float(daemon.pool("live_open")["running"]) >= 80)
    shared_slurm.run("scancel", *map(str, (running, waiting, dependent, held)))
    [record] = shared_slurm.wait(running)
    for daemon in daemons.values():
        eventually(lambda: figures(daemon) == ("0", "0", str(100_000 - 80 * elapsed(record))))


def test_a_job_that_ran_while_slurmdbd_was_down_pays_its_true_length(slurm, daemons, records):
    slurm.down("slurmdbd")
    job = slurm.sbatch("live_outage", "-c3", script="sleep 2")
    stalled = {}
    for source, daemon in daemons.items():
        assert "slurmdbd" in eventually(lambda: daemon.get("/v1/clusters/rig")["last_error"])
        stalled[source] = daemon.get("/v1/clusters/rig")["complete_through"]
    eventually(lambda: not slurm.run("squeue", "-h", f"--jobs={job}"))
    assert {source: daemon.get("/v1/clusters/rig")["complete_through"]
            for source, daemon in daemons.items()} == stalled
    slurm.up("slurmdbd")
    [record] = slurm.wait(job)
    for daemon in daemons.values():
        assert amounts(daemon, "outage", 1) == [3 * elapsed(record)] and elapsed(record) <= 4
        eventually(lambda: daemon.get("/v1/clusters/rig")["last_error"] is None)
