"""Slices that are all the same size."""
YEAR = ("--starts=2025-01-01", "--ends=2025-12-31", "--reason=award")


def test_equal_slices_survive_an_undo_an_export_and_a_renewal(allotd):
    def february(year=2025):
        return allotd.pool("free", on=f"{year}-02-10")["remaining"]

    assert "equal parts" in allotd.cli("grant", "free", "cpu", 1200, "--slices=month", "--split=equal",
                                       *YEAR).stdout
    assert february() == allotd.pool("free", on="2025-12-31")["remaining"] == "100"
    amended = allotd.cli("grant", "amend", 1, "--amount=365", "--slices=month", "--reason=days", "--json")
    assert february() == "28"
    allotd.post(f"/v1/entries/{amended.json()['entry']}/undo", {"reason": "mistake"})
    allotd.post("/v1/grants/import", allotd.get("/v1/grants", format="csv"), reason="again")
    assert february() == "100"
    renewal = allotd.cli("grant", "renew", "--on=2025-06-01").stdout
    allotd.post("/v1/grants/import", renewal, reason="next year")
    assert february(2026) == "100"
    allotd.cli("audit")
    refused = allotd.post("/v1/grants/import", renewal.replace("equal", "even"), reason="typo", status=400)
    assert "is not days, equal or empty" in refused["detail"]
