"""The busiest project's page in Chromium, from an empty cache until its charts are drawn."""
import json

from rig import day
from rig.browser import run_browser_script


def run(bench):
    account = bench.history.accounts[0]
    with bench.polling_allotd() as daemon:
        bench.await_history(daemon.start())
        _, totals = bench.expected
        daemon.grant(account, round(totals[f"{account}/cpu"] * 3), starts=day(-bench.history.days - 3),
                     ends=day(270))
        daemon.sql("analyze")
        times_ms = json.loads(run_browser_script(daemon, "time_page.js", f"/projects/{account}",
                                                 bench.options.repeat, ALLOT_TOKEN=daemon.admin_token))
    median = bench.figure("the page, with every member's usage", times_ms, "ms")
    bench.target("the page", median, "ms", at_most=500)
