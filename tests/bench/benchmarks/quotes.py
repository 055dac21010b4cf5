"""Quotes from 32 connections, beside balance reads of the same accounts."""
import json

from ..centres import BUSIEST, small_centre
from ..client import Load

CONNECTIONS = 32
JOB = {"user": "user0", "partition": "shared", "nodes": 1, "cpus": 8, "mem_gib": 16, "limit_hours": 12}

WRK_SCRIPT = """local requests = {{}}
function init()
  local headers = {{Authorization = "Bearer {token}", ["Content-Type"] = "application/json"}}
  for number, account in ipairs({{{accounts}}}) do requests[number] = {request} end
end
function request() return requests[math.random(#requests)] end
"""


def run(bench):
    centre = small_centre(bench)
    daemon, job = centre.daemon, {**JOB, "cluster": centre.clusters[0]}
    [charge] = daemon.post("/v1/quotes", {**job, "account": BUSIEST})["charges"]
    assert (charge["amount"], charge["available"]) == ("96", daemon.pool(BUSIEST)["available"])
    token = daemon.token("reader", "quotes")
    accounts = ", ".join(repr(pool.split("/")[0]) for pool in centre.facts["totals"] if pool.endswith("/cpu"))

    def load(name, request):
        script = bench.scratch / f"{name}.lua"
        script.write_text(WRK_SCRIPT.format(token=token, accounts=accounts, request=request))
        return lambda: Load(daemon, script, CONNECTIONS).per_second

    body = json.dumps({**job, "account": "%s"})
    reads, quotes = bench.alternate(
        load("balance", 'wrk.format("GET", "/v1/accounts/" .. account .. "/pools/cpu", headers)'),
        load("quote", f'wrk.format("POST", "/v1/quotes", headers, string.format([[{body}]], account))'))
    baseline = bench.figure("allotd: a pool's balance", reads, "/s")
    ours = bench.figure("allotd: a quote", quotes, "/s")
    bench.target("quotes / balance reads", ours / baseline, at_least=0.5)
