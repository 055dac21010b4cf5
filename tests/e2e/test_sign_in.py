"""Links, sessions and the sign-on proxy."""
import concurrent.futures
import json
import re

import pytest
import requests

from rig import Job
from rig.process import PATH, ROOT, run

SECRET = "0123456789abcdef" * 2
OWN_PAGE = {"Allot-Request": "1"}


@pytest.fixture(scope="module")
def daemon(start_module_allotd, scratch):
    (scratch / "proxy.secret").write_text(SECRET + "\r\n")
    daemon = start_module_allotd(proxy_user_header="Remote-User", proxy_secret_file=scratch / "proxy.secret",
                                 proxy_realm="uni")
    for account in ("phys1", "chem1"):
        daemon.grant(account, 10)
    return daemon


def link_code(daemon, *arguments, **options):
    printed = daemon.cli("login", *arguments, **options).stdout
    return re.fullmatch(re.escape(daemon.url) + r"/#/login/(\w+)\n", printed)[1]


def use(daemon, code, **headers):
    reply = daemon.request("POST", "/v1/sessions", None, headers, json={"code": code})
    daemon.session.cookies.clear()
    return reply


def browser(daemon, *arguments, **options):
    """The keywords of a request from a browser that has followed a link."""
    cookie = use(daemon, link_code(daemon, *arguments, **options)).headers["Set-Cookie"]
    return {"token": None, "headers": {"Cookie": f"theme=dark; {cookie.split(';')[0]}", **OWN_PAGE}}


def test_a_link_opens_its_makers_view(daemon):
    reader = daemon.token("reader", "dean", accounts=["phys*"])
    dean = browser(daemon, token=reader)
    assert daemon.get("/v1/me", **dean).items() >= {"user": None, "role": "reader", "name": "dean"}.items()
    assert [pool["account"] for pool in daemon.items("/v1/pools", **dean)] == ["phys1"]
    own = daemon.token("user", user="u1")
    for person in (browser(daemon, "--user", "u1"), browser(daemon, token=own)):
        assert daemon.get("/v1/me", **person).items() >= {"user": "u1", "role": "user", "name": "u1"}.items()
        assert daemon.items("/v1/pools", **person) == []
        daemon.get("/v1/tokens", status=403, **person)
        daemon.get("/v1/me", status=403, token=None, headers={**person["headers"], "Allot-User": "u2"})
    assert "another user" in daemon.cli("login", "--user", "u2", token=own, status=1).stderr


def test_a_link_works_once_even_in_a_race(daemon):
    code = link_code(daemon)

    def attempt(_):
        with requests.Session() as session:
            session.trust_env = False
            return session.post(daemon.url + "/v1/sessions", json={"code": code}, timeout=30).status_code

    with concurrent.futures.ThreadPoolExecutor(6) as pool:
        assert sorted(pool.map(attempt, range(6))) == [201] + [401] * 5


def test_a_code_is_no_cookie_and_a_cookie_no_code_or_token(daemon):
    code = link_code(daemon)
    daemon.get("/v1/me", status=401, token=None, headers={"Cookie": f"allot_session={code}"})
    cookie = use(daemon, code).cookies["allot_session"]
    assert use(daemon, cookie).status_code == 401
    daemon.get("/v1/me", status=401, token=cookie)
    stored = str(daemon.sql("SELECT * FROM sessions") + daemon.sql("SELECT * FROM replies")) + daemon.log
    assert code not in stored and cookie not in stored


def test_links_and_sessions_expire(daemon):
    code, session = link_code(daemon), browser(daemon)
    daemon.sql("UPDATE sessions SET expires_at = now()")
    assert use(daemon, code).json()["code"] == "bad_link"
    daemon.get("/v1/me", status=401, **session)
    link_code(daemon)
    assert daemon.sql("SELECT count(*) FROM sessions") == [(1,)]


def test_revoking_a_token_ends_its_links_and_sessions(daemon):
    made = daemon.post("/v1/tokens", {"name": "leaver", "role": "admin"})
    token = made["token"]
    code = link_code(daemon, token=token)
    sessions = [browser(daemon, token=token), browser(daemon, "--user", "u1", token=token)]
    daemon.delete(f"/v1/tokens/{made['id']}")
    assert use(daemon, code).status_code == 401
    for session in sessions:
        daemon.get("/v1/me", status=401, **session)


