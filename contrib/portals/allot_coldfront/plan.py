"""Works out the writes that make allot agree with ColdFront. It reads both, and changes neither."""
import re
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from typing import Any, Optional

from allot_metrix.client import Client, Grant, Pool, Refusal, path

from .allocations import Allocation, Period

# An allocation's id, the first day of its period, and the resource.
REFERENCE = re.compile(r"coldfront-(\d+)-\d{4}-\d\d-\d\d-(.+)")
AWARD = re.compile(r"[0-9]+(\.[0-9]+)?")

OwnGrants = dict[tuple[int, str], list[Grant]]


@dataclass
class Write:
    summary: str
    method: str
    target: str
    body: dict[str, Any] = field(default_factory=dict)
    headers: dict[str, str] = field(default_factory=dict)


class Problem(Exception):
    """Something that a person must fix. The rest of the work goes on."""


def own_grants(allot: Client) -> OwnGrants:
    """The grants that this app made, by allocation and resource, oldest first."""
    found: OwnGrants = defaultdict(list)
    for grant in sorted(allot.grants(include_revoked="true"), key=lambda grant: grant["id"]):
        match = REFERENCE.fullmatch(grant["reference"] or "")
        if match:
            found[int(match[1]), match[2]].append(grant)
    return found


def _amendment(grant: Grant, changes: dict[str, str]) -> Write:
    words = ", ".join(f"{name} {value}" for name, value in changes.items() if name != "reference")
    return Write(f"amend grant {grant['id']} of {grant['account']}: {words}", "PATCH",
                 path("grants", grant["id"]), changes, {"If-Match": f'"{grant["revision"]}"'})


def _ending(allocation: Allocation, grant: Grant, today: date) -> Optional[Write]:
    last_day = min(allocation.end_date or today, today).isoformat()
    if grant["revoked"] or (grant["ends"] and grant["ends"] <= last_day):
        return None
    if grant["starts"] <= last_day:
        return _amendment(grant, {"ends": last_day})
    return Write(f"revoke grant {grant['id']} of {grant['account']}", "POST",
                 path("grants", grant["id"], "revoke"), {}, {"If-Match": f'"{grant["revision"]}"'})


def _is_new_period(allocation: Allocation, latest: Grant, starts: str, today: date) -> bool:
    if allocation.renewed_from and allocation.renewed_from.isoformat() > latest["starts"]:
        return True
    # Dates that were typed in. A grant that has not begun is only being corrected.
    return latest["starts"] <= today.isoformat() and starts > (latest["ends"] or starts)


def _reference(allocation: Allocation, resource: str, starts: date) -> str:
    return f"coldfront-{allocation.id}-{starts}-{resource}"


def _new_grant(allocation: Allocation, account: str, resource: str, period: Period) -> Write:
    award, (starts, ends) = allocation.awards[resource], period
    return Write(f"grant {account} {award} {resource} from {starts} to {ends}", "POST",
                 path("accounts", account, "pools", resource, "grants"),
                 {"amount": award, "starts": str(starts), "ends": str(ends),
                  "reference": _reference(allocation, resource, starts)})


def _award(allocation: Allocation, account: str, resource: str, grants: list[Grant],
           today: date) -> list[Write]:
    award = allocation.awards[resource]
    if not AWARD.fullmatch(award):
        raise Problem(f'the award of {resource}, "{award}", is not a plain number: correct it')
    if not allocation.start_date or not allocation.end_date:
        raise Problem("it lacks a start or an end date: set both")
    first_day = max(allocation.start_date, allocation.renewed_from or date.min)
    starts, ends = first_day.isoformat(), allocation.end_date.isoformat()
    if allocation.renewed_from:
        # A later period that was revoked before it began does not block this one.
        grants = [grant for grant in grants if not grant["revoked"] or grant["starts"] <= starts]
    # An admin may type the renewal's award and dates before approving it.
    if grants and allocation.is_renewing:
        return []
    if not grants or _is_new_period(allocation, grants[-1], starts, today):
        periods = [(first_day, allocation.end_date)]
        # First seen after an early renewal: the present period needs its grant too.
        if not grants and allocation.before_renewal and today < first_day:
            periods.insert(0, allocation.before_renewal)
        return [_new_grant(allocation, account, resource, period) for period in periods]
    grant = grants[-1]
    if grant["revoked"]:
        return []
    changes = {}
    # Hours that an admin has transferred away are not given again.
    amount = Decimal(award) - Decimal(grant["transferred"])
    if amount != Decimal(grant["amount"]):
        changes["amount"] = f"{amount:f}"
    if ends != grant["ends"]:
        changes["ends"] = ends
    # Once ColdFront's history is pruned, the start date is that of the first period.
    if starts != grant["starts"] and len(grants) == 1:
        changes.update(starts=starts, reference=_reference(allocation, resource, first_day))
    return [_amendment(grant, changes)] if changes else []


