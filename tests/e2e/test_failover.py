"""The database goes away, hangs, is promoted, is restored or is migrated, under a running allotd."""
import contextlib
import shutil
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import psycopg2
import pytest

from chaos.centre import Client
from chaos.faults import frozen, pids_of
from chaos.host import Clock, Disk, can_mount
from chaos.wire import Link, Wire
from rig import Allotd, Job, Postgres, eventually, sacct_text, scratch_folder

TARIFF = 'resource cpu "core-hours"\ncharge cpu = {} * cpus * hours\n'
GRANTS = "/v1/accounts/physics/pools/cpu/grants"
GRANT = {"amount": "1", "starts": "2026-01-01", "ends": None, "reason": "award"}
BACK_WITHIN_S = 10
needs_tmpfs = pytest.mark.skipif(not can_mount(), reason="only root can mount a tmpfs")
needs_clock = pytest.mark.unsanitized("libfaketime cannot be loaded beside ASan")


@pytest.fixture
def stack():
    with contextlib.ExitStack() as closing:
        yield closing


@pytest.fixture
def folder(stack):
    return stack.enter_context(scratch_folder())


@pytest.fixture
def wire(postgres):
    with Wire(postgres) as proxy:
        yield proxy


def wired(daemon, wire):
    daemon.settings["database"] = wire.url(daemon.database)
    return daemon


def why_not_ready(daemon, timeout_s=30):
    reply = daemon.request("GET", "/readyz", timeout=timeout_s)
    assert reply.status_code == 503 and reply.headers["Retry-After"] and "127.0.0.1" not in reply.text
    return reply.json()["detail"]


def is_ready(daemon):
    return daemon.request("GET", "/readyz").ok


def synchronous_standby(primary):
    standby = Postgres(primary.folder)
    standby.data = primary.folder / "standby"
    primary.tool("pg_basebackup", "--host", primary.folder, "--port", primary.port, "--username=postgres",
                 "--checkpoint=fast", "--no-sync", "--write-recovery-conf", "--pgdata", standby.data)
    with open(standby.data / "postgresql.conf", "a") as file:
        file.write(f"port = {standby.port}\n")
    standby.start()
    primary.sql("alter system set synchronous_standby_names = '*'")
    primary.sql("select pg_reload_conf()")
    eventually(lambda: primary.sql("select sync_state from pg_stat_replication") == [("sync",)])
    return standby


@pytest.fixture
def replicated(stack, folder):
    """A primary, its standby, and an allotd that knows both."""
    primary = stack.enter_context(Postgres(folder / "primary"))
    daemon = Allotd(primary, folder / "allotd", database=primary.create_database())
    standby = stack.push(synchronous_standby(primary))
    daemon.settings["database"] = primary.url(daemon.database).replace(
        f":{primary.port}/", f":{primary.port},127.0.0.1:{standby.port}/")
    stack.callback(daemon.start().stop)
    return primary, standby, daemon


def test_nothing_is_answered_that_the_standby_lacks(replicated):
    """Neither after a cancelled wait, nor when the repeat finds the write on the primary."""
    primary, standby, daemon = replicated
    daemon.upload(Job("chemistry"))
    standby.stop()

    def cancel_waits():
        primary.sql("select pg_cancel_backend(pid) from pg_stat_activity where wait_event = 'SyncRep'")
        return True

    writes = {GRANTS: {"json": GRANT, "headers": {"Idempotency-Key": "1"}},
              "/v1/clusters/rig/runs": {"data": sacct_text([Job()])}}
    with ThreadPoolExecutor() as threads:
        for path, options in 2 * list(writes.items()):
            reply = threads.submit(daemon.request, "POST", path, **options)
            eventually(lambda: cancel_waits() and reply.done())
            assert reply.result().status_code == 503
    standby.start()
    assert all(daemon.request("POST", path, **options).ok for path, options in writes.items())
    assert (daemon.pool("physics")["granted"], daemon.pool("physics")["used"]) == ("1", "1")


