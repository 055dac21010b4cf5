"""A ledger stored by each released version opens whole. tests/data/formats has, for each schema version,
a dump and the answers that its own version gave. Neither is ever edited."""
import json

import pytest

from rig import BUILD, ROOT, Job
from rig.postgres import program
from rig.process import run

FORMATS = ROOT / "tests" / "data" / "formats"


def has_all_of(now, then):
    """Later versions may say more, but nothing else."""
    if isinstance(then, dict):
        return isinstance(now, dict) and all(key in now and has_all_of(now[key], then[key]) for key in then)
    if isinstance(then, list):
        return isinstance(now, list) and len(now) == len(then) and all(map(has_all_of, now, then))
    return now == then


@pytest.mark.parametrize("version", [dump.stem for dump in sorted(FORMATS.glob("*.sql"))])
def test_a_stored_ledger_opens_whole(start_allotd, postgres, version):
    kept = json.loads((FORMATS / f"{version}.json").read_text())
    daemon = start_allotd(start=False, timezone=None, clusters=kept["clusters"])
    run(program("psql"), "--quiet", "--set=ON_ERROR_STOP=1", "--file", FORMATS / f"{version}.sql",
        postgres.url(daemon.database))
    daemon.start()
    token = run(BUILD / "daemon" / "allotd", "--config", daemon.config, "--new-admin-token")
    daemon.admin_token = token.strip()
    for target, answer in kept["answers"].items():
        assert has_all_of(daemon.get(target), answer), target
    assert daemon.cli("audit", "--json").json()["differences"] == []
    assert daemon.upload(Job(**kept["known_job"]))["duplicates"] == 1
