"""Timing HTTP calls, one at a time or under load. `requests` would take longer than most of them."""
import http.client
import re
import time
from urllib.parse import urlsplit

from rig.postgres import program
from rig.process import run

LOAD_SECONDS = 4
MS_PER = {"us": 0.001, "ms": 1, "s": 1000}


def times_ms(daemon, method, target, body=None, headers=None, most=10, budget_s=0.05):
    """Makes a call `most` times on one connection, or fewer once the budget is spent."""
    connection = http.client.HTTPConnection(urlsplit(daemon.url).netloc)
    headers = {"Authorization": f"Bearer {daemon.admin_token}", **(headers or {})}
    times = []
    while len(times) < most and sum(times) < budget_s * 1000:
        began = time.perf_counter()
        connection.request(method, target, body, headers)
        reply = connection.getresponse()
        content = reply.read()
        times.append((time.perf_counter() - began) * 1000)
        assert reply.status // 100 == 2, f"{method} {target} answered {reply.status}: {content[:500]}"
    connection.close()
    return times


def count_lines(daemon, target):
    """Of a long reply, which is not kept."""
    connection = http.client.HTTPConnection(urlsplit(daemon.url).netloc)
    connection.request("GET", target, headers={"Authorization": f"Bearer {daemon.admin_token}"})
    with connection.getresponse() as reply:
        assert reply.status == 200, reply.read(500)
        return sum(block.count(b"\n") for block in iter(lambda: reply.read(1 << 20), b""))


class Load:
    """What wrk makes of a Lua script. Every request must succeed."""

    def __init__(self, daemon, script, connections):
        told = run("wrk", "-t1", f"-c{connections}", f"-d{LOAD_SECONDS}", "--latency", f"-s{script}",
                   daemon.url)
        assert "Non-2xx" not in told and "Socket errors" not in told, told
        self.requests = int(re.search(r"(\d+) requests in", told)[1])
        self.per_second = float(re.search(r"Requests/sec:\s*([\d.]+)", told)[1])
        number, unit = re.search(r"99%\s+([\d.]+)(\w+)", told).groups()
        self.p99_ms = float(number) * MS_PER[unit]


def pgbench_per_second(daemon, script, clients):
    """On the daemon's database, and by the same way in."""
    told = run(program("pgbench"), "--no-vacuum", "--protocol=prepared", f"--client={clients}",
               f"--time={LOAD_SECONDS}", f"--file={script}", daemon.settings["database"])
    return float(re.search(r"tps = ([\d.]+)", told)[1])
