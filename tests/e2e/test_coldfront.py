"""allot_coldfront under Django, against a real allotd."""
import io

import pytest
from django.conf import settings
from django.core.management import CommandError, call_command

from rig import Job, day
from rig.inboxes import webhook_server
from rig.portal import start_django

CORE_HOURS = "Core Usage (Hours)"


class ColdFront:
    """Changes allocations as ColdFront 1.1's views do."""

    def __init__(self):
        from rig.coldfront import models
        self.models = models
        models.User.objects.all().delete()

    def named(self, name):
        return self.models.Named.objects.get_or_create(name=name)[0]

    def user(self, name):
        return self.models.User.objects.get_or_create(username=name)[0]

    def allocate(self, account, hours, starts=-100, ends=20, status="Active", users=()):
        project = self.models.Project.objects.create(pi=self.user("pi"))
        allocation = self.models.Allocation.objects.create(
            project=project, status=self.named(status), start_date=day(starts), end_date=day(ends))
        for name, value in ("slurm_account_name", account), (CORE_HOURS, hours):
            attribute = allocation.allocationattribute_set.create(allocation_attribute_type=self.named(name),
                                                                  value=value)
        self.models.AllocationAttributeUsage.objects.create(attribute=attribute)
        for name in users:
            self.set_user(allocation, name, "Active")
        return allocation

    def set_user(self, allocation, name, status):
        allocation.allocationuser_set.update_or_create(user=self.user(name),
                                                       defaults={"status": self.named(status)})

    def change(self, allocation, status, **days):
        allocation.status = self.named(status)
        for name, offset in days.items():
            setattr(allocation, name, None if offset is None else day(offset))
        allocation.save()

    def award(self, allocation):
        return allocation.allocationattribute_set.filter(allocation_attribute_type__name=CORE_HOURS)

    def gauge(self, allocation):
        return self.award(allocation).get().allocationattributeusage.value


@pytest.fixture
def coldfront(allotd):
    start_django()
    settings.ALLOT = {"url": allotd.url, "token": allotd.token("admin", "coldfront", accounts=["cf*"])}
    return ColdFront()


def sync(*options):
    output = io.StringIO()
    call_command("allot_sync", *options, stdout=output)
    return output.getvalue()


def grants(allotd, account):
    return [(grant["amount"], grant["starts"], grant["ends"])
            for grant in allotd.items("/v1/grants", account=account)]


def members(allotd, account):
    return {member["user"]: member["role"] for member in allotd.items(f"/v1/accounts/{account}/members")}


def assert_changes_nothing(allotd):
    journal = allotd.items("/v1/entries")
    assert sync() == ""
    assert allotd.items("/v1/entries") == journal


def test_allocations_become_grants_and_members_and_usage_goes_back(allotd, coldfront):
    lab = coldfront.allocate("cf/Zoë", 1000, users=["ada", "bob", "cy"])
    lab.project.projectuser_set.create(user=coldfront.user("cy"), role=coldfront.named("Manager"),
                                       status=coldfront.named("Active"))
    coldfront.set_user(lab, "eve", "PendingEULA")
    coldfront.allocate("cf-new", 5, status="New")
    assert f"would grant cf/Zoë 1000 cpu from {day(-100)} to {day(20)}" in sync("--dry-run")
    assert allotd.items("/v1/accounts") == []

    by_hand = allotd.grant("cf/Zoë", 7, starts=day(-100), ends=day(20))
    allotd.put("/v1/accounts/cf%2FZoë/members/guest", {"role": "member"})
    allotd.upload(Job("cf/Zoë", cpus=25, hours=0.5, end=day(-2)))
    sync()
    assert coldfront.gauge(lab) == 12.5
    assert_changes_nothing(allotd)
    assert [each["account"] for each in allotd.items("/v1/accounts")] == ["cf/Zoë"]

    coldfront.award(lab).update(value="1500")
    coldfront.change(lab, "Active", end_date=50)
    coldfront.set_user(lab, "bob", "Removed")
    allotd.upload(Job("cf/Zoë", end=day(-2)))
    assert "would show 13.50 cpu" in sync("--dry-run") and coldfront.gauge(lab) == 12.5
    sync()
    assert grants(allotd, "cf/Zoë") == [("7", day(-100), day(20)), ("1500", day(-100), day(50))]
    assert members(allotd, "cf%2FZoë") == {
        "ada": "member", "cy": "manager", "guest": "member", "pi": "manager"}

    coldfront.change(lab, "Expired", end_date=-1)
    sync()
    assert grants(allotd, "cf/Zoë") == [("7", day(-100), day(20)), ("1500", day(-100), day(-1))]
    assert allotd.get(f"/v1/grants/{by_hand['id']}")["revision"] == 1
    assert_changes_nothing(allotd)


def test_a_renewal_is_a_new_grant(allotd, coldfront):
    approved, retyped = (coldfront.allocate(name, 1000, ends=-3) for name in ("cf-approved", "cf-retyped"))
    allotd.upload(Job("cf-approved", cpus=40, end=day(-10)))
    sync()
    coldfront.change(approved, "Renewal Requested")
    assert_changes_nothing(allotd)
    coldfront.change(approved, "Active", end_date=365)
    coldfront.award(approved).update(value="2000")
    coldfront.models.AllocationAttributeUsage.objects.update(value=40)
    coldfront.change(retyped, "Active", start_date=-2, end_date=300)
    sync()
    assert grants(allotd, "cf-approved") == [("1000", day(-100), day(-3)), ("2000", day(-2), day(365))]
    assert grants(allotd, "cf-retyped") == [("1000", day(-100), day(-3)), ("1000", day(-2), day(300))]
    assert coldfront.gauge(approved) == 0
    assert_changes_nothing(allotd)
    approved.history.all().delete()
    assert_changes_nothing(allotd)


