"""Members, caps and sheets of people, where there is no Slurm."""


def roles(allotd, account, **options):
    return {each["user"]: each["role"] for each in allotd.items(f"/v1/accounts/{account}/members", **options)}


def test_members_come_and_go(allotd):
    allotd.grant("physics", 100)
    path = "/v1/accounts/physics/members/"
    ada = allotd.token("user", user="ada")
    allotd.put(path + "ada", {"role": "member"}, dry_run=True)
    allotd.pool("physics", token=ada, status=404)
    allotd.put(path + "ada", {"role": "member"})
    allotd.put(path + "bob", {"role": "member"})
    assert roles(allotd, "physics", token=ada) == {"ada": "member"}
    allotd.put(path + "ada", {"role": "manager"}, token=ada, status=403)
    allotd.put(path + "ada", {"role": "manager"})
    assert roles(allotd, "physics", token=ada, limit=1) == {"ada": "manager", "bob": "member"}
    entry = allotd.delete(path + "ada")["entry"]
    assert set(allotd.get(f"/v1/entries/{entry}")["detail"]) == {"user_id", "role"}
    allotd.pool("physics", token=ada, status=404)
    assert allotd.delete(path + "ada", status=404)["code"] == "unknown_member"


def test_a_limited_admin_adds_members_only_within_the_limit(allotd):
    dean = allotd.token("admin", accounts=["phys*"])
    made = allotd.put("/v1/accounts/physics/members/ada", {"role": "member"}, token=dean)
    assert [notice["code"] for notice in made["notices"]] == ["new_account"]
    allotd.put("/v1/accounts/biology/members/ada", {"role": "member"}, token=dean, status=404)
