"""allotd --check, and the drafts from Slurm."""
import shlex
import subprocess
from decimal import Decimal

import pytest

from rig import cli
from rig.process import BUILD


def check(allotd, status):
    """Each subject's verdict and message."""
    allotd.write_config()
    done = subprocess.run([BUILD / "daemon/allotd", "--config", allotd.config, "--check"],
                          capture_output=True, text=True)
    assert done.returncode == status, done.stdout + done.stderr
    return {subject: f"{line[:6].strip()} {message}" for line in done.stdout.splitlines()
            if not line.startswith("note") for subject, message in [line[8:].split(": ", 1)]}


def test_check_leaves_the_first_start_open(start_allotd):
    allotd = start_allotd(start=False, timezone="Asia/Tokyo")
    allotd.settings["state_dir"] = allotd.folder / "new" / "state"
    assert check(allotd, 0)["database"] == "ok usable, with days counted in Asia/Tokyo"
    assert allotd.sql("select tablename from pg_tables where schemaname = 'public'") == []
    assert not (allotd.folder / "new").exists()
    allotd.settings["timezone"] = "UTC"
    allotd.start().settings["timezone"] = "Asia/Tokyo"
    assert "set it back" in check(allotd, 1)["database"]


def test_check_names_every_failure(start_allotd, postgres):
    allotd = start_allotd(start=False, tls_certificate="no.crt", tls_key="no.key", clusters={
        "a": {"tariff": 'resource cpu "h"\ncharge cpu = huors'},
        "b": {"source": "slurmdbd", "slurm_conf": "missing.conf"},
        "c": {"source": "pbs", "pbs_dir": "missing"}})
    allotd.settings.update(database=postgres.url("missing"), state_dir=allotd.config)
    failed = {subject: line for subject, line in check(allotd, 1).items() if line.startswith("FAILED")}
    remedies = {"state_dir": "name a folder", "listen": "no.crt", "database": "createdb",
                "tariff of a": 'did you mean "hours"', "cluster b": "Set slurm_conf", "cluster c": "missing"}
    assert failed.keys() == remedies.keys()
    assert all(remedy in failed[subject] for subject, remedy in remedies.items()), failed


@pytest.mark.parametrize("resource, status", [("gpu", 0), ("gpus", 1)])
def test_check_refuses_the_policy_that_a_start_would(start_allotd, resource, status):
    allotd = start_allotd(start=False, more=f"[policy lenient]\nresources = {resource}\nstop_at = never\n")
    assert ("applies to nothing" in check(allotd, status)["policies"]) == (status == 1)


def test_check_asks_slurm(start_allotd, slurm):
    allotd = start_allotd(start=False, slurm=slurm, clusters={
        "rig": {"tariff": 'resource ve "h"\ncharge ve = tres("gres/ve") * hours'}, "typo": {}})
    lines = check(allotd, 1)
    assert lines["cluster rig"].startswith(f"ok {allotd.clusters['rig']['source']} 2")
    assert lines["sign-in to rig"] == "ok researchers sign in with MUNGE"
    assert lines["tariff of rig"].startswith("FAILED") and "gres/ve" in lines["tariff of rig"]
    assert "Set slurm_name to one of its clusters: rig" in lines["cluster typo"]


def test_drafted_tariff_agrees_with_slurm(slurm, tmp_path):
    slurm.add_account("drafted")
    slurm.sacctmgr("modify", "account", "drafted", "set",
                   "GrpTRESMins=billing=6000000,cpu=6000000,gres/gpu=6000000")
    jobs = [slurm.sbatch("drafted", *options) for options in (
        ["-c2", "--mem=7G"], ["-pgpu", "-c2", "--gres=gpu:h100:2"], ["-psmall"])]
    for job in jobs:
        slurm.wait(job)
    draft = cli("tariff", "from-slurm", env=slurm.env).stdout
    slurm.sacctmgr("modify", "account", "drafted", "set", "GrpTRESMins=billing=-1,cpu=-1,gres/gpu=-1")
    (tmp_path / "jobs").write_text(slurm.run(
        "sacct", "-aXP", "--noconvert", "-j" + ",".join(map(str, jobs)),
        "-oJobID,Account,Partition,QOS,Submit,Start,End,State,AllocTRES"))

    def price(tariff):
        (tmp_path / "tariff").write_text(tariff)
        return cli("price", "--json", "--tariff", tmp_path / "tariff", tmp_path / "jobs").json()

    by_weights = price(draft[:draft.index("# Partitions that have gone")])
    assert (by_weights["runs"], by_weights["held"]) == (3, 0)
    charged = {total["resource"]: round(Decimal(total["amount"]) * 3600) for total in by_weights["totals"]}
    runs = [slurm.wait(job, "ElapsedRaw,AllocTRES")[0] for job in jobs]
    for resource, tres in ("billing", "billing"), ("cpu", "cpu"), ("gpu", "gres/gpu"):
        counts = [dict(item.split("=") for item in run["AllocTRES"].split(",")).get(tres, 0) for run in runs]
        assert charged[resource] == sum(int(run["ElapsedRaw"]) * int(n) for run, n in zip(runs, counts))


