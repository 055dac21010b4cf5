"""What all commands share. A scripted server stands in for the faults that a healthy allotd never shows."""
import json
import os
import re
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from rig import cli, free_ports
from rig.props import make_certificate

HANG_UP = None
EMPTY = (200, {"items": [], "next": None})
GRANT = ("grant", "physics", "cpu", "10", "--starts", "2026-01-01", "--ends", "never", "--reason", "award")


@pytest.fixture
def script():
    """Answers with .replies, in order, and keeps the .requests."""
    state = SimpleNamespace(replies=[], requests=[])

    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            state.requests.append(self)
            reply = state.replies.pop(0)
            self.close_connection |= reply is HANG_UP
            if reply is not HANG_UP:
                body = reply[1] if isinstance(reply[1], bytes) else json.dumps(reply[1]).encode()
                self.send_response(reply[0])
                self.send_header("Content-Length", len(body))
                self.end_headers()
                self.wfile.write(body)

        do_GET = do_POST = do_PATCH = answer

    state.handler = Handler
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        state.url = f"http://127.0.0.1:{server.server_port}"
        usual = {"ALLOT_URL": state.url, "ALLOT_TOKEN": "any"}
        state.cli = lambda *words, env={}, **more: cli(*words, env={**usual, **env}, **more)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield state
        server.shutdown()


def test_every_command_has_help_with_an_example():
    commands = re.findall(r"^  (\S+(?: \S+)?)  ", cli("--help").stdout, re.MULTILINE)
    assert {"balance", "tariff check"} <= set(commands)
    for command in commands:
        text = cli(*command.split(), "--help").stdout
        assert "--json" in text
        assert f"allot {command}" in text.partition("Example:")[2]


def test_an_option_has_one_short_form_everywhere():
    commands = re.findall(r"^  (\S+(?: \S+)?)  ", cli("--help").stdout, re.MULTILINE)
    forms = {form for command in commands
             for form in re.findall(r"(?m)^  (?:(-\w), )?(--[\w-]+)", cli("help", *command.split()).stdout)}
    assert ("-M", "--cluster") in forms
    assert len(forms) == len({name for _, name in forms}), sorted(forms, key=lambda form: form[1])


def test_a_short_option_may_touch_its_value(script):
    script.replies = [EMPTY]
    script.cli("runs", "-Mnorth", "--search", "-Along", "-u", "ada")
    assert {"cluster=north", "search=-Along", "user=ada"} <= set(re.split("[?&]", script.requests[0].path))


def test_a_missing_field_is_named_as_an_option(allotd):
    assert "needs --reason TEXT" in allotd.cli(*GRANT[:-2], status=2).stderr


def test_version():
    assert re.fullmatch(r"allot \d+\.\d+\.\d+\n", cli("--version").stdout)


@pytest.mark.parametrize("words, message", [
    (["balanse"], 'did you mean "balance"?'),
    (["status", "--jsno"], "did you mean --json?"),
    (["status", "extra"], 'unexpected argument "extra"'),
    (["explain"], "needs JOB"),
    (["grant", "list"], 'did you mean "grants"?'),
    (["tariff"], "tariff check"),
    ([], "Usage: allot"),
])
def test_a_slip_gets_a_hint(words, message):
    assert message in cli(*words, status=2).stderr


def test_a_slip_about_tls_gets_its_remedy(start_allotd, tmp_path):
    make_certificate(tmp_path, "allot")
    daemon = start_allotd(tls_certificate=tmp_path / "cert.pem", tls_key=tmp_path / "key.pem")
    assert "ca_file" in daemon.cli("status", status=3).stderr
    plain = {"ALLOT_URL": daemon.url.replace("https", "http")}
    assert "its https:// address" in daemon.cli("status", env=plain, status=3).stderr


def test_an_absent_daemon_is_named():
    url = f"http://127.0.0.1:{free_ports(1)[0]}"
    assert f"no answer from allotd at {url}" in cli("status", env={"ALLOT_URL": url}, status=3).stderr


@pytest.mark.parametrize("reply", [(200, b"<html>"), (200, b""), (302, b"")])
def test_another_kind_of_server_is_noticed(script, reply):
    script.replies = [reply]
    assert "not seem to be allotd" in script.cli("status", status=1).stderr


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can listen as another user")
def test_a_token_goes_to_no_other_users_listener():
    """The listener accepts nothing, as one that waits for the check to pass would not."""
    os.seteuid(54321)
    try:
        listener = socket.create_server(("127.0.0.1", 0))
    finally:
        os.seteuid(0)
    env = {"ALLOT_URL": f"http://localhost:{listener.getsockname()[1]}", "ALLOT_TOKEN": "secret"}
    with listener, ThreadPoolExecutor() as threads:
        assert "another user listens" in cli("status", env=env, status=1).stderr
        with listener.accept()[0] as connection:
            assert connection.recv(1000) == b""
        threads.submit(cli, "status", env={**env, "ALLOT_PRIVATE_NETWORK": "1"})
        with listener.accept()[0] as connection:
            assert b"Bearer secret" in connection.recv(1000)
            connection.sendall(b"HTTP/1.0 400 No\r\n\r\n")


