"""Job files over HTTP: whatever comes, however often and in whatever order, each run pays once."""
import gzip
import json
import random
import re
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timezone

import pytest
import requests

from rig import ROOT, Job, eventually, sacct_text
from rig.history import TARIFF, History, charged_totals, expected_totals

RUNS = "/v1/clusters/rig/runs"
CASES = ROOT / "tests" / "data" / "jobs"
CLUSTER_NAME = re.compile(rb'(?<="cluster": ")\w+|(?<=\|)rig(?=\|)')  # in those files


def counts(summary):
    keys = ("charged", "duplicates", "held", "changed", "rejected")
    return {key: summary[key] for key in keys if summary[key]}


def used(daemon):
    return {pool: float(amount) for pool, amount in charged_totals(daemon).items()}


def local_text(jobs, ids="JobID"):
    """As sacct prints by default: local times, and one kind of id."""
    def clock(instant):
        return datetime.fromtimestamp(instant, timezone.utc).strftime("%Y-%m-%dT%H:%M:%S")

    return f"{ids}|Account|User|Partition|State|Submit|Start|End|ElapsedRaw|AllocTRES\n" + "".join(
        f"{job.label if ids == 'JobID' else job.id}|{job.account}|{job.user}|{job.partition}|{job.state}|"
        f"{clock(job.submit)}|{clock(job.start)}|{clock(job.end)}|{job.elapsed_s}|cpu={job.cpus},node=1\n"
        for job in jobs)


@pytest.fixture(scope="module")
def history():
    accounts, users = [f"p{n}" for n in range(30)], [f"u{n}" for n in range(90)]
    return list(History(24000, 20, accounts, users, until=1780000000))


def test_every_sample_comes_out_as_allot_price_has_it(start_allotd):
    cases = json.loads((CASES / "expected.json").read_text())
    options = [dict(zip(case["args"][::2], case["args"][1::2])) for case in cases]
    daemon = start_allotd(clusters={
        f"c{number}": {"realm": f"r{number}", "tariff": given.get("--tariff") and CASES / given["--tariff"]}
        for number, given in enumerate(options)})
    for number, (case, given) in enumerate(zip(cases, options)):
        texts = [CLUSTER_NAME.sub(b"c%d" % number, (CASES / file).read_bytes()) for file in case["files"]]
        summaries = [daemon.post(f"/v1/clusters/c{number}/runs", text, timezone=given["--timezone"])
                     for text in texts]
        cluster, totals = daemon.get(f"/v1/clusters/c{number}"), {}
        for item in daemon.items("/v1/usage", group_by="account", cluster=f"c{number}", from_="1970-01-01"):
            totals.setdefault(item["account"].split("@")[0], {})[item["resource"]] = item["amount"]
        rejected = sum(summary["rejected"] for summary in summaries)
        assert (cluster["runs"], cluster["held"], rejected, totals) == (
            case["runs"], case["held"], case["rejected"], case["totals"]), case["about"]


def test_overlapping_uploads_at_once_pay_once(start_allotd, history):
    one = start_allotd(tariff=TARIFF)
    other = start_allotd(tariff=TARIFF, beside=one)
    chance = random.Random(1)
    files = [sacct_text(chance.sample(history, count)).encode() for count in (24000, 12000, 12000, 500)]

    def send(daemon, file):
        headers = {"Authorization": f"Bearer {one.admin_token}"}
        return requests.post(daemon.url + RUNS, file, headers=headers).json()

    with ThreadPoolExecutor(4) as pool:
        summaries = list(pool.map(send, (one, other, one, other), files))
    runs, totals = expected_totals(history)
    assert sum(summary["charged"] for summary in summaries) == runs == one.get("/v1/clusters/rig")["runs"]
    assert charged_totals(other) == totals


def test_a_run_that_comes_in_two_batches_of_an_import_pays_once(start_allotd, history):
    daemon = start_allotd(tariff=TARIFF)
    runs, totals = expected_totals(history)
    again = next(job for job in history if job.start)
    assert counts(daemon.upload(*history, again)) == {"charged": runs, "duplicates": 1}
    assert charged_totals(daemon) == totals


def test_an_import_that_was_cut_off_is_run_again(start_allotd, history):
    daemon = start_allotd(tariff=TARIFF)
    file = gzip.compress(sacct_text(history).encode())
    problem = daemon.post(RUNS, file[:-2000], status=400)
    assert "after 20000 runs were charged" in problem["detail"]
    runs, totals = expected_totals(history)
    assert counts(daemon.post(RUNS, file)) == {"charged": runs - 20000, "duplicates": 20000}
    assert charged_totals(daemon) == totals


def test_a_dry_run_counts_as_the_real_one_would_and_stores_nothing(start_allotd, history):
    daemon = start_allotd(tariff=TARIFF)
    daemon.upload(*history[:50])
    accounts = daemon.items("/v1/accounts")
    twice = history * 2
    preview = daemon.upload(*twice, dry_run=True)
    assert daemon.items("/v1/accounts") == accounts
    assert daemon.upload(*twice) == {**preview, "dry_run": False}


