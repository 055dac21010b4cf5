"""The claims of docs/security.md that belong to no one feature."""
import contextlib
import csv
import io
import json
import re
import shutil
from datetime import date
from pathlib import Path
from urllib.parse import quote

import psycopg2
import pytest

from rig import Allotd, Job, Postgres, eventually, scratch_folder
from rig.process import ROOT
from rig.props import make_certificate

# Each would do harm in one of SQL, an array's or a row's literal, LIKE, printf, a page, a label or a shell.
NAMES = ["x'); DROP TABLE entries; --", '{"a",NULL}', "NULL", "(1,\\)", "%_\\", "%s%n%s", "<img src=x>",
         "=1+1", 'a"} 1', "$(id) `id`", "-rf", "../..", "a?b#c&d+e"]


@pytest.fixture(scope="module")
def allotd(start_module_allotd):
    return start_module_allotd()


def test_every_claim_names_a_test_that_exists():
    named = re.findall(r"`(test_\w+\.py)::(test_\w+)`", (ROOT / "docs/security.md").read_text())
    assert len(named) > 20
    for file, test in named:
        assert f"def {test}(" in (ROOT / "tests/e2e" / file).read_text()


@pytest.mark.parametrize("name", NAMES)
def test_a_name_stays_text_from_a_job_to_every_report(allotd, name):
    allotd.upload(Job(name, name, name=name, partition=name, qos=name))
    path = "/v1/accounts/" + quote(name, safe="")
    grant = allotd.grant(name, 5, reason=name, reference=name)
    allotd.put(f"{path}/members/{quote(name, safe='')}", {"role": "manager"})
    as_user = {"token": allotd.token("user", name, user=name)}
    as_limited = {"token": allotd.token("reader", name, accounts=[name.replace("?", "*")])}
    for caller in (as_user, as_limited):
        [pool] = allotd.items("/v1/pools", **caller)
        assert (pool["account"], pool["remaining"]) == (name, "4")
    [run] = allotd.items("/v1/runs", account=name, user=name, partition=name, **as_user)
    assert {run[key] for key in ("account", "user", "name", "partition", "qos")} == {name}
    assert allotd.get(f"/v1/grants/{grant['id']}")["reference"] == name
    assert name in {entry["reason"] for entry in allotd.items("/v1/entries", account=name)}
    [row] = csv.DictReader(io.StringIO(allotd.get("/v1/pools", format="csv", **as_user)))
    assert row["account"] == ("'" if name[0] in "=-" else "") + name
    assert name in allotd.cli("balance", "--", name).stdout
    metrics = allotd.get("/metrics", **as_limited)
    label = name.replace("\\", "\\\\").replace('"', '\\"')
    assert f'allot_pool_remaining{{account="{label}",resource="cpu"}} 4\n' in metrics


def test_every_filter_takes_any_text(allotd):
    allotd.grant("a", 1)
    for path, schemas in allotd.contract.reads(account="a", resource="cpu"):
        for name in schemas:
            reply = allotd.request("GET", path, params={name: "'\"{(%n,\\"})
            assert reply.status_code < 500, f"{path} {name}: {allotd.log[-500:]}"


def test_a_sources_words_cannot_forge_a_line_of_the_log(start_allotd, tmp_path):
    (tmp_path / "say").write_text("error\tslurm_unavailable\tone\\ntwo\033[2J\n")
    daemon = start_allotd(clusters={"rig": {"source": "slurmdbd", "helper": f"cat {tmp_path}/say"}})
    daemon.wait_for_log("one\ufffdtwo\ufffd\\[2J")
    assert all(re.match(r"\d{4}-", line) for line in daemon.log.splitlines())


