"""allot-slurm by itself: what it refuses. See test_slurm_sources.py for what it does."""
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
    request = {"protocol": 2, "operation": operation, "cluster": site.name, **request}
    done = subprocess.run([HELPER], input=json.dumps(request), env=site.env, capture_output=True, text=True)
    rows = [[None if field == r"\N" else field for field in line.split("\t")]
            for line in done.stdout.splitlines()]
    assert done.returncode == (rows[-1][0] == "error"), done.stderr
    return rows


def test_the_helper_refuses_a_change_of_everything_and_a_program_that_is_not_slurms(site):
    site.add_account("spared", users=["alan"])
    for wrong in ({"ids": []}, {"ids": None}, {"ids": [1], "name": "gres/ve"}, {"ids": [1], "value": "0"}):
        assert ask(site, "set_limits", **{"name": "GrpJobs", "value": 0, **wrong})[0][1] == "bad_request"
    assert set(site.sacctmgr("list", "associations", "format=grpjobs,grptres").split()) == {"|"}
    for words in ([], ["true"], ["/usr/bin/sacct"], [1]):
        assert ask(site, "command", words=words)[0][1] == "bad_request"
    assert ask(site, "names", uids=[0, 4_000_000], with_groups=True)[:2] == [["user", "0", "root"],
                                                                             ["member", "root"]]
    assert ask(site, "names", uids=[4_000_000]) == [["user", "4000000", None], ["end", "1"]]
