"""docs/limits.md, on an allotd that the kernel ends if it takes too much memory or processor time."""
import contextlib
import gzip
import re
import resource
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urlsplit

import psycopg2
import pytest
import requests

from rig import BUILD, IS_SANITIZED, ROOT, Job, eventually
from rig.inboxes import webhook_server
from rig.jobs import sacct_text, text_with_steps

MIB = 1 << 20
RUNS, SHEETS, GRANTS = "/v1/clusters/rig/runs", "/v1/grants/import", "/v1/accounts/a/pools/cpu/grants"
CHARGES = "/v1/charges/import?reason=r"
GRANT = {"amount": "1", "starts": "2026-01-01", "ends": None, "reason": "award"}
QUOTE = {"cluster": "rig", "account": "a", "partition": "p", "nodes": 1, "cpus": 1, "mem_gib": 1,
         "limit_hours": 1}


def cap(daemon, memory_mib=256, processor_s=60):
    if not IS_SANITIZED:
        resource.prlimit(daemon.process.pid, resource.RLIMIT_DATA, (memory_mib * MIB,) * 2)
        resource.prlimit(daemon.process.pid, resource.RLIMIT_CPU, (processor_s,) * 2)
    return daemon


@pytest.fixture(scope="module")
def capped(start_module_allotd):
    daemon = cap(start_module_allotd())
    daemon.grant("a", 10)
    daemon.upload(Job("a"))
    return daemon


def sheet(rows, resource="cpu"):
    return "account,resource,amount,starts,ends\n" + "".join(
        f"p{row},{resource.format(row)},1,2026-01-01,2099-12-31\n" for row in range(rows))


def charges(rows, resource="cpu", last="2016-01-01"):
    return "account,resource,amount,from,to,reference\n" + "".join(
        f"a,{resource.format(row)},1,2016-01-01,{last},r{row}\n" for row in range(rows))


def pbs_record(kind, job, more=""):
    return (f"03/01/2026 12:00:00;{kind};{job}.srv;user=ada project=a queue=q ctime=1772362800 "
            f"start=1772362800 Resource_List.ncpus=1 {more}\n")


def connect(daemon):
    return socket.create_connection(("127.0.0.1", urlsplit(daemon.url).port), timeout=30)


@pytest.mark.parametrize("path, body, status, cause", [
    ("/v1/tokens", '{"accounts":' + "[" * 16 + "]" * 16 + "}", 400, "nested more than 16"),
    ("/v1/tokens", '{"accounts":[' + "{}," * 300_000 + "{}]}", 413, "more than 30000 values"),
    ("/v1/tokens", {"name": "n", "role": "reader", "accounts": ["a"] * 10_001}, 400, "at most 10000 items"),
    ("/v1/quotes", " " * 16_385, 413, "at most 16384 bytes"),
    (GRANTS, {**GRANT, "reason": "r" * 2001}, 400, "longer than 2000 bytes"),
    (GRANTS, {**GRANT, "amount": "1000000000001"}, 400, "1000000000000 units"),
    (GRANTS, {**GRANT, "ends": "2200-01-01"}, 400, "2199"),
    (GRANTS, {**GRANT, "ends": "2046-01-01", "slices": {"every": "month"}}, 400, "240"),
    (SHEETS + "?reason=r", sheet(20_001), 413, "20000"),
    (SHEETS + "?reason=r", sheet(65, "r{}"), 400, "more than 64 resources"),
    (SHEETS + "?reason=r", " " * (16 * MIB + 1), 413, "at most 16777216 bytes"),
    (SHEETS + "?reason=r", sheet(1).replace("ends", "ends,reference").replace("-31", "-31," + "r" * 2001),
     400, "2000"),
    ("/v1/members/import", "account,user\n" + "a,u\n" * 100_001, 413, "100000 rows"),
    ("/v1/members/import", " " * (16 * MIB + 1), 413, "at most 16777216 bytes"),
    (CHARGES, charges(20_001), 413, "20000"),
    (CHARGES, charges(65, "r{}"), 400, "more than 64 resources"),
    (CHARGES, charges(1, last="2026-01-08"), 400, "3660 days"),
    (CHARGES, charges(274, last="2026-01-01"), 413, "1000000 days"),
    (CHARGES, " " * (16 * MIB + 1), 413, "at most 16777216 bytes"),
    ("/v1/quotes", {**QUOTE, "options": {"node_list": "n[0-100000]"}}, 400, "100000 nodes"),
    ("/v1/quotes", {**QUOTE, "options": {"node_list": "n[1]" * 9}}, 400, "node_list"),
    ("/v1/quotes", {**QUOTE, "options": {"node_list": "n," * 6001}}, 400, "12000 bytes"),
    ("/v1/quotes", {**QUOTE, "pbs_resources": "a=1 " * 3001}, 400, "12000 bytes"),
    ("/v1/rehearsals", " " * (4 * MIB + 1), 413, "at most 4194304 bytes"),
    (GRANTS, {**GRANT, "amount": 1.234567890123456}, 400, "15 digits"),
    ("/v1/quotes", {**QUOTE, "cpus": 10 ** 9 + 1}, 400, "1000000000"),
    ("/v1/quotes", {**QUOTE, "limit_hours": 876_601}, 400, "876600"),
    (RUNS, sacct_text([Job()]).replace("\n", "|x" * 256 + "\n"), 413, "256 columns"),
    (RUNS, "a title\n" * 9000 + sacct_text([Job()]), 400, "header"),
    (RUNS, '{"jobs":[{"x":' + "[" * 100_000, 400, "nested too deeply"),
    ("/v1/repricings", {"cluster": "rig", "from": "2026-01-01", "reason": "r",
                        "tariff": 'resource cpu "h"\ncharge cpu = ' + "(" * 100_000}, 400, "64"),
], ids=lambda value: str(value)[:24])
def test_past_a_limit_comes_a_refusal_that_names_it(capped, path, body, status, cause):
    assert cause in capped.post(path, body, status=status)["detail"]


