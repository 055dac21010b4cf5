"""Statements, a pool's history and the centre's report."""
import csv
import io
from datetime import datetime, timedelta, timezone
from decimal import Decimal

from rig import Job, eventually

WHY = {"reason": "test"}
TODAY = datetime.now(timezone.utc).date()


def statement(allotd, account, first, last, **options):
    """Checks that it adds up as printed."""
    reply = allotd.get(f"/v1/accounts/{account}/pools/cpu/statement", from_=first, to=last, **options)
    assert sum(Decimal(line["amount"]) for line in reply["lines"][:-1]) == Decimal(reply["closing"])
    assert all(abs(Decimal(line["amount"])) <= len(reply["lines"]) * Decimal("0.0000005")
               for line in reply["lines"] if line["kind"] == "rounding")
    return reply


def lines(reply):
    return [(line["kind"], line["user"] or line["account"], line["amount"]) for line in reply["lines"][:-1]]


def charge(allotd, account, amount, on):
    allotd.post(f"/v1/accounts/{account}/pools/cpu/charges", {"amount": amount, "on": on, **WHY})


def test_a_statement_explains_a_balance(allotd):
    allotd.grant("physics", 100, ends="2026-03-31")
    allotd.grant("physics", 10, starts="2026-04-01", ends="2026-06-30")
    allotd.post("/v1/accounts/physics/pools/cpu/opening", {"amount": 20, "through": "2026-01-31", **WHY})
    allotd.upload(Job(hours=9, end="2026-01-20T12:00"), Job(hours=5), Job(user="=cmd", hours=3),
                  Job(hours=2, end="2026-08-01T12:00"))
    charge(allotd, "physics", 14, "2026-05-01")
    assert lines(statement(allotd, "physics", "2026-01-01", "2026-12-31")) == [
        ("opening", None, "0"), ("grant", None, "100"), ("earlier_usage", None, "-20"), ("grant", None, "10"),
        ("charge", None, "-14"), ("usage", "ada", "-7"), ("usage", "=cmd", "-3"), ("unfunded", None, "2"),
        ("expired", None, "-72"), ("written_off", None, "4")]
    quarter = statement(allotd, "physics", "2026-02-01", "2026-03-31")
    assert [quarter[key] for key in ("opening", "closing", "expires_at_close", "provisional")] == [
        "80", "72", "72", False]
    words = "statement", "physics", "cpu", "--from=2026-02-01", "--to=2026-03-31"
    assert "72 expires" in allotd.cli(*words).stdout
    rows = list(csv.DictReader(io.StringIO(allotd.cli(*words, "--csv").stdout)))
    assert [(row["user"], row["amount"]) for row in rows[1:3]] == [("ada", "-5"), ("'=cmd", "-3")]


def test_a_refund_has_its_own_line(allotd):
    allotd.grant("physics", 100)
    job = Job(hours=8)
    allotd.upload(job)
    allotd.cli("refund", job.id, "--cluster=rig", "--share=0.25", "--reason=outage")
    assert lines(statement(allotd, "physics", "2026-02-01", "2026-03-31")) == [
        ("opening", None, "100"), ("usage", "ada", "-8"), ("refund", None, "2")]


def test_printed_lines_add_up_where_seconds_do_not_divide(allotd):
    allotd.grant("physics", 1)
    allotd.upload(*(Job(user=f"u{number}", hours=1 / 3600) for number in range(9)))
    reply = statement(allotd, "physics", "2026-01-01", "2026-12-31")
    assert (reply["closing"], lines(reply)[-1]) == ("0.9975", ("rounding", None, "0.000002"))


def test_a_transfer_shows_on_its_own_day(allotd):
    allotd.grant("physics", 100)
    allotd.grant("chemistry", 1)
    assert "gives chemistry 30 cpu" in allotd.cli("transfer", "physics", "chemistry", "cpu", 30,
                                                  "--reason=r").stdout
    eve, morrow = TODAY - timedelta(1), TODAY + timedelta(1)
    assert statement(allotd, "physics", "2026-01-01", eve)["closing"] == "100"
    assert allotd.pool("physics", on=eve)["remaining"] == "100"
    days = allotd.items("/v1/accounts/physics/pools/cpu/history", from_=eve)
    assert [(day["granted"], day["remaining"]) for day in days] == [("100", "100"), ("70", "70")]
    assert lines(statement(allotd, "physics", TODAY, morrow)) == [
        ("opening", None, "100"), ("transfer_out", "chemistry", "-30")]
    assert lines(statement(allotd, "chemistry", TODAY, morrow))[1] == ("transfer_in", "physics", "30")
    limited = allotd.token("reader", accounts=["chemistry"])
    assert lines(statement(allotd, "chemistry", TODAY, morrow, token=limited))[1][1] is None


