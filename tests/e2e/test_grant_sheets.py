"""Loading and renewing committees' sheets."""
import contextlib
from concurrent.futures import ThreadPoolExecutor

import psycopg2
import pytest

from rig import Job, eventually

HEADER = "account,resource,amount,starts,ends,reference\n"
YEAR = "2026-01-01,2099-12-31"
WHY = {"reason": "test"}


def load(allotd, *rows, header=HEADER, **options):
    return allotd.post("/v1/grants/import", header + "\n".join(rows), reason="round", **options)


def outcomes(reply):
    return {name: reply[name] for name in ("created", "amended", "unchanged", "left_revoked") if reply[name]}


def amounts(allotd):
    return [(grant["account"], grant["amount"]) for grant in allotd.items("/v1/grants")]


def test_a_sheet_as_a_spreadsheet_saves_it(allotd, tmp_path):
    sheet = tmp_path / "awards.csv"
    sheet.write_text("Awards 2027;;\r\n\r\nProject;PI;Resource;Hours;Core-years;Start date;End date\r\n"
                     "physics;Ångström;CPU;1.500,5;;01.04.2027;31.03.2028\r\n"
                     "chemistry;;cpu;;0,5;01.04.2027;31.03.2028\r\n", encoding="utf-8-sig")
    preview = allotd.cli("grant", "import", sheet, "--reason=round", "--dry-run")
    assert "5,892.5 cpu in all" in preview.stdout and "not read: PI" in preview.stdout
    assert "new accounts: physics, chemistry" in preview.stderr and amounts(allotd) == []
    assert "2 created" in allotd.cli("grant", "import", sheet, "--reason=round").stdout
    assert amounts(allotd) == [("physics", "1500.5"), ("chemistry", "4392")]
    again = allotd.cli("grant", "import", sheet, "--reason=round", "--json").json()
    assert (outcomes(again), again["entry"]) == ({"unchanged": 2}, None)


def test_a_resource_is_one_in_every_spelling(allotd):
    spellings = ["\u00c9nergie", "e\u0301nergie", "\uff23\uff30\uff35"]
    reply = load(allotd, *(f"a{n},{name},{n + 1},{YEAR}," for n, name in enumerate(spellings)))
    assert reply["totals"] == [{"resource": "\u00e9nergie", "amount": "3"},
                               {"resource": "cpu", "amount": "3"}]
    for name in spellings[:2]:
        assert allotd.pool("a1", name)["granted"] == "2"
        assert [pool["account"] for pool in allotd.items("/v1/pools", resource=name)] == ["a0", "a1"]


def test_a_grant_made_before_its_tariff_pays_for_its_runs(allotd):
    allotd.grant("physics", 10, "RGU")
    allotd.clusters["rig"]["tariff"] = 'resource RGU "hours" charge RGU = cpus * hours'
    allotd.restart().upload(Job(cpus=4))
    pools = allotd.items("/v1/accounts/physics/pools")
    assert [(pool["resource"], pool["remaining"]) for pool in pools] == [("rgu", "6")]


def test_a_grant_that_no_job_would_pay_from_is_refused(start_allotd):
    by_name = 'resource cpu "h" bill to strip_suffix(account, "_cpu") charge cpu = hours'
    by_partition = 'resource gpu "h" bill to if(partition == "own", account, "all") charge gpu = hours'
    allotd = start_allotd(clusters={"rig": {"tariff": by_name}, "big": {"tariff": by_partition}})
    body = {"amount": 1, "starts": "2026-01-01", "ends": None, **WHY}
    for refusal in (allotd.post("/v1/accounts/def-ada_cpu/pools/cpu/grants", body, status=400),
                    load(allotd, f"def-bo,cpu,1,{YEAR},", f"def-ada_cpu,cpu,1,{YEAR},", status=400)):
        assert refusal["code"] == "billed_elsewhere" and 'billed to "def-ada"' in refusal["detail"]
    load(allotd, f"def-ada,cpu,1,{YEAR},", f"lab_cpu,gpu,2,{YEAR},")
    assert amounts(allotd) == [("def-ada", "1"), ("lab_cpu", "2")]


def test_a_grant_may_race_the_sync_that_makes_its_account(allotd):
    """The sync commits after the grant has looked for the account and found none."""
    with contextlib.closing(psycopg2.connect(allotd.postgres.url(allotd.database))) as sync:
        sync.cursor().execute("""
            WITH a AS (INSERT INTO accounts (name) VALUES ('p632') RETURNING id),
                u AS (INSERT INTO users (name) VALUES ('ada') RETURNING id),
                n AS (INSERT INTO account_names SELECT 'p632', id, 'p632' FROM a)
            INSERT INTO associations SELECT u.id, c.id, 'p632', a.id, true, '{}' FROM a, u, clusters c""")
        with ThreadPoolExecutor(1) as thread:
            granting = thread.submit(allotd.grant, "p632", 5)
            eventually(lambda: allotd.sql("SELECT 1 FROM pg_stat_activity WHERE wait_event_type = 'Lock' "
                                          "AND datname = current_database()"))
            sync.commit()
    assert granting.result()["amount"] == "5"


