"""Admins and readers who sign in as themselves."""
import datetime

import pytest

SECRET = "s" * 32
GRANTS = "/v1/accounts/physics/pools/cpu/grants"
GRANT = {"amount": "10", "starts": "2026-01-01", "ends": None, "reason": "award"}


def person(user, groups=None, **more):
    headers = {"Remote-User": user, "Allot-Proxy-Secret": SECRET, "Allot-Request": "1", **more}
    return {"token": None, "headers": {**headers, **({"Remote-Groups": groups} if groups else {})}}


@pytest.fixture(scope="module")
def daemon(start_module_allotd, scratch):
    (scratch / "staff.secret").write_text(SECRET)
    started = start_module_allotd(
        proxy_user_header="Remote-User", proxy_groups_header="Remote-Groups",
        proxy_secret_file=scratch / "staff.secret", admins='ada bob, @hpc "@domain admins"', readers="@finance")
    started.grant("physics", 100)
    return started


@pytest.mark.parametrize("user, groups, role", [
    ("ada", None, "admin"), ("bob", "finance", "admin"), ("cy", "staff, hpc", "admin"),
    ("cy", "domain admins", "admin"), ("cy", "finance", "reader"), ("cy", None, "user"),
    ("cy", "hpc-users,ada,domain,admins,@hpc", "user"), ("@hpc", None, "user"), ("hpc", None, "user"),
    ("Ada", None, "user"), ("ada@far", "hpc@far", "user")])
def test_the_settings_say_who_is_staff(daemon, user, groups, role):
    me = daemon.get("/v1/me", **person(user, groups))
    assert (me["user"], me["role"]) == (user, role)
    daemon.get("/v1/accounts/physics/pools/cpu", status=404 if role == "user" else 200, **person(user, groups))
    daemon.get("/v1/tokens", status=200 if role == "admin" else 403, **person(user, groups))


def test_the_journal_names_the_person(daemon):
    once = {"Idempotency-Key": "the same"}
    entries = {daemon.post(GRANTS, GRANT, **person(user, "hpc", **once))["entry"]: user
               for user in ("dee", "dee", "eve")}
    assert sorted(entries.values()) == ["dee", "eve"]
    for entry, user in entries.items():
        shown = daemon.get(f"/v1/entries/{entry}")
        assert (shown["user"], shown["token"]) == (user, None)
    assert "eve" in daemon.cli("journal").stdout
    daemon.post(GRANTS, GRANT, status=403, **person("eve"))


def test_staff_can_look_as_another_user_but_not_act_as_one(daemon):
    daemon.put("/v1/accounts/physics/members/fay", {"role": "member"})
    as_fay = {"Allot-User": "fay"}
    for who in person("ada", **as_fay), person("cy", "finance", **as_fay):
        assert [each["account"] for each in daemon.items("/v1/accounts", **who)] == ["physics"]
        daemon.get("/v1/tokens", status=403, **who)
        daemon.post("/v1/default-account", {"account": "physics"}, status=403, **who)
    assert daemon.get("/v1/me", **person("ada", **{"Allot-User": "ada"}))["role"] == "user"
    # The route is for users alone, and she is one too.
    assert daemon.post("/v1/default-account", {"account": "x"}, status=404, **person("ada"))


def test_a_token_in_an_admins_name_has_only_its_own_role(daemon):
    assert daemon.get("/v1/me", token=daemon.token("user", user="ada"))["role"] == "user"
    portal = {"token": daemon.token("portal"), "headers": {"Allot-User": "ada"}}
    daemon.get("/v1/tokens", status=403, **portal)
    code = daemon.post("/v1/sign-in-links", **portal)["code"]
    cookie = daemon.request("POST", "/v1/sessions", None, json={"code": code}).headers["Set-Cookie"]
    daemon.session.cookies.clear()
    daemon.get("/v1/tokens", status=403, token=None, headers={"Cookie": cookie.split(";")[0]})


def test_a_token_cannot_make_a_token_that_outlives_it(daemon):
    def in_days(days):
        then = datetime.datetime.now(datetime.timezone.utc) + datetime.timedelta(days)
        return then.strftime("%Y-%m-%dT%H:%M:%SZ")

    end, sooner = in_days(2), in_days(1)
    brief, new = daemon.token("admin", expires_at=end), {"name": "new", "role": "admin"}
    assert daemon.post("/v1/tokens", new, token=brief)["expires_at"] == end
    assert daemon.post("/v1/tokens", {**new, "expires_at": sooner}, token=brief)["expires_at"] == sooner
    daemon.post("/v1/tokens", {**new, "expires_at": in_days(3)}, token=brief, status=403)


@pytest.mark.parametrize("admins, cause", [("@domain admins", "put a comma between"), ('"ada', "not closed"),
                                           ("ada, @", "a user or group")])
def test_an_unclear_list_is_refused(start_allotd, admins, cause):
    assert cause in start_allotd(start=False, admins=admins).refusal()
