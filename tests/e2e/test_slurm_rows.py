"""Polling, on rows put into slurmdbd's tables. Each test has a cluster of its own in one slurmdbd."""
import contextlib
import json
import os
import re
import shutil
import signal
import time
from pathlib import Path

import psycopg2
import pytest

from rig import Job, Slurm, eventually, instant
from rig.slurm import NO_VALUE, STATES
from test_slurm_helper import HELPER, ask, new_cluster

SOURCES = ("slurmdbd", "sacct")
HOUR, DAY = 3600, 86400
# Not nobody, whom Slurm 26.05 treats specially.
OTHER_USER = "setpriv --reuid=bin --regid=bin --clear-groups"


@pytest.fixture(scope="module")
def accounting(scratch, start_module_allotd):
    with Slurm(scratch / "accounting", controller=False, dbd_conf="PrivateData=jobs") as slurm:
        yield slurm


@pytest.fixture
def site(accounting):
    return new_cluster(accounting)


@pytest.fixture
def poll(site, start_allotd):
    """Starts a daemon whose cluster "rig" is the site."""
    def start(beside=None, **settings):
        return start_allotd(slurm=site, beside=beside,
                            clusters={"rig": {"slurm_name": site.name, **settings}})
    return start


def ago(seconds):
    return int(time.time()) - seconds


def cluster(daemon, name="rig"):
    return next(each for each in daemon.items("/v1/clusters") if each["cluster"] == name)


def caught_up(daemon, name="rig", to=None):
    """Wait until it has read all up to an instant, by default the present, and give the cluster."""
    to = to or ago(0)

    def check():
        state = cluster(daemon, name)
        assert state["complete_through"] and instant(state["complete_through"]) >= to, state
        return state
    return eventually(check)


def backfilled(daemon, name="rig"):
    return caught_up(daemon, name, to=1)


def usage(daemon):
    return {item["account"]: float(item["amount"])
            for item in daemon.items("/v1/usage", group_by="account,resource") if item["resource"] == "cpu"}


def update(site, job, columns):
    site.sql(f"update {site.name}_job_table set {columns} where id_job = {job.id}")


def script(path, text):
    path.write_text("#!/bin/sh\n" + text)
    path.chmod(0o755)
    return path


def children(daemon):
    return [int(pid) for listing in Path(f"/proc/{daemon.process.pid}/task").glob("*/children")
            for pid in listing.read_text().split()]


def test_history_with_every_odd_row(site, poll):
    end = ago(400 * DAY)
    unstarted = [Job("queue", state="CANCELLED", start=start, end=end, submit=end - 9, partition="a,b")
                 for start in (0, NO_VALUE, end)]
    site.load([
        Job("wraps", id=77, end=end), Job("wraps", id=77, end="2011-05-01T00:00", cpus=2),
        Job("sibling", state="REVOKED", end=end), *unstarted,
        *(Job("states", state=state, end=end) for state, number in STATES.items() if 3 <= number <= 8192),
        Job("absent", end=end, tres={"energy": 2**64 - 2, "billing": 2**64 - 1}),
    ])
    for job in unstarted:
        update(site, job, "tres_alloc = '', nodes_alloc = 0")
    for daemon in [poll(source=source) for source in SOURCES]:
        state = backfilled(daemon)
        assert usage(daemon) == {"wraps": 3, "states": 11, "absent": 1}
        assert (state["runs"], state["held"], state["last_error"]) == (14, 0, None)
        assert state["complete_from"] == "2011-05-01T00:00:00Z"
        assert state["status"].keys() <= {"slurm_version", "tracked_tres", "sweep"}


def test_rows_that_change_or_vanish_move_no_money(site, poll):
    requeued, purged, modified = jobs = [Job(name, end=ago(60)) for name in ("again", "purged", "modified")]
    site.load(jobs)
    daemons = [poll(source=source) for source in SOURCES]
    for daemon in daemons:
        assert backfilled(daemon)["runs"] == 3
    update(site, requeued, f"state = {STATES['REQUEUED']}")
    site.load([Job("again", id=requeued.id, submit=ago(50), start=ago(40), end=ago(4), cpus=100)])
    site.sql(f"delete from {site.name}_job_table where id_job = {purged.id}")
    update(site, modified, "tres_alloc = '1=9,2=1024,4=1'")
    for daemon in daemons:
        eventually(lambda: cluster(daemon)["changed"] == 1)
        assert usage(daemon) == {"again": 2, "purged": 1, "modified": 1}


