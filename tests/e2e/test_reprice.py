"""Rehearsing a tariff, and repricing by it."""
import contextlib
from concurrent.futures import ThreadPoolExecutor

import psycopg2
import pytest

from rig import Job, eventually

OLD = 'resource cpu "hours"\ncharge cpu = cpus * hours\n'
DOUBLE = 'resource cpu "hours"\ncharge cpu = 2 * cpus * hours\n'
NEW = '''resource cpu "hours" resource gpu "GPU hours"
bill to if(user == "cy", "visitors", account)
charge cpu = 3 * cpus * hours when partition == "shared"
charge gpu = gpus * hours when partition == "gpu"
'''


@pytest.fixture
def ledger(start_allotd):
    """Whatever a test does, the audit is clean afterwards."""
    daemon = start_allotd(tariff=OLD)
    for account in ("physics", "chemistry"):
        daemon.grant(account, 100)
    yield daemon
    assert daemon.post("/v1/audits")["differences"] == []


@pytest.fixture
def new_tariff(ledger, tmp_path):
    ledger.upload(Job("physics", cpus=40), Job("chemistry", cpus=16, gpus=2, partition="gpu"),
                  Job("chemistry", "cy", cpus=1), Job("chemistry", cpus=5, partition="odd", id=55),
                  Job("physics", cpus=7, end="2026-04-01T00:30"))
    (tmp_path / "new.tariff").write_text(NEW)
    return tmp_path / "new.tariff"


def used(ledger):
    items = ledger.items("/v1/usage", group_by="account,resource")
    return {(item["account"], item["resource"]): item["amount"] for item in items}


def start(ledger, tariff, **options):
    body = {"cluster": "rig", "tariff": tariff, "from": "2026-01-01", "reason": "new rates"}
    return ledger.post("/v1/repricings", body, **options)


def finish(ledger, started):
    return eventually(lambda: (task := ledger.get(f"/v1/tasks/{started['id']}"))["finished_at"] and task)


def undo(ledger, reply, **options):
    return ledger.post(f"/v1/entries/{reply['entry']}/undo", {"reason": "mistake"}, **options)


@contextlib.contextmanager
def account_locked(ledger, name):
    """Stops whatever would change that account."""
    with contextlib.closing(psycopg2.connect(ledger.settings["database"])) as connection:
        connection.cursor().execute("select from accounts where name = %s for update", [name])
        yield


def await_waiters(ledger, count):
    query = ("select count(*) from pg_stat_activity "
             "where datname = current_database() and wait_event_type = 'Lock'")
    eventually(lambda: ledger.sql(query) == [(count,)])


def test_a_rehearsal_tells_what_repricing_then_does(ledger, new_tariff):
    before = used(ledger)
    march = (new_tariff, "--cluster=rig", "--from=2026-03-01", "--to=2026-03-31")
    rehearsal = ledger.cli("rehearse", *march, "--json").json()
    assert [rehearsal[count] for count in ("runs", "changed", "held")] == [4, 4, 1]
    assert [(pool["account"], pool["resource"], pool["old"], pool["new"], pool["after"]["state"])
            for pool in rehearsal["pools"]] == [
        ("physics", "cpu", "40", "120", "exhausted"), ("visitors", "cpu", "0", "3", "unfunded"),
        ("chemistry", "gpu", "0", "2", "unfunded"), ("chemistry", "cpu", "22", "0", "active")]
    assert [(hold["hold"], hold["jobs"]) for hold in rehearsal["holds"]] == [("no_rule", ["55"])]
    sections = {part.split("\n")[0]: part for part in ledger.cli("rehearse", *march).stdout.split("\n\n")}
    assert "physics" in sections["Would be exhausted on 2026-03-31:"]
    assert "-22" in sections["Would gain most:"]

    effects = ledger.cli("reprice", *march, "--reason=rates", "--dry-run", "--json").json()["effects"]
    assert (used(ledger), ledger.sql("select count(*) from tariffs")) == (before, [(1,)])
    assert "New runs still pay" in ledger.cli("reprice", *march, "--reason=rates").stdout
    assert used(ledger) == {("physics", "cpu"): "127", ("chemistry", "gpu"): "2", ("visitors", "cpu"): "3"}
    assert {effect["account"] for effect in effects} == {"physics", "chemistry"}
    for effect in effects:
        assert effect["after"].items() <= ledger.pool(effect["account"], effect["resource"]).items()