def test_a_value_past_a_limit_stops_only_a_run_that_needs_it(capped):
    too_many = {f"license/{n}": 1 for n in range(129)}  # the list may then lack GPUs
    counts = capped.upload(Job("a" * 256), Job(tres=too_many), Job(user="u" * 256), Job(partition="p" * 256))
    assert (counts["rejected"], counts["held"], counts["charged"]) == (1, 1, 2)
    assert "255" in counts["rejections"][0]["cause"]


def test_a_job_id_cannot_pass_for_a_reservation(capped):
    counts = capped.upload(*(Job("a", id=job) for job in (10 ** 12 - 1, 10 ** 12, 2 ** 40 - 2 ** 33 + 12)))
    assert (counts["charged"], counts["rejected"]) == (1, 2)


def test_a_pbs_log_may_have_more_resources_and_running_jobs_than_are_kept(start_allotd):
    daemon = cap(start_allotd(tariff='resource cpu "h"\ncharge cpu = tres("last") * hours'))
    end = "end=1772366400 Exit_status=0 resources_used.walltime=01:00:00 "
    many = "".join(f"Resource_List.r{number}={'1' * 100} " for number in range(700))
    counts = daemon.post(RUNS, "".join([*(pbs_record("S", job) for job in range(1, 100_002)),
                                        pbs_record("E", 1, f"{end}Resource_List.last=3"),
                                        pbs_record("E", 2, f"{end}{many}Resource_List.last=3")]))
    assert (counts["charged"], counts["held"], daemon.pool("a", on="2026-03-01")["unfunded"]) == (1, 1, "3")


@pytest.mark.unsanitized("20,000 invoice lines take too long")
def test_the_limits_of_billing(start_allotd):
    daemon = start_allotd(currency="EUR")
    daemon.post("/v1/accounts", {"account": "a"})
    terms = {"price_list": "l", "billed_from": "1990-01-01", "billing_code": "c" * 200}
    price = {"list": "l", "from": "1990-01-01", "reason": "r"}
    for too_long in "1000000000", "0.0000000001":
        refusal = daemon.post("/v1/prices", {**price, "resource": "cpu", "price": too_long}, status=400)
        assert "9 digits" in refusal["detail"]
    for kind in range(50):
        daemon.post("/v1/prices", {**price, "resource": f"r{kind}", "price": "2"})
    assert "200" in daemon.patch("/v1/accounts/a", {**terms, "billing_code": "c" * 201}, status=400)["detail"]
    daemon.patch("/v1/accounts/a", terms)

    rows = [f"a,r{kind},1,{1990 + month // 12}-{month % 12 + 1:02}-01\n"
            for month in range(401) for kind in range(50)]
    for part in rows[:20_000], rows[20_000:]:
        daemon.post(CHARGES, "account,resource,amount,from\n" + "".join(part))
    invoice, = daemon.post("/v1/closings", {"month": "2025-12", "reason": "r"})["invoices"]
    assert invoice["total"] == "40100.00" and "lines" not in invoice
    assert daemon.cli("invoices", "--csv").stdout.count("\n") == 1 + 20_050


