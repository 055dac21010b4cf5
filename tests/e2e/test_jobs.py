"""What a whole job or a workflow cost, and what is running now."""
import fnmatch

import pytest

from rig import Job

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
