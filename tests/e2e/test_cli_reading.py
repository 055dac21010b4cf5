"""allot balance, usage, runs, explain, status and tariff check, against one small ledger."""
import csv
import re

import pytest

from rig import Job, cli, eventually

TARIFF = """\
resource cpu "core hours"
resource gpu "GPU hours"
let rate = {"h100": 2}
let cores = max(cpus, mem_gib / 4)
free when state == "NODE_FAIL"
charge gpu = gpu_sum(rate) * hours when gpus > 0
charge cpu = cores * hours when gpus == 0
"""
ODD_ACCOUNT = "é/物理 ?#%"


@pytest.fixture(scope="module")
def ledger(start_module_allotd):
    daemon = start_module_allotd(tariff=TARIFF)
    daemon.grant("physics", 10000, ends="2199-12-31")
    daemon.grant("chemistry", 100)
    daemon.grant(ODD_ACCOUNT, 5)
    daemon.upload(
        Job("physics", "ada", id=1, cpus=8, mem_gib=64, hours=2, end="2026-03-01T12:00", name="relax"),
        Job("physics", "bo", id=2, cpus=400, hours=10, end="2026-04-01T12:00", name="x\033[2J" + "y" * 40),
        Job("physics", "ada", id=3, gpus={"h100": 2}, hours=1.5, end="2026-04-02T12:00"),
        Job("physics", "ada", id=4, gpus={"b200": 1}, end="2026-04-03T12:00"),
        Job("chemistry", "cy", id=5, cpus=50, state="NODE_FAIL", end="2026-04-04T12:00"),
        Job("chemistry", "cy", id=5, cpus=50, hours=3, end="2026-04-05T12:00"))
    return daemon


def rows(done):
    """The first table of some output."""
    return [re.split(r"  +", line.strip()) for line in done.stdout.split("\n\n")[0].splitlines()]


def test_balance_is_an_aligned_table_with_its_caveats(ledger):
    assert ledger.cli("balance", "physics").stdout == """\
ACCOUNT  RESOURCE    GRANTED      USED      LEFT  UNFUNDED  SPENT            ENDS        STATE
physics  cpu       10,000.00  4,032.00  5,968.00      0.00  ####......  40%  2199-12-31  active
physics  gpu            0.00      0.00      0.00      6.00  -                -           unfunded: no grant

UNFUNDED was used on days with no grant, and no grant pays for it.
Some runs could not be priced yet and are not counted: allot runs --held lists them.
"""


def test_balance_shows_debt(ledger):
    assert rows(ledger.cli("balance", "--account", "chemistry"))[1] == [
        "chemistry", "cpu", "100.00", "150.00", "-50.00", "########## 150%", "exhausted"]


def test_balance_shows_the_share_that_alerts_go_by(allotd):
    allotd.grant("monthly", 3650, ends="2026-12-31", slices={"every": "month"})
    allotd.upload(Job("monthly", cpus=279, end="2026-01-15T12:00"))
    assert "#########.  90%" in allotd.cli("balance", "--on=2026-01-20").stdout  # of January's 310


def test_balance_on_a_past_day_as_json(ledger):
    done = ledger.cli("balance", "physics", "--resource", "cpu", "--on", "2026-03-31", "--json")
    pools = done.json()["items"]
    assert pools == [ledger.pool("physics", on="2026-03-31")]
    assert pools[0]["remaining"] == "9968"


def test_any_account_name_survives_the_address_and_lines_up(ledger):
    title, row = ledger.cli("balance", ODD_ACCOUNT, env={"LC_ALL": "C"}).stdout.splitlines()
    assert row.startswith(ODD_ACCOUNT)
    assert row.index("cpu") + 2 == title.index("RESOURCE")  # two characters are twice as wide


@pytest.mark.parametrize("words, options, status, message", [
    (["balance", "nobody"], {}, 1, "account"),
    (["balance", "--on", "tomorrow"], {}, 2, "YYYY-MM-DD"),
    (["balance"], {"token": "wrong"}, 1, "ALLOT_TOKEN"),
    (["usage", "--by", "colour"], {}, 2, "--by must be"),
    (["runs", "--csv", "--json"], {}, 2, "not both"),
    (["explain", "99"], {}, 1, "job 99 has no finished run"),
    (["explain", "next"], {}, 2, "5_1"),
])
def test_refusals_say_why(ledger, words, options, status, message):
    done = ledger.cli(*words, status=status, **options)
    assert message in done.stderr and done.stdout == ""


def test_usage_of_an_account_is_split_by_user_and_added_up(ledger):
    done = ledger.cli("usage", "physics")
    assert rows(done) == [["USER", "RESOURCE", "AMOUNT", "RUNS"], ["ada", "cpu", "32.00", "1"],
                          ["ada", "gpu", "6.00", "1"], ["bo", "cpu", "4,000.00", "1"]]
    assert done.stdout.endswith("\nIn all: 4,032.00 cpu, 6.00 gpu\n")


def test_usage_as_csv(ledger):
    done = ledger.cli("usage", "--by", "account,month", "--resource", "cpu", "--from", "2026-04-01", "--csv")
    lines = csv.DictReader(done.stdout.lstrip("\ufeff").splitlines())
    assert [(line["account"], line["month"], line["amount"]) for line in lines] == [
        ("chemistry", "2026-04", "150"), ("physics", "2026-04", "4000")]


def test_runs_come_latest_first_with_their_cost(ledger):
    title, *lines = rows(ledger.cli("runs"))
    assert [(line[0], line[title.index("COST")]) for line in lines] == [
        ("5", "150.00 cpu"), ("5", "free"), ("4", "held"), ("3", "6.00 gpu"), ("2", "4,000.00 cpu"),
        ("1", "32.00 cpu")]


