"""One account's usage by user over 90 days, beside sreport, on a history that slurmdbd rolls up quickly."""
import contextlib
import statistics
import time
from decimal import Decimal

from rig import Allotd, Slurm, eventually
from rig.history import DAY_S

from ..client import times_ms
from ..meter import Meter

JOBS = 50_000
DAYS = 90
CALLS = 5


def day(instant):
    return time.strftime("%Y-%m-%d", time.gmtime(instant))


def median_ms(command):
    def once():
        began = time.perf_counter()
        command()
        return (time.perf_counter() - began) * 1000
    return statistics.median(once() for _ in range(CALLS))


def load_and_roll_up(slurm, history):
    print("  (loading a history into slurmdbd, and rolling it up)")
    slurm.sql("truncate rig_job_table")
    slurm.add_associations(history.associations())
    slurm.load(history)
    # sreport leaves out a cluster that did not exist then.
    slurm.sql(f"update rig_event_table set time_start = {history.since} where node_name = '' "
              "order by time_start limit 1")
    slurm.sacctmgr("rollup", day(history.since), day(history.until))


def compare(bench, slurm, daemon, history):
    account, first, last = history.accounts[0], day(history.since), day(history.until - DAY_S)
    target = f"/v1/usage?group_by=user&resource=cpu&account={account}&from={first}&to={last}"

    def sreport():
        return slurm.run("sreport", "-nP", "-t", "seconds", "cluster", "AccountUtilizationByUser",
                         f"accounts={account}", f"start={first}", f"end={day(history.until)}",
                         "format=login,used")

    theirs = {user: int(used) for user, used in (line.split("|") for line in sreport().split()) if user}
    ours = {item["user"]: round(Decimal(item["amount"]) * 3600) for item in daemon.get(target)["items"]}
    assert ours and ours == theirs, f"allot has {ours}, and sreport {theirs}"
    baselines, calls, commands = bench.alternate(
        lambda: median_ms(sreport), lambda: statistics.median(times_ms(daemon, "GET", target)),
        lambda: median_ms(lambda: daemon.cli("usage", account, "--from", first, "--to", last)))
    baseline = bench.figure("sreport cluster AccountUtilizationByUser", baselines, "ms")
    call = bench.figure("GET /v1/usage", calls, "ms")
    bench.figure("allot usage", commands, "ms")
    with Meter() as meter:
        total = daemon.cli("compare", "--from", first, "--to", last, "--json").json()["core_hours"]
    assert total["allot"] == total["sreport"] != "0", total
    bench.figure("allot compare, of all accounts", [meter.seconds], "s")
    bench.target("sreport / GET", baseline / call, at_least=50)


def run(bench):
    jobs = min(JOBS, bench.options.jobs)
    folder = bench.kept_folder(f"sreport-{jobs}")
    loaded = folder / "loaded"
    history = bench.history_of(jobs, DAYS, loaded)
    with Slurm(folder, buffer_pool="512M") as slurm:
        if not loaded.exists():
            load_and_roll_up(slurm, history)
            loaded.write_text(str(history.until))
        # With no tariff allot counts core-hours, as sreport does.
        with contextlib.closing(Allotd(bench.postgres, bench.scratch / "usage", slurm=slurm,
                                       clusters={"rig": {"poll_seconds": None}})) as daemon:
            runs = sum(bool(job.start) for job in history)
            daemon.start()
            eventually(lambda: daemon.get("/v1/clusters/rig")["runs"] == runs, timeout_s=300)
            daemon.sql("vacuum analyze")
            compare(bench, slurm, daemon, history)
