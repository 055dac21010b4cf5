"""two_slurms.py ROOT COMMAND...: one allotd polls the local Slurm and that of ROOT, which COMMAND enters."""
import json
import subprocess
import sys
import tempfile
from decimal import Decimal
from pathlib import Path

from newer_slurm import run_a_job
from rig import Allotd, Postgres, Slurm, eventually, scratch_folder


def check(allotd, jobs):
    used = sum(Decimal(job["ElapsedRaw"]) * Decimal(job["AllocCPUS"]) for job in jobs) / 3600
    assert used > 0
    eventually(lambda: Decimal(allotd.pool("physics")["used"]) == used, timeout_s=90)
    clusters = allotd.items("/v1/clusters")
    assert [(cluster["runs"], cluster["last_error"]) for cluster in clusters] == [(1, None), (1, None)]
    releases = sorted(cluster["status"]["slurm_version"][:5] for cluster in clusters)
    assert releases == ["22.05", "24.11"], releases
    print(f"PASSED: one pool paid {used} core-hours to Slurm {' and '.join(releases)}")


def main(root, *enter):
    with (scratch_folder() as scratch, tempfile.TemporaryDirectory(dir=f"{root}/srv") as outside,
          Postgres(scratch / "postgres") as postgres, Slurm(scratch / "slurm", name="older") as older):
        inside = Path("/srv", Path(outside).name)
        with subprocess.Popen([*enter, "python3", "tests/install/newer_slurm.py", inside],
                              stdin=subprocess.PIPE, stdout=subprocess.PIPE) as newer:
            jobs = [run_a_job(older), json.loads(newer.stdout.readline())]
            helper = f"chroot '{root}' /build/daemon/slurm/allot-slurm"
            allotd = Allotd(postgres, scratch / "allotd", slurm=older, clusters={
                "older": {}, "newer": {"helper": helper, "slurm_conf": inside / "slurm.conf"}})
            try:
                allotd.start().grant("physics", 100, starts="2000-01-01")
                check(allotd, jobs)
            finally:
                allotd.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
