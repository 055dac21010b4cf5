"""A PBS runjob hook that keeps a job queued while allot has stopped its pool. See docs/enforcement.md."""
import json
from pathlib import Path

import pbs

# The file that record_stops.py writes.
STOPS = Path("/var/lib/allot/pbs-stops.json")

# A job pays one of these pools only if it asks for this PBS resource. Every job pays any other pool.
NEEDS = {"gpu": "ngpus"}

event = pbs.event()
job = event.job
# The account that allot charges.
project = None if str(job.project) == "_pbs_project_default" else job.project
account = str(job.Account_Name or project or job.egroup).lower()
stops = json.loads(STOPS.read_text()) if STOPS.exists() else {}
for stop in stops.get(account, []):
    needed = NEEDS.get(stop["resource"])
    if stop["user"] in (None, str(job.euser)) and (not needed or job.Resource_List[needed]):
        event.reject(stop["reason"])
event.accept()
