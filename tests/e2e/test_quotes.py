"""POST /v1/quotes."""
JOB = {"cluster": "rig", "account": "physics", "partition": "cpu", "nodes": 1, "cpus": 4, "mem_gib": 1.5,
       "limit_hours": 2}


def quote(allotd, token=None, status=None, **changes):
    return allotd.post("/v1/quotes", {**JOB, **changes}, token=token or allotd.admin_token, status=status)


def test_price_and_what_would_be_left(allotd):
    allotd.grant("physics", 100)
    assert quote(allotd, count=3, account="PHYSICS") == {
        "account": "physics", "count": 3, "allowed": True, "reasons": [], "warnings": [],
        "charges": [{"resource": "cpu", "unit": "CPU hours", "each": "8", "amount": "24", "available": "100",
                     "left_after": "76"}]}
    assert quote(allotd, gpus="h100:2", account="new")["charges"][1]["amount"] == "4"
