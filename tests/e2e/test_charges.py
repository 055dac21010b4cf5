"""Other usage, such as storage: references, ranges of days and sheets."""
import calendar
import json
from datetime import timedelta
from decimal import Decimal

from rig.browser import run_browser_script
from rig.props import Midnight

CHARGES = "/v1/accounts/physics/pools/storage/charges"
SHEET = """account,resource,amount,from,to,user,reference
physics,storage,310,2026-03-01,2026-03-31,,disk-march
chemistry,storage,62,2026-03-01,2026-03-31,,
chemistry,matlab,7.5,2026-03-04,,ada,
empty,storage,0,2026-03-01,2026-03-31,,
"""


def usage(allotd, group_by="account", **filters):
    return {(row[group_by], row["resource"]): Decimal(row["amount"])
            for row in allotd.items("/v1/usage", group_by=group_by, **{"from_": "2026-01-01", **filters})}


def load(allotd, text, **options):
    return allotd.post("/v1/charges/import", text, reason="meter", **options)


def counts(reply):
    return reply["created"], reply["amended"], reply["unchanged"]


def undo(allotd, reply, **options):
    return allotd.post(f"/v1/entries/{reply['entry']}/undo", {"reason": "mistake"}, **options)


def test_a_range_is_spread_and_a_reference_counts_once(allotd):
    body = {"amount": "100", "from": "2026-03-30", "to": "2026-04-05", "reference": "disk", "reason": "disk"}
    first = allotd.post(CHARGES, body)
    again = allotd.post(CHARGES, body)
    assert (first["repeated"], again["repeated"], again["entry"]) == (False, True, first["entry"])
    assert allotd.post(CHARGES, {**body, "amount": "101"}, status=409)["code"] == "reference_in_use"
    assert usage(allotd, "month") == {("2026-03", "storage"): Decimal("28.571428"),
                                      ("2026-04", "storage"): Decimal("71.428572")}
    assert usage(allotd) == {("physics", "storage"): 100}
    allotd.cli("audit")

    for wrong in {"on": "2026-04-01"}, {"to": "2026-03-01"}, {"to": "2126-04-05"}:
        allotd.post(CHARGES, {**body, **wrong}, status=400)
    undo(allotd, first)
    assert usage(allotd) == {}
    command = ("charge physics storage 5 --from 2026-03-01 --to 2026-03-02 --reference disk --reason disk"
               .split())
    assert "used 5 storage from 2026-03-01 through 2026-03-02" in allotd.cli(*command).stdout
    assert "nothing was added" in allotd.cli(*command).stdout


def test_a_sheet_can_be_sent_again_corrected_and_undone(allotd):
    loaded = {("physics", "storage"): 310, ("chemistry", "storage"): 62, ("chemistry", "matlab"): 7.5}
    assert counts(load(allotd, SHEET, dry_run=True)) == (3, 0, 1) and usage(allotd) == {}
    first = load(allotd, SHEET)
    assert first["totals"] == [{"resource": "matlab", "amount": "7.5"},
                               {"resource": "storage", "amount": "372"}]
    again = load(allotd, SHEET)
    assert (counts(again), again["entry"], usage(allotd)) == ((0, 0, 4), None, loaded)

    second = load(allotd, SHEET.replace("physics", "biology").replace(",62,", ",93,").replace("7.5", "0"))
    assert [(row["outcome"], row["amount_before"]) for row in second["rows"]] == [
        ("amended", "310"), ("amended", "62"), ("amended", "7.5")]
    assert usage(allotd) == {("biology", "storage"): 310, ("chemistry", "storage"): 93}
    assert undo(allotd, first, status=409)["code"] == "changed_since"
    allotd.cli("audit")
    undo(allotd, second)
    assert usage(allotd) == loaded and counts(load(allotd, SHEET)) == (0, 0, 4)
    allotd.cli("audit")
    undo(allotd, first)
    assert usage(allotd) == {}
    allotd.cli("audit")


def test_a_sheet_as_people_save_it_after_a_merge_and_with_new_references(allotd):
    sheet = "Disk in March\n\nProject;Used;Note\nphysics;1.200,5;x\nchemistry;30;\nTotal;1.230,5;\n"
    command = "charge import - --resource storage --from 2026-03-01 --to 2026-03-31 --reason disk".split()
    assert "2 created" in allotd.cli(*command, stdin=sheet).stdout
    allotd.cli("account", "merge", "chemistry", "physics", "--reason", "one group")
    assert "0 created, 0 amended, 2 unchanged" in allotd.cli(*command, stdin=sheet).stdout
    named = "account,amount,reference\nphysics,1200.5,a\nphysics,30,b\n"
    assert "0 created, 2 amended" in allotd.cli(*command, stdin=named).stdout
    assert usage(allotd) == {("physics", "storage"): 1230.5}
    allotd.cli("audit")


