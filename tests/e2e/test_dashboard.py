"""The dashboard in Chromium, under a path prefix. The steps are in tests/browser/dashboard.test.js."""
import json
import re
from urllib.parse import quote

from rig import Job, day, eventually
from rig.browser import run_browser_script
from rig.history import TARIFF

MARKUP = '<img src=x onerror="alert(1)"><b>bold</b>'
ODD_ACCOUNT = "r&d/<i>50%?#é"
PROXY_SECRET = "0123456789abcdef" * 2
LIMITS = 'refuse "jobs run for at most 7 days" when limit_hours > 168\n'


def noon(days_ago):
    return f"{day(-days_ago)}T12:00"


def fill_ledger(daemon):
    """Physics has used 4,000 of 10,000: ada three quarters, and bo the rest. Gives the jobs of note."""
    notable = {"markup": Job(name=MARKUP, cpus=10, mem_gib=80, hours=5, limit_hours=20, end=noon(1)),
               "held": Job(partition="unpriced", end=noon(2)), "free": Job(state="NODE_FAIL", end=noon(3))}
    daemon.upload(*notable.values(), Job(gpus=8, end=noon(4)), Job(ODD_ACCOUNT, cpus=120, end=noon(5)),
                  *(Job(name="relax", cpus=100, end=noon(back)) for back in range(2, 31)),
                  *(Job(user="bo", name="relax", cpus=100, end=noon(back)) for back in range(1, 11)))
    for account, amount in {"physics": 10000, "biology": 500, ODD_ACCOUNT: 100}.items():
        daemon.grant(account, amount, starts=day(-60), ends=day(300))
    for account, user, role in (("physics", "ada", "manager"), ("physics", "bo", "member"),
                                (ODD_ACCOUNT, "ada", "member")):
        daemon.put(f"/v1/accounts/{quote(account, safe='')}/members/{user}", {"role": role})
    daemon.put("/v1/accounts/physics/caps/bo/cpu", {"amount": 1500})
    daemon.post(f"/v1/accounts/{quote(ODD_ACCOUNT, safe='')}/suspend", {})
    return notable


def test_in_a_browser(start_allotd, tmp_path):
    (tmp_path / "secret").write_text(PROXY_SECRET)
    tariff = TARIFF.replace("gpus == 0", 'gpus == 0 and partition != "unpriced"') + LIMITS
    daemon = start_allotd(path_prefix="/hpc/allot", tariff=tariff,
                          proxy_user_header="Remote-User", proxy_secret_file=tmp_path / "secret",
                          clusters={"rig": {}, "broken": {"source": "slurmdbd", "helper": "/bin/false"}})
    notable = fill_ledger(daemon)
    eventually(lambda: daemon.get("/v1/clusters/broken")["last_error"])
    pool = daemon.pool("physics")
    scene = {
        "tokens": {"admin": daemon.admin_token, "reader": daemon.token("reader"),
                   **{user: daemon.token("user", user, user=user) for user in ("ada", "bo", "newcomer")}},
        "runs": {name: daemon.items("/v1/runs", job=job.id)[0]["id"] for name, job in notable.items()},
        "proxyHeaders": {"Remote-User": "bo", "Allot-Proxy-Secret": PROXY_SECRET},
        "markupJob": notable["markup"].label,
        "markup": MARKUP, "oddAccount": ODD_ACCOUNT, "today": pool["on"], "runsOutOn": pool["runs_out_on"],
    }
    report = run_browser_script(daemon, "--test-reporter=spec", "dashboard.test.js",
                                ALLOT_SCENE=json.dumps(scene))
    print(report)
    assert re.search(r"pass [1-9]", report)
