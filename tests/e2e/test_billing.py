"""Prices, terms, closings and invoices. The default tariff charges a core for an hour as 1 cpu."""
import csv
import io
import json
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from decimal import Decimal

import psycopg2
import pytest

from rig import ROOT, Job, eventually
from rig.browser import run_browser_script
from rig.props import Hook, Midnight
from test_manual import run_examples

WHY = {"reason": "billing"}


@pytest.fixture
def allotd(start_allotd):
    return start_allotd(currency="EUR", invoice_sender="The HPC centre")


def price(allotd, amount, day="2026-01-01", resource="cpu", name="industry", **options):
    body = {"list": name, "resource": resource, "price": amount, "from": day, **WHY}
    return allotd.post("/v1/prices", body, **options)


def terms(allotd, account, status=None, **fields):
    return allotd.patch(f"/v1/accounts/{account}", fields, status=status)


def customer(allotd, account, day="2026-01-01", name="industry", **fields):
    allotd.post("/v1/accounts", {"account": account})
    return terms(allotd, account, price_list=name, billed_from=day, **fields)


def use(allotd, account, hours, day, user="ada", **fields):
    job = Job(account, user, cpus=hours, mem_gib=0.001, end=f"{day}T12:00", **fields)
    allotd.upload(job)
    return job


def charge(allotd, account, amount, day, resource="cpu"):
    return allotd.post(f"/v1/accounts/{account}/pools/{resource}/charges",
                       {"amount": str(amount), "on": str(day), **WHY})


def close(allotd, month, **options):
    return allotd.post("/v1/closings", {"month": month, **WHY}, **options)


def merge(allotd, gone, taker, **options):
    return allotd.post(f"/v1/accounts/{gone}/merge", {"to_account": taker, **WHY}, **options)


def lines(invoice):
    return [tuple(line[key] for key in ("kind", "month", "quantity", "price", "amount"))
            for line in invoice["lines"]]


def totals(closing):
    return {invoice["account"]: invoice["total"] for invoice in closing["invoices"]}


def differences(allotd):
    return [(found["kind"], found["subject"]) for found in allotd.post("/v1/audits")["differences"]]


def test_usage_beyond_the_allowance_is_billable_and_no_debt(allotd):
    price(allotd, "0.5")
    customer(allotd, "acme", "2026-01-10")
    allotd.grant("acme", 100, ends="2026-01-31")
    allotd.grant("acme", 100, starts="2026-02-01", ends="2026-02-28")
    use(allotd, "acme", 130, "2026-01-15")
    use(allotd, "acme", 40, "2026-02-15")
    use(allotd, "acme", 7, "2026-03-15")
    figures = ("state", "used", "remaining", "debt", "billable", "billable_in_month", "written_off",
               "unfunded")
    for day, expected in {"2026-01-31": ("billed", "100", "0", "0", "30", "30", "0", "0"),
                          "2026-02-28": ("active", "40", "60", "0", "30", "0", "0", "0"),
                          "2026-03-31": ("billed", "0", "0", "0", "37", "7", "0", "0")}.items():
        pool = allotd.pool("acme", on=day)
        assert tuple(pool[figure] for figure in figures) == expected
    now = allotd.pool("acme")
    assert (now["stop"], now["standing"], now["outlook"]["code"]) == (None, "billed", "billed")
    assert allotd.pool("acme", on="2026-02-28")["standing"] == "active"
    printed = " ".join(allotd.cli("balance", "acme").stdout.split())
    assert "acme cpu - 37.00 - billed" in printed and "USED is all its billable usage" in printed
    period = {"from_": "2026-01-01", "to": "2026-03-31"}
    statement = allotd.get("/v1/accounts/acme/pools/cpu/statement", **period)
    assert [(line["kind"], line["amount"]) for line in statement["lines"][3:]] == [
        ("usage", "-177"), ("billable", "37"), ("expired", "-60"), ("closing", None)]
    history = allotd.items("/v1/accounts/acme/pools/cpu/history", **period)
    assert {day["day"]: day["billable"] for day in history if day["billable"] != "0"} == {
        "2026-01-15": "30", "2026-03-15": "7"}


