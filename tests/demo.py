"""./dev demo: allotd beside a throwaway PostgreSQL and Slurm, with a few months of made-up history."""
import argparse
import contextlib
import shlex
import sys
import time
from datetime import datetime, timedelta, timezone
from decimal import Decimal

from rig import BUILD, Allotd, Job, Postgres, Slurm, eventually, scratch_folder
from rig.history import BURSTY, DAY_S, FIRST_JOB_ID, TARIFF, History, charged_totals, expected_totals
from rig.process import unwind_on_signals
from rig.steps import load_steps

# Each account's award, as a multiple of what the history uses: some are ample, one is low, one is overdrawn.
AWARDS = {"climate": 4.6, "vision": 2.2, "genomics": 1.06, "materials": 4, "astro": 0.93, "language": 4,
          "fluids": 6}
FACULTY, LABS = "science", ("climate", "genomics", "materials", "astro", "fluids")
CUSTOMER = "acme"
USERS = ["ada", "bo", "chen", "dara", "eli", "farah", "gus", "hana", "ines", "jon", "kofi", "lena", "mei",
         "nils", "omar", "pia", "quinn", "rosa", "sam", "tariq", "uma", "vera", "wes", "yara"]
TODAY = datetime.now(timezone.utc).date()
STARTS = (TODAY - timedelta(days=120)).replace(day=1)  # of the awards
DAYS = (TODAY - STARTS).days - BURSTY.longest_days
JOBS = 6_000  # about what the rig's nodes could have run
ACCOUNT = "climate"
WORKFLOW = "call-variants"
# Who can sign in: what they are, where they should look, and their roles.
PEOPLE = {
    "ada": ("a researcher", f"her pools, and advice on {WORKFLOW}",
            {ACCOUNT: "manager", "genomics": "member"}),
    "dean": ("a dean", f"{FACULTY}, then Sub-projects: the labs and their budgets", {FACULTY: "manager"}),
    "hana": ("a customer", f"{CUSTOMER}, then Billing: this month and the invoices", {CUSTOMER: "manager"}),
}


def heading(text):
    print(f"\n== {text}")


def show(daemon, *arguments):
    print(f"\n$ allot {shlex.join(map(str, arguments))}\n{daemon.cli(*arguments).stdout}", end="")


