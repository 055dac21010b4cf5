"""An admin's day in the browser, behind a proxy. The steps are in tests/browser/admin.test.js."""
import json
import re

from rig import Job, day, eventually
from rig.browser import run_browser_script
from rig.history import TARIFF
from rig.props import Hook
from rig.proxy import SLOW, impatient_proxy

OVERDRAWN = [f"lab{number}" for number in range(6)]


def fill_ledger(daemon):
    """Physics has used 475 of 10,000. Optics uses 10 a day, and has 100 left."""
    amounts = {"physics": 10000, "chemistry": 500, "optics": 400, **dict.fromkeys(OVERDRAWN, 1)}
    for account, amount in amounts.items():
        daemon.grant(account, amount, starts=day(-60), ends=day(300))
    daemon.grant("chemistry", 200, starts=day(-10), ends=day(200))
    daemon.grant("summer", 50, starts=day(-10), ends=day(20))
    eve = day(-2)
    daemon.upload(Job(id=101, cpus=100, partition="big", end=f"{eve}T12:00"),
                  Job(id=102, cpus=200, end=f"{eve}T12:00"),
                  Job(id=103, cpus=150, partition="big", end=f"{eve}T05:00"),
                  Job(id=104, cpus=25, end=f"{eve}T20:00"),
                  Job(id=105, partition="unpriced", end=f"{eve}T20:00"),
                  *(Job("optics", cpus=10, end=f"{day(-back)}T02:00") for back in range(1, 31)))
    daemon.upload(Job(id=104, cpus=40, end=f"{eve}T20:00"),
                  *(Job(lab, cpus=2, end=f"{eve}T20:00") for lab in OVERDRAWN))
    eventually(lambda: daemon.items("/v1/enforcement")[0]["unconfirmed"] == len(OVERDRAWN))


def test_an_admins_day(start_allotd, tmp_path):
    hook = Hook(tmp_path)
    daemon = start_allotd(tariff=TARIFF.replace("gpus == 0", 'gpus == 0 and partition != "unpriced"'),
                          clusters={"rig": hook.settings})
    fill_ledger(daemon)
    scene = {"tokens": {"admin": daemon.admin_token, "reader": daemon.token("reader")},
             "today": day(0), "eve": day(-2), "slow": SLOW.decode()}
    with impatient_proxy(daemon) as proxy:
        report = run_browser_script(daemon, "--test-reporter=spec", "admin.test.js",
                                    ALLOT_SCENE=json.dumps(scene), ALLOT_URL=proxy.url)
    print(report)
    assert re.search(r"pass [1-9]", report)
    assert proxy.timeouts == 1
    assert [entry["reason"] for entry in daemon.items("/v1/entries")].count(SLOW.decode()) == 1
    assert {told["account"] for told in hook.await_told(len(OVERDRAWN))} >= set(OVERDRAWN)
