"""Ingest, start-up, memory and long work, at one million runs and at ten million."""
import functools
import time

from rig.history import TARIFF

from ..centres import both_centres
from ..client import times_ms
from ..meter import Meter, memory_mb

SETTLING_S = 3


def start(daemon):
    daemon.stop()
    with Meter() as meter:
        daemon.start()
    return meter.seconds * 1000, memory_mb(daemon.process.pid, "VmRSS")


def report_ms(centre, pause_s):
    """The first after a start."""
    centre.daemon.restart()
    time.sleep(pause_s)
    times = times_ms(centre.daemon, "GET", "/v1/report?group_by=parent", most=1)
    totals = centre.daemon.get("/v1/report", group_by="parent")["totals"]
    assert sum(total["pools"] for total in totals) == len(centre.facts["totals"])
    return times


def long_work(centre):
    """Each piece's label, and a function that does and checks it."""
    daemon = centre.daemon

    def rehearse():
        doubled = TARIFF.replace("* hours", "* hours * 2")
        reply = daemon.post("/v1/rehearsals", {"cluster": "cluster0", "tariff": doubled})
        assert reply["runs"] == daemon.get("/v1/clusters/cluster0")["runs"]

    def audit():
        reply = daemon.cli("audit", "--json").json()
        assert (reply["runs"], reply["differences"]) == (centre.runs, [])

    return ("a rehearsal of one cluster", rehearse), ("the audit", audit)


def run(bench):
    centres = both_centres(bench)
    small, large = (bench.figure(f"{centre.name}: processor time to ingest a run",
                                 [centre.facts["filling_s"] / centre.runs * 1e6], "µs") for centre in centres)
    bench.target("large / small", large / small, at_most=1.5)
    starts = bench.alternate(*(functools.partial(start, centre.daemon) for centre in centres))
    for centre, results in zip(centres, starts):
        starts_ms, sizes_mb = zip(*results)
        bench.figure(f"{centre.name}: start-up", starts_ms, "ms")
        bench.figure(f"{centre.name}: memory after it", sizes_mb, "MB")
        bench.target(f"{centre.name}: a report at the very start", *report_ms(centre, 0), "ms", at_most=2000)
        bench.figure(f"{centre.name}: or first {SETTLING_S} s later", report_ms(centre, SETTLING_S), "ms")
        centre.check_totals()
        for label, work in long_work(centre):
            with Meter() as meter:
                work()
            bench.figure(f"{centre.name}: {label}", [meter.seconds], "s")
        bench.target(f"{centre.name}: the audit", meter.seconds, "s", at_most=25)
        bench.target(f"{centre.name}: peak memory in all that", memory_mb(centre.daemon.process.pid), "MB",
                     at_most=150)
