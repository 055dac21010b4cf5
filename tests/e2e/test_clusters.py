"""Clusters that are mistyped, renamed or removed in the settings, and the problems that a cluster shows."""
import subprocess
import time

from rig import Job, day, eventually

TARIFF = 'resource cpu "core-hours"\ncharge cpu = {} * cpus * hours\n'


def test_a_name_that_was_mistyped_once_holds_nothing_back(start_allotd, slurm):
    daemon = start_allotd(slurm=slurm, start=False, more="[alerts]\ncheck_seconds = 1\n")
    settings = daemon.clusters["rig"]
    daemon.clusters = {"rgi": settings}
    daemon.start().stop()
    daemon.clusters = {"rig": settings}
    daemon.start().grant("mistyped", 100, ends=day(300))
    slurm.load([Job("mistyped", cpus=95, end=int(time.time()) - 5)])
    eventually(lambda: daemon.items("/v1/events", account="mistyped", kind="threshold"))
    pool = daemon.pool("mistyped")
    assert pool["complete_through"] and not pool["backfilling"]
    assert [cluster["cluster"] for cluster in daemon.items("/v1/clusters")] == ["rig"]
    assert "rgi" not in daemon.get("/metrics")
    daemon.upload(Job(), cluster="rgi", status=404)


def test_a_removed_cluster_keeps_its_charges_and_reserves_nothing(start_allotd, slurm):
    slurm.add_account("removed")
    daemon = start_allotd(slurm=slurm)
    daemon.grant("removed", 100)
    daemon.upload(Job("removed", cpus=7, id=987654))
    slurm.sbatch("removed", "--time=120", script="sleep 120")
    eventually(lambda: daemon.pool("removed")["reserved"] != "0")
    daemon.clusters = {}
    pool = daemon.restart().pool("removed")
    assert (pool["used"], pool["reserved"], pool["backfilling"]) == ("7", "0", False)
    assert [each["is_configured"] for each in daemon.items("/v1/clusters")] == [False]
    assert len(daemon.items("/v1/runs", cluster="rig", account="removed")) == 1


def test_a_rename_that_forgot_slurm_name_can_be_fixed(start_allotd):
    unreachable = {"source": "slurmdbd", "helper": "false"}
    daemon = start_allotd(clusters={"rig": unreachable})
    daemon.upload(job := Job())
    daemon.clusters = {"north": unreachable}
    daemon.restart()
    daemon.clusters = {"north": {**unreachable, "slurm_name": "rig"}}
    daemon.restart()
    assert [(each["cluster"], each["runs"]) for each in daemon.items("/v1/clusters")] == [("north", 1)]
    assert daemon.upload(job, cluster="north")["duplicates"] == 1


def test_a_rename_to_the_name_of_another_history_is_refused(start_allotd):
    daemon = start_allotd(clusters={"old": {}, "north": {}})
    for cluster in daemon.clusters:
        daemon.upload(Job(), cluster=cluster)
    daemon.stop()
    daemon.clusters = {"north": {"slurm_name": "old"}}
    assert "another cluster with runs has that name" in daemon.refusal()


def test_a_refused_reload_is_shown_until_the_tariff_is_fixed(start_allotd):
    daemon = start_allotd(tariff=TARIFF.format(1))
    daemon.clusters["rig"]["tariff"] = TARIFF.format("1 +* 2")
    daemon.reload()
    event, = eventually(lambda: daemon.items("/v1/events", kind="reload_failed"))
    assert "rig.tariff:2:" in event["message"]
    assert "kept the old tariff: " in daemon.cli("status", status=1).stdout
    assert 'allot_cluster_reload_failing{cluster="rig"} 1' in daemon.get("/metrics")
    daemon.clusters["rig"]["tariff"] = TARIFF.format(2)
    daemon.reload()
    eventually(lambda: daemon.cli("status"))


def test_too_few_database_connections_are_named(start_allotd, postgres):
    daemon = start_allotd(start=False, clusters={f"c{number}": {} for number in range(5)})

    def limit(connections):
        postgres.sql(f"alter database {daemon.database} connection limit {connections}")

    limit(6)
    # The alerts' 1, then 5 pollers, 5 tasks, 16 for requests and 4 for uploads.
    assert "allows allotd 6 connections, but allotd needs up to 31" in daemon.refusal()
    limit(30)
    check = subprocess.run([daemon.program, "--config", daemon.config, "--check"],
                           capture_output=True, text=True)
    assert check.returncode == 1 and "by at least 1\n" in check.stdout
    assert "needs up to 31" in daemon.start().log
    limit(0)
    daemon.sql("select pg_terminate_backend(pid) from pg_stat_activity "
               "where usename = 'allot' and datname = current_database()")
    eventually(lambda: "has no free connection" in daemon.get("/v1/usage", status=503)["detail"])