def test_a_stub_of_a_short_job_is_held_until_its_row_is_whole(site, poll):
    job = Job(name="allocation", partition="", end=ago(5))
    site.load([job])
    tariff = 'resource cpu "h" charge cpu = if(partition == "gpu", 9, 1) * hours'
    daemons = [poll(source=source, tariff=tariff) for source in SOURCES]
    for daemon in daemons:
        assert backfilled(daemon)["held"] == 1
    update(site, job, "job_name = 'short', `partition` = 'gpu', id_array_job = 7, id_array_task = 2")
    for daemon in daemons:
        eventually(lambda: usage(daemon) == {"physics": 9})
        assert [(run["job"], run["name"]) for run in daemon.items("/v1/runs")] == [("7_2", "short")]


def test_a_job_that_starts_with_its_reservation_is_in_it(site, poll):
    start = ago(3 * HOUR)
    # Slurm gave the id 7 out again after a cold start, and the reservation with the id 8 was purged.
    for name, begins in (("old", start - 9 * DAY), ("course", start), ("later", start + DAY)):
        site.sql(f"insert into {site.name}_resv_table (id_resv, resv_name, time_start, time_end)"
                 f" values (7, '{name}', {begins}, {begins + 2 * HOUR})")
    site.load([Job(start=start), Job(start=start + 1)], id_resv=7)
    site.load([Job("purged", start=start)], id_resv=8)
    site.load([Job("outside", start=start)])
    tariff = 'resource cpu "h" free when reservation == "course" charge cpu = cpus * hours'
    for daemon in [poll(source=source, tariff=tariff) for source in SOURCES]:
        assert backfilled(daemon)["held"] == 1 and usage(daemon) == {"outside": 1}


def test_open_runs_are_followed_to_an_end_that_is_back_dated(site, poll):
    start = ago(40 * DAY)
    cold, runaway, ending = jobs = [Job(name, start=start, end=0, state="RUNNING", cpus=2, limit_hours=limit)
                                    for name, limit in (("cold", 2000), ("runaway", 3), ("ending", 2000))]
    site.load(jobs)
    daemons = [poll(source=source) for source in SOURCES]
    for daemon in daemons:
        runaways = backfilled(daemon)["status"]["runaways"]
        assert runaways["jobs"] == [runaway.label] and "sacctmgr show runawayjobs" in runaways["remedy"]
        assert [daemon.pool("runaway")[field] for field in ("running", "reserved")] == ["6", "6"]
    daemons[0].stop()
    update(site, cold, f"state = {STATES['CANCELLED']}, time_end = {start + 5 * HOUR}")
    update(site, runaway, f"state = {STATES['COMPLETED']}, time_end = time_start")
    update(site, ending, f"state = {STATES['COMPLETED']}")
    daemons[0].start()
    for daemon in daemons:
        eventually(lambda: usage(daemon) == {"cold": 10} and "runaways" not in cluster(daemon)["status"])
        assert daemon.pool("runaway")["reserved"] == "0" and daemon.pool("ending")["reserved"] == "4000"
    update(site, ending, f"time_end = {start + HOUR}")
    for daemon in daemons:
        eventually(lambda: usage(daemon) == {"cold": 10, "ending": 2})


def test_an_idle_poll_writes_only_the_cursor(site, poll):
    site.load([Job(end=ago(30)), *(Job(start=ago(60), end=0, state="RUNNING") for _ in range(50))])
    daemon = poll()
    assert backfilled(daemon)["status"]["open_jobs"] == 50
    caught_up(daemon)
    before = daemon.sql("select xmin::text, ctid from open_runs order by job")
    with contextlib.closing(psycopg2.connect(daemon.settings["database"])) as blocker:
        blocker.cursor().execute("lock table runs, open_runs")
        caught_up(daemon, to=ago(-1))
    assert daemon.sql("select xmin::text, ctid from open_runs order by job") == before