@pytest.mark.parametrize("order", [(0, 1, 2), (1, 0, 2), (2, 0, 1)])
def test_either_id_finds_an_array_task(allotd, order):
    jobs = [Job(id=8, task=(5, 1), cpus=2), Job(id=5, task=(5, 3), cpus=3)]
    files = [sacct_text(jobs), local_text(jobs), local_text(jobs, "JobIDRaw")]
    assert [counts(allotd.post(RUNS, files[index])) for index in order] == [
        {"charged": 2}, {"duplicates": 2}, {"duplicates": 2}]
    assert used(allotd) == {"physics/cpu": 5}


def test_a_task_under_another_raw_id_is_the_same_run_in_a_later_file_too(allotd):
    first, second = (Job(id=raw, task=(5, 1), cpus=2) for raw in (8, 80))
    assert counts(allotd.upload(first, second)) == {"charged": 1, "duplicates": 1}
    assert counts(allotd.upload(second)) == {"duplicates": 1}
    assert counts(allotd.upload(Job(id=81, task=(5, 1), end="2026-03-01T13:07"))) == {"charged": 1}
    assert used(allotd) == {"physics/cpu": 3} and allotd.post("/v1/audits")["differences"] == []


@pytest.mark.parametrize("zone", ["UTC", "Asia/Kolkata"])
@pytest.mark.parametrize("first,second", [("JobID", "JobIDRaw"), ("JobIDRaw", "JobID")])
def test_tasks_known_by_different_ids_alone_are_held(allotd, first, second, zone):
    jobs = [Job(id=8, task=(5, 1)), Job(id=9, task=(5, 2))]
    allotd.post(RUNS, local_text(jobs, first))
    assert counts(allotd.post(RUNS, local_text(jobs, second), timezone=zone)) == {"held": 2}
    assert used(allotd) == {"physics/cpu": 2}


def test_a_file_in_the_wrong_zone_doubles_nothing(allotd):
    jobs = [Job(cpus=2), Job(task=(7, 1), cpus=3)]
    allotd.upload(*jobs)
    assert counts(allotd.post(RUNS, local_text(jobs), timezone="America/Montreal")) == {"held": 2}
    assert counts(allotd.post(RUNS, local_text(jobs), timezone="America/Montreal")) == {"duplicates": 2}
    assert counts(allotd.post(RUNS, local_text(jobs))) == {"duplicates": 2}
    assert used(allotd) == {"physics/cpu": 5}


def test_a_recurring_job_is_not_its_own_twin(allotd):
    hourly = [Job(id=7, start=1770000000 + 3600 * hour, hours=0.5) for hour in range(6)]
    assert counts(allotd.post(RUNS, local_text(hourly))) == {"charged": 6}


@pytest.mark.parametrize("days", [(0, 1, 2), (2, 0, 1)])
def test_daily_exports_of_recurring_jobs_are_charged_but_not_again_in_another_zone(allotd, days):
    def export(day):
        midnight = 1769990400 + 86400 * day
        return local_text([Job(id=5, start=midnight + 7200, hours=0.5),
                           *(Job(id=6, start=midnight + 3600 * hour, hours=0.5) for hour in (9, 14)),
                           *(Job(id=7, start=midnight + 3600 * hour, hours=0.5) for hour in range(24))])

    assert [counts(allotd.post(RUNS, export(day))) for day in days] == [{"charged": 27}] * 3
    assert counts(allotd.post(RUNS, export(1), timezone="Europe/Paris")) == {"held": 3, "duplicates": 24}


def test_a_later_record_fills_in_what_the_first_lacked(allotd):
    job = Job(name="relax", limit_hours=3)
    allotd.post(RUNS, local_text([job]))
    assert counts(allotd.upload(job)) == {"duplicates": 1}
    run, = allotd.items("/v1/runs")
    assert (run["qos"], run["limit_seconds"], run["name"]) == ("normal", 10800, "relax")
    usage, = allotd.items("/v1/usage", group_by="qos", from_="2026-01-01")
    assert (usage["qos"], usage["amount"]) == ("normal", "1")


def test_a_run_can_pay_many_resources(start_allotd):
    lines = (f'resource r{n} "units"\ncharge r{n} = {n} * hours\n' for n in range(1, 9))
    daemon = start_allotd(tariff="".join(lines))
    job = Job(hours=30)
    daemon.upload(job)
    assert counts(daemon.upload(job)) == {"duplicates": 1}
    assert used(daemon) == {f"physics/r{n}": 30 * n for n in range(1, 9)}
    run, = daemon.items("/v1/runs")
    assert [charge["amount"] for charge in run["charges"]] == [str(30 * n) for n in range(1, 9)]


def test_accounts_ignore_letter_case(allotd):
    assert allotd.upload(Job("Physics"), Job("PHYSICS"))["totals"] == [
        {"account": "Physics", "resource": "cpu", "amount": "2"}]
    allotd.upload(Job("physics"))
    assert used(allotd) == {"Physics/cpu": 3}


