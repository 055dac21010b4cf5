"""A real ssh client and server, joined by a pipe, so that no port is open."""
import contextlib
import os
import shutil
from pathlib import Path

import pytest

from .process import PATH, end, eventually, run, spawn


@contextlib.contextmanager
def ssh_command(folder, forced=None):
    """Gives the words that run a command through sshd. `forced` is the only one that the key may run."""
    sshd = shutil.which("sshd", path=PATH) or pytest.skip("there is no sshd")
    folder.mkdir()
    if os.geteuid() == 0:
        Path("/run/sshd").mkdir(mode=0o755, exist_ok=True)
    for key in ("host", "user"):
        run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / key)
    options = f'restrict,command="{forced}" ' if forced else ""
    (folder / "keys").write_text(options + (folder / "user.pub").read_text())
    (folder / "known").write_text("login " + (folder / "host.pub").read_text())
    (folder / "server").write_text(
        f"HostKey {folder}/host\nAuthorizedKeysFile {folder}/keys\nStrictModes no\nUsePAM no\nUseDNS no\n"
        f"MaxSessions 100\nSetEnv SLURM_CONF=/nonexistent/slurm.conf HOME={folder}\n")
    (folder / "client").write_text(
        f"ProxyCommand {sshd} -i -E {folder}/log -f {folder}/server\nIdentityFile {folder}/user\n"
        f"IdentitiesOnly yes\nIdentityAgent none\nUserKnownHostsFile {folder}/known\nBatchMode yes\n"
        f"ControlPath {folder}/shared\n")
    words = ["ssh", "-T", "-F", f"{folder}/client", "login"]
    shared = spawn([*words, "-M", "-N"], folder / "log", {"PATH": PATH})
    try:
        eventually((folder / "shared").exists)
        yield " ".join(words)
    finally:
        end(shared)
