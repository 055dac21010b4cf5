"""Avoidable cost and advice, on uploaded jobs with steps. Every expected amount is plain arithmetic."""
import csv
from decimal import Decimal

import pytest

from rig import Job, instant
from rig.jobs import text_with_steps

TARIFF = """
resource cpu "core hours"
resource gpu "GPU hours"
free when partition == "condo"
charge gpu = gpu_sum({"h100": 2}) * hours when gpus > 0
charge cpu = 0 when gpus > 0
charge cpu = nodes * 80 * hours when partition == "nodes"
charge cpu = billing * hours when partition == "billed"
charge cpu = max(cpus, mem_gib / 4) * hours
"""
MARCH = {"from_": "2026-03-01", "to": "2026-03-31"}


def used(job, cores=None, gib=None, gpu_percent=None):
    return job, {"cpu_s": cores and round(cores * job.elapsed_s), "mem_kib": gib and round(gib * 2**20),
                 "gpu_percent": gpu_percent}


def align(gib, user="ada", **options):
    """It costs 16 an hour. With 8 GiB it would cost 2."""
    return used(Job("physics", user, name="align", cpus=2, mem_gib=64, hours=10, **options), 1.9, gib)


@pytest.fixture(scope="module")
def centre(start_module_allotd):
    return start_module_allotd(tariff=TARIFF)


def upload(daemon, *measured):
    daemon.post("/v1/clusters/rig/runs", text_with_steps(measured))


def efficiency_of(daemon, job):
    return daemon.get("/v1/runs/" + daemon.get("/v1/runs", job=job.id)["items"][0]["id"])["efficiency"]


def test_a_job_is_priced_again_with_what_it_used(centre):
    def job(**options):
        return Job("single", **{"cpus": 16, "mem_gib": 64, **options})

    cases = [
        (used(job(), 3, 6), "--cpus-per-task=4 --mem=8G", {"cpu": "12"}),
        (used(job(), 1, 60), None, {}),  # bound by its memory
        (used(job(), 15, 1), None, {}),  # bound by its cores
        (used(job(cpus=2), 0.1, 20), "--mem=25G", {"cpu": "9.75"}),
        (used(job(mem_gib=1), 1), "--cpus-per-task=2 --mem=1G", {"cpu": "14"}),
        (used(job(cpus=1, state="OUT_OF_MEMORY"), 1, 1), None, {}),
        (used(job(cpus=1, state="FAILED"), 1, 1), None, {"cpu": "15"}),  # it may have stopped early
        (used(job(cpus=1, hours=0.01), 1, 1), None, {}),  # too short for a sample
        (used(job(partition="condo"), 1, 1), None, {}),
        (used(job(partition="nodes", cpus=80), 1, 1), None, {}),
        (used(job(partition="nodes", nodes=4, cpus=320, mem_gib=400), 100, 150), "--nodes=2", None),
        (used(job(partition="billed", tres={"billing": 32}), 1, 25), "--cpus-per-task=2 --mem=32G",
         {"cpu": "16"}),
        (used(job(gpus={"h100": 4}), 1, 1, 150), "--mem=64G --gpus-per-node=h100:2", {"gpu": "4"}),
    ]
    absurd = used(job(), 1000, 9000)
    upload(centre, absurd, *(case[0] for case in cases))
    for (one, _), options, saved in cases:
        found = efficiency_of(centre, one)
        amounts = {each["resource"]: each["amount"] for each in found["avoidable"]}
        if saved is None:
            assert found["options"].startswith(options) and amounts == {"cpu": "160"}
        else:
            assert (found["options"], amounts) == (options, saved)
    first = cases[0][0][0]
    assert efficiency_of(centre, first) | {"avoidable": 0} == {
        "cpu_efficiency": "0.1875", "memory_efficiency": "0.09375", "gpu_efficiency": None, "avoidable": 0,
        "time_efficiency": "0.041667", "wait_seconds": 60, "options": "--cpus-per-task=4 --mem=8G",
        "request": {"nodes": 1, "cpus": 4, "mem_gib": "8", "gpus": 0}}
    found = efficiency_of(centre, absurd[0])
    assert (found["cpu_efficiency"], found["memory_efficiency"], found["avoidable"]) == (None, None, None)
    told = centre.cli("explain", first.id).stdout
    assert "It used 19% of its CPUs, 9% of its memory, 4% of its time limit." in told
    assert "--cpus-per-task=4 --mem=8G would have saved 12 cpu." in told
    centre.cli("refund", first.id, "-Mrig", "--share=0.25", "--reason=outage")
    assert efficiency_of(centre, first)["avoidable"] == [{"resource": "cpu", "amount": "9"}]