def wasteful_workflow(until):
    """Every night, two jobs that ask for far more memory than they use."""
    return [Job("genomics", "ada", id=FIRST_JOB_ID + JOBS + number, name=WORKFLOW, cpus=8, mem_gib=128,
                hours=2 + number % 5 / 4, limit_hours=4, start=until - (DAYS - number // 2) * DAY_S + 3600)
            for number in range(2 * DAYS)]


def add_measurements(slurm):
    """The other jobs use most of what they ask for. Memory is TRES 2, in MiB."""
    asked_mib = "substring_index(substring_index(tres_alloc, ',2=', -1), ',', 1)"
    percent = f"if(job_name = '{WORKFLOW}', 11 + id_job % 4, 80 + id_job % 17)"
    load_steps(slurm, 1, cpu_s="(time_end - time_start) * cpus_req * (80 + id_job % 19) div 100",
               mem_bytes=f"{asked_mib} * {percent} div 100 * 1048576")


def award(daemon, totals):
    """The labs' grants are budgets inside the faculty's, and add up to more than it has."""
    def grant(account, resource, amount, reason):
        ends = STARTS.replace(year=STARTS.year + 1) - timedelta(days=1)
        daemon.grant(account, int(float(f"{amount:.2g}")), resource, str(STARTS), str(ends), reason=reason)

    daemon.post("/v1/accounts", {"account": FACULTY, "title": "Faculty of Science",
                                 "includes_children": True})
    budgets = sum(float(totals[f"{lab}/cpu"]) * AWARDS[lab] for lab in LABS)
    grant(FACULTY, "cpu", 0.9 * budgets, "Yearly award")
    for lab in LABS:
        daemon.patch(f"/v1/accounts/{lab}", {"parent": FACULTY})
    for pool, used in totals.items():
        account, resource = pool.split("/")
        if account in AWARDS:
            grant(account, resource, float(used) * AWARDS[account],
                  "Lab budget" if account in LABS else "Yearly award")


def bill(daemon):
    """Invoices for each month that has ended."""
    daemon.post("/v1/prices", {"list": "industry", "resource": "cpu", "price": "0.04", "from": str(STARTS),
                               "reason": "This year's rates"})
    daemon.patch(f"/v1/accounts/{CUSTOMER}", {"title": "Acme Aerodynamics", "price_list": "industry",
                                              "billed_from": str(STARTS), "billing_code": "PO-4711"})
    months = {f"{STARTS + timedelta(days=day):%Y-%m}" for day in range((TODAY - STARTS).days)}
    for month in sorted(months - {f"{TODAY:%Y-%m}"}):
        daemon.post("/v1/closings", {"month": month, "reason": "Monthly billing"})


def charge_history(stack):
    heading("Starting PostgreSQL and Slurm")
    scratch = stack.enter_context(scratch_folder())
    postgres = stack.enter_context(Postgres(scratch / "postgres"))
    slurm = stack.enter_context(Slurm(scratch / "slurm"))

    heading(f"Putting over {JOBS:,} made-up jobs of the last {DAYS} days into slurmdbd")
    until = int(time.time()) // DAY_S * DAY_S
    history = History(JOBS, DAYS, [*AWARDS, CUSTOMER], USERS, until)
    jobs = [*history, *wasteful_workflow(until)]
    slurm.add_associations(history.associations() + [(ACCOUNT, slurm.user)])
    slurm.load(jobs)
    add_measurements(slurm)

    heading(f"Starting allotd with this tariff\n\n{TARIFF.rstrip()}")
    daemon = Allotd(postgres, scratch / "allotd", slurm=slurm, tariff=TARIFF, managers_can_edit="on",
                    currency="EUR", invoice_sender="HPC centre, 1 Example Street, Exampleton",
                    clusters={"rig": {"measure_days": DAYS + 1, "capacity_cores": 224, "capacity_gpus": 6}})
    stack.callback(daemon.close)
    daemon.start()
    _, totals = expected_totals(jobs)
    eventually(lambda: charged_totals(daemon) == totals, timeout_s=120, pause_s=0.2)
    eventually(lambda: daemon.get("/v1/clusters/rig")["complete_through"])
    award(daemon, totals)
    bill(daemon)
    return slurm, daemon


def tour(daemon):
    show(daemon, "status")
    show(daemon, "balance")
    heading("A faculty with its labs")
    show(daemon, "branch", FACULTY, "cpu")
    heading("A wasteful workflow")
    eventually(lambda: Decimal(daemon.get("/v1/activity", group_by="none", from_="1970-01-01")
                               ["items"][0]["measured_share"] or 0) > 0.99, timeout_s=120, pause_s=0.5)
    show(daemon, "efficiency", "genomics", "--user", "ada")
    heading("A paying customer")
    show(daemon, "invoices", CUSTOMER)
    show(daemon, "bill", CUSTOMER)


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
    def link(*options):
        return daemon.cli("login", *options, "--json").json()["url"]

    heading(f"allotd is at {daemon.url}")
    print("\nOpen the dashboard. Each link works once, within ten minutes; "
          "`allot login [--user NAME]` makes more.")
    for user, (who, sights, roles) in PEOPLE.items():
        for account, role in roles.items():
            daemon.put(f"/v1/accounts/{account}/members/{user}", {"role": role})
        print(f"\n  {user}, {who}: {sights}\n  {link('--user', user)}")
    print(f"""
  an admin: the whole centre
  {link()}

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
        tour(daemon)
        charge_real_job(slurm, daemon)
        invite(slurm, daemon)
        if not once:
            print("Serving until Ctrl-C.")
            daemon.process.wait()
    print("Everything is stopped, and the demo's files are gone.")


if __name__ == "__main__":
    main()