def test_a_revoked_allocation_ends_and_can_be_approved_again(allotd, coldfront):
    lab = coldfront.allocate("cf-lab", 1000)
    sync()
    coldfront.change(lab, "Renewal Requested")
    coldfront.change(lab, "Active", end_date=365)
    sync()
    assert grants(allotd, "cf-lab") == [("1000", day(-100), day(20)), ("1000", day(21), day(365))]
    coldfront.change(lab, "Revoked", start_date=None, end_date=None)
    sync()
    (_, _, ends), = grants(allotd, "cf-lab")
    assert day(-1) <= ends <= day(1)
    coldfront.change(lab, "Active", start_date=0, end_date=365)
    sync()
    assert grants(allotd, "cf-lab")[1:] == [("1000", day(0), day(365))]
    assert_changes_nothing(allotd)


def test_what_an_admin_did_in_allot_stays(allotd, coldfront):
    giver, *_ = (coldfront.allocate(name, 1000) for name in ("cf-giver", "cf-revoked", "cf-old"))
    sync()
    allotd.post("/v1/transfers", {"from_account": "cf-giver", "to_account": "cf-old", "resource": "cpu",
                                  "amount": "300", "reason": "agreed"})
    grant, = allotd.items("/v1/grants", account="cf-revoked")
    allotd.post(f"/v1/grants/{grant['id']}/revoke", {"reason": "misuse"})
    allotd.cli("account", "rename", "cf-old", "cf-new", "--reason", "tidy")
    assert_changes_nothing(allotd)
    coldfront.award(giver).update(value="1100")
    sync()
    assert [amount for amount, *_ in grants(allotd, "cf-giver")] == ["800"]


def test_a_shared_account_and_bad_allocations(allotd, coldfront):
    large, small = coldfront.allocate("cf-both", 300, users=["ada"]), coldfront.allocate("CF-Both", 100)
    coldfront.set_user(small, "ada", "Removed")
    coldfront.allocate("cf-typo", "1,000")
    coldfront.allocate("not-ours", 5)
    allotd.upload(Job("cf-both", cpus=40, end=day(-2)))
    with pytest.raises(CommandError, match=r'(?s)"1,000", is not a plain number.*cannot grant not-ours'):
        sync()
    assert (coldfront.gauge(large), coldfront.gauge(small)) == (30, 10)
    assert members(allotd, "cf-both") == {"ada": "member", "pi": "manager"}
    assert grants(allotd, "cf-typo") == grants(allotd, "not-ours") == []


def test_an_empty_or_failed_answer_changes_nothing(allotd, coldfront):
    lab = coldfront.allocate("cf-lab", 1000, users=["ada"])
    coldfront.models.AllocationAttributeUsage.objects.update(value=77)
    sync()
    assert coldfront.gauge(lab) == 77
    good = settings.ALLOT
    with webhook_server() as other_site:
        for wrong in {"token": "allot_revoked"}, {"url": other_site.url}:
            settings.ALLOT = {**good, **wrong}
            with pytest.raises(CommandError, match="bad_token|not allotd's"):
                sync()
    settings.ALLOT = good
    lab.allocationuser_set.all().delete()
    assert_changes_nothing(allotd)
    lab.delete()
    assert_changes_nothing(allotd)
    assert len(grants(allotd, "cf-lab")) == 1 and "ada" in members(allotd, "cf-lab")


def test_a_renewal_that_is_typed_before_it_is_approved_or_approved_before_the_first_run(allotd, coldfront):
    drafted = coldfront.allocate("cf-drafted", 1000)
    sync()
    coldfront.change(drafted, "Renewal Requested")
    coldfront.award(drafted).update(value="5000")
    coldfront.change(drafted, "Renewal Requested", end_date=365)
    assert_changes_nothing(allotd)
    coldfront.change(drafted, "Active")
    early = coldfront.allocate("cf-early", 700)
    coldfront.change(early, "Renewal Requested")
    coldfront.change(early, "Active", end_date=365)
    sync()
    assert grants(allotd, "cf-drafted") == [("1000", day(-100), day(20)), ("5000", day(21), day(365))]
    assert grants(allotd, "cf-early") == [("700", day(-100), day(20)), ("700", day(21), day(365))]
    assert_changes_nothing(allotd)


def test_accounts_that_are_merged_renamed_or_used_again(allotd, coldfront):
    _, two = (coldfront.allocate(name, 10, users=["ada"]) for name in ("cf-one", "cf-two"))
    old = coldfront.allocate("cf-one", 10, users=["bob"])
    moved = coldfront.allocate("cf-was", 10)
    coldfront.allocate("cf-none", 0)
    sync()
    allotd.cli("account", "merge", "cf-two", "cf-one", "--reason", "one lab")
    coldfront.set_user(two, "ada", "Removed")
    coldfront.change(old, "Expired", end_date=-1)
    moved.allocationattribute_set.filter(value="cf-was").update(value="cf-is")
    with pytest.raises(CommandError, match="belongs to cf-was, not cf-is: rename"):
        sync()
    assert members(allotd, "cf-one") == {"ada": "member", "pi": "manager"}
    allotd.cli("account", "rename", "cf-was", "cf-is", "--reason", "as in ColdFront")
    assert_changes_nothing(allotd)