def test_a_name_stays_text_for_the_hook_and_in_the_submit_file(start_allotd, tmp_path):
    """This helper's Slurm has no jobs, and one account that is stopped by hand, with odd members."""
    account = "$(id);-x"
    rows = [f"association\t{account}\t{user}\t\\N\troot\t0\t\\N\t\\N\t0\t-1\t\t1\n"
            for user in ("\\N", "ada", "x,bob", "x\\nphysics\\t,eve")]
    (tmp_path / "rows").write_text("".join(rows) + "end\t4\n")
    (tmp_path / "helper").write_text(f"grep -q associations && cat {tmp_path}/rows || printf 'end\\t0\\n'")
    (tmp_path / "hook").write_text(f'echo "$# $(cat)" >>{tmp_path}/told')
    daemon = start_allotd(clusters={"rig": {
        "source": "slurmdbd", "helper": f"sh {tmp_path}/helper", "since": date.today(), "poll_seconds": 1,
        "enforce": "on", "enforce_hook": f"sh {tmp_path}/hook", "submit_file": tmp_path / "stopped"}})
    daemon.grant(account, 1)
    daemon.post(f"/v1/accounts/{quote(account)}/suspend", {"reason": "odd"})

    def lines(name):
        return (tmp_path / name).read_text().splitlines() if (tmp_path / name).exists() else []

    [stop] = eventually(lambda: lines("stopped")[1:])
    assert stop.split("\t")[:3] == [account, ",ada,", ""]
    arguments, change = eventually(lambda: lines("told"))[0].split(" ", 1)
    assert (arguments, json.loads(change)["account"]) == ("0", account)


def test_no_secret_reaches_the_log_a_reply_the_database_or_a_command(start_allotd, postgres, tmp_path):
    helper = tmp_path / "helper"
    helper.write_text(f'#!/bin/sh\n{{ echo "$@"; env; cat; }} >>{tmp_path}/seen\n')
    helper.chmod(0o700)
    daemon = start_allotd(clusters={"rig": {"source": "slurmdbd", "helper": helper}})
    daemon.wait_for_log("cut short")
    token = daemon.post("/v1/tokens", {"name": "ada", "role": "user", "user": "ada"},
                        headers={"Idempotency-Key": "once"})["token"]
    code = daemon.post("/v1/sign-in-links", token=token, headers={"Idempotency-Key": "once"})["code"]
    daemon.post("/v1/sessions", {"code": code}, token=None)
    cookie = daemon.session.cookies.pop("allot_session")
    told = [daemon.get("/v1/pools", token=token + "x", status=401), daemon.get("/v1/tokens"),
            daemon.post("/v1/sessions", {"code": code}, token=None, status=401), daemon.get("/v1/clusters"),
            daemon.get("/v1/entries"), daemon.get("/metrics"), daemon.log, (tmp_path / "seen").read_text(),
            Path(f"/proc/{daemon.process.pid}/cmdline").read_text(),
            postgres.tool("pg_dump", "--data-only", postgres.url(daemon.database))]
    for secret in (daemon.admin_token, token, code, cookie, postgres.password):
        assert [place for place, text in enumerate(told) if secret in str(text)] == []


@pytest.mark.parametrize("database", [
    "postgresql://allot:hunter%zz@{host}/allot", "postgresql://allot:x@hunter@{host}/allot",
    "postgresql://allot:hunter/2@{host}/allot", "postgresql://allot:hunter@[{host}/allot",
    "postgres:/allot:hunter@{host}/allot", "host=127.0.0.1 password=my hunter",
])
def test_a_mistyped_connection_string_does_not_show_its_password(start_allotd, postgres, database):
    daemon = start_allotd(start=False)
    daemon.settings["database"] = database.format(host=f"127.0.0.1:{postgres.port}")
    message = daemon.refusal()
    assert "database must look like" in message and "hunter" not in message


