"""contrib/metrix under Django, against a real allotd."""
import html
import re
import signal
import sys

import django
import pytest
from django import template
from django.conf import settings
from django.core.cache import cache

from rig import Job, day
from rig.process import ROOT

# The one filter of metrix's own that the panel uses.
register = template.Library()
register.filter("anonymize", lambda name: name)

TARIFF = 'resource cpu "core-hours"\nresource rgu "RGU hours"\ncharge cpu = cpus * hours'
RESOURCES = {"cpu": {"kind": "cpu", "suffix": "_cpu"},
             "rgu": {"kind": "gpu", "suffix": "_gpu", "units_per_device": 12.2}}
GROUP = [{"name": "rrg-group_cpu", "cpu": 52.5}, {"name": "rrg-group_gpu", "gpu": 2}]


@pytest.fixture(scope="module")
def daemon(start_module_allotd):
    daemon = start_module_allotd(tariff=TARIFF, clusters={"rig": {"realm": "uni"}})
    daemon.grant("rrg-group@uni", 50 * 100 * 24, starts=day(-49), ends=day(50))
    daemon.grant("rrg-group@uni", 2.5 * 10 * 24, starts=day(-4), ends=day(5))
    daemon.grant("rrg-group@uni", 999, starts=day(-400), ends=day(-100))
    daemon.grant("rrg-group@uni", 58560, "rgu", starts=day(-49), ends=day(50))
    daemon.grant("other@uni", 2400, starts=day(-4), ends=day(5))
    daemon.upload(Job("rrg-group", cpus=5, hours=0.5, end=day(-2)), Job("def-<b>"))
    for account in ("rrg-group", "def-<b>"):
        daemon.put(f"/v1/accounts/{account}@uni/members/zoë@uni", {"role": "member"})
    return daemon


@pytest.fixture(scope="module")
def local():
    """What userportal/local.py imports."""
    sys.path.append(str(ROOT / "contrib" / "metrix"))
    settings.configure(INSTALLED_APPS=["allot_metrix"], USE_L10N=True, TEMPLATES=[{
        "BACKEND": "django.template.backends.django.DjangoTemplates", "APP_DIRS": True,
        "OPTIONS": {"builtins": [__name__]}}])
    django.setup()
    from allot_metrix import allocations
    return allocations


@pytest.fixture(autouse=True)
def configured(local, daemon):
    settings.ALLOT = {"url": daemon.url, "token": daemon.token("reader"), "resources": RESOURCES,
                      "realm": "uni", "timeout_seconds": 30}
    cache.clear()


def page(tag, name):
    source = "{% load allot %}before {% " + tag + " name %} after"
    return template.Template(source).render(template.Context({"name": name}))


def rows(text):
    return [[html.unescape(cell).strip() for cell in re.findall(r"(?s)<td.*?>(.*?)</td>", row)]
            for row in text.split("<tr")[2:]]


def test_allocations_are_the_live_grants_pace(local):
    assert local.compute_allocations_by_user("zoë") == [{"name": "def-<b>_cpu", "cpu": None}, *GROUP]
    assert local.compute_allocations_by_user("nobody") == []
    assert local.compute_allocations_by_account("rrg-group") == GROUP
    assert local.compute_allocations_by_account("unknown") == []
    assert [local.compute_allocations_by_slurm_account(each["name"]) for each in GROUP] == GROUP
    assert local.compute_allocations_by_slurm_account("other_gpu") is None


def test_the_panel():
    text = page("allot_user_balance", "zoë")
    assert "<b>" not in text
    assert [row[:5] for row in rows(text)] == [
        ["def-<b>", "core-hours", "0", "0", "0"],
        ["rrg-group", "core-hours", "120,600", "2.50", "120,597.50"],
        ["rrg-group", "RGU hours", "58,560", "0", "58,560"]]
    assert [row[1] for row in rows(page("allot_account_balance", "rrg-group_gpu"))] == ["RGU hours"]
    assert "Nothing has been granted" in page("allot_user_balance", "nobody")


def test_lists_are_followed_to_their_end():
    from allot_metrix import client
    assert len(client.items("/v1/pools", limit="1")) == 4


def test_answers_are_cached_for_each_person(local, daemon):
    first = local.compute_allocations_by_user("newcomer")
    daemon.put("/v1/accounts/other@uni/members/newcomer@uni", {"role": "member"})
    assert local.compute_allocations_by_user("newcomer") == first == []
    assert local.compute_allocations_by_user("zoë") != []
    cache.clear()
    assert local.compute_allocations_by_user("newcomer") == [{"name": "other_cpu", "cpu": 10}]


def assert_page_survives(local):
    assert re.fullmatch(r"(?s)before .*cannot be shown.* after", page("allot_user_balance", "zoë"))
    assert local.compute_allocations_by_user("zoë") == local.compute_allocations_by_account("other") == []


def test_a_page_waits_once_for_a_frozen_allotd(local, daemon, caplog):
    settings.ALLOT["timeout_seconds"] = 0.2
    daemon.process.send_signal(signal.SIGSTOP)
    try:
        assert_page_survives(local)
    finally:
        daemon.process.send_signal(signal.SIGCONT)
    assert caplog.text.count("timed out") == 1


def test_a_page_renders_when_allotd_is_down_or_refuses(local, daemon, caplog):
    settings.ALLOT["token"] = "allot_revoked"
    assert_page_survives(local)
    assert "401" in caplog.text and "allot_revoked" not in caplog.text
    daemon.stop()
    try:
        assert_page_survives(local)
    finally:
        daemon.start()


def test_a_bad_name_is_no_outage(local):
    assert local.compute_allocations_by_account("a\tb") == []
    assert local.compute_allocations_by_user("a\r\nb: c") == []
    assert local.compute_allocations_by_account("rrg-group") == GROUP