def test_a_hung_slurmdbd_is_reported_and_then_swept(site, poll):
    site.load([Job(end=ago(60))])
    daemons = [poll(source=source, timeout_seconds=2) for source in SOURCES]
    patient = poll()
    for daemon in (*daemons, patient):
        backfilled(daemon)
    frozen_at = time.time()
    site.processes["slurmdbd"].send_signal(signal.SIGSTOP)
    try:
        for daemon in daemons:
            assert "no answer in 2 s" in eventually(lambda: cluster(daemon)["last_error"])
            assert instant(cluster(daemon)["complete_through"]) <= frozen_at + 1
            assert usage(daemon) == {"physics": 1}
        assert "hung" in eventually(lambda: cluster(patient)["last_error"])
        helpers = children(patient)
        patient.stop()
        assert helpers and not any(Path(f"/proc/{pid}").exists() for pid in helpers)
        assert "work still in hand" not in patient.log
        site.load([Job(end=ago(3 * DAY), cpus=10)])
    finally:
        site.processes["slurmdbd"].send_signal(signal.SIGCONT)
    for daemon in daemons:
        assert eventually(lambda: cluster(daemon)["status"].get("sweep"))["missing"] == 1
        assert usage(daemon) == {"physics": 11} and caught_up(daemon)["last_error"] is None


@contextlib.contextmanager
def failing_queries(site, condition):
    """While it lasts, MySQL fails each query that comes upon such a row, after it has begun to answer."""
    table = f"{site.name}_job_table"
    columns = [f"`{row[0]}`" for row in site.sql(f"show columns from {table}") if row[0] != "job_name"]
    name = f"if({condition}, (select job_name union all select 'a second row'), job_name) job_name"
    site.sql(f"create view {table}_ as select 1; rename table {table} to {site.name}_rows; create or replace "
             f"view {table}_ as select {', '.join(columns)}, {name} from {site.name}_rows; "
             f"rename table {table}_ to {table}")
    try:
        yield
    finally:
        site.sql(f"rename table {table} to {table}_, {site.name}_rows to {table}; drop view {table}_")


@pytest.mark.parametrize("failing", [0, 1, 2], ids=["newest", "middle", "oldest"])
def test_a_window_that_slurmdbd_fails_to_read_is_not_taken_for_empty(site, poll, failing):
    jobs = [Job(end=ago(days * DAY), cpus=cpus) for days, cpus in ((9, 1), (60, 10), (400, 100))]
    site.load(jobs)
    with failing_queries(site, f"id_job = {jobs[failing].id}"):
        assert ask(site, "ended", **{"from": 1, "to": ago(0)}) == [["end", "0"]]
        daemons = [poll(source=source) for source in SOURCES]
        for daemon in daemons:
            assert "Problem getting jobs" in eventually(lambda: cluster(daemon)["last_error"])
        daemons[0].restart()
        assert all(cluster(daemon)["complete_through"] is None for daemon in daemons)
    for daemon in daemons:
        assert backfilled(daemon)["runs"] == 3 and usage(daemon) == {"physics": 111}
        eventually(lambda: cluster(daemon)["last_error"] is None)


def test_a_slurmdbd_that_gives_no_job_at_all_loses_none(site, poll):
    site.load([Job(end=ago(400 * DAY))])
    with failing_queries(site, "true"):
        daemon = poll()
        assert backfilled(daemon)["runs"] == 0  # as for a new cluster
    daemon.restart()
    eventually(lambda: usage(daemon) == {"physics": 1} and cluster(daemon)["status"].get("sweep"))
    daemon.stop()
    daemon.sql("update clusters set cursor = cursor || jsonb_build_object('through', %s)", ago(30 * DAY))
    site.load([Job(end=ago(20 * DAY), cpus=10)])
    with failing_queries(site, "true"):
        daemon.start()
        assert "all of time" in eventually(lambda: cluster(daemon)["last_error"])
        assert instant(cluster(daemon)["complete_through"]) < ago(20 * DAY)
    caught_up(daemon)
    assert usage(daemon) == {"physics": 11}


