"""The HTTP layer: bad requests, limits, and the description of the API."""
import contextlib
import json
import resource
import socket
import subprocess
from urllib.parse import urlsplit

import pytest

from rig import BUILD

ROUTES = json.loads(subprocess.check_output([BUILD / "daemon/allotd", "--routes"]))
TOKEN = b'{"name": "chunks", "role": "reader"}'


@pytest.fixture(scope="module")
def allotd(start_module_allotd):
    return start_module_allotd()


def connect(allotd):
    return socket.create_connection(("127.0.0.1", urlsplit(allotd.url).port), timeout=20)


def send_raw(allotd, line, *headers, body=b""):
    """The whole answer to a request that no client library would send."""
    head = [f"{line} HTTP/1.1", "Host: here", "Connection: close",
            f"Authorization: Bearer {allotd.admin_token}", *headers, "", ""]
    with connect(allotd) as connection:
        connection.sendall("\r\n".join(head).encode() + body)
        return connection.makefile("rb").read().decode()


def test_health_needs_no_token(allotd):
    assert allotd.get("/healthz", token=None) == {"status": "ok"}
    assert allotd.get("/readyz", token=None) == {"status": "ready"}
    assert allotd.request("HEAD", "/healthz").status_code == 200


NAME_BYTES_MAX = 255  # the document states it once, for every text with no maxLength
TYPES = {"Day": "day", "Instant": "instant", "AmountInput": "amount", "Amount": "amount"}


def rules_of(follow, schema, required):
    """What a schema of openapi.json says of a field, in the form that `allotd --routes` prints."""
    kinds = schema.get("anyOf") or schema.get("oneOf") or [schema]
    values = [kind for kind in kinds if kind.get("type") != "null"]
    rules = {"required": required, "nullable": len(values) < len(kinds), "list": False}
    if len(values) > 1:
        return {**rules, "type": "any"}
    if name := TYPES.get(values[0].get("$ref", "").split("/")[-1]):
        return {**rules, "type": name}
    schema = follow(values[0])
    kind, *null = schema["type"] if isinstance(schema.get("type"), list) else [schema.get("type")]
    rules["nullable"] |= "null" in null
    if set(null) - {"null"}:
        return {**rules, "type": "any"}
    if kind == "array":
        return {**rules_of(follow, schema["items"], required), **rules, "list": True}
    if "enum" in schema:
        return {**rules, "type": "choice", "choices": set(schema["enum"]) - {None}}
    if kind == "string":
        return {**rules, "type": "text", "most": schema.get("maxLength", NAME_BYTES_MAX)}
    if kind == "integer":
        return {**rules, "type": kind, "least": schema.get("minimum"), "most": schema.get("maximum", 2 ** 53)}
    if "properties" in schema:
        rules["fields"] = members_of(follow, schema)
    return {**rules, "type": kind}


def with_sets(fields):
    """The order of a field's choices does not matter."""
    convert = {"choices": set, "fields": with_sets}
    return {name: {key: convert[key](rule) if key in convert else rule for key, rule in rules.items()}
            for name, rules in fields.items()}


def members_of(follow, schema):
    parts = [follow(part) for part in follow(schema).get("allOf", [schema])]
    required = {name for part in parts for name in part.get("required", ())}
    return {name: rules_of(follow, member, name in required)
            for part in parts for name, member in part.get("properties", {}).items()}


def test_the_description_and_the_route_table_agree(allotd):
    document = allotd.get("/v1/openapi.json", token=None)
    follow = allotd.contract.follow

    def as_described(operation):
        body = operation.get("requestBody", {}).get("content", {}).get("application/json", {})
        query = {one["name"]: rules_of(follow, one["schema"], one.get("required", False))
                 for one in map(follow, operation.get("parameters", ())) if one["in"] == "query"}
        roles = {role for one in operation["security"] for role in one["token"]}
        members = members_of(follow, body.get("schema", {}))
        return query, members, roles, operation.get("x-whole-centre", False), "x-managers" in operation

    def as_served(route):
        audience = set(route["for"])
        people = {"portal", "user"} if audience & {"member", "manager"} else set()
        is_unlimited = bool(audience & {"admin", "reader"}) and "limited" not in audience
        roles = audience & {"admin", "reader", "ingest"} | people
        return with_sets(route["query"]), with_sets(route["body"]), roles, is_unlimited, "manager" in audience

    described = {(method.upper(), path): as_described(operation) for path, item in document["paths"].items()
                 for method, operation in item.items()}
    served = {(route["method"], route["path"]): as_served(route) for route in ROUTES}
    assert len(served) == len(ROUTES)
    assert described.keys() == {key for key in served if key[1].startswith("/v1/") or key in described}
    for key in described:
        assert described[key] == served[key], key


@pytest.mark.parametrize("route", [route for route in ROUTES if "anyone" not in route["for"]],
                         ids=lambda route: f"{route['method']} {route['path']}")
