"""Old runs that keep_runs_days deletes, a few more at each start, while their records keep coming."""
import itertools
from datetime import date, datetime, timedelta, timezone

from rig import Job

FIRST_DAY = date(1994, 1, 1)  # so that all end before the customers' first month
DAYS, DAYS_PER_START = 2000, 12


class Archive:
    def __init__(self):
        self.days_passed = itertools.count(-DAYS_PER_START, DAYS_PER_START)  # the third start deletes
        self.horizon = FIRST_DAY
        self.jobs = [Job("archive", f"user{number % 3}", cpus=1 + number % 4, hours=1 + number % 50,
                         end=f"{FIRST_DAY + timedelta(10 + number)}T12:00") for number in range(DAYS)]

    def keep_runs_days(self):
        """For a daemon that starts now."""
        self.horizon = FIRST_DAY + timedelta(min(next(self.days_passed), DAYS // 2))
        return (datetime.now(timezone.utc).date() - self.horizon).days

    def send_again(self, client, chance):
        """Mostly runs near the horizon, which may be deleted at this moment."""
        near = max((self.horizon - FIRST_DAY).days - 30, 0)
        reply = client.upload(*self.jobs[near:near + 40], *chance.choices(self.jobs, k=5), cluster="archive")
        assert (reply["charged"], reply["duplicates"] + reply["rejected"]) == (0, 45), reply

    def check(self, client):
        hours = sum(job.cpus * job.elapsed_s // 3600 for job in self.jobs)
        activity, = client.items("/v1/activity", account="archive")
        assert (activity["runs"], activity["core_hours"]) == (DAYS, str(hours)), activity
        assert client.items("/v1/usage", account="archive") == self.usage
        plan = client.get("/v1/retention")
        deleted = (date.fromisoformat(plan["deleted_before"]) - FIRST_DAY).days - 10
        assert client.get("/v1/clusters/archive")["runs"] == DAYS - max(deleted, 0), plan

    def fill(self, client):
        assert client.upload(*self.jobs, cluster="archive")["charged"] == DAYS
        self.usage = client.items("/v1/usage", account="archive")