def test_open_runs_outlast_a_slurmdbd_that_fails_to_list_them(site, poll):
    job = Job(start=ago(40 * DAY), end=0, state="RUNNING", limit_hours=2000)
    site.load([job])
    daemon = poll()
    assert backfilled(daemon)["status"]["open_jobs"] == 1
    daemon.stop()
    update(site, job, f"state = {STATES['CANCELLED']}, time_end = time_start + {HOUR}")
    site.load([Job(end=ago(5), cpus=10)])
    with failing_queries(site, f"id_job = {job.id}"):
        caught_up(daemon.start(), to=ago(-1))
        assert daemon.pool("physics")["reserved"] == "2000"
    eventually(lambda: usage(daemon) == {"physics": 11})


def test_records_are_found_however_long_slurmctld_has_kept_them(site, poll):
    site.load([Job(end=ago(30 * DAY))])
    daemon = poll()
    backfilled(daemon)
    daemon.stop()
    # As if it had been polling for a month, with nothing new.
    daemon.sql("update clusters set cursor = cursor || jsonb_build_object('swept', %s)", ago(30 * DAY))
    daemon.start()
    eventually(lambda: cluster(daemon)["status"].get("sweep"))
    site.load([Job(end=ago(20 * DAY), cpus=10)])
    daemon.restart()
    eventually(lambda: usage(daemon) == {"physics": 11})


def test_a_slow_sweep_finds_records_that_are_months_late(site, poll):
    site.load([Job(end=ago(60))])
    daemons = [poll(source=source) for source in SOURCES]
    for daemon in daemons:
        backfilled(daemon)
    site.load([Job(end=ago(8 * DAY), cpus=10), Job(end=ago(89 * DAY), cpus=100)])
    for daemon in daemons:
        daemon.restart()
        eventually(lambda: usage(daemon) == {"physics": 111})


def test_two_ways_to_one_cluster_charge_nothing_twice(site, start_allotd, tmp_path):
    site.load([Job(end=ago(days * DAY)) for days in range(1, 11)])
    site.load([Job("running", start=ago(60), end=0, state="RUNNING")])
    conf = tmp_path / "slurm.conf"
    conf.write_text(site.conf.read_text().replace("StorageHost=127.0.0.1", "StorageHost=localhost"))
    gate = tmp_path / "gate"
    sacct = script(tmp_path / "sacct", f'[ -e {gate} ] && exec sacct "$@"\n')
    second = {"slurm_name": site.name, "source": "sacct", "sacct": sacct, "slurm_conf": conf}
    daemon = start_allotd(slurm=site, clusters={site.name: {}, "second": second})
    backfilled(daemon, site.name)
    gate.touch()
    eventually(lambda: "reads the same jobs" in str(cluster(daemon, "second")["last_error"]))
    eventually(lambda: daemon.pool("running")["reserved"] == "24")
    assert usage(daemon) == {"physics": 10}
    daemon.stop()
    assert re.search(rf"\[cluster second\] .* same jobs as \[cluster {site.name}\]", daemon.refusal())
    # The section that is left does not charge what the removed one has.
    daemon.clusters = {site.name: {"source": "push"}, "second": second}
    site.load([Job(end=ago(1), cpus=100)])
    caught_up(daemon.start(), "second")
    assert usage(daemon) == {"physics": 110}


def test_two_clusters_with_one_name_are_both_charged(site, start_allotd, scratch):
    job = Job()
    with Slurm(scratch / "namesake", name=site.name, controller=False) as namesake:
        for each in (site, namesake):
            each.load([job])
        daemon = start_allotd(slurm=site, clusters={
            site.name: {}, "other": {"slurm_name": site.name, "slurm_conf": namesake.conf}})
        assert [backfilled(daemon, name)["runs"] for name in (site.name, "other")] == [1, 1]