@pytest.mark.parametrize("failure", ["crash", "freeze"])
def test_a_promoted_standby_has_every_answered_write(replicated, failure):
    primary, standby, daemon = replicated
    client, ending, grants = Client([daemon]), threading.Event(), []

    def write():
        while not ending.wait(0.02):
            grants.append(client.post(GRANTS, GRANT)["id"])
            client.upload(Job())

    with ThreadPoolExecutor() as threads, contextlib.ExitStack() as failed:
        failed.callback(lambda: primary.running and primary.stop("immediate"))
        failed.callback(ending.set)
        writers = [threads.submit(write) for _ in range(4)]
        eventually(lambda: len(grants) > 20)
        if failure == "crash":
            primary.stop("immediate")
        else:
            failed.enter_context(frozen(*pids_of(primary)))
        standby.sql("select pg_promote()")
        before = len(grants)
        eventually(lambda: len(grants) > before + len(writers), BACK_WITHIN_S)
        ending.set()
        for writer in writers:
            writer.result()
        assert sorted(grant["id"] for grant in client.items("/v1/grants")) == sorted(grants)
        assert client.pool("physics")["used"] == str(len(grants))
        assert client.post("/v1/audits")["differences"] == []


def test_an_absent_or_frozen_server_is_a_503_that_says_why(stack, folder):
    postgres = stack.enter_context(Postgres(folder / "postgres"))
    daemon = Allotd(postgres, folder / "allotd").start()
    stack.callback(daemon.stop)

    def refuses_at_once():
        """The deadline is shorter than any of allotd's waits for the server."""
        for method, path in (("GET", "/v1/pools"), ("POST", GRANTS), ("POST", "/v1/clusters/rig/runs")):
            reply = daemon.request(method, path, timeout=1.5)
            assert reply.status_code == 503 and reply.headers["Retry-After"]
        return why_not_ready(daemon, 1.5)

    with frozen(*pids_of(postgres)):
        assert "it does not answer" in why_not_ready(daemon)
        eventually(lambda: "cannot connect" in refuses_at_once())
        refuses_at_once()
    eventually(lambda: is_ready(daemon), 2)
    postgres.stop("immediate")
    assert "cannot connect" in refuses_at_once()
    postgres.start()
    assert daemon.items("/v1/grants") == []


@pytest.mark.parametrize("fault", [Link.cut, Link.hang])
def test_a_commit_whose_answer_is_lost_is_found_by_its_key(start_allotd, wire, fault):
    daemon = wired(start_allotd(start=False), wire).start()
    wire.set_trap("write/answer", fault)
    write = {"json": GRANT, "headers": {"Idempotency-Key": "1"}, "timeout": 30}
    assert daemon.request("POST", GRANTS, **write).status_code == 503
    eventually(lambda: is_ready(daemon))
    assert daemon.request("POST", GRANTS, **write).headers["Idempotent-Replayed"]
    assert daemon.pool("physics")["granted"] == "1"


def test_a_slow_statement_is_waited_for(allotd):
    allotd.sql("create function dawdle() returns trigger language plpgsql as 'begin perform pg_sleep(5); "
               "return new; end';"
               "create trigger slow before insert on grants for each row execute function dawdle()")
    assert allotd.grant("physics", 1)["amount"] == "1"


def test_a_server_that_is_busy_with_maintenance_is_waited_for(allotd):
    """VACUUM FULL takes this lock, and so holds up the check that each connection gets before it is lent."""
    with ThreadPoolExecutor() as threads, \
            contextlib.closing(psycopg2.connect(allotd.settings["database"])) as vacuum:
        vacuum.cursor().execute("lock table migrations")
        time.sleep(1.1)
        replies = [threads.submit(allotd.grant, "physics", 1) for _ in range(3)]
        time.sleep(3)
        vacuum.rollback()
        assert [reply.result()["amount"] for reply in replies] == ["1"] * 3


