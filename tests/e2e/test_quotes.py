"""POST /v1/quotes and `allot quote`."""
import time
from decimal import Decimal

import pytest
from rig import Job, eventually
from rig.process import BUILD, ROOT

JOB = {"cluster": "rig", "account": "physics", "partition": "cpu", "nodes": 1, "cpus": 4, "mem_gib": 1.5,
       "limit_hours": 2}
SITES = ROOT / "contrib" / "sites"


def quote(allotd, token=None, status=None, **changes):
    return allotd.post("/v1/quotes", {**JOB, **changes}, token=token or allotd.admin_token, status=status)


def amounts(answer, key="amount"):
    return {charge["resource"]: charge[key] for charge in answer["charges"]}


def partitions_of(allotd):
    """Waits until they have been read."""
    eventually(lambda: allotd.get("/v1/clusters/rig")["partitions_read_at"])
    return {each.pop("name"): each for each in allotd.get("/v1/clusters/rig")["partitions"]}


def test_price_and_what_would_be_left(allotd):
    allotd.grant("physics", 100)
    assert quote(allotd, count=3, account="PHYSICS") == {
        "account": "physics", "count": 3, "allowed": True, "reasons": [], "warnings": [],
        "charges": [{"resource": "cpu", "unit": "CPU hours", "each": "8", "amount": "24", "available": "100",
                     "left_after": "76"}],
        "job": {**JOB, "account": "PHYSICS", "mem_gib": "1.5", "limit_hours": "2", "count": 3,
                "tres": "gres/gpu=0",
                **dict.fromkeys(["user", "group", "qos", "reservation", "pbs_resources"])},
        "whole_nodes": False, "assumed": ["shared nodes, because the partition is not known (--exclusive)"]}
    dear = quote(allotd, count=13)
    assert dear["allowed"] and amounts(dear, "left_after") == {"cpu": "-4"}
    assert "costs 104 cpu, and physics has 100 available" in dear["warnings"][0]
    assert "costs 133.33 cpu," in quote(allotd, limit_hours="33.333333")["warnings"][0]
    stranger = quote(allotd, account="new")
    assert stranger["allowed"] and amounts(stranger, "left_after") == {"cpu": None} and stranger["warnings"]
    assert [item["account"] for item in allotd.items("/v1/accounts")] == ["physics"]


def test_bad_bodies_are_named(allotd):
    for field, value in [("gpus", -1), ("gpus", "h100:two"), ("gpus", [1]), ("gpus", {"a,cpu": 1}),
                         ("tres", "cpu=9"), ("limit_hours", 0), ("limit_hours", 10**11), ("count", 0)]:
        assert field in quote(allotd, status=400, **{field: value})["detail"]
    for option, value in [("gpus", "gres/gpu:h100"), ("licenses", "a=-1"), ("tasks", 0), ("mem_per", "core"),
                          ("node_list", "n[1-999999]"), ("excluded_nodes", "n" + "[1]" * 9),
                          ("node_list", "n]0[1,2]"), ("node_list", "r[2]n-8]0[11,12]")]:
        assert option in quote(allotd, status=400, options={option: value})["detail"]
    assert quote(allotd, cluster="none", status=404)["code"] == "unknown_cluster"


def test_the_policy_decides(start_allotd):
    allotd = start_allotd(more="[policy]\nask = the help desk\n"
                               "[policy paced]\naccounts = paced\nstop_at = never\n")
    for account in "physics", "paced", "capped":
        allotd.grant(account, 100 if account == "capped" else 10)
        allotd.upload(Job(account, cpus=10))
    spent = quote(allotd)
    assert not spent["allowed"] and spent["reasons"] == ["physics has used 10 of its 10 cpu (0 left)"]
    assert spent["warnings"] == ["To ask for more: the help desk"]
    assert quote(allotd, account="paced")["allowed"]

    allotd.sql("insert into member_caps select a.id, u.id, r.id, 15 * 3600000 from accounts a, users u, "
               "resources r where a.name = 'capped' and r.name = 'cpu'")
    assert "the member's cap leaves 5" in quote(allotd, account="capped", user="ada")["warnings"][0]
    allotd.upload(Job("capped", cpus=5))
    assert "has a cap of 15" in quote(allotd, account="capped", user="ada")["reasons"][0]
    assert quote(allotd, account="capped", user="bob")["allowed"]
    allotd.sql("update accounts set state = 'suspended' where name = 'capped'")
    assert quote(allotd, account="capped")["reasons"] == ["capped is suspended"]