def test_advice_needs_good_evidence_and_covers_the_highest_peak(centre):
    upload(centre, *(align(gib) for gib in (3, 4, 5, 6, 6)),
           *(align(6, "few") for _ in range(4)), align(1, "few", state="FAILED"),
           *(align(6, "spiky") for _ in range(5)), align(25, "spiky", state="CANCELLED"),
           *(align(6, "killed") for _ in range(5)), align(6, "killed", state="OUT_OF_MEMORY"),
           *(align(6, "patchy") for _ in range(5)), *(align(None, "patchy") for _ in range(2)))
    report = centre.get("/v1/efficiency", account="physics", **MARCH)
    by_user = {item["user"]: item for item in report["items"]}
    assert by_user["ada"] == {
        "name": "align", "account": "physics", "user": "ada", "cluster": "rig", "resource": "cpu",
        "measured_runs": 5, "cost": "800", "avoidable": "700", "cpu_efficiency": "0.95",
        "memory_efficiency": "0.075", "gpu_efficiency": None,
        "advice": {"runs": 5, "asked": {"nodes": 1, "cpus": 2, "mem_gib": "64", "gpus": 0},
                   "most_used": {"cpus": "1.9", "mem_gib": "6", "gpus": None}, "options": "--mem=8G",
                   "request": {"nodes": 1, "cpus": 2, "mem_gib": "8", "gpus": 0}, "saving": "700"}}
    spiky = by_user["spiky"]
    assert (spiky["avoidable"], spiky["advice"]["options"], spiky["advice"]["saving"]) == (
        "780", "--mem=32G", "480")
    assert [by_user[user]["advice"] for user in ("few", "killed", "patchy")] == [None] * 3
    assert report["items"][0] == spiky
    assert Decimal(report["totals"][0]["avoidable"]) == 700 * 4 + 780

    days = ("--from=2026-03-01", "--to=2026-03-31")
    told = centre.cli("efficiency", "physics", *days).stdout
    assert "Jobs named align (ada in physics) ask for 64 GiB, and use at most 6 GiB.\n" \
           "  --mem=8G would have saved 700.00 cpu." in told
    sheet = centre.cli("efficiency", "physics", "-u", "ada", "--csv", *days).stdout
    rows = csv.DictReader(sheet.splitlines())
    assert [(row["options"].lstrip("'"), row["saving"]) for row in rows] == [("--mem=8G", "700")]
    top = centre.get("/v1/efficiency", account="physics", group_by="user", limit=1, **MARCH)
    assert ([item["user"] for item in top["items"]], top["more"]) == (["spiky"], True)
    assert "No charged job" in centre.cli("efficiency", "physics", "--to=2026-02-28").stdout


def test_advice_must_save_a_twentieth_of_the_cost(centre):
    # Each run costs 40 for its 160 GiB. With a quarter more than their peaks, they need 152 and 153 GiB.
    jobs = {user: [used(Job("slight", user, cpus=1, mem_gib=160), 1, gib) for _ in range(5)]
            for user, gib in (("worth", 121.5), ("trivial", 122))}
    upload(centre, *jobs["worth"], *jobs["trivial"])
    items = centre.get("/v1/efficiency", account="slight", **MARCH)["items"]
    assert [(item["cost"], item["avoidable"], item["advice"] and item["advice"]["options"])
            for item in items] == [("200", "10", "--mem=152G"), ("200", "8.75", None)]
    assert [efficiency_of(centre, runs[0][0])["options"] for runs in jobs.values()] == ["--mem=152G", None]


