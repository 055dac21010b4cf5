"""The programs under test."""
import functools
import json
import os
import re
import signal
import subprocess
from pathlib import Path
from urllib.parse import quote

import requests

from .contract import contract_of
from .jobs import sacct_text
from .process import BUILD, end, eventually, spawn

ADMIN = object()
SLURM_SOURCE = os.environ.get("ALLOT_TEST_SOURCE", "slurmdbd")  # for each test that names no source
FAULT = re.compile(r"Sanitizer|runtime error:|-CRITICAL \*\*|GLib-\w*-?WARNING|assertion failed")


def cli(*arguments, status=0, stdin=None, env=None, program="allot", cwd=None):
    """Run a command that must exit with `status` (None for any). Gives .stdout, .stderr and .json().

    It sees no settings but `env`, where None unsets a variable.
    """
    variables = {**os.environ, "ALLOT_URL": None, "ALLOT_TOKEN": None, "TZ": "UTC",
                 "ALLOT_CONFIG": Path(__file__).with_name("client.conf"), **(env or {})}
    done = subprocess.run(
        [BUILD / "cli" / program, *map(str, arguments)], input=stdin or "", capture_output=True, text=True,
        env={name: str(value) for name, value in variables.items() if value is not None},
        cwd=cwd, timeout=300)
    told = f"{program} exited with {done.returncode}:\n{done.stdout[-2000:]}{done.stderr[-4000:]}"
    assert done.returncode >= 0 and not FAULT.search(done.stderr), told
    assert status in (None, done.returncode), told
    done.json = lambda: json.loads(done.stdout)
    return done


def _spelled(value):
    return str(value).lower() if isinstance(value, bool) else value


def _section(title, settings):
    return f"[{title}]\n" + "".join(f"{name} = {_spelled(value)}\n" for name, value in settings.items()
                                    if value is not None)


