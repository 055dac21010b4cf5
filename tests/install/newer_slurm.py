"""newer_slurm.py FOLDER: starts a Slurm, runs a job, prints it as JSON, and stays until its input ends."""
import json
import sys

from rig import Slurm


def run_a_job(slurm):
    slurm.add_account("physics")
    job, = slurm.wait(slurm.sbatch("physics", "--cpus-per-task=36", script="sleep 2"))
    return job


if __name__ == "__main__":
    with Slurm(sys.argv[1], name="newer") as newer:
        print(json.dumps(run_a_job(newer)), flush=True)
        sys.stdin.read()