def test_a_policy_covers_a_resource_that_a_reloaded_tariff_adds(start_allotd):
    tariff = 'resource {0} "hours"\ncharge {0} = cpus * hours\n'
    allotd = start_allotd(clusters={"rig": {"tariff": tariff.format("cpu")},
                                    "other": {"tariff": tariff.format("fast")}},
                          more="[policy lenient]\nresources = fast\nstop_at = never\n")
    allotd.clusters["rig"]["tariff"] = tariff.format("fast")
    allotd.reload()
    allotd.wait_for_log("reloaded")
    allotd.grant("physics", 10, "fast")
    allotd.upload(Job("physics", cpus=10))
    assert allotd.pool("physics", "fast")["state"] == "exhausted"
    assert quote(allotd)["allowed"]


def test_a_quote_shows_only_what_the_caller_may_see(allotd):
    allotd.grant("physics", 100)
    allotd.grant("secret", 100)
    allotd.put("/v1/accounts/physics/members/ada", {"role": "member"})
    ada = allotd.token("user", user="ada")
    for token in ada, allotd.token("reader", accounts=["phys*"]):
        assert amounts(quote(allotd, token), "left_after") == {"cpu": "92"}
        hidden, absent = (str(quote(allotd, token, 404, account=name)) for name in ("secret", "absent"))
        assert hidden.replace("secret", "absent") == absent
        assert amounts(quote(allotd, token, account=None)) == {"cpu": "8"}
    assert quote(allotd, ada, 404, user="bob")["code"] == "unknown_user"


def test_site_limits_typed_gpus_and_a_new_tariff(start_allotd):
    allotd = start_allotd(clusters={"rig": {"tariff": SITES / "rorqual.tariff", "realm": "ca"}})
    allotd.grant("physics@ca", 1000, "rorqual_rgu")
    job = {"account": "physics_gpu", "cpus": 32, "mem_gib": 124, "limit_hours": 1, "user": "ada"}
    for gpus in "h100", "H100:1", {"h100": 1}:
        assert amounts(quote(allotd, **job, gpus=gpus), "left_after") == {"rorqual_rgu": "975.6"}
    assert "cannot be priced" in quote(allotd, **job, gpus=1)["reasons"][0]
    assert "168 hours" in quote(allotd, limit_hours=169)["reasons"][0]

    allotd.upload(Job(user="ada"))
    allotd.sql("insert into open_runs select c.id, 1, %s, 0, null, u.id, 'cpu', 0, 60, 998, 1, 1, 0, "
               "'{}', '{}' from clusters c, users u", int(time.time()))
    assert quote(allotd, user="ada", count=2)["allowed"] and quote(allotd, user="bob", count=3)["allowed"]
    assert "1000 jobs" in quote(allotd, user="ada", count=3)["reasons"][0]

    allotd.clusters["rig"]["tariff"] = 'resource su "units"\ncharge su = if(qos == "high", 2, 1) * hours'
    allotd.reload()
    eventually(lambda: amounts(quote(allotd)) == {"su": "2"})
    assert "QOS" in quote(allotd)["warnings"][0] and amounts(quote(allotd, qos="high")) == {"su": "4"}