def test_a_manager_adds_at_most_a_thousand_children(start_allotd):
    daemon = start_allotd(managers_can_edit="on")
    daemon.post(SHEETS + "?reason=r", "account,resource,amount,starts,ends,draws_on\n"
                "lab,cpu,1,2026-01-01,2099-12-31,\n" + "".join(f"lab-{n},,,,,lab\n" for n in range(999)))
    daemon.put("/v1/accounts/lab/members/ada", {"role": "manager"})
    ada = daemon.token("user", user="ada")
    daemon.post("/v1/accounts", {"account": "lab-last", "parent": "lab"}, token=ada)
    refusal = daemon.post("/v1/accounts", {"account": "lab-more", "parent": "lab"}, token=ada, status=413)
    assert "1000" in refusal["detail"]


@pytest.mark.unsanitized("300,000 runs take too long")
def test_efficiency_refuses_too_many_job_names(allotd):
    allotd.post(RUNS, text_with_steps((Job(name=f"n{n}"), {"cpu_s": 1}) for n in range(300_001)))
    assert "300000 names" in allotd.get("/v1/efficiency", from_="2026-03-01", status=400)["detail"]


def test_the_command_stops_at_a_long_script_and_at_a_hundred_rejections(capped, tmp_path):
    (tmp_path / "job.sh").write_text("#!/bin/sh\n" + " " * 4 * MIB)
    assert "4194304" in capped.cli("quote", tmp_path / "job.sh", env={"PATH": tmp_path}, status=2).stderr
    (tmp_path / "job.sh").write_text("#!/bin/sh\n#SBATCH -n1\n" + "#SBATCH hetjob\n#SBATCH -n1\n" * 128)
    assert "128 comp" in capped.cli("quote", tmp_path / "job.sh", env={"PATH": tmp_path}, status=2).stderr
    (tmp_path / "jobs").write_text(sacct_text([Job(), *(Job("a" * 256) for _ in range(150))]))
    done = capped.cli("price", "--json", tmp_path / "jobs", status=1)
    assert (done.json()["rejected"], done.stderr.count("255")) == (150, 100)


def test_an_alert_is_given_up_at_its_last_attempt(start_allotd, tmp_path):
    (tmp_path / "secret").write_text("s" * 16)
    with webhook_server() as hook:
        hook.refuses = True
        daemon = start_allotd(more=f"[alerts]\ncheck_seconds = 1\nwebhook_url = {hook.url}\n"
                              f"webhook_secret_file = {tmp_path}/secret\n")
        daemon.grant("a", 1)
        daemon.upload(Job("a", end=time.time()))
        eventually(lambda: daemon.sql("update outbox set attempts = 179, due_at = now() returning 1"))
        daemon.wait_for_log("gave up on event")
        eventually(lambda: daemon.items("/v1/events")[0]["undelivered"] == 0)


def test_a_hook_that_hangs_is_killed_and_run_again(start_allotd, tmp_path):
    pids = tmp_path / "pids"
    daemon = cap(start_allotd(clusters={"rig": {
        "enforce": "on", "enforce_hook": f"sh -c 'echo $$ >>{pids}; exec sleep 600'", "poll_seconds": 1,
        "timeout_seconds": 1}}))
    daemon.grant("a", 1)
    daemon.upload(Job("a", cpus=2))
    eventually(lambda: pids.exists() and pids.read_text().split()[1:])
    assert not Path(f"/proc/{pids.read_text().split()[0]}").exists()


def test_a_value_that_sacctmgr_always_cuts_is_given_up(start_allotd, tmp_path):
    cut = 'for format; do :; done; printf "%${format##*%-}s \\n" +'
    for name, script in {"sacct": "", "scontrol": "", "squeue": "", "sacctmgr": cut}.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
    settings = {"source": "sacct", "sacct": tmp_path / "sacct", "munge": "off"}
    daemon = cap(start_allotd(clusters={"rig": settings}))
    daemon.wait_for_log("a value of Cluster in sacctmgr is too long")