def test_a_daemon_frozen_in_a_copy_loses_its_locks(start_allotd, wire, tmp_path):
    """Its poller's, its enforcer's, and the batch's, which none of PostgreSQL's time-outs would free."""
    told = tmp_path / "told"
    clusters = {"rig": {"enforce": "on", "enforce_hook": f"tee -a {told}", "poll_seconds": 1,
                        "timeout_seconds": 1}}
    first = wired(start_allotd(start=False, clusters=clusters), wire).start()
    first.grant("physics", 1)
    first.wait_for_log("now polls it")
    eventually(lambda: first.get("/v1/enforcement")["items"][0]["checked_at"])
    second, job, thawed = start_allotd(beside=first, clusters=clusters), Job(cpus=2), threading.Event()
    trap = wire.set_trap("batch/copy_done", lambda link: thawed.wait())
    with ThreadPoolExecutor() as threads:
        late = threads.submit(first.request, "POST", "/v1/clusters/rig/runs", data=sacct_text([job]))
        assert trap.sprung.wait(30)
        with contextlib.ExitStack() as freeze:
            freeze.callback(thawed.set)
            freeze.enter_context(frozen(first.process.pid))
            assert second.request("POST", "/v1/clusters/rig/runs", data=sacct_text([job]), timeout=60).ok
            second.wait_for_log("now polls it")
            eventually(lambda: told.exists() and '"stopped"' in told.read_text())
        assert late.result().status_code == 503
    assert first.pool("physics")["used"] == "2"


def owner_tool(postgres, name, database, *arguments):
    return postgres.tool(name, "--dbname", postgres.url(database), *arguments)


@pytest.mark.parametrize("into", ["a new database", "the one in use"])
def test_polling_brings_back_what_a_restored_dump_lacks(start_allotd, postgres, slurm, into):
    """The jobs ended long ago, beyond any sweep, so only the dump's own cursor leads back to them."""
    account, now = f"restored-{into.split()[0]}", int(time.time())
    dump = postgres.folder / f"{account}.dump"
    slurm.load([Job(account, cpus=1, end=now - 40 * 86400)])
    since = time.strftime("%F", time.gmtime(now - 45 * 86400))
    daemon = start_allotd(slurm=slurm, tariff=TARIFF.format(1), clusters={"rig": {"since": since}})
    eventually(lambda: daemon.get("/v1/clusters/rig")["complete_through"])
    daemon.stop()
    daemon.sql("update clusters set cursor = cursor || jsonb_build_object('through', %s, 'swept', %s)",
               *[now - 30 * 86400] * 2)
    owner_tool(postgres, "pg_dump", daemon.database, "--format=custom", "--file", dump)
    slurm.load([Job(account, cpus=10, end=now - days * 86400) for days in (20, 1, 0)])
    daemon.clusters["rig"]["tariff"] = TARIFF.format(2)
    daemon.start()

    def has_all():
        assert daemon.pool(account)["unfunded"] == "61"
        return not daemon.get("/v1/clusters/rig").get("backfill")

    eventually(has_all)
    daemon.grant(f"{account}-later", 5)
    if into == "a new database":
        postgres.drop_database(daemon.database)
        postgres.sql(f"create database {daemon.database} owner allot")
    restore_in_place(daemon, dump)
    eventually(has_all)
    daemon.pool(f"{account}-later", status=404)
    daemon.cli("audit")


def restore_in_place(daemon, dump):
    """One that meets one of allotd's transactions can lose a deadlock, and then changes nothing."""
    eventually(lambda: [owner_tool(daemon.postgres, "pg_restore", daemon.database, "--clean", "--if-exists",
                                   "--single-transaction", dump)])


