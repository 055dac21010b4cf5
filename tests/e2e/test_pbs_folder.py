"""source = pbs, and reconciling, which is the same for every source."""
import gzip
import time

import pytest

from rig import Job, eventually, instant
from test_imports import RUNS, counts, used

DAY_S = 86400


def line(kind, job, end=None, hours=1, cpus=4, account="physics", start=None):
    end = int(end or time.time())
    start = start or end - hours * 3600
    facts = (f"user=ada group=lab account={account} jobname=run queue=work ctime={start - 60} "
             f"Resource_List.ncpus={cpus} Resource_List.nodect=1 Resource_List.walltime=10:00:00")
    if kind != "Q":
        facts += f" start={start}"
    if kind in "ER":
        facts += f" end={end} Exit_status=0 resources_used.walltime={hours:02}:00:00"
    return f"{time.strftime('%m/%d/%Y %H:%M:%S', time.gmtime(end))};{kind};{job}.srv;{facts}\n"


def date(days_ago, spelling="%Y-%m-%d"):
    return time.strftime(spelling, time.gmtime(time.time() - days_ago * DAY_S))


class Folder:
    def __init__(self, path):
        self.path = path

    def log(self, days_ago):
        return self.path / date(days_ago, "%Y%m%d")

    def add(self, text, days_ago=0):
        with open(self.log(days_ago), "a") as file:
            file.write(text)


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path)


@pytest.fixture
def start(start_allotd, folder):
    settings = {"source": "pbs", "pbs_dir": folder.path, "poll_seconds": 1}
    return lambda: start_allotd(clusters={"rig": settings})


def cluster(daemon):
    return daemon.get("/v1/clusters/rig")


def test_it_follows_half_written_lines_midnight_and_restarts(start, folder):
    old = line("E", 1, end=time.time() - 400 * DAY_S)
    folder.log(400).with_suffix(".gz").write_bytes(gzip.compress(old.encode()))
    half = line("E", 3, cpus=48)
    cut = half.index("ncpus=4") + len("ncpus=4")
    folder.add(line("E", 2) + half[:cut], days_ago=1)
    daemon = start()
    eventually(lambda: cluster(daemon)["runs"] == 2)
    folder.add(half[cut:], days_ago=1)
    folder.add(line("E", 4))
    eventually(lambda: used(daemon) == {"physics/cpu": 60})
    daemon.kill()
    folder.add(line("E", 5))
    eventually(lambda daemon=daemon.start(): used(daemon) == {"physics/cpu": 64})
    folder.add(line("E", 6, end=time.time() - 300 * DAY_S))
    eventually(lambda: used(daemon) == {"physics/cpu": 68})
    assert counts(daemon.post(RUNS, folder.log(0).read_bytes() + old.encode())) == {"duplicates": 4}


def test_queue_and_start_records_give_the_open_jobs(start, folder):
    began = int(time.time()) - 3600
    folder.add(line("Q", 1) + line("Q", 2, cpus=1) + line("Q", 3), days_ago=3)
    folder.add(line("S", 1, start=began) + line("D", 3))
    daemon = start()
    daemon.grant("physics", 100)

    def pool():
        return [daemon.pool("physics")[key] for key in ("used", "reserved", "queued")]

    eventually(lambda: pool() == ["0", "40", "10"])
    folder.add(line("R", 1, start=began))
    eventually(lambda: pool() == ["4", "0", "50"])


def test_a_rerun_of_torque_finds_its_start_in_an_earlier_log(start, folder):
    def rerun(job, at):
        return line("R", job, at).split(";user=")[0] + ";\n"

    now = int(time.time())
    old, recent = now - 400 * DAY_S, now - 2 * DAY_S
    folder.add(line("S", 1, old, cpus=1, start=old).replace("=10:00:00", "=2400:00:00"), days_ago=400)
    folder.add(rerun(1, old + 100 * DAY_S), days_ago=300)
    started = line("S", 2, recent, account="chem", start=recent) + line("S", 3, recent, start=recent)
    folder.add(started.replace("=10:00:00", "=48:00:00"), 2)
    folder.add("")
    daemon = start()
    eventually(lambda: cluster(daemon)["complete_through"])
    folder.add(rerun(2, now) + line("S", 3, now, start=now).replace(str(now - 60), str(recent - 60)))
    eventually(lambda: used(daemon) == {"physics/cpu": 2400, "chem/cpu": 192})
    assert "does not say when" in daemon.cli("held").stdout
    eventually(lambda: not cluster(daemon)["last_error"])
    assert counts(daemon.post(RUNS, line("R", 3, recent + 3600).encode())) == {"charged": 1}
    whole = folder.log(2).read_bytes() + folder.log(0).read_bytes()
    assert counts(daemon.post(RUNS, whole)) == {"duplicates": 2}
    assert used(daemon) == {"physics/cpu": 2404, "chem/cpu": 192} and daemon.items("/v1/changed") == []