def test_debt_from_before_the_terms_and_an_opening_balance_are_never_billed(allotd):
    price(allotd, "1")
    customer(allotd, "indebted", "2026-01-20")
    allotd.grant("indebted", 10, ends="2026-12-31")
    use(allotd, "indebted", 25, "2026-01-19")
    use(allotd, "indebted", 4, "2026-01-20")
    customer(allotd, "moved")
    allotd.grant("moved", 100, ends="2026-12-31")
    allotd.post("/v1/accounts/moved/pools/cpu/opening", {"amount": "500", "through": "2026-01-10", **WHY})
    use(allotd, "moved", 900, "2026-01-10")
    use(allotd, "moved", 6, "2026-01-11")
    assert totals(close(allotd, "2026-01")) == {"indebted": "4.00", "moved": "6.00"}
    assert [allotd.pool(account, on="2026-01-31")["debt"] for account in ("indebted", "moved")] == ["15", "0"]


def test_a_correction_goes_into_the_next_invoice_and_names_its_month(allotd):
    price(allotd, "0.025")
    price(allotd, "0.03", "2026-02-15")
    customer(allotd, "acme", billing_code="PO-1")
    refunded = use(allotd, "acme", 1001, "2026-01-20")
    use(allotd, "acme", 200, "2026-02-14")
    use(allotd, "acme", 100, "2026-02-15")
    [first] = close(allotd, "2026-02", status=201)["invoices"]
    assert (first["number"], first["total"], first["billing_code"], first["sender"]) == (
        1, "33.03", "PO-1", "The HPC centre")
    assert lines(first) == [("usage", "2026-01", "1001", "0.025", "25.03"),
                            ("usage", "2026-02", "200", "0.025", "5.00"),
                            ("usage", "2026-02", "100", "0.03", "3.00")]
    line = first["lines"][0]
    [run] = allotd.items("/v1/runs", account="acme", resource=line["resource"],
                         from_=line["from"], to=line["to"])
    assert run["job"] == refunded.label

    allotd.post("/v1/refunds", {"run": run["id"], **WHY})
    assert price(allotd, "0.04", "2026-02-15")["notices"][0]["code"] == "month_closed"
    use(allotd, "acme", 10, "2026-03-02")
    terms(allotd, "acme", billing_code="PO-2")
    [second] = close(allotd, "2026-03")["invoices"]
    assert (second["number"], second["kind"], second["total"], second["billing_code"]) == (
        2, "credit_note", "-23.63", "PO-2")
    assert lines(second) == [("usage", "2026-03", "10", "0.04", "0.40"),
                             ("adjustment", "2026-01", "-1001", "0.025", "-25.03"),
                             ("adjustment", "2026-02", "-100", "0.03", "-3.00"),
                             ("adjustment", "2026-02", "100", "0.04", "4.00")]
    assert close(allotd, "2026-04")["invoices"] == []
    allotd.post("/v1/users/ada/erase", WHY)
    allotd.post("/v1/accounts/acme/rename", {"name": "acme-ltd"})
    assert allotd.items("/v1/invoices", account="acme-ltd") == [first, second]
    assert allotd.items("/v1/invoices", month="2026-03") == [second] == [allotd.get("/v1/invoices/2")]
    assert differences(allotd) == []


@pytest.mark.parametrize("currency, total", [("JPY", "1"), ("KWD", "1.235")])
def test_a_line_is_rounded_to_the_smallest_unit(start_allotd, currency, total):
    allotd = start_allotd(currency=currency)
    price(allotd, "0.000012345")
    customer(allotd, "acme")
    charge(allotd, "acme", 100_000, "2026-01-05")
    assert totals(close(allotd, "2026-01")) == {"acme": total}
    assert allotd.items("/v1/closings")[0]["total"] == total
    assert differences(allotd) == []
    allotd.stop()
    allotd.settings["currency"] = "EUR"
    assert f"has issued invoices in {currency}" in allotd.refusal()