def test_a_bad_sheet_loads_nothing(allotd):
    allotd.post("/v1/accounts/old/pools/storage/opening",
                {"amount": "0", "through": "2026-03-10", "reason": "r"})
    allotd.put("/v1/accounts/old/members/gone", {"role": "member"})
    allotd.post("/v1/users/gone/erase", {"reason": "asked"})
    for row, status, cause in [
        ("Chemistry,storage,1,2026-03-01,2026-03-31,,", 400, "same resource, user and days in row 3"),
        ("biology,storage,1,2026-03-01,,,disk-march", 400, "also in row 2"),
        ("biology,storage,-1,2026-03-01,,,", 400, "0 or more"),
        ("biology,storage,1,2026-03-02,2026-03-01,,", 400, "before the first day"),
        ("biology,storage,1,2026-03-02,never,,", 400, "needs a date"),
        ("old,storage,1,2026-03-01,2026-03-31,,", 409, "opening balance"),
        ("biology,storage,1,2026-03-01,,gone,", 409, "erased"),
    ]:
        detail = load(allotd, SHEET + row, status=status)["detail"]
        assert "row 6" in detail and cause in detail
    assert not any(usage(allotd).values())


def test_the_dashboards_forms(allotd):
    run_browser_script(allotd, "charges.test.js",
                       ALLOT_SCENE=json.dumps({"tokens": {"admin": allotd.admin_token}}))
    assert usage(allotd) == {("<b>lab", "storage"): 62}


def test_a_statement_shows_a_range_as_one_line(allotd):
    load(allotd, SHEET)
    statement = allotd.get("/v1/accounts/physics/pools/storage/statement",
                           from_="2026-03-11", to="2026-03-31")
    assert [(line["day"], line["amount"], line["reason"]) for line in statement["lines"]
            if line["kind"] == "charge"] == [("2026-03-11", "-210", "meter")]


def test_a_large_sheet_waits_for_a_slow_database(allotd):
    """TCP ends a connection whose reader stays full, as while the server works on an earlier statement."""
    allotd.settings["database"] += "?tcp_user_timeout=500"
    allotd.restart()
    allotd.sql("create function pause() returns trigger language plpgsql as "
               "$$ begin perform pg_sleep(2); return new; end $$;"
               "create trigger pause before insert on manual_charges for each row "
               "when (new.reference = 'r0') execute function pause()")
    rows = "".join(f"physics,storage,1,2026-03-01,r{n}\n" for n in range(2000))
    assert load(allotd, "account,resource,amount,on,reference\n" + rows)["created"] == 2000
    allotd.sql("create unique index on manual_charges (ltrim(reference, 'x')) "
               "where reference like '%%r700'")
    allotd.post("/v1/charges/import", "account,resource,amount,on,reference\n" + rows.replace(",r", ",xr"),
                reason="meter", status=409)
    assert usage(allotd) == {("physics", "storage"): 2000}


def test_a_forecast_counts_a_range_that_has_begun_once(start_allotd, tmp_path):
    def day(count):
        return str(midnight.eve + timedelta(count))

    midnight = Midnight(tmp_path)
    allotd = start_allotd(currency="EUR", **midnight.settings)
    disk = {"amount": "200", "from": day(-99), "to": day(100), "reason": "disk"}
    allotd.grant("physics", 210, "storage", starts=day(-99), ends=day(100))
    allotd.post(CHARGES, disk)
    assert allotd.pool("physics", "storage")["runs_out_on"] is None
    # 80 are then left, and each day takes 1 for the disk and 1 at the recent rate.
    allotd.post(CHARGES, {"amount": "30", "on": day(-3), "reason": "scratch"})
    assert allotd.pool("physics", "storage")["runs_out_on"] == day(40)
    days = allotd.get("/v1/accounts/physics/pools/storage/forecast")["days"]
    assert {one["day"]: one["remaining"] for one in days}[day(10)] == "60"

    allotd.post("/v1/prices", {"list": "industry", "resource": "storage", "price": "1", "from": day(-99),
                               "reason": "rates"})
    allotd.post("/v1/accounts/acme/pools/storage/charges", disk)
    allotd.patch("/v1/accounts/acme", {"price_list": "industry", "billed_from": day(-99)})
    month_days = calendar.monthrange(midnight.eve.year, midnight.eve.month)[1]
    assert allotd.get("/v1/accounts/acme/bill")["forecast"] == f"{month_days}.00"
