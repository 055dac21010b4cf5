"""The pass over steps, and the cluster's size, on a real Slurm through both sources."""
import re
import sys
import time
from decimal import Decimal

import pytest

from rig import Job, Slurm, day, eventually, instant
from rig.steps import load_a_step_with_each_job, load_steps
from test_slurm_helper import new_cluster

SOURCES = ("slurmdbd", "sacct")
DAY = 86400
BURN = """
import sys, time
held = b"x" * (int(sys.argv[2]) << 20)
while time.process_time() < float(sys.argv[1]):
    pass
time.sleep(2)
"""


@pytest.fixture(scope="module")
def gathering(scratch, start_module_allotd):
    conf = "JobAcctGatherType=jobacct_gather/linux\nJobAcctGatherFrequency=task=1"
    with Slurm(scratch / "gathering", conf=conf) as slurm:
        yield slurm


def runs_by_job(daemon):
    return {run["job"]: run for run in daemon.items("/v1/runs")}


def detail(daemon, job):
    return daemon.get("/v1/runs/" + runs_by_job(daemon)[str(job)]["id"])


def test_real_jobs_are_measured_as_sacct_has_their_steps(gathering, start_allotd):
    slurm = gathering
    daemons = [start_allotd(slurm=slurm, clusters={"rig": {"source": source}}) for source in SOURCES]
    slurm.add_account("burners")
    (slurm.folder / "burn.py").write_text(BURN)
    burn = f"{sys.executable} {slurm.folder}/burn.py"
    busy = slurm.sbatch("burners", "-n2", "--mem=2G", script=f"srun {burn} 1.1 100")
    idle = slurm.sbatch("burners", "-c8", script="sleep 2")
    whole = slurm.sbatch("burners", "-psmall", f"--dependency=afterany:{idle}", script="sleep 2")
    for job in busy, idle, whole:
        slurm.wait(job)

    def from_sacct(job):
        rows = slurm.run("sacct", "-Pn", "--noconvert", f"-j{job}", "-oTotalCPU,TRESUsageInTot").splitlines()
        minutes, seconds = re.match(r"(\d+):(\d+)\.", rows[0]).groups()
        return int(minutes) * 60 + int(seconds), max(map(int, re.findall(r",mem=(\d+)", "".join(rows))))

    for daemon in daemons:
        eventually(lambda: [run["cpu_used_seconds"] is not None for run in runs_by_job(daemon).values()]
                   == [True] * 3)
        run, (cpu_s, peak_bytes) = detail(daemon, busy), from_sacct(busy)
        assert run["cpu_used_seconds"] == cpu_s and 2 <= cpu_s <= 4
        assert abs(Decimal(run["mem_peak_gib"]) * 2**30 - peak_bytes) < 2048
        assert 200 <= peak_bytes >> 20 <= 260
        assert run["charges"][0]["amount"] == run["explanation"]["charges"][0]["amount"]

        eventually(lambda: detail(daemon, whole)["efficiency"]["avoidable"] == [])
        run = detail(daemon, idle)
        assert run["cpu_used_seconds"] == 0
        assert run["efficiency"]["options"].startswith("--cpus-per-task=1 --mem=")
        times = slurm.sacct(whole, "Submit,Eligible,Start")[0]
        assert int(times["Eligible"]) > int(times["Submit"])
        wait_s = detail(daemon, whole)["efficiency"]["wait_seconds"]
        assert wait_s == int(times["Start"]) - int(times["Eligible"])
        daemon.cli("audit")

    # A file gives the same figures.
    fields = ("JobID,JobIDRaw,Account,User,Partition,State,Submit,Eligible,Start,End,ElapsedRaw,Timelimit,"
              "AllocTRES,TotalCPU,TRESUsageInTot")
    polled = daemons[0].items("/v1/activity")
    assert daemons[1].items("/v1/activity") == polled and polled[0]["measured_share"] == "1"
    of_files = start_allotd()
    of_files.post("/v1/clusters/rig/runs",
                  slurm.run("sacct", "-DP", "--noconvert", "-Aburners", f"-o{fields}"))
    assert of_files.items("/v1/activity") == polled


