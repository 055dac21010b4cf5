"""Timing the same cases on the small ledger and on the large one."""
import functools
import itertools
import statistics
import time
from typing import NamedTuple

INTERACTIVE_MS = 200
PAGE = 100


class Times(NamedTuple):
    small: float
    large: float


def last_page(daemon, **query):
    cursor, page = None, daemon.get("/v1/runs", **query)
    while page["next"]:
        cursor = page["next"]
        page = daemon.get("/v1/runs", cursor=cursor, **query)
    return cursor


def words_for(centre, account):
    """What fills the braces in a case."""
    daemon = centre.daemon
    run = daemon.get("/v1/runs", account=account, state="COMPLETED", limit=1)["items"][0]
    # The page that holds the account's oldest run.
    days = daemon.get("/v1/usage", account=account, group_by="day", resource="cpu", limit=100)["items"]
    weeks = [day["day"] for day in days if day["runs"]][3]
    last = last_page(daemon, account=account, to=weeks, limit=PAGE)
    return {
        "account": account, "resource": "cpu", "user": run["user"], "cluster": run["cluster"],
        "run": run["id"], "job": run["job"], "run_day": run["end"][:10], "yesterday": centre.day(),
        "quarter_ago": centre.day(89), "year_ago": centre.day(364), "first_weeks": weeks,
        "last_page": last or last_page(daemon, account=account, to=weeks, limit=1),
        "grant": daemon.items("/v1/grants", account=account, on=daemon.pool(account)["on"])[0]["id"],
        "runs": centre.facts["runs"][account],
        "entry": daemon.get("/v1/entries", limit=1)["items"][0]["id"],
    }


def account_title(centres, account):
    counts = " and ".join(f"{centre.facts['runs'][account]:,}" for centre in centres)
    return f"an account with {counts} runs"


def timed(work):
    """Its milliseconds, as a list of one, and what it gave."""
    began = time.perf_counter()
    result = work()
    return [(time.perf_counter() - began) * 1000], result


def table(bench, title, cases, sides, once=False):
    """Times by label. A case is a label, and a function of a side's members that gives milliseconds."""
    print(f"  {title + ', in ms':78}{'small':>9}{'large':>9}{'ratio':>7}")
    results = {}
    for label, measure in cases:
        calls = [functools.partial(measure, *side) for side in sides]
        turns = [[call()] for call in calls] if once else bench.alternate(*calls)
        small, large = (statistics.median(itertools.chain(*times)) for times in turns)
        results[label] = Times(small, large)
        print(f"    {label[:75]:76}{small:9.1f}{large:9.1f}{large / small:7.1f}")
    return results


def slowest(results):
    return max(times.large for result in results for times in result.values())
