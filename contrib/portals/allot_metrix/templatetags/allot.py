"""Panels for metrix's templates. The page's own view decides who may look, as it does for the rest of it."""
from datetime import date
from decimal import Decimal
from typing import Any, Optional

from django import template

from .. import reads
from ..client import Pool

NO_TASK = 0xfffffffe  # in Slurm's row for the tasks that have not started

register = template.Library()


def _day(text: Optional[str]) -> Optional[date]:
    return date.fromisoformat(text) if text else None


def _row(pool: Pool) -> dict[str, Any]:
    expiry, stop, limit, cap = pool["next_expiry"], pool["stop"], pool["limited_by"], pool["cap"]
    name = reads.client().outside_realm
    return {**pool, "account": name(pool["account"]),
            "outlook": {**pool["outlook"], "on": _day(pool["outlook"]["on"])},
            "stop": {**stop, "account": name(stop["account"])} if stop else None,
            "limited_by": {"account": name(limit["account"]),
                           "available": max(Decimal(limit["available"]), Decimal(0))} if limit else None,
            "cap": {**cap, "available": Decimal(cap["available"])} if cap else None,
            "granted": Decimal(pool["granted"]), "used": Decimal(pool["used"]),
            "remaining": Decimal(pool["remaining"]), "reserved": Decimal(pool["reserved"]),
            "unfunded": Decimal(pool["unfunded"]),
            "runs_out_on": _day(pool["runs_out_on"]), "period_ends": _day(pool["period_ends"]),
            "next_expiry": {"on": _day(expiry["on"]),
                            "amount": Decimal(expiry["amount"])} if expiry else None}


def _panel(pools: Optional[list[Pool]]) -> dict[str, Any]:
    if pools is None:
        return {"is_unavailable": True}
    return {"pools": [_row(pool) for pool in pools],
            "is_behind": any(pool["is_stale"] or pool["backfilling"] for pool in pools)}


@register.inclusion_tag("allot/balance.html")
def allot_user_balance(username: str) -> dict[str, Any]:
    return _panel(reads.pools_of_user(username))


@register.inclusion_tag("allot/balance.html")
def allot_account_balance(account: str) -> dict[str, Any]:
    return _panel(reads.pools_of_account(account))


def _job_id(job: Any) -> str:
    """To allot, an array's own number means all its tasks. But Slurm also gives that number to one task."""
    is_task = job.id_array_job and job.id_array_task != NO_TASK
    return f"{job.id_array_job}_{job.id_array_task}" if is_task else str(job.id_job)


@register.inclusion_tag("allot/job.html")
def allot_job_charge(username: str, job: Any) -> dict[str, Any]:
    """`job` is metrix's JobTable. Its page for a list of jobs, such as 100-105, gets no panel."""
    if not str(job.id_job).isdigit():
        return {}
    total = reads.total_of_job(username, _job_id(job))
    if total is None:
        return {"job": job, "is_unavailable": True}
    return {**total, "job": job,
            "charges": [{**charge, "net": Decimal(charge["net"]), "refunded": Decimal(charge["refunded"])}
                        for charge in total["charges"]]}