def test_only_the_first_new_accounts_are_named(allotd):
    allotd.grant("old", 1)
    names = ["Old", *"zyxwvutsrqpo"]
    rows = [f"{name},{resource},1,{YEAR}," for resource in ("cpu", "gpu") for name in names]
    assert [notice["detail"] for notice in load(allotd, *rows)["notices"]] == [
        "new accounts: z, y, x, w, v, u, t, s, r, q and 2 more"]


def test_a_corrected_sheet_amends_and_can_be_undone(allotd):
    allotd.grant("c", 1, carry_debt=True)
    first = load(allotd, f"a,cpu,10,{YEAR},R1", f"b,cpu,20,{YEAR},")
    second = load(allotd, "z,cpu,11,2026-02-01,2099-12-31,R1", f"B,cpu,21,{YEAR},R2", f"c,cpu,31,{YEAR},")
    assert outcomes(second) == {"amended": 3}
    assert amounts(allotd) == [("c", "31"), ("z", "11"), ("b", "21")]
    assert allotd.items("/v1/grants", account="c")[0]["carry_debt"]
    allotd.post(f"/v1/entries/{first['entry']}/undo", WHY, status=409)
    allotd.post(f"/v1/entries/{second['entry']}/undo", WHY)
    assert amounts(allotd) == [("c", "1"), ("a", "10"), ("b", "20")]
    allotd.post(f"/v1/entries/{first['entry']}/undo", WHY)
    assert outcomes(load(allotd, f"a,cpu,10,{YEAR},R1", f"b,cpu,20,{YEAR},")) == {"created": 2}


def test_a_grant_that_a_later_sheet_moved_has_changed(allotd):
    first, second, third = (load(allotd, f"{account},cpu,10,{YEAR},R1") for account in "abc")
    assert allotd.post(f"/v1/entries/{second['entry']}/undo", WHY, status=409)["code"] == "changed_since"
    for sheet in third, second, first:
        allotd.post(f"/v1/entries/{sheet['entry']}/undo", WHY)
    assert amounts(allotd) == []


def test_sheets_that_race_for_a_grant_leave_it_in_one_balance(allotd):
    def take(account):
        return allotd.request("POST", "/v1/grants/import?reason=r",
                              data=f"{HEADER}{account},cpu,10,{YEAR},R1").status_code

    assert take("a") == 200
    with ThreadPoolExecutor(4) as threads:
        for _ in range(10):
            assert set(threads.map(take, "abcd")) - {412} == {200}
            assert sum(int(pool["granted"]) for pool in allotd.items("/v1/pools")) == 10


def test_loading_again_gives_back_nothing_that_was_moved_or_revoked(allotd):
    rows = f"a,cpu,100,{YEAR},", f"b,cpu,100,{YEAR},", f"c,cpu,100,{YEAR},"
    revoked = load(allotd, *rows)["rows"][2]["grant"]
    allotd.post("/v1/transfers",
                {"from_account": "a", "to_account": "b", "resource": "cpu", "amount": 40, **WHY})
    allotd.post(f"/v1/grants/{revoked['id']}/revoke", WHY)
    assert outcomes(load(allotd, *rows)) == {"unchanged": 2, "left_revoked": 1}
    assert load(allotd, f"a,cpu,30,{YEAR},", status=409)["code"] == "already_transferred"
    load(allotd, f"a,cpu,150,{YEAR},")
    assert amounts(allotd) == [("a", "110"), ("b", "100"), ("b", "40")]