def test_signing_out_ends_the_session_on_every_daemon(daemon, start_allotd):
    other, session, kept = start_allotd(beside=daemon), browser(daemon), browser(daemon)
    other.get("/v1/me", **session)
    daemon.post("/v1/sign-in-links", status=403, **session)
    daemon.delete("/v1/sessions/current", **session)
    other.get("/v1/me", status=401, **session)
    other.get("/v1/me", **kept)


@pytest.mark.parametrize("behind_tls_proxy, flags", [(False, []), (True, ["Secure"])])
def test_the_cookie_is_guarded(start_allotd, behind_tls_proxy, flags):
    daemon = start_allotd(behind_tls_proxy=behind_tls_proxy)
    cookie = use(daemon, link_code(daemon)).headers["Set-Cookie"]
    assert cookie.split("; ")[1:] == ["HttpOnly", "SameSite=Strict", *flags]


@pytest.mark.parametrize("headers", [
    {"Allot-Request": None}, {"Sec-Fetch-Site": "cross-site"}, {"Sec-Fetch-Site": "same-site"},
    {"Origin": "http://elsewhere.example"}, {"Origin": "null"}])
def test_another_site_cannot_write(daemon, headers):
    for own in (browser(daemon)["headers"], {"Remote-User": "u1", "Allot-Proxy-Secret": SECRET, **OWN_PAGE}):
        refusal = daemon.delete("/v1/sessions/current", status=403, token=None, headers={**own, **headers})
        assert refusal["code"] == "cross_site"
        daemon.delete("/v1/sessions/current", token=None, headers={**own, "Origin": daemon.url})


def test_another_site_cannot_sign_a_browser_in(daemon):
    code = link_code(daemon)
    assert use(daemon, code, Origin="http://elsewhere.example").status_code == 403
    assert use(daemon, code, Origin=daemon.url).status_code == 201


def test_the_proxys_header_counts_only_with_its_secret(daemon, allotd):
    headers = {"Remote-User": "u1", "Allot-Proxy-Secret": SECRET}
    assert daemon.get("/v1/me", token=None, headers=headers)["user"] == "u1@uni"
    assert daemon.get("/v1/me", token=None, headers={**headers, "Cookie": "allot_session=old"})["user"]
    for change in ({"Allot-Proxy-Secret": None}, {"Allot-Proxy-Secret": SECRET[:-1]}, {"Remote-User": ""},
                   {"Remote-User": "u2, u1"}):
        daemon.get("/v1/me", status=401, token=None, headers={**headers, **change})
    allotd.get("/v1/me", status=401, token=None, headers=headers)
    assert SECRET not in daemon.log


def test_a_proxy_needs_a_strong_secret(start_allotd, tmp_path):
    (tmp_path / "secret").write_text("hunter2\n")
    assert "needs both" in start_allotd(start=False, proxy_user_header="Remote-User").refusal()
    weak = start_allotd(start=False, proxy_user_header="Remote-User", proxy_secret_file=tmp_path / "secret")
    assert "at least 32" in weak.refusal() and "hunter2" not in weak.log


def test_failed_sign_ins_are_limited_and_lock_nobody_out(allotd):
    for _ in range(100):
        allotd.get("/v1/me", status=401, token="allot_wrong")
    refusal = allotd.request("GET", "/v1/me", "allot_wrong")
    assert (refusal.status_code, refusal.headers["Retry-After"]) == (429, "2")
    assert "revoked" in refusal.json()["detail"]
    allotd.get("/v1/me")
    allotd.get("/v1/me", status=401, token=None)
    assert use(allotd, link_code(allotd)).status_code == 201
    assert "failed sign-ins in a minute from 127.0.0.1" in allotd.log and "allot_wrong" not in allotd.log


def test_the_portal_authors_examples_run(allotd):
    allotd.upload(Job("physics", "user01", id=12345), Job("physics", "user01"))
    allotd.grant("physics", 10)
    allotd.put("/v1/accounts/physics/members/user01", {"role": "member"})
    script = "".join(re.findall(r"(?s)```sh\n(.*?)```", (ROOT / "docs" / "api.md").read_text()))
    variables = {"PATH": PATH, "ALLOT_URL": allotd.url, "ALLOT_TOKEN": allotd.token("portal")}
    lines = run("bash", "-ec", script, env=variables).splitlines()
    replies = [json.loads(line) for line in lines if line[0] == "{"]
    pools, usage, grants, explained, link, page, refusal = replies
    assert [len(each["items"]) for each in (pools, usage, grants, page)] == [1, 1, 1, 1]
    assert (explained["job"], link["user"], refusal["code"]) == ("12345", "user01", "unknown_account")
    assert len(lines) - len(replies) == 3  # the CSV
