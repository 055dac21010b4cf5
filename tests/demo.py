"""./dev demo: allotd beside a throwaway PostgreSQL and Slurm, with a few months of made-up history."""
import argparse
import contextlib
import shlex
import sys
import time
from datetime import date, timedelta
from decimal import Decimal

from rig import BUILD, Allotd, Postgres, Slurm, eventually, scratch_folder
from rig.history import DAY_S, TARIFF, History, charged_totals, expected_totals
from rig.process import unwind_on_signals

# Each account's award, as a multiple of what the history uses: some are ample, one is low, one is overdrawn.
AWARDS = {"climate": 3.4, "vision": 2.2, "genomics": 1.06, "materials": 4, "astro": 0.93, "language": 3,
          "fluids": 6, "economics": 12}
USERS = ["ada", "bo", "chen", "dara", "eli", "farah", "gus", "hana", "ines", "jon", "kofi", "lena", "mei",
         "nils", "omar", "pia", "quinn", "rosa", "sam", "tariq", "uma", "vera", "wes", "yara"]
DAYS = 120
JOBS = 12_000
ACCOUNT = "climate"
RESEARCHER = "ada"
RESEARCHER_ROLES = {ACCOUNT: "manager", "genomics": "manager", "vision": "member"}


def heading(text):
    print(f"\n== {text}")


def show(daemon, *arguments):
    print(f"\n$ allot {shlex.join(map(str, arguments))}\n{daemon.cli(*arguments).stdout}", end="")


def award(daemon, totals):
    starts = (date.today() - timedelta(days=DAYS + 5)).replace(day=1)
    ends = starts.replace(year=starts.year + 1) - timedelta(days=1)
    for pool, used in totals.items():
        account, resource = pool.split("/")
        amount = int(float(f"{float(used) * AWARDS[account]:.2g}"))
        daemon.grant(account, amount, resource, str(starts), str(ends), reason="Yearly award")


def charge_history(stack):
    heading("Starting PostgreSQL and Slurm")
    scratch = stack.enter_context(scratch_folder())
    postgres = stack.enter_context(Postgres(scratch / "postgres"))
    slurm = stack.enter_context(Slurm(scratch / "slurm"))

    heading(f"Putting {JOBS:,} made-up jobs of the last {DAYS} days into slurmdbd")
    history = History(JOBS, DAYS, list(AWARDS), USERS, until=int(time.time()) // DAY_S * DAY_S)
    slurm.add_associations(history.associations() + [(ACCOUNT, slurm.user)])
    slurm.load(history)

    heading(f"Starting allotd with this tariff\n\n{TARIFF.rstrip()}")
    daemon = Allotd(postgres, scratch / "allotd", slurm=slurm, tariff=TARIFF)
    stack.callback(daemon.close)
    daemon.start()
    _, totals = expected_totals(history)
    eventually(lambda: charged_totals(daemon) == totals, timeout_s=120, pause_s=0.2)
    eventually(lambda: daemon.get("/v1/clusters/rig")["complete_through"])
    award(daemon, totals)
    show(daemon, "status")
    show(daemon, "balance")
    return slurm, daemon


def charge_real_job(slurm, daemon):
    def remaining():
        return Decimal(daemon.pool(ACCOUNT)["remaining"])

    heading("Running a real job")
    before = remaining()
    options = ["--job-name=demo", "--cpus-per-task=72", "--time=1"]
    print(f"\n$ sbatch --account={ACCOUNT} {' '.join(options)} --wrap 'sleep 3'")
    job = slurm.sbatch(ACCOUNT, *options, script="sleep 3")
    print(f"Submitted batch job {job}")
    eventually(lambda: remaining() < before, timeout_s=120)
    show(daemon, "explain", job)
    after = remaining()
    debit = (before - after).normalize()
    print(f"\nJob {job} was debited {debit:f} cpu: {ACCOUNT} had {before:,} left, and now has {after:,}.")


def invite(slurm, daemon):
    for account, role in RESEARCHER_ROLES.items():
        daemon.put(f"/v1/accounts/{account}/members/{RESEARCHER}", {"role": role})
    heading(f"allotd is at {daemon.url}")
    print(f"""
Open the dashboard. Each link works once, within ten minutes; `allot login [--user {RESEARCHER}]` makes more.

  as a researcher  {daemon.cli("login", "--user", RESEARCHER, "--json").json()["url"]}
  as an admin      {daemon.cli("login", "--json").json()["url"]}

In another terminal:

  export ALLOT_URL={daemon.url}
  export ALLOT_TOKEN={daemon.admin_token}
  export SLURM_CONF={slurm.conf} PATH={shlex.quote(str(BUILD / "cli"))}:"$PATH"
  allot usage --account {ACCOUNT} --by user
  sbatch --account={ACCOUNT} --cpus-per-task=8 --output=/dev/null --wrap 'sleep 10'
  curl -H "Authorization: Bearer $ALLOT_TOKEN" $ALLOT_URL/v1/accounts/{ACCOUNT}/pools
""")


def main():
    parser = argparse.ArgumentParser(prog="./dev demo", description=__doc__)
    parser.add_argument("--once", action="store_true", help="exit after the tour, and do not go on serving")
    once = parser.parse_args().once
    unwind_on_signals()
    sys.stdout.reconfigure(line_buffering=True)
    with contextlib.suppress(KeyboardInterrupt), contextlib.ExitStack() as stack:
        slurm, daemon = charge_history(stack)
        charge_real_job(slurm, daemon)
        invite(slurm, daemon)
        if not once:
            print("Serving until Ctrl-C.")
            daemon.process.wait()
    print("Everything is stopped, and the demo's files are gone.")


if __name__ == "__main__":
    main()
