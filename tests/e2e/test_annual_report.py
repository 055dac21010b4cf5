"""The director's year, and the dashboard's views of activity, whose steps are in tests/browser."""
import csv
import json

import pytest

from rig import Job, day, eventually
from rig.browser import run_browser_script
from rig.jobs import text_with_steps
from test_manual import ROOT, run_examples

TARIFF = """
resource cpu "core hours"
free when partition == "condo"
charge cpu = max(cpus, mem_gib / 4) * hours
"""
OWNERS = "condo:music, spare:music"
MARKUP = "<b>{used}</b>" + "x" * 80


@pytest.fixture(scope="module")
def centre(start_module_allotd):
    """science > physics > lasers, and arts > music. `alone` is in no tree."""
    settings = {"capacity_cores": 10, "co2_grams_per_kwh": 50, "partition_owners": OWNERS}
    daemon = start_module_allotd(tariff=TARIFF, clusters={"rig": settings})
    daemon.upload(
        Job("lasers", cpus=10, hours=100, start="2024-01-01"), Job("gone", hours=5, end="2024-06-15"),
        Job("lasers", cpus=10, hours=150, start="2025-01-10", tres={"energy": 72_000_000}),
        Job("physics", cpus=100, hours=4, start="2025-03-31T22:00", partition="condo",
            submit="2025-03-31T21:00"),
        Job("science", hours=20, end="2025-07-15"), Job("music", cpus=4, hours=15, end="2025-07-15"),
        Job("alone", cpus=2, hours=10, end="2025-12-31T23:00"), Job("alone", end="2026-01-01T12:00"))
    daemon.post("/v1/accounts", {"account": "arts"})
    for account, parent, tags in [("physics", "science", ["natural"]), ("music", "arts", []),
                                  ("lasers", "physics", ["natural", "optics"])]:
        daemon.patch(f"/v1/accounts/{account}", {"parent": parent, "tags": tags, "reason": "tree"})
    eventually(lambda: daemon.sql("table cluster_sizes"))
    return daemon


def test_the_year_beside_the_year_before(centre):
    report = centre.get("/v1/annual-report", year=2025)

    def hours(section):
        return [(row["name"], row["core_hours"], row["previous"]["core_hours"]) for row in report[section]]

    total = report["total"]
    keys = "runs", "core_hours", "change", "energy_kwh", "co2_kg", "utilisation"
    assert [total[key] for key in keys] == [
        5, "2000", "0.99005", "20", "1", f"{2000 / 87600:.6f}"]
    assert total["previous"]["utilisation"] == f"{1005 / 87840:.6f}"
    assert hours("faculties") == [("science", "1920", "1000"), ("arts", "60", "0"), (None, "20", "5")]
    assert hours("tags") == [("natural", "1900", "1000"), ("optics", "1500", "1000"), (None, "100", "5")]
    assert [row[0] for row in hours("projects")[:3]] == ["lasers", "physics", "music"]
    assert "gone" not in [row[0] for row in hours("projects")]
    assert len(hours("months")) == 12 and hours("months")[:4] == [
        ("2025-01", "1500", "1000"), ("2025-02", "0", "0"), ("2025-03", "200", "0"), ("2025-04", "200", "0")]
    assert [(row["name"], row["share"], row["mean_wait_seconds"]) for row in report["partitions"]] == [
        ("shared", "0.8", 60), ("condo", "0.2", 3600)]
    assert {(row["name"], row["size"]): row["runs"] for row in report["sizes"]} == {
        ("condo", "65-256"): 1, ("shared", "1"): 1, ("shared", "2-4"): 2, ("shared", "5-16"): 1}

    from_april = centre.get("/v1/annual-report", year=2025, first_month=4)
    assert (from_april["to"], from_april["previous_to"]) == ("2026-03-31", "2025-03-31")
    total = from_april["total"]
    assert (total["core_hours"], total["previous"]["core_hours"]) == ("301", "1705")
    assert centre.get("/v1/annual-report", year=2001)["total"]["runs"] == 0
    assert "Choose an earlier one" in centre.get("/v1/annual-report", year=2190, status=400)["detail"]

    rows = list(csv.DictReader(centre.cli("annual-report", 2025, "--csv").stdout.splitlines()))
    assert [(row["name"], row["core_hours"], row["previous_core_hours"]) for row in rows
            if row["section"] in ("total", "clusters")] == [("", "2000", "1005"), ("rig", "2000", "1005")]
    lines = [" ".join(line.split()) for line in centre.cli("annual-report", 2025).stdout.splitlines()]
    assert "science 3 1,920.00 96% +92% 00:20:40" in lines
    told = centre.cli("utilisation", "--from=2025-01-01", "--to=2025-01-31").stdout
    assert told.split()[-4:] == ["rig", "1,500.00", "7,440.00", "20%"]


