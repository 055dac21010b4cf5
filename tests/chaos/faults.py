"""The faults. Each function does one, undoes it, and gives its name if it found something to strike."""
import contextlib
import functools
import os
import signal
import time

from rig import eventually

from .centre import PATIENCE_S
from .host import children_of
from .wire import Link

TRAP_WAIT_S = 1.5
CLOCK_STEPS_S = (90, 3600, 3 * 86400, 400 * 86400)


def linger(chance, most_s=1.0):
    time.sleep(chance.uniform(0.1, most_s))


@contextlib.contextmanager
def frozen(*pids):
    def tell(number):
        for pid in pids:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, number)

    tell(signal.SIGSTOP)
    try:
        yield
    finally:
        tell(signal.SIGCONT)


def pids_of(postgres):
    first = int((postgres.data / "postmaster.pid").read_text().split()[0])
    return [first, *children_of(first)]


class NodeFaults:
    def __init__(self, centre, node, chance):
        self.client, self.node, self.chance = centre.client, node, chance

    def deck(self, is_long):
        steps = sorted(step for step in list(self.node.wire.steps) if not step.startswith("script"))
        faults = [self.kill, self.kill_helper, self.stop, self.cut_all, self.hang, self.freeze,
                  functools.partial(self.cut_at, "write/answer")]
        faults += [self.fill_disk] if self.node.disk else []
        faults += [functools.partial(self.step_clock, way) for way in (-1, 1) if self.node.clock]
        traps = [functools.partial(fault, step) for step in steps for fault in (self.kill_at, self.cut_at)]
        if is_long:
            return 3 * faults + traps + [self.freeze_poller]
        return faults + self.chance.sample(traps, 6)

    def kill(self):
        self.node.kill()
        self.node.revive()
        return "allotd killed"

    def stop(self):
        self.node.stop()
        self.node.revive()
        return "allotd stopped"

    def kill_helper(self):
        deadline = time.monotonic() + TRAP_WAIT_S
        while self.node.wire.is_polling and time.monotonic() < deadline:
            for pid in children_of(self.node.process.pid):
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
                    return "helper killed"
            time.sleep(0.005)

    def _spring(self, step, action):
        trap = self.node.wire.set_trap(step, action)
        with self.client.counting(self.node, self.client.favoured):
            return trap.sprung.wait(TRAP_WAIT_S) or not self.node.wire.traps.pop(step, None)

    def kill_at(self, step):
        process = self.node.process
        if self._spring(step, lambda link: (process.kill(), link.cut())):
            process.wait()
            self.kill()
            return f"allotd killed at a step: {step}"

    def cut_at(self, step):
        return self._spring(step, Link.cut) and f"connection cut at a step: {step}"

    def cut_all(self):
        return self.node.wire.each_link(Link.cut) and "all connections cut"

    def hang(self):
        step = self.chance.choice(("batch/copy_data", "batch/answer", "write/commit", "write/answer"))
        return self._spring(step, Link.hang) and "connection hung"

    def _shunned(self):
        return self.client.counting(self.node, self.client.shunned)

    def freeze(self):
        with self._shunned(), frozen(self.node.process.pid):
            linger(self.chance, 2)
        return "allotd frozen"

    def freeze_poller(self):
        other, = (node for node in self.client.nodes if node is not self.node)
        if self.node.wire.is_polling and other not in self.client.shunned:
            with self._shunned(), frozen(self.node.process.pid):
                eventually(lambda: other.wire.is_polling, PATIENCE_S)
            return "poller frozen until the other took over"

    def fill_disk(self):
        with self.node.disk.full():
            linger(self.chance)
        return "state folder full"

    def step_clock(self, way):
        """The model has one today, so an allotd that has another goes on polling, and gets no requests."""
        ahead_s = way * self.chance.choice(CLOCK_STEPS_S)
        is_today = (time.time() + ahead_s + 60 * way) // 86400 == time.time() // 86400
        with contextlib.nullcontext() if is_today else self._shunned():
            eventually(lambda: is_today or not self.client.in_hand[self.node], PATIENCE_S, 0.01)
            self.node.clock.set(ahead_s)
            linger(self.chance, 2)
            self.node.clock.set(0)
        return f"clock set {'forward' if way > 0 else 'back'}"


class PostgresFaults:
    def __init__(self, centre, chance):
        self.postgres, self.disk, self.chance = centre.postgres, centre.disk, chance

    def deck(self, is_long):
        return [self.crash, self.freeze] + ([self.fill_disk] if self.disk else [])

    def crash(self):
        self.postgres.stop("immediate")
        self.postgres.start()
        return "PostgreSQL crashed"

    def freeze(self):
        with frozen(*pids_of(self.postgres)):
            linger(self.chance, 2)
        return "PostgreSQL frozen"

    def fill_disk(self):
        with self.disk.full():
            linger(self.chance, 2)
        eventually(self._is_back, PATIENCE_S, 0.2)
        return "database's disk full"

    def _is_back(self):
        """With no room for its log, the server stops."""
        if not self.postgres.running:
            self.postgres.start()
        return self.postgres.tool("pg_isready", "--host", self.postgres.folder, "--port", self.postgres.port)


class SlurmFaults:
    def __init__(self, centre, chance):
        self.slurm, self.chance = centre.slurm, chance

    def deck(self, is_long):
        return [self.stop, self.kill, self.freeze]

    def stop(self):
        self.slurm.down("slurmdbd")
        linger(self.chance)
        self.slurm.up("slurmdbd")
        return "slurmdbd stopped"

    def kill(self):
        self.slurm.processes["slurmdbd"].kill()
        self.stop()
        return "slurmdbd killed"

    def freeze(self):
        with frozen(self.slurm.processes["slurmdbd"].pid):
            linger(self.chance, 3)
        return "slurmdbd frozen"