def test_the_most_that_a_body_may_hold_is_taken(capped):
    accounts = [f"a{number}" for number in range(10_000)]
    assert capped.post("/v1/tokens", {"name": "n", "role": "reader", "accounts": accounts})["token"]
    brackets = '\\"[{,' * 400
    assert capped.post(GRANTS, {**GRANT, "reason": brackets}, dry_run=True)["dry_run"]


@pytest.mark.parametrize("head, status", [("GET /" + "a" * 33_000 + " HTTP/1.1", b"414"),
                                          ("GET / HTTP/1.1\r\nA: " + "a" * 33_000, b"431")], ids=len)
def test_long_headers_are_refused(capped, head, status):
    with connect(capped) as connection:
        connection.sendall(f"{head}\r\nHost: here\r\n\r\n".encode())
        assert connection.recv(12)[9:] == status


def test_a_line_that_unpacks_to_more_than_the_memory_costs_only_its_record(capped):
    before, after = sacct_text([Job("long")]), Job("long").sacct_row()
    packed = gzip.compress(before.encode()) + gzip.compress(b"x" * MIB) * 300
    counts = capped.post(RUNS, packed + gzip.compress(f"\n{after}\n".encode()))
    assert (counts["charged"], counts["rejected"]) == (2, 1)


def test_an_upload_that_declares_too_much_is_refused_unread(capped):
    with connect(capped) as connection:
        connection.sendall(f"POST {RUNS} HTTP/1.1\r\nHost: here\r\nContent-Length: {(16 << 30) + 1}\r\n"
                           f"Authorization: Bearer {capped.admin_token}\r\n\r\n".encode())
        reply = connection.makefile("rb").read()
    assert reply.startswith(b"HTTP/1.1 413") and b"at most 17179869184 bytes" in reply


@pytest.fixture(scope="module")
def strict(start_module_allotd):
    return cap(start_module_allotd(upload_mib=1, statement_seconds=1, database_wait_seconds=1))


def test_an_upload_is_limited_as_sent_and_as_unpacked(strict):
    def padded(size):
        return sacct_text([Job()]).encode().ljust(size, b"\n")

    assert strict.post(RUNS, padded(MIB))["charged"] == 1
    for body in (padded(MIB + 1), iter([padded(MIB), b"\n"])):
        assert "at most 1048576 bytes" in strict.post(RUNS, body, status=413)["detail"]
    assert strict.post(RUNS, gzip.compress(padded(4 * MIB)))["charged"] == 1
    for body in (gzip.compress(padded(4 * MIB + 1)),
                 gzip.compress(padded(MIB)) + gzip.compress(b"x" * MIB) * 900):
        assert "more than 4194304 bytes" in strict.post(RUNS, body, status=413)["detail"]


@contextlib.contextmanager
def grants_locked(daemon):
    with contextlib.closing(psycopg2.connect(daemon.settings["database"])) as connection:
        connection.cursor().execute("lock grants in exclusive mode")
        yield


def test_a_statement_that_takes_too_long_is_cancelled_and_changes_nothing(strict):
    with grants_locked(strict):
        reply = strict.request("POST", GRANTS, json=GRANT, timeout=10)
    assert (reply.status_code, reply.json()["code"]) == (503, "statement_timeout")
    assert strict.items("/v1/grants") == []


def test_a_request_does_not_wait_for_ever_for_a_connection(start_allotd):
    daemon = cap(start_allotd(database_connections=2, database_wait_seconds=1))
    with ThreadPoolExecutor() as threads:
        with grants_locked(daemon):
            writes = [threads.submit(daemon.request, "POST", GRANTS, json=GRANT) for _ in range(2)]
            eventually(lambda: daemon.sql("select count(*) from pg_stat_activity where datname = %s and "
                                          "wait_event_type = 'Lock'", daemon.database) == [(2,)])
            reply = daemon.request("GET", "/v1/pools", timeout=10)
        assert reply.status_code == 503 and "was free within 1 s" in reply.json()["detail"]
        assert reply.headers["Retry-After"] and all(write.result().ok for write in writes)