def test_a_department_counts_under_the_faculty_that_it_had(allotd):
    allotd.upload(Job("lab", cpus=2, end="2025-03-10T12:00"), Job("lab", cpus=4, end="2025-09-10T12:00"),
                  Job("", cpus=64, end="2025-09-10T12:00"))
    for account in ("arts", "science", "geography"):
        allotd.post("/v1/accounts", {"account": account})
    allotd.patch("/v1/accounts/lab", {"parent": "geography"})
    allotd.patch("/v1/accounts/geography", {"parent": "arts"})
    allotd.patch("/v1/accounts/geography", {"parent": "science", "parent_from": "2025-06-15"})
    report = allotd.get("/v1/annual-report", year=2025)
    assert {row["name"]: row["core_hours"] for row in report["faculties"]} == {
        "arts": "2", "science": "4", None: "64"}
    assert [row["name"] for row in report["projects"]] == ["lab"]


def test_an_owner_sees_everyones_use_of_her_partitions(centre, tmp_path):
    centre.put("/v1/accounts/music/members/meg", {"role": "member"})
    meg, ada = (centre.token("user", user, user=user) for user in ("meg", "ada"))
    year = {"from_": "2025-01-01", "to": "2025-12-31"}

    def hours(token, **query):
        items = centre.get("/v1/utilisation", token=token, **year, **query)["items"]
        return {item["partition"]: item["core_hours"] for item in items}

    assert hours(meg, owner="music") == {"condo": "400", "spare": "0"}
    assert hours(meg, group_by="partition") == {"shared": "60"}
    assert hours(ada, owner="music") == hours(meg, owner="physics") == {}
    page = (ROOT / "docs/activity.md").read_text()
    sections = [part for part in page.split("\n## ") if part.startswith(("Avoidable", "Utilis", "The ann"))]
    run_examples(centre, "".join(sections), tmp_path)


def test_in_a_browser(start_allotd, centre):
    daemon = start_allotd(tariff=TARIFF, clusters={"rig": {"partition_owners": "condo:physics"}})
    end = f"{day(-2)}T12:00"
    used = {"cpu_s": 68_400, "mem_kib": 6 << 20}
    jobs = [Job("physics", user, name=name, cpus=2, mem_gib=mem_gib, hours=10, end=end)
            for user, name, mem_gib in [("ada", "align", 64), ("bo", MARKUP, 128)] for _ in range(5)]
    daemon.post("/v1/clusters/rig/runs", text_with_steps((job, used) for job in jobs))
    daemon.upload(Job("physics", cpus=80, hours=10, partition="condo", end=end))
    for user, role in ("ada", "member"), ("bo", "manager"):
        daemon.put(f"/v1/accounts/physics/members/{user}", {"role": role})
    tokens = {"admin": daemon.admin_token,
              **{user: daemon.token("user", user, user=user) for user in ("ada", "bo")}}
    scene = {"tokens": tokens, "markup": MARKUP, "run": daemon.items("/v1/runs", job=jobs[0].id)[0]["id"]}
    run_browser_script(daemon, "activity.test.js", ALLOT_SCENE=json.dumps(scene))
    scene = {"tokens": {"admin": centre.admin_token}, "year": 2025}
    run_browser_script(centre, "activity.test.js", ALLOT_SCENE=json.dumps(scene))
