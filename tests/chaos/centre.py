"""A small centre: Slurm, PostgreSQL, two allotds, and a client that tries again until it is answered."""
import collections
import contextlib
import random
import signal
import threading
import time
import uuid
from datetime import datetime, timedelta, timezone

import requests

from rig import Allotd, Postgres, Slurm, eventually
from rig.acts import DAEMON_OPTIONS
from rig.allotd import FAULT

from .archive import Archive
from .host import Clock, Disk, can_mount, can_set_clock
from .wire import Wire

PATIENCE_S = 180
BUSY_ACCOUNTS, SWINGING_ACCOUNTS = ("optics", "genomics"), ("tides", "dunes")
USUAL_JOB_LIMIT = 7


class Node(Allotd):
    """An allotd with its own wire to the database, and its own clock and disk where those can be had."""

    def __init__(self, centre, name, is_faulty):
        stack, folder = centre.stack, centre.folder
        self.wire = stack.enter_context(Wire(centre.postgres))
        self.disk = stack.enter_context(Disk(folder / f"{name}-disk", 4)) if centre.disk else None
        self.clock = Clock(folder / f"{name}.clock") if is_faulty and can_set_clock() else None
        since = datetime.now(timezone.utc).date() - timedelta(3)
        polled = {"source": "slurmdbd", "slurm_conf": centre.slurm.conf, "poll_seconds": 1, "since": since,
                  "timeout_seconds": 10, "enforce": "on", "confirm_percent": 100, "provision": "on"}
        super().__init__(centre.postgres, folder / name, database=centre.database,
                         clusters={**DAEMON_OPTIONS["clusters"], "files": {}, "archive": {}, "rig": polled,
                                   "college": {"realm": "college"}},
                         tariff=DAEMON_OPTIONS["tariff"], env=self.clock and self.clock.env)
        self.settings.update(database=self.wire.url(self.database), currency="EUR", managers_can_edit="on",
                             state_dir=self.disk.folder if self.disk else self.folder)
        self.archive = centre.archive
        stack.callback(self.stop)

    def launch(self):
        self.settings["keep_runs_days"] = self.archive.keep_runs_days()
        if self.process:
            Clock.tidy_after(self.process.pid)
        super().launch()

    def kill(self):
        assert self.process.poll() in (None, -signal.SIGKILL), f"allotd died by itself:\n{self.log[-4000:]}"
        Clock.tidy_after(self.process.pid)
        super().kill()

    def revive(self):
        """As systemd would, since allotd does not start while the database is away."""
        assert not FAULT.search(self.log), self.log[-8000:]
        eventually(self.start, PATIENCE_S, pause_s=0.2)


class Client(Allotd):
    """Has Allotd's ways to ask, and no process. .entries has the journal entry of every answered write."""

    def __init__(self, nodes):
        self.nodes, self.admin_token = nodes, nodes[0].admin_token
        self.shunned, self.favoured, self.in_hand = set(), set(), collections.Counter()
        self.lock, self.entries, self.retries, self.replays = threading.Lock(), [], 0, 0

    @contextlib.contextmanager
    def counting(self, node, among):
        """Puts a node among the .shunned, which get no requests, or the .favoured, which get all."""
        with self.lock:
            among.add(node)
        try:
            yield
        finally:
            among.remove(node)

    @contextlib.contextmanager
    def _some_node(self):
        with self.lock:
            willing = [node for node in self.nodes if node not in self.shunned]
            if not willing:
                raise requests.ConnectionError("every allotd is out of the rotation")
            node = random.choice([node for node in willing if node in self.favoured] or willing)
            self.in_hand[node] += 1
        try:
            yield node
        finally:
            with self.lock:
                self.in_hand[node] -= 1

    def _try(self, method, path, **options):
        with self._some_node() as node, requests.Session() as session:
            session.trust_env = False
            reply = session.request(method, node.url + path, timeout=PATIENCE_S, **options)
        if reply.status_code == 503:
            assert reply.headers["Retry-After"]
            raise requests.ConnectionError(reply.text)
        if len(reply.content) < int(reply.headers.get("Content-Length", 0)):
            raise requests.ConnectionError("the reply was cut short")
        assert reply.status_code < 500, f"{method} {path}: {reply.text}"
        return reply

    def request(self, method, path, token=None, headers=None, **options):
        headers = {"Authorization": f"Bearer {self.admin_token}", "Idempotency-Key": str(uuid.uuid4()),
                   **(headers or {})}
        deadline = time.monotonic() + PATIENCE_S
        while True:
            try:
                reply = self._try(method, path, headers=headers, **options)
                break
            except requests.RequestException:
                if time.monotonic() > deadline:
                    raise
                self.retries += 1
                time.sleep(0.05)
        self.replays += "Idempotent-Replayed" in reply.headers
        if method != "GET" and reply.json().get("entry") and not reply.json()["dry_run"]:
            self.entries.append(reply.json()["entry"])
        return reply


class Centre:
    """Everything is stopped when `stack` closes."""

    def __init__(self, stack, folder, is_faulty):
        self.stack, self.folder = stack, folder
        self.disk = stack.enter_context(Disk(folder / "disk", 300)) if is_faulty and can_mount() else None
        self.postgres = stack.enter_context(Postgres(
            (self.disk.folder if self.disk else folder) / "postgres", durable=True, max_wal_size="64MB",
            min_wal_size="32MB", shared_buffers="32MB"))
        self.database = self.postgres.create_database()
        self.slurm = stack.enter_context(Slurm(folder / "slurm"))
        self.slurm.add_account(",".join(BUSY_ACCOUNTS + SWINGING_ACCOUNTS))
        self.slurm.sacctmgr("modify", "account", ",".join(SWINGING_ACCOUNTS), "set",
                            f"GrpJobs={USUAL_JOB_LIMIT}")
        self.archive = Archive()
        self.nodes = [Node(self, name, is_faulty).start() for name in ("first", "second")]
        self.nodes[1].admin_token = self.nodes[0].admin_token
        self.client = Client(self.nodes)
        self.archive.fill(self.client)