# 127.1 stands for another host: allot cannot know it to be this one. Nothing here gets as far as connecting.
@pytest.mark.parametrize("database, env", [
    ("postgresql://allot@127.1:{port}/allot", {}),
    ("host=127.0.0.1,127.1 port={port}", {}),
    ("host=localhost hostaddr=127.1 port={port}", {}),
    ("host=127.1,/nowhere hostaddr=,127.0.0.1 port={port}", {}),
    ("allot", {"PGHOST": "127.1", "PGSSLMODE": "prefer"}),
    ("postgresql:///allot", {"PGHOSTADDR": "127.1"}),
    ("postgresql:///allot", {"PGSERVICE": "far"}),
    ("service=far", {}),
])
def test_a_database_on_another_host_must_prove_itself(start_allotd, postgres, tmp_path, database, env):
    (tmp_path / "services").write_text("[far]\nhost=127.1\nsslmode=disable\n")
    env = {"HOME": str(tmp_path), "PGSERVICEFILE": f"{tmp_path}/services", "PGPORT": f"{postgres.port}",
           **env}
    daemon = start_allotd(start=False, env=env)
    daemon.settings["database"] = database.format(port=postgres.port)
    assert f"Put the authority's certificate in {tmp_path}/.postgresql/root.crt" in daemon.refusal()


@pytest.mark.parametrize("far", ["host=127.1 sslmode=prefer", "host=127.1 sslrootcert=/ca.pem", "host=::1",
                                 "host=LocalHost,/tmp,@abstract,", "host=far hostaddr=127.0.0.1"])
def test_no_authority_is_asked_for_where_none_is_lacking(start_allotd, tmp_path, far):
    """The settings fail at the check that comes next, so nothing is connected to."""
    daemon = start_allotd(start=False, env={"HOME": str(tmp_path)}, tls_key="key.pem")
    daemon.settings["database"] = far
    assert "set both tls_certificate and tls_key" in daemon.refusal()


def test_the_database_is_reached_by_verified_tls(tmp_path):
    make_certificate(tmp_path, "stranger")
    with scratch_folder() as folder, Postgres(folder / "postgres") as postgres:
        make_certificate(postgres.data, "database")
        for name in ("cert.pem", "key.pem"):
            shutil.chown(postgres.data / name, postgres.data.owner())
        for setting in ("ssl_cert_file = 'cert.pem'", "ssl_key_file = 'key.pem'", "ssl = on"):
            postgres.sql("alter system set " + setting)
        postgres.stop()
        postgres.start()
        daemon = Allotd(postgres, folder / "allotd")
        url = daemon.settings["database"] + "?sslmode=verify-full&sslrootcert="
        daemon.settings["database"] = f"{url}{tmp_path}/cert.pem"
        assert "certificate verify failed" in daemon.refusal()
        daemon.settings["database"] = f"{url}{postgres.data}/cert.pem"
        with contextlib.closing(daemon.start()):
            assert daemon.upload(*(Job() for _ in range(3000)))["charged"] == 3000
            assert len(daemon.items("/v1/runs", limit=3000)) == 3000
            assert daemon.sql("select distinct ssl from pg_stat_ssl join pg_stat_activity using (pid) "
                              "where usename = 'allot'") == [(True,)]


def test_a_token_goes_in_the_clear_only_to_loopback(allotd):
    # This is the same daemon, by an address that the client cannot know to be local.
    far = {"ALLOT_URL": allotd.url.replace("127.0.0.1", "127.1")}
    assert "unencrypted" in allotd.cli("status", env=far, status=2).stderr
    assert "rig" in allotd.cli("status", env={**far, "ALLOT_PRIVATE_NETWORK": "1"}).stdout


def test_the_role_has_no_privilege_and_the_database_no_extension(allotd):
    assert allotd.sql("select rolsuper or rolcreaterole or rolcreatedb or rolreplication or rolbypassrls "
                      "from pg_roles where rolname = 'allot'") == [(False,)]
    assert allotd.sql("select extname from pg_extension") == [("plpgsql",)]


@pytest.mark.parametrize("edit", ["update entries set reason = 'other'", "delete from entries",
                                  "truncate entries cascade"])
def test_the_database_refuses_to_edit_the_journal(allotd, edit):
    allotd.grant("journal", 1)
    with pytest.raises(psycopg2.Error, match="is never edited"):
        allotd.sql(edit)
