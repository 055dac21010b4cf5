"""Admins and readers who sign in as themselves."""
import datetime
import json
import re
import socket

import pytest
import requests

from rig import ROOT, eventually
from rig.browser import run_browser_script
from rig.process import PATH, end, free_ports, spawn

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
        proxy_secret_file=scratch / "staff.secret", admins='ada bob, @hpc "@domain admins"',
        readers="@finance")
    started.grant("physics", 100)
    return started


@pytest.mark.parametrize("user, groups, role", [
    ("ada", None, "admin"), ("bob", "finance", "admin"), ("cy", "staff, hpc", "admin"),
    ("cy", "domain admins", "admin"), ("cy", "finance", "reader"), ("cy", None, "user"),
    ("cy", "hpc-users,ada,domain,admins,@hpc", "user"), ("@hpc", None, "user"), ("hpc", None, "user"),
    ("Ada", None, "user"), ("ada@far", "hpc@far", "user")])
def test_the_settings_say_who_is_staff(daemon, user, groups, role):
    who = person(user, groups)
    me = daemon.get("/v1/me", **who)
    assert (me["user"], me["role"]) == (user, role)
    daemon.get("/v1/accounts/physics/pools/cpu", status=404 if role == "user" else 200, **who)
    daemon.get("/v1/tokens", status=200 if role == "admin" else 403, **who)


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

    last, sooner = in_days(2), in_days(1)
    brief, new = daemon.token("admin", expires_at=last), {"name": "new", "role": "admin"}
    assert daemon.post("/v1/tokens", new, token=brief)["expires_at"] == last
    assert daemon.post("/v1/tokens", {**new, "expires_at": sooner}, token=brief)["expires_at"] == sooner
    daemon.post("/v1/tokens", {**new, "expires_at": in_days(3)}, token=brief, status=403)


@pytest.mark.parametrize("admins, cause", [("@domain admins", "put a comma between"), ('"ada', "not closed"),
                                           ("ada, @", "a user or group")])
def test_an_unclear_list_is_refused(start_allotd, admins, cause):
    assert cause in start_allotd(start=False, admins=admins).refusal()


APACHE_MODULES = ("mpm_event", "authn_core", "authz_core", "authz_user", "headers", "proxy", "proxy_http",
                  "auth_openidc")


def test_the_manuals_openid_connect_recipe_in_a_browser(start_allotd, scratch, request):
    """Apache runs the manual's text, with loopback addresses and without TLS."""
    def serve(port, *command):
        log = daemon.folder / f"{command[0]}.log"
        process = spawn(command, log, {"PATH": PATH})
        request.addfinalizer(lambda: (end(process), print(log.read_text())))
        eventually(lambda: socket.socket().connect_ex(("127.0.0.1", port)) == 0)

    page = (ROOT / "docs/security.md").read_text().split("### OpenID Connect")[1]
    settings, recipe = (re.search(rf"(?s)```{kind}\n(.*?)```", page)[1] for kind in ("ini", "apache"))
    (scratch / "oidc.secret").write_text(SECRET)
    settings = {**dict(re.findall(r"(?m)^(\w+) = (\S+)", settings)),
                "proxy_secret_file": scratch / "oidc.secret"}
    daemon = start_allotd(**settings)
    daemon.grant("physics", 100)
    daemon.grant("chemistry", 100)
    daemon.put("/v1/accounts/physics/members/ada", {"role": "member"})

    proxy_port, provider_port = free_ports(2)
    proxy, provider = f"http://127.0.0.1:{proxy_port}", f"http://127.0.0.1:{provider_port}"
    groups = daemon.folder / "groups.json"
    groups.write_text(json.dumps({"grace@uni.example": ["staff", "hpc-admins"]}))
    for old, new in {"https://allot.uni.example": proxy, "https://login.uni.example": provider,
                     "http://127.0.0.1:8620": daemon.url, "PROXY-SECRET": SECRET,
                     "RefreshInterval 60": "RefreshInterval 1"}.items():
        assert old in recipe
        recipe = recipe.replace(old, new)
    modules = (f"LoadModule {name}_module /usr/lib/apache2/modules/mod_{name}.so" for name in APACHE_MODULES)
    (daemon.folder / "apache.conf").write_text("\n".join(modules) + f"""
        ServerName 127.0.0.1
        Listen 127.0.0.1:{proxy_port}
        User nobody
        Group nogroup
        PidFile apache.pid
        ErrorLog /dev/stderr
        {recipe}""")
    serve(provider_port, "node", ROOT / "tests/browser/provider.js", provider, proxy, groups)
    serve(proxy_port, "apache2", "-DFOREGROUND", "-d", daemon.folder, "-f", "apache.conf")
    run_browser_script(daemon, "--test-reporter=spec", "openid.test.js", ALLOT_URL=proxy, GROUPS=str(groups))
    assert [entry["user"] for entry in daemon.items("/v1/entries", kind="grant")].count("grace") == 1

    # Programs pass with their own credentials, and with nobody else's name.
    with requests.Session() as program:
        program.trust_env = False
        for token, status in (daemon.admin_token, 200), ("wrong", 401):
            headers = {"Authorization": f"Bearer {token}"}
            assert program.get(f"{proxy}/v1/tokens", headers=headers).status_code == status
        headers = {"Authorization": "Other", "Remote-User": "grace", "Remote-Groups": "hpc-admins"}
        assert program.get(f"{proxy}/v1/me", headers=headers).status_code == 401