def test_every_other_route_wants_a_token(allotd, route):
    path = route["path"].replace("{", "").replace("}", "")
    for token in (None, "allot_wrong"):
        reply = allotd.request(route["method"], path, token)
        assert (reply.status_code, reply.headers["WWW-Authenticate"]) == (401, "Bearer")


def test_an_unknown_route_or_method(allotd):
    assert allotd.get("/v1/pool", status=404)["code"] == "unknown_route"
    reply = allotd.request("PUT", "/v1/tokens")
    assert (reply.status_code, reply.headers["Allow"]) == (405, "GET, POST")


@pytest.mark.parametrize("target, cause", [
    ("/v1/usage?acount=x", "did you mean account?"),
    ("/v1/usage?account=", "account must have 1 to"),
    ("/v1/usage?from=2026-02-30", "from: "),
    ("/v1/usage?from=2026-03-01&to=2026-02-01", "from is later than to"),
    ("/v1/usage?group_by=account,colour", "group_by[1] must be one of"),
    ("/v1/usage?group_by=day,month", "only one of day"),
    ("/v1/usage?account=a&account=b", "account is given twice"),
    ("/v1/usage?account=%ff", "account must be %-escaped UTF-8"),
    ("/v1/usage?account=a%00b", "account must be %-escaped UTF-8"),
    ("/v1/usage?dry_run=true", "unknown parameter"),
    ("/v1/runs?limit=0", "limit must be a whole number from 1 to 10000"),
    ("/v1/runs?limit=10001", "limit must be"),
    ("/v1/runs?limit=99999999999999999999", "limit must be"),
    ("/v1/runs?held=maybe", "held must be true or false"),
    ("/v1/runs?job=abc", "job must be an id"),
    ("/v1/runs?format=xml", "format must be one of"),
    ("/v1/runs?cursor=" + "a" * 40, "cursor is not valid"),
    ("/v1/accounts/a%00b/pools", "account has a bad"),
    ("/v1/accounts/a%1b/pools", "account contains a control character"),
    ("/v1/accounts/" + "a" * 256 + "/pools", "account must have 1 to 255"),
])
def test_a_bad_parameter_is_named(allotd, target, cause):
    assert cause in allotd.get(target, status=400)["detail"]


@pytest.mark.parametrize("path", ["tasks/x", "tasks/99999999999999999999", "entries/0", "entries/9999999999",
                                  "runs/5", "runs/99999.1.1", "runs/1.1.1", "clusters/none", "accounts/none"])
def test_what_does_not_exist(allotd, path):
    allotd.get(f"/v1/{path}", status=404)


@pytest.mark.parametrize("body, code", [
    (b"", "missing_field"), (b"{", "bad_json"), (b"[]", "bad_json"), (b"null", "bad_json"),
    (b'{"name": "a", "name": "b", "role": "reader"}', "bad_json"), (b'{"name": "\xff"}', "bad_json"),
    (b'{"name": "a\\u0000", "role": "reader"}', "bad_json"), (b'{"name":' + b"[" * 100_000, "bad_json"),
], ids=range(8))
def test_a_bad_body(allotd, body, code):
    assert allotd.post("/v1/tokens", body, status=400)["code"] == code


def test_a_body_may_have_a_byte_order_mark_or_come_in_chunks(allotd):
    assert allotd.post("/v1/tokens", b"\xef\xbb\xbf" + TOKEN)["name"] == "chunks"
    assert allotd.post("/v1/tokens", iter([TOKEN[:9], TOKEN[9:]]))["name"] == "chunks"


def test_a_large_body_is_refused(allotd):
    large = b" " * (1 << 20) + TOKEN
    assert allotd.post("/v1/tokens", large, status=413)["code"] == "body_too_large"
    allotd.post("/v1/tokens", iter([large]), status=413)
    allotd.post("/v1/tokens", large, token=None, status=401)
    assert send_raw(allotd, "POST /v1/tokens", f"Content-Length: {1 << 40}").startswith("HTTP/1.1 413")


@pytest.mark.parametrize("headers", [("Transfer-Encoding: chunked", "Content-Length: 5"),
                                     ("Content-Length: 5", "Content-Length: 0"),
                                     ("Authorization: Bearer second",)])
def test_ambiguous_headers_are_refused(allotd, headers):
    assert '"code":"bad_header"' in send_raw(allotd, "POST /v1/tokens", *headers, body=b"0\r\n\r\n")


def test_idle_and_slow_connections_keep_nobody_out(start_allotd):
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most, 8192), most))
    allotd = start_allotd()
    with contextlib.ExitStack() as stack:
        idle = [stack.enter_context(connect(allotd)) for _ in range(1000)]
        for _ in range(1050):
            stack.enter_context(connect(allotd)).sendall(b"GET /healthz HTTP/1.1\r\nHost: he")
        assert allotd.get("/v1/pools")["items"] == []
        assert idle[0].recv(1) == b""
