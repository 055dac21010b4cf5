"""Customers whose months are closed one by one, and the check that each charge is on one invoice."""
import collections
import random
from datetime import date
from decimal import Decimal

CUSTOMERS = ("acme", "globex", "initech")
FIRST_YEAR = 2000
PRICE = Decimal("0.25")


def first_day(month):
    """Of a month that is counted from FIRST_YEAR."""
    return date(FIRST_YEAR + month // 12, month % 12 + 1, 1)


class Customers:
    def __init__(self, centre):
        self.client = centre.client
        self.month, self.invoices, self.owed = 0, [], collections.Counter()
        self.client.post("/v1/prices", {"list": "industry", "resource": "cpu", "price": str(PRICE),
                                        "from": str(first_day(0)), "reason": "rates"})
        for account in CUSTOMERS:
            self.client.post("/v1/accounts", {"account": account})
            self.client.patch(f"/v1/accounts/{account}",
                              {"price_list": "industry", "billed_from": str(first_day(0))})

    def close_month(self, chance):
        """After a charge in this month, and one in any month so far."""
        if first_day(self.month).year == date.today().year - 1:
            return
        for month in self.month, chance.randint(0, self.month):
            account, hours = chance.choice(CUSTOMERS), chance.randint(1, 100)
            self.client.post(f"/v1/accounts/{account}/pools/cpu/charges",
                             {"amount": str(hours), "on": str(first_day(month)), "reason": "storage"})
            self.owed[account] += hours * PRICE
        body = {"month": f"{first_day(self.month):%Y-%m}", "reason": "monthly"}
        closing = self.client.request("POST", "/v1/closings", json=body).json()
        if closing.get("code") == "cluster_behind":  # before its first poll
            return
        totals = {invoice["account"]: Decimal(invoice["total"]) for invoice in closing.get("invoices", [])}
        assert totals == self.owed, f"{dict(self.owed)} is owed, but the closing gave {closing}"
        self.invoices += closing["invoices"]
        self.owed.clear()
        self.month += 1

    def check(self):
        self.close_month(random.Random(0))
        assert self.month > 0, "no month was closed"
        assert len(self.client.items("/v1/closings")) == self.month
        assert self.client.items("/v1/invoices") == self.invoices, "an invoice has changed, or is lost"
        assert [invoice["number"] for invoice in self.invoices] == list(range(1, len(self.invoices) + 1))