def test_one_clusters_trouble_leaves_the_others_charged(accounting, site, start_allotd, tmp_path):
    other = new_cluster(accounting)
    site.load([Job(id=5, end="2026-03-01T12:00")])
    other.load([Job(id=5, end="2026-03-01T12:00", cpus=2)])
    # Like ssh, it joins its arguments for a shell and passes no environment.
    remote = script(tmp_path / "remote", 'shift; exec env -i PATH="$PATH" sh -c "$*"\n')
    conf = shutil.copy(site.conf, tmp_path / "it's a.conf")
    troubles = {
        "typo": ({}, "no cluster named typo. Set slurm_name"),
        "typo2": ({"source": "sacct"}, "no cluster named typo2. Set slurm_name"),
        "no_conf": ({"slurm_conf": tmp_path / "none"}, "cannot read .*none"),
        "no_conf2": ({"source": "sacct", "slurm_conf": tmp_path / "none"}, "^cannot read .*none. Set slurm"),
        "no_helper": ({"helper": tmp_path / "none"}, "none.*correct its path"),
        "no_sacct": ({"source": "sacct", "sacct": f"{remote} head"}, "last word"),
        "cut": ({"helper": script(tmp_path / "cut", "echo out of luck >&2\n")}, "cut short.*out of luck"),
        "banner": ({"helper": script(tmp_path / "banner", "printf 'Hello\\nend\\t0\\n'\n")}, "login script"),
    }
    daemon = start_allotd(slurm=site, clusters={
        site.name: {}, other.name: {"source": "sacct", "sacct": f"{remote} head sacct", "slurm_conf": conf},
        **{name: settings for name, (settings, _) in troubles.items()}})
    for name, (_, message) in troubles.items():
        eventually(lambda: re.search(message, cluster(daemon, name)["last_error"] or ""))
        assert cluster(daemon, name)["complete_through"] is None
    assert [backfilled(daemon, each.name)["runs"] for each in (site, other)] == [1, 1]
    assert usage(daemon) == {"physics": 3}


def test_a_real_export_with_sacct_T_charges_no_run_short(site, allotd):
    march = instant("2026-03-01T00:00:00Z")
    spans = [(-DAY - 7, HOUR + 3), (HOUR + 9, 2 * HOUR + 9), (30 * DAY + 11, 40 * DAY + 5)]
    site.load([Job(submit=march + start - 21, start=march + start, end=march + end) for start, end in spans])

    def upload(*options):
        export = site.run("sacct", "-aXDP", "-M", site.name, "-S2026-03-01", "-E2026-04-01", *options,
                          "-oJobID,Account,State,Submit,Start,End,ElapsedRaw,AllocTRES")
        return allotd.post("/v1/clusters/rig/runs", export.encode())
    clipped = upload("-T")
    assert (clipped["charged"], clipped["held"], clipped["rejected"]) == (1, 2, 0)
    assert "sacct -T" in str(allotd.get("/v1/held"))
    assert upload()["changed"] == upload("-T")["changed"] == 0
    assert usage(allotd)["physics"] == pytest.approx(sum(end - start for start, end in spans) / HOUR)


def test_sacct_that_fails_with_status_0_advances_nothing(site, poll, tmp_path):
    daemon = poll(source="sacct", sacct=script(tmp_path / "sacct", "echo sacct: error: no luck >&2\n"))
    assert "no luck" in eventually(lambda: cluster(daemon)["last_error"])
    assert cluster(daemon)["complete_through"] is None


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can be another user")
def test_operator_rights_are_required_and_the_remedy_works(site, poll, scratch):
    site.load([Job()])
    helper = shutil.copy(HELPER, scratch)
    daemons = [poll(helper=f"{OTHER_USER} {helper}"), poll(source="sacct", sacct=f"{OTHER_USER} sacct")]
    for daemon in daemons:
        remedy = re.search(r'operator rights.*"sacctmgr (.*?)"',
                           eventually(lambda: cluster(daemon)["last_error"]))
        assert remedy and cluster(daemon)["complete_through"] is None
    site.sacctmgr(*remedy[1].split())
    for daemon in daemons:
        assert backfilled(daemon)["runs"] == 1


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can be another user")
def test_an_operator_with_another_uid_on_slurmdbds_host_is_refused(site, poll, scratch):
    site.load([Job()])
    site.add_account("staff", users=["daemon"])
    site.run("sacctmgr", "-i", "modify", "user", "daemon", "set", "adminlevel=operator")
    tools = scratch / "other-host"
    tools.mkdir()
    script(tools / "id", '[ "$1" = -un ] && echo daemon || echo 4242\n')
    daemon = poll(source="sacct", sacct=f"setpriv --reuid=4242 --regid=4242 --clear-groups "
                                        f"env PATH={tools}:{site.env['PATH']} sacct")
    assert "same uid" in eventually(lambda: cluster(daemon)["last_error"])
    assert cluster(daemon)["complete_through"] is None


