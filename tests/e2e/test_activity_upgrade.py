"""A ledger of allot 1.0.0 gets its activity and its new indexes while allotd serves."""
import contextlib
from decimal import Decimal

import psycopg2

from rig import BUILD, Job, eventually
from rig.postgres import program
from rig.process import run
from test_formats import FORMATS

COPIES = 31_000  # more than one step of the task
# Copies of job 5, which ran for an hour and has no charge. They are dismissed, on 100 earlier days.
COPY_A_RUN = """
insert into runs (job, key_time, start_at, end_at, elapsed_s, limit_s, last_day, account, user_id, class,
                  owner, shape, tariff, cluster, flags, marks)
select 1000 + n, key_time - days * 86400, start_at - days * 86400, end_at - days * 86400, elapsed_s, limit_s,
    last_day - days, account, user_id, class, owner, shape, tariff, cluster, flags, 4
from runs, generate_series(1, %s) n, lateral (select 400 + mod(n, 100)) d (days) where job = 5;
update clusters c set runs = (select count(*) from runs where cluster = c.id)"""
INDEXES = """select indexrelid::regclass::text, indisvalid from pg_index where indrelid = 'runs'::regclass
             order by 1"""


@contextlib.contextmanager
def open_transaction(daemon, statement):
    with contextlib.closing(psycopg2.connect(daemon.postgres.url(daemon.database))) as connection:
        connection.cursor().execute(statement)
        yield


def test_the_task_survives_kills_while_allotd_serves(start_allotd, allotd):
    def task():
        only, = (each for each in daemon.items("/v1/tasks") if each["kind"] == "activity")
        return only

    def total(**query):
        reply = daemon.get("/v1/activity", group_by="none", **query)
        return reply["counted_from"], reply["items"][0]["runs"], Decimal(reply["items"][0]["core_hours"])

    daemon = start_allotd(start=False, timezone=None)
    run(program("psql"), "--quiet", "--set=ON_ERROR_STOP=1", "--file", FORMATS / "001.sql",
        daemon.postgres.url(daemon.database))
    daemon.sql(COPY_A_RUN, COPIES)

    with contextlib.ExitStack() as oldest_day:
        # An older snapshot holds up the first index.
        with open_transaction(daemon, "set transaction isolation level repeatable read; select 1"):
            daemon.start()
            token = run(BUILD / "daemon" / "allotd", "--config", daemon.config, "--new-admin-token")
            daemon.admin_token = token.strip()
            eventually(lambda: ("runs_by_name", False) in daemon.sql(INDEXES))
            assert daemon.upload(Job("new", cpus=3, end="2024-01-10T12:00"))["charged"] == 1
            assert total(account="new") == ("2027-01-02", 1, 3)
            runs = daemon.items("/v1/runs", from_="2025-03-01")
            assert len(daemon.items("/v1/runs", account="physics", from_="2025-03-01")) == sum(
                each["account"] == "physics" for each in runs) > 0
            # As the end of its connection would, some seconds later.
            daemon.kill()
            daemon.sql("select pg_terminate_backend(pid) from pg_stat_progress_create_index "
                       "where datname = current_database()")
            oldest_day.enter_context(open_transaction(
                daemon, "select from usage_days where day = date '2026-03-01' - 499 for update"))
        daemon.start()
        halfway = eventually(lambda: task()["done"] and task())
        assert halfway["state"] == "running" and halfway["done"] < halfway["total"] == COPIES + 12
        assert "2024-10" < total()[0] < "2024-11"
        assert daemon.get("/v1/annual-report", year=2025, status=409)["code"] == "still_counting"
        assert daemon.get("/v1/annual-report", year=2026)["total"]["runs"] > 0
        daemon.kill()
    daemon.start()
    eventually(lambda: task()["state"] == "done")

    real = [each for each in runs if each["hold"] != "twin"]
    copied, = (each["cpus"] for each in runs if each["job"] == "5")
    hours = sum(Decimal(each["cpus"] * each["elapsed_seconds"]) / 3600 for each in real)
    assert total() == (None, len(real) + COPIES + 1, hours + COPIES * copied + 3)
    assert daemon.sql(INDEXES) == allotd.sql(INDEXES)
    assert daemon.post("/v1/audits")["differences"] == []
    daemon.restart()
    assert task()["done"] == task()["total"]