def test_the_exported_list_of_grants_loads_with_no_change(allotd):
    def transfer(grant, amount):
        body = {"grant": grant["id"], "to_account": "b", "amount": amount, **WHY}
        return allotd.post("/v1/transfers", body)

    def export(**query):
        return allotd.get("/v1/grants", format="csv", **query)

    endless = allotd.grant("a", 1000)
    allotd.grant("a", 50)
    allotd.grant("b", "1.125", ends="2035-12-31", slices={"every": "month", "carry": 2}, carry_debt=True)
    rate = allotd.post("/v1/accounts/c/pools/cpu/grants",
                       {"rate": 2, "starts": "2026-01-01", "ends": "2099-12-31", **WHY})
    allotd.post(f"/v1/grants/{allotd.grant('d', 7, reference='R')['id']}/revoke", WHY)
    seconds = allotd.grant("d", 1, reference="R")
    allotd.upload(Job("d", hours=4 / 3600))
    before_transfers = export()
    moved = transfer(endless, 400)
    for grant, amount in (rate, 10), (rate, 10), (seconds, "0.998889"):
        transfer(grant, amount)
    sheets = [before_transfers, export(), export(account="a"), export(include_revoked=True)]
    for undo in None, moved:
        if undo:
            allotd.post(f"/v1/entries/{undo['entry']}/undo", WHY)
        for sheet in sheets:
            reply = load(allotd, sheet, header="")
            assert (reply["entry"], reply["ignored_columns"]) == (None, [])
    edited = sheets[2].replace(",600,", ",700,")
    assert outcomes(load(allotd, edited, header="")) == {"amended": 1, "unchanged": 1}
    assert amounts(allotd)[0] == ("a", "1100")
    copy = sheets[2].replace('"a"', '"e"', 1)
    assert "part of a transfer" in load(allotd, copy, header="", status=400)["detail"]


def test_a_committees_own_id_and_source_columns_are_not_read(allotd):
    reply = load(allotd, f"P-7,a,cpu,1,{YEAR},ministry",
                 header="ID,account,resource,amount,starts,ends,Source\n")
    assert (outcomes(reply), reply["ignored_columns"]) == ({"created": 1}, ["ID", "Source"])


@pytest.fixture(scope="module")
def stocked(start_module_allotd):
    allotd = start_module_allotd()
    allotd.grant("twice", 1)
    allotd.grant("twice", 2)
    allotd.grant("old", 3, starts="2025-01-01", ends="2025-12-31", reference="R0")
    return allotd


@pytest.mark.parametrize("row, status, cause", [
    (f"b,cpu,-1,{YEAR},", 400, "row 3: amount is -1"),
    (f'b,cpu,"1,500",{YEAR},', 400, 'row 3: amount "1,500" is ambiguous'),
    ("b,cpu,1,2026-02-01,2026-01-31,", 400, "row 3: ends (2026-01-31) is before"),
    (f"A,cpu,1,{YEAR},", 400, "row 3 has the account, resource and start of row 2"),
    (f"b,cpu,1,{YEAR},R1", 400, "is also in row 2"),
    (f"twice,cpu,1,{YEAR},", 409, "row 3 could mean grant"),
    (f"old,cpu,1,{YEAR},R0", 409, "shares no day"),
])
def test_one_bad_row_loads_nothing(stocked, row, status, cause):
    assert cause in load(stocked, f"a,cpu,10,{YEAR},R1", row, status=status)["detail"]
    assert len(amounts(stocked)) == 3
    stocked.pool("a", status=404)


def test_a_pool_cannot_be_crowded_with_slices(stocked):
    rows = [f"a,cpu,1,2026-01-01,2045-12-31,R{number + 1},month" for number in range(90)]
    assert load(stocked, *rows, header=HEADER[:-1] + ",slices\n", status=413)["code"] == "too_many_grants"


def test_thousands_of_rows(allotd):
    rows = [f"p{number},cpu,{number},{YEAR},R{number}" for number in range(3000)]
    assert load(allotd, *rows)["totals"] == [{"resource": "cpu", "amount": str(sum(range(3000)))}]
    assert outcomes(load(allotd, *rows[1:], f"p0,cpu,5,{YEAR},R0")) == {"amended": 1, "unchanged": 2999}
    assert allotd.pool("p2999")["granted"] == "2999"


def test_a_renewal_loads_as_next_years_grants(allotd):
    allotd.grant("=a", 1000, starts="2026-04-01", ends="2027-03-31", slices={"every": "quarter", "carry": 1})
    allotd.grant("=a", 50, starts="2026-06-10", ends="2027-03-31")
    allotd.post("/v1/accounts/b/pools/cpu/grants", {"rate": 10, "starts": "2026-04-01", **WHY})
    allotd.grant("endless", 5)
    draft = allotd.cli("grant", "renew", "--on=2026-12-01", "--percent=110").stdout
    assert "'=a" in draft
    allotd.upload(Job("b", hours=3, end="2026-03-01T12:00"), Job("b", hours=5, end="2026-05-01T12:00"))
    rows = allotd.items("/v1/grants/renewal", on="2026-12-01")
    assert [row["used_last_time"] for row in rows] == ["0", "5"]
    made = [row["grant"] for row in load(allotd, draft, header="")["rows"]]
    assert [(grant["account"], grant["amount"], grant["starts"], grant["ends"]) for grant in made] == [
        ("=a", "1100", "2027-04-01", "2028-03-31"), ("b", "96624", "2027-04-01", "2028-03-31")]
    assert made[0]["slices"] == {"every": "quarter", "carry": 1, "borrow": 0}
    assert allotd.items("/v1/grants/renewal", on="2026-12-01") == []
