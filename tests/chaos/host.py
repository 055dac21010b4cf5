"""A host's processes, a disk that can be filled, and a clock that can be set."""
import contextlib
import functools
import os
import subprocess
from pathlib import Path

from rig.process import BUILD, run, scratch_folder


def children_of(pid):
    pids = []
    for thread in os.listdir(f"/proc/{pid}/task"):
        with contextlib.suppress(OSError):
            pids += map(int, Path(f"/proc/{pid}/task/{thread}/children").read_text().split())
    return pids


@functools.cache
def can_mount():
    """Only root can, and not in every container."""
    with scratch_folder() as folder, contextlib.suppress(AssertionError), Disk(folder / "disk", 1):
        return True
    return False


class Disk:
    """A small file system in memory. Use it in a `with`."""

    def __init__(self, folder, size_mib):
        self.folder, self.size_mib = folder, size_mib

    def __enter__(self):
        self.folder.mkdir()
        run("mount", "-t", "tmpfs", "-o", f"size={self.size_mib}m,mode=711", "tmpfs", self.folder)
        return self

    def __exit__(self, *_):
        run("umount", "--lazy", self.folder)

    @contextlib.contextmanager
    def full(self):
        ballast = self.folder / "ballast"
        with open(ballast, "wb") as file:
            while (room := os.statvfs(self.folder)).f_bavail:
                with contextlib.suppress(OSError):  # someone else took a block meanwhile
                    os.posix_fallocate(file.fileno(), os.path.getsize(ballast), room.f_bavail * room.f_frsize)
        try:
            yield
        finally:
            ballast.unlink()


@functools.cache
def can_set_clock():
    """AddressSanitizer must be the first library in a process, and so must libfaketime."""
    return b"libasan" not in subprocess.check_output(["ldd", BUILD / "daemon" / "allotd"])


class Clock:
    """The wall clock of the processes that are started with .env."""

    def __init__(self, file):
        library, = Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1")
        self.file = file
        self.env = {"LD_PRELOAD": str(library), "FAKETIME_TIMESTAMP_FILE": str(file),
                    "FAKETIME_NO_CACHE": "1", "FAKETIME_DONT_FAKE_MONOTONIC": "1", "NO_FAKE_STAT": "1"}
        self.set(0)

    def set(self, ahead_s):
        draft = self.file.with_suffix(".new")
        draft.write_text(f"{ahead_s:+d}\n")
        draft.replace(self.file)

    @staticmethod
    def tidy_after(pid):
        """What libfaketime leaves behind when its process is killed."""
        for name in ("faketime_shm", "sem.faketime_sem"):
            Path(f"/dev/shm/{name}_{pid}").unlink(missing_ok=True)
