"""keep_runs_days deletes old runs, and changes no balance, statement, activity or invoice."""
import re
from datetime import date, timedelta

from rig import Job, Slurm, day, eventually, instant
from test_imports import local_text

TARIFF = 'resource cpu "h"\ncharge cpu = cpus * hours when partition == "shared"\n'


def ago(days, **facts):
    return Job(end=f"{day(-days)}T12:00", **facts)


def turn_on(daemon, days, runs_left):
    daemon.settings["keep_runs_days"] = days
    daemon.restart()
    eventually(lambda: daemon.get("/v1/clusters/rig")["runs"] == runs_left
               and daemon.get("/v1/retention")["named_totals"] == 0)


def by_user(daemon, account):
    return {item["user"]: item["amount"]
            for item in daemon.items("/v1/usage", account=account, group_by="user")}


def test_old_runs_go_and_all_figures_stay(start_allotd):
    def figures():
        statement = daemon.get("/v1/accounts/physics/pools/cpu/statement", from_=day(-300), to=day(-5))
        return ([daemon.pool(account)["used"] for account in ("physics", "chem")],
                statement["opening"], statement["closing"], daemon.items("/v1/accounts/chem/caps"),
                daemon.items("/v1/usage", group_by="account,day,partition"),
                daemon.items("/v1/activity", group_by="account,day,size,state"))

    daemon = start_allotd(tariff=TARIFF)
    for account in ("physics", "chem"):
        daemon.grant(account, 10_000, starts=day(-400))
    old = [ago(200, cpus=2), ago(200, user="bob", cpus=3), ago(150, partition="unpriced"),
           ago(150, account="chem", user="cy", cpus=5)]
    # It began before the horizon.
    long = ago(90, hours=24 * 20)
    daemon.upload(*old, long, ago(10, user="bob", cpus=7))
    daemon.put("/v1/accounts/chem/caps/cy/cpu", {"amount": "100"})
    refund = daemon.cli("refund", old[0].id, "--cluster=rig", "--share=0.5", "--reason=disk",
                        "--json").json()["entry"]
    before = figures()

    assert "keep_runs_days is off" in daemon.cli("retention").stdout
    preview = " ".join(daemon.cli("retention", "--days=100").stdout.split())
    assert "would delete 4 runs" in preview and "Held runs among them: 1" in preview
    assert len(daemon.items("/v1/runs")) == 6

    turn_on(daemon, 100, runs_left=2)
    assert figures() == before
    assert {run["job"] for run in daemon.items("/v1/runs", user="ada")} == {str(long.id)}
    assert daemon.items("/v1/runs", held=True) == []
    assert by_user(daemon, "physics") == {None: "4", "ada": "480", "bob": "7"}
    assert by_user(daemon, "chem") == {"cy": "5"}
    assert daemon.items("/v1/entries", kind="retention")[0]["runs"] == 4
    refused = daemon.post(f"/v1/entries/{refund}/undo", {"reason": "oops"}, status=409)
    assert refused["code"] == "runs_deleted"

    # The horizon stays when the setting goes.
    del daemon.settings["keep_runs_days"]
    daemon.restart()
    for dry_run in (True, False):
        again = daemon.upload(long, *old, old[0], dry_run=dry_run)
        assert (again["charged"], again["held"], again["duplicates"], again["rejected"]) == (0, 0, 1, 5)
        assert [each["line"] for each in again["rejections"]] == [3, 4, 5, 6, 7]
        assert "keep_runs_days" in again["rejections"][0]["cause"]
    # Nor is a deleted run charged when its record comes with a later end.
    stretched = Job(id=old[1].id, user="bob", cpus=3, start=old[1].start, hours=24 * 150)
    assert daemon.upload(stretched)["rejected"] == 1
    assert figures() == before
    assert daemon.upload(ago(50, hours=24 * 160))["charged"] == 1

    daemon.cli("move", "chem", long.id, "--cluster=rig", "--reason=wrong account")
    assert by_user(daemon, "physics") == {None: "4", "ada": "3840", "bob": "7"}
    assert daemon.post("/v1/audits")["differences"] == []
    daemon.sql("update pool_days set charged = charged + 3600000 where day = %s", day(-200))
    assert {each["kind"] for each in daemon.post("/v1/audits")["differences"]} == {"pool_day"}


