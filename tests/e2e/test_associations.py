"""Members that follow Slurm, and WCSS's two commands."""
import re

from rig import Job, eventually, instant

TARIFF = '''resource cpu "CPU hours" resource gpu "GPU hours"
bill to strip_suffix(account, "_cpu", "_gpu")
charge cpu = cpus * hours
charge gpu = gpus * hours
'''


def roles(allotd, account):
    reply = allotd.request("GET", f"/v1/accounts/{account}/members")
    return {each["user"]: each["role"] for each in reply.json().get("items", ())}


def test_members_and_parents_follow_slurm(start_allotd, slurm):
    slurm.add_account("faculty", users=["dean"])
    slurm.add_account("lab_cpu", users=["ann", "ben", "cleo"], parent="faculty")
    slurm.add_account("lab_gpu", users=["ann"], parent="faculty")
    slurm.add_account("annex", users=["ben"], parent="faculty")
    slurm.sacctmgr("add", "coordinator", "account=lab_cpu", "names=ann")
    allotd = start_allotd(slurm=slurm, tariff=TARIFF, clusters={"rig": {"realm": "uni"}})
    members = {"ann@uni": "manager", "ben@uni": "member", "cleo@uni": "member"}
    eventually(lambda: roles(allotd, "lab@uni") == members)
    assert allotd.get("/v1/accounts/lab@uni")["parent"] == "faculty@uni"
    assert allotd.delete("/v1/accounts/lab@uni/members/ben@uni", status=409)["code"] == "follows_slurm"

    terms = ("--starts=2026-01-01", "--ends=never", "--reason=award")
    for misled in (allotd.cli("grant", "LAB_cpu", "cpu", 1, *terms, status=2),
                   allotd.cli("grant", "import", "-", *terms, status=2,
                              stdin="account,resource,amount\nnewcomer,cpu,1\nlab_gpu,gpu,1\n")):
        assert 'are billed to "lab@uni"' in misled.stderr
    allotd.get("/v1/accounts/newcomer", status=404)

    allotd.cli("member", "add", "lab@uni", "guest")
    allotd.cli("account", "set", "annex@uni", "--parent=lab@uni")
    allotd.cli("account", "rename", "lab@uni", "studio")
    allotd.cli("user", "erase", "cleo@uni", "--reason=asked")
    versions = " UNION ALL ".join(f"SELECT xmin::text || ctid FROM {table}"
                                  for table in ("members", "associations", "accounts", "users"))
    before = set(allotd.sql(versions))
    slurm.sacctmgr("modify", "user", "ben", "set", "defaultaccount=annex")
    slurm.sacctmgr("delete", "user", "ben", "account=lab_cpu")
    eventually(lambda: roles(allotd, "studio") == {"ann@uni": "manager", "guest": "member"})
    assert len(set(allotd.sql(versions)) - before) == 1, "only ben's new default is written"
    assert allotd.get("/v1/accounts/annex@uni")["parent"] == "studio"
    allotd.cli("account", "set", "annex@uni", "--parent-follows-slurm")
    eventually(lambda: allotd.get("/v1/accounts/annex@uni")["parent"] == "faculty@uni")

    slurm.down("slurmdbd")
    eventually(lambda: "associations" in allotd.get("/v1/clusters/rig")["status"].get("failing_duties", {}),
               timeout_s=60)
    assert "rig: associations: " in allotd.cli("status", status=1).stdout
    assert roles(allotd, "studio") == {"ann@uni": "manager", "guest": "member"}
    allotd.clusters["rig"]["sync_members"] = False
    assert roles(allotd.restart(), "studio") == {"guest": "member"}


def test_an_emptied_slurmdbd_removes_nobody(start_allotd, slurm):
    def polled_through():
        return instant((allotd.get("/v1/clusters/rig")["complete_through"] or "1970-01-02").rstrip("Z"))

    slurm.sacctmgr("add", "cluster", "spare")
    slurm.sacctmgr("add", "account", "lone", "cluster=spare")
    slurm.sacctmgr("add", "user", "uma", "account=lone", "cluster=spare")
    allotd = start_allotd(slurm=slurm, clusters={"rig": {"slurm_name": "spare"}},
                          tariff=TARIFF.replace('strip_suffix(account, "_cpu", "_gpu")',
                                                'if(gpus > 0, "accelerated", account)'))
    eventually(lambda: roles(allotd, "lone") == roles(allotd, "accelerated") == {"uma": "member"})
    allotd.stop()
    slurm.sacctmgr("delete", "user", "uma")
    slurm.sacctmgr("delete", "account", "lone")
    allotd.start()
    started = polled_through()
    eventually(lambda: polled_through() > started + 6)
    assert roles(allotd, "lone") == {"uma": "member"}
    allotd.stop()
    slurm.sacctmgr("delete", "cluster", "spare")


