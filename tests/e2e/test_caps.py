"""Default caps, monthly caps, and caps from a sheet."""
from rig import Job, day


def caps(allotd, account, **options):
    return {cap["user"]: (cap["cap"], cap["used"])
            for cap in allotd.items(f"/v1/accounts/{account}/caps", **options)}


def test_a_default_cap_holds_for_everyone_without_their_own(allotd):
    allotd.grant("course", 10000)
    allotd.upload(Job("course", "ada", cpus=6), Job("course", "guest", cpus=2))
    for user in "ada", "tutor":
        allotd.cli("member", "add", "course", user)
    assert "each member's use" in allotd.cli("member", "cap", "course", "*", "cpu", 5).stdout
    allotd.cli("member", "cap", "course", "tutor", "cpu", 50)
    assert "allows more: tutor" in allotd.cli("member", "cap", "course", "*", "cpu", 5).stderr
    allotd.post("/v1/members/import", "user\nlate\n", account="course")
    assert caps(allotd, "course") == {"*": ("5", "0"), "ada": ("5", "6"), "guest": ("5", "2"),
                                      "late": ("5", "0"), "tutor": ("50", "0")}
    ada, late = (allotd.token("user", user=user) for user in ("ada", "late"))
    assert caps(allotd, "course", token=ada) == {"ada": ("5", "6")}
    assert allotd.pool("course", token=ada)["stop"]["cause"] == "member_cap"
    assert allotd.pool("course", token=late)["usable"] == "5"
    quote = allotd.post("/v1/quotes", {"cluster": "rig", "account": "course", "cpus": 1, "limit_hours": 1},
                        token=ada)
    assert "has a cap of 5" in str(quote)
    allotd.cli("member", "cap", "course", "ada", "cpu", "none", status=1)
    allotd.delete("/v1/accounts/course/caps/unheard-of/cpu", status=404)
    allotd.put("/v1/accounts/course/members/*", {"role": "member"}, status=400)
    lifted = allotd.delete("/v1/accounts/course/caps/*/cpu")["entry"]
    assert allotd.get(f"/v1/entries/{lifted}")["member"] == "*"
    assert caps(allotd, "course") == {"tutor": ("50", "0")}
    allotd.post(f"/v1/entries/{lifted}/undo", {"reason": "mistake"})
    allotd.post("/v1/users/guest/erase", {"reason": "asked"})
    assert set(caps(allotd, "course")) == {"*", "ada", "late", "tutor"}


def test_a_monthly_cap_counts_the_calendar_month(allotd):
    allotd.grant("free", 10000, starts=day(-100))
    allotd.put("/v1/accounts/free/members/ada", {"role": "member"})
    for amount, on in (700, day(-32)), (30, day(0)):
        allotd.post("/v1/accounts/free/pools/cpu/charges",
                    {"amount": str(amount), "on": str(on), "user": "ada", "reason": "work"})
    path = "/v1/accounts/free/caps/ada/cpu"
    allotd.put(path, {"amount": "100", "per": "month"})
    assert allotd.pool("free", token=allotd.token("user", user="ada"))["cap"] == {
        "amount": "100", "used": "30", "available": "70", "per": "month"}
    entry = allotd.put(path, {"amount": "100"})["entry"]
    assert caps(allotd, "free") == {"ada": ("100", "730")}
    allotd.post(f"/v1/entries/{entry}/undo", {"reason": "mistake"})
    assert caps(allotd, "free") == {"ada": ("100", "30")}


def test_a_sheet_sets_caps(allotd):
    def load(text, **options):
        return allotd.post("/v1/members/import", text, account="course", **options)

    sheet = "User;Cap\n*;500\nada;1 200,5\nbob;\nada;1200,5\n"
    assert "which resource" in load(sheet, status=400)["detail"]
    allotd.grant("course", 10000)
    assert "rows 3 and 6" in load(sheet + "ada;7\n", status=400)["detail"]
    assert "row 6" in load(sheet + "eve;-1\n", status=400)["detail"]
    done = load(sheet)
    assert (done["added"], len(done["caps"])) == (2, 2)
    assert caps(allotd, "course") == {"*": ("500", "0"), "ada": ("1200.5", "0"), "bob": ("500", "0")}
    assert load(sheet)["caps"] == []
    [cap] = load("user,cap,resource\nbob,3,GPU\n", per="month")["caps"]
    assert (cap["resource"], cap["per"]) == ("gpu", "month")
    assert "ada" not in str(allotd.items("/v1/entries"))


def test_a_member_is_told_when_her_own_cap_runs_out(allotd):
    allotd.grant("physics", 3000, starts=day(-60), ends=day(400))
    allotd.upload(*(Job(user=user, cpus=cpus, end=f"{day(-back)}T12:00")
                    for user, cpus in (("ada", 30), ("bob", 3)) for back in (1, 2, 3, 40)))
    allotd.put("/v1/accounts/physics/caps/*/cpu", {"amount": "150"})
    outlooks = {}
    for user in "ada", "bob":
        allotd.put(f"/v1/accounts/physics/members/{user}", {"role": "member"})
        token = allotd.token("user", user, user=user)
        outlooks[user] = allotd.pool("physics", token=token)["outlook"]
    # ada has 30 hours left and uses 3 a day. bob's 138 hours last 460 days.
    assert (outlooks["ada"]["code"], outlooks["ada"]["on"]) == ("cap_runs_out", day(10))
    assert outlooks["bob"] == allotd.pool("physics")["outlook"]
