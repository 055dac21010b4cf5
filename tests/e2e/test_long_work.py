"""Work that reads many runs: it tells how far it is, can be called off, or comes in pages."""
import contextlib
import json
import time

import psycopg2
import pytest

from rig import Job, eventually

COPIES = 130_000


@pytest.fixture(scope="module")
def ledger(start_module_allotd):
    """Two runs named needle, and between them more free runs than one page of a search reads."""
    daemon = start_module_allotd()
    daemon.upload(Job(id=1, name="needle", end="2025-01-01T12:00"), Job(id=2, name="needle"),
                  Job(id=3, name="hay", hours=0, end="2025-02-01T12:00"))
    daemon.sql("""create temporary table copies as select runs.*, number, number %% 100 as days
                  from runs, generate_series(1, %s) number where job = 3;
                  update copies set job = 3 + number, last_day = last_day + days,
                      key_time = key_time + days * 86400,
                      start_at = start_at + days * 86400, end_at = end_at + days * 86400;
                  alter table copies drop number, drop days; insert into runs table copies;
                  update clusters set runs = (select count(*) from runs); analyze runs""", COPIES)
    return daemon


def lines_of(reply):
    return [json.loads(line) for line in reply.text.splitlines()]


def backends(daemon, condition):
    return daemon.sql(f"select pid from pg_stat_activity where datname = %s and {condition}", daemon.database)


def test_a_search_reads_the_whole_history_at_once(ledger):
    for options in ({"search": "NEEDLE"}, {"search": "n*E", "account": "physics"},
                    {"search": "ee", "user": "ada"}):
        page = ledger.get("/v1/runs", **options)
        assert ([run["job"] for run in page["items"]], page["next"]) == (["2", "1"], None)
        assert ledger.get("/v1/runs/total", **options)["runs"] == 2
    assert [run["job"] for run in ledger.items("/v1/runs", search="needle", limit=1)] == ["2", "1"]
    assert len(ledger.items("/v1/runs", search="needle", from_="2025-01-02")) == 1
    assert len(ledger.get("/v1/runs", search="needle", format="csv").splitlines()) == 3


def test_progress_comes_before_the_result(ledger):
    *progress, result = lines_of(ledger.request("POST", "/v1/audits?progress=true"))
    assert result["runs"] == COPIES + 3 and {line["total"] for line in progress} == {COPIES + 3}
    done = [line["done"] for line in progress]
    assert done == sorted(done) and done[-1] <= COPIES + 3


def test_hanging_up_cancels_the_work(ledger):
    with contextlib.closing(psycopg2.connect(ledger.settings["database"])) as blocker:
        blocker.cursor().execute("lock table runs")
        with ledger.session.post(ledger.url + "/v1/audits?progress=true", stream=True,
                                 headers={"Authorization": f"Bearer {ledger.admin_token}"}):
            [(pid,)] = eventually(lambda: backends(ledger, "wait_event_type = 'Lock'"))
        time.sleep(1)  # it takes two lines for allotd to learn that nobody reads them
    eventually(lambda: backends(ledger, f"pid = {pid} and state = 'idle' and query = 'ROLLBACK'"))


def test_a_failure_on_the_way_is_told_as_any_other(ledger):
    ledger.sql("alter table manual_charges rename to missing")
    done = ledger.cli("audit", status=None)
    ledger.sql("alter table missing rename to manual_charges")
    assert done.returncode > 0 and "see allotd's log" in done.stderr and not done.stdout