@pytest.mark.parametrize("flags, weights, formula", [
    ("", "CPU=1.0,Mem=.25G,GRES/gpu=2.0", "(cpus + mem_gib * 0.25 + gpus * 2)"),
    ("", "mem=0.001,Node=1e2,cpu=0", "(mem_gib * 0.001 * 1024 + nodes * 100)"),
    ("", "Mem=3T,BB/dw=2G", '(mem_gib * 3 / 1024 + tres("bb/dw") * 2 / 1024)'),
    ("", "cpu=1,cpu=2,billing=5", "cpus * 2"),
    ("", "CPU=0", "0"),
    ("", "CPU=2,GRES/gpu=-1", "max(cpus * 2 + gpus * -1, 0)"),
    ("MAX_TRES", "CPU=1,GRES/gpu:a100=8,License/x=3",
     '(max(cpus, tres("gres/gpu:a100") * 8) + tres("license/x") * 3)'),
    ("NO_FAIR_TREE,MAX_TRES_GRES", "CPU=1,Mem=1G,GRES/gpu=8", "(max(cpus, mem_gib) + gpus * 8)"),
])
def test_weights_become_formulas(tmp_path, flags, weights, formula):
    partition = f"PartitionName=p TRESBillingWeights={weights}"
    answers = {"scontrol": f"ClusterName = c\nPriorityFlags = {flags}\n{partition}",
               "sacctmgr": "normal|1.000000\nurgent|2.500000"}
    for program, answer in answers.items():
        (tmp_path / program).write_text(f"#!/bin/sh\necho '{answer}'\n")
        (tmp_path / program).chmod(0o755)
    env = {"PATH": tmp_path, "SLURM_CONF": None}
    draft = cli("tariff", "from-slurm", "--json", env=env).json()["tariff"]
    assert f'charge billing = {formula} * hours * usage_factor[qos] when partition == "p"' in draft
    assert 'let usage_factor = {"urgent": 2.5, "*": 1}' in draft


def test_drafts_say_where_to_run_them(tmp_path):
    for kind in "tariff", "grant":
        told = cli(kind, "from-slurm", env={"PATH": tmp_path, "SLURM_CONF": None}, status=2).stderr
        assert "with Slurm's commands" in told


def test_drafted_sheet_loads(start_allotd, slurm, tmp_path):
    slurm.add_account("limited", users=["limited_user"])
    slurm.sacctmgr("modify", "account", "limited", "set",
                   "GrpTRESMins=cpu=6000000,gres/gpu=90,mem=61440,node=0")
    slurm.sacctmgr("modify", "user", "limited_user", "set", "GrpTRESMins=cpu=60")
    draft = cli("grant", "from-slurm", "--starts", "2026-01-01", "--ends", "never", env=slurm.env)
    assert "cpu=60 of limited_user" in draft.stderr and "node=0 of limited" in draft.stderr
    (tmp_path / "awards.csv").write_text(draft.stdout)
    expected = {"cpu": "100000", "gpu": "1.5", "mem_gib": "1"}
    allotd = start_allotd(tariff="".join(f'resource {name} "h" charge {name} = hours\n' for name in expected))
    allotd.cli("grant", "import", tmp_path / "awards.csv", "--reason", "from Slurm")
    assert {name: allotd.pool("limited", name)["granted"] for name in expected} == expected
    undated = cli("grant", "from-slurm", "--json", env=slurm.env).json()["items"]
    assert {"account": "limited", "resource": "gpu", "amount": "1.5"} in undated

    # By default usage has a half-life of 7 days, so a year allows 1 + 365 / 7 * ln 2 times the limit.
    assert "up to 37.1 times" in draft.stderr
    scaled = cli("grant", "from-slurm", "--starts", "2026-01-01", "--ends", "2026-12-31", "--scale",
                 env=slurm.env)
    assert '"limited","cpu",3710000,' in scaled.stdout
    for line in draft.stderr.splitlines():
        if "name='limited'" in line:
            slurm.run(*shlex.split(line))
    left = slurm.sacctmgr("show", "associations", "account=limited", "format=user,grptresmins")
    assert left.split() == ["|node=0", "limited_user|cpu=60"]
