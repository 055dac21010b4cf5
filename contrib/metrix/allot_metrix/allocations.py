"""For userportal/local.py: `from allot_metrix.allocations import *`.

metrix draws an allocation as a steady number of cores or GPUs, so each grant is spread over its own days.
It also lets by_user decide whose jobs a person may list, so with no answer from allotd there are none.
"""
from datetime import date
from decimal import Decimal
from typing import Optional, Union

from . import client
from .client import Item

__all__ = ["compute_allocations_by_user", "compute_allocations_by_account",
           "compute_allocations_by_slurm_account"]


def _pace(grant: Item) -> Decimal:
    days = (date.fromisoformat(grant["ends"]) - date.fromisoformat(grant["starts"])).days + 1
    return Decimal(grant["amount"]) / (days * 24)


def _count(pool: Item, grants: list[Item], units_per_device: float) -> Union[int, float, None]:
    """None, which metrix shows as no figure, where no live grant has an end."""
    paces = [_pace(grant) for grant in grants
             if grant["ends"] and all(grant[key] == pool[key] for key in ("account", "resource"))]
    count = round(float(sum(paces)) / units_per_device, 2)
    return (int(count) if count.is_integer() else count) if paces else None


def _allocations(pools: list[Item], user: Optional[str] = None, **query: str) -> list[Item]:
    grants = client.items("/v1/grants", user, on=pools[0]["on"], **query) if pools else []
    resources = client.setting("resources")
    return [{"name": client.outside_realm(pool["account"]) + how.get("suffix", ""),
             how["kind"]: _count(pool, grants, how.get("units_per_device", 1))}
            for pool in pools if (how := resources.get(pool["resource"]))]


def compute_allocations_by_user(username: str) -> list[Item]:
    try:
        return _allocations(client.pools_of_user(username), client.in_realm(username))
    except client.Unavailable:
        return []


def compute_allocations_by_account(account: str) -> list[Item]:
    try:
        pools = client.pools_of_account(account)
        return _allocations(pools, account=pools[0]["account"]) if pools else []
    except client.Unavailable:
        return []


def compute_allocations_by_slurm_account(account: str) -> Optional[Item]:
    """metrix's own strips letters, not a suffix, and so asks for "rrg-gro" where it means "rrg-group"."""
    return next(iter(compute_allocations_by_account(account)), None)
