"""The audit, on a ledger that is spoiled a row at a time."""
from concurrent.futures import ThreadPoolExecutor

import pytest

from rig import Job

TARIFF = 'resource cpu "hours"\nfree when user == "root"\ncharge cpu = cpus * hours when partition != "odd"\n'
TABLES = ("runs", "held_runs", "pools", "pool_days", "usage_days", "grants", "manual_charges", "openings",
          "tariffs", "pool_months", "cluster_days")
TOTALS = {"pool_day", "usage_day"}
ALL_TOTALS = {"cluster_day", *TOTALS}


@pytest.fixture(scope="module")
def sound_ledger(start_module_allotd):
    daemon = start_module_allotd(tariff=TARIFF, timezone="America/Montreal")
    daemon.grant("physics", 1000, ends="2026-12-31", slices={"every": "quarter", "carry": 1})
    daemon.upload(Job(id=1, cpus=4), Job(id=2, hours=50), Job("biology", id=3), Job(id=4, partition="odd"),
                  Job(id=5, user="root"))
    daemon.cli("refund", 2, "--cluster=rig", "--share=0.333333", "--reason=slow")
    daemon.cli("move", "physics", 3, "--cluster=rig", "--reason=wrong account")
    daemon.post("/v1/accounts/physics/pools/cpu/charges",
                {"amount": "0.1234567", "on": "2026-04-01", "reason": "x"})
    daemon.post("/v1/accounts/physics/pools/cpu/opening",
                {"amount": "7", "through": "2026-01-31", "reason": "x"})
    daemon.sql("create schema sound;" + "".join(f"create table sound.{name} as table {name};"
                                                for name in TABLES))
    return daemon


@pytest.fixture
def ledger(sound_ledger):
    yield sound_ledger
    sound_ledger.sql("update clusters set runs = 5; update users set name = 'root', erased_at = null, "
                     "erased_digest = null where name = 'erased';" + "".join(
                         f"delete from {name}; insert into {name} overriding system value table sound.{name};"
                         for name in TABLES))


def test_a_sound_ledger_passes_for_a_reader(ledger):
    assert "Audited 5 runs: every" in ledger.cli("audit", token=ledger.token("reader")).stdout
    ledger.post("/v1/audits", token=ledger.token("reader", "dean", accounts=["phys*"]), status=403)


@pytest.mark.parametrize("damage, kinds, words", [
    ("update runs set amount_1 = amount_1 + 1 where job = 1", {"charge", *ALL_TOTALS},
     "stored 4 cpu (14400001/"),
    ("update runs set elapsed_s = 1800 where job = 1",
     {"charge", "usage_day", "cluster_day", "activity_month"},
     "job 1 of 2026-03-01T10:59:00Z on rig"),
    ("update tariffs set text = replace(text, 'root', 'toor')", {"charge"},
     "stored no charge; expected 1 cpu"),
    ("update runs set account = 2 where job = 1",
     {"account", *TOTALS, "activity_month"},
     "stored biology; expected physics"),
    ("update runs set account = 2 where job = 3",
     {"move", *TOTALS, "activity_month"},
     "moved to biology; expected moved to physics"),
    ("update runs set marks = 2 where job = 1", {"move"}, "expected not moved"),
    ("update runs set last_day = last_day + 1 where job = 1", {"day"}, "stored 2026-03-02"),
    ("update runs set refund_share = null", {"refund", *ALL_TOTALS}, "job 2 of"),
    ("update runs set refund_share = 1800000 where job = 5", {"refund"}, "stored a share of 0.5"),
    ("delete from runs where job = 1",
     {"run_count", *ALL_TOTALS, "activity_month"},
     "stored 5 runs; expected 4 runs"),
    ("delete from held_runs", {"held"}, "stored not listed as held"),
    ("update held_runs set job = 1", {"held"}, "job 1 of"),
    ("delete from pools", {"pool"}, "physics/cpu"),
    ("update pool_days set charged = charged + 1 where day = '2026-02-28'", {"pool_day"},
     "cpu on 2026-02-28"),
    ("update pool_months set runs = 9", {"pool_day"}, "cpu in the month from 2026-02-01"),
    ("delete from cluster_days where day = '2026-02-28'", {"cluster_day"}, "cpu on 2026-02-28, cluster rig"),
    ("update usage_days set runs = 9 where day = '2026-02-28'", {"usage_day"}, "user ada, cluster rig"),
    ("delete from usage_days where cluster = 0", {"usage_day"}, "stored 0 charged"),
    ("update grants set amount = 2 * amount", {"grant"}, "stored 2000 to physics/cpu"),
    ("update grants set slice_carry = 2", {"grant"}, "carry 2"),
    ("delete from grants", {"grant"}, "stored nothing"),
    ("delete from manual_charges", {"manual_charge", *TOTALS}, "of physics/cpu on 2026-04-01"),
    ("update openings set amount = 0", {"opening"}, "expected 7 through 2026-01-31"),
])
def test_it_names_what_was_spoiled(ledger, damage, kinds, words):
    ledger.sql(damage)
    assert {difference["kind"] for difference in ledger.post("/v1/audits")["differences"]} == kinds
    assert words in ledger.cli("audit", status=1).stdout


def test_a_price_that_hung_on_an_erased_name_is_no_difference(ledger):
    ledger.sql("update users set name = 'erased', erased_at = now(), erased_digest = 'x' where name = 'root'")
    audit = ledger.post("/v1/audits")
    assert (audit["skipped"], audit["differences"]) == (1, [])
    assert ledger.post("/v1/rehearsals", {"cluster": "rig"})["changed"] == 0


def test_it_counts_more_differences_than_it_lists(allotd):
    allotd.upload(*(Job() for _ in range(1200)))
    allotd.sql("update runs set refund_share = 3600000")
    audit = allotd.cli("audit", "--json", status=1).json()
    assert (audit["difference_count"], len(audit["differences"])) == (1204, 1000)


def test_charging_meanwhile_is_no_difference(allotd):
    with ThreadPoolExecutor(1) as threads:
        uploads = threads.submit(lambda: [allotd.upload(Job(), Job(hours=30)) for _ in range(100)])
        audits = [allotd.post("/v1/audits")]
        while not uploads.done():
            audits.append(allotd.post("/v1/audits"))
    assert len(uploads.result()) == 100 and not any(audit["differences"] for audit in audits)
