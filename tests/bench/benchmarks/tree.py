"""A root over 10,000 accounts, five levels deep: charging beside no tree, and the root's balance."""
import statistics
import time
from decimal import Decimal

from rig import Job, sacct_text
from rig.history import History

from ..client import times_ms
from ..harness import midnight
from ..sizes import timed

ACCOUNTS = 10_000
CHILDREN = 7
CHARGES = 20


def sheet(has_tree):
    """project0 is the root. Every account has a grant."""
    rows = [f"project{number},cpu,{10**9},2020-01-01,never,"
            + (f"project{(number - 1) // CHILDREN}" if has_tree and number else "")
            for number in range(ACCOUNTS + 1)]
    return "\n".join(["account,resource,amount,starts,ends,draws_on", *rows])


def balance_ms_after_charges(daemon):
    for number in range(CHARGES):
        used = Decimal(daemon.pool("project0")["used"])
        daemon.upload(Job(f"project{ACCOUNTS}", id=4_000_000 + number, end=midnight() - 60))
        yield times_ms(daemon, "GET", "/v1/accounts/project0/pools/cpu", most=1)[0]
        assert Decimal(daemon.pool("project0")["used"]) > used


def run(bench):
    # The busiest accounts are leaves.
    accounts = [f"project{number}" for number in range(ACCOUNTS, 0, -1)]
    history = History(bench.options.jobs, bench.options.days, accounts,
                      [f"user{number}" for number in range(2 * ACCOUNTS)], midnight(), bench.options.seed,
                      bench.shape)
    path = bench.scratch / "tree.sacct"
    path.write_text(sacct_text(history))
    read_ms, delegate_ms = [], []

    def charge(has_tree):
        with bench.allotd() as daemon:
            daemon.start().post("/v1/grants/import", sheet(has_tree), reason="benchmark")
            daemon.sql("ANALYZE")
            daemon.get("/v1/report")  # fills the cache of balances, as in a running daemon
            began = time.perf_counter()
            daemon.cli("import", path)
            seconds = time.perf_counter() - began
            if has_tree:
                used, = daemon.items("/v1/usage", group_by="cluster", resource="cpu")
                assert daemon.pool("project0")["used"] == used["amount"]
                read_ms.append(statistics.median(balance_ms_after_charges(daemon)))
                delegate_ms.extend(timed(lambda: daemon.cli("account", "delegate", "project0", "--dry-run",
                                                            "--reason=benchmark"))[0])
        return seconds

    flat, tree = bench.alternate(lambda: charge(False), lambda: charge(True))
    flat_s = bench.figure("allot import with no tree", flat, "s")
    bench.target("with the tree / with none", bench.figure("with the tree", tree, "s") / flat_s, at_most=1.15)
    bench.target("the median", bench.figure("the root's balance after a charge", read_ms, "ms"), "ms",
                 at_most=50)
    bench.figure("allot account delegate on the root", delegate_ms, "ms")
