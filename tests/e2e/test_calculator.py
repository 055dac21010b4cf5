"""The dashboard's calculator gives the price of `allot quote`."""
import json
import re
from decimal import Decimal

from rig import Job, eventually
from rig.browser import run_browser_script
from rig.process import ROOT

SITES = {path.stem: path for path in (ROOT / "contrib/sites").glob("*.tariff")}
MIG = "nvidia_h100_80gb_hbm3_1g.10gb"
# The cluster, the options of `allot quote`, the same in the form, and the prices by the site's own rule.
JOBS = [
    ("turpan", "-p small -N1 -n4 -t 24:00:00", {"partition": "small", "cpus": 4, "hours": 24}, [1920]),
    ("boreale", "-N2 -n32 --gres=ve:8 -t 25-0", {"nodes": 2, "tres:gres/ve": 16, "hours": 600}, [9600]),
    ("juliet", "-n32 -G8 -t60", {"gpus": 8, "hours": 1}, [8]),
    ("zen", "-n128 -t60", {"cpus": 128, "hours": 1}, [128]),
    ("wcss", "-n48 -G1 -t 100:00:00", {"cpus": 48, "gpus": 1, "hours": 100}, [4800, 100]),
    ("rorqual", "-n2 --mem=10G -t60", {"cpus": 2, "mem_gib": 10, "hours": 1}, ["2.5"]),
    ("rorqual-gpu-hours", "-n32 -G h100_3g.40gb:1 -t480",
     {"gpus": 1, "gpu_type": "h100_3g.40gb", "hours": 8}, [3]),
    ("beluga", "-n40 --mem=47616M -G v100:1 -t60",
     {"cpus": 40, "mem_gib": 46.5, "gpus": 1, "gpu_type": "v100", "hours": 1}, ["8.8"]),
    ("ufv", "-p qtime -n8 -t600", {"partition": "qtime", "cpus": 8, "hours": 10}, [80]),
    ("rig", "-p small -n4 -t600", {"partition": "small", "cpus": 4, "hours": 10}, [800]),
    ("rig", "-p gpu -n4 -G h100:2 -t60",
     {"partition": "gpu", "cpus": 4, "gpus": 2, "gpu_type": "h100", "hours": 1}, [4, 2]),
]


def test_the_calculator_equals_allot_quote(start_allotd, slurm):
    assert {cluster for cluster, *_ in JOBS} == {*SITES, "rig"}
    allotd = start_allotd(clusters={
        "rig": {"source": "slurmdbd", "slurm_conf": slurm.conf},
        **{name: {"tariff": path} for name, path in SITES.items()}})
    allotd.upload(Job(gpus={"h100": 1, MIG: 1}, limit_hours=1), cluster="rorqual")
    eventually(lambda: allotd.get("/v1/clusters/rig")["partitions_read_at"])
    token, jobs = allotd.token("user", user="ada"), []
    for cluster, options, values, expected in JOBS:
        charges = allotd.cli("quote", "-M", cluster, *options.split(), "--json",
                             token=token).json()["charges"]
        assert [Decimal(charge["each"]) for charge in charges] == list(map(Decimal, expected)), cluster
        jobs.append({"values": {"cluster": cluster, **{name: str(value) for name, value in values.items()}},
                     "charges": [f"{charge['each']} {charge['unit']}" for charge in charges]})
    allotd.put("/v1/accounts/physics/members/ada", {"role": "member"})
    scene = {"tokens": {"ada": token}, "jobs": jobs,
             "mixedRun": allotd.items("/v1/runs", cluster="rorqual")[0]["id"]}
    report = run_browser_script(allotd, "--test-reporter=spec", "estimate.test.js",
                                ALLOT_SCENE=json.dumps(scene))
    assert re.search(r"pass [1-9]", report)
