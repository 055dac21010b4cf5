"""Enforcement through a hook, the guard against mass stops, and policies that must not start."""
import sys
from types import SimpleNamespace

import pytest
from rig import ROOT, Job, eventually
from rig.enforcement import await_passes, standing
from rig.inboxes import mail_server
from rig.props import Hook, Midnight


@pytest.fixture
def hook(tmp_path):
    return Hook(tmp_path)


def test_a_shared_pool_stops_both_clusters_and_a_failed_hook_is_run_again(start_allotd, hook):
    daemon = start_allotd(clusters={"rig": hook.settings, "twin": hook.settings, "idle": {}})
    standby = start_allotd(beside=daemon, clusters=daemon.clusters)
    hook.broken.touch()
    daemon.grant("physics", 10)
    daemon.upload(Job("physics", cpus=12), Job("ungranted", cpus=12))
    eventually(lambda: "could not make physics stopped" in daemon.cli("enforce", "status").stdout)
    hook.broken.unlink()
    assert sorted(hook.await_told(2), key=lambda change: change["cluster"]) == [
        {"cluster": cluster, "account": "physics", "resource": "cpu", "user": None, "state": "stopped",
         "cause": "exhausted", "reason": "physics has used 12 of its 10 cpu (-2 left)",
         "balance": {"granted": "10", "used": "12", "remaining": "-2", "reserved": "0"}}
        for cluster in ("rig", "twin")]

    eventually(lambda: [step["status"] for step in daemon.items("/v1/enforcement/steps")] == ["in_force"] * 2)
    daemon.stop()
    standby.grant("physics", 10)
    assert [change["state"] for change in hook.await_told(4)[2:]] == ["running"] * 2
    standby.sql("update accounts set state = 'suspended' where name = 'physics'")
    assert [(told["resource"], told["cause"]) for told in hook.await_told(6)[4:]] == [(None, "suspended")] * 2
    assert standby.post("/v1/clusters/idle/enforcement/release", {}, status=409)["code"] == "not_enforced"


def test_the_hook_hears_the_names_that_its_cluster_knows(start_allotd, hook):
    daemon = start_allotd(clusters={"rig": {**hook.settings, "realm": "north"}, "far": {"realm": "south"}})

    def await_stopped(*accounts):
        def stopped():
            states = {told["account"]: told["state"] for told in hook.told}
            return {account for account, state in states.items() if state == "stopped"}
        eventually(lambda: stopped() == set(accounts) and standing(daemon)["limits"] == len(accounts))

    for account in "Physics@north", "Physics@south":
        daemon.grant(account, 10)
    daemon.upload(Job("Physics", cpus=12), cluster="far")
    daemon.upload(Job("Physics", cpus=12), Job("optics"))
    await_stopped("Physics")
    daemon.post("/v1/accounts/Physics@north/rename", {"name": "science", "reason": "new name"})
    daemon.post("/v1/accounts/optics@north/merge", {"to_account": "science", "reason": "one team"})
    await_stopped("Physics", "optics")
    assert len(hook.told) == 2

    daemon.clusters["rig"]["enforce"] = "dry-run"
    daemon.restart().wait_for_log(r"still holds jobs back \(2 limits\)")
    daemon.cli("enforce", "release", "--all")
    await_stopped()


def test_only_a_failure_that_lasts_is_mailed(start_allotd, hook):
    daemon = start_allotd(clusters={"rig": hook.settings})
    hook.broken.touch()
    daemon.grant("physics", 10)
    daemon.upload(Job("physics", cpus=12))
    eventually(lambda: standing(daemon)["last_error"])
    await_passes(daemon)
    assert daemon.items("/v1/events", kind="enforcement_failing") == []
    daemon.more = "[alerts]\nstall_seconds = 1\n"
    daemon.restart()
    event, = eventually(lambda: daemon.items("/v1/events", kind="enforcement_failing"))
    assert "could not make physics stopped" in event["message"]


def test_a_removed_cluster_is_listed_only_while_it_has_limits(start_allotd, hook):
    daemon = start_allotd(clusters={"rig": {}, "gone": hook.settings, "clean": {}})
    daemon.grant("physics", 10)
    daemon.upload(Job("physics", cpus=12))
    eventually(lambda: [step["status"] for step in daemon.items("/v1/enforcement/steps")] == ["in_force"])
    del daemon.clusters["gone"], daemon.clusters["clean"]
    gone, rig = daemon.restart().items("/v1/enforcement")
    assert (gone["cluster"], gone["limits"], rig["cluster"], rig["last_error"]) == ("gone", 1, "rig", None)
    assert gone["last_error"] in daemon.cli("status", status=1).stdout
    assert daemon.post("/v1/clusters/gone/enforcement/release", {}, status=409)["code"] == "not_enforced"