def test_the_command_stops_reading_a_reply_that_never_ends(capped):
    limits = [] if IS_SANITIZED else ["prlimit", f"--data={320 * MIB}", "--cpu=10"]
    with socket.create_server(("127.0.0.1", 0)) as listener:
        env = {"ALLOT_URL": f"http://127.0.0.1:{listener.getsockname()[1]}",
               "ALLOT_CONFIG": ROOT / "tests/rig/client.conf"}
        command = subprocess.Popen([*limits, BUILD / "cli/allot", "status"], env=env, stderr=subprocess.PIPE)
        with listener.accept()[0] as connection, pytest.raises(ConnectionError):
            connection.sendall(b"HTTP/1.0 200 OK\r\n\r\n")
            for _ in range(300):
                connection.sendall(b" " * MIB)
    assert b"256 MiB or more" in command.communicate()[1] and command.returncode == 1


def extremes(schema):
    if schema.get("format") == "date":
        return ["1970-01-01", "2199-12-31"]
    if schema.get("type") == "integer":
        return [schema.get("minimum", 0), schema.get("maximum", 2 ** 31), schema.get("maximum", 2 ** 53)]
    return []


def test_every_read_takes_the_extremes_of_its_parameters(capped):
    asked = 0
    for path, schemas in capped.contract.reads(account="a", resource="cpu"):
        values = {name: extremes(schema) for name, schema in schemas.items()}
        queries = [{name: value} for name in values for value in values[name]]
        if values.get("from") and values.get("to"):
            queries.append({"from": values["from"][0], "to": values["to"][-1]})
        for query in queries:
            reply = capped.request("GET", path, params=query)
            assert reply.status_code < 500, f"{path} {query}: {capped.log[-500:]}"
            asked += reply.ok
    assert asked > 50


def resident_mib(daemon, measure="RSS"):
    status = Path(f"/proc/{daemon.process.pid}/status").read_text()
    return int(re.search(rf"Vm{measure}:\s*(\d+)", status)[1]) >> 10


def test_the_largest_sheet_takes_little_memory(allotd):
    before_mib = resident_mib(allotd)
    cap(allotd)
    reply = allotd.session.post(f"{allotd.url}{SHEETS}?reason=r", sheet(20_000), headers={
        "Authorization": f"Bearer {allotd.admin_token}", "Idempotency-Key": "1"}).json()
    assert len(reply["rows"]) == len(reply["effects"]) == 20_000
    if not IS_SANITIZED:
        assert resident_mib(allotd, "HWM") < before_mib + 70
        eventually(lambda: resident_mib(allotd) < before_mib + 35)


def test_answers_that_a_user_leaves_unread_are_bounded_and_their_memory_given_back(allotd):
    long = "x" * 255
    allotd.upload(*(Job(long, long, name=long, partition=long, qos=long) for _ in range(5000)))
    allotd.put(f"/v1/accounts/{long}/members/{long}", {"role": "member"})
    headers = {"Authorization": "Bearer " + allotd.token("user", user=long)}
    before_mib = resident_mib(allotd)
    with contextlib.ExitStack() as stack:
        replies = []
        while sum(int(reply.headers["Content-Length"]) for reply in replies) <= 128 * MIB:
            replies.append(stack.enter_context(
                allotd.session.get(allotd.url + "/v1/runs?limit=5000", headers=headers, stream=True)))
        assert len(replies[-1].json()["items"]) == 5000
        with pytest.raises((requests.RequestException, ValueError)):
            replies[0].json()
    eventually(lambda: IS_SANITIZED or resident_mib(allotd) < before_mib + 30)


def test_a_user_who_stalls_on_every_connection_keeps_no_portal_out(start_allotd):
    daemon = start_allotd(start=False)
    daemon.wrapper = ["prlimit", "--nofile=400:400"]  # which leaves allotd 200 connections
    daemon.start()
    user, portal = daemon.token("user", user="ada"), daemon.token("portal")
    daemon.session.close()
    head = (f"POST /v1/quotes HTTP/1.1\r\nHost: here\r\nAuthorization: Bearer {user}\r\n"
            "Expect: 100-continue\r\nTransfer-Encoding: chunked\r\n\r\n").encode()
    with contextlib.ExitStack() as stack:
        for _ in range(450):
            stalled = stack.enter_context(connect(daemon))
            stalled.sendall(head)
            assert stalled.recv(12) == b"HTTP/1.1 100"
        assert daemon.get("/v1/users/ada/pools", token=portal, headers={"Allot-User": "ada"})["items"] == []
