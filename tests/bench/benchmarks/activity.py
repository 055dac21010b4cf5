"""A project's activity, and the whole centre's year, at ten million runs."""
import statistics
from urllib.parse import urlencode

from ..centres import large_centre
from ..client import times_ms

PROJECT_KEYS = ("account", "month", "user", "partition", "size")
CENTRE_KEYS = ("none", "month", "account", "parent", "tag", "partition,size", "state")


def slowest_ms(daemon, queries):
    medians = []
    for query in queries:
        target = f"/v1/activity?{urlencode(query)}"
        medians.append(statistics.median(times_ms(daemon, "GET", target, most=5, budget_s=5)))
        print(f"    {target:86}{medians[-1]:9.1f} ms")
    return max(medians)


def run(bench):
    centre = large_centre(bench)
    daemon = centre.daemon
    assert daemon.get("/v1/activity", group_by="none")["items"][0]["runs"] == centre.runs
    year = {"from": centre.day(364), "to": centre.day()}
    projects = [{"account": account, "group_by": keys, **year}
                for account in centre.accounts for keys in PROJECT_KEYS]
    projects += [{"account": account} for account in centre.accounts]
    bench.target("a project's activity, the slowest", slowest_ms(daemon, projects), "ms", at_most=50)
    whole = [{"group_by": keys, **year} for keys in CENTRE_KEYS]
    whole.append({"group_by": "account", "sort": "core_hours", **year})
    bench.target("the centre's year, the slowest", slowest_ms(daemon, whole), "ms", at_most=500)
