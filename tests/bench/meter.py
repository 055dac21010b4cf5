"""Time and memory of a process and its children."""
import contextlib
import os
import re
import threading
import time
from pathlib import Path

SAMPLE_PAUSE_S = 0.02


def memory_mb(pid, field="VmHWM"):
    """A process's peak resident memory, or with "VmRSS" its present one."""
    found = re.search(rf"{field}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(found[1]) * 1024 / 1e6 if found else 0


def _children(pid):
    children = []
    for thread in Path(f"/proc/{pid}/task").iterdir():
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            children += (thread / "children").read_text().split()
    return children


def processor_s(pid):
    """The processor time that a process and its children, living or not, have used so far."""
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        ticks = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:15]
        return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK") + sum(map(processor_s, _children(pid)))
    return 0


def _family_peak_mb(pid, parents_program=None):
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        program = Path(f"/proc/{pid}/exe").readlink()
        if program == parents_program:
            return 0  # between fork and exec its memory is still its parent's
        return memory_mb(pid) + sum(_family_peak_mb(child, program) for child in _children(pid))
    return 0


class Meter:
    """Times a `with` block. After watch(pid), peak_mb is the highest sum of its living family's peaks."""

    def __enter__(self):
        self.peak_mb, self._pid, self._done = 0, None, threading.Event()
        self._sampler = threading.Thread(target=self._sample)
        self._sampler.start()
        self._began = time.perf_counter()
        return self

    def watch(self, pid):
        self._pid = pid

    def _sample(self):
        while not self._done.wait(SAMPLE_PAUSE_S):
            if self._pid:
                self.peak_mb = max(self.peak_mb, _family_peak_mb(self._pid))

    def __exit__(self, *_):
        self.seconds = time.perf_counter() - self._began
        self._done.set()
        self._sampler.join()
