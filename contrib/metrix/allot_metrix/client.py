"""Reads allotd, with a timeout and a short cache."""
import hashlib
import http.client
import json
import logging
import ssl
import urllib.request
from typing import Any, Optional
from urllib.parse import quote, urlencode

from django.conf import settings
from django.core.cache import cache

Item = dict[str, Any]

DEFAULTS = {"realm": None, "ca_file": None, "timeout_seconds": 2, "cache_seconds": 30,
            "resources": {"cpu": {"kind": "cpu"}, "gpu": {"kind": "gpu"}}}
OUTAGE_KEY = "allot:outage"
OUTAGE_SECONDS = 10

log = logging.getLogger(__name__)


class Unavailable(Exception):
    """allotd gave no usable answer. The cause has been logged."""


def setting(name: str) -> Any:
    return {**DEFAULTS, **settings.ALLOT}[name]


def in_realm(name: str) -> str:
    return f"{name}@{setting('realm')}" if setting("realm") else name


def outside_realm(name: str) -> str:
    return name.removesuffix(in_realm(""))


def _get(target: str, user: Optional[str]) -> Item:
    request = urllib.request.Request(setting("url").rstrip("/") + target)
    # The token must reach neither a redirect's target nor an http_proxy.
    request.add_unredirected_header("Authorization", "Bearer " + setting("token").strip())
    if user:
        request.add_header("Allot-User", user.encode().decode("latin-1"))
    context = ssl.create_default_context(cafile=setting("ca_file")) if setting("ca_file") else None
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}),
                                         urllib.request.HTTPSHandler(context=context))
    with opener.open(request, timeout=setting("timeout_seconds")) as reply:
        return dict(json.load(reply))


def _all_pages(path: str, query: dict[str, str], user: Optional[str]) -> list[Item]:
    page = _get(f"{path}?{urlencode(query)}", user)
    found = list(page["items"])
    while page["next"]:
        page = _get(f"{path}?{urlencode({**query, 'cursor': page['next']})}", user)
        found += page["items"]
    return found


def items(path: str, user: Optional[str] = None, **query: str) -> list[Item]:
    """A whole list, as `user` may see it."""
    key = "allot:" + hashlib.sha256(json.dumps([setting("url"), path, user, query]).encode()).hexdigest()
    found: Optional[list[Item]] = cache.get(key)
    if found is not None:
        return found
    if cache.get(OUTAGE_KEY):
        raise Unavailable
    try:
        found = _all_pages(path, query, user)
    except (OSError, http.client.HTTPException, ValueError, KeyError, TypeError) as error:
        log.warning("allotd did not answer %s: %s", path, error)
        # So that a page waits once, and not once for each call. One bad name is no outage.
        if isinstance(error, OSError) and getattr(error, "code", 500) >= 500:
            cache.set(OUTAGE_KEY, True, OUTAGE_SECONDS)
        raise Unavailable from error
    cache.set(key, found, setting("cache_seconds"))
    return found


def pools_of_user(username: str) -> list[Item]:
    user = in_realm(username)
    return items(f"/v1/users/{quote(user, safe='')}/pools", user)


def pools_of_account(account: str) -> list[Item]:
    """Of a project, or those that one of its Slurm accounts draws on."""
    for resource, how in setting("resources").items():
        if how.get("suffix") and account.endswith(how["suffix"]):
            project = account.removesuffix(how["suffix"])
            return items("/v1/pools", account=in_realm(project), resource=resource)
    return items("/v1/pools", account=in_realm(account))
