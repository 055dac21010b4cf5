"""Child processes, ports, folders and waiting."""
import contextlib
import os
import random
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("ALLOT_BUILD", ROOT / "build")).resolve()
IS_SANITIZED = BUILD.name in ("build-sanitize", "build-threads")
PATH = os.environ.get("PATH", os.defpath) + ":/usr/sbin:/sbin"
# No program under test may find this host's own Slurm, nor look for one in DNS.
os.environ["SLURM_CONF"] = "/nonexistent/slurm.conf"


def eventually(check, timeout_s=30, pause_s=0.05):
    """Call `check` until it gives something true, and give that. A failed assertion counts as not yet."""
    deadline = time.monotonic() + timeout_s
    while True:
        try:
            result = check()
            assert result, f"still {result!r} after {timeout_s} s"
            return result
        except AssertionError:
            if time.monotonic() > deadline:
                raise
        time.sleep(pause_s)


def free_ports(count):
    """Ports below the kernel's own range, so that no outgoing connection takes one meanwhile."""
    ports = set()
    while len(ports) < count:
        port = random.SystemRandom().randrange(20000, 32000)
        with socket.socket() as probe, contextlib.suppress(OSError):
            probe.bind(("127.0.0.1", port))
            ports.add(port)
    return sorted(ports)


@contextlib.contextmanager
def scratch_folder():
    """A folder with a path short enough for sockets, which servers running as other users can enter."""
    folder = Path(tempfile.mkdtemp(prefix="allot-", dir="/tmp"))
    folder.chmod(0o711)
    try:
        yield folder
    finally:
        shutil.rmtree(folder)


def unwind_on_signals():
    """Make SIGTERM and SIGHUP stop the servers as Ctrl-C does, and let no second signal cut that short."""
    stopping = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)

    def unwind(*_):
        for number in stopping:
            signal.signal(number, signal.SIG_IGN)
        raise KeyboardInterrupt

    for number in stopping:
        signal.signal(number, unwind)


def run(*command, **options):
    """The standard output of a command that must succeed."""
    options.setdefault("env", {**os.environ, "PATH": PATH})
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True, **options)
    assert done.returncode == 0, f"{command[0]} exited with {done.returncode}:\n{done.stdout}{done.stderr}"
    return done.stdout


def spawn(command, log, env):
    """Start a server that appends to `log`. It dies with the calling thread, however that ends."""
    with open(log, "ab") as output:
        return subprocess.Popen(
            ["setpriv", "--pdeathsig", "TERM", *map(str, command)],
            stdin=subprocess.DEVNULL, stdout=output, stderr=output, env=env, start_new_session=True)


def end(process, timeout_s=30):
    """Stop a server, by force if it lingers, and give its exit status."""
    # In this order: a later SIGCONT can cancel the stop that LeakSanitizer waits for at exit.
    process.send_signal(signal.SIGCONT)
    process.terminate()
    try:
        return process.wait(timeout_s)
    except subprocess.TimeoutExpired:
        print(f"{process.args[3]} did not stop within {timeout_s} s", file=sys.stderr)
        process.kill()
        return process.wait()
