"""What the journal says of each entry, and undoing what is set on an account."""
from rig import Job, eventually


def latest(allotd, **options):
    return allotd.get("/v1/entries", limit=1, **options)["items"][0]


def undo(allotd, reply, **options):
    return allotd.post(f"/v1/entries/{reply['entry']}/undo", {"reason": "slip"}, **options)


def test_an_entry_says_what_it_touched(start_allotd):
    allotd = start_allotd(timezone="Pacific/Kiritimati")
    grant = allotd.grant("physics", 400)
    allotd.grant("optics", 100)
    allotd.upload(Job(id=11, cpus=10), Job("optics", id=12, cpus=20))
    allotd.put("/v1/accounts/physics/members/ada", {"role": "manager"})
    allotd.cli("transfer", "physics", "optics", "cpu", 30, "--reason=spare")
    transfer = latest(allotd, kind="transfer")
    assert transfer["amounts"] == [{"resource": "cpu", "amount": "30"}]
    assert transfer["other_account"] == "optics"
    allotd.patch(f"/v1/grants/{grant['id']}", {"ends": "2090-01-31", "reason": "end"},
                 headers={"If-Match": "*"})
    assert latest(allotd)["changes"] == [{"field": "ends", "from": None, "to": "2090-01-31"}]
    allotd.put("/v1/accounts/physics/caps/ada/cpu", {"amount": 50})
    refund = allotd.post("/v1/refunds", {"filter": {"partition": "shared"}, "reason": "outage"})
    undone = undo(allotd, refund)

    for account in ("physics", "optics"):
        listed = allotd.items("/v1/entries", account=account)
        assert [entry["id"] for entry in listed[:2]] == [undone["entry"], refund["entry"]]
    assert [job["job"] for job in listed[1]["jobs"]] == ["11", "12"]
    assert listed[0]["undone_kind"] == "refund" and not listed[0]["undoable"] and not listed[1]["undoable"]
    manager = allotd.token("user", "ada", user="ada")
    seen = allotd.items("/v1/entries", token=manager)
    assert [job["job"] for job in seen[1]["jobs"]] == ["11"] and "optics" not in str(seen)
    assert allotd.items("/v1/entries", account="optics", token=manager) == []

    # The ledger is 14 hours ahead of UTC, and its filter and its times agree.
    local_time = listed[0]["local_time"]
    assert (int(local_time[11:13]) - int(listed[0]["at"][11:13])) % 24 == 14
    printed = allotd.cli("journal", "physics", f"--to={local_time[:10]}", env={"TZ": "UTC"}).stdout
    for words in (local_time, "job 11 of physics, job 12 of optics", "member ada, cap none -> 50",
                  "ends none -> 2090-01-31", "transfer physics cpu 30.00", "other account optics"):
        assert words in " ".join(printed.split())


def test_a_role_a_cap_and_a_state_are_undone_unless_they_have_changed_since(allotd):
    member, cap = "/v1/accounts/physics/members/ada", "/v1/accounts/physics/caps/ada/cpu"

    def settings():
        return ([item["role"] for item in allotd.items("/v1/accounts/physics/members")],
                [item["cap"] for item in allotd.items("/v1/accounts/physics/caps")],
                allotd.get("/v1/accounts/physics")["state"])

    allotd.grant("physics", 100)
    steps = [(settings(), write(*arguments)) for write, *arguments in (
        (allotd.put, member, {"role": "member"}), (allotd.put, member, {"role": "manager"}),
        (allotd.put, cap, {"amount": "0.333333"}), (allotd.put, cap, {"amount": 20}), (allotd.delete, cap),
        (allotd.delete, member), (allotd.post, "/v1/accounts/physics/suspend", {}),
        (allotd.post, "/v1/accounts/physics/close", {}))]
    for overtaken in (1, 3, 6):
        assert undo(allotd, steps[overtaken][1], status=409)["code"] == "changed_since"
    for before, reply in reversed(steps):
        undo(allotd, reply)
        assert settings() == before


def test_an_account_is_made_once_and_its_edits_are_journalled(allotd):
    allotd.post("/v1/accounts", {"account": "science"}, status=201)
    made = allotd.post("/v1/accounts", {"account": "physics", "parent": "science",
                                        "contact": "ada@example.org"})
    assert (made["parent"], made["state"]) == ("science", "open")
    assert allotd.post("/v1/accounts", {"account": "Physics"}, status=409)["code"] == "name_taken"
    allotd.post("/v1/accounts", {"account": "optics", "parent": "arts"}, status=404)
    dean = allotd.token("admin", accounts=["phys*"])
    allotd.post("/v1/accounts", {"account": "optics"}, token=dean, status=404)
    allotd.post("/v1/accounts", {"account": "physics-lab", "parent": "physics"}, token=dean, status=201)
    allotd.get("/v1/accounts/optics", status=404)
    allotd.patch("/v1/accounts/physics", {"parent": None, "contact": "bo@example.org"})
    assert latest(allotd)["changes"] == [{"field": "contact", "from": True, "to": True},
                                         {"field": "parent", "from": "science", "to": None}]
    assert "example.org" not in str(allotd.items("/v1/entries"))


def test_a_new_member_is_told_where_slurm_has_no_association(start_allotd, slurm):
    slurm.add_account("guild", users=["ann"])
    allotd = start_allotd(slurm=slurm)
    eventually(lambda: allotd.request("GET", "/v1/accounts/guild/members").json().get("items"))
    assert allotd.put("/v1/accounts/guild/members/ann", {"role": "manager"})["notices"] == []
    added = allotd.cli("member", "add", "guild", "guest")
    assert "no association for guest in guild" in added.stdout + added.stderr
    loaded = allotd.post("/v1/members/import", "account,user,role\nguild,ann,member\nguild,cy,member\n")
    assert "no association for cy in guild," in loaded["notices"][0]["detail"]
