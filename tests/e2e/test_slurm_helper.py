"""allot-slurm by itself: what it lists and changes in a slurmdbd."""
import copy
import itertools
import json
import subprocess

import pytest

from rig import BUILD, Slurm

HELPER = BUILD / "daemon" / "slurm" / "allot-slurm"
_numbers = itertools.count(1)


@pytest.fixture(scope="module")
def accounting(scratch, start_module_allotd):
    with Slurm(scratch / "helper", controller=False) as slurm:
        yield slurm


@pytest.fixture
def site(accounting):
    return new_cluster(accounting)


def new_cluster(accounting):
    cluster = copy.copy(accounting)
    cluster.name = f"site{next(_numbers)}"
    accounting.sacctmgr("add", "cluster", cluster.name)
    cluster.sacctmgr = lambda *words: accounting.sacctmgr(*words, f"cluster={cluster.name}")
    return cluster


def ask(site, operation, **request):
    """allot-slurm's rows, the last one included."""
    request = {"protocol": 1, "operation": operation, "cluster": site.name, **request}
    done = subprocess.run([HELPER], input=json.dumps(request), env=site.env, capture_output=True, text=True)
    rows = [[None if field == r"\N" else field for field in line.split("\t")]
            for line in done.stdout.splitlines()]
    assert done.returncode == (rows[-1][0] == "error"), done.stderr
    return rows


def associations(site, **request):
    return {(row[1], row[2]): row[4:11] for row in ask(site, "associations", **request)
            if row[0] == "association"}


def test_the_helper_lists_associations_and_sets_a_default_account(accounting, site):
    accounting.sacctmgr("add", "qos", "long")
    site.sacctmgr("add", "account", "faculty", "qos=normal,long", "defaultqos=long", "priority=9")
    site.add_account("lab", users=["grace"], parent="faculty")
    site.add_account("club", users=["grace"])
    site.add_account("closed", users=[])
    accounting.sacctmgr("add", "coordinator", "account=lab", "names=grace")
    found = associations(site, with_users=True, with_qos=True)
    assert found["lab", None] == ["faculty", "0", "normal,long", "long", "-1", "9", ""]
    assert (found["lab", "grace"][:2], found["club", "grace"][:3]) == ([None, "1"], [None, "0", "normal"])
    assert ["coordinator", "lab", "grace"] in ask(site, "associations", with_users=True)
    assert associations(site)["faculty", None] == ["root", "0", None, None, "-1", "9", ""]
    assert [user for _, user in associations(site) if user] == []

    for _ in range(2):
        assert ask(site, "set_default", user="grace", account="club") == [["end", "0"]]
    assert ask(site, "set_default", user="grace", account="closed")[0][1] == "no_association"
    found = associations(site, with_users=True)
    assert (found["lab", "grace"][1], found["club", "grace"][1]) == ("0", "1")
    assert ask(site, "names", uids=[0, 4_000_000]) == [["user", "0", "root"], ["user", "4000000", None],
                                                       ["end", "2"]]


def test_the_helper_sets_and_clears_only_the_limits_it_is_told(site):
    def limits():
        return {key: row[4:] for key, row in associations(site, with_users=True).items()
                if row[4:] != ["-1", "-1", ""]}

    for account in ("stopped", "spared"):
        site.add_account(account, users=["alan"])
    for wrong, code in (([], "bad_request"), ([""], "bad_request"), (None, "bad_request"),
                        (["stopped", "none"], "no_association")):
        assert ask(site, "set_limits", accounts=wrong, grp_jobs=0)[0][:2] == ["error", code]
    assert "gres/ve" in ask(site, "set_limits", accounts=["stopped"], grp_tres={"gres/ve": 0})[0][2]
    assert limits() == {}
    for _ in range(2):
        assert ask(site, "set_limits", accounts=["stopped"], grp_jobs=0, priority=3,
                   grp_tres={"cpu": 0, "node": 5}) == [["end", "0"]]
    assert ask(site, "set_limits", accounts=["spared"], user="alan", grp_jobs=0) == [["end", "0"]]
    assert limits() == {("stopped", None): ["0", "3", "cpu=0,node=5"],
                        ("spared", "alan"): ["0", "-1", ""]}
    assert ask(site, "set_limits", accounts=["stopped"], grp_jobs=-1, priority=-1,
               grp_tres={"cpu": -1}) == [["end", "0"]]
    assert limits()["stopped", None] == ["-1", "-1", "node=5"]
