"""What a whole job or a workflow cost, and what is running now."""
import csv
import fnmatch
import json
import os
import re
import time

import pytest

from rig import Job, Slurm, day, eventually, instant
from rig.browser import run_browser_script

TARIFF = """
resource cpu "core-hours" resource gpu "GPU hours" resource node "node-hours"
charge cpu = cpus * hours when qos != "odd"
charge gpu = gpus * hours when gpus > 0
charge node = nodes * hours when gpus > 0
"""
NAMES = ["nf-ALIGN_(1)", "nf-call", "conf-nf-x", "Étude 50%", "a[1]", "a1", "b\\c", "x*y"]


@pytest.fixture(scope="module")
def ledger(start_module_allotd):
    """Array 5 costs 1 + 2 + ... + 12 and a held task, job 30 was requeued, and job 40 is heterogeneous."""
    daemon = start_module_allotd(tariff=TARIFF, clusters={"rig": {}, "far": {}})
    daemon.upload(*(Job(id=5 + index % 12, task=(5, index), cpus=index) for index in range(1, 13)),
                  Job(id=20, task=(5, 13), qos="odd"), Job(id=4), Job(id=21, task=(21, 0)),
                  Job(id=30, cpus=256, hours=10, state="REQUEUED", end="2026-02-27T12:00"),
                  Job(id=30, cpus=256),
                  *(Job("chemistry", "bo", name=name, cpus=7, gpus=2) for name in NAMES))
    header = "JobID|JobIDRaw|Account|User|QOS|Submit|Start|End|AllocTRES\n"
    daemon.post("/v1/clusters/rig/runs", header + "".join(
        f"40+{part}|{40 + part}|physics|ada|normal|1772300000|1772300000|1772303600|cpu={cpus},node=1\n"
        for part, cpus in enumerate((100, 20))))
    daemon.upload(Job(id=30, cpus=3), cluster="far")
    daemon.post("/v1/refunds", {"filter": {"cluster": "rig", "job": "5_8"}, "reason": "outage"})
    daemon.post("/v1/refunds", {"filter": {"account": "chemistry"}, "share": "0.25", "reason": "slow disk"})
    return daemon


def net(total):
    return {charge["resource"]: charge["net"] for charge in total["charges"]}


@pytest.mark.parametrize("job, runs, cost", [
    ("5", 13, "70"), ("5[]", 13, "70"), ("5_12", 1, "12"), ("5_8", 1, "0"), ("30", 2, "2816"),
    ("40", 2, "120"), ("40+1", 1, "20"),
])
def test_a_jobs_id_gives_all_its_parts_and_their_net_total(ledger, job, runs, cost):
    total = ledger.get("/v1/runs/total", job=job, cluster="rig")
    assert (total["runs"], net(total)) == (runs, {"cpu": cost})
    assert total["held_runs"] == (runs == 13)
    parts = ledger.items("/v1/runs", job=job, cluster="rig", limit=5)
    assert len(parts) == runs
    assert ledger.get(f"/v1/runs/{parts[0]['id']}")["whole_job"] in ("5", "30", "40")


@pytest.mark.parametrize("search", ["nf-*", "NF-", "*-[a-c]*", "nf-[!a]*", "é*", "*0%", "a[1]", "a?",
                                    "?\\c", "x*y", "_", "[", "[]-a]*", "*(?)"])
def test_a_search_is_a_part_of_the_name_or_a_glob(ledger, search):
    expected = {name for name in NAMES
                if search.lower() in name.lower() or fnmatch.fnmatchcase(name.lower(), search.lower())}
    assert expected and {run["name"] for run in ledger.items("/v1/runs", search=search)} == expected
    assert ledger.get("/v1/runs/total", search=search)["runs"] == len(expected)


def test_a_total_has_every_resource_and_only_what_the_caller_may_see(ledger):
    assert net(ledger.get("/v1/runs/total", search="nf-*")) == {"cpu": "10.5", "gpu": "3", "node": "1.5"}
    for options in {}, {"account": "chemistry"}:
        total = ledger.get("/v1/runs/total", search="nf-*", headers={"Allot-User": "ada"}, **options)
        assert total == {"runs": 0, "held_runs": 0, "charges": []}
    assert ledger.get("/v1/runs/total", search="nf-*", headers={"Allot-User": "bo"})["runs"] == 2
    assert ledger.get("/v1/runs/total", search="[z-a]" * 400)["runs"] == 0