def test_a_month_closes_once_in_order_and_with_every_price(allotd):
    price(allotd, "1", "2026-01-10")
    for account in "a", "b":
        customer(allotd, account)
    use(allotd, "a", 5, "2026-01-15")
    use(allotd, "b", 5, "2026-01-09")
    refusal = close(allotd, "2026-01", status=409)
    assert refusal["code"] == "missing_price"
    assert '"industry" has no price for it on 2026-01-01' in refusal["detail"]
    preview = allotd.get("/v1/closings/2026-01")
    assert (preview["total"], totals(preview)) == (None, {"a": "5.00", "b": None})
    assert [obstacle["code"] for obstacle in preview["obstacles"]] == ["missing_price"]
    assert allotd.get("/v1/accounts/b/bill", status=409)["code"] == "missing_price"
    assert eventually(lambda: allotd.items("/v1/events", kind="missing_price"))[0]["detail"]["account"] == "b"
    price(allotd, "0")
    assert close(allotd, "2026-01", dry_run=True)["invoice_count"] == 2
    preview = allotd.request("POST", "/v1/closings?dry_run=true", json={"month": "2026-01", **WHY})
    use(allotd, "b", 1, "2026-01-09")
    stale = close(allotd, "2026-01", headers={"Allot-Preview": preview.headers["Allot-Preview"]}, status=412)
    assert (stale["code"], allotd.items("/v1/invoices")) == ("preview_changed", [])
    with ThreadPoolExecutor(4) as threads:
        replies = list(threads.map(lambda _: close(allotd, "2026-01"), range(4)))
    assert sorted(reply["already_closed"] for reply in replies) == [False, True, True, True]
    issued = [(one["number"], one["total"]) for one in allotd.items("/v1/invoices")]
    assert issued == [(1, "5.00"), (2, "0.00")]
    assert len(allotd.items("/v1/entries", kind="closing")) == 1
    for month, code in {"2025-12": "out_of_order", "2026-03": "out_of_order",
                        "2199-12": "month_not_over"}.items():
        assert close(allotd, month, status=409)["code"] == code
    for month in "2026-13", "2026-2", "2026-02-01":
        assert close(allotd, month, status=400)["code"] == "bad_month"


def test_a_closing_of_over_20000_lines_is_answered_without_them(allotd):
    price(allotd, "1", "2001-01-01")
    accounts = [f"c{number:02}" for number in range(67)]
    for account in accounts:
        customer(allotd, account, "2001-01-01")
    allotd.sql("""insert into pool_months (account, resource, day, runs, charged, refunded)
                  select account, resource, month, 1, 3600000, 0
                  from pools, generate_series(date '2001-01-01', '2025-12-01', '1 month') month""")
    for answer in allotd.get("/v1/closings/2026-06"), close(allotd, "2026-06"):
        assert totals(answer) == dict.fromkeys(accounts, "300.00")
        assert not any("lines" in invoice for invoice in answer["invoices"])
    assert len(allotd.get("/v1/invoices/67")["lines"]) == 300


def test_what_is_unsettled_is_shown_and_a_cluster_that_is_behind_keeps_the_month_open(start_allotd):
    tariff = 'resource cpu "hours"\ncharge cpu = cpus * hours when qos != "odd"\n'
    allotd = start_allotd(currency="EUR", tariff=tariff,
                          clusters={"rig": {}, "broken": {"source": "sacct", "sacct": "false"}})
    price(allotd, "1")
    customer(allotd, "acme")
    for account, day in ("acme", "2026-01-05"), ("acme", "2026-02-05"), ("unbilled", "2026-01-05"):
        use(allotd, account, 1, day, qos="odd")
    allotd.sql("""insert into open_runs (cluster, job, key_time, digest, account, user_id, start_at, seconds,
                                         count, resources, amounts)
                  select c.id, 1, 1, 1, a.id, 0, extract(epoch from date '2026-01-31'), 60, 1, '{}', '{}'
                  from accounts a, clusters c where (a.name, c.name) = ('acme', 'rig')""")
    preview = allotd.get("/v1/closings/2026-01")
    assert preview["unsettled"] == {"held_runs": 1, "open_runs": 1, "unread_clusters": ["broken"]}
    assert close(allotd, "2026-01", status=409)["code"] == "cluster_behind" == preview["obstacles"][0]["code"]


def test_bad_prices_and_terms_are_refused(allotd, start_allotd):
    for amount in "-0.01", "0.0000000001", "1000000000", "free", "1,5", None:
        price(allotd, amount, status=400)
    assert price(allotd, 0.1)["price"] == "0.1"
    allotd.post("/v1/accounts", {"account": "acme"})
    for fields, code in [({"price_list": "industri"}, "unknown_price_list"),
                         ({"billed_from": "2026-01-01"}, "missing_field"),
                         ({"price_list": "industry", "billed_from": None}, "bad_field"),
                         ({"monthly_limit": "-1"}, "bad_amount"), ({"invoice_language": "xx"}, "bad_field")]:
        assert terms(allotd, "acme", 400, **fields)["code"] == code
    limited = allotd.token("admin", "limited", accounts=["acme"])
    allotd.patch("/v1/accounts/acme", {"price_list": "industry"}, token=limited, status=403)
    assert allotd.items("/v1/accounts/acme/terms") == []
    assert price(start_allotd(), "1", status=409)["code"] == "no_currency"
    assert "three capital letters" in start_allotd(start=False, currency="euro").refusal()