def wait_until_measured(daemon, *jobs):
    def measured():
        return {job: (run["cpu_used_seconds"], run["mem_peak_gib"])
                for job, run in runs_by_job(daemon).items() if run["cpu_used_seconds"]}

    eventually(lambda: measured().keys() == {job.label for job in jobs})
    eventually(lambda: not daemon.sql("select 1 from step_queue where repeat_at is null"))
    assert measured() == {job.label: (3600, "0.5") for job in jobs}


def test_steps_are_read_back_to_measure_days_and_for_late_records(gathering, start_allotd):
    site, now = new_cluster(gathering), int(time.time())
    held = Job(end=now - 2 * DAY, cpus=4, partition="unpriced")
    task = Job(end=now - 3 * DAY, cpus=4, task=(77, 1), gpus=2)
    old, older = (Job(end=now - days * DAY, cpus=4) for days in (20, 100))
    site.load([held, task, old, older])
    load_steps(site, count=2, cpu_s=1800, mem_bytes=2**29)
    tariff = 'resource cpu "hours"\ncharge cpu = cpus * hours when partition == "shared"'
    settings = {"slurm_name": site.name, "measure_days": 10}
    daemon = start_allotd(slurm=site, tariff=tariff, clusters={"rig": settings})
    wait_until_measured(daemon, held, task)
    assert runs_by_job(daemon)[held.label]["hold"] == "no_rule"
    daemon.clusters["rig"]["measure_days"] = None
    daemon.restart()
    wait_until_measured(daemon, held, task, old)

    late = Job(end=now - 40 * DAY, cpus=4)
    load_a_step_with_each_job(site, cpu_s=3600, mem_bytes=2**29)
    site.load([late])
    site.sql(f"drop trigger {site.name}_one_step")
    fixed = daemon.cli("reconcile", "--fix", "-Mrig", "--from", day(-42), "--to", day(-38), status=None)
    assert late.label in runs_by_job(daemon), fixed.stdout + fixed.stderr
    wait_until_measured(daemon, held, task, old, late)

    # A step can end after its job, so a recent job is read twice.
    fresh = Job(end=int(time.time()), cpus=4)
    site.load([fresh])
    eventually(lambda: daemon.sql("select 1 from step_queue where repeat_at is not null"))
    load_steps(site, count=2, cpu_s=1800, mem_bytes=2**29)
    daemon.sql("update step_queue set repeat_at = now()")
    wait_until_measured(daemon, held, task, old, late, fresh)
    assert daemon.items("/v1/usage")[0]["amount"] == "20"
    assert daemon.post("/v1/audits")["differences"] == []


@pytest.mark.parametrize("source", SOURCES)
def test_a_job_is_not_measured_by_half_of_its_steps(gathering, start_allotd, source):
    site = new_cluster(gathering)
    daemon = start_allotd(slurm=site, clusters={"rig": {"source": source, "slurm_name": site.name}})
    load_a_step_with_each_job(site, cpu_s=1800, mem_bytes=2**29)
    waiting = Job(end=int(time.time()), cpus=4, task=(77, 1))
    site.sql(f"""insert into {site.name}_step_table (job_db_inx, id_step, step_name, nodelist, nodes_alloc,
                 task_cnt, state, time_start) values (5000, 1, 'late', 'cpu1', 1, 1, 1, {waiting.start})""")
    site.load([waiting], job_db_inx=5000)
    eventually(lambda: daemon.sql("select 1 from step_queue where repeat_at is not null"))
    assert runs_by_job(daemon)[waiting.label]["cpu_used_seconds"] is None
    site.sql(f"""update {site.name}_step_table set state = 3, time_end = {waiting.end}, user_sec = 1800
                 where step_name = 'late'""")
    wait_until_measured(daemon, waiting)


