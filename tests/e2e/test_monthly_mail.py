"""The managers' summary of the month that has ended."""
from datetime import date, timedelta

from rig import Job, day, eventually
from rig.inboxes import mail_server


def test_managers_get_one_summary_of_the_month(start_allotd):
    last = date.fromisoformat(day(0)).replace(day=1) - timedelta(days=1)
    first, month = last.replace(day=1), f"{last:%Y-%m}"
    with mail_server() as mail:
        allotd = start_allotd(more=f"[alerts]\ncheck_seconds = 1\nsmtp_url = {mail.url}\n"
                                   "mail_from = allot@example.org\nforecast_days = 0\nexpiry_days = 0\n")
        allotd.grant("physics", 1000, starts=day(-100), ends=day(40))
        allotd.grant("physics", 5000, starts=day(-100), ends=day(400))
        allotd.grant("idle", 5, starts=day(-400), ends=day(-100))
        allotd.grant("new", 5, starts=day(0))
        allotd.grant("opened", 900, starts=day(-100))
        allotd.post("/v1/accounts/opened/pools/cpu/opening",
                    {"amount": "500", "through": str(first), "reason": "r"})
        allotd.patch("/v1/accounts/physics", {"includes_children": True})
        allotd.post("/v1/accounts", {"account": "lab", "parent": "physics"})
        allotd.upload(Job("lab", user="ada", cpus=20, end=f"{first}T02:00"))
        allotd.upload(Job(user="ada", cpus=10, end=f"{first}T01:00"),
                      Job(user="zoë", cpus=85, hours=0.5, end=f"{last}T23:59"),
                      Job(user="ada", cpus=7, end=f"{first}T00:00"))
        allotd.post("/v1/accounts/physics/pools/cpu/charges", {"amount": 10, "on": str(last), "reason": "r"})
        for user, role in ("ada", "manager"), ("zoë", "member"):
            allotd.put(f"/v1/accounts/physics/members/{user}", {"role": role})
            allotd.patch(f"/v1/users/{user}", {"email": f"{role}@example.org"})
        allotd.restart()
        allotd.grant("marker", 1)
        allotd.upload(Job("marker", end=day(0)))
        eventually(lambda: allotd.items("/v1/events", account="marker"))
        assert allotd.items("/v1/events", kind="monthly_summary") == []

        allotd.more += "monthly_mail = on\n"
        allotd.restart()
        sent, = eventually(lambda: mail.taken)
        assert sent["To"] == "manager@example.org"
        assert sent["Subject"] == f"[allot] Usage of physics in {month}"
        lines = sent.get_content().splitlines()
        assert lines[2:6] == ["Used: 82.5 cpu (CPU hours).", "  zoë: 42.5", "  ada: 30", "  other usage: 10"]
        assert lines[6].endswith(": 5910.5 of 6000.")
        assert lines[7].startswith("Next to expire: 910.5, after ")

        allotd.stop()
        allotd.sql("insert into accounts (name) values ('late')")
        allotd.start()
        eventually(lambda: allotd.sql("select from monthly_mails join accounts on id = account "
                                      "where name = 'late'"))
        assert len(mail.tried) == 1

    def seen(account, **options):
        return len(allotd.items("/v1/events", kind="monthly_summary", account=account, **options))

    assert (seen("physics"), seen("idle"), seen("new")) == (1, 0, 0)
    lab, = allotd.items("/v1/events", kind="monthly_summary", account="lab")
    assert lab["message"] == "Used: 20 cpu (CPU hours).\n  ada: 20\nIt uses the hours of an account above it."
    opened, = allotd.items("/v1/events", kind="monthly_summary", account="opened")
    assert [(pool["used"], pool["remaining"]) for pool in opened["detail"]["pools"]] == [("0", "400")]
    assert [seen("physics", token=allotd.token("user", user=user)) for user in ("ada", "zoë")] == [1, 0]