def test_a_member_sees_only_their_own_line(allotd):
    allotd.upload(Job(hours=1), Job(user="bo", hours=2), Job(user="cy", hours=4))
    as_ada = {"token": allotd.token("portal"), "headers": {"Allot-User": "ada"}}
    allotd.get("/v1/accounts/physics/pools/cpu/statement", status=404, **as_ada)
    for role, expected in ("member", [None, "ada"]), ("manager", ["cy", "bo", "ada"]):
        allotd.put("/v1/accounts/physics/members/ada", {"role": role})
        seen = lines(statement(allotd, "physics", "2026-01-01", "2026-12-31", **as_ada))
        assert [user for kind, user, _ in seen if kind == "usage"] == expected


def test_a_held_run_makes_its_period_provisional(start_allotd):
    allotd = start_allotd(tariff='resource cpu "hours"\ncharge cpu = cpus * hours when partition == "shared"')
    allotd.upload(Job(), Job(partition="unheard_of"))
    assert statement(allotd, "physics", "2026-03-01", "2026-03-31")["provisional"]
    assert not statement(allotd, "physics", "2026-04-01", "2026-04-30")["provisional"]


def test_days_that_are_not_read_yet_make_a_statement_provisional(start_allotd, tmp_path):
    logs = tmp_path / "accounting"
    polled = {"source": "pbs", "pbs_dir": logs, "poll_seconds": 1}
    allotd = start_allotd(clusters={"rig": {}, "old": polled})
    allotd.grant("physics", 100)
    march = statement(allotd, "physics", "2026-03-01", "2026-03-31")
    assert (march["provisional"], march["unread_clusters"]) == (True, ["old"])
    assert "have been read from old" in allotd.cli("statement", "physics", "cpu", "--to=2026-03-31").stdout
    logs.mkdir()
    (logs / f"{TODAY:%Y%m%d}").touch()
    eventually(lambda: not statement(allotd, "physics", "2026-03-01", "2026-03-31")["provisional"])
    assert statement(allotd, "physics", "2026-03-01", TODAY + timedelta(1))["unread_clusters"] == ["old"]


def test_history_gives_each_day_and_the_even_pace(allotd):
    allotd.grant("physics", 100, ends="2026-01-10")
    charge(allotd, "physics", 25, "2026-01-02")
    days = allotd.items("/v1/accounts/physics/pools/cpu/history", to="2026-01-03", limit=2)
    assert [(day["day"], day["usage"], day["remaining"], day["even_remaining"]) for day in days] == [
        ("2026-01-01", "0", "100", "90"), ("2026-01-02", "25", "75", "80"), ("2026-01-03", "0", "75", "70")]
    assert "2026-01-02" in allotd.cli("history", "physics", "cpu", "--to=2026-01-03").stdout


def test_the_report_groups_and_finds_pools_that_need_a_look(allotd):
    for account, ends in ("idle", "2026-12-31"), ("busy", "2026-12-31"), ("ending", "2026-06-20"):
        allotd.grant(account, 100, ends=ends)
    allotd.grant("faculty", 1, starts="2026-05-30")
    charge(allotd, "busy", 70, "2026-05-20")
    charge(allotd, "ending", 1, "2026-05-20")
    for account, parent, tags in ("idle", "busy", ["bio", "new"]), ("busy", "faculty", ["bio"]):
        allotd.patch(f"/v1/accounts/{account}", {"parent": parent, "tags": tags})

    def groups(by):
        report = allotd.cli("report", "--by", by, "--on=2026-06-01", "--json").json()
        assert [(total["granted"], total["used"]) for total in report["totals"]] == [("301", "71")]
        return {group["name"]: group["remaining"] for group in report["groups"]}

    assert groups("account") == {"busy": "30", "ending": "99", "faculty": "1", "idle": "100"}
    assert groups("parent") == {None: "99", "busy": "130", "faculty": "131"}
    assert groups("tag") == {None: "100", "bio": "130", "new": "100"}
    report = allotd.get("/v1/report", on="2026-06-01")
    found = [[pool["account"] for pool in report[key]] for key in ("idle", "running_out", "expiring")]
    assert found == [["idle"], ["busy"], ["ending"]]
    assert "Expiring within 30 days: 1" in allotd.cli("report", "--on=2026-06-01").stdout
    assert '"busy","cpu",1,100,70,30' in allotd.cli("report", "--on=2026-06-01", "--csv").stdout


def test_the_report_shows_usage_with_no_grant_and_hours_in_closed_accounts(allotd):
    for account in "open", "closed":
        allotd.grant(account, 100)
        charge(allotd, account, 10, "2026-02-01")
    allotd.post("/v1/accounts/closed/close", WHY)
    charge(allotd, "stray", 7, "2026-05-20")
    report = allotd.get("/v1/report", on="2026-06-01")
    assert report["totals"] == [{"name": None, "resource": "cpu", "pools": 3, "granted": "200", "used": "20",
                                 "remaining": "90", "unfunded": "7", "left_in_closed": "90"}]
    found = [[pool["account"] for pool in report[key]] for key in ("idle", "unfunded")]
    assert found == [["open"], ["stray"]]
    printed = allotd.cli("report", "--on=2026-06-01").stdout
    assert "USED WITH NO GRANT" in printed and "LEFT IN CLOSED" in printed