def test_a_restore_under_a_running_daemon_gets_todays_clusters_and_tariffs(start_allotd, postgres):
    daemon = start_allotd(tariff=TARIFF.format(1))
    dump = postgres.folder / f"{daemon.database}.dump"
    owner_tool(postgres, "pg_dump", daemon.database, "--format=custom", "--file", dump)
    daemon.clusters.update(rig={"tariff": TARIFF.format(2)}, added={"tariff": TARIFF.format(30)})
    daemon.restart()
    eventually(lambda: daemon.log.count("now polls it") == 3)
    restore_in_place(daemon, dump)
    eventually(lambda: daemon.log.count("now polls it") == 5)
    job = Job()
    for cluster in daemon.clusters:
        eventually(lambda: daemon.upload(job, cluster=cluster))  # an old connection answers 503, once
    eventually(lambda: daemon.pool("physics")["unfunded"] == "32")
    daemon.clusters["third"] = {}
    assert len(daemon.restart().items("/v1/clusters")) == 3


def test_nothing_is_priced_by_a_restored_tariff(start_allotd, postgres):
    daemon = start_allotd(tariff=TARIFF.format(1))
    dump = postgres.folder / f"{daemon.database}.dump"
    owner_tool(postgres, "pg_dump", daemon.database, "--format=custom", "--file", dump)
    job = {"cluster": "rig", "account": "physics", "partition": "p", "nodes": 1, "cpus": 1, "mem_gib": 1,
           "limit_hours": 1}

    def quote():
        return daemon.post("/v1/quotes", job)["charges"][0]["amount"]

    # The restore gives the id of the tariff x2, which the quotes have cached, to x3.
    for rate in "23":
        daemon.clusters["rig"]["tariff"] = TARIFF.format(rate)
        daemon.reload()
        eventually(lambda: daemon.sql("select 1 from tariffs where text = %s", TARIFF.format(rate)))
        if rate == "2":
            eventually(lambda: quote() == "2")
    restore_in_place(daemon, dump)
    assert eventually(lambda: daemon.upload(Job()), pause_s=0)["totals"][0]["amount"] == "3"
    assert eventually(quote, pause_s=0) == "3"


def test_a_restored_ledger_that_numbers_the_clusters_otherwise_wants_a_restart(start_allotd, postgres):
    other, daemon = (start_allotd(clusters=dict.fromkeys(names, {})) for names in ("ab", "ba"))
    dump = postgres.folder / f"{other.database}.dump"
    owner_tool(postgres, "pg_dump", other.database, "--format=custom", "--file", dump)
    eventually(lambda: daemon.log.count("now polls it") == 2)
    restore_in_place(daemon, dump)
    daemon.wait_for_log("under another number: restart allotd")
    assert daemon.log.count("now polls it") == 2


@needs_clock
def test_a_day_old_dump_is_made_up_with_default_settings(start_allotd, postgres, slurm, tmp_path):
    """Yesterday's allotd makes the dump. The day's jobs are then charged, lost with it, and found again."""
    now, dump = int(time.time()), postgres.folder / "yesterday.dump"
    jobs = [Job("overnight", cpus=1, end=now - hours * 3600) for hours in (50, 25, 23, 18, 12, 6, 1, 0)]
    clock = Clock(tmp_path / "clock")
    clock.set(-86400)
    slurm.load(jobs[:2])
    daemon = start_allotd(slurm=slurm, clusters={"rig": {"poll_seconds": None}}, env=clock.env)

    def has_just(wanted):
        cluster = daemon.get("/v1/clusters/rig")
        assert cluster["complete_through"] and not cluster.get("backfill")
        stored = sorted(run["job"] for run in daemon.items("/v1/runs", account="overnight"))
        assert stored == sorted(job.label for job in wanted)
        return daemon.pool("overnight")["unfunded"] == str(len(wanted))

    eventually(lambda: has_just(jobs[:2]), 60)
    owner_tool(postgres, "pg_dump", daemon.database, "--format=custom", "--file", dump)
    daemon.stop()
    clock.set(0)
    slurm.load(jobs[2:])
    daemon.start()
    eventually(lambda: has_just(jobs), 60)
    daemon.stop()
    postgres.drop_database(daemon.database)
    postgres.sql(f"create database {daemon.database} owner allot")
    owner_tool(postgres, "pg_restore", daemon.database, "--single-transaction", dump)
    assert daemon.sql("select complete_through <= now() - interval '23 hours' from clusters") == [(True,)]
    daemon.start()
    eventually(lambda: has_just(jobs), 60)
    daemon.cli("audit")


