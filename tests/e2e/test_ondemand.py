"""allot ondemand: the file that Open OnDemand reads."""
import json
import time

from rig import Job, day


def test_a_person_gets_only_their_own_balances(start_allotd, tmp_path):
    daemon = start_allotd(tariff='resource cpu "CPU hour"\ncharge cpu = cpus * hours',
                          clusters={"rig": {"realm": "uni"}})
    for account in "physics", "capped", "spent", "closed", "theirs":
        daemon.grant(f"{account}@uni", 1000, starts=day(-9))
    daemon.grant("ended@uni", 1000, starts=day(-9), ends=day(-2))
    daemon.grant("physics@uni", 5, "gpu")
    daemon.upload(Job("physics", cpus=5, hours=0.5, end=day(-2)), Job("spent", cpus=2000, end=day(-2)),
                  Job("no-grant", end=day(-2)))
    for account in "physics", "capped", "spent", "closed", "ended", "no-grant":
        daemon.put(f"/v1/accounts/{account}@uni/members/ada@uni", {"role": "member"})
    daemon.put("/v1/accounts/capped@uni/caps/ada@uni/cpu", {"amount": "40", "reason": "fair"})
    daemon.post("/v1/accounts/closed@uni/close", {"reason": "done"})

    began, file = int(time.time()), tmp_path / "cpu.json"
    own = daemon.token("user", user="ada@uni")
    daemon.cli("ondemand", "--resource", "CPU", "--output", file, token=own)
    written = json.loads(file.read_text())
    assert began <= written.pop("timestamp") <= time.time()
    assert written == {
        "version": 1, "config": {"unit": "CPU hour", "project_type": "project"},
        "balances": [{"user": "ada", "project": project, "value": value}
                     for project, value in {"capped": 40, "ended": 0, "physics": 997, "spent": 0}.items()]}
    assert file.stat().st_mode & 0o777 == 0o600
    ask = ("ondemand", "--resource", "cpu")
    assert daemon.cli(*ask, "--user", "ada@uni").json()["balances"] == written["balances"]
    assert "give --user" in daemon.cli(*ask, status=2).stderr
    daemon.cli(*ask, "--user", "bob@uni", token=own, status=1)

    before = file.read_text()
    daemon.cli(*ask, "--output", file, token="allot_revoked", status=1)
    assert file.read_text() == before


def test_branches_and_customers(start_allotd):
    allotd = start_allotd(currency="EUR")
    for top in "faculty", "firm":
        allotd.grant(top, 100, starts=day(-9))
        allotd.patch(f"/v1/accounts/{top}", {"includes_children": True})
    for account, top in ("free", "faculty"), ("small", "faculty"), ("large", "faculty"), ("team", "firm"):
        allotd.post("/v1/accounts", {"account": account, "parent": top})
    allotd.grant("small", 10)
    allotd.grant("large", 500)
    allotd.post("/v1/prices", {"list": "firms", "resource": "cpu", "price": "1",
                               "from": day(-9), "reason": "r"})
    allotd.patch("/v1/accounts/firm", {"price_list": "firms", "billed_from": day(-9)})
    allotd.upload(Job("faculty", cpus=30, end=day(-2)))
    for account in "free", "small", "large", "firm", "team":
        allotd.put(f"/v1/accounts/{account}/members/ada", {"role": "member"})
    balances = allotd.cli("ondemand", "--resource", "cpu", "--user", "ada").json()["balances"]
    assert {each["project"]: each["value"] for each in balances} == {"free": 70, "small": 10, "large": 70}