def test_undoing_brings_back_every_charge_and_payer(ledger, new_tariff):
    before = used(ledger)
    started = start(ledger, NEW)
    assert finish(ledger, started)["result"] == {"runs": 5, "changed": 5, "held": 1, "skipped": 0}
    undo(ledger, started)
    assert (used(ledger), ledger.get("/v1/clusters/rig")["held"]) == (before, 0)


def test_a_rehearsal_leaves_alone_what_an_opening_balance_covers(ledger):
    ledger.upload(Job(cpus=40), Job(cpus=5, end="2026-05-01T12:00"))
    ledger.post("/v1/accounts/physics/pools/cpu/opening",
                {"amount": "10", "through": "2026-03-31", "reason": "x"})
    [pool] = ledger.post("/v1/rehearsals", {"cluster": "rig", "tariff": DOUBLE})["pools"]
    assert (pool["before"]["used"], pool["after"]["used"]) == ("15", "20")


def test_repricing_keeps_refunds_and_moves_and_explains_both_prices(ledger):
    ledger.upload(Job(cpus=10, id=7))
    ledger.cli("refund", 7, "--cluster=rig", "--share=0.5", "--reason=slow disks")
    moved = ledger.cli("move", "chemistry", 7, "--cluster=rig", "--reason=wrong account", "--json").json()
    finish(ledger, start(ledger, DOUBLE.replace("charge", 'bill to "central" charge')))
    assert used(ledger) == {("chemistry", "cpu"): "10"}
    present, past = ledger.cli("explain", 7).stdout.split("What has been done to it")
    assert "= 2 * cpus * hours" in present and "charge cpu = cpus * hours" in past
    assert "refund: slow disks" in past and "After:  20 cpu to chemistry, 50% refunded" in past
    undo(ledger, moved)
    assert used(ledger) == {("central", "cpu"): "10"}


def test_repricings_of_the_same_runs_are_undone_last_first(ledger):
    ledger.upload(Job(cpus=10))
    first, second = start(ledger, DOUBLE), start(ledger, NEW)
    finish(ledger, second)
    assert undo(ledger, first, status=409)["code"] == "repriced_since"
    for started, amount in ((second, "20"), (first, "10")):
        undo(ledger, started)
        assert used(ledger) == {("physics", "cpu"): amount}


def test_it_resumes_after_a_crash_and_charges_nothing_twice(ledger):
    ledger.upload(*(Job("physics") for _ in range(10_000)), Job("chemistry", end="2026-03-02T12:00"))
    with account_locked(ledger, "chemistry"):
        started = start(ledger, DOUBLE)
        await_waiters(ledger, 1)
        task = ledger.get(f"/v1/tasks/{started['id']}")
        assert (task["done"], task["total"]) == (10_000, 10_001)
        assert undo(ledger, started, status=409)["code"] == "still_repricing"
        ledger.kill()
    ledger.start()
    assert finish(ledger, started)["result"]["runs"] == 10_001
    assert used(ledger) == {("physics", "cpu"): "20000", ("chemistry", "cpu"): "2"}


def test_a_cancelled_repricing_stops_and_can_be_undone(ledger):
    ledger.upload(*(Job("physics") for _ in range(10_000)), Job("chemistry", end="2026-03-02T12:00"))
    gate = psycopg2.connect(ledger.settings["database"])
    with ThreadPoolExecutor(2) as threads, contextlib.closing(gate):
        with account_locked(ledger, "physics"):
            started = start(ledger, DOUBLE)
            await_waiters(ledger, 1)
            cancel = threads.submit(ledger.post, f"/v1/tasks/{started['id']}/cancel")
            # Granted when the first page commits, so that the second cannot overtake the cancellation.
            lock = threads.submit(gate.cursor().execute, "lock table runs")
            await_waiters(ledger, 3)
        cancel.result()
        lock.result()
    assert finish(ledger, started)["state"] == "cancelled"
    assert used(ledger) == {("physics", "cpu"): "20000", ("chemistry", "cpu"): "1"}
    undo(ledger, started)
    assert used(ledger)["physics", "cpu"] == "10000"


