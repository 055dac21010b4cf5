"""Paid reservations that change, on a real Slurm. Expected charges come from slurmdbd's own table."""
import collections
import time
from datetime import date, timedelta

import pytest

from rig import day, eventually
from test_provision import DAY_S, TARIFF, becomes, used


@pytest.fixture
def start(slurm, start_allotd):
    slurm.sql("delete from rig_resv_table")
    return lambda **options: start_allotd(slurm=slurm, tariff=TARIFF, currency="EUR",
                                          clusters={"rig": {"charge_reservations": "on"}}, **options)


def booked(slurm):
    """Core-seconds by account, without maintenance."""
    seconds = collections.Counter()
    rows = slurm.sql("""select acct, tres, time_end - time_start from rig_resv_table
                        join rig_assoc_table on id_assoc = assoclist where not rig_resv_table.flags & 1""")
    for account, tres, length in rows:
        seconds[account] += int(tres.removeprefix("1=")) * int(length)
    return seconds


def test_each_change_of_a_live_reservation_counts_from_its_own_moment(slurm, start):
    accounts = ["resv-first", "resv-second", "resv-never"]
    slurm.add_account(",".join(accounts))
    daemon = start()

    def create(name, *options):
        eventually(lambda: slurm.run("scontrol", "create", "reservation", f"reservationname={name}",
                                     "duration=60", *options))

    try:
        create("never", "accounts=resv-never", "nodes=gpu1", "starttime=now+5hours")
        create("changing", "accounts=resv-first", "nodes=cpu1", "starttime=now")
        eventually(lambda: len(daemon.sql("select from reservations")) == 2)
        for change in "nodes=cpu1,cpu2", "accounts=resv-second", "duration=120", "flags=maint":
            time.sleep(1.1)  # slurmdbd counts whole seconds
            slurm.run("scontrol", "update", "reservationname=changing", change)
    finally:
        for name in "never", "changing":
            slurm.run("scontrol", "delete", f"reservationname={name}")
    eventually(lambda: not slurm.sql("select 1 from rig_resv_table where time_end > unix_timestamp()"))
    expected = booked(slurm)
    assert sorted(+expected) == accounts[:2]
    becomes(lambda: [used(daemon, account) for account in accounts], [expected[each] for each in accounts])
    daemon.cli("audit")


def test_late_news_corrects_the_days_that_were_charged(slurm, start):
    def book(number, account, first, last, cpus=80):
        association = slurm.sacctmgr("list", "association", f"account={account}", 'user=""', "format=id")
        return f"""insert into rig_resv_table
                   set id_resv = {number}, resv_name = '{account}', assoclist = '{association.strip()}',
                       nodelist = 'cpu1', time_start = {first}, time_end = {last}, tres = '1={cpus}';"""

    accounts = ["resv-shrunk", "resv-purged", "resv-cancelled"]
    slurm.add_account(",".join(accounts), [])
    noon = (int(time.time()) // DAY_S - 5) * DAY_S + DAY_S // 2
    for number, (account, days) in enumerate(zip(accounts, (4, 2, 30)), 901):
        slurm.sql(book(number, account, noon, noon + days * DAY_S))
    daemon = start()
    eventually(lambda: all(used(daemon, account) >= 2 * 80 * DAY_S for account in accounts))
    slurm.sql(f"begin; update rig_resv_table set time_end = {noon + DAY_S} where id_resv = 901;"
              + book(901, "resv-shrunk", noon + DAY_S, noon + 4 * DAY_S, cpus=8)
              + "delete from rig_resv_table where id_resv in (902, 903); commit")
    becomes(lambda: [used(daemon, account) for account in accounts],
            [(80 + 3 * 8) * DAY_S, 2 * 80 * DAY_S, 0])
    daemon.cli("audit")


def test_a_month_stays_open_until_its_reservations_are_read(slurm, start):
    def unread():
        return daemon.get(f"/v1/closings/{month}")["unsettled"]["unread_clusters"]

    month = f"{date.fromisoformat(day(0)).replace(day=1) - timedelta(1):%Y-%m}"
    slurm.sql("insert into rig_resv_table (id_resv, resv_name, nodelist, time_start, time_end, tres) "
              "values (904, 'unread', 'cpu1', unix_timestamp() - 60, unix_timestamp(), '1=80')")
    slurm.down("slurmctld")  # which knows the nodes
    daemon = start()
    eventually(lambda: daemon.sql("select from clusters where complete_through > date_trunc('month', now())"))
    assert unread() == ["rig"]
    slurm.up("slurmctld")
    becomes(unread, [])