def test_exclusive_jobs_dead_nodes_and_a_sites_own_resources(start_allotd, folder):
    def with_values(text, values):
        return f"{text.rstrip()} {values}\n"

    now = int(time.time())
    old, excl = now - 400 * DAY_S, "Resource_List.place=excl Resource_List.job_priority=premium"
    folder.add(with_values(line("S", 1, old, start=old), f"{excl} resource_assigned.ncpus=128"), days_ago=400)
    folder.add(with_values(line("E", 1, old + 3 * DAY_S, start=old), excl), days_ago=397)
    started = line("S", 0, now - 7200, account="chem", start=now - 7200)
    folder.add(with_values(started, "Resource_List.matlab=3"))
    folder.add(line("D", 0, now).split(";user=")[0] + ";Job deleted, execution node n1 down\n")
    tariff = """resource cpu "hours"
                let rate = {"premium": 2, "": 1}[pbs_resource("job_priority")]
                charge cpu = (rate * cpus + tres("matlab")) * hours"""
    daemon = start_allotd(clusters={"rig": {"source": "pbs", "pbs_dir": folder.path, "tariff": tariff}})
    eventually(lambda: used(daemon) == {"physics/cpu": 2 * 128, "chem/cpu": (4 + 3) * 2})
    assert "premium" in daemon.cli("explain", "1").stdout and "NODE_FAIL" in daemon.cli("explain", "0").stdout
    daemon.cli("audit")


def test_a_backfill_finds_a_line_that_came_months_after_its_run(start, folder):
    folder.add(line("E", 1, end=time.time() - 600 * DAY_S), days_ago=130)
    daemon = start()
    eventually(lambda: cluster(daemon)["complete_through"])
    assert used(daemon) == {"physics/cpu": 4}


def test_trouble_is_shown_and_the_rest_goes_on(start, folder):
    daemon = start()
    eventually(lambda: "holds no log" in (cluster(daemon)["last_error"] or ""))
    assert cluster(daemon)["complete_through"] is None
    folder.add(line("S", 1).replace(" start=", " start=soon") + line("E", 2))
    eventually(lambda: cluster(daemon)["runs"] == 1 and not cluster(daemon)["last_error"])


def test_the_ledger_is_not_complete_past_a_line_that_cannot_be_read(start, folder):
    end = time.time() - 60 * DAY_S
    spoilt, cut = line("E", 1, end, cpus=10), line("E", 2, end + 20 * DAY_S, cpus=100)
    folder.add(spoilt.replace(" start=", " start=soon"), days_ago=60)
    folder.add(cut[:-9], days_ago=40)
    folder.add(line("E", 3, cpus=1))
    daemon = start()

    def stops_at(place, before):
        state = cluster(daemon)
        assert place in state["last_error"]
        return before - 2 * DAY_S < instant(state["complete_through"] or 0) < before

    eventually(lambda: cluster(daemon)["complete_through"])
    assert stops_at(f"{folder.log(60)}:1: ", end)
    daemon.restart()
    folder.add(line("E", 4, cpus=1))
    eventually(lambda: used(daemon) == {"physics/cpu": 2})
    assert stops_at(f"{folder.log(60)}:1: ", end)
    assert "cannot be read" in daemon.cli("reconcile", "--from", date(70), "--to", date(0), status=1).stderr
    folder.log(60).write_text(spoilt)
    eventually(lambda: stops_at("never finished", end + 20 * DAY_S))
    folder.add(cut[-9:], days_ago=40)
    eventually(lambda: not cluster(daemon)["last_error"])
    assert used(daemon) == {"physics/cpu": 112}
    assert instant(cluster(daemon)["complete_through"]) > time.time() - 3600


def test_reconciling_finds_what_is_missing_changed_or_gone(start, folder):
    end = time.time() - 100 * DAY_S  # older than any sweep reads
    folder.add(line("E", 1, end) + line("E", 2, end) + line("E", 3, end), days_ago=100)
    folder.add("")
    daemon = start()
    eventually(lambda: cluster(daemon)["runs"] == 3 and cluster(daemon)["complete_through"])
    command = ("reconcile", "--from", date(110), "--to", date(0))
    assert "all of these runs" in daemon.cli(*command).stdout
    folder.log(100).unlink()
    folder.add(line("E", 1, end) + line("E", 2, end, cpus=6) + line("E", 4, end, cpus=7, account="chem"),
               days_ago=99)
    daemon.restart().upload(Job(id=5, cpus=9, end=end), Job(id=6, end=end - 20 * DAY_S))

    def findings(*more):
        result = daemon.cli(*command, "--json", *more, status=1).json()
        return {kind: ([item["job"] for item in result[kind]["items"]],
                       [(total["account"], total["amount"]) for total in result[kind]["totals"]])
                for kind in ("missing", "changed", "gone") if result[kind]["runs"]}

    lasting = {"changed": (["2"], [("physics", "2")]), "gone": (["3", "5"], [("physics", "13")])}
    assert findings() == {"missing": (["4"], [("chem", "7")]), **lasting}
    assert (used(daemon), daemon.items("/v1/changed")) == ({"physics/cpu": 22}, [])
    assert "AT STAKE" in daemon.cli(*command, "--fix", status=1).stdout
    assert findings() == lasting
    assert used(daemon) == {"physics/cpu": 22, "chem/cpu": 7}
    assert [item["job"] for item in daemon.items("/v1/changed")] == ["2"]


def test_a_cluster_with_no_source_cannot_be_reconciled(allotd):
    assert "no source" in allotd.cli("reconcile", "--from", date(1), "--to", date(0), status=1).stderr