def test_terms_apply_from_their_own_day_and_can_be_undone(allotd):
    price(allotd, "1")
    mistake = price(allotd, "100")
    price(allotd, "10", name="gold")
    allotd.post(f"/v1/entries/{mistake['entry']}/undo", WHY)
    customer(allotd, "acme", billing_code="old")
    for day in "2026-01-02", "2026-01-10", "2026-01-20", "2026-01-25", "2026-02-02":
        use(allotd, "acme", 1, day)
    assert terms(allotd, "acme", billed_from="2026-01-05")["billed_from"] == "2026-01-05"
    terms(allotd, "acme", price_list="gold", billed_from="2026-01-20")
    terms(allotd, "acme", billing_code="new", billed_from="2026-02-01")
    ended = terms(allotd, "acme", price_list=None, billed_from="2026-01-25")
    assert (ended["price_list"], ended["billed_from"]) == (None, None)
    [invoice] = close(allotd, "2026-01")["invoices"]
    assert (invoice["total"], invoice["billing_code"]) == ("11.00", "old")
    assert terms(allotd, "acme", 409, billed_from="2026-01-15")["code"] == "already_billed"
    allotd.post(f"/v1/entries/{ended['entry']}/undo", WHY)
    [invoice] = close(allotd, "2026-02")["invoices"]
    assert (invoice["total"], invoice["billing_code"]) == ("20.00", "new")
    assert [(row["from"], row["price_list"]) for row in allotd.items("/v1/accounts/acme/terms")] == [
        ("2026-01-01", None), ("2026-01-05", "industry"), ("2026-01-20", "gold"), ("2026-02-01", "gold")]
    assert differences(allotd) == []


def test_after_a_merge_no_hour_is_billed_again(allotd):
    price(allotd, "1")
    for account, hours in ("a", 5), ("b", 7):
        entry = customer(allotd, account)["entry"]
        use(allotd, account, hours, "2026-01-15")
    issued = close(allotd, "2026-01")["invoices"]
    allotd.post("/v1/accounts", {"account": "successor"})
    allotd.put("/v1/accounts/successor/members/bo", {"role": "manager"})
    for gone, taker in ("a", "b"), ("b", "successor"):
        assert [notice["code"] for notice in merge(allotd, gone, taker)["notices"]] == ["terms_apply"]
    use(allotd, "a", 2, "2026-02-15")
    assert allotd.items("/v1/invoices", account="successor", token=allotd.token("user", user="bo")) == issued
    [invoice] = close(allotd, "2026-02")["invoices"]
    assert lines(invoice) == [("usage", "2026-02", "2", "1", "2.00")]
    allotd.post(f"/v1/entries/{entry}/undo", WHY)
    assert allotd.pool("successor")["billed"] is False
    assert totals(close(allotd, "2026-03")) == {"successor": "-14.00"}


def test_a_merge_changes_the_price_of_no_past_hour(allotd):
    price(allotd, "1")
    price(allotd, "10", name="gold")
    customer(allotd, "acme", "2026-02-01", includes_children=True)
    customer(allotd, "earlier")
    customer(allotd, "dearer", "2026-02-01", name="gold")
    allotd.post("/v1/accounts", {"account": "team", "parent": "acme"})
    for account, hours, month in [("acme", 1, 2), ("academic", 20, 2), ("earlier", 300, 1), ("dearer", 4, 2),
                                  ("team", 5000, 2), ("ended", 60, 1)]:
        use(allotd, account, hours, f"2026-0{month}-15")
    assert totals(close(allotd, "2026-02")) == {"acme": "5001.00", "earlier": "300.00", "dearer": "40.00"}
    for gone, taker, month in [("academic", "acme", 2), ("acme", "academic", 2), ("academic", "team", 2),
                               ("team", "academic", 2), ("earlier", "acme", 1), ("dearer", "acme", 2)]:
        refusal = merge(allotd, gone, taker, status=409)
        assert (refusal["code"], f"in 2026-0{month}" in refusal["detail"]) == ("terms_differ", True)
    merge(allotd, "team", "acme")
    merge(allotd, "ended", "acme")
    assert totals(close(allotd, "2026-03")) == {}
    terms(allotd, "academic", price_list="industry", billed_from="2026-02-01")
    merge(allotd, "academic", "acme")
    assert totals(close(allotd, "2026-04")) == {"acme": "20.00"}


