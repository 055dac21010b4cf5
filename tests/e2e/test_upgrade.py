"""The upgrade steps of docs/operations.md, on a ledger that allot 1.0.0 charged wrongly.

tests/data/upgrade/wrong-charges.sql is a dump of that ledger, and is never edited. It was sent FILES and the
texts below. On the cluster "late", the opening balances came before the tariff."""
from rig import BUILD, ROOT, Job, sacct_text
from rig.postgres import program
from rig.process import run

DATA = ROOT / "tests" / "data"
CLUSTERS = {
    "rig": {}, "far": {}, "copy": {}, "pbs": {},
    "nodes": {"tariff": DATA / "jobs" / "nodes.tariff"},
    "gpus": {"tariff": DATA / "jobs" / "gpu-types.tariff"},
    "course": {"tariff": DATA / "jobs" / "reservation.tariff"},
    "late": {"tariff": 'resource cpu "h"\nbill to strip_suffix(account, "_cpu")\n'
                       'charge cpu = cpus * hours\n'},
}
FILES = {"past-limit.sacct": "rig", "untracked-gpus.sacct": "rig", "exclusive.pbs": "pbs",
         "node-down.pbs": "pbs", "zero-walltime.pbs": "pbs", "chunks.pbs": "nodes", "gpu-type.pbs": "gpus",
         "reservation-id.pbs": "course"}
HEADER = "JobID|Cluster|Account|User|Reservation|State|Submit|Start|End|Timelimit|AllocTRES\n"


def row(job, cluster, account, cpus, reservation=""):
    return (f"{job}|{cluster}|{account}|ada|{reservation}|COMPLETED|1772360001|1772360002|1772363602|"
            f"01:00:00|cpu={cpus}\n")


# Sent to "far", and again to "copy".
TWICE = HEADER + row(1, "far", "twice", 10) + row(2, "far", "twice", 20)
# Sent to "rig", as from `sacct -L`.
MIXED = HEADER + row(3, "rig", "mixed", 1) + row(4, "elsewhere", "mixed", 100)
# Three daily exports of a recurring job, sent to "rig". What was held as a twin was dismissed.
DAILY = ["JobID|Account|User|State|Submit|Start|End|ElapsedRaw|AllocTRES\n"
         f"55|cron|ada|REQUEUED|2026-03-0{day}T02:10:07|2026-03-0{day + 1}T02:00:07|"
         f"2026-03-0{day + 1}T02:10:07|600|cpu=6\n" for day in (1, 2, 3)]
# Sent to "course" without the reservation's name.
COURSE = HEADER + row(5, "course", "class", 50, "course")
# Sent to "late". Through March, phys_cpu has an opening balance of 1000, and chem one of 0.
LATE = HEADER + row(6, "late", "phys_cpu", 1000) + row(7, "late", "chem_cpu", 300)


def resized(job, last_hour, cpus):
    """A job of 80 CPUs that shrank after an hour. Later runs overwrite its second record."""
    def at(hour):
        return f"2026-03-01T0{hour}:00"

    return sacct_text([Job("shrunk", id=job, cpus=80, state="RESIZING", start=at(0), end=at(1)),
                       Job("shrunk", id=job, cpus=cpus, state="REQUEUED", start=at(0), submit=at(1),
                           end=at(last_hour))])


# Sent to "rig": job 8 only after it had run again, and job 9 before that too.
RESIZED = [resized(8, 9, 80), resized(9, 2, 40), resized(9, 9, 80)]


