"""For userportal/local.py: `from allot_metrix.allocations import *`.

metrix draws an allocation as a steady number of cores or GPUs, which is the pool's `granted_rate`.
It also lets by_user decide whose jobs a person may list, so with no answer from allotd there are none.
"""
from typing import Optional, Union

from . import reads
from .client import Pool

__all__ = ["compute_allocations_by_user", "compute_allocations_by_account",
           "compute_allocations_by_slurm_account"]

Allocation = dict[str, Union[str, float, None]]


def _count(pool: Pool, units_per_device: float) -> Optional[float]:
    if pool["granted_rate"] is None:
        return None
    count = round(float(pool["granted_rate"]) / units_per_device, 2)
    return int(count) if count.is_integer() else count


def _allocations(pools: Optional[list[Pool]]) -> list[Allocation]:
    resources = reads.setting("resources")
    return [{"name": reads.client().outside_realm(pool["account"]) + how.get("suffix", ""),
             how["kind"]: _count(pool, how.get("units_per_device", 1))}
            for pool in pools or [] if (how := resources.get(pool["resource"]))]


def compute_allocations_by_user(username: str) -> list[Allocation]:
    return _allocations(reads.pools_of_user(username))


def compute_allocations_by_account(account: str) -> list[Allocation]:
    return _allocations(reads.pools_of_account(account))


def compute_allocations_by_slurm_account(account: str) -> Optional[Allocation]:
    """metrix's own strips letters, not a suffix, and so asks for "rrg-gro" where it means "rrg-group"."""
    # An account with no suffix draws on several pools. The page shows one, so take one that has a figure.
    found = sorted(compute_allocations_by_account(account), key=lambda each: not all(each.values()))
    # The list of accounts leaves None blank, but an account's page would print "None CPUs".
    return {key: value or 0 for key, value in found[0].items()} if found else None
