"""From a cluster with history and limits to enforcement: docs/go-live.md."""
import re
import shlex

import pytest

from rig import ROOT, Job, Slurm, enforcement, eventually, instant
from rig.enforcement import await_steps, limits
from rig.process import run
from test_manual import blocks, run_examples
from test_slurm_helper import new_cluster

cluster = enforcement.cluster

STEPS = re.split(r"(?m)^## \d", (ROOT / "docs/go-live.md").read_text())


def notes(daemon):
    daemon.write_config()
    printed = run(daemon.program, "--config", daemon.config, "--check")
    return "\n".join(re.findall(r"(?m)^note +cluster .*", printed))


def test_the_page_leads_to_enforcement_and_back(cluster, start_allotd, tmp_path):
    def switch(mode):
        daemon.clusters["rig"]["enforce"] = mode
        daemon.reload()
        eventually(lambda: enforcement.standing(daemon)["mode"] == mode)

    cluster.load([Job("physics", cpus=10, hours=12, end="2026-03-02T12:00"), Job("chemistry", cpus=2)])
    cluster.sacctmgr("modify", "account", "physics,chemistry", "set", "GrpTRESMins=cpu=6000")
    daemon = start_allotd(slurm=cluster)
    eventually(lambda: daemon.get("/v1/clusters/rig")["complete_through"])
    draft = daemon.cli("grant", "from-slurm", "--starts=2026-01-01", "--ends=never", env=cluster.env)
    (tmp_path / "awards.csv").write_text(draft.stdout)
    daemon.cli("grant", "import", tmp_path / "awards.csv", "--reason=limits from Slurm")
    run_examples(daemon, STEPS[1] + STEPS[2], tmp_path)

    assert "physics (cpu=6000)" in notes(daemon)
    switch("dry-run")
    await_steps(daemon, ("physics", "GrpJobs", "to_set"))
    run_examples(daemon, STEPS[3], tmp_path)
    assert limits(cluster, "physics") == {}

    save, remove = blocks(STEPS[4], "sh")
    assert "physics||cpu=6000" in cluster.run(*shlex.split(save.partition(">")[0]))
    switch("on")
    await_steps(daemon, ("physics", "GrpJobs", "in_force"))
    cluster.run(*shlex.split(remove))
    assert "physics" not in notes(daemon) and limits(cluster, "physics") == {"GrpJobs": "0"}

    run_examples(daemon, STEPS[5], tmp_path)
    switch("off")
    assert limits(cluster, "physics") == {}


def test_check_names_what_works_against_enforcement(start_allotd, scratch):
    with Slurm(scratch / "obstacles", conf="AccountingStorageEnforce=associations") as slurm:
        slurm.sacctmgr("add", "qos", "wide", "GrpJobs=100", "GrpTRES=gres/gpu=8")
        daemon = start_allotd(start=False, slurm=slurm, more="[policy]\nlower_priority_at = 90%\n")
        found = notes(daemon)
        assert all(part in found for part in ("add limits to AccountingStorageEnforce", "wide (GrpJobs)",
                                              "wide (gres/gpu=8)", "PriorityWeightFairshare above 0")), found
        daemon.more = ""
        assert "Priority" not in notes(daemon)


@pytest.mark.parametrize("source", ["slurmdbd", "sacct"])
def test_each_difference_from_sreport_has_its_cause(cluster, start_allotd, source):
    site, march = new_cluster(cluster), instant("2026-03-01")
    site.add_account("faculty", users=[])
    site.add_account("lab", users=["ada"], parent="faculty")
    purged = Job("purged", cpus=3, hours=2, end="2026-03-02T10:00")
    site.load([Job("lab", start=march - 3600, hours=5, cpus=10), Job("lab", end="2026-03-04T02:00", hours=3),
               Job("faculty", cpus=5, hours=2, partition="small"), Job("faculty", cpus=7, mem_gib=0),
               Job("runs", cpus=2, start="2026-03-03T12:00", end=0, state="RUNNING"), purged])
    lab, = site.sql(f"select id_assoc from {site.name}_assoc_table where acct = 'lab' and user = ''")[0]
    site.sql(f"""insert into {site.name}_event_table (time_start, node_name, cluster_nodes, reason, tres)
                     values ({march - 86400}, '', 'cpu1', '', '1=100');
                 insert into {site.name}_resv_table
                     (id_resv, resv_name, assoclist, nodelist, time_start, time_end, tres)
                     values (1, 'idle', ',{lab},', 'cpu1', {march + 86400}, {march + 86400 + 7200}, '1=4')""")
    cluster.sacctmgr("rollup", "2026-03-01", "2026-03-05")
    site.sql(f"delete from {site.name}_job_table where id_job = {purged.id}")
    site.load([Job("late", cpus=9, hours=1)])
    tariff = 'resource cpu "h"\nfree when partition == "small"\ncharge cpu = cpus * hours / mem_gib'
    daemon = start_allotd(slurm=site, tariff=tariff,
                          clusters={"rig": {"slurm_name": site.name, "source": source}})
    eventually(lambda: daemon.get("/v1/clusters/rig")["complete_through"])
    daemon.upload(Job("forged", cpus=11, hours=1))

    words = "compare", "--from=2026-03-01", "--to=2026-03-03"
    items = daemon.cli(*words, "--json").json()["items"]
    assert {item["account"]: {key: int(hours) for key, hours in item["core_hours"].items() if hours != "0"}
            for item in items} == {
        "lab": {"allot": 41, "sreport": 49, "reservations": 8},
        "faculty": {"allot": 17, "sreport": 17, "free": 10, "held": 7},
        "runs": {"sreport": 24, "running": 24},
        "purged": {"sreport": 6, "rollup": 6},
        "late": {"allot": 9, "rollup": -9},
        "forged": {"allot": 11, "missing": -11}}
    shown = daemon.cli(*words).stdout
    assert re.search(r"\(all\) +78.00 +10.00 +7.00 +96.00 +24.00 +8.00 +-11.00 +-3.00", shown), shown
    assert "root" not in shown and "`allot reconcile` lists the runs" in shown


def test_policies_and_enforce_change_on_a_reload(start_allotd):
    def reload():
        seen = daemon.log.count("reloaded")
        daemon.reload()
        eventually(lambda: daemon.log.count("reloaded") > seen)

    daemon = start_allotd(clusters={"rig": {"enforce_hook": "/bin/true", "poll_seconds": 1}})
    daemon.grant("busy", 100)
    daemon.post("/v1/accounts/busy/pools/cpu/charges", {"amount": "90", "reason": "earlier jobs"})
    assert daemon.pool("busy")["stop"] is None

    daemon.clusters["rig"]["enforce"] = "on"
    daemon.more = "[policy]\nstop_at = 80%\n"
    reload()
    eventually(lambda: daemon.pool("busy")["stop"] == {"cause": "threshold", "account": "busy",
                                                       "in_force": True})

    for bad, cause in (("[policy]\nresources = quantum\n", "applies to nothing"),
                       ("[cluster new]\nsource = push\n", "needs a restart")):
        daemon.more = bad
        reload()
        assert cause in daemon.items("/v1/events", kind="reload_failed")[-1]["message"]
        assert daemon.pool("busy")["stop"]["in_force"]

    daemon.more = ""
    reload()
    assert daemon.pool("busy")["stop"] is None
    eventually(lambda: daemon.items("/v1/entries", kind="release"))