def test_wrong_charges_are_listed_and_change_only_when_an_admin_says(start_allotd, postgres):
    def totals(key):
        return {(item[key], item["resource"]): item["amount"]
                for item in daemon.items("/v1/usage", group_by=key) if item["amount"] != "0"}

    def doubts():
        audit = daemon.cli("audit", "--json").json()
        return sorted((doubt["kind"], doubt["runs"], *(total["amount"] for total in doubt["totals"]))
                      for doubt in audit["doubts"])

    def run_of(job):
        return daemon.items("/v1/runs", job=job)[0]["id"]

    def do(*words):
        return daemon.cli(*words, "--reason=upgrade").stdout

    def send(cluster, text):
        return daemon.post(f"/v1/clusters/{cluster}/runs", text, timezone="UTC")

    daemon = start_allotd(start=False, clusters={**CLUSTERS, "elsewhere": {}})
    run(program("psql"), "--quiet", "--set=ON_ERROR_STOP=1", "--file", DATA / "upgrade" / "wrong-charges.sql",
        postgres.url(daemon.database))
    daemon.start()
    daemon.admin_token = run(BUILD / "daemon/allotd", "--config", daemon.config, "--new-admin-token").strip()

    # Reading the records again changes no charge. It adds only the run whose node had died.
    before = totals("cluster")
    for name, cluster in FILES.items():
        send(cluster, (DATA / "jobs" / name).read_text())
    for cluster, text in (("course", COURSE), *(("rig", text) for text in (*DAILY, RESIZED[0], RESIZED[2]))):
        send(cluster, text)
    assert totals("cluster") == {**before, ("pbs", "cpu"): str(10 + 6144)}
    assert {(item["cluster"], item["job"]) for item in daemon.items("/v1/changed")} == {
        ("rig", "71"), ("pbs", "11"), ("pbs", "1"), ("nodes", "14"), ("gpus", "12"), ("course", "13"),
        ("course", "5")}
    for cluster in ("rig", "pbs", "nodes", "gpus", "course"):
        do("accept", "--hold=changed", "--cluster", cluster)

    send("elsewhere", MIXED)
    assert doubts() == [("duplicate", 1, "100"), ("duplicate", 2, "30"), ("includes_waits", 1, "640"),
                        ("opening", 1, "1000"), ("opening", 1, "300"), ("past_limit", 1, "307200.017778"),
                        ("twin", 1), ("twin", 1)]
    assert [(run["job"], run["hold"]) for run in daemon.items("/v1/runs", held=True)] == [
        ("9", "includes_waits")]
    report = daemon.cli("audit").stdout
    assert "phys_cpu that are billed to phys count twice" in report and "chem count nowhere" in report
    assert f"allot refund {run_of(900)}" in report and "every charge and total is right" not in report

    kept = daemon.cli("dismiss", 900, "--cluster=rig", "--reason=it really ran", "--json").json()
    assert kept["effects"] == [] and "past_limit" not in str(doubts())
    do("refund", run_of(900))
    do("refund", run_of(8), "--share=0.5")
    do("refund", "--cluster=copy", "--duplicate-of=far")
    daemon.cli("refund", "--cluster=far", "--duplicate-of=copy", "--reason=both", status=1)
    do("refund", "--cluster=rig", "--duplicate-of=elsewhere")
    do("opening", "phys_cpu", "cpu", 0, "--through=2026-03-31")
    do("opening", "chem", "cpu", 300, "--through=2026-03-31")
    for twin in daemon.post("/v1/audits")["doubts"]:
        do("accept", twin["run"])

    assert doubts() == []
    assert totals("account") == {
        ("lab", "cpu"): str(11 + 8 + 16), ("lab", "gpu"): "4", ("twice", "cpu"): "30",
        ("mixed", "cpu"): "101", ("cron", "cpu"): "3", ("shrunk", "cpu"): str(80 + 320 + 80 + 40),
        ("physics", "cpu"): str(1280 + 6144), ("physics", "gpu"): str(40 + 80),
        ("physics", "node"): "10", ("phys", "cpu"): "1000", ("chem", "cpu"): "300"}
    pools = [daemon.pool(account) for account in ("phys_cpu", "phys", "chem")]
    assert [int(pool["used"]) + int(pool["unfunded"]) for pool in pools] == [0, 1000, 300]