def test_utilisation_is_that_of_sreport(gathering, start_allotd):
    """The cluster grows from 100 to 160 cores on the second day, and a node is down on the third."""
    site, start = new_cluster(gathering), instant("2026-03-01")
    site.load([Job(start=start + 600, hours=30, cpus=30), Job(start=start + DAY, hours=47.5, cpus=64, gpus=2),
               Job(start=start + 2 * DAY, hours=40, cpus=7)])
    gpu = site.sql("select id from tres_table where name = 'gpu'")[0][0]
    site.sql(f"""insert into {site.name}_event_table
                     (time_start, time_end, node_name, cluster_nodes, reason, tres)
                 values ({start - DAY}, {start + DAY + 7200}, '', 'cpu1', '', '1=100,2=1024,{gpu}=4'),
                        ({start + DAY + 7200}, 0, '', 'cpu[1-2]', '', '1=160,2=2048,{gpu}=4'),
                        ({start + 2 * DAY}, {start + 2 * DAY + 3600}, 'cpu2', '', 'fan', '1=60')""")
    gathering.sacctmgr("rollup", "2026-03-01", "2026-03-04")
    lines = gathering.run("sreport", "-nP", "-t", "seconds", "-T", "cpu,gres/gpu", "cluster", "utilization",
                          f"clusters={site.name}", "start=2026-03-01", "end=2026-03-04",
                          "format=allocated,reported").split()
    theirs = [int(number) for line in lines for number in line.split("|")]
    assert theirs[1] == (100 * 26 + 160 * 46) * 3600

    daemon = start_allotd(slurm=site, clusters={"rig": {"slurm_name": site.name}})

    def ours():
        item = daemon.items("/v1/utilisation", from_="2026-03-01", to="2026-03-03")[0]
        assert abs(float(item["utilisation"]) - theirs[0] / theirs[1]) < 1e-6
        assert abs(float(item["gpu_utilisation"]) - theirs[2] / theirs[3]) < 1e-6
        return [round(Decimal(item[key]) * 3600)
                for key in ("core_hours", "capacity_core_hours", "gpu_hours", "capacity_gpu_hours")]

    eventually(lambda: daemon.get("/v1/clusters/rig")["runs"] == 3 and daemon.sql("table cluster_sizes"))
    assert ours() == theirs


def test_a_partitions_capacity_is_that_of_sinfo(gathering, start_allotd):
    def size(partition):
        lines = gathering.run("sinfo", "-hN", f"-p{partition}", "-o%c %G").splitlines()
        return (sum(int(line.split()[0]) for line in lines),
                sum(map(int, re.findall(r"gpu:[^:]+:(\d+)", " ".join(lines)))))

    def ours(**query):
        items = daemon.items("/v1/utilisation", from_="2026-03-01", to="2026-03-02", **query)
        return {item["partition"]: [item[key] and float(item[key]) for key in (
            "capacity_core_hours", "capacity_gpu_hours", "utilisation", "gpu_utilisation")] for item in items}

    assert (size("shared"), size("gpu")) == ((160, 0), (64, 6))
    daemon = start_allotd(slurm=gathering, clusters={"rig": {"partition_owners": "gpu:bio, small:bio"}})
    daemon.upload(Job(start="2026-03-01", hours=12, cpus=160),
                  Job(end="2026-03-02T12:00", partition="removed"),
                  Job("bio", start="2026-03-01", hours=24, cpus=16, gpus={"h100": 3}, partition="gpu"),
                  Job(start="2026-03-02", hours=96, cpus=16, gpus={"h100": 3}, partition="gpu"))
    gpu = [64 * 48, 6 * 48, 0.25, 0.5]
    eventually(lambda: ours(group_by="partition")["gpu"][0])
    assert ours(group_by="partition") == {
        "shared": [160 * 48, None, 0.25, None], "gpu": gpu, "removed": [None] * 4}
    assert ours(group_by="partition", account="bio") == {"gpu": [64 * 48, 6 * 48, 0.125, 0.25]}
    assert ours(owner="bio") == {"gpu": gpu, "small": [160 * 48, None, 0, None]}
