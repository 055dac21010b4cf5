"""allot_metrix under Django, against a real allotd."""
import gettext
import html
import re
import shutil
import signal
import sys
from datetime import date
from types import SimpleNamespace

import pytest
from django import template
from django.conf import settings
from django.core.cache import cache
from django.template import defaultfilters
from django.utils import translation

from rig import Job, day
from rig.portal import start_django
from rig.process import ROOT, run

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
    start_django()
    from allot_metrix import allocations
    return allocations


@pytest.fixture(autouse=True)
def configured(local, daemon):
    settings.ALLOT = {"url": daemon.url, "token": daemon.token("reader", accounts=["*@uni"]),
                      "resources": RESOURCES, "realm": "uni", "timeout_seconds": 30}
    cache.clear()


def page(tag, name, job=None):
    source = "{% load allot %}before {% " + tag + (" name job" if job else " name") + " %} after"
    return template.Template(source).render(template.Context({"name": name, "job": job}))


def words(text):
    return " ".join(html.unescape(re.sub("<.*?>", " ", text)).split()[1:-1])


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
    assert local.compute_allocations_by_slurm_account("def-<b>_cpu") == {"name": "def-<b>_cpu", "cpu": 0}


def test_an_account_with_no_suffix_shows_the_pool_that_has_a_grant(local, daemon):
    settings.ALLOT["resources"] = {"cpu": {"kind": "cpu"}, "rgu": {"kind": "gpu"}}
    daemon.grant("vision@uni", 720, "rgu", starts=day(-4), ends=day(5))
    daemon.upload(Job("vision"))
    assert local.compute_allocations_by_slurm_account("vision") == {"name": "vision", "gpu": 3}


def test_the_panel():
    text = page("allot_user_balance", "zoë")
    assert "<b>" not in text
    assert [row[:5] for row in rows(text)] == [
        ["def-<b>", "core-hours", "0", "0", "0"],
        ["rrg-group", "core-hours", "120,600", "2.50", "120,597.50"],
        ["rrg-group", "RGU hours", "58,560", "0", "58,560"]]
    assert [row[1] for row in rows(page("allot_account_balance", "rrg-group_gpu"))] == ["RGU hours"]
    assert "Nothing has been granted" in page("allot_user_balance", "nobody")


def test_the_panel_shows_a_stop_and_the_next_expiry(daemon):
    expiry = defaultfilters.date(date.fromisoformat(day(5)))
    assert f"597.50 must be used by {expiry}" in page("allot_account_balance", "rrg-group_cpu")
    daemon.grant("paused@uni", 5)
    daemon.post("/v1/accounts/paused@uni/suspend", {"reason": "audit"})
    assert words(page("allot_account_balance", "paused")).endswith(
        "New jobs are due to be stopped. The account is suspended.")


def test_the_panel_shows_what_limits_a_lab_or_a_person(daemon):
    daemon.grant("<u>fac@uni", 100, starts=day(-9))
    daemon.patch("/v1/accounts/<u>fac@uni", {"includes_children": True})
    for lab in "lab-free", "lab-large":
        daemon.post("/v1/accounts", {"account": f"{lab}@uni", "parent": "<u>fac@uni"})
        daemon.put(f"/v1/accounts/{lab}@uni/members/kim@uni", {"role": "member"})
    daemon.grant("lab-large@uni", 500)
    daemon.put("/v1/accounts/lab-large@uni/caps/kim@uni/cpu", {"amount": "40", "reason": "fair"})
    daemon.upload(Job("lab-free", cpus=30, end=day(-2)))
    text = page("allot_user_balance", "kim")
    assert "<u>" not in text
    assert [row[2:5] for row in rows(text)] == [["–", "30", "70"], ["500", "0", "500"]]
    assert words(text).endswith("70 available in <u>fac 40 available under the personal cap")
    ends = daemon.pool("<u>fac@uni")["runs_out_on"]
    assert words(text).count(f"Runs out on {defaultfilters.date(date.fromisoformat(ends))}") == 2

    daemon.post("/v1/accounts/<u>fac@uni/suspend", {"reason": "audit"})
    text = page("allot_account_balance", "lab-free")
    assert "<u>" not in text and "The stop comes from <u>fac." in words(text)
    assert rows(text)[0][2:5] == ["–", "30", "70"]
    daemon.grant("later@uni", 5, starts=day(9))
    assert "Starts on" in page("allot_account_balance", "later")


