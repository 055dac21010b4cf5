"""GET /v1/activity and `allot activity`, against plain arithmetic."""
import pytest

from rig import ROOT, Job, sacct_text
from test_manual import run_examples

TARIFF = """\
resource cpu "core hours"
resource gpu "GPU hours"
free when partition == "condo"
charge cpu = cpus * hours when partition == "shared" or partition == "gpu"
charge gpu = gpus * hours when partition == "gpu"
"""
UNMEASURED = dict.fromkeys(("cpu_efficiency", "memory_efficiency", "gpu_efficiency", "energy_kwh", "co2_kg"))


def measured_text(*rows):
    """sacct's text for rows of (job, TotalCPU, MaxRSS, ConsumedEnergyRaw)."""
    head, *lines = sacct_text(row[0] for row in rows).splitlines()
    lines = ("|".join((line, *row[1:])) for line, row in zip(lines, rows))
    return "\n".join((head + "|TotalCPU|MaxRSS|ConsumedEnergyRaw", *lines)) + "\n"


def figures(daemon, by, *fields, route="activity", **query):
    def one_or_all(item, names):
        return item[names[0]] if len(names) == 1 else tuple(item[name] for name in names)

    items = daemon.items(f"/v1/{route}", group_by=by, limit=2, **query)
    found = {one_or_all(item, by.split(",")): one_or_all(item, fields or ["core_hours"]) for item in items}
    assert len(found) == len(items)
    return found


def assert_clean(daemon):
    assert daemon.post("/v1/audits")["differences"] == []


@pytest.fixture(scope="module")
def centre(start_module_allotd):
    daemon = start_module_allotd(tariff=TARIFF)
    daemon.post("/v1/clusters/rig/runs", measured_text(
        (Job(cpus=4, mem_gib=8, hours=12, end="2026-03-01T06:00"), "1-00:00:00", "2G", "7200000"),
        (Job(user="bob", cpus=16, mem_gib=8, hours=3, limit_hours=6, state="FAILED"), "", "", ""),
        (Job("chem", "cy", cpus=2, gpus=1, hours=5, partition="gpu"), "10:00:00", "", "0"),
        (Job("chem", "cy", cpus=64, nodes=2, hours=1, partition="condo"), "", "", ""),
        (Job("bio", "dee", cpus=8, hours=1, partition="condo", end="2025-12-31T23:00"), "", "", ""),
        (Job("", "eve", cpus=3, hours=1), "", "", "")))
    return daemon


def test_every_field(centre):
    assert centre.get("/v1/activity", account="Physics")["items"] == [{
        "account": "physics", "runs": 2, "core_hours": "96", "gpu_hours": "0", "node_hours": "15",
        "cpu_efficiency": "0.5", "memory_efficiency": "0.25", "gpu_efficiency": None,
        "time_efficiency": "0.5", "measured_share": "0.5", "mean_wait_seconds": 60, "energy_kwh": "2",
        "co2_kg": None}]
    bob, = centre.get("/v1/activity", user="bob")["items"]
    assert {name: bob[name] for name in UNMEASURED} == UNMEASURED and bob["measured_share"] == "0"


def test_free_and_held_runs_count_and_a_run_that_pays_twice_counts_once(centre):
    assert figures(centre, "account", "runs", "core_hours") == {
        None: (1, "3"), "bio": (1, "8"), "chem": (2, "74"), "physics": (2, "96")}
    assert figures(centre, "cluster", "runs", "core_hours", "gpu_hours") == {"rig": (6, "181", "5")}
    assert figures(centre, "resource") == {None: "75", "cpu": "106", "gpu": "10"}
    assert figures(centre, "account", resource="gpu") == {"chem": "10"}
    assert figures(centre, "account,resource", "amount", route="usage") == {
        ("chem", "cpu"): "10", ("chem", "gpu"): "5", ("physics", "cpu"): "96"}
    assert_clean(centre)


def test_groupings_and_filters(centre):
    assert figures(centre, "size") == {"2-4": "61", "5-16": "56", "17-64": "64"}
    assert figures(centre, "state", "runs") == {"COMPLETED": 5, "FAILED": 1}
    assert figures(centre, "user", state="failed") == {"bob": "48"}
    assert figures(centre, "user", size="17-64") == {"cy": "64"}
    assert figures(centre, "user", state="nonsense") == {}
    assert figures(centre, "year") == {"2025": "8", "2026": "173"}
    assert figures(centre, "day", "runs", "core_hours", "cpu_efficiency", "energy_kwh", user="ada") == {
        "2026-02-28": (0, "24", "0.5", "1"), "2026-03-01": (1, "24", "0.5", "1")}
    for first, last, hours in (("02-01", "02-28", "24"), ("02-28", "03-31", "96"), ("03-01", "03-01", "72"),
                               ("01-15", "04-15", "96"), ("02-02", "03-01", "96")):
        days = {"from_": f"2026-{first}", "to": f"2026-{last}", "account": "physics"}
        assert figures(centre, "account", **days) == {"physics": hours}
        assert figures(centre, "account", "amount", route="usage", **days) == {"physics": hours}
    assert list(figures(centre, "account", sort="core_hours")) == ["physics", "chem", "bio", None]
    assert list(figures(centre, "user,resource", "amount", route="usage", sort="amount"))[2:] == [
        ("cy", "cpu"), ("cy", "gpu")]
    lines = centre.get("/v1/activity", group_by="partition", partition="gpu", format="csv").splitlines()
    assert lines[1].startswith('"gpu",1,10,5,5,1,,,')