def test_a_jobs_name_cannot_drive_the_terminal(ledger):
    assert rows(ledger.cli("runs", "--job", "2"))[1][1] == "x\ufffd[2J" + "y" * 18 + "+"
    assert "\033" not in ledger.cli("explain", "2").stdout


def test_a_list_that_is_cut_short_says_so(ledger):
    done = ledger.cli("runs", "--limit", "2", "--json")
    assert len(done.json()["items"]) == 2 and "--limit 0 shows all" in done.stderr


def test_a_list_of_several_pages_is_whole(allotd):
    allotd.upload(*(Job(id=number) for number in range(1, 2101)))
    _, *lines = rows(allotd.cli("runs", "--limit", "0"))
    assert sorted(int(line[0]) for line in lines) == list(range(1, 2101))


def test_explain_shows_the_arithmetic_in_the_readers_time_zone(ledger):
    assert ledger.cli("explain", "1", env={"TZ": "Europe/Paris"}).stdout == """\
Job 1 on rig
  Name         relax
  User         ada
  Account      physics
  Partition    shared
  QOS          normal
  Allocated    1 node, 8 CPUs, 64 GiB
  Started      2026-03-01 11:00
  Ended        2026-03-01 13:00
  State        COMPLETED
  Billed time  02:00:00

  Tariff line 7: charge cpu = cores * hours when gpus == 0
    cpus = 8
    mem_gib = 64
    hours = 2
    gpus = 0
    cores = max(8, 64 / 4) = 16
    cpu = 16 * 2 = 32 core hours

  Charged 32 cpu to physics.
"""


def test_explain_shows_each_run_of_a_requeued_job(ledger):
    first, second = ledger.cli("explain", "5").stdout.split("Job 5 on rig, run 2 of 2")
    assert 'free when state == "NODE_FAIL"' in first and "It cost nothing." in first
    assert "Charged 150 cpu to chemistry." in second
    assert [run["state"] for run in ledger.cli("explain", "5", "--json").json()["items"]] == [
        "NODE_FAIL", "COMPLETED"]


def test_explain_gives_the_reason_for_a_hold(ledger):
    text = ledger.cli("explain", "4").stdout
    assert re.search(r"Held, so not charged yet: .*b200.*\n  For an admin: \w", text)


def test_status_counts_runs(ledger):
    assert [line[:4] for line in rows(ledger.cli("status"))] == [
        ["CLUSTER", "SOURCE", "RUNS", "HELD"], ["rig", "push", "6", "1"]]


def test_status_fails_while_a_cluster_has_an_error(start_allotd):
    daemon = start_allotd(clusters={"rig": {"source": "slurmdbd", "helper": "/bin/false"}})
    eventually(lambda: daemon.get("/v1/clusters/rig")["last_error"])
    assert re.search(r"\n\nrig: \S", daemon.cli("status", status=1).stdout)


def test_tariff_check(tmp_path):
    path = tmp_path / "site.tariff"
    path.write_text(TARIFF)
    assert cli("tariff", "check", path, "--json").json()["resources"] == [
        {"resource": "cpu", "unit": "core hours"}, {"resource": "gpu", "unit": "GPU hours"}]
    path.write_text(TARIFF.replace("max(cpus", "max(cpsu"))
    assert f'{path}:4:17: unknown name "cpsu"' in cli("tariff", "check", path, status=2).stderr
    assert cli("tariff", "check", path, "--json", status=2).json()["valid"] is False


def test_line_breaks_that_are_meant_reach_the_reader(start_allotd, tmp_path):
    daemon = start_allotd(tariff='resource cpu "h"\ncharge cpu = cpus * hours\n\twhen nodes > 0\n')
    daemon.upload(Job(id=1))
    assert "2: charge cpu = cpus * hours\n     when nodes > 0\n" in daemon.cli("explain", "1").stdout
    (tmp_path / "jobs").write_text("JobID|Account|NCPUS|Submit|Start|End\n"
                                   "2|a|1|1740990000|1740996000|1740999600\n")
    assert daemon.cli("import", "--dry-run", tmp_path / "jobs").stdout.endswith(
        "\n\nThis was a dry run: nothing has changed.\n")


def test_an_account_asked_for_by_its_name_on_the_cluster_is_named(start_allotd):
    tariff = 'resource cpu "h" bill to strip_suffix(account, "_cpu") charge cpu = cpus * hours'
    daemon = start_allotd(tariff=tariff, clusters={"rig": {}, "far": {"realm": "far"}})
    daemon.upload(Job("def-ada_cpu"))
    daemon.upload(Job("def-bo_cpu"), cluster="far")
    daemon.put("/v1/accounts/def-ada/members/ada", {"role": "member"})
    ada, bo = (daemon.token("user", user, user=user) for user in ("ada", "bo"))

    def refusal(account, token=daemon.admin_token):
        return daemon.cli("balance", account, token=token, status=1).stderr.strip()

    assert refusal("def-ada_cpu", ada).endswith('jobs under that name are billed to "def-ada"')
    assert refusal("def-ada_cpu", bo).endswith('there is no account "def-ada_cpu"')
    assert refusal("def-cy_cpu").endswith('there is no account "def-cy_cpu"')
    for account in ("def-bo", "def-bo_cpu", "def-bo_cpu@far"):
        assert refusal(account).endswith('billed to "def-bo@far"')
    for command in ("usage", "runs", "balance"):
        assert 'billed to "def-ada"' in daemon.cli(command, "def-ada_cpu", "--resource=cpu", status=1).stderr
        assert daemon.cli(command, "def-ada", "--resource=gpu", "--json").json() == {"items": []}
