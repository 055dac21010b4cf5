"""Random acts and closings, against a simple model of what is billable. ALLOT_SEEDS=1-50 tries more."""
import collections
import copy
from datetime import date
from fractions import Fraction

import pytest

from rig.acts import DAEMON_OPTIONS, TOLERANCE, Act, Admin, seeds
from rig.model import DAY, FIRST_TARIFF
from test_tree_model import Admin as TreeAdmin

LISTS, RESOURCES = ("industry", "partners"), ("cpu", "gpu")
LONG_AGO = date(2000, 1, 1)
MONTHS = 12
CENT = Fraction(1, 100)


def openings_by_day(model, pool):
    """Its own opening balance, and those of the accounts below it."""
    days = collections.Counter()
    for account, resource in list(model.openings):
        if resource == pool[1] and (opening := model.opening_of((account, resource))):
            days[opening[0]] += opening[1] * (pool[0] in (account, *model.above(account, opening[0])))
    return days


def billable_by_day(model, pool):
    """Each day takes what it can from the grants that end first. The rest is billable, but no opening."""
    pieces = sorted((piece for grant in model.grants_of(pool) for piece in grant.cut_pieces()),
                    key=lambda piece: (piece.ends, piece.starts, piece.grant.id))
    openings = openings_by_day(model, pool)
    for day, owed in sorted(model.usage()[pool].items()):
        for piece in pieces:
            if piece.starts <= day <= piece.ends:
                paid = min(piece.left, owed)
                piece.left -= paid
                owed -= paid
        yield day, max(owed - openings[day], 0)


def month_ends(today, count):
    ends = [today.replace(day=1) - DAY]
    while len(ends) < count:
        ends.insert(0, ends[0].replace(day=1) - DAY)
    return ends


def in_force(changes, day):
    """Of (first day, value), in the order in which they were made."""
    begun = [change for change in changes.values() if change[0] <= day]
    return sorted(begun, key=lambda change: change[0])[-1][1]


class BillingAdmin(Admin):
    """Every account is a customer, and the history is four times as long, so that it has a year to close."""

    ON_GRANTS = ("grant", "amend", "revoke", "sheet", "transfer", "charge", "opening", "rename", "price",
                 "terms")

    def __init__(self, daemon, seed):
        super().__init__(daemon, seed)
        self.prices, self.lists = collections.defaultdict(dict), collections.defaultdict(dict)
        self.invoices = []
        self.perform([self.price((name, resource), LONG_AGO) for name in LISTS for resource in RESOURCES])
        self.enrol()

    def day(self, first=-120, last=0):
        return super().day(4 * first, last if last >= -1 else 4 * last)

    def enrol(self):
        for account in self.accounts:
            if not self.lists[account]:
                self.perform([self.terms(account, LONG_AGO)])

    def prepare_merge(self, gone, taker):
        super().prepare_merge(gone, taker)
        for day in sorted({day for account in (gone, taker) for day, _ in self.lists[account].values()}):
            self.perform([self.terms(gone, day, in_force(self.lists[taker], day))])

    def regroup(self):
        super().regroup()
        self.enrol()

    @staticmethod
    def note(changes, day, value):
        def apply(reply):
            changes[reply["entry"]] = day, value
            return None if day == LONG_AGO else lambda: changes.pop(reply["entry"])

        return apply

    def price(self, key=None, day=None):
        name, resource = key or (self.chance.choice(LISTS), self.chance.choice(RESOURCES))
        day, price = day or self.day(), self.chance.choice(("0", "0.0125", "0.333333333", "7"))
        body = {"list": name, "resource": resource, "price": price, "from": str(day), "reason": "rates"}
        return Act("price", "/v1/prices", body, self.note(self.prices[name, resource], day, Fraction(price)))

    def terms(self, account=None, day=None, name=None):
        account, day = account or self.chance.choice(self.accounts), day or self.day()
        name = name or self.chance.choice(LISTS)
        return Act("terms", f"/v1/accounts/{self.name(account)}",
                   {"price_list": name, "billed_from": str(day)},
                   self.note(self.lists[account], day, name), method="PATCH")

    def close(self, month):
        return Act("close", "/v1/closings", {"month": f"{month:%Y-%m}", "reason": "monthly"},
                   lambda reply: self.invoices.extend(reply["invoices"]))

    def billable(self, through):
        """Quantities by customer, month, resource and price."""
        parts = collections.Counter()
        for account, resource in self.model.usage():
            for day, quantity in billable_by_day(self.model, (account, resource)):
                if day <= through:
                    price = in_force(self.prices[in_force(self.lists[account], day), resource], day)
                    parts[account, f"{day:%Y-%m}", resource, price] += quantity
        return parts

    def check_unchanged(self):
        assert self.daemon.items("/v1/invoices") == self.invoices
        assert [invoice["number"] for invoice in self.invoices] == list(range(1, len(self.invoices) + 1))

    def check_sums(self, through):
        unbilled, owed, lines = self.billable(through), collections.Counter(), collections.Counter()
        for (account, _, _, price), quantity in unbilled.items():
            owed[account] += quantity * price
        for invoice in self.invoices:
            account = self.model.home(invoice["account"])
            owed[account] -= Fraction(invoice["total"])
            lines[account] += len(invoice["lines"])
            for line in invoice["lines"]:
                part = account, line["month"], line["resource"], Fraction(line["price"])
                unbilled[part] -= Fraction(line["quantity"])
        assert {part: float(left) for part, left in unbilled.items() if abs(left) > TOLERANCE} == {}
        for account, left in owed.items():
            assert abs(left) <= CENT * max(lines[account], 1), account


