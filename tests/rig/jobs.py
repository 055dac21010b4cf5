"""Made-up jobs, described once for both doors: sacct's text and slurmdbd's table."""
import itertools
from datetime import datetime, timedelta, timezone

SACCT_FIELDS = ("JobID", "JobIDRaw", "JobName", "Account", "User", "Partition", "QOS", "State", "Submit",
                "Start", "End", "ElapsedRaw", "TimelimitRaw", "AllocTRES")
BATCH_RECORDS = 20_000

_ids = itertools.count(10_000_000)


def day(offset):
    """Counted from today in UTC."""
    return str(datetime.now(timezone.utc).date() + timedelta(days=offset))


def instant(when):
    """Seconds since 1970, from those or from ISO text, which is in UTC unless it says otherwise."""
    if not isinstance(when, str):
        return int(when)
    parsed = datetime.fromisoformat(when)
    return int(parsed.replace(tzinfo=parsed.tzinfo or timezone.utc).timestamp())


class Job:
    """Job("physics", cpus=4, hours=2, end="2026-03-01T12:00") fills in the rest, with an id of its own.

    Give `start` or `end`, or both; end=0 is a job still running, and start=0 one that never started.
    `gpus` is a count or {type: count}; `task` is (array job, index); `tres` adds others: {"billing": 8}.
    """

    def __init__(self, account="physics", user="ada", *, id=None, task=None, cpus=1, nodes=1, mem_gib=1,
                 gpus=0, tres=None, hours=1, start=None, end=None, submit=None, elapsed_s=None,
                 limit_hours=None, partition="shared", qos="normal", state="COMPLETED", name="job"):
        self.id, self.task, self.name, self.state = id or next(_ids), task, name, state
        self.account, self.user, self.partition, self.qos = account, user, partition, qos
        self.cpus, self.nodes, self.mem_mib = cpus, nodes, round(mem_gib * 1024)
        self.gpus = sum(gpus.values()) if isinstance(gpus, dict) else gpus
        self.tres = {"cpu": cpus, "mem": self.mem_mib, "node": nodes, **(tres or {})}
        if self.gpus:
            self.tres["gres/gpu"] = self.gpus
        if isinstance(gpus, dict):
            self.tres.update({f"gres/gpu:{kind}": count for kind, count in gpus.items()})
        length_s = round(hours * 3600)
        if end is None:
            end = instant(start) + length_s if start else "2026-03-01T12:00"
        self.end = instant(end)
        self.start = self.end - length_s if start is None else instant(start)
        self.submit = (self.start or self.end) - 60 if submit is None else instant(submit)
        ran_s = self.end - self.start if self.start and self.end else 0
        self.elapsed_s = ran_s if elapsed_s is None else elapsed_s
        self.limit_minutes = round((max(24, ran_s // 3600 + 1) if limit_hours is None else limit_hours) * 60)

    @property
    def label(self):
        return "{}_{}".format(*self.task) if self.task else str(self.id)

    def sacct_row(self):
        tres = ",".join(f"{name}={count}{'M' if name == 'mem' else ''}" for name, count in self.tres.items())
        return "|".join(map(str, (
            self.label, self.id, self.name, self.account, self.user, self.partition, self.qos, self.state,
            self.submit, self.start or "None", self.end or "Unknown", self.elapsed_s, self.limit_minutes,
            tres if self.start else "")))


def sacct_text(jobs):
    """What `sacct -P` would print for them, with a header and epoch times."""
    return "".join(line + "\n" for line in ["|".join(SACCT_FIELDS), *(job.sacct_row() for job in jobs)])


def text_with_steps(measured):
    """The same without -X, from pairs of a Job and its one step's cpu_s, mem_kib and gpu_percent."""
    lines = ["|".join([*SACCT_FIELDS, "TotalCPU", "TRESUsageInTot"])]
    for job, used in measured:
        usage = ",".join(f"{name}={used[key]}{unit}" for key, name, unit in
                         [("mem_kib", "mem", "K"), ("gpu_percent", "gres/gpuutil", "")] if used.get(key))
        step = f"{job.label}.batch|{job.id}.batch|batch|{job.account}||||{job.state}|{job.start}|{job.start}|"
        step += f"{job.end}|{job.elapsed_s}|||{used.get('cpu_s') or 0}|{usage}"
        lines += [job.sacct_row() + "||", step]
    return "".join(line + "\n" for line in lines)


def two_batch_text(first, second):
    """A file that is imported as two batches of few runs: the first is filled up with repeats."""
    rows = itertools.cycle([job.sacct_row() + "\n" for job in first])
    head, rest = sacct_text(second).split("\n", 1)
    return "".join([head, "\n", *itertools.islice(rows, BATCH_RECORDS), rest])
