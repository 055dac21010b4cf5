"""Closing months for 2,000 customers, billed for all five years of the large ledger, while jobs arrive."""
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from decimal import Decimal

from rig import Job

from ..centres import BUSIEST, large_centre
from ..meter import memory_mb
from ..sizes import timed

CUSTOMERS = 2000
POLL_SECONDS = 10  # allotd's default
PRICE = Decimal("0.0125")


def enrol(centre, daemon):
    """The customers' grants are cut to a quarter, so that most of their usage is billable."""
    customers = sorted({BUSIEST, *list(centre.facts["runs"])[:CUSTOMERS - 1]})
    daemon.sql("""update grants set amount = amount / 4
                  where account in (select id from accounts where name = any(%s))""", customers)
    daemon.settings["currency"] = "EUR"
    daemon.restart()
    for resource in {pool.partition("/")[2] for pool in centre.facts["totals"]}:
        daemon.post("/v1/prices", {"list": "industry", "resource": resource, "price": str(PRICE),
                                   "from": "2000-01-01", "reason": "benchmark"})
    for account in customers:
        daemon.patch(f"/v1/accounts/{account}", {"price_list": "industry", "billed_from": "2000-01-01"})
    return customers


def close(centre, daemon, month):
    """Its seconds, the longest that a charge took meanwhile, and the reply."""
    is_closed = threading.Event()

    def charge_jobs():
        times_ms = [0]
        while not is_closed.wait(0.2):
            times_ms += timed(lambda: daemon.upload(Job(BUSIEST), cluster=centre.clusters[0]))[0]
        return max(times_ms) / 1000

    with ThreadPoolExecutor(1) as threads:
        longest = threads.submit(charge_jobs)
        try:
            [taken_ms], reply = timed(lambda: daemon.request(
                "POST", "/v1/closings", json={"month": f"{month:%Y-%m}", "reason": "benchmark"}))
        finally:
            is_closed.set()
    assert reply.status_code == 201, reply.text
    return taken_ms / 1000, longest.result(), reply.json()


def run(bench):
    centre = large_centre(bench)
    ends = [centre.day().replace(day=1) - timedelta(1)]
    for _ in range(bench.options.repeat):
        ends.insert(0, ends[0].replace(day=1) - timedelta(1))
    with centre.copy(bench) as daemon:
        customers = enrol(centre, daemon)
        times_s, waits_s, closings = zip(*(close(centre, daemon, end) for end in ends))
        peak_mb = memory_mb(daemon.process.pid)
        account, month = customers[-1], f"{ends[-1]:%Y-%m}"
        for words in (("month", "show", month), ("month", "sheet", month), ("bill", BUSIEST), ("invoice", 1),
                      ("prices", "set", "industry", "cpu", 1, "--from=2100-01-01", "--reason=x")):
            bench.figure("allot " + " ".join(map(str, words[:2])), timed(lambda: daemon.cli(*words))[0], "ms")
        invoices = daemon.items("/v1/invoices", account=account)
        lines = [line for invoice in invoices for line in invoice["lines"]]
        pools = daemon.items(f"/v1/accounts/{account}/pools", on=ends[-1])
        due = sum(Decimal(pool["billable"]) for pool in pools) * PRICE
        assert abs(sum(Decimal(line["amount"]) for line in lines) - due) <= Decimal("0.01") * len(lines)
    print(f"  {len(customers):,} customers, {centre.runs:,} runs, {closings[-1]['invoice_count']:,} invoices")
    bench.figure("the first closing, of all earlier years", times_s[:1], "s")
    bench.figure("allotd's peak memory", [peak_mb], "MB")
    bench.target("closing a month", bench.figure("each later closing", times_s[1:], "s"), "s", at_most=5)
    bench.target("the longest wait of a charge", max(waits_s), "s", at_most=POLL_SECONDS)
