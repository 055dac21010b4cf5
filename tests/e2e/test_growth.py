"""Ten times the input costs about ten times as much. Nothing is timed: Valgrind counts the instructions of
allot's programs, and PostgreSQL the rows of its tables that it reads or writes."""
import json
import re
import shutil
from pathlib import Path

import pytest

from rig import BUILD, ROOT, Job, Slurm, day, eventually, sacct_text
from rig.database_work import DatabaseWork
from rig.process import run

RUNS = "/v1/clusters/rig/runs"
ROWS_AT_REST = 1000  # a larger input may make PostgreSQL scan a small table whole
RATIO_MAX = 12
RATIO_MIN = 4  # below it the fixed cost is so large that it could hide worse than proportion

pytestmark = pytest.mark.unsanitized("Valgrind does not run beside a sanitizer")


def instructions(report):
    return int(eventually(lambda: report.exists() and re.search(r"totals: (\d+)", report.read_text()))[1])


@pytest.fixture(scope="module")
def counted(start_module_allotd):
    """It reports on each request. Another daemon holds the locks for work in the background, and rests."""
    resting = start_module_allotd(more="[alerts]\ncheck_seconds = 3600\n")
    resting.wait_for_log("now polls it")
    daemon = start_module_allotd(start=False, beside=resting)
    daemon.database_work = DatabaseWork(daemon)
    daemon.wrapper = ["valgrind", "--quiet", "--tool=callgrind", f"--callgrind-out-file={daemon.folder}/work",
                      "--zero-before=exchange_begin", "--dump-before=exchange_free",
                      # Every daemon fills its cache, at times that no test controls.
                      "--toggle-collect=account_cache_refresh", "--collect-atstart=yes"]
    daemon.start().upload(Job())
    return daemon


def lines(header, row, count):
    return header + "".join(row.format(count=count, n=n, id=count * 1000 + n) + "\n" for n in range(count))


def jobs(count):
    return [Job(f"a{count}-{n}", f"u{count}-{n}") for n in range(count)]


def json_jobs(count):
    return json.dumps({"jobs": [
        {"job_id": job.id, "account": "j" + job.account, "user": job.user, "state": {"current": [job.state]},
         "time": {"submission": job.submit, "start": job.start, "end": job.end, "elapsed": job.elapsed_s},
         "tres": {"allocated": [{"type": "cpu", "name": "", "count": 4}]}} for job in jobs(count)]})


def pbs_log(count):
    return lines("", "03/03/2025 11:00:00;E;{id}.srv;user=u{id} account=pbs{id} ctime=1740990000 "
                 "start=1740996000 end=1740999600 Resource_List.ncpus=2 Resource_List.mem=1gb", count)


def rehearsal(*statements):
    return "/v1/rehearsals", {"cluster": "rig", "tariff": 'resource cpu "hours"\n' + "".join(statements),
                              "from": "2020-01-01", "to": "2020-01-01"}


def grants(row, count):
    return "/v1/grants/import?reason=r", lines("starts,ends,resource,amount,account,reference\n",
                                               "2026-01-01,2099-12-31,cpu,1," + row, count)


INPUTS = {
    "sacct": (100, lambda count: (RUNS, sacct_text(jobs(count)))),
    "JSON jobs": (100, lambda count: (RUNS, json_jobs(count))),
    "PBS": (100, lambda count: (RUNS, pbs_log(count))),
    "grants of many pools": (50, lambda count: grants("g{id},", count)),
    "grants of one pool": (50, lambda count: grants("one{count},r{id}", count)),
    "members": (200, lambda count: ("/v1/members/import", lines("account,user\n", "physics,m{id}", count))),
    "a JSON body": (900, lambda count: (
        "/v1/tokens", {"name": f"t{count}", "role": "reader", "accounts": [f"a{n}" for n in range(count)]})),
    "a tariff's table": (400, lambda count: rehearsal(
        lines("let rate = {", '"p{n}": {n},', count), "}\ncharge cpu = rate[partition] * hours")),
}


def work(daemon, method, path, body=None):
    daemon.database_work.take()
    reports = len(list(daemon.folder.glob("work.*")))
    daemon.call(method, path, body)
    return instructions(daemon.folder / f"work.{reports + 1}"), daemon.database_work.take().rows


def work_of_pair(measure, usual):
    return measure(usual), measure(10 * usual)


def check_proportion(small, large):
    assert RATIO_MIN < large[0] / small[0] < RATIO_MAX
    assert large[1] <= RATIO_MAX * small[1] + ROWS_AT_REST


@pytest.mark.parametrize("kind", INPUTS)
def test_a_request_costs_in_proportion(counted, kind):
    usual, make = INPUTS[kind]
    check_proportion(*work_of_pair(lambda count: work(counted, "POST", *make(count)), usual))


@pytest.mark.parametrize("form", ["json", "csv"])
def test_a_list_costs_in_proportion(counted, form):
    def measure(count):
        counted.upload(*(Job(f"{form}{count}") for _ in range(count)))
        return work(counted, "GET", f"/v1/runs?account={form}{count}&limit=1000&format={form}")

    check_proportion(*work_of_pair(measure, 50))


def test_a_transfer_costs_in_proportion_to_the_spent_grants(counted):
    def measure(count):
        rows = (f"spent{count},cpu,1,{day(-2 - n)},{day(1 + n)}\n" for n in range(count))
        counted.post("/v1/grants/import?reason=r", "account,resource,amount,starts,ends\n" + "".join(rows))
        counted.post(f"/v1/accounts/spent{count}/pools/cpu/charges",
                     {"amount": count - 1, "on": day(-1), "reason": "r"})
        body = {"from_account": f"spent{count}", "to_account": "physics", "resource": "cpu", "amount": 1}
        return work(counted, "POST", "/v1/transfers", {**body, "reason": "r"})

    check_proportion(*work_of_pair(measure, 100))