def test_a_rehearsal_and_an_audit_wait_for_no_writer(ledger):
    ledger.upload(Job(cpus=10))
    with contextlib.closing(psycopg2.connect(ledger.settings["database"])) as connection:
        # Every advisory lock that charging or a merge takes.
        connection.cursor().execute("select pg_advisory_xact_lock(862002, 0), "
                                    "pg_advisory_xact_lock(862004, 1)")
        assert ledger.post("/v1/rehearsals", {"cluster": "rig"})["runs"] == 1
        assert ledger.post("/v1/audits")["runs"] == 1


def test_bad_input_names_its_cause(ledger, tmp_path):
    (tmp_path / "bad.tariff").write_text(OLD.replace("cpus", "cpu_s"))
    assert "bad.tariff:2:" in ledger.cli("rehearse", tmp_path / "bad.tariff", "--cluster=rig",
                                         status=2).stderr
    assert "cpus" in start(ledger, OLD.replace("cpus", "cpu_s"), status=400)["detail"]
    assert "reason" in ledger.cli("reprice", "--cluster=rig", "--from=2026-01-01", status=2).stderr
    assert "later than" in ledger.cli("rehearse", "-M", "rig", "--from=2026-02-01", "--to=2026-01-01",
                                      status=2).stderr
    start(ledger, DOUBLE, token=ledger.token("reader"), status=403)
    ledger.post("/v1/rehearsals", {"cluster": "rig"}, token=ledger.token("reader", "dean", accounts=["p*"]),
                status=403)
    assert ledger.items("/v1/tasks") == []


def test_no_new_payer_takes_a_run_across_an_opening_balance(ledger):
    def opening(account, amount, through="2026-03-31"):
        ledger.cli("opening", account, "cpu", amount, "--through", through, "--reason=cut-over")

    def balances():
        return [ledger.pool(account)["used"] for account in ("physics", "chemistry")]

    early = Job(cpus=10, end="2026-03-01T12:00")
    ledger.upload(early, Job(end="2026-05-01T12:00"))
    opening("physics", 10)
    ledger.upload(Job("chemistry", id=early.id, cpus=10, end="2026-03-01T12:00"))
    assert "paid twice" in ledger.cli("accept", early.id, "--cluster=rig", "--reason=r", status=1).stderr
    tariff = OLD + 'bill to "chemistry"'
    assert [start(ledger, tariff, dry_run=True)[count] for count in ("changed", "skipped")] == [1, 1]
    assert finish(ledger, start(ledger, tariff))["result"]["skipped"] == 1 and balances() == ["10", "1"]
    opening("chemistry", 0)
    second = start(ledger, tariff)
    assert finish(ledger, second)["result"]["changed"] == 1 and balances() == ["10", "1"]
    opening("physics", 0, "2026-02-01")
    refusal = ledger.post(f"/v1/entries/{second['entry']}/undo", {"reason": "r"}, status=409)
    assert refusal["code"] == "crosses_opening"


def test_a_first_tariff_skips_what_its_rehearsal_skips(allotd):
    def used_by():
        pools = allotd.items("/v1/pools")
        return {pool["account"]: int(pool["used"]) + int(pool["unfunded"]) for pool in pools}

    allotd.upload(Job("phys_cpu", cpus=1000), Job("chem_cpu", cpus=300), Job("phys_cpu", cpus=20, qos="odd"),
                  Job("phys_cpu", cpus=7, end="2026-05-01T12:00"))
    for account, amount in (("phys_cpu", 1020), ("chem", 0)):
        allotd.cli("opening", account, "cpu", amount, "--through=2026-03-31", "--reason=cut-over")
    tariff = OLD.strip() + ' when qos != "odd"\nbill to strip_suffix(account, "_cpu")'
    assert allotd.post("/v1/rehearsals", {"cluster": "rig", "tariff": tariff})["skipped"] == 3
    allotd.clusters["rig"]["tariff"] = tariff
    allotd.restart()
    eventually(lambda: "phys" in used_by())
    assert used_by() == {"phys_cpu": 1020, "chem_cpu": 300, "chem": 0, "phys": 7}
    (entry,) = allotd.items("/v1/entries", kind="reprice")
    (run,) = allotd.items("/v1/runs", account="phys")
    (step,) = allotd.get(f"/v1/runs/{run['id']}")["history"]
    assert (step["entry"], step["before"]["account"]) == (entry["id"], "phys_cpu")
    assert allotd.post("/v1/audits")["differences"] == []
