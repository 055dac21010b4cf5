"""Reads ColdFront's allocations. This is the only module that knows its models."""
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any, Iterable, Mapping, Optional

from django.apps import apps

# ColdFront's own Slurm plugin keeps the associations of these.
ACTIVE = ("Active", "Renewal Requested")
ENDED = ("Expired", "Denied", "Revoked")
LEFT = ("Removed", "DeclinedEULA")

Period = tuple[date, date]  # the first and the last day


@dataclass
class Allocation:
    id: int
    account: str
    is_active: bool
    start_date: Optional[date]
    end_date: Optional[date]
    is_renewing: bool  # a renewal is requested, and not yet approved
    renewed_from: Optional[date]  # the first day of the latest renewal
    before_renewal: Optional[Period]
    awards: dict[str, str]  # by allot's resource, as typed
    gauges: dict[str, float]  # likewise, where the attribute has one
    roles: dict[str, Optional[str]]  # by user name; None for someone who has left
    row: Any


def _last_renewal(history: Iterable[tuple[str, Optional[date], Optional[date]]]
                  ) -> tuple[Optional[date], Optional[Period]]:
    """Its first day, and the period before it, unless that was cut short.

    An approved renewal keeps the start date and moves the end, as an extension does. Only the statuses in
    between tell the two apart."""
    first_day = starts = ends = before = None
    is_renewing = was_ended = False
    for status, start_date, end_date in history:
        if status == "Active" and start_date and end_date:
            if is_renewing and starts and ends and (start_date > starts or end_date > ends):
                before = None if was_ended else (max(starts, first_day or starts), ends)
                first_day = start_date if start_date > starts else ends + timedelta(days=1)
            starts, ends, is_renewing, was_ended = start_date, end_date, False, False
        elif status == "Renewal Requested":
            # Later dates under this status are a draft of the renewal.
            ends, is_renewing = ends if is_renewing else end_date or ends, True
            starts = starts or start_date
        elif status in ("Denied", "Revoked"):
            ends, is_renewing, was_ended = end_date or ends, True, True
    return first_day, before


def _roles(row: Any) -> dict[str, Optional[str]]:
    managers = set(row.project.projectuser_set.filter(role__name="Manager", status__name="Active")
                   .values_list("user__username", flat=True))
    roles: dict[str, Optional[str]] = {}
    for user, status in row.allocationuser_set.values_list("user__username", "status__name"):
        if status == "Active":
            roles[user] = "manager" if user in managers else "member"
        elif status in LEFT:
            roles[user] = None
    return {**roles, row.project.pi.username: "manager"}


def _read(row: Any, account: str, attributes: Mapping[str, str]) -> Allocation:
    history = row.history.order_by("history_date", "history_id")
    renewal = _last_renewal(history.values_list("status__name", "start_date", "end_date"))
    allocation = Allocation(row.pk, account, row.status.name in ACTIVE, row.start_date, row.end_date,
                            row.status.name == "Renewal Requested", *renewal,
                            awards={}, gauges={}, roles=_roles(row), row=row)
    for resource, name in attributes.items():
        found = row.allocationattribute_set.filter(allocation_attribute_type__name=name).order_by("pk")
        for award, gauge in found.values_list("value", "allocationattributeusage__value")[:1]:
            allocation.awards[resource] = award.strip()
            if gauge is not None:
                allocation.gauges[resource] = gauge
    return allocation


def read_allocations(account_attribute: str, attributes: Mapping[str, str]) -> list[Allocation]:
    """Those that name an account, and are active or have ended."""
    rows = apps.get_model("allocation", "Allocation").objects.filter(status__name__in=ACTIVE + ENDED)
    return [_read(row, account, attributes)
            for row in rows.select_related("status", "project__pi").order_by("pk")
            if (account := str(row.get_attribute(account_attribute) or "").strip())]
