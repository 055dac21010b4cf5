"""`allot import` of the history as sacct text, JSON and a PBS log, beside sacct writing the text."""
import json
import time

from ..meter import Meter
from .backfill import print_with_sacct


def slurm_json(job):
    tres = [{"type": name.split("/")[0], "name": name.partition("/")[2] or None, "count": count}
            for name, count in job.tres.items()]
    array, index = job.task or (0, None)
    return json.dumps({
        "job_id": job.id, "array": {"job_id": array, "task_id": index}, "name": job.name,
        "account": job.account, "user": job.user, "partition": job.partition, "qos": job.qos,
        "state": {"current": job.state},
        "time": {"submission": job.submit, "start": job.start, "end": job.end, "elapsed": job.elapsed_s,
                 "limit": job.limit_minutes},
        "tres": {"allocated": tres if job.start else []}})


def write_json(jobs, file):
    file.write('{"jobs": [\n')
    file.writelines(("," if number else "") + slurm_json(job) + "\n" for number, job in enumerate(jobs))
    file.write("]}\n")


def write_pbs(jobs, file):
    for job in filter(lambda job: job.start, jobs):
        label = "{}[{}]".format(*job.task) if job.task else job.id
        # PBS has no word for a node's failure, which the tariff makes free: such a job is given no time.
        walltime = 0 if job.state == "NODE_FAIL" else job.elapsed_s
        file.write(
            f"{time.strftime('%m/%d/%Y %H:%M:%S', time.gmtime(job.end))};E;{label}.server;user={job.user} "
            f"account={job.account} jobname={job.name} queue={job.partition} ctime={job.submit} "
            f"start={job.start} Resource_List.ncpus={job.cpus} Resource_List.ngpus={job.gpus} "
            f"Resource_List.mem={job.mem_mib}mb Resource_List.nodect={job.nodes} end={job.end} "
            f"Exit_status=0 resources_used.walltime={walltime}\n")


def import_twice(bench, path):
    meters = []
    with bench.allotd() as daemon:
        daemon.start()
        for _ in range(2):
            with Meter() as meter:
                meter.watch(daemon.process.pid)
                daemon.cli("import", path)
            bench.check_totals(daemon)
            meters.append(meter)
    return meters


def run(bench):
    bench.expected
    text = bench.scratch / "sacct.txt"
    sacct, imports = bench.alternate(lambda: print_with_sacct(bench), lambda: import_twice(bench, text))
    baseline = bench.figure("sacct -a -X -D -P writes the text", (each.seconds for each in sacct), "s")
    first = bench.figure("allot import charges it", (first.seconds for first, _ in imports), "s")
    again = bench.figure("allot import meets it again", (again.seconds for _, again in imports), "s")
    bench.figure("import / sacct", [first / baseline], "")
    bench.target("again / first", again / first, at_most=1)
    for name, write in (("Slurm JSON", write_json), ("PBS log", write_pbs)):
        path = bench.scratch / "jobs"
        with open(path, "w") as file:
            write(bench.history, file)
        imports.append(import_twice(bench, path))
        label = f"the same jobs as {name} ({path.stat().st_size >> 20} MiB)"
        bench.figure(label, [imports[-1][0].seconds], "s")
        path.unlink()
    peak_mb = max(meter.peak_mb for pair in imports for meter in pair)
    bench.target("allotd's peak memory in all of these", peak_mb, "MB", at_most=64)