def test_a_member_hears_of_each_cap_once_with_no_enforcement(start_allotd):
    daemon = start_allotd(more="[alerts]\ncheck_seconds = 1\n")
    daemon.grant("optics", 100)
    daemon.upload(Job("optics", "bob", cpus=5), Job("optics", "eve", cpus=4))

    def await_reached(*expected):
        eventually(lambda: tuple((event["user"], event["detail"]["cap"])
                                 for event in daemon.items("/v1/events", kind="cap_reached")) == expected)
    for user in ("eve", "bob"):
        daemon.cli("member", "cap", "optics", user, "cpu", "5")
    await_reached(("bob", "5"))
    daemon.upload(Job("optics", "bob"), Job("optics", "eve"))
    await_reached(("bob", "5"), ("eve", "5"))
    daemon.cli("member", "cap", "optics", "bob", "cpu", "6")
    await_reached(("bob", "5"), ("eve", "5"), ("bob", "6"))


def test_a_stop_at_go_live_and_a_reached_cap_are_mailed(start_allotd, hook):
    daemon = start_allotd()
    for account in ("physics", "optics"):
        daemon.grant(account, 10)
    daemon.upload(Job("physics", "ada", cpus=12), Job("optics", "bob", cpus=5))
    people = [("physics", "ada", "manager"), ("optics", "bob", "member"), ("optics", "eve", "member"),
              ("optics", "kim", "manager")]
    daemon.post("/v1/members/import", "account,user,role,email\n" + "".join(
        f"{account},{user},{role},{user}@example.org\n" for account, user, role in people))
    daemon.cli("member", "cap", "optics", "bob", "cpu", "5")
    with mail_server() as mail:
        daemon.more = f"[alerts]\nsmtp_url = {mail.url}\nmail_from = allot@example.org\n"
        daemon.clusters["rig"].update(hook.settings)
        daemon.restart()

        def mailed():
            return {(each.recipients[0], each.get_content().splitlines()[2].split(" has ")[0])
                    for each in mail.taken
                    if "is stopped on rig" in each["Subject"]}
        eventually(lambda: len(mailed()) == 3)
    assert mailed() == {("ada@example.org", "physics"), ("bob@example.org", "bob: this member of optics"),
                        ("kim@example.org", "bob: this member of optics")}
    portal = daemon.token("portal")
    seen = {user: [event["user"] for event in daemon.items("/v1/events", kind="stopped", token=portal,
                                                           headers={"Allot-User": user})]
            for user in ("bob", "eve", "kim")}
    assert seen == {"bob": ["bob"], "eve": [], "kim": ["bob"]}


def test_the_pbs_recipe_holds_back_the_stopped_jobs_with_no_privileges(start_allotd, tmp_path, monkeypatch):
    """PBS is not installed, so its Python module is imitated."""
    folder, stops = ROOT / "contrib" / "pbs", tmp_path / "pbs-stops.json"
    script = (folder / "runjob_hook.py").read_text().replace("/var/lib/allot", str(tmp_path))

    def rejection(account=None, project="_pbs_project_default", user="ada", **resources):
        said = []
        job = SimpleNamespace(Account_Name=account, project=project, egroup="staff", euser=user,
                              Resource_List={"ncpus": 1, "ngpus": None, **resources})
        event = SimpleNamespace(job=job, accept=sys.exit, reject=lambda text: sys.exit(said.append(text)))
        monkeypatch.setitem(sys.modules, "pbs", SimpleNamespace(event=lambda: event))
        with pytest.raises(SystemExit):
            exec(script, {})
        return "".join(said)

    assert not rejection("physics")
    daemon = start_allotd(start=False, clusters={"rig": {
        "enforce": "on", "poll_seconds": 1, "enforce_hook": f"python3 {folder}/record_stops.py {stops}"}})
    daemon.wrapper = ["setpriv", "--no-new-privs"]
    daemon.start().upload(Job("physics", cpus=12), Job("vision", gpus=12), Job("staff", "bob", cpus=5))
    daemon.grant("physics", 10)
    daemon.grant("vision", 10, "gpu")
    daemon.cli("member", "add", "staff", "bob")
    daemon.cli("member", "cap", "staff", "bob", "cpu", "5")
    eventually(lambda: rejection("Physics") and rejection("vision", ngpus=1) and rejection(user="bob"))
    assert "physics has used 12 of its 10 cpu" in rejection(project="physics")
    assert not rejection("vision") and not rejection("optics", project="physics") and not rejection()
    daemon.grant("physics", 10)
    eventually(lambda: not rejection("physics"))