def test_a_half_restored_ledger_is_not_written_to(allotd, postgres):
    dump = postgres.folder / f"{allotd.database}.dump"
    allotd.upload(job := Job())
    owner_tool(postgres, "pg_dump", allotd.database, "--format=custom", "--file", dump)
    postgres.drop_database(allotd.database)
    postgres.sql(f"create database {allotd.database} owner allot")
    for section in ("pre-data", "data", "post-data"):
        assert "the ledger is incomplete" in why_not_ready(allotd)
        allotd.upload(job, status=503)
        owner_tool(postgres, "pg_restore", allotd.database, f"--section={section}", dump)
    assert eventually(lambda: allotd.upload(job))["duplicates"] == 1


def test_a_newer_schema_is_refused_at_the_start_and_while_running(start_allotd, allotd):
    allotd.sql("insert into migrations select version + 1, now(), constraints from migrations "
               "order by version desc limit 1")
    assert "upgrade allotd" in start_allotd(start=False, beside=allotd).refusal()
    assert "its schema is newer" in eventually(lambda: why_not_ready(allotd))
    allotd.post(GRANTS, GRANT, status=503)


def test_an_interrupted_migration_leaves_nothing_behind(start_allotd, wire):
    daemon = wired(start_allotd(start=False), wire)
    trap = wire.set_trap("script/commit", lambda link: (daemon.process.kill(), link.cut()))
    daemon.launch()
    assert trap.sprung.wait(30)
    daemon.kill()
    assert daemon.sql("select relname from pg_class where relnamespace = 'public'::regnamespace") == []
    assert daemon.start().upload(Job())["charged"] == 1


def test_sigterm_does_not_wait_for_a_hung_database(start_allotd, wire):
    daemon = wired(start_allotd(start=False), wire).start()
    trap = wire.set_trap("batch/copy_data", Link.hang)
    with ThreadPoolExecutor() as threads:
        threads.submit(daemon.upload, Job())
        assert trap.sprung.wait(30)
        daemon.process.terminate()
        assert daemon.process.wait(5) == 0
    assert daemon.sql("select count(*) from runs") == [(0,)]


@needs_tmpfs
def test_an_upload_that_meets_a_full_state_folder_is_refused_whole(stack, folder, start_allotd):
    disk = stack.enter_context(Disk(folder / "disk", 1))
    daemon = start_allotd(state_dir=disk.folder)
    with disk.full():
        assert daemon.upload(Job(), status=503)["code"] == "spool_unavailable"
    assert daemon.upload(*(Job() for _ in range(15000)), status=503)["code"] == "spool_unavailable"
    eventually(lambda: shutil.disk_usage(disk.folder).free > 1 << 19)
    assert daemon.upload(Job())["charged"] == daemon.get("/v1/clusters/rig")["runs"] == 1


@needs_clock
def test_a_repricing_under_a_clock_set_back_holds_nothing(start_allotd, tmp_path):
    clock = Clock(tmp_path / "clock")
    daemon = start_allotd(env=clock.env, tariff=TARIFF.format(1))
    daemon.upload(Job(end=time.time() - 3600))
    clock.set(-3 * 86400)
    task = daemon.post("/v1/repricings", {"cluster": "rig", "tariff": TARIFF.format(2), "from": "2026-01-01",
                                          "to": time.strftime("%F", time.gmtime()), "reason": "rates"})
    assert eventually(lambda: daemon.get(f"/v1/tasks/{task['id']}")["result"])["held"] == 0
    clock.set(0)
    assert daemon.pool("physics")["unfunded"] == "2"