def test_command(start_allotd):
    allotd = start_allotd(tariff=SITES / "ufv.tariff")
    allotd.grant("physics", 10000)
    script = "#!/bin/sh\n#PBS -q qtime -J 1-4\n#PBS -l select=1:ncpus=8:mem=4gb,walltime=10:00:00\n./run\n"
    told = allotd.cli("quote", "-", "--count", 2, stdin=script).stdout
    assert "640.00" in told and "9,360.00" in told and "Assumed: your only account, physics" in told
    refused = allotd.cli("quote", "-", "--time", "4-0", "--json", stdin=script, status=1).json()
    assert "72 hours" in refused["reasons"][0] and refused["job"]["limit_hours"] == "96"
    plain = allotd.cli("quote", "-n", 3, "--json", env={"SBATCH_TIMELIMIT": "120"}).json()
    assert amounts(plain) == {"cpu": "6"} and "--time from $SBATCH_TIMELIMIT" in plain["assumed"]
    assert "-:2: --mem takes" in allotd.cli("quote", "-", stdin="\n#SBATCH --mem=lots", status=2).stderr


def test_a_pbs_script_is_priced_by_all_its_resources_but_not_its_energy(start_allotd):
    allotd = start_allotd(tariff='''resource cpu "h" resource kwh "kWh" resource gpu "h"
        charge cpu = cpus * hours * if(pbs_resource("job_priority") == "premium", 2, 1) + tres("jobfs")
        charge gpu = gpu_sum({"a100": 3}) * hours  charge kwh = energy_kwh''')
    script = ("#PBS -l select=2:ncpus=4:ngpus=1:gpu_type=a100,walltime=1:00:00\n"
              "#PBS -l job_priority=premium,jobfs=5mb,wd")
    quoted = allotd.cli("quote", "-", "--json", stdin=script).json()
    assert amounts(quoted) == {"cpu": "21", "gpu": "6"}
    assert "will also pay kwh for its energy" in quoted["warnings"][0]
    allotd.grant("physics", 1, "kwh")
    allotd.upload(Job("physics", tres={"energy": 2 * 3600000}))
    assert "2 of its 1 kwh" in quote(allotd)["reasons"][0]


# Slurm's shortest limit is a minute. So that the jobs need not last that long, each pays for one at least.
TARIFF = """resource cpu "h" resource mem "h" resource gpu "h" resource su "h" resource node "h"
let time = max(seconds, 60)
let weight = {"h100": 3, "nvidia_h100_80gb_hbm3_1g.10gb": 0.5}
charge cpu = cpus * time  charge mem = mem_gib * time  charge gpu = gpu_sum(weight) * time
charge su = billing * time  charge node = nodes * time
"""
SCRIPTS = ["-n 3 -c 2 --mem-per-cpu=1001", "-N2 --ntasks-per-node=2 --mem=3G", "-n 90", "-p small --mem=0",
           "--exclusive --mem=1G", "--array=1-5:2 -c2", "-p gpu -n2 --gpus-per-task=h100:1 --mem-per-gpu=2G",
           "-p gpu --gres=gpu:nvidia_h100_80gb_hbm3_1g.10gb:2 --cpus-per-gpu=4 --mem=1G"]