def test_the_commands_show_the_same_totals(ledger):
    array = ledger.cli("explain", "5").stdout
    assert len(re.findall(r"(?m)^5_\d+ ", array)) == 13
    assert array.endswith("Total of 13 runs: 70.00 cpu.\nThat is after refunds of 8.00 cpu.\n"
                          "1 of them is held, so not charged yet.\n")
    two_clusters = ledger.cli("explain", "30").stdout
    assert re.findall("Total.*", two_clusters) == ["Total of 2 runs: 2,816.00 cpu."]
    assert "Charged 3 cpu" in two_clusters
    assert "Total of 1 run: 0.00 cpu." in ledger.cli("explain", "5_8").stdout
    assert net(ledger.cli("explain", "40", "--json").json()["total"]) == {"cpu": "120"}
    assert ledger.cli("runs", "--search", "nf-*", "--total").stdout.startswith(
        "Total of 2 runs: 10.50 cpu + 3.00 gpu + 1.50 node.\n")
    assert "nowhere" in ledger.cli("runs", "nowhere", "--total", status=1).stderr


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can submit as another user")
def test_an_ordinary_users_jobs_from_sbatch_to_every_client(start_allotd, scratch):
    """The user bin runs two of an array's five tasks. Another job waits in a project with no hours."""
    with Slurm(scratch / "open") as slurm:
        slurm.add_account("lab", ["bin", "root"])
        slurm.add_account("spent")
        daemon = start_allotd(slurm=slurm, tariff=TARIFF, more="[policy]\n")
        daemon.upload(Job("spent", "root", cpus=2, end=f"{day(-1)}T12:00"),
                      Job("lab", "bin", id=900, cpus=256, hours=10, state="REQUEUED", end=f"{day(-2)}T12:00"),
                      Job("lab", "bin", id=900, cpus=256, name="nf-" + "long_name" * 9,
                          end=f"{day(-1)}T12:00"))
        daemon.post("/v1/refunds", {"filter": {"state": "COMPLETED", "account": "lab"}, "reason": "outage"})
        daemon.grant("lab", 10000, starts=day(-9))
        daemon.grant("spent", 1, starts=day(-9))
        array = eventually(lambda: slurm.run(
            "setpriv", "--reuid=bin", "--regid=bin", "--clear-groups", "sbatch", "--parsable", "-Alab", "-D/",
            "-o/dev/null", "-Jnf-<b>", "-c4", "-t120", "--array=1-5%2", "--wrap=sleep 600")).strip()
        waiting = slurm.sbatch("spent", "--begin=now+1day", "-t60")
        own = {"token": daemon.token("user", "bin", user="bin")}

        def listed(**options):
            return [(job["job"], job["user"], job["state"], job["tasks"],
                     job["hold_reason"] or job["charges"][0]["at_limit"])
                    for job in daemon.items("/v1/open-jobs", limit=1, **options)]

        tasks = [(f"{array}_1", "bin", "running", 1, "8"), (f"{array}_2", "bin", "running", 1, "8"),
                 (array, "bin", "waiting", 3, "24")]

        def check_all_are_listed():
            assert listed() == [*tasks, (str(waiting), "root", "waiting", 1, "1")]
            return True

        eventually(check_all_are_listed)
        assert listed(**own) == listed(account="LAB") == listed(job=array) == listed(search="NF-*") == tasks
        assert listed(user="root", **own) == []

        before = time.time()
        first, *_, stopped = daemon.items("/v1/open-jobs")
        start = int(slurm.sacct(f"{array}_1", "Start")[0]["Start"])
        seconds = float(first["charges"][0]["so_far"]) * 3600 / 4
        assert instant(first["start"].replace("Z", "")) == start and first["stop"] is None
        assert before - start - 1.1 <= seconds <= time.time() - start + 0.1
        assert stopped["stop"] == {"cause": "exhausted", "account": "spent", "in_force": False}

        lines = list(csv.DictReader(daemon.cli("jobs", "--csv").stdout.splitlines()))
        assert [(line["at_limit"], line["stop"]) for line in lines[2:]] == [("24", ""), ("1", "exhausted")]
        assert daemon.cli("jobs", "--csv", "--user=nobody").stdout.strip() == ",".join(lines[0])
        for command in ["jobs"], ["explain", array]:
            assert re.search(r"2 running, 3 waiting: [\d.]+ cpu so far, and 40.00 cpu at the time limit",
                             daemon.cli(*command, **own).stdout)

        scene = {"tokens": {"bin": own["token"], "admin": daemon.admin_token}, "array": array,
                 "requeued": daemon.items("/v1/runs", job=900)[0]["id"], "slurmConf": str(slurm.conf)}
        report = run_browser_script(daemon, "--test-reporter=spec", "jobs.test.js",
                                    ALLOT_SCENE=json.dumps(scene))
        assert re.search(r"pass [1-9]", report)
        ended, = slurm.wait(f"{array}_1")
        run, = daemon.items("/v1/runs", job=array, **own)
        assert round(float(run["charges"][0]["amount"]) * 3600) == int(ended["ElapsedRaw"]) * 4