def test_a_write_with_no_key_is_not_sent_twice_on_a_connection_that_was_kept(script):
    script.handler.protocol_version = "HTTP/1.1"
    script.replies = [(200, {"revision": 1}), HANG_UP, (412, {"code": "stale", "detail": "it has changed"})]
    told = script.cli("grant", "amend", "1", "--amount", "5", "--reason", "more", status=3).stderr
    assert "may have been made" in told and [each.command for each in script.requests] == ["GET", "PATCH"]


def test_a_lost_answer_is_asked_for_again_under_the_same_key(script):
    script.replies = [HANG_UP, (201, {"id": 1}), (201, {"id": 2})]
    assert script.cli(*GRANT, "--json").json() == {"id": 1}
    script.cli(*GRANT, "--json")
    first, again, other = (request.headers["Idempotency-Key"] for request in script.requests)
    assert first == again != other
    assert script.requests[0].body == script.requests[1].body


def test_a_write_that_is_never_answered_may_have_been_made(script):
    script.replies = [HANG_UP] * 4
    assert "may have been made" in script.cli(*GRANT, status=3).stderr


def test_pages_become_one_list(script):
    script.replies = [(200, {"items": [{"n": 1}], "next": "a+b&c"}),
                      (200, {"items": [{"n": 2}], "next": None})]
    assert script.cli("status", "--json").json()["items"] == [{"n": 1}, {"n": 2}]
    assert script.requests[1].path.endswith("cursor=a%2Bb%26c")


def test_a_servers_words_cannot_drive_the_terminal(script):
    script.replies = [(403, {"code": "forbidden", "detail": "no\033[2J\x9b"})]
    assert script.cli("status", status=1).stderr == "allot status: no\ufffd[2J\ufffd\n"


def test_plain_http_never_goes_through_a_proxy(script):
    script.replies = [EMPTY]
    script.cli("status", env={"http_proxy": f"http://127.0.0.1:{free_ports(1)[0]}", "no_proxy": None,
                              "NO_PROXY": None})
    assert len(script.requests) == 1


@pytest.mark.parametrize("text", [
    "[client]\nurl = {url}\ntoken = secret\n",
    "\ufeff[client]\r\n\r\nurl={url}/  # ours\r\ntoken = secret \r\n",
    "[client]\nurl = {url}\ntoken_file = {folder}/token\n",
    '; ours\n[Client]\nURL = "{url}"\t# ours\ntoken_file = ../token\n',
])
def test_the_settings_file_gives_address_and_token(script, tmp_path, text):
    (tmp_path / "token").write_text("secret\n")
    (tmp_path / "allot").mkdir()
    (tmp_path / "allot/client.conf").write_text(text.format(url=script.url, folder=tmp_path))
    script.replies = [EMPTY]
    cli("status", env={"ALLOT_CONFIG": None, "XDG_CONFIG_HOME": tmp_path})
    assert script.requests[0].path.startswith("/v1/clusters")
    assert script.requests[0].headers["Authorization"] == "Bearer secret"


@pytest.mark.parametrize("url_line", ["url = http://127.0.0.1:{port}\n", ""])
def test_the_files_token_goes_to_no_other_daemon(script, tmp_path, url_line):
    (tmp_path / "conf").write_text("[client]\ntoken = secret\n" + url_line.format(port=free_ports(1)[0]))
    script.replies = [EMPTY]
    script.cli("status", env={"ALLOT_CONFIG": tmp_path / "conf"})
    assert "secret" not in str(script.requests[0].headers)


@pytest.mark.parametrize("text, message", [
    ("[client]\ntokn = secret\n", 'conf:2: unknown [client] setting "tokn": did you mean token?'),
    ("secret\n", 'conf:1: expected "key = value"'),
    ("[client]\nurl = 127.0.0.1\n", "must begin with http"),
])
def test_bad_settings_are_refused_without_showing_the_token(tmp_path, text, message):
    (tmp_path / "conf").write_text(text)
    told = cli("status", env={"ALLOT_CONFIG": tmp_path / "conf"}, status=2).stderr
    assert message in told and "secret" not in told