def _present_name(allot: Client, account: str) -> str:
    try:
        return allot.account_name(account)
    except Refusal as refusal:
        if refusal.code == "unknown_account":
            return account
        raise


def _check_owner(allocation: Allocation, account: str, grants: OwnGrants) -> None:
    """The slurm_account_name may have changed. Nothing must then make the new account, or the old one could
    not take its name."""
    for resource in allocation.awards:
        for grant in grants[allocation.id, resource][-1:]:
            if not grant["revoked"] and grant["account"] != account:
                raise Problem(f"its grant {grant['id']} belongs to {grant['account']}, not {account}: "
                              "rename or merge that account in allot")


def _member_writes(allot: Client, account: str, allocations: list[Allocation]) -> list[Write]:
    """Only someone whom ColdFront shows as having left, or whose allocation has ended, is removed. So an
    empty list removes nobody."""
    wanted: dict[str, Optional[str]] = {}
    for allocation in allocations:
        for name, role in allocation.roles.items():
            user = allot.in_realm(name)
            wanted[user] = max(wanted.get(user), role if allocation.is_active else None,
                               key=[None, "member", "manager"].index)
    try:
        present = {member["user"]: member["admin_role"] for member in allot.members(account)}
    except Refusal as refusal:
        if refusal.code != "unknown_account":
            raise
        present = {}
    return [Write(f"make {user} a {role} of {account}", "PUT", path("accounts", account, "members", user),
                  {"role": role}) if role
            else Write(f"remove {user} from {account}", "DELETE", path("accounts", account, "members", user))
            for user, role in sorted(wanted.items()) if role != present.get(user)]


def plan(allot: Client, allocations: list[Allocation], today: date) -> tuple[list[Write], list[str]]:
    """The writes, and the problems."""
    grants = own_grants(allot)
    writes: list[Optional[Write]] = []
    problems = []
    accounts: dict[str, list[Allocation]] = defaultdict(list)
    ended = {allocation.id: allocation for allocation in allocations if not allocation.is_active}
    for (number, _), own in grants.items():
        writes += [_ending(ended[number], grant, today) for grant in own if number in ended]
    names: dict[str, str] = {}  # allot's, by ColdFront's. Several can be one account after a merge
    for allocation in (each for each in allocations if each.is_active):
        try:
            account = names[allocation.account] = _present_name(allot, allot.in_realm(allocation.account))
            _check_owner(allocation, account, grants)
        except (Problem, Refusal) as problem:
            problems.append(f"allocation {allocation.id}: {problem}")
            continue
        accounts[account.casefold()].append(allocation)
        for resource in allocation.awards:
            try:
                writes += _award(allocation, account, resource, grants[allocation.id, resource], today)
            except Problem as problem:
                problems.append(f"allocation {allocation.id}: {problem}")
    for allocation in ended.values():
        accounts.get(names.get(allocation.account, "").casefold(), []).append(allocation)
    for sharing in accounts.values():
        try:
            writes += _member_writes(allot, names[sharing[0].account], sharing)
        except Refusal as problem:
            problems.append(f"allocation {sharing[0].id}: {problem}")
    return [write for write in writes if write], problems


def _is_live(grant: Grant, day: str) -> bool:
    return not grant["revoked"] and grant["starts"] <= day <= (grant["ends"] or day)


def gauges(allot: Client, allocations: list[Allocation]) -> list[tuple[Allocation, str, float]]:
    """Those that differ from the pool's `used`. Allocations that share a pool share that by their awards."""
    pools: dict[tuple[str, str], Pool] = {(pool["account"], pool["resource"]): pool for pool in allot.pools()}
    grants = own_grants(allot)
    live = {key: (pool, Decimal(grant["amount"])) for key, own in grants.items() for grant in own
            if (pool := pools.get((grant["account"], grant["resource"]))) and _is_live(grant, pool["on"])}
    awarded: dict[tuple[str, str], Decimal] = defaultdict(Decimal)
    for pool, amount in live.values():
        awarded[pool["account"], pool["resource"]] += amount
    changes = []
    for allocation in allocations:
        for resource, shown in allocation.gauges.items():
            if (allocation.id, resource) not in live:
                continue
            pool, amount = live[allocation.id, resource]
            whole = awarded[pool["account"], pool["resource"]]
            used = round(float(Decimal(pool["used"]) * (amount / whole if whole else 1)), 2)
            # A ledger that has not seen the jobs yet must not empty a gauge. Only a renewal does.
            is_known = not pool["backfilling"] and (used > 0 or len(grants[allocation.id, resource]) > 1)
            if is_known and used != shown:
                changes.append((allocation, resource, used))
    return changes
