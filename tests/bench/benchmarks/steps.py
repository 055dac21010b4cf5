"""The pass over steps beside sacct printing them, and the avoidable cost of a centre's month."""
import re
import statistics
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

from rig import Job, Slurm, eventually
from rig.steps import load_steps

from ..centres import BUSIEST, large_centre
from ..client import times_ms
from ..meter import Meter, processor_s
from .freshness import POLL_SECONDS

JOBS = 100_000
DAYS = 80
STEPS = 3
FIELDS = ("JobID,JobIDRaw,Account,User,State,Submit,Eligible,Start,End,ElapsedRaw,AllocTRES,TotalCPU,"
          "TRESUsageInTot")
# Of each of a job's steps, so that a job keeps one core busy for three quarters of its time.
STEP_CPU_S = "(time_end - time_start - time_suspended) div 4"


def print_with_sacct(slurm, history):
    command = ["sacct", "-aDPn", "--noconvert", "-o", FIELDS, "-S", f"uts{history.since}", "-E", "now"]
    with Meter() as meter:
        output = subprocess.run(command, stdout=subprocess.PIPE, check=True,
                                env={**slurm.env, "SLURM_TIME_FORMAT": "%s"}).stdout
    assert output.count(b"\n") > history.count * STEPS
    return meter.seconds


def delay_of_a_new_job(daemon, slurm):
    job = Job("fresh", end=int(time.time()))
    slurm.load([job])
    began_s = time.perf_counter()
    eventually(lambda: daemon.get("/v1/runs", job=job.id)["items"], timeout_s=600, pause_s=0.2)
    return time.perf_counter() - began_s


def read_with_allotd(bench, slurm, runs):
    """Gives the seconds of its queries, of the whole pass, of slurmdbd's and MariaDB's processor, and the
    longest that a new job waited for its charge meanwhile."""
    def theirs_s():
        return sum(processor_s(slurm.processes[name].pid) for name in ("slurmdbd", "mariadbd"))

    with bench.allotd(slurm=slurm, clusters={"rig": {"poll_seconds": None, "measure_days": 0}}) as daemon:
        daemon.start()
        eventually(lambda: daemon.get("/v1/clusters/rig")["complete_from"], timeout_s=600, pause_s=0.5)
        daemon.stop()
        daemon.clusters["rig"]["measure_days"] = None
        began_s, before_s = time.perf_counter(), theirs_s()
        daemon.start()
        with ThreadPoolExecutor(1) as thread:
            delays = [thread.submit(delay_of_a_new_job, daemon, slurm)]

            def summary():
                if delays[-1].done():
                    delays.append(thread.submit(delay_of_a_new_job, daemon, slurm))
                return re.search(r"steps of \d+ runs, in (\d+) ms", daemon.log)

            logged = eventually(summary, timeout_s=3600, pause_s=0.1)
            result = int(logged[1]) / 1000, time.perf_counter() - began_s, theirs_s() - before_s
        assert daemon.sql("select count(mem_peak_kib) from runs") == [(runs,)]
        return *result, max(delay.result() for delay in delays)


def time_the_pass(bench):
    history = bench.history_of(max(min(JOBS, bench.options.jobs), 5000), DAYS, bench.scratch / "never-loaded")
    with Slurm(bench.scratch / "steps", buffer_pool="1G") as slurm:
        slurm.add_associations([*history.associations(), ("fresh", "ada")])
        slurm.load(history)
        load_steps(slurm, STEPS, STEP_CPU_S, mem_bytes=2**28)
        runs = sum(bool(job.start) for job in history)
        theirs, ours = bench.alternate(lambda: print_with_sacct(slurm, history),
                                       lambda: read_with_allotd(bench, slurm, runs))
    queries_s, whole_s, slurmdbd_s, delays_s = zip(*ours)
    baseline = bench.figure(f"sacct prints {history.count:,} jobs of {STEPS} steps", theirs, "s")
    reading = bench.figure("allotd's queries", queries_s, "s")
    whole = bench.figure("the pass, with its pauses and its writes", whole_s, "s")
    bench.figure("slurmdbd's and MariaDB's processor time", slurmdbd_s, "s")
    bench.figure("its queries / sacct", [reading / baseline], "")
    bench.target("the pass / sacct", whole / baseline, at_most=1)
    bench.target("the longest delay of a charge meanwhile", max(delays_s), "s", at_most=POLL_SECONDS + 1)
    bench.target("the share of the time in queries", reading / whole, at_most=0.51)


def time_avoidable_cost(bench):
    centre = large_centre(bench)
    days = f"from={centre.day(29)}&to={centre.day()}"
    with centre.copy(bench) as daemon:
        # It changes no totals, which this route does not read.
        daemon.sql("update runs set cpu_used_s = elapsed_s / 2, mem_peak_kib = 200000 + abs(job) %% 300000 "
                   "where last_day >= %s", centre.day(29))
        daemon.sql("vacuum analyze runs")
        totals = daemon.get(f"/v1/efficiency?{days}")["totals"]
        assert any(float(total["avoidable"]) > 0 for total in totals)
        print(f"    {sum(total['measured_runs'] for total in totals):,} measured runs in 30 days")
        for label, query, most_ms in [("the centre's month by user", "group_by=user", 1000),
                                      ("the same by name, with advice", "group_by=name", 1000),
                                      ("the busiest account's", f"account={BUSIEST}", 500)]:
            times = times_ms(daemon, "GET", f"/v1/efficiency?{days}&{query}", most=5, budget_s=10)
            bench.target(label, statistics.median(times), "ms", at_most=most_ms)
        times = times_ms(daemon, "GET", "/v1/annual-report", most=5, budget_s=10)
        bench.target("the annual report", statistics.median(times), "ms", at_most=3000)


def run(bench):
    time_the_pass(bench)
    time_avoidable_cost(bench)