def test_lists_cost_in_proportion_to_the_accounts_that_a_caller_sees(start_allotd):
    """Pages show what rows do not: a search of an index for each account in the caller's scope."""
    daemon = start_allotd(start=False, more="[alerts]\ncheck_seconds = 3600\n")
    database = DatabaseWork(daemon)
    daemon.start()
    callers = {}
    for count in 150, 1500:
        managed = lines("account,user,role\n", "s{count}-{n},u{count},manager", count)
        daemon.post("/v1/members/import", managed)
        daemon.post(*grants("s{count}-{n},", count))
        daemon.upload(*(Job(f"s{count}-{n % count}", f"v{n % 7}", end=f"2026-{1 + n % 11:02}-05T12:00")
                        for n in range(3 * count)))
        callers["token", count] = {"token": daemon.token("reader", accounts=[f"s{count}-*"])}
        callers["manager", count] = {"headers": {"Allot-User": f"u{count}"}}
    daemon.sql("update accounts set parent = id - 1 where id % 2 = 0; analyze")
    shared = ["usage", "usage?partition=shared", "usage?group_by=account,user", "usage?group_by=month",
              "usage?user=v1", "accounts?search=s", "pools?resource=cpu", "grants?resource=cpu",
              "entries?kind=grant", "runs?partition=shared", "events"]
    too_costly = {}
    for caller, paths in ("manager", shared), ("token", [*shared, "grants/renewal"]):
        for path in paths:
            pages = []
            for count in 150, 1500:
                database.take()
                daemon.get(f"/v1/{path}", format="csv", **callers[caller, count])
                pages.append(database.take().pages)
            assert pages[0] > 0
            if pages[1] > RATIO_MAX * pages[0] + ROWS_AT_REST:
                too_costly[caller, path] = pages
    assert too_costly == {}


def test_a_tariffs_lines_are_not_all_held_against_each_other(counted):
    """The search for lines that can never apply ends at a million steps, so its cost is all but fixed."""
    line = 'charge cpu = hours when qos == "q{n}"'
    small, large = work_of_pair(lambda count: work(counted, "POST", *rehearsal(lines("", line, count))), 499)
    assert large[0] < RATIO_MIN * small[0] and large[1] <= RATIO_MAX * small[1] + ROWS_AT_REST


def test_enforcement_costs_in_proportion_to_accounts_and_tariff_lines(start_allotd, scratch):
    """Every pool is empty, and every account has a line of its own, below those of four others."""
    def first_pass(count):
        accounts = [f"p{n}" for n in range(count)]
        cluster.add_associations([(account, "ada") for account in accounts])
        tariff = "".join(f'charge cpu = 2 * cpus * hours when account == "p{n}"\n'
                         for n in reversed(range(5 * count)))
        daemon = start_allotd(slurm=cluster, tariff='resource cpu "hours"\n' + tariff)
        daemon.upload(*(Job(account, qos=f"q{account}") for account in accounts))
        daemon.post("/v1/grants/import?reason=r", lines("starts,ends,resource,amount,account\n",
                                                        "2026-01-01,2099-12-31,cpu,1,p{n}", count))
        daemon.clusters["rig"]["enforce"] = "dry-run"
        daemon.wrapper = ["valgrind", "--quiet", "--tool=callgrind", "--dump-after=plan_make",
                          f"--callgrind-out-file={daemon.folder}/work",
                          "--toggle-collect=restrictions_collect", "--toggle-collect=plan_make"]
        daemon.restart()
        eventually(lambda: len(daemon.items("/v1/enforcement/steps")) == count, 120, 0.5)
        daemon.stop()
        return instructions(daemon.folder / "work.1"), 0

    with Slurm(scratch / "growing", controller=False) as cluster:
        check_proportion(first_pass(10), first_pass(100))


def test_a_job_script_costs_in_proportion(allotd, tmp_path):
    """Its PATH has no scontrol to ask."""
    def read(count):
        (tmp_path / "job.sh").write_text(
            lines("#!/bin/sh\n#SBATCH -A physics -p shared -t 60\n", "#SBATCH --ntasks=4", count))
        run(shutil.which("valgrind"), "--tool=callgrind", f"--callgrind-out-file={tmp_path}/work",
            "--toggle-collect=job_script_*", BUILD / "cli/allot", "quote", "--cluster=rig", "job.sh",
            cwd=tmp_path, env={"PATH": tmp_path, "ALLOT_URL": allotd.url, "ALLOT_TOKEN": allotd.admin_token,
                               "ALLOT_CONFIG": ROOT / "tests/rig/client.conf"})
        return instructions(tmp_path / "work"), 0

    allotd.grant("physics", 100000)
    check_proportion(read(99), read(990))


def test_an_import_of_ten_year_jobs_stays_under_150_mb(allotd):
    """Each adds a row for its user to the totals of 3,650 days."""
    hours = 3650 * 24
    allotd.upload(*(Job(user=f"u{n}", hours=hours, end="2026-12-01T12:00") for n in range(220)))
    usage, = allotd.items("/v1/usage", from_="2010-01-01")
    assert usage["amount"] == str(220 * hours)
    peak_kib = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{allotd.process.pid}/status").read_text())[1]
    assert int(peak_kib) < 150 * 1024