def test_the_most_days_that_can_be_kept(start_allotd):
    daemon = start_allotd(keep_runs_days=18000)
    assert daemon.upload(ago(400))["charged"] == 1
    assert daemon.get("/v1/retention")["keep_runs_days"] == 18000
    assert "would delete 0 runs" in daemon.cli("retention", "--days=18000").stdout
    assert daemon.get("/v1/retention", days=18001, status=400)["code"] == "bad_field"


def test_a_deleted_run_in_another_time_zone_is_held(allotd):
    late = [Job(end=f"{day(-days)}T23:00") for days in (30, 31) for _ in range(2)]
    allotd.upload(*late)
    allotd.settings["keep_runs_days"] = 30
    allotd.restart()
    allotd.wait_for_log("deleted [24] runs")
    # Midnight may have passed.
    eve = date.fromisoformat(allotd.get("/v1/retention")["deleted_before"]) - timedelta(1)
    deleted, recurring = (job for job in late if job.end == instant(f"{eve}T23:00"))
    text = local_text([deleted, Job(end=deleted.end)])
    again = allotd.post("/v1/clusters/rig/runs", text, timezone="America/Panama")
    assert (again["charged"], again["held"]) == (1, 1)
    # The next run of a recurring job has exact times.
    assert allotd.upload(Job(id=recurring.id, end=recurring.end + 2 * 3600))["charged"] == 1
    held, = allotd.items("/v1/runs", held=True)
    assert (held["job"], held["hold"]) == (deleted.label, "twin")
    assert allotd.post("/v1/audits")["differences"] == []


def test_caps_keep_the_names_that_they_count(start_allotd):
    daemon = start_allotd(tariff=TARIFF)
    daemon.upload(ago(170, account="lab", cpus=7), ago(60, account="lab", cpus=3), ago(60, cpus=2))
    daemon.post("/v1/accounts", {"account": "faculty"})
    daemon.patch("/v1/accounts/lab", {"parent": "faculty"})
    daemon.patch("/v1/accounts/faculty", {"includes_children": True})
    daemon.grant("faculty", 1000, starts=day(-100), ends=day(100))
    daemon.put("/v1/accounts/faculty/caps/*/cpu", {"amount": "100"})
    daemon.put("/v1/accounts/physics/caps/ada/cpu", {"amount": "100", "per": "month"})
    turn_on(daemon, 5, runs_left=0)
    assert {cap["user"]: cap["used"] for cap in daemon.items("/v1/accounts/faculty/caps")}["ada"] == "3"
    assert (by_user(daemon, "lab"), by_user(daemon, "physics")) == ({None: "7", "ada": "3"}, {None: "2"})


def test_an_unclosed_month_keeps_its_runs_and_an_invoice_stays(start_allotd):
    daemon = start_allotd(tariff=TARIFF, currency="EUR")
    daemon.upload(ago(200, cpus=2), ago(100, cpus=3))
    first = f"{day(-200)}"[:8] + "01"
    daemon.post("/v1/prices", {"list": "outside", "resource": "cpu", "price": "1.5", "from": first,
                               "reason": "rates"})
    daemon.patch("/v1/accounts/physics", {"price_list": "outside", "billed_from": first, "reason": "deal"})
    preview = daemon.get("/v1/retention", days=30)
    assert (preview["runs"], preview["held_back_by"]) == (0, "unclosed_month")
    daemon.post("/v1/closings", {"month": first[:7], "reason": "books"})
    invoices = daemon.items("/v1/invoices")
    turn_on(daemon, 30, runs_left=1)
    assert daemon.items("/v1/invoices") == invoices
    daemon.post("/v1/closings", {"month": daemon.get("/v1/retention")["horizon"][:7], "reason": "books"})
    assert [float(each["total"]) for each in daemon.items("/v1/invoices")] == [3]
    assert daemon.post("/v1/audits")["differences"] == []


def test_a_backfill_is_charged_before_it_is_deleted(start_allotd, scratch):
    with Slurm(scratch / "retention", controller=False) as slurm:
        slurm.load([ago(200, cpus=2), ago(60, cpus=3), ago(10, cpus=4)])
        daemon = start_allotd(slurm=slurm, tariff=TARIFF, keep_runs_days=30)
        daemon.wait_for_log(re.escape("deleted 2 runs"))
        found = daemon.cli("reconcile", "--from", day(-300), "--to", day(-5), "--fix", "--json").json()
        assert found.get("result", found)["missing"]["runs"] == 0
        assert by_user(daemon, "physics") == {None: "5", "ada": "4"}
        assert len(daemon.items("/v1/runs")) == 1
        daemon.stop()