def test_a_merge_puts_no_customer_inside_a_branch(allotd):
    price(allotd, "1")
    allotd.post("/v1/accounts", {"account": "faculty", "includes_children": True})
    allotd.post("/v1/accounts", {"account": "institute"})
    customer(allotd, "spin-off", parent="institute")
    assert merge(allotd, "institute", "faculty", status=409)["code"] == "inside_branch"


def test_a_change_of_the_tree_says_when_it_bills_past_usage(allotd):
    def notices(account, **fields):
        return [notice["code"] for notice in allotd.patch(f"/v1/accounts/{account}", fields)["notices"]]

    price(allotd, "1")
    customer(allotd, "acme", includes_children=True)
    for account, hours in ("old", 1), ("typo", 20):
        use(allotd, account, hours, "2026-01-15")
    assert notices("old", parent="acme", parent_from="2026-01-16") == []
    assert notices("typo", parent="acme") == ["terms_apply"]
    assert totals(close(allotd, "2026-01")) == {"acme": "20.00"}
    assert notices("acme", includes_children=False) == ["terms_apply"]


def test_the_top_of_a_branch_pays_for_all_of_it_and_a_budget_is_no_allowance(allotd):
    price(allotd, "1")
    customer(allotd, "firm", includes_children=True)
    for team in "alpha", "beta":
        allotd.post("/v1/accounts", {"account": team, "parent": "firm"})
    allotd.grant("firm", 10, ends="2026-01-31")
    allotd.grant("alpha", 1000)
    for account, hours in ("firm", 1), ("alpha", 20), ("beta", 300):
        use(allotd, account, hours, "2026-01-15")
    assert terms(allotd, "alpha", 409, price_list="industry")["code"] == "inside_branch"
    customer(allotd, "outsider")
    assert terms(allotd, "outsider", 409, parent="firm")["code"] == "inside_branch"
    assert totals(close(allotd, "2026-01")) == {"firm": "311.00"}
    assert (allotd.pool("beta")["stop"], allotd.pool("beta")["unfunded"]) == (None, "0")
    terms(allotd, "firm", monthly_limit="0")
    assert allotd.pool("beta")["stop"]["cause"] == "monthly_limit"


def test_the_accounts_of_a_branch_follow_the_terms_of_its_top_at_once(allotd):
    def states(account):
        return {pool["resource"]: pool["stop"]["cause"] if pool["stop"] else pool["state"]
                for pool in allotd.items(f"/v1/accounts/{account}/pools")}

    price(allotd, "1")
    allotd.post("/v1/accounts", {"account": "firm", "includes_children": True})
    for team in "busy", "idle":
        allotd.post("/v1/accounts", {"account": team, "parent": "firm"})
    use(allotd, "busy", 5, "2026-01-15")
    assert (states("busy"), states("idle")) == ({"cpu": "unfunded"}, {})
    entry = terms(allotd, "firm", price_list="industry", billed_from="2026-01-01")["entry"]
    assert states("busy") == states("idle") == {"cpu": "active"}
    price(allotd, "1", resource="gpu")
    allotd.post("/v1/accounts", {"account": "new", "parent": "firm"})
    assert states("busy") == states("new") == {"cpu": "active", "gpu": "active"}
    terms(allotd, "firm", monthly_limit="0")
    assert states("idle")["cpu"] == "monthly_limit"
    allotd.post(f"/v1/entries/{entry}/undo", WHY)
    assert allotd.pool("busy")["unfunded"] == "5"