def test_a_row_of_another_cluster_is_rejected(start_allotd):
    daemon = start_allotd(clusters={"rig": {}, "far": {"slurm_name": "remote"}})
    header, *rows = sacct_text([Job() for _ in range(4)]).splitlines()
    text = f"Cluster|{header}\nRIG|{rows[0]}\nremote|{rows[1]}\nunknown|{rows[2]}\n|{rows[3]}\n"
    summary = daemon.post(RUNS, text, token=daemon.token("ingest", cluster="rig"))
    assert counts(summary) == {"charged": 2, "rejected": 2}
    configured, unknown = summary["rejections"]
    assert configured == {"line": 3, "cause": "the job ran on cluster far: import it there"}
    assert unknown["line"] == 4 and "cluster unknown, but the slurm_name of rig is rig" in unknown["cause"]
    as_json = (CASES / "life-cycles.json").read_text()
    assert "charged" not in counts(daemon.post("/v1/clusters/far/runs", as_json.replace('"rig"', '"east"')))


def test_a_renamed_cluster_keeps_its_history(allotd):
    job = Job()
    allotd.upload(job)
    allotd.stop()
    allotd.clusters = {"new": {"source": "push"}}
    assert "slurm_name = rig" in allotd.refusal()
    allotd.clusters["new"]["slurm_name"] = "rig"
    assert counts(allotd.start().upload(job, cluster="new")) == {"duplicates": 1}


def test_the_first_tariff_reprices_what_the_default_one_priced_and_later_ones_nothing(allotd):
    allotd.upload(Job(cpus=4))
    allotd.clusters["rig"]["tariff"] = 'resource su "units"\ncharge su = 2 * cpus * hours\n'
    allotd.reload()
    eventually(lambda: used(allotd) == {"physics/su": 8})
    assert [pool["resource"] for pool in allotd.items("/v1/accounts/physics/pools")] == ["su"]
    allotd.clusters["rig"]["tariff"] = 'resource su "units"\ncharge su = 3 * cpus * hours\n'
    allotd.restart().upload(Job(cpus=1))
    assert used(allotd) == {"physics/su": 11}


def test_the_command_sums_up_each_file(start_allotd, history, tmp_path):
    daemon = start_allotd(tariff=TARIFF)
    (tmp_path / "long.gz").write_bytes(gzip.compress(sacct_text(history).encode()))
    (tmp_path / "bad").write_text(sacct_text([history[0], Job(account="physi+")]))
    runs, _ = expected_totals(history)
    assert daemon.cli("import", "--dry-run", "--json", "long.gz", cwd=tmp_path).json()["charged"] == runs
    done = daemon.cli("import", "long.gz", "bad", cwd=tmp_path, status=1)
    assert [line.split() for line in done.stdout.splitlines()[1:]] == [
        ["long.gz", f"{runs:,}", "0", "0", "0"], ["bad", "0", "1", "0", "1"]]
    assert "bad:3: " in done.stderr
    (tmp_path / "cut.gz").write_bytes((tmp_path / "long.gz").read_bytes()[:-20000])
    assert "cut.gz" in daemon.cli("import", "cut.gz", cwd=tmp_path, status=2).stderr
    assert "sacct" in daemon.cli("import", "-", stdin="JobID|Account\n1|a\n", status=2).stderr


def test_the_wrong_zone_doubles_nothing_across_a_change_of_the_clocks(allotd, tmp_path):
    header = "JobID|Account|NCPUS|State|Submit|Start|End\n"
    local, exact = tmp_path / "local", tmp_path / "exact"
    local.write_text(header + "1|a|1|COMPLETED|2026-03-29T00:10:00|2026-03-29T00:30:00|2026-03-29T05:30:00\n")
    exact.write_text(header + "1|a|1|COMPLETED|1774739400|1774740600|1774755000\n")
    allotd.post(RUNS, local.read_bytes(), timezone="Europe/Paris")
    assert counts(allotd.post(RUNS, local.read_bytes(), timezone="UTC")) == {"held": 1}
    assert used(allotd) == {"a/cpu": 4}
    priced = allotd.cli("price", "--json", "--timezone", "UTC", exact, local).json()
    assert (priced["held"], [total["amount"] for total in priced["totals"]]) == (1, ["4"])


def test_a_charge_is_explained_by_the_name_that_its_cluster_had(start_allotd):
    tariff = 'resource cpu "hours"\ncharge cpu = if(cluster == "rig", 2, 1) * cpus * hours\n'
    allotd = start_allotd(clusters={"rig": {"tariff": tariff}})
    allotd.upload(Job())
    allotd.clusters = {"new": {"slurm_name": "rig", "tariff": tariff}}
    allotd.restart()
    run = allotd.get(f"/v1/runs/{allotd.items('/v1/runs')[0]['id']}")
    assert run["cluster"] == "new"
    assert run["explanation"]["charges"][0]["amount"] == run["charges"][0]["amount"] == "2"