def test_a_member_sees_the_account_and_only_her_own_work(centre):
    centre.put("/v1/accounts/physics/members/ada", {"role": "member"})
    token = centre.token("user", user="ada")
    assert figures(centre, "account", token=token) == {"physics": "96"}
    assert figures(centre, "user", token=token) == {"ada": "48"}
    assert figures(centre, "partition", token=token) == {"shared": "96"}
    assert figures(centre, "cluster", token=token, branch="chem") == {}


def test_absurd_measurements_are_left_out(allotd):
    job = {"cpus": 2, "mem_gib": 4, "hours": 1}
    assert allotd.post("/v1/clusters/rig/runs", measured_text(
        (Job(**job), "01:00:00", "1G", "3600000"),
        (Job(**job), "49710-06:28:15", "", "18446744073709551614"),
        (Job(**job), "01:00:00", "17179869183K", "4000000000000"),
        (Job(**job), "nonsense", "", "")))["charged"] == 4
    fields = "cpu_efficiency", "memory_efficiency", "measured_share", "energy_kwh"
    assert figures(allotd, "account", *fields) == {"physics": ("0.5", "0.25", "0.25", "1")}


def test_the_tree_tags_and_corrections(start_allotd):
    daemon = start_allotd(tariff=TARIFF)
    moved = Job("lab", cpus=2, end="2026-03-10T12:00")
    daemon.upload(moved, Job("lab", cpus=4, end="2026-03-20T12:00"), Job("other", cpus=8, partition="condo"))
    for account in ("arts", "science"):
        daemon.post("/v1/accounts", {"account": account})
    daemon.patch("/v1/accounts/lab", {"parent": "arts", "tags": ["a", "b"]})
    daemon.patch("/v1/accounts/lab", {"parent": "science", "parent_from": "2026-03-15"})
    assert figures(daemon, "parent") == {None: "8", "arts": "2", "science": "4"}
    assert figures(daemon, "parent", "amount", route="usage") == {"arts": "2", "science": "4"}
    assert figures(daemon, "account", branch="science") == {"lab": "4"}
    assert figures(daemon, "user", "amount", route="usage", branch="arts") == {"ada": "2"}
    assert figures(daemon, "tag") == {None: "8", "a": "6", "b": "6"}

    daemon.cli("move", "other", moved.id, "--cluster=rig", "--reason=wrong account")
    assert figures(daemon, "account") == {"lab": "4", "other": "10"}
    daemon.post("/v1/accounts/other/merge", {"to_account": "lab", "reason": "one group"})
    assert figures(daemon, "account", "runs", "core_hours") == {"lab": (3, "14")}
    assert_clean(daemon)
    daemon.sql("update activity_months set core_s = core_s + 1 where core_s > 0")
    daemon.sql("update usage_days set wait_s = 1 where resource = 0")
    assert {each["kind"] for each in daemon.post("/v1/audits")["differences"]} == {
        "activity_month", "usage_day"}


def test_the_command(centre):
    lines = centre.cli("activity", "physics").stdout.splitlines()
    assert lines[1].split()[:7] == ["ada", "1", "48.00", "50%", "25%", "50%", "100%"]
    assert centre.cli("activity", "--by=none").stdout.splitlines()[1].split()[:2] == ["6", "181.00"]


def test_the_manuals_examples_run(centre, tmp_path):
    commands = [line for line in (ROOT / "docs/activity.md").read_text().splitlines()
                if line.startswith(("allot activity", "allot retention"))]
    run_examples(centre, "\n".join(("```sh", *commands, "```")), tmp_path)


def test_co2_and_the_owner_of_a_partition(start_allotd):
    own = {"co2_grams_per_kwh": "200", "pue": "1.5", "partition_owners": "condo: Bio, gpu:chem"}
    daemon = start_allotd(tariff=TARIFF, clusters={"rig": own})
    daemon.post("/v1/clusters/rig/runs", measured_text(
        (Job(cpus=4), "", "", "7200000"), (Job("chem", "cy", cpus=64, partition="condo"), "", "", ""),
        (Job("bio", "dee", cpus=8, partition="condo"), "", "", "")))
    assert figures(daemon, "account", "co2_kg") == {"bio": None, "chem": None, "physics": "0.6"}
    daemon.put("/v1/accounts/bio/members/dee", {"role": "member"})
    token = daemon.token("user", user="dee")
    assert figures(daemon, "partition", partition="condo", token=token) == {"condo": "72"}
    assert figures(daemon, "account", partition="condo", token=token) == {"bio": "8"}
    assert figures(daemon, "partition", partition="shared", token=token) == {}
    daemon.stop()
    for key, value in (("pue", "0.9"), ("co2_grams_per_kwh", "1,5"), ("partition_owners", "condo")):
        daemon.clusters["rig"].update({**own, key: value})
        assert f"{key} must" in daemon.refusal()
