"""A client of allotd's API, for both apps.

It is in this folder so that allot_metrix also works when it is copied alone.
"""
import http.client
import json
import ssl
import urllib.error
import urllib.request
from dataclasses import dataclass, field
from typing import Any, Mapping, Optional, TypedDict, cast
from urllib.parse import quote, urlencode


# The fields that the apps read. Amounts are decimal strings, and days are YYYY-MM-DD.
class DatedAmount(TypedDict):
    on: str
    amount: str


class Stop(TypedDict):
    cause: str
    account: str
    in_force: bool


class Limit(TypedDict):
    account: str
    available: str


class Cap(TypedDict):
    available: str


class Outlook(TypedDict):
    code: str
    on: Optional[str]


class Pool(TypedDict):
    account: str
    resource: str
    unit: Optional[str]
    on: str
    state: str
    granted: str
    granted_rate: Optional[str]
    used: str
    remaining: str
    reserved: str
    unfunded: str
    period_ends: Optional[str]
    runs_out_on: Optional[str]
    next_expiry: Optional[DatedAmount]
    outlook: Outlook
    stop: Optional[Stop]
    limited_by: Optional[Limit]
    cap: Optional[Cap]
    billed: bool
    backfilling: bool
    is_stale: bool


class Grant(TypedDict):
    id: int
    revision: int
    reference: Optional[str]
    account: str
    resource: str
    amount: str
    transferred: str
    starts: str
    ends: Optional[str]
    revoked: bool


class Member(TypedDict):
    user: str
    admin_role: Optional[str]


class Charge(TypedDict):
    resource: str
    unit: Optional[str]
    refunded: str
    net: str


class RunTotal(TypedDict):
    runs: int
    held_runs: int
    charges: list[Charge]


class Failure(Exception):
    """No usable answer."""


class Outage(Failure):
    """allotd cannot be reached, or cannot work. Other requests would fail too."""


class Refusal(Failure):
    """allotd has refused this request."""

    def __init__(self, status: int, code: str, detail: str) -> None:
        super().__init__(f"{detail} ({status} {code})")
        self.code = code


def path(*segments: object) -> str:
    return "/v1/" + "/".join(quote(str(segment), safe="") for segment in segments)


def _failure(reply: urllib.error.HTTPError) -> Failure:
    try:
        problem = json.load(reply)
        refusal = Refusal(reply.code, problem["code"], problem["detail"])
    except (OSError, http.client.HTTPException, ValueError, KeyError, TypeError):
        return Outage(f"the reply, with status {reply.code}, is not allotd's: check the url")
    return Outage(str(refusal)) if reply.code >= 500 else refusal


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """A redirect would pass the token on, and turn a write into a read."""

    def redirect_request(self, *arguments: Any, **options: Any) -> None:
        return None


@dataclass(frozen=True)
class Client:
    url: str
    token: str = field(repr=False)
    timeout_seconds: float
    realm: Optional[str] = None
    ca_file: Optional[str] = None

    @classmethod
    def of(cls, settings: Mapping[str, Any], timeout_seconds: float) -> "Client":
        """From a portal's setting ALLOT, which may give another timeout."""
        return cls(settings["url"].rstrip("/"), settings["token"].strip(),
                   settings.get("timeout_seconds", timeout_seconds), settings.get("realm"),
                   settings.get("ca_file"))

    def in_realm(self, name: str) -> str:
        return f"{name}@{self.realm}" if self.realm else name

    def outside_realm(self, name: str) -> str:
        return name.removesuffix(self.in_realm(""))

    def request(self, method: str, target: str, query: Optional[Mapping[str, str]] = None,
                body: Optional[Mapping[str, Any]] = None,
                headers: Optional[Mapping[str, str]] = None) -> dict[str, Any]:
        request = urllib.request.Request(
            self.url + target + (f"?{urlencode(query)}" if query else ""), method=method,
            data=None if body is None else json.dumps(body).encode(),
            headers={"Authorization": f"Bearer {self.token}", "Content-Type": "application/json",
                     **(headers or {})})
        try:
            context = ssl.create_default_context(cafile=self.ca_file) if self.ca_file else None
            # The token must not reach an http_proxy.
            opener = urllib.request.build_opener(urllib.request.ProxyHandler({}), _NoRedirects,
                                                 urllib.request.HTTPSHandler(context=context))
            with opener.open(request, timeout=self.timeout_seconds) as reply:
                return dict(json.load(reply))
        except urllib.error.HTTPError as reply:
            raise _failure(reply) from None
        except (OSError, http.client.HTTPException, ValueError, TypeError) as error:
            raise Outage(f"no answer from {self.url}: {error}".replace(self.token, "...")) from None

    def _get(self, target: str, query: Mapping[str, str], *keys: str) -> dict[str, Any]:
        reply = self.request("GET", target, query)
        if not reply.keys() >= set(keys):
            raise Outage("the reply is not allotd's: check the url")
        return reply

    def items(self, target: str, **query: str) -> list[Any]:
        """A whole list."""
        found: list[Any] = []
        while True:
            page = self._get(target, query, "items", "next")
            found += page["items"]
            if not page["next"]:
                return found
            query["cursor"] = page["next"]

    def pools(self, **query: str) -> list[Pool]:
        return self.items(path("pools"), **query)

    def pools_of_user(self, user: str) -> list[Pool]:
        return self.items(path("users", user, "pools"))

    def grants(self, **query: str) -> list[Grant]:
        return self.items(path("grants"), **query)

    def members(self, account: str) -> list[Member]:
        return self.items(path("accounts", account, "members"))

    def account_name(self, account: str) -> str:
        """Its present name, after any renaming or merge."""
        return str(self._get(path("accounts", account), {}, "account")["account"])

    def run_total(self, **query: str) -> RunTotal:
        return cast(RunTotal, self._get(path("runs", "total"), query, "runs", "held_runs", "charges"))