class Allotd:
    """One allotd, on a fresh database unless it is given the name of another's. Call start(), then close().

    Keywords are settings of [allotd]; None leaves one out. `clusters` maps names to settings, by default
    one cluster "rig" that takes uploads. A `tariff` is text or a Path; given here, it is for all.
    `slurm` makes "rig" poll that Slurm. `more` is further text for the file.
    """

    def __init__(self, postgres, folder, *, database=None, clusters=None, tariff=None, slurm=None, more="",
                 env=None, **settings):
        self.postgres, self.folder, self.more = postgres, Path(folder), more
        self.folder.mkdir(mode=0o700, exist_ok=True)
        self._owns_database = database is None
        self.database = database or postgres.create_database()
        self.settings = {"listen": "127.0.0.1:0", "database": postgres.url(self.database),
                         "state_dir": self.folder, "timezone": "UTC", **settings}
        source = {"source": "push"}
        if slurm:
            source = {"source": SLURM_SOURCE, "slurm_conf": slurm.conf, "poll_seconds": 1}
        with_helper = {**source, "source": "slurmdbd"} if slurm else source
        self.clusters = {name: {**(with_helper if "helper" in own else source), "tariff": tariff, **own}
                         for name, own in ({"rig": {}} if clusters is None else clusters).items()}
        self.env = {**os.environ, **(env or {})}
        self.program = BUILD / "daemon" / "allotd"
        self.wrapper = []  # a command that goes on to run allotd
        self.config = self.folder / "allotd.conf"
        self.process = self.url = self.admin_token = self.contract = None
        self.session = requests.Session()
        self.session.trust_env = False
        self._log = self.folder / "allotd.log"
        self._log.touch()

    def write_config(self):
        """Write out .settings and .clusters, which a test may have changed."""
        text = _section("allotd", self.settings)
        for name, settings in self.clusters.items():
            if isinstance(settings.get("tariff"), str):
                (self.folder / f"{name}.tariff").write_text(settings["tariff"])
                settings = {**settings, "tariff": f"{name}.tariff"}
            text += _section(f"cluster {name}", settings)
        self.config.write_text(text + self.more)

    def launch(self):
        """Start the process and wait for nothing."""
        self.write_config()
        command = [*self.wrapper, self.program, "--config", self.config]
        self.process = spawn(command, self._log, self.env)

    def start(self, timeout_s=30):
        seen = len(self.log)
        self.launch()

        def address():
            return re.search(r"listening on (https?://[^\s,]+)", self.log[seen:])

        eventually(lambda: self.process.poll() is not None or address(), timeout_s, pause_s=0.005)
        assert address(), f"allotd would not start:\n{self.log[seen:]}"
        self.url = address()[1]
        token_file = Path(self.settings["state_dir"]) / "admin.token"
        if token_file.exists():
            self.admin_token = token_file.read_text().strip()
        return self

    def refusal(self):
        """What an allotd that must refuse to start has to say."""
        seen = len(self.log)
        self.launch()
        status, self.process = self.process.wait(30), None
        assert status > 0, f"allotd exited with {status}:\n{self.log}"
        return self.log[seen:]

    def stop(self):
        """Stop it, and fail if it had crashed, or does not exit cleanly."""
        self.session.close()
        status, self.process = end(self.process) if self.process else 0, None
        assert status == 0 and not FAULT.search(self.log), f"allotd exited with {status}:\n{self.log[-8000:]}"

    def kill(self):
        """A crash on purpose."""
        self.process.kill()
        self.process.wait()
        self.process = None

    def restart(self):
        self.stop()
        return self.start()

    def reload(self):
        self.write_config()
        self.process.send_signal(signal.SIGHUP)

    def close(self):
        try:
            self.stop()
        finally:
            if self._owns_database and self.postgres.running:
                self.postgres.drop_database(self.database)

    @property
    def log(self):
        return self._log.read_text(errors="replace")

    def wait_for_log(self, pattern):
        return eventually(lambda: re.search(pattern, self.log))

    def sql(self, query, *parameters):
        return self.postgres.sql(query, *parameters, database=self.database)

    def cli(self, *arguments, token=ADMIN, env=None, **options):
        variables = {"ALLOT_URL": self.url, "ALLOT_TOKEN": self.admin_token if token is ADMIN else token}
        return cli(*arguments, env={**variables, **(env or {})}, **options)

    def request(self, method, path, token=ADMIN, headers=None, **options):
        """Any request, with the options of `requests`. Gives the response, checked against openapi.json."""
        token = self.admin_token if token is ADMIN else token
        headers = {**({"Authorization": f"Bearer {token}"} if token else {}), **(headers or {})}
        options = {"timeout": 300, "verify": self.session.verify, **options}
        if not self.contract:
            self.contract = contract_of(self.session.get(self.url + "/v1/openapi.json", timeout=30).text)
        reply = self.session.request(method, self.url + path, headers=headers, **options)
        self.contract.check(reply)
        return reply

    def call(self, method, path, body=None, *, status=None, token=ADMIN, headers=None, **parameters):
        """The reply's JSON (or text), which must have this status, by default any 2xx.

        A body of text or bytes, or a file, goes as it is. Keywords are the query: write `from` as `from_`.
        """
        query = {name.rstrip("_"): _spelled(value) for name, value in parameters.items()}
        body = body.encode() if isinstance(body, str) else body
        content = {"json" if isinstance(body, (dict, list)) else "data": body}
        reply = self.request(method, path, token, headers, params=query, **content)
        as_expected = reply.status_code == status if status else reply.status_code // 100 == 2
        assert as_expected, f"{method} {path} answered {reply.status_code}: {reply.text[:2000]}"
        return reply.json() if "json" in reply.headers.get("Content-Type", "") else reply.content.decode()

    get = functools.partialmethod(call, "GET")
    post = functools.partialmethod(call, "POST")
    put = functools.partialmethod(call, "PUT")
    patch = functools.partialmethod(call, "PATCH")
    delete = functools.partialmethod(call, "DELETE")

    def items(self, path, **options):
        """Every item of a list, from all its pages."""
        page = self.get(path, **options)
        items = page["items"]
        while page["next"]:
            page = self.get(path, cursor=page["next"], **options)
            items += page["items"]
        return items

    def upload(self, *jobs, cluster="rig", **options):
        """Push Jobs as sacct's text."""
        return self.post(f"/v1/clusters/{cluster}/runs", sacct_text(jobs), **options)

    def grant(self, account, amount, resource="cpu", starts="2026-01-01", ends=None, **fields):
        body = {"amount": str(amount), "starts": starts, "ends": ends, "reason": "award", **fields}
        return self.post(f"/v1/accounts/{quote(account, safe='')}/pools/{resource}/grants", body)

    def pool(self, account, resource="cpu", **options):
        return self.get(f"/v1/accounts/{quote(account, safe='')}/pools/{resource}", **options)

    def token(self, role, name=None, **fields):
        return self.post("/v1/tokens", {"name": name or role, "role": role, **fields})["token"]
