"""Tokens, and the conventions of every write, which they are the simplest case of."""
import stat
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from rig.process import BUILD


@pytest.fixture(scope="module")
def allotd(start_module_allotd):
    return start_module_allotd()


def named(allotd, name):
    return [token for token in allotd.items("/v1/tokens") if token["name"] == name]


def test_the_first_token_is_private_and_stored_only_as_a_digest(allotd):
    assert stat.S_IMODE((allotd.folder / "admin.token").stat().st_mode) == 0o600
    assert allotd.admin_token not in allotd.log + str(allotd.sql("SELECT t::text FROM tokens t"))


def test_a_token_works_until_it_is_revoked(allotd):
    made = allotd.post("/v1/tokens", {"name": "short-lived", "role": "reader"}, status=201)
    assert made["last_used_at"] is None
    allotd.get("/v1/pools", token=made["token"])
    assert named(allotd, "short-lived")[0]["last_used_at"]
    assert allotd.delete(f"/v1/tokens/{made['id']}", {"reason": "left"})["revoked_at"]
    assert allotd.get("/v1/pools", token=made["token"], status=401)["code"] == "bad_token"
    entry = allotd.get("/v1/entries", kind="token_revoked")["items"][0]
    assert (entry["token"], entry["reason"], entry["detail"]["token"]) == ("admin", "left", made["id"])


def test_a_limited_portal_sees_only_the_tasks_that_it_started(start_allotd):
    allotd = start_allotd()
    allotd.put("/v1/accounts/physics/members/ada", {"role": "member"})
    whole, limited = allotd.token("portal", "whole"), allotd.token("portal", "limited", accounts=["phys*"])
    allotd.sql("INSERT INTO tasks (cluster, kind, parameters, state, user_id, token_id) "
               "SELECT 1, 'set_default', jsonb_build_object('slurm_account', account), 'done', 1, id "
               "FROM tokens JOIN (VALUES ('whole', 'secret'), ('limited', 'physics')) v (name, account) "
               "USING (name)")

    def seen(token, user):
        tasks = allotd.get("/v1/tasks", token=token, headers={"Allot-User": user})["items"]
        return sorted(task["parameters"]["slurm_account"] for task in tasks)

    assert (seen(whole, "ada"), seen(limited, "ada")) == (["physics", "secret"], ["physics"])
    assert seen(whole, "stranger") == seen(limited, "stranger") == []


def test_a_token_expires(allotd):
    token = allotd.token("reader", "expiring", expires_at="2150-01-01T00:00:00Z")
    allotd.get("/v1/pools", token=token)
    allotd.sql("UPDATE tokens SET expires_at = now() WHERE name = 'expiring'")
    assert allotd.get("/v1/pools", token=token, status=401)["code"] == "expired_token"


def test_reads_do_not_write_each_time(allotd):
    token = allotd.token("reader", "busy")
    versions = set()
    for _ in range(3):
        allotd.get("/v1/pools", token=token)
        versions.add(str(allotd.sql("SELECT xmin::text FROM tokens WHERE name = 'busy'")))
    assert len(versions) == 1


def test_a_new_admin_token_comes_from_the_shell(allotd):
    token = subprocess.check_output([BUILD / "daemon/allotd", "--config", allotd.config, "--new-admin-token"])
    assert allotd.get("/v1/tokens", token=token.decode().strip())["items"]


@pytest.mark.parametrize("fields, cause", [
    ({"role": "root"}, "role must be one of"),
    ({"role": "user"}, "user is needed"),
    ({"role": "ingest"}, "cluster is needed"),
    ({"cluster": "rig"}, "cluster is needed with the role ingest, and only"),
    ({"accounts": []}, "accounts needs"),
    ({"accounts": "phys*"}, "accounts must be a list"),
    ({"accounts": ["a", 5]}, "accounts[1] must be a string"),
    ({"expires_at": "2020-01-01T00:00:00Z"}, "expires_at has already passed"),
    ({"expires_at": "tomorrow"}, "expires_at: "),
    ({"name": "a\nb"}, "name contains a control character"),
    ({"name": None}, "name must be a string"),
    ({"reason": " "}, "reason is blank"),
    ({"reason": "x" * 2001}, "reason is longer"),
    ({"rolle": "admin"}, "did you mean role?"),
])
def test_a_bad_field_is_named(allotd, fields, cause):
    problem = allotd.post("/v1/tokens", {"name": "bad", "role": "reader", **fields}, status=400)
    assert cause in problem["detail"]
    assert not named(allotd, "bad")


def test_a_dry_run_changes_nothing_and_keeps_its_key_free(allotd):
    body, key = {"name": "dry", "role": "reader"}, {"Idempotency-Key": "dry"}
    reply = allotd.post("/v1/tokens", body, dry_run=True, headers=key)
    assert (reply["dry_run"], reply["token"], named(allotd, "dry")) == (True, None, [])
    assert allotd.post("/v1/tokens", body, headers=key)["token"]


def test_concurrent_repeats_act_once_and_never_repeat_the_secret(allotd):
    body, key = {"name": "once", "role": "reader"}, {"Idempotency-Key": "once"}
    with ThreadPoolExecutor(8) as pool:
        replies = list(pool.map(lambda _: allotd.post("/v1/tokens", body, headers=key, status=201), range(8)))
    [stored] = named(allotd, "once")
    assert {reply["id"] for reply in replies} == {stored["id"]}
    [secret] = [reply["token"] for reply in replies if reply["token"]]
    assert secret not in str(allotd.sql("SELECT body::text FROM replies"))


def test_a_key_belongs_to_one_request_of_one_caller(allotd):
    key = {"Idempotency-Key": "mine"}
    first = allotd.post("/v1/tokens", {"name": "first", "role": "admin"}, headers=key)
    assert allotd.post("/v1/tokens", '{"role": "admin",  "name": "first"}', headers=key)["id"] == first["id"]
    other = {"name": "other", "role": "reader"}
    assert allotd.post("/v1/tokens", other, headers=key, status=409)["code"] == "idempotency_key_reused"
    assert not named(allotd, "other")
    assert allotd.post("/v1/tokens", other, headers=key, token=first["token"])["token"]
