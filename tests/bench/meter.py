"""Time and memory of a process and its children."""
import contextlib
import re
import threading
import time
from pathlib import Path

SAMPLE_PAUSE_S = 0.02


def memory_mb(pid, field="VmHWM"):
    """A process's peak resident memory, or with "VmRSS" its present one."""
    found = re.search(rf"{field}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(found[1]) * 1024 / 1e6 if found else 0


def _family_peak_mb(pid, parents_program=None):
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        program = Path(f"/proc/{pid}/exe").readlink()
        if program == parents_program:
            return 0  # between fork and exec its memory is still its parent's
        children = " ".join(path.read_text() for path in Path(f"/proc/{pid}/task").glob("*/children"))
        return memory_mb(pid) + sum(_family_peak_mb(child, program) for child in children.split())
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
