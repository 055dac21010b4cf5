"""Throwaway servers on loopback, shared by the end-to-end tests, the demo and the benchmark."""
from .allotd import Allotd, cli
from .jobs import Job, day, instant, sacct_text
from .postgres import Postgres
from .process import BUILD, IS_SANITIZED, ROOT, eventually, free_ports, scratch_folder
from .slurm import Slurm

__all__ = [
    "Allotd", "BUILD", "IS_SANITIZED", "Job", "Postgres", "ROOT", "Slurm", "cli", "day", "eventually",
    "free_ports", "instant", "sacct_text", "scratch_folder",
]