def test_nobody_sees_the_prices_of_another(allotd):
    price(allotd, "0.777")
    price(allotd, "2", name="gold")
    customer(allotd, "secret", billing_code="PO-SECRET", includes_children=True)
    allotd.post("/v1/accounts", {"account": "team", "parent": "secret"})
    customer(allotd, "own", name="gold")
    for account in "team", "own":
        allotd.put(f"/v1/accounts/{account}/members/bo", {"role": "manager"})
        use(allotd, account, 1000, "2026-01-15", user="bo")
    numbers = {invoice["account"]: invoice["number"] for invoice in close(allotd, "2026-01")["invoices"]}
    for token in allotd.token("user", user="bo"), allotd.token("admin", "limited", accounts=["own", "team"]):
        assert [one["total"] for one in allotd.items("/v1/invoices", token=token)] == ["2000.00"]
        for path in f"invoices/{numbers['secret']}", "accounts/secret/bill", "accounts/secret/terms":
            allotd.get(f"/v1/{path}", token=token, status=404)
        for path in "prices", "closings", "closings/2026-01", "closings/2026-01/sheet":
            allotd.get(f"/v1/{path}", token=token, status=403)
        for path in ("entries", "events", "accounts", "pools", "invoices?account=secret",
                     "accounts/team/bill", "accounts/team/terms"):
            text = allotd.request("GET", f"/v1/{path}", token).text
            assert [word for word in ("0.777", "777.00", "industry", "PO-SECRET") if word in text] == [], path


def test_the_manuals_commands(allotd, tmp_path):
    use(allotd, "acme", 1000, "2026-03-15")
    run_examples(allotd, (ROOT / "docs/billing.md").read_text().split("\n## Reservations")[0], tmp_path)
    assert "25.00" in (tmp_path / "invoices-2026-03.csv").read_text()
    shown = allotd.cli("invoice", 1).stdout
    assert "Invoice 1, for 2026-03: 25.00 EUR" in shown and "PO-4711" in shown


def test_the_database_refuses_to_edit_an_invoice_and_the_audit_sees_a_forced_edit(allotd):
    entry = price(allotd, "1")["entry"]
    for account in "a", "b", "c":
        customer(allotd, account)
        use(allotd, account, 5, "2026-01-15")
    close(allotd, "2026-01")
    edits = [f"{verb} {table}" for verb in ("delete from", "truncate")
             for table in ("closings", "invoices", "invoice_lines")]
    for edit in [*edits, "update invoices set total = 0", "update invoice_lines set amount = 0",
                 "set allot.erasing = on; update invoices set title = ''",
                 "insert into invoices values (4, '2026-01-01', 99, 'x', null, null, 'en', 1)",
                 """insert into invoice_lines select invoice, 2, kind, first_day, last_day, resource,
                        resource_name, unit, used, quantity, price, amount from invoice_lines"""]:
        with pytest.raises(psycopg2.Error, match="never edited"):
            allotd.sql(edit)
    assert differences(allotd) == []
    force = "set session_replication_role = replica; "
    allotd.sql(force + "update invoices set billing_code = 'other' where number = 1")
    assert differences(allotd) == [("closing", "2026-01")]
    allotd.sql(force + """update invoice_lines set amount = 499 where invoice = 1;
                          update prices set price = 2;
                          delete from invoices where number = 2;
                          delete from invoice_lines where invoice = 2""")
    assert set(differences(allotd)) == {
        ("closing", "2026-01"), ("price", f"entry {entry}"), ("invoice", "invoice 1, total"),
        ("invoice", "invoice 1, line 1"), ("invoice", "invoice 3")}


def test_finance_gets_one_row_for_each_billing_code(allotd):
    price(allotd, "0.25")
    codes = {"a": "0042", "b": "0042", "c": "=cmd|' /C calc'!A0", "d": 'Génie; "A", 1', "e": None,
             "f": "4711", "g": "12-03", "h": "1E5"}
    for account, code in codes.items():
        customer(allotd, account, billing_code=code)
        charge(allotd, account, 4001, "2026-01-15")
    assert allotd.get("/v1/closings/2026-01/sheet", status=404)["code"] == "unknown_closing"
    close(allotd, "2026-01")
    for decimal, separator, mark in ("point", ",", "."), ("comma", ";", ","):
        text = allotd.get("/v1/closings/2026-01/sheet", decimal=decimal)
        assert text[0] == "\ufeff"
        rows = csv.DictReader(io.StringIO(text[1:]), delimiter=separator)
        one = f"1000{mark}25"
        assert [(row["billing_code"], row["accounts"], row["total"]) for row in rows] == [
            ('="0042"', "a b", f"2000{mark}50"), ('="12-03"', "g", one), ('="1E5"', "h", one),
            ("4711", "f", one), ("'" + codes["c"], "c", one), (codes["d"], "d", one), ("", "e", one)]
    rows = list(csv.DictReader(io.StringIO(allotd.get("/v1/invoices", month="2026-01", format="csv"))))
    assert rows[0]["billing_code"] == "0042"
    assert sum(Decimal(row["amount"]) for row in rows) == Decimal("8002")


