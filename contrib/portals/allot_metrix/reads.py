"""What metrix's pages ask allotd. Answers are cached, so a page's view and its panel share one call."""
import hashlib
import json
import logging
from typing import Any, Callable, Optional, TypeVar

from django.conf import settings
from django.core.cache import cache

from .client import Client, Failure, Outage, Pool, RunTotal

Answer = TypeVar("Answer")

DEFAULTS = {"cache_seconds": 30, "resources": {"cpu": {"kind": "cpu"}, "gpu": {"kind": "gpu"}}}
TIMEOUT_SECONDS = 2
OUTAGE_KEY = "allot:outage"
OUTAGE_SECONDS = 10

log = logging.getLogger(__name__)


def setting(name: str) -> Any:
    return {**DEFAULTS, "cluster": getattr(settings, "CLUSTER_NAME", None), **settings.ALLOT}[name]


def client() -> Client:
    return Client.of(settings.ALLOT, TIMEOUT_SECONDS)


def _cached(read: Callable[..., Answer], **query: str) -> Optional[Answer]:
    """None where allotd gives no answer. The cause is logged."""
    key = "allot:" + hashlib.sha256(json.dumps([setting("url"), read.__name__, query]).encode()).hexdigest()
    answer: Optional[Answer] = cache.get(key)
    if answer is not None or cache.get(OUTAGE_KEY):
        return answer
    try:
        answer = read(**query)
    except Failure as failure:
        log.warning("cannot read %s from allotd: %s", read.__name__, failure)
        # So that only one page waits for the timeout.
        if isinstance(failure, Outage):
            cache.set(OUTAGE_KEY, True, OUTAGE_SECONDS)
        return None
    cache.set(key, answer, setting("cache_seconds"))
    return answer


def pools_of_user(username: str) -> Optional[list[Pool]]:
    allot = client()
    return _cached(allot.pools_of_user, user=allot.in_realm(username))


def pools_of_account(account: str) -> Optional[list[Pool]]:
    """Of a project, or those that one of its Slurm accounts draws on."""
    allot = client()
    for resource, how in setting("resources").items():
        if how.get("suffix") and account.endswith(how["suffix"]):
            project = account.removesuffix(how["suffix"])
            return _cached(allot.pools, account=allot.in_realm(project), resource=resource)
    return _cached(allot.pools, account=allot.in_realm(account))


def total_of_job(username: str, job: str) -> Optional[RunTotal]:
    allot = client()
    cluster = {"cluster": setting("cluster")} if setting("cluster") else {}
    return _cached(allot.run_total, job=job, user=allot.in_realm(username), **cluster)