def cells(output):
    return [[cell.strip() for cell in line.split("|")] for line in output.splitlines() if "|" in line]


def test_wcss_commands(start_allotd, slurm):
    def run(program, *words, **options):
        return allotd.cli(*words, program=program, token=token, **options)

    def default():
        return slurm.sacctmgr("list", "user", "ola", "format=defaultaccount").strip()

    for account, user in (("hpc-first", "ola"), ("hpc-second", "ola"), ("hpc-foreign", "jan")):
        slurm.add_account(account, users=[user])
    slurm.sacctmgr("add", "qos", "hpc-first")
    slurm.sacctmgr("modify", "account", "hpc-first", "set", "qos=normal,hpc-first", "defaultqos=hpc-first")
    elsewhere = {"source": "push", "slurm_conf": None, "tariff": 'resource su "units" charge su = hours'}
    allotd = start_allotd(slurm=slurm, tariff=TARIFF, clusters={"rig": {}, "elsewhere": elsewhere})
    allotd.grant("hpc-first", 300000)
    allotd.grant("hpc-first", 200, "gpu")
    allotd.grant("hpc-second", 200)
    allotd.upload(Job("hpc-first", "ola", hours=696.3), Job("hpc-second", "ola", hours=20.3))
    token = allotd.token("user", user="ola")
    eventually(lambda: roles(allotd, "hpc-second"))
    table = run("service-balance").stdout
    assert 'SLURM Account information for user "ola"' in table and set(map(len, table.splitlines())) == {141}
    assert cells(table) == [
        ["Service ID/Account Name", "QoS Name", "Resource", "Available [h]", "Used [h]", "%"],
        ["1) (D) hpc-first", "(d) hpc-first", "CPU", "300000.0", "696.3", "0.2"],
        ["", "normal", "GPU", "200.0", "0.0", "0.0"],
        ["2)     hpc-second", "(d) normal", "CPU", "200.0", "20.3", "10.2"],
        ["", "", "GPU", "N/A", "N/A", "---"]]
    assert allotd.cli("--user", "ola", program="service-balance").stdout == table
    in_seconds = cells(run("service-balance", "--service", "hpc-second", "--timeunit", "seconds").stdout)
    assert [row[3:5] for row in in_seconds] == [
        ["Available [s]", "Used [s]"], ["720000.0", "73080.0"], ["N/A"] * 2]
    assert "--timeunit" in run("service-balance", "-h").stdout
    run("service-balance", "--user", "jan", status=1)
    run("service-balance", "--service", "hpc-foreign", status=1)

    assert "does not let" in run("set-default-service", "hpc-second", status=1).stderr
    allotd.clusters["rig"]["allow_set_default"] = True
    allotd.restart()
    assert "belong to no" in run("set-default-service", "hpc-foreign", status=1).stderr
    run("set-default-service", "hpc-second", "--dry-run")
    assert default() == "hpc-first"
    assert "Slurm took the change" in run("set-default-service", "hpc-second").stdout
    assert default() == "hpc-second"
    eventually(lambda: re.search(r"1\) \(D\) hpc-second", run("service-balance").stdout))
    slurm.sacctmgr("delete", "user", "ola", "account=hpc-first")
    run("set-default-service", "hpc-first", status=1)
    assert default() == "hpc-second"


def test_members_go_to_the_account_that_their_jobs_pay(start_allotd, slurm):
    slurm.add_account("aliased", users=["ann"])
    tariff = 'resource cpu "hours"\nbill to if(cluster == "alias", account, "wrong")\ncharge cpu = hours\n'
    allotd = start_allotd(slurm=slurm, clusters={"alias": {"slurm_name": slurm.name, "tariff": tariff}})
    eventually(lambda: roles(allotd, "aliased") or roles(allotd, "wrong"))
    assert roles(allotd, "aliased") == {"ann": "member"}
