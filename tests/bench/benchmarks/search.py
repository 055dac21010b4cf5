"""A complete search by job name, and its total, at ten million runs."""
import statistics
from urllib.parse import urlencode

from ..centres import BUSIEST, large_centre
from ..client import times_ms

WORKFLOW_RUNS = 2000
# An old workflow, one of its runs, a name that nobody has, and a name that a ninth of all runs have.
SEARCHES = ("nf-*", "nf-ALIGN_(1234)", "no-such-name", "post*")


def name_a_workflow(daemon):
    """The busiest account's oldest runs get a name each, so a search must look at the whole history."""
    return len(daemon.sql("""
        update runs r set name = 'nf-ALIGN_(' || number || ')'
        from (select cluster, job, key_time, row_number() over (order by last_day, cluster, job) as number
              from runs where account = (select id from accounts where name = %s)
              order by last_day, cluster, job limit %s) oldest
        where (r.cluster, r.job, r.key_time) = (oldest.cluster, oldest.job, oldest.key_time) returning 1""",
                          BUSIEST, WORKFLOW_RUNS))


def slowest_ms(daemon, scope):
    def measure(path, **query):
        target = f"{path}?{urlencode({**scope, **query})}"
        median = statistics.median(times_ms(daemon, "GET", target, most=5, budget_s=5))
        print(f"    {target:76}{median:9.1f} ms")
        return median

    pages = [measure("/v1/runs", search=search, **limit)
             for search in SEARCHES for limit in ({"limit": 25}, {})]
    totals = [measure("/v1/runs/total", search=search) for search in SEARCHES[:-1]]
    # No target: it reads every run that matches.
    measure("/v1/runs/total", search=SEARCHES[-1])
    return max(pages + totals)


def run(bench):
    daemon = large_centre(bench).daemon
    named = name_a_workflow(daemon)
    daemon.sql("vacuum runs")
    for label, scope, most_ms in ("a project", {"account": BUSIEST}, 200), ("the centre", {}, 2000):
        page = daemon.get("/v1/runs", search="nf-*", limit=WORKFLOW_RUNS, **scope)
        assert (len(page["items"]), page["next"]) == (named, None)
        assert daemon.get("/v1/runs/total", search="nf-*", **scope)["runs"] == named
        bench.target(f"the slowest search of {label}", slowest_ms(daemon, scope), "ms", at_most=most_ms)
