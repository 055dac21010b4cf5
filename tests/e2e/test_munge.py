"""Signing in with real MUNGE credentials."""
import contextlib
import hashlib
import http.server
import json
import os
import re
import shutil
import subprocess
import sys
import threading
import uuid

import pytest

from rig import eventually
from rig.process import BUILD, PATH, end, run, spawn
from rig.props import make_certificate

UID = os.geteuid()
HELPER = BUILD / "daemon" / "slurm" / "allot-slurm"
# The real helper on a cluster that has other users than this host.
RENAMING_HELPER = f"""import pathlib, re, subprocess, sys
rows = subprocess.run([{str(HELPER)!r}], stdout=subprocess.PIPE, text=True).stdout
name = pathlib.Path(sys.argv[1]).read_text()
print(re.sub(r"(?m)^(user\\t\\d+\\t).*", lambda row: row[1] + name, rows), end="")
"""


@pytest.fixture(scope="module")
def sockets(scratch):
    """Of four munged: "here" and "twin" stand for two hosts of one cluster, and the others have own keys."""
    folder = scratch / "munge"
    folder.mkdir()
    with contextlib.ExitStack() as stack:
        for name, key in {"here": "a", "twin": "a", "other": "b", "stranger": "c"}.items():
            if not (folder / key).exists():
                run("mungekey", "--create", f"--keyfile={folder / key}", env={"PATH": PATH})
            command = ["munged", "--foreground", "--force", f"--key-file={folder / key}",
                       f"--socket={folder / name}", f"--pid-file={folder / name}.pid",
                       f"--seed-file={folder / name}.seed"]
            stack.callback(end, spawn(command, folder / f"{name}.log", {"PATH": PATH}))
            eventually((folder / name).exists)
        yield folder


@pytest.fixture
def cluster(sockets, tmp_path):
    """Makes the settings of a cluster on which every uid has the name that a file holds."""
    (tmp_path / "helper.py").write_text(RENAMING_HELPER)

    def make(socket, name, **settings):
        (tmp_path / name).write_text(name)
        return {"munge_socket": sockets / socket, "poll_seconds": 1,
                "helper": f"{sys.executable} {tmp_path}/helper.py {tmp_path / name}", **settings}
    return make


def challenge(daemon):
    header = daemon.request("GET", "/v1/me", None).headers["WWW-Authenticate"]
    return re.fullmatch(rf"Bearer, Munge ledger=(\w+), uid={UID}", header)[1]


def encode(socket, payload):
    text = run("munge", f"--socket={socket}", f"--string={payload}").strip()
    return {"token": None, "headers": {"Authorization": f"Munge {text}"}}


def signed(daemon, socket, target="/v1/me", method="GET", body=b"", **changes):
    payload = {"ledger": challenge(daemon), "method": method, "target": target, "nonce": str(uuid.uuid4()),
               "body_sha256": hashlib.sha256(body).hexdigest()}
    return encode(socket, json.dumps({**payload, **changes}))


def test_balance_needs_no_set_up_on_a_real_slurm(start_allotd, slurm):
    daemon = start_allotd(slurm=slurm)
    for account in ("munge_own", "munge_other"):
        daemon.grant(account, 10)
    daemon.put(f"/v1/accounts/munge_own/members/{slurm.user}", {"role": "member"})
    on_cluster = {"token": None, "env": {"SLURM_CONF": slurm.conf}}
    pools = daemon.cli("balance", "--json", "--on", "2026-06-01", **on_cluster).json()["items"]
    assert [pool["account"] for pool in pools if pool["account"].startswith("munge_")] == ["munge_own"]
    assert daemon.cli("login", "--json", **on_cluster).json()["user"] == slurm.user
    assert "the role user may not" in daemon.cli("tokens", status=1, **on_cluster).stderr
    assert len([task for task in daemon.items("/v1/tasks") if task["kind"] == "look_up_uids"]) == 1