def test_new_year_with_no_new_grants_waits_for_confirmation(start_allotd, hook, tmp_path):
    midnight = Midnight(tmp_path)
    daemon = start_allotd(**midnight.settings)
    accounts = [f"project{number}" for number in range(8)]
    eve, new_year = midnight.eve, midnight.new_year
    for account in accounts:
        daemon.grant(account, 100, starts="2020-01-01", ends=str(eve))
    midnight.come_in(2)
    daemon.clusters["rig"].update(hook.settings)
    daemon.restart()
    eventually(lambda: standing(daemon)["unconfirmed"] == 8)
    daemon.wait_for_log("allot enforce confirm")
    assert "allot enforce confirm" in daemon.cli("status", status=1).stdout
    daemon.grant(accounts[0], 100, starts=str(new_year))
    eventually(lambda: standing(daemon)["unconfirmed"] == 7)
    daemon.cli("enforce", "confirm", "--dry-run")
    daemon.post("/v1/clusters/rig/enforcement/confirm", {}, token=daemon.token("reader"), status=403)
    assert hook.told == []

    assert daemon.cli("enforce", "confirm", "--json").json()["items"][0]["confirmed"] == accounts[1:]
    assert [(change["account"], change["cause"]) for change in hook.await_told(7)] == [
        (account, "lapsed") for account in accounts[1:]]
    for account in accounts[1:]:
        daemon.grant(account, 100, starts="2020-01-02")
    eventually(lambda: len(hook.told) == 14 and standing(daemon)["limits"] == 0)
    daemon.sql("update grants set ends = %s where starts < %s;"
               "update accounts set version = version + 1", eve, eve)
    eventually(lambda: standing(daemon)["unconfirmed"] == 7)


def test_the_hook_hears_of_each_account_in_a_branch(start_allotd, hook):
    daemon = start_allotd(clusters={"rig": hook.settings}, more="[policy]\nlower_priority_at = 80%\n")

    def await_both(state, count):
        told = {change["account"]: change for change in hook.await_told(count)[count - 2:]}
        assert {account: change["state"] for account, change in told.items()} == {
            "science": state, "biology": state}
        return told["biology"]

    daemon.post("/v1/accounts", {"account": "science", "includes_children": True})
    daemon.post("/v1/accounts", {"account": "biology", "parent": "science"})
    daemon.grant("science", 100)
    daemon.upload(Job("biology", cpus=85))
    await_both("low_priority", 2)
    daemon.upload(Job("biology", cpus=15))
    stop = await_both("stopped", 4)
    assert (stop["reason"], stop["balance"]) == ("biology draws on science, which has no cpu left", None)
    daemon.grant("science", 900)
    await_both("running", 6)


def test_a_managers_sub_accounts_delay_no_stop(start_allotd, hook):
    daemon = start_allotd(managers_can_edit="on")
    daemon.grant("lab", 10)
    daemon.put("/v1/accounts/lab/members/pi", {"role": "manager"})
    pi = daemon.token("user", user="pi")
    students = [f"lab-{number}" for number in range(8)]
    for account in students:
        daemon.post("/v1/accounts", {"account": account, "parent": "lab"}, token=pi)
        daemon.post(f"/v1/accounts/{account}/suspend", {}, token=pi)
    daemon.grant("other", 10)
    daemon.upload(Job("other", cpus=11))
    daemon.clusters["rig"].update(hook.settings)
    daemon.restart()
    assert {change["account"] for change in hook.await_told(9)} == {"other", *students}


@pytest.mark.parametrize("text, complaint", [
    ("[policy]\nstop_at = lots", "stop_at: \"lots\" is neither"),
    ("[policy]\nstop = 100%", "did you mean stop_at?"),
    ("[policy]\nlimit = GrpTRESMins", "neither GrpJobs nor a TRES"),
    ("[policy]\nstop_at = 90%\nlower_priority_at = 95%", "comes after stop_at"),
    ("[policy]\nstop_at = 90%\ngrace_days = 3", "needs a stop_at of 100%"),
    ("[policy gpu]\nstop_at = never", "only a label"),
    ("[policy typo]\nresources = gpus", "applies to nothing"),
    ("[policy typo]\nclusters = gir", "applies to nothing"),
    ("[cluster text]\nsource = sacct\nset_limits = off\nenforce = on", "needs enforce_hook"),
    ("[cluster text]\nsource = push\nset_limits = on", "only with source = slurmdbd or sacct"),
    ("[cluster pbs]\nsource = push\nenforce = on", "needs enforce_hook"),
])
def test_a_bad_policy_stops_the_start(start_allotd, text, complaint):
    said = start_allotd(start=False, more=text + "\n").refusal()
    assert complaint in said and "allotd.conf:" in said
