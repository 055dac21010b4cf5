"""allot token."""


def test_a_token_is_made_limited_listed_and_revoked(allotd):
    for account in ("physics", "biology"):
        allotd.grant(account, 10)
    options = ("dean", "--role=reader", "--account=phys*", "--expires=2099-04-01")
    allotd.cli("token", "create", *options, "--dry-run")
    token = allotd.cli("token", "create", *options, env={"TZ": "America/Montreal"}).stdout.strip()
    assert [pool["account"] for pool in allotd.items("/v1/pools", token=token)] == ["physics"]

    items = allotd.cli("tokens", "--json").json()["items"]
    [listed] = [item for item in items if item["name"] == "dean"]
    assert listed["expires_at"] == "2099-04-01T04:00:00Z" and listed["last_used_at"]
    table = allotd.cli("tokens").stdout
    assert "phys*" in table and token not in table

    assert "Revoked the token dean" in allotd.cli("token", "revoke", listed["id"], "--reason=left").stdout
    allotd.get("/v1/pools", token=token, status=401)


def test_bad_input_names_its_cause(allotd):
    assert "role" in allotd.cli("token", "create", "x", status=2).stderr
    assert "not a time" in allotd.cli("token", "create", "x", "--role=reader", "--expires=soon",
                                      status=2).stderr
    assert "no such token" in allotd.cli("token", "revoke", 99, status=1).stderr