@pytest.mark.skipif(UID != 0, reason="only root can act as other users")
@pytest.mark.parametrize("scheme", ["http", "https"])
def test_a_researcher_and_a_daemon_of_two_uids(start_allotd, sockets, scheme):
    """Neither is root, and both run copies, since the build may lie in a private folder."""
    folder = sockets / scheme
    folder.mkdir()
    for program in HELPER, BUILD / "cli" / "allot":
        shutil.copy(program, folder)
    make_certificate(folder, "allotd")
    tls = {"tls_certificate": folder / "cert.pem", "tls_key": folder / "key.pem"} if scheme == "https" else {}
    daemon = start_allotd(start=False, **tls, clusters={
        "rig": {"munge_socket": sockets / "here", "helper": folder / HELPER.name}})
    daemon.program = shutil.copy(daemon.program, folder)
    daemon.wrapper = ["setpriv", "--reuid=daemon", "--regid=daemon", "--clear-groups", "--pdeathsig=TERM"]
    daemon.session.verify = str(folder / "cert.pem")
    for private in daemon.folder, folder / "key.pem":
        shutil.chown(private, "daemon")
    daemon.start().grant("others", 10)
    daemon.grant("own", 10)
    daemon.put("/v1/accounts/own/members/nobody", {"role": "member"})
    (folder / "conf").write_text(
        f"[client]\nurl = {daemon.url}\nca_file = {folder}/cert.pem\nmunge_socket = {sockets}/twin\n")

    def ask(*words):
        return json.loads(run(folder / "allot", *words, "--json", user="nobody", extra_groups=[],
                              env={"ALLOT_CONFIG": str(folder / "conf")}))

    assert daemon.url.startswith(f"{scheme}://")
    assert [pool["account"] for pool in ask("balance")["items"]] == ["own"]
    assert ask("login")["user"] == "nobody"


def test_wcss_commands_need_no_set_up(start_allotd, slurm):
    slurm.add_account("munge_service")
    daemon = start_allotd(slurm=slurm, clusters={"rig": {"allow_set_default": True}})
    on_cluster = {"token": None, "env": {"SLURM_CONF": slurm.conf}}
    eventually(lambda: "munge_service" in daemon.cli(program="service-balance", **on_cluster).stdout)
    daemon.cli("munge_service", program="set-default-service", **on_cluster)
    assert slurm.sacctmgr("list", "user", slurm.user, "format=defaultaccount").strip() == "munge_service"
    slurm.sacctmgr("modify", "user", slurm.user, "set", "defaultaccount=root")


def test_the_key_decides_the_cluster_and_its_realm(start_allotd, cluster, sockets):
    daemon = start_allotd(clusters={"a": cluster("here", "u1", realm="north"), "b": cluster("other", "root")})
    assert daemon.get("/v1/me", **signed(daemon, sockets / "twin", cluster="b"))["user"] == "u1@north"
    assert daemon.get("/v1/me", **signed(daemon, sockets / "other")).items() >= {
        "user": "root", "name": "root", "role": "user"}.items()
    daemon.get("/v1/me", status=401, **signed(daemon, sockets / "stranger"))


@pytest.mark.parametrize("name, realm", [("u2", None), ("u1", "south")])
def test_clusters_with_one_key_must_agree(start_allotd, cluster, sockets, name, realm):
    daemon = start_allotd(clusters={"a": cluster("here", "u1"), "b": cluster("twin", name, realm=realm)})
    assert daemon.get("/v1/me", status=401, **signed(daemon, sockets / "here"))["code"] == "ambiguous_uid"


def test_a_credential_is_good_once_on_any_daemon(start_allotd, cluster, sockets):
    first = start_allotd(clusters={"rig": cluster("here", "u1")})
    second = start_allotd(beside=first, clusters={"rig": cluster("twin", "u1")})
    credential = signed(first, sockets / "here")
    first.get("/v1/me", **credential)
    assert "Replayed" in first.get("/v1/me", status=401, **credential)["detail"]
    assert "used before" in second.get("/v1/me", status=401, **credential)["detail"]
    assert second.get("/v1/me", **signed(first, sockets / "here"))["user"] == "u1"
    assert "MUNGE:" not in first.log + second.log


def test_a_credential_is_good_for_one_request_to_one_ledger(start_allotd, cluster, sockets):
    daemon, other = (start_allotd(clusters={"rig": cluster("here", "u1")}) for _ in range(2))
    here = sockets / "here"
    daemon.get("/v1/pools", account="a+b é", **signed(daemon, here, "/v1/pools?account=a%2Bb%20%C3%A9"))
    daemon.get("/v1/pools?account=a+b", **signed(daemon, here, "/v1/pools?account=a+b"))
    daemon.get("/v1/pools?account=a%2Bb", status=401, **signed(daemon, here, "/v1/pools?account=a+b"))
    wrong = [signed(other, here, "/v1/pools"), signed(daemon, here), signed(daemon, here, "/v1/pools/x"),
             signed(daemon, here, "/v1/pools?account=a"), signed(daemon, here, "/v1/pools", "POST"),
             signed(daemon, here, "/v1/pools", body=b"{}"), signed(daemon, here, "/v1/pools", nonce=None),
             encode(here, "made for Slurm"), {"token": None, "headers": {"Authorization": "Munge x"}}]
    for credential in wrong:
        assert daemon.get("/v1/pools", status=401, **credential)["code"] == "bad_credential"


