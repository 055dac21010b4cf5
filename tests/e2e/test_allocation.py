"""What `allot quote` says that a job is given, against what an idle Slurm really allocates."""
import random
import re
import shutil
import subprocess
from decimal import Decimal

from rig import Slurm, eventually

SIZES = {"n": "Sockets=2 CoresPerSocket=8 ThreadsPerCore=1 RealMemory=64000",
         "t": "Sockets=2 CoresPerSocket=4 ThreadsPerCore=2 RealMemory=64000",
         "g": "Sockets=2 CoresPerSocket=8 ThreadsPerCore=1 RealMemory=64000 Gres=gpu:h100:4"}
NODES = {f"{kind}{number}": size for kind, size in SIZES.items() for number in (1, 2, 3)}
NODES["big"] = "Sockets=2 CoresPerSocket=16 ThreadsPerCore=1 RealMemory=256000 Weight=9 Features=fat,ssd"
PARTITIONS = """
PartitionName=plain Nodes=n[1-3] TRESBillingWeights="CPU=1,Mem=0.25G"
PartitionName=threads Nodes=t[1-3]
PartitionName=whole Nodes=n[1-3] OverSubscribe=EXCLUSIVE
PartitionName=capped Nodes=n[1-3] MaxMemPerCPU=2000
PartitionName=gpus Nodes=g[1-3] TRESBillingWeights="CPU=1,GRES/gpu=16"
PartitionName=bundles Nodes=g[1-3] DefCpuPerGPU=3 DefMemPerGPU=8000
PartitionName=mixed Nodes=n[1-3],big OverSubscribe=EXCLUSIVE
PartitionName=wide Nodes=n[1-3] MinNodes=2 DefMemPerNode=9000
"""


class VariedSlurm(Slurm):
    def __init__(self, folder):
        super().__init__(folder, conf=PARTITIONS, more_nodes=NODES)

    def _write_settings(self):
        super()._write_settings()
        with open(self.folder / "gres.conf", "a") as file:
            file.write(f"NodeName=g[1-3] Name=gpu Type=h100 File={self.folder}/gpu[0-3]\n")

    def allocation(self, options):
        """The TRES that a job is given, or None if Slurm will not run it. salloc starts no process."""
        command = ["salloc", "--no-shell", "--immediate", "--account=root", "--time=1", *options.split()]
        if subprocess.run(command, env=self.env, capture_output=True).returncode != 0:
            self.cancel_all()
            return None
        job, tres = self.run("squeue", "-h", "-O", "JobID:20,tres-alloc:200").split()
        self.run("scancel", job)
        eventually(lambda: not self.run("squeue", "-h"), pause_s=0.01)
        return dict(item.split("=") for item in tres.split(","))


def random_options(chance):
    partition = chance.choice(["plain", "plain", "threads", "threads", "whole", "capped", "gpus", "gpus",
                               "bundles", "mixed"])
    kind = {"threads": "t", "gpus": "g", "bundles": "g"}.get(partition, "n")
    choices = [
        (0.4, ["-N1", "-N2", "-N3", "-N1-2", "-N2-3", f"-w {kind}[1-2]", f"-w {kind}2"]),
        (0.6, [f"-n{count}" for count in (1, 2, 3, 5, 6, 12, 17, 20, 33)]),
        (0.3, [f"--ntasks-per-node={count}" for count in (1, 2, 3, 4, 8)]),
        (0.4, ["-c1", "-c2", "-c3", "-c5"]),
        (0.5, ["--mem=3G", "--mem=20001", "--mem=0", "--mem-per-cpu=1500", "--mem-per-cpu=5000",
               "--mem-per-cpu=12G"]),
        (0.3, ["--exclusive", "--spread-job", "--overcommit", "--mincpus=5", "-B 2:2:1", "--use-min-nodes",
               "--hint=nomultithread", "--threads-per-core=1", "--ntasks-per-core=1", "--ntasks-per-socket=2",
               "--cores-per-socket=3", "--sockets-per-node=2"]),
        (kind == "g", ["-G1", "-G3", "-G6", "--gres=gpu:2", "--gres=gpu:h100:1", "--gpus-per-node=3",
                       "--gpus-per-task=1", "--gpus-per-task=2", "-G2 --ntasks-per-gpu=2",
                       "--gpus-per-socket=1 --sockets-per-node=2"]),
        (0.3 * (kind == "g"), ["--cpus-per-gpu=2", "--cpus-per-gpu=5", "--mem-per-gpu=10G"]),
    ]
    return " ".join([f"-p {partition}",
                     *(chance.choice(options) for odds, options in choices if chance.random() < odds)])


EXACT = ["plain -w n[1-2]", "plain -n6 --ntasks-per-node=4", "plain -N1-2", "plain -n8 --mem-per-cpu=12G",
         "plain -n4 --spread-job", "plain -B 2:4:1", "whole", "wide", "threads",
         "threads -n5 --threads-per-core=1", "capped --mem=20001", "capped -n2 --mem-per-cpu=12G",
         "bundles -G3", "mixed", "mixed -C fat",
         "mixed --mem=100G", "mixed -x n[1-3]", "gpu --exclusive", "gpu -G5"]
# Options that contradict each other, for which each release of Slurm has its own answer.
ERRATIC = re.compile(r" -n.*--ntasks-per-gpu| -w.*--spread-job|( -n.*-G|--gpus-per-socket).*--cpus-per-gpu|"
                     r"bundles.*( -n.*-G|--gpus-per-socket)")


def numbers(tres):
    memory = tres["mem"]
    counts = {name: int(count) for name, count in tres.items() if name != "mem" and count != "0"}
    return {**counts, "mem": round(Decimal(memory[:-1]) * {"M": 1, "G": 1024}[memory[-1]])}


def quoted(allotd, options, env=None):
    job = allotd.cli("quote", "-", "--json", stdin=f"#SBATCH -A root {options}", env=env).json()["job"]
    return numbers({**dict(item.split("=") for item in job["tres"].split(",")), "node": job["nodes"],
                    "cpu": job["cpus"], "mem": job["mem_gib"] + "G"})


def test_a_quote_is_what_slurm_allocates_and_never_less(allotd, start_allotd, scratch, tmp_path):
    with VariedSlurm(scratch / "varied") as slurm:
        polling = start_allotd(slurm=slurm, clusters={"rig": {"poll_seconds": 60}})
        eventually(lambda: polling.get("/v1/clusters/rig")["partitions_read_at"])
        for options in EXACT:
            options = "-p " + options
            assert quoted(polling, options) == numbers(slurm.allocation(options)), options

        chance, is_equal = random.Random(2), []
        while len(is_equal) < 100:
            options = random_options(chance)
            given = None if ERRATIC.search(options) else slurm.allocation(options)
            if given:
                quote = quoted(polling, options)
                assert all(quote.get(name, 0) >= count for name, count in numbers(given).items()), options
                is_equal.append(quote == numbers(given))
        assert sum(is_equal) >= 90

        # For a cluster that allotd does not poll, allot asks scontrol. A configless host has no slurm.conf.
        scontrol = shutil.which("scontrol", path=slurm.env["PATH"])
        (tmp_path / "scontrol").write_text(f'#!/bin/sh\nSLURM_CONF={slurm.conf} exec {scontrol} "$@"\n')
        (tmp_path / "scontrol").chmod(0o755)
        assert quoted(allotd, "-p whole", {"PATH": tmp_path, "SLURM_CONF": None})["cpu"] == 16
