"""allot price, which needs no daemon."""
import gzip
import json

import pytest
from rig import ROOT, cli

JOBS = ROOT / "tests/data/jobs"
CASES = json.loads((JOBS / "expected.json").read_text())
HEADER = "JobID|Account|Submit|Start|End|Elapsed|AllocTRES"
HOUR = "2025-03-03T09:00:00|2025-03-03T10:00:00|2025-03-03T11:00:00|01:00:00"
SAME_HOUR_EXACT = "1740992400|1740996000|1740999600|01:00:00"


def summary(done):
    report = done.json()
    totals = {}
    for total in report["totals"]:
        totals.setdefault(total["account"], {})[total["resource"]] = total["amount"]
    return report["runs"], report["held"], report["rejected"], totals


@pytest.fixture
def price(tmp_path):
    """Prices files with the given lines, named 1.sacct and so on."""
    def run(*files, options=("--json",), **keywords):
        names = [f"{number}.sacct" for number in range(1, len(files) + 1)]
        for name, lines in zip(names, files):
            (tmp_path / name).write_text("".join(line + "\n" for line in lines))
        return cli("price", *options, *names, cwd=tmp_path, **keywords)
    return run


@pytest.mark.parametrize("case", CASES, ids=lambda case: "+".join(case["files"]))
def test_sample_files(case):
    done = cli("price", "--json", *case["args"], *case["files"], cwd=JOBS)
    assert summary(done) == (case["runs"], case["held"], case["rejected"], case["totals"]), case["about"]


def test_gzip_and_standard_input(tmp_path):
    packed = tmp_path / "log"
    packed.write_bytes(gzip.compress((JOBS / "rerun.pbs").read_bytes()))
    done = cli("price", "--json", packed, "-", stdin=(JOBS / "requeued.sacct").read_text())
    assert summary(done) == (4, 0, 0, {"physics": {"cpu": "20"}})


def test_fields_name_the_columns_of_a_file_with_no_header(price):
    options = ("--json", "--fields", "jobid,gid,account,submit,start,end,elapsed,reqmem,ncpus,jobname")
    done = price([f"1|100|physics|{HOUR}|2147486648Mn|4|a|b"], options=options)
    assert summary(done) == (1, 0, 0, {"physics": {"cpu": "4"}})


def test_jobs_in_json_that_have_not_ended_cost_nothing(price):
    def job(state, start, elapsed):
        return {"job_id": 4, "account": "physics", "state": {"current": [state]},
                "time": {"submission": 1613725209, "start": start, "end": 0, "elapsed": elapsed},
                "tres": {"allocated": [{"type": "cpu", "name": "", "count": 4}]}}
    reply = {"jobs": [job("RUNNING", 1613725209, 102228976), job("PENDING", 0, 0)], "errors": []}
    assert summary(price([json.dumps(reply)])) == (0, 0, 0, {})


def test_pbs_bills_the_walltime_used(price):
    record = ('03/03/2025 11:00:00;{};9.srv;account="P01" ctime=1740990000 start={} end={} '
              "Resource_List.ncpus=2 Resource_List.mem=30b resources_used.walltime={}")
    done = price([record.format("R", 1740990005, 1740990010, "00:00:00"),
                  record.format("E", 1740996000, 1740999600, "00:30:00")])
    assert summary(done) == (2, 0, 0, {"P01": {"cpu": "1"}})


def test_accounts_ignore_letter_case_and_keep_their_first_spelling(price):
    done = price([HEADER, f"1|Physics|{HOUR}|cpu=1", f"2|PHYSICS|{HOUR}|cpu=2"])
    assert summary(done) == (2, 0, 0, {"Physics": {"cpu": "3"}})


def test_an_accent_typed_two_ways_is_one_account(price):
    done = price([HEADER, f"1|g\u00e9o|{HOUR}|cpu=1", f"2|ge\u0301o|{HOUR}|cpu=2"])
    assert summary(done) == (2, 0, 0, {"g\u00e9o": {"cpu": "3"}})


@pytest.mark.parametrize("zone, runs, held", [("UTC", 1, 0), ("Asia/Kathmandu", 2, 1)])
def test_local_times_are_the_machines_and_a_wrong_zone_doubles_nothing(price, zone, runs, held):
    local = [HEADER, f"1|a|{HOUR}|cpu=4"]
    done = price([HEADER, f"1|a|{SAME_HOUR_EXACT}|cpu=4"], local, local, env={"TZ": zone})
    assert summary(done) == (runs, held, 0, {"a": {"cpu": "4"}})


def test_a_task_under_its_other_id_doubles_nothing(price):
    by_task = [HEADER, f"5_1|a|{HOUR}|cpu=4"]
    by_raw = [HEADER.replace("JobID", "JobIDRaw"), f"8|a|{HOUR}|cpu=4"]
    by_both = ["JobIDRaw|" + HEADER, f"8|5_1|a|{HOUR}|cpu=4"]
    assert summary(price(by_task, by_raw)) == (2, 1, 0, {"a": {"cpu": "4"}})
    assert summary(price(by_task, by_both, by_raw)) == (1, 0, 0, {"a": {"cpu": "4"}})


def test_two_clusters_may_use_one_id(price):
    done = price(["Cluster|" + HEADER, f"east|1|a|{HOUR}|cpu=1", f"west|1|a|{HOUR}|cpu=2"])
    assert summary(done) == (2, 0, 0, {"a": {"cpu": "3"}})


def test_a_later_record_mends_a_held_run(price):
    lacking, whole = [HEADER, f"1|a|{HOUR}|"], [HEADER, f"1|a|{HOUR}|cpu=4"]
    assert summary(price(lacking)) == (1, 1, 0, {})
    assert summary(price(lacking, whole)) == summary(price(whole, lacking)) == (1, 0, 0, {"a": {"cpu": "4"}})


def test_people_see_totals_holds_and_rejections(price):
    rows = [HEADER, f"1|a|{HOUR}|cpu=1200", f"2||{HOUR}|cpu=1", f"3\x1b[2J|a|{HOUR}|cpu=1"]
    done = price(rows, options=(), status=1)
    assert done.stdout.splitlines()[1].split() == ["a", "cpu", "1,200"]
    assert "1 held, such as job 2: " in done.stdout
    assert done.stderr.startswith("1.sacct:4: ") and "\x1b" not in done.stderr


def test_exit_status_tells_how_much_was_read(price):
    good, lacking = [HEADER, f"1|a|{HOUR}|cpu=4"], ["JobID|Account|State", "1|a|COMPLETED"]
    done = price(lacking, status=2)
    assert done.stdout == "" and "no column for Submit" in done.stderr and "sacct -a" in done.stderr
    assert summary(price(lacking, good, status=1)) == (1, 0, 0, {"a": {"cpu": "4"}})
    assert "No such file" in cli("price", "nowhere.sacct", status=2).stderr
    assert "not a time zone" in price(good, options=("--timezone", "Mars"), status=2).stderr
    assert "none.tariff" in price(good, options=("--tariff", "none.tariff"), status=2).stderr
