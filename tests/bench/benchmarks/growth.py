"""Ingest, start-up, memory and long work, at one million runs and at ten million."""
import functools
import time

from rig.history import TARIFF

from ..centres import BUSIEST, large_centre, small_centre
from ..meter import Meter, memory_mb


def start(daemon):
    daemon.stop()
    with Meter() as meter:
        daemon.start()
    return meter.seconds * 1000, memory_mb(daemon.process.pid, "VmRSS")


def first_report(centre):
    """With no balance in memory."""
    began = time.perf_counter()
    report = centre.daemon.session.get(centre.daemon.url + "/v1/report?group_by=parent",
                                       headers={"Authorization": f"Bearer {centre.daemon.admin_token}"})
    assert sum(total["pools"] for total in report.json()["totals"]) == len(centre.facts["totals"])
    return time.perf_counter() - began


def long_work(centre):
    """Each piece's label, and a function that does and checks it."""
    daemon, year_ago = centre.daemon, str(centre.day(364))

    def export():
        lines = daemon.get("/v1/runs", account=BUSIEST, cluster="cluster0", from_=year_ago, format="csv")
        assert lines.count("\n") > centre.facts["runs"][BUSIEST] / centre.years / len(centre.clusters) / 2

    def rehearse():
        doubled = TARIFF.replace("* hours", "* hours * 2")
        reply = daemon.post("/v1/rehearsals", {"cluster": "cluster0", "tariff": doubled})
        assert reply["runs"] == daemon.get("/v1/clusters/cluster0")["runs"]

    def audit():
        reply = daemon.cli("audit", "--json").json()
        assert (reply["runs"], reply["differences"]) == (centre.runs, [])

    return (("every pool's usage of all time", centre.check_totals), ("a year of runs as CSV", export),
            ("a rehearsal of one cluster", rehearse), ("the audit", audit))


def run(bench):
    centres = small_centre(bench), large_centre(bench)
    small, large = (bench.figure(f"{centre.name}: processor time to ingest a run",
                                 [centre.facts["filling_s"] / centre.runs * 1e6], "µs") for centre in centres)
    bench.target("large / small", large / small, at_most=1.5)
    starts = bench.alternate(*(functools.partial(start, centre.daemon) for centre in centres))
    for centre, results in zip(centres, starts):
        times_ms, sizes_mb = zip(*results)
        bench.figure(f"{centre.name}: start-up", times_ms, "ms")
        bench.figure(f"{centre.name}: memory after it", sizes_mb, "MB")
        bench.figure(f"{centre.name}: the first report after it", [first_report(centre)], "s")
        for label, work in long_work(centre):
            with Meter() as meter:
                work()
            bench.figure(f"{centre.name}: {label}", [meter.seconds], "s")
        bench.target(f"{centre.name}: peak memory in all that", memory_mb(centre.daemon.process.pid), "MB",
                     at_most=150)
