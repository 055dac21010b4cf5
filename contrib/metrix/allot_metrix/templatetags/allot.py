"""{% load allot %}, then {% allot_user_balance username %} or {% allot_account_balance account %}.

The page's own view decides who may look, as it does for the rest of the page.
"""
from datetime import date
from decimal import Decimal
from typing import Any, Callable

from django import template

from .. import client
from ..client import Item

register = template.Library()


def _row(pool: Item) -> Item:
    amounts = {name: Decimal(pool[name]) for name in ("granted", "used", "remaining", "reserved")}
    days = {name: pool[name] and date.fromisoformat(pool[name]) for name in ("runs_out_on", "period_ends")}
    return {**pool, **amounts, **days, "account": client.outside_realm(pool["account"])}


def _panel(pools_of: Callable[[str], list[Item]], name: str) -> dict[str, Any]:
    try:
        return {"pools": [_row(pool) for pool in pools_of(name)]}
    except client.Unavailable:
        return {"is_unavailable": True}


@register.inclusion_tag("allot/balance.html")
def allot_user_balance(username: str) -> dict[str, Any]:
    return _panel(client.pools_of_user, username)


@register.inclusion_tag("allot/balance.html")
def allot_account_balance(account: str) -> dict[str, Any]:
    return _panel(client.pools_of_account, account)