@pytest.mark.parametrize("seed", seeds("1"))
def test_invoices_never_change_and_add_up_to_what_is_billable(start_allotd, seed):
    admin = BillingAdmin(start_allotd(currency="EUR", **DAEMON_OPTIONS), seed)
    sure_acts = ["refund", "move", "reprice", "regroup", "price", "grant", "opening"] * MONTHS
    for number, end in enumerate(month_ends(admin.today, MONTHS)):
        for _ in range(4):
            admin.step()
        admin.perform([admin.upload()])
        if act := getattr(admin, sure_acts[number])():
            admin.perform([act])
        admin.check_unchanged()
        # Every other closing races a move. What it misses must be in the next one.
        is_raced = (MONTHS - number) % 2 == 0
        admin.perform([admin.close(end), *([admin.move()] if is_raced else [])])
        if not is_raced:
            admin.check_sums(end)
    admin.check_unchanged()
    assert any(line["kind"] == "adjustment" for invoice in admin.invoices for line in invoice["lines"])
    assert admin.daemon.post("/v1/audits")["differences"] == []


class BranchAdmin(TreeAdmin):
    """Two tops are customers, each with its own price list. The other accounts move among them."""

    def __init__(self, allotd, seed):
        self.customers = {}
        super().__init__(allotd, seed)
        self.send("POST", "/v1/accounts", {"account": "firm", "includes_children": True})
        self.accounts.append("firm")
        self.model.tops.add("firm")
        for account, name in zip((self.accounts[0], "firm"), LISTS):
            self.send("POST", "/v1/prices",
                      {"list": name, "resource": "cpu", "price": "1", "from": str(LONG_AGO)})
            self.send("PATCH", f"/v1/accounts/{account}", {"price_list": name, "billed_from": str(LONG_AGO)})
            self.customers[account] = name

    def toggle(self, account=None):
        return super().toggle(account or self.random.choice(sorted({*self.accounts} - {*self.customers})))

    def under_terms(self, model):
        """What was used under each price list, by month."""
        months = collections.Counter()
        for account, name in self.customers.items():
            openings = openings_by_day(model, (account, "cpu"))
            for day, used in model.usage()[account, "cpu"].items():
                months[name, f"{day:%Y-%m}"] += used - openings[day]
        return +months

    def send(self, method, path, body, *refusals):
        """A customer is never moved or merged away. No merge may change the price list of an hour."""
        account = path.removeprefix("/v1/accounts/").split("/")[0]
        if account in self.customers and {"parent", "to_account"} & body.keys():
            return None
        if "to_account" not in body:
            return super().send(method, path, body, *refusals)
        reply = self.allotd.request(method, path, json={**body, "reason": "test"})
        code = reply.json().get("code")
        if code in refusals:
            return None
        merged = copy.deepcopy(self.model)
        merged.merge(account, body["to_account"])
        assert code == (None if self.under_terms(merged) == self.under_terms(self.model) else "terms_differ")
        return reply.ok


@pytest.mark.parametrize("seed", seeds("1"))
def test_each_hour_of_a_changing_branch_is_billed_once(start_allotd, seed):
    admin = BranchAdmin(start_allotd(currency="EUR", tariff=FIRST_TARIFF), seed)
    issued = []
    for end in month_ends(admin.today, 4):
        for _ in range(30):
            admin.step()
        issued += admin.send("POST", "/v1/closings", {"month": f"{end:%Y-%m}"})["invoices"]
        assert admin.allotd.items("/v1/invoices") == issued
        left = collections.Counter()
        for account in admin.customers:
            for day, quantity in billable_by_day(admin.model, (account, "cpu")):
                left[account, f"{day:%Y-%m}"] += quantity * (day <= end)
        for invoice in issued:
            for line in invoice["lines"]:
                left[invoice["account"], line["month"]] -= Fraction(line["quantity"])
        assert {part: float(rest) for part, rest in left.items() if abs(rest) > TOLERANCE} == {}
    assert admin.allotd.post("/v1/audits")["differences"] == []