def test_a_jobs_charge(daemon):
    daemon.upload(Job("jobs", id=70, cpus=3), Job("jobs", id=81, task=(80, 0), cpus=5),
                  Job("jobs", id=80, task=(80, 1), cpus=7))
    daemon.post("/v1/refunds", {"filter": {"account": "jobs@uni", "cluster": "rig", "job": "70"},
                                "share": "0.5", "reason": "node failed"})

    def charge(job, array=0, task=0xfffffffe, user="ada"):
        row = SimpleNamespace(id_job=job, id_array_job=array, id_array_task=task)
        return words(page("allot_job_charge", user, row))

    assert charge(70) == "Charged for this job 1.50 core-hours (after a refund of 1.50)"
    assert charge(80, 80, 1) == "Charged for this job 7 core-hours"
    assert "Nothing has been charged" in charge(70, user="bob")
    assert charge("70-81") == ""


def test_every_text_is_in_french():
    app = ROOT / "contrib/portals/allot_metrix"
    with translation.override("fr"):
        text = page("allot_account_balance", "rrg-group_cpu")
    assert "Solde" in text and rows(text)[0][3] == "2,50"
    source = (app / "locale/fr/LC_MESSAGES/django.po").read_text()
    french = dict(re.findall(r'msgid "(.+)"\nmsgstr "(.+)"', source))
    compiled = gettext.translation("django", app / "locale", ["fr"])
    assert {english: compiled.gettext(english) for english in french} == french, "run msgfmt"
    templates = "".join(file.read_text() for file in app.glob("templates/allot/*"))
    found = re.findall(r'{% translate "(.*?)"|{% blocktranslate .*?%}(.*?){% end', templates)
    assert {re.sub(r"{{ (\w+) }}", r"%(\1)s", "".join(text)) for text in found} == set(french)


def test_a_page_costs_one_call(local, daemon):
    def calls():
        counts = re.findall(r'(?m)^allot_http_requests_total{.*route="/v1/.*} (\d+)', daemon.get("/metrics"))
        return sum(map(int, counts))

    before = calls()
    local.compute_allocations_by_slurm_account("rrg-group_cpu")
    page("allot_account_balance", "rrg-group_cpu")
    local.compute_allocations_by_user("zoë")
    page("allot_user_balance", "zoë")
    assert calls() == before + 2


def test_lists_are_followed_to_their_end():
    from allot_metrix import reads
    assert len(reads.client().grants(account="rrg-group@uni", limit="1")) == 4


def test_the_package_holds_both_apps_and_the_folder_works_alone(tmp_path):
    def files(folder):
        return {path.relative_to(folder) for path in folder.glob("allot_*/**/*")
                if path.is_file() and not {"__pycache__", "allot_portals.egg-info"} & set(path.parts)}

    source = shutil.copytree(ROOT / "contrib/portals", tmp_path / "source")
    run(sys.executable, "-c", "import setuptools; setuptools.setup()", "build_py", "-d", tmp_path / "built",
        cwd=source)
    assert files(tmp_path / "built") == files(source) != set()
    shutil.copytree(ROOT / "contrib/metrix/allot_metrix", tmp_path / "portal/allot_metrix")
    run(sys.executable, "-c", "import allot_metrix.allocations, allot_metrix.templatetags.allot",
        cwd=tmp_path / "portal")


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
    assert local.compute_allocations_by_account("_cpu") == local.compute_allocations_by_account("*") == []
    assert local.compute_allocations_by_user("a\r\nb: c") == []
    assert local.compute_allocations_by_account("rrg-group") == GROUP