@pytest.mark.parametrize("source", ["slurmdbd", "sacct"])
def test_a_portal_gets_the_partitions_price_without_slurmctld_too(start_allotd, slurm, tmp_path, source):
    # Like ssh, it drops the environment. allotd has no slurm.conf: the far host finds its own.
    ssh = tmp_path / "ssh"
    ssh.write_text(f'#!/bin/sh\nexec env -i PATH={slurm.env["PATH"]} SLURM_CONF={slurm.conf} "$@"\n')
    ssh.chmod(0o755)
    command = {"helper": f"{ssh} {BUILD}/daemon/slurm/allot-slurm"} if source == "slurmdbd" else {
        "sacct": f"{ssh} sacct"}
    allotd = start_allotd(tariff=TARIFF, clusters={"rig": {"source": source, "poll_seconds": 1, **command}})
    partitions, offered = partitions_of(allotd), allotd.get("/v1/clusters/rig")
    assert partitions["small"] == {"is_default": False, "whole_nodes": True, "node_cpus": 80,
                                   "node_mem_gib": "500", "node_gpus": 0, "gpu_types": []}
    assert partitions["shared"]["is_default"] and "normal" in offered["qos"] and offered["tres"] == []
    assert partitions["gpu"]["gpu_types"] == offered["gpu_types"]
    assert offered["gpu_types"] == ["h100", "nvidia_h100_80gb_hbm3_1g.10gb"]

    def price(**job):
        return amounts(allotd.post("/v1/quotes", {"cluster": "rig", "account": None, "limit_hours": 1,
                                                  **job}))

    whole = {"cpu": "288000", "mem": "7200", "su": "288000", "node": "3600"}
    assert price(partition="small", nodes=1, cpus=4, mem_gib=2) == whole
    assert amounts(allotd.cli("quote", "-p", "small", "-n4", "--mem=2G", "-t60", "--json").json()) == whole
    # The default partition: 1 GiB for each CPU, billed at a quarter.
    assert price(cpus=100) == {"cpu": "360000", "mem": "360000", "su": "450000", "node": "7200"}
    mistyped = quote(allotd, partition="smal", account=None, tres="billing=1")
    assert 'no partition "smal"' in mistyped["warnings"][0]
    if source == "sacct":
        return

    slurm.down("slurmctld")
    try:
        allotd.restart()
        eventually(lambda: allotd.get("/v1/clusters/rig")["partitions_error"], timeout_s=60)
        slurm.load([Job("away", end=int(time.time()) - 1)])
        eventually(lambda: allotd.items("/v1/runs", account="away"))
        assert price(partition="small", nodes=1, cpus=4, mem_gib=2) == whole
        assert allotd.get("/v1/clusters/rig")["problems"] == []
    finally:
        slurm.up("slurmctld")


def test_a_cluster_that_is_not_polled_offers_the_names_in_its_tariff_and_its_runs(start_allotd):
    allotd = start_allotd(tariff='''resource su "h"  let rate = {"fast" | "urgent": 2, "*": 1}
        charge su = (gpu_sum({"a100": 3, "*": 1}) + tres("gres/ve") + tres("gres/gpu:l4")) * rate[qos] * hours
            when partition in ("vector", "BIG") or partition matches "x*"
        charge su = 0 when partition == "debug"  charge su = cpus * hours''')
    allotd.upload(Job(partition="Big", qos="long", tres={"gres/gpu:h100": 1, "license/matlab": 2}),
                  Job(user="bob", partition="private", qos="secret", tres={"gres/gpu:b200": 1}))
    assert "secret" in allotd.get("/v1/clusters/rig")["qos"]
    offered = allotd.get("/v1/clusters/rig", token=allotd.token("user", user="ada"))
    assert [each["name"] for each in offered["partitions"]] == ["Big", "debug", "vector"]
    assert [offered[key] for key in ("qos", "gpu_types", "tres", "partitions_read_at")] == [
        ["fast", "long", "urgent"], ["a100", "h100", "l4"], ["gres/ve", "license/matlab"], None]


def submit_and_quote(allotd, slurm, account, options, command):
    script = allotd.folder / f"{account}.sh"
    script.write_text(f"#!/bin/sh\n#SBATCH -A {account} -o /dev/null -t 1\n#SBATCH {options}\n{command}\n")
    partitions_of(allotd)
    quoted = allotd.cli("quote", script, "--json")
    eventually(lambda: slurm.run("sbatch", script), timeout_s=10)
    return quoted.json()


def charged(allotd, account):
    return amounts({"charges": allotd.items("/v1/usage", group_by="resource", account=account)})


