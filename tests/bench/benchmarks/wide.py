"""Every GET route and the main writes, at one million runs and at ten million."""
import json
import re
import time
from decimal import Decimal

from rig.history import DAY_S

from ..centres import TOLERANCE, both_centres
from ..client import times_ms
from ..sizes import INTERACTIVE_MS, PAGE, account_title, slowest, table, words_for

# Besides each route as it is with no parameters.
FOR_AN_ACCOUNT = """
/v1/accounts/{account}/pools/cpu?on={yesterday}
/v1/accounts/{account}/pools/cpu/statement?from={year_ago}&to={yesterday}
/v1/usage?account={account}&group_by=user&from={quarter_ago}
/v1/usage?account={account}&group_by=partition&from={year_ago}
/v1/usage?account={account}&group_by=month
/v1/usage?user={user}
/v1/runs?account={account}&limit=100
/v1/runs?account={account}&limit=100&to={first_weeks}&cursor={last_page}
/v1/runs?account={account}&limit=100&state=NODE_FAIL
/v1/runs?account={account}&limit=100&search=no-such-name
/v1/runs?account={account}&state=BOOT_FAIL
/v1/runs?account={account}&limit=3000
/v1/runs?user={user}&limit=100
/v1/grants?account={account}
/v1/entries?account={account}
""".split()
FOR_THE_CENTRE = """
/v1/pools?on={yesterday}
/v1/pools/by-urgency?limit=25&search=project7
/v1/usage?group_by=month
/v1/usage?group_by=week,cluster,partition&from={year_ago}
/v1/usage?group_by=account&from={quarter_ago}
/v1/usage?group_by=user&from={quarter_ago}
/v1/runs?job={job}
/v1/runs?held=true
/v1/runs?state=BOOT_FAIL
/v1/runs?cluster=cluster0&partition=gpu
/v1/runs?limit=100&search=no-such-name
/v1/accounts?search=project77
/v1/report?group_by=parent
""".split()
# These must cost at most twice as much at ten million. The busiest account then has ten times the members,
# and its usage by user ten times the lines.
FLAT = {"/v1/accounts/{account}/pools/{resource}", *FOR_AN_ACCOUNT[:1], *FOR_AN_ACCOUNT[6:8]}
FLAT_WHERE_SMALL = set(FOR_AN_ACCOUNT[1:5])

POOL = "/v1/accounts/{account}/pools/cpu"
WRITES = (
    ("POST", POOL + "/grants", {"amount": "100", "starts": "{year_ago}", "ends": None}),
    ("POST", POOL + "/charges", {"amount": "1"}),
    ("PATCH", "/v1/grants/{grant}", {"amount": "1000000000"}),
    ("POST", "/v1/transfers", {"grant": "{grant}", "to_account": "project1", "amount": "0.001"}),
    ("PUT", "/v1/accounts/{account}/members/newcomer", {"role": "member"}),
    ("POST", "/v1/refunds", {"run": "{run}"}),
    ("POST", "/v1/refunds", {"filter": {"account": "{account}", "from": "{run_day}", "to": "{run_day}"}}),
    ("POST", "/v1/moves", {"run": "{run}", "to_account": "project1"}),
)
QUOTE = {"cluster": "cluster0", "account": "{account}", "user": "{user}", "partition": "shared", "nodes": 1,
         "cpus": 4, "mem_gib": 4, "limit_hours": 2}


def check_account(centre, account):
    daemon = centre.daemon
    for key in ("user", "month", "partition"):
        items = daemon.items("/v1/usage", account=account, group_by=key, resource="cpu")
        total = sum(Decimal(item["amount"]) for item in items)
        assert abs(total - centre.total(f"{account}/cpu")) < TOLERANCE
    ends = [run["end"] for run in daemon.get("/v1/runs", account=account, limit=PAGE)["items"]]
    assert ends == sorted(ends, reverse=True) and len(ends) == min(PAGE, centre.facts["runs"][account])
    assert ends[0] < time.strftime("%F", time.gmtime(centre.facts["until"] + DAY_S))


def routes_of(daemon):
    """The GET routes. A ledger at rest has no task, customer or invoice to ask for."""
    filled = {"/v1/runs/{id}": "/v1/runs/{run}", "/v1/grants/{id}": "/v1/grants/{grant}",
              "/v1/entries/{id}": "/v1/entries/{entry}", "/v1/services": "/v1/services?user={user}",
              "/v1/retention": "/v1/retention?days=1000"}
    paths = [filled.get(path, path) for path, methods in daemon.get("/v1/openapi.json")["paths"].items()
             if "get" in methods]
    return [path for path in paths if not any(word in path for word in ("{id}", "{file", "{month}", "/bill"))]


def reading(template):
    return template, lambda daemon, words: times_ms(daemon, "GET", template.format(**words))


def writing(method, template, body, query="?dry_run=true"):
    def measure(daemon, words):
        text = json.dumps({**body, "reason": "benchmark"} if query else body)
        text = text.replace('"{grant}"', str(words["grant"]))
        for name, value in words.items():
            text = text.replace(f"{{{name}}}", str(value))
        return times_ms(daemon, method, template.format(**words) + query, text, {"If-Match": '"1"'})
    return f"{method} {template}{' by filter' * ('filter' in body)}", measure


def run(bench):
    centres = both_centres(bench)
    routes = routes_of(centres[0].daemon)
    of_account = [route for route in routes if re.search("{(account|user|run)}", route)]
    cases = [*map(reading, of_account + FOR_AN_ACCOUNT), *(writing(*write) for write in WRITES),
             writing("POST", "/v1/quotes", QUOTE, query="")]
    results, growths = [], []
    for account, flat in zip(centres[0].accounts, (FLAT | FLAT_WHERE_SMALL, FLAT)):
        for centre in centres:
            check_account(centre, account)
        sides = [(centre.daemon, words_for(centre, account)) for centre in centres]
        results.append(table(bench, account_title(centres, account), cases, sides))
        growths += [results[-1][label].large / results[-1][label].small for label in flat]
    others = [route for route in routes if route not in of_account]
    results.append(table(bench, "the whole centre", map(reading, others + FOR_THE_CENTRE), sides))
    bench.target("balances, reports and pages of runs, large / small", max(growths), at_most=2)
    bench.target("the slowest call on the large ledger", slowest(results), "ms", at_most=INTERACTIVE_MS)
