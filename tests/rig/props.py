"""Things that tests put around an allotd: a certificate, an enforcement hook, and a midnight on demand."""
import json
import struct
import time
from datetime import datetime, timedelta, timezone

from .history import DAY_S
from .process import eventually, run


def make_certificate(folder, name):
    """Writes cert.pem and key.pem for 127.0.0.1, and gives the first."""
    run("openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
        "-subj", f"/CN={name}", "-addext", "subjectAltName=IP:127.0.0.1",
        "-keyout", folder / "key.pem", "-out", folder / "cert.pem")
    return (folder / "cert.pem").read_text()


class Hook:
    """Writes down what it is told, and fails while the file `broken` exists."""

    def __init__(self, folder):
        self.broken, self._told = folder / "broken", folder / "told"
        self._told.touch()
        self.settings = {"enforce": "on", "poll_seconds": 1,
                         "enforce_hook": f"sh -c 'test ! -e {self.broken} && cat >> {self._told}'"}

    @property
    def told(self):
        return [json.loads(line) for line in self._told.read_text().splitlines()]

    def await_told(self, count):
        eventually(lambda: len(self.told) >= count)
        return self.told


class Midnight:
    """The nearest midnight, between the days `eve` and `new_year`, for an allotd with these `settings`."""

    def __init__(self, folder):
        self._zone = folder / "Etc" / "UTC"
        self._zone.parent.mkdir()
        self._at = round(time.time() / DAY_S) * DAY_S
        self.new_year = datetime.fromtimestamp(self._at, timezone.utc).date()
        self.eve = self.new_year - timedelta(days=1)
        self.settings = {"timezone": "Etc/UTC", "env": {"TZDIR": str(folder)}}
        self.come_in(3600)

    def come_in(self, seconds):
        """For an allotd that starts after this. It writes a TZif file of one fixed offset."""
        header = b"TZif" + bytes(16) + struct.pack(">6i", 0, 0, 0, 0, 1, 4)
        offset_s = self._at - int(time.time()) - seconds
        self._zone.write_bytes(header + struct.pack(">ibb", offset_s, 0, 0) + b"UTC\0")