def test_a_silent_script_is_quoted_for_this_cluster_and_the_default_account(start_allotd, slurm):
    slurm.add_associations([("quoted_usual", "quoter"), ("quoted_other", "quoter")])
    allotd = start_allotd(slurm=slurm, tariff=SITES / "wcss.tariff", more="[cluster far]\nsource = push\n")
    allotd.grant("quoted_usual", 10, "gpu")
    token = allotd.token("user", user="quoter")
    eventually(lambda: len(allotd.items("/v1/services", token=token)) == 2)
    on_cluster = {key: slurm.env[key] for key in ("SLURM_CONF", "PATH")}
    quoted = allotd.cli("quote", "-p", "gpu", "-t", 60, "-G", 1, "--json", token=token, env=on_cluster).json()
    assert quoted["job"]["cluster"] == "rig"
    assert "your default account, quoted_usual (--account)" in quoted["assumed"]
    assert amounts(quoted, "left_after")["gpu"] == "9"
    assert quote(allotd, token, account=None, gpus=1)["allowed"]
    assert not quote(allotd, token, account="quoted_other", gpus=1)["allowed"]

    # A member that only allot knows, and a QOS that the association lacks: sbatch would refuse both.
    allotd.grant("quoted_usual", 100)
    allotd.put("/v1/accounts/quoted_usual/members/newcomer", {"role": "member"})
    partitions_of(allotd)
    job = {"account": "quoted_usual", "partition": "shared"}
    assert quote(allotd, token, **job)["allowed"]
    assert "no association of newcomer" in quote(allotd, **job, user="newcomer")["reasons"][0]
    assert "use the QOS premium" in quote(allotd, token, **job, qos="premium")["reasons"][0]


def test_a_quote_equals_the_charge_for_what_slurm_allocates(start_allotd, slurm):
    accounts = [f"quoted{number}" for number in range(len(SCRIPTS))]
    slurm.add_account(",".join(accounts))
    allotd = start_allotd(slurm=slurm, tariff=TARIFF)
    quotes = [submit_and_quote(allotd, slurm, *each, "true") for each in zip(accounts, SCRIPTS)]
    for account, quoted in zip(accounts, quotes):
        eventually(lambda: len(allotd.items("/v1/runs", account=account)) == quoted["count"], timeout_s=60)
        assert charged(allotd, account) == amounts(quoted), quoted


def test_a_heterogeneous_job_is_quoted_as_the_sum_of_its_components(start_allotd, slurm):
    slurm.add_account("het")
    allotd = start_allotd(slurm=slurm, tariff=TARIFF)
    allotd.grant("het", 1000)
    options = "-c3 --mem=2G\n#SBATCH hetjob\n#SBATCH -p gpu -n2 --gres=gpu:h100:1"
    quoted = submit_and_quote(allotd, slurm, "het", options, "true")
    assert [each["job"]["partition"] for each in quoted["components"]] == ["shared", "gpu"]
    assert amounts(quoted, "left_after")["cpu"] == "700"
    eventually(lambda: len(allotd.items("/v1/runs", account="het")) == 2, timeout_s=60)
    assert charged(allotd, "het") == amounts(quoted)


def test_a_quote_equals_the_charge_of_a_job_that_ran_for_the_quoted_time(start_allotd, slurm):
    slurm.add_account("timed")
    allotd = start_allotd(slurm=slurm, tariff=SITES / "rorqual.tariff")
    job = submit_and_quote(allotd, slurm, "timed", "-c 2 --mem=10001M", "sleep 2")["job"]
    [run] = eventually(lambda: allotd.items("/v1/runs", account="timed"), timeout_s=60)
    hours = f"{Decimal(run['elapsed_seconds']) / 3600:.6f}"
    assert run["elapsed_seconds"] >= 2
    assert amounts(allotd.post("/v1/quotes", {**job, "limit_hours": hours})) == charged(allotd, "timed")
