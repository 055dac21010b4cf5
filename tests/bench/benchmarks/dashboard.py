"""Every page of the dashboard in Chromium, from an empty cache until it is drawn, on both ledgers."""
import json

from rig.browser import run_browser_script

from ..centres import both_centres
from ..sizes import account_title, slowest, table, words_for

# Each address, what it must show, and whether it has a chart.
FOR_AN_ACCOUNT = (
    ("/projects/{account}?from={year_ago}&to={yesterday}", "By member", True),
    ("/projects/{account}", "{account}", True),
    ("/projects/{account}/runs", "{job}", False),
    ("/projects/{account}/statement?from={year_ago}&to={yesterday}", "{user}", False),
    ("/runs/{run}", "{job}", False),
)
FOR_THE_CENTRE = (
    ("/centre", "cluster0", True),
    ("/centre?search={account}", "{account}", True),
    ("/centre/held", "held", False),
    ("/centre/journal", "committee", False),
    *((f"/centre/{act}", "Preview", False) for act in ("grant", "transfer", "refund")),
    ("/estimate", "Estimate", False),
)
FOR_A_MEMBER = (("/", "{account}", False),)


def time_pages(bench, daemon, words, pages, token):
    """The milliseconds of each page, by its template. One browser loads them all."""
    addresses = [template.format(**words) for template, _, _ in pages]
    views = json.loads(run_browser_script(daemon, "time_page.js", bench.options.repeat, *addresses,
                                          ALLOT_TOKEN=token))
    for address, (_, shown, has_chart) in zip(addresses, pages):
        for view in views[address]:
            assert shown.format(**words) in view["text"] and view["charts"] >= has_chart, (address, view)
    return {page[0]: [view["ms"] for view in views[address]] for address, page in zip(addresses, pages)}


def time_as_member(bench, daemon, words):
    made = daemon.post("/v1/tokens", {"name": "member", "role": "user", "user": words["user"]})
    try:
        return time_pages(bench, daemon, words, FOR_A_MEMBER, made["token"])
    finally:
        daemon.cli("token", "revoke", made["id"])


def show(bench, title, sides):
    cases = [(template, lambda times, template=template: times[template]) for template in sides[0]]
    return table(bench, title, cases, [(times,) for times in sides], once=True)


def run(bench):
    centres, results = both_centres(bench), []
    for account in centres[0].accounts:
        sides = [(centre.daemon, words_for(centre, account)) for centre in centres]
        results.append(show(bench, account_title(centres, account), [
            time_pages(bench, daemon, words, FOR_AN_ACCOUNT, daemon.admin_token)
            | time_as_member(bench, daemon, words) for daemon, words in sides]))
    results.append(show(bench, "the whole centre", [
        time_pages(bench, daemon, words, FOR_THE_CENTRE, daemon.admin_token) for daemon, words in sides]))
    bench.target("the slowest page on the large ledger", slowest(results), "ms", at_most=500)