def test_advice_suits_every_job_of_the_name(centre):
    def job(user, cpus, mem_gib, cores, gib, **options):
        return used(Job("mixed", user, cpus=cpus, mem_gib=mem_gib, **options), cores, gib)

    upload(centre, *(job("retried", 1, 64, 1, 2) for _ in range(5)),
           job("retried", 1, 4, 1, 1, state="OUT_OF_MEMORY"),
           *(job("unlike", 16, 4, 1, 3) for _ in range(5)), job("unlike", 1, 64, 1, 60))
    items = centre.get("/v1/efficiency", account="mixed", **MARCH)["items"]
    assert {item["user"]: item["advice"] and item["advice"]["options"] for item in items} == {
        "retried": "--mem=5G", "unlike": None}


def test_who_sees_what_follows_usage(centre):
    upload(centre, *(used(Job(account, user, cpus=8), 1) for account, user in
                     [("lab", "mia"), ("lab", "max"), ("lab-b", "max"), ("elsewhere", "eve")]))
    centre.patch("/v1/accounts/lab-b", {"parent": "lab", "reason": "tree"})
    centre.put("/v1/accounts/lab/members/mia", {"role": "member"})
    centre.put("/v1/accounts/lab/members/max", {"role": "manager"})
    portal = centre.token("portal")

    def seen(who, **query):
        report = centre.get("/v1/efficiency", token=portal, headers={"Allot-User": who}, **MARCH, **query)
        return (sorted(item.get("user", item.get("account")) for item in report["items"]),
                [total["avoidable"] for total in report["totals"]])

    assert seen("mia") == seen("mia", group_by="user") == (["mia"], ["6"])
    assert seen("mia", group_by="account") == (["lab"], ["12"])
    assert seen("mia", group_by="account", user="max") == seen("mia", account="elsewhere") == ([], [])
    assert seen("max", group_by="user", account="lab") == (["max", "mia"], ["12"])
    branch = centre.get("/v1/efficiency", group_by="account", branch="lab", **MARCH)["items"]
    assert [(item["account"], item["avoidable"]) for item in branch] == [("lab", "12"), ("lab-b", "6")]


def test_a_pbs_log_is_measured_and_advised_in_its_own_words(centre):
    def line(number, used):
        end = instant("2026-03-10") + number
        return (f"03/10/2026 00:00:{number:02};E;{number}.srv;user=pat account=pbs jobname=fold queue=shared "
                f"ctime={end - 40_000} etime={end - 36_600} start={end - 36_000} end={end} Exit_status=0 "
                "Resource_List.ncpus=16 Resource_List.nodect=1 Resource_List.mem=64gb "
                f"Resource_List.walltime=40:00:00 resources_used.walltime=10:00:00 {used}\n")

    readings = ["resources_used.cput=30:00:00 resources_used.mem=6291456kb"] * 12 + [
        "resources_used.cput=1193046:28:15 resources_used.mem=18446744073709551615kb",
        "resources_used.cput=-00:00:01 resources_used.mem=0kb",
        "resources_used.cput=00:00:00 resources_used.mem=0kb"]
    log = "".join(line(number, used) for number, used in enumerate(readings, 1))
    assert centre.post("/v1/clusters/rig/runs", log)["charged"] == 15
    total, = centre.items("/v1/activity", account="pbs")
    assert [total[key] for key in ("cpu_efficiency", "memory_efficiency", "time_efficiency", "measured_share",
                                   "mean_wait_seconds")] == ["0.1875", "0.09375", "0.25", "0.8", 600]
    advice = centre.get("/v1/efficiency", account="pbs", **MARCH)["items"][0]["advice"]
    assert (advice["options"], advice["saving"]) == ("-l select=1:ncpus=4:mem=8gb", "1800")