@pytest.mark.parametrize("realm", [None, "north"])
def test_an_admin_by_a_group_until_she_leaves_it(start_allotd, sockets, tmp_path, realm):
    def role():
        return daemon.get("/v1/me", **signed(daemon, sockets / "here"))["role"]

    (tmp_path / "helper.py").write_text(RENAMING_HELPER.replace(r"user\t\d+\t", r"member\t"))
    (tmp_path / "group").write_text("hpc")
    suffix = f"@{realm}" if realm else ""
    daemon = start_allotd(admins=f"@hpc{suffix}", readers=f"@support{suffix}", clusters={"rig": {
        "munge_socket": sockets / "here", "poll_seconds": 1, "realm": realm,
        "helper": f"{sys.executable} {tmp_path}/helper.py {tmp_path}/group"}})
    assert role() == "admin"
    for group, wanted in ("support", "reader"), ("students", "user"):
        (tmp_path / "group").write_text(group)
        eventually(lambda: role() == wanted)


def test_a_reused_uid_does_not_stay_wrong(start_allotd, cluster, sockets, tmp_path):
    daemon = start_allotd(clusters={"rig": cluster("here", "u1")})

    def me(**options):
        return daemon.get("/v1/me", **signed(daemon, sockets / "here"), **options)

    assert me()["user"] == "u1"
    (tmp_path / "u1").write_text("u2")
    daemon.restart()
    eventually(lambda: me()["user"] == "u2")
    (tmp_path / "u1").write_text("")
    daemon.sql("UPDATE uids SET looked_up_at = now() - interval '16 min', asked_at = now() - interval '1 h'")
    assert me(status=401)["code"] == "unknown_uid"


def test_munge_is_off_for_a_cluster_that_may_be_elsewhere(start_allotd):
    daemon = start_allotd(clusters={"far": {"source": "slurmdbd", "helper": "false"}, "pushed": {}})
    assert daemon.request("GET", "/v1/me", None).headers["WWW-Authenticate"] == "Bearer"


def test_a_missing_munged_is_named_on_either_side(start_allotd, cluster, sockets, tmp_path):
    daemon = start_allotd(clusters={"rig": cluster("gone", "u1")})
    assert daemon.get("/v1/me", status=503, **signed(daemon, sockets / "here"))["code"] == "munge_unavailable"
    (tmp_path / "conf").write_text(f"[client]\nmunge_socket = {sockets}/gone\n")
    refused = daemon.cli("balance", token=None, env={"ALLOT_CONFIG": tmp_path / "conf"}, status=1)
    assert "cannot sign in with MUNGE" in refused.stderr


@pytest.mark.parametrize("claimed_uid", [UID, UID + 1])
def test_a_listener_gets_credentials_only_for_its_own_uid(allotd, sockets, tmp_path, claimed_uid):
    received = []

    class Listener(http.server.BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_GET(self):
            received.extend(self.headers.get_all("Authorization", []))
            self.send_response(401)
            self.send_header("WWW-Authenticate", f"Munge ledger=a, uid={claimed_uid}")
            self.send_header("Content-Length", "0")
            self.end_headers()

    (tmp_path / "slurm.conf").write_text(f"authinfo=ttl=60,socket={sockets}/here # the cluster's\n")
    with http.server.HTTPServer(("127.0.0.1", 0), Listener) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        told = allotd.cli("balance", token=None, status=1, env={
            "ALLOT_URL": f"http://127.0.0.1:{server.server_port}", "SLURM_CONF": tmp_path / "slurm.conf"})
    if claimed_uid != UID:
        assert received == [] and "cannot verify" in told.stderr
        return
    decoded = subprocess.run(["unmunge", f"--socket={sockets}/here"], input=received[0].split()[1],
                             capture_output=True, text=True, check=True).stdout
    assert re.search(rf"UID_RESTRICTION: .*\({UID}\)", decoded)


@pytest.mark.parametrize("listen", ["[::1]:0", "127.0.0.2:0"])
def test_the_command_signs_in_on_any_loopback_and_under_a_prefix(start_allotd, cluster, sockets, tmp_path,
                                                                 listen):
    daemon = start_allotd(clusters={"rig": cluster("here", "u1")}, listen=listen, path_prefix="/allot")
    (tmp_path / "conf").write_text(f"[client]\nmunge_socket = {sockets}/here\n")
    link = daemon.cli("login", "--json", token=None, env={"ALLOT_CONFIG": tmp_path / "conf"}).json()
    assert link["user"] == "u1" and link["url"].startswith(daemon.url + "/#/login/")