def test_a_row_with_bad_values_is_held_or_charged_alike_by_both_sources(site, poll):
    nameless, uncounted, unsubmitted = jobs = [Job(end=ago(60)) for _ in range(3)]
    site.load(jobs)
    update(site, nameless, "`partition` = concat('a', char(27))")
    update(site, uncounted, "tres_alloc = '1=9000000000000000000,4=1'")
    update(site, unsubmitted, "time_submit = 0")
    tariff = 'resource cpu "h" charge cpu = cpus * hours when partition != "free"'
    for daemon in [poll(source=source, tariff=tariff) for source in SOURCES]:
        state = caught_up(daemon)
        assert (state["runs"], state["held"], state["last_error"]) == (3, 2, None)
        assert usage(daemon) == {"physics": 1}


def test_the_ledger_is_not_complete_past_a_row_of_sacct_that_cannot_be_read(site, poll, tmp_path):
    site.load([Job(id=2424242, end=ago(3 * DAY), cpus=10), Job(end=ago(60))])
    sacct = script(tmp_path / "sacct", 'sacct "$@" | sed "s/|2424242|/|x|/g"\n')
    daemon = poll(source="sacct", sacct=sacct, since=time.strftime("%F", time.gmtime(ago(5 * DAY))))
    state = backfilled(daemon)
    assert "cannot be read" in state["last_error"] and instant(state["complete_through"]) < ago(3 * DAY)
    assert usage(daemon) == {"physics": 1}
    script(tmp_path / "mended", 'exec sacct "$@"\n').replace(sacct)
    assert caught_up(daemon)["last_error"] is None and usage(daemon) == {"physics": 11}


def test_a_tariff_that_reads_an_untracked_tres_charges_nothing(site, poll, start_allotd):
    site.load([Job(cpus=2), Job(partition="new")])
    untracked = 'resource cpu "h" charge cpu = (cpus + tres("gres/ve")) * hours'
    for source in SOURCES:
        settings = {"slurm_name": site.name, "source": source, "tariff": untracked}
        refusal = start_allotd(slurm=site, start=False, clusters={"rig": settings}).refusal()
        assert re.search(r"rig.tariff:1:\d+: .*gres/ve", refusal)
    site.down("slurmdbd")
    try:
        daemon = poll(tariff=untracked)
    finally:
        site.up("slurmdbd")
    eventually(lambda: "gres/ve" in cluster(daemon)["last_error"])
    assert cluster(daemon)["runs"] == 0

    def reload(tariff):
        daemon.clusters["rig"]["tariff"] = tariff
        daemon.reload()

    reload('resource cpu "h" charge cpu = cpus * hours when partition == "shared"')
    assert backfilled(daemon)["held"] == 1 and usage(daemon) == {"physics": 2}
    reload(untracked)
    daemon.wait_for_log("keeps its old tariff.*gres/ve")
    assert caught_up(daemon)["last_error"] is None
    reload('resource cpu "h" charge cpu = 5 * cpus * hours')
    eventually(lambda: usage(daemon) == {"physics": 7})