def test_a_monthly_limit_warns_and_then_stops(start_allotd, tmp_path):
    hook, midnight = Hook(tmp_path), Midnight(tmp_path)
    allotd = start_allotd(currency="EUR", clusters={"rig": hook.settings},
                          more="[alerts]\ncheck_seconds = 1\n", **midnight.settings)
    today = midnight.eve
    price(allotd, "2")
    price(allotd, "10", resource="disk")
    customer(allotd, "acme", monthly_limit="100")
    quote = allotd.post("/v1/quotes", {"cluster": "rig", "account": "acme", "cpus": 4, "limit_hours": 1})
    assert (quote["allowed"], quote["reasons"], quote["charges"][0]["left_after"]) == (True, [], None)
    charge(allotd, "acme", 1000, "2026-01-05")
    charge(allotd, "acme", 30, today)
    charge(allotd, "acme", "2.5", today, "disk")

    def warnings():
        events = allotd.items("/v1/events", kind="monthly_limit")
        return sorted(event["detail"]["percent"] for event in events)

    eventually(lambda: warnings() == [80])
    assert allotd.pool("acme")["stop"] is None
    days_left = ((today.replace(day=28) + timedelta(4)).replace(day=1) - today).days - 1
    bill = allotd.get("/v1/accounts/acme/bill")
    assert (bill["so_far"], bill["uninvoiced"], bill["monthly_limit"]) == ("85.00", "2085.00", "100")
    # An old pool's rate is the mean of 30 days, and a new one's of 7.
    assert abs(float(bill["forecast"]) - (85 + days_left * (60 / 30 + 25 / 7))) < 0.011
    charge(allotd, "acme", "7.5", today)
    assert allotd.pool("acme")["stop"]["cause"] == "monthly_limit"
    eventually(lambda: warnings() == [80, 100] and allotd.pool("acme")["stop"]["in_force"])
    terms(allotd, "acme", monthly_limit="1000")
    assert allotd.pool("acme")["stop"] is None
    assert [told["state"] for told in hook.await_told(2)] == ["stopped", "running"]


def test_months_close_by_themselves_on_the_set_day(start_allotd, tmp_path):
    midnight = Midnight(tmp_path)
    allotd = start_allotd(currency="EUR", more="[alerts]\ncheck_seconds = 1\n", **midnight.settings)
    months = [midnight.eve.replace(day=1)]
    for _ in range(3):
        months.insert(0, (months[0] - timedelta(1)).replace(day=1))
    names = [f"{month:%Y-%m}" for month in months]
    price(allotd, "1")
    customer(allotd, "acme")
    for month in months:
        charge(allotd, "acme", 3, month)
    charge(allotd, "acme", 1, months[2], "disk")
    close(allotd, names[0])
    allotd.settings["close_on_day"] = 1
    allotd.restart()
    [failure] = eventually(lambda: allotd.items("/v1/events", kind="closing_failed"))
    assert failure["detail"] == {"month": names[2], "code": "missing_price"}
    price(allotd, "1", resource="disk")
    allotd.restart()
    eventually(lambda: len(allotd.items("/v1/events", kind="month_closed")) == 2)
    assert [(one["month"], one["total"]) for one in allotd.items("/v1/invoices")] == list(
        zip(names, ["3.00", "3.00", "4.00"]))
    assert allotd.sql("select first_unclosed_day()") == [(months[3],)]


def test_the_dashboard_from_a_price_to_a_printed_invoice(allotd):
    allotd.grant("acme", 100, ends="2026-01-31")
    allotd.put("/v1/accounts/acme/members/ada", {"role": "member"})
    use(allotd, "acme", 100_100, "2026-01-15", name="january-job")
    use(allotd, "acme", 80, "2026-02-15")
    tokens = {"admin": allotd.admin_token, "ada": allotd.token("user", user="ada")}
    run_browser_script(allotd, "billing.test.js", ALLOT_SCENE=json.dumps({"tokens": tokens}))
