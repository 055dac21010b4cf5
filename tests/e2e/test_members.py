"""Members, caps and sheets of people, where there is no Slurm."""
from rig import Job, day
from rig.jobs import instant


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


def test_a_sheet_of_members_is_loaded_whole_or_not_at_all(allotd, tmp_path):
    def load(text, *options, **more):
        (tmp_path / "people.csv").write_text(text)
        return allotd.cli("member", "import", tmp_path / "people.csv", *options, **more)

    sheet = "Our people\n\nProject;Login;Role;E-mail\nphysics;ada;PI;ada@example.org\nPhysics;bob;;\n"
    assert "row 6" in load(sheet + "physics;eve;boss;\n", status=2).stderr
    assert "earlier row" in load(sheet + "optics;ada;;other@example.org\n", status=2).stderr
    assert "one address" in load(sheet + "optics;eve;;a@example.org, b@example.org\n", status=2).stderr
    assert "new accounts: physics" in load(sheet, "--dry-run").stderr
    assert allotd.items("/v1/accounts") == []
    assert "2 added, 0 changed, 0 removed, 1 e-mail" in load(sheet).stdout
    again = load(sheet)
    assert "0 added, 0 changed, 0 removed, 0 e-mail" in again.stdout and not again.stderr
    replaced = load("user,role\nada,\neve,\n", "--account=physics", "--replace")
    assert "1 added, 0 changed, 1 removed" in replaced.stdout
    assert roles(allotd, "physics") == {"ada": "manager", "eve": "member"}
    allotd.cli("user", "set", "eve", "--email", "eve@example.org")
    listed = allotd.cli("members", "physics").stdout
    assert "ada@example.org" in listed and "eve@example.org" in listed
    assert "ada" not in str(allotd.items("/v1/entries"))


def test_the_exported_members_load_with_no_change(allotd):
    for user in "ada", "bob", "cy":
        allotd.put(f"/v1/accounts/physics/members/{user}", {"role": "member"})
    allotd.sql("update members set cluster = (select id from clusters) where user_id <> "
               "(select id from users where name = 'ada')")
    sheet = allotd.get("/v1/accounts/physics/members", format="csv")
    assert allotd.post("/v1/members/import", sheet, account="physics", replace=True)["rows"] == []
    edited = sheet.replace('"cy","member"', '"cy","manager"')
    rows = allotd.post("/v1/members/import", edited, account="physics")["rows"]
    assert [row["user"] for row in rows] == ["cy"]
    assert allotd.post("/v1/members/import", sheet, account="optics")["added"] == 3


def test_caps_show_each_member_their_own(allotd):
    allotd.grant("physics", 100)
    allotd.upload(Job("physics", "ada", cpus=4))
    for user in ("ada", "bob"):
        allotd.cli("member", "add", "physics", user)
        allotd.cli("member", "cap", "physics", user, "cpu", "10")
    assert allotd.items("/v1/accounts/physics/caps", token=allotd.token("user", user="ada")) == [
        {"user": "ada", "resource": "cpu", "cap": "10", "used": "4", "reserved": "0", "per": "period",
         "is_default": False}]
    assert [cap["user"] for cap in allotd.items("/v1/accounts/physics/caps", limit=1)] == ["ada", "bob"]
    allotd.cli("member", "cap", "physics", "ada", "cpu", "none")
    allotd.cli("member", "cap", "physics", "ada", "cpu", "none", status=1)
    allotd.cli("member", "cap", "physics", "nobody", "cpu", "5", status=1)
    assert [line.split()[0] for line in allotd.cli("caps", "physics").stdout.splitlines()] == ["USER", "bob"]


def test_a_cap_reserves_by_the_same_rule_as_its_pool(allotd):
    allotd.grant("physics", 1000, starts=day(-1))
    for user in ("ada", "bob", "cy"):
        allotd.cli("member", "add", "physics", user)
        allotd.cli("member", "cap", "physics", user, "cpu", "500")
    began = instant(day(-1))
    for user, start, hours in ("cy", began, 60), ("ada", began - 24 * 3600, 96), ("ada", 0, 7):
        allotd.sql("""INSERT INTO open_runs (cluster, job, key_time, digest, account, user_id, start_at,
                                             seconds, count, resources, amounts)
                      SELECT 1, %s, 1, 0, p.account, u.id, %s, %s, 1, ARRAY[p.resource], ARRAY[%s]
                      FROM pools p, users u WHERE u.name = %s""",
                   hours, start, hours * 3600, hours * 3_600_000, user)
    allotd.sql("UPDATE accounts SET version = version + 1")
    reserved = {cap["user"]: cap["reserved"] for cap in allotd.items("/v1/accounts/physics/caps")}
    assert reserved == {"ada": "72", "bob": "0", "cy": "60"}  # without the day before the grant began
    assert allotd.pool("physics")["reserved"] == "132"