def test_since_and_until_bound_what_is_charged(site, poll):
    ends = ("2026-02-28T23:59:59", "2026-03-01T00:00:00", "2026-03-31T23:59:59", "2026-04-01T00:00:00")
    site.load([Job(end=end, cpus=10**index) for index, end in enumerate(ends)])
    for source in SOURCES:
        daemon = poll(source=source, since="2026-03-01", until="2026-03-31")
        assert eventually(lambda: cluster(daemon)["complete_through"]) == "2026-03-31T23:59:59Z"
        assert cluster(daemon)["complete_from"] == "2026-03-01T00:00:00Z"
        assert usage(daemon) == {"physics": 110}
    # A retired cluster's Slurm may be gone.
    daemon.clusters["rig"]["sacct"] = "/nonexistent/sacct"
    daemon.stop()
    daemon.sql("update clusters set last_error = 'stale'")
    daemon.start()
    eventually(lambda: cluster(daemon)["last_error"] is None)
    daemon.clusters["rig"].update(sacct=None, since=None, until=None)
    caught_up(daemon.restart())
    assert usage(daemon) == {"physics": 1111}


def test_a_backfill_lets_new_jobs_by_and_resumes_after_a_crash(site, poll, tmp_path):
    count, burst, newest = 70_000, 36_000, ago(700 * DAY)
    ends = [newest - 200 * DAY] * burst + [newest - 60 * index for index in range(count - burst)][::-1]
    site.load(Job(id=1000 + index, end=end) for index, end in enumerate(ends))
    gate, requests = tmp_path / "gate", tmp_path / "requests"
    helper = script(tmp_path / "helper", f"""request=$(cat); echo "$request" >>{requests}
        from=$(echo "$request" | sed -n 's/.*"from":\\([0-9]*\\).*"ended".*/\\1/p')
        [ -e {gate} ] || [ "${{from:-{newest}}}" -gt {ends[0]} ] || exec sleep 99
        echo "$request" >{tmp_path}/$$; exec {HELPER} <{tmp_path}/$$\n""")
    daemon = poll(helper=helper)
    eventually(lambda: cluster(daemon)["runs"] >= 30_000, timeout_s=90)
    site.load([Job("fresh", end=ago(1))])
    eventually(lambda: "fresh" in usage(daemon))
    state = cluster(daemon)
    assert state["complete_through"] is None and state["status"]["backfill"]["runs"] >= 30_000
    daemon.kill()
    asked_before = len(requests.read_text().splitlines())
    gate.touch()
    daemon.start()
    state = eventually(lambda: backfilled(daemon), timeout_s=90)
    assert usage(daemon) == {"physics": count, "fresh": 1} and "backfill" not in state["status"]
    windows = [(index, each) for index, each in enumerate(map(json.loads, requests.read_text().splitlines()))
               if each["operation"] == "ended" and each["to"] < ago(90 * DAY)]
    assert all(each["to"] < newest - DAY for index, each in windows if index >= asked_before)
    # With a newer Slurm, or under ThreadSanitizer, the helper takes more memory, so more windows are split.
    assert len(windows) < 80
    assert all(sum(each["from"] <= end <= each["to"] for end in ends[burst:]) < 25_000 for _, each in windows)


def test_a_second_daemon_takes_over_and_catches_up(site, poll):
    site.load([Job(end=ago(60))])
    first = poll()
    backfilled(first)
    second = poll(beside=first)
    second.wait_for_log("standing by")
    first.process.send_signal(signal.SIGSTOP)
    # As if that had been a month ago.
    second.sql("""update clusters set cursor = cursor || jsonb_build_object('through', %s, 'swept', %s)""",
               ago(30 * DAY), ago(30 * DAY))
    site.load([Job(end=ago(20 * DAY), cpus=10), Job(end=ago(1), cpus=100)])
    first.kill()
    caught_up(second)
    assert usage(second) == {"physics": 111} and "catch-up is done" in second.log
    second.sql("select pg_terminate_backend(pid) from pg_locks where locktype = 'advisory' and database ="
               " (select oid from pg_database where datname = current_database())")
    site.load([Job(end=ago(1), cpus=1000)])
    eventually(lambda: usage(second) == {"physics": 1111})
