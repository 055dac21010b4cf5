"""A ledger stored by each released version opens whole. tests/data/formats has dumps, and the answers that
the version which made them gave. Neither is ever edited."""
import json
import time

import pytest

from rig import BUILD, ROOT, Job, Slurm, eventually
from rig.formats import differences
from rig.inboxes import webhook_server
from rig.postgres import program
from rig.process import run

FORMATS = ROOT / "tests" / "data" / "formats"
# The answers that a later version changed on purpose, as the changelog says.
FIXED = {
    # 10 GPU hours were transferred on 2027-01-02. 1.0.0 took them from earlier days too.
    "001": {f"/v1/pools?on={on} items 3 {field}": amount for on in ("2026-07-01", "2027-01-01")
            for field, amount in (("granted", "90"), ("remaining", "86"), ("available", "86"))},
}


def comparable(name, target, reply):
    """Since 2.0, a statement's lines come in date order, which changes the balance after each. And an
    account's journal also lists the corrections that took runs from it: here, entries 8 and 13."""
    if not name.startswith("001"):
        return reply
    if "lines" in reply:
        lines = sorted(reply["lines"], key=lambda line: (line["kind"], str(line["day"]), str(line["user"])))
        return {**reply, "lines": [{**line, "balance": None} for line in lines]}
    added = {"/v1/entries?account=physics": (8, 13), "/v1/entries?account=chemistry": (13,)}.get(target)
    if added:
        return {**reply, "items": [entry for entry in reply["items"] if entry["id"] not in added]}
    return reply


def open_dump(daemon, name):
    run(program("psql"), "--quiet", "--set=ON_ERROR_STOP=1", "--file", FORMATS / f"{name}.sql",
        daemon.postgres.url(daemon.database))
    daemon.start()
    token = run(BUILD / "daemon" / "allotd", "--config", daemon.config, "--new-admin-token")
    daemon.admin_token = token.strip()


@pytest.mark.parametrize("name", [dump.stem for dump in sorted(FORMATS.glob("*.sql"))])
def test_a_stored_ledger_opens_whole(start_allotd, name):
    kept = json.loads((FORMATS / f"{name}.json").read_text())
    daemon = start_allotd(start=False, timezone=None, clusters=kept["clusters"], **kept.get("settings", {}))
    open_dump(daemon, name)
    changed = {path: now for target, answer in kept["answers"].items()
               for path, now in differences(comparable(name, target, daemon.get(target)),
                                            comparable(name, target, answer), target)}
    assert changed == FIXED.get(name, {})
    assert daemon.cli("audit", "--json").json()["differences"] == []
    assert daemon.upload(Job(**kept["known_job"]))["duplicates"] == 1


def test_a_ledger_that_was_polling_and_enforcing_goes_on(start_allotd, scratch, tmp_path):
    """1.0.0 made this dump while a job ran, two stops were in force and its webhook was away."""
    kept = json.loads((FORMATS / "001-live.json").read_text())
    with Slurm(scratch / "upgraded") as slurm, webhook_server() as hook:
        def limits():
            rows = slurm.sacctmgr("list", "association", "format=account,user,grpjobs,grptres").splitlines()
            return sorted(row for row in rows if not row.endswith("||"))

        slurm.load(Job(**job) for job in kept["finished_jobs"])
        for account, limit in kept["limits"].items():
            slurm.sacctmgr("modify", "account", account, "set", limit)
        # While allotd was down, the running job ended before the dump's cursor, and a new one ran.
        slurm.load([Job(**kept["running_job"], hours=2), Job("biology", cpus=1, end=int(time.time()) - 5)])
        (tmp_path / "secret").write_text("a secret of some length")
        alerts = f"[alerts]\nwebhook_url = {hook.url}\nwebhook_secret_file = {tmp_path}/secret\n"
        daemon = start_allotd(start=False, slurm=slurm, clusters={"rig": {"enforce": "on"}}, more=alerts)
        open_dump(daemon, "001-live")

        eventually(lambda: daemon.pool("biology")["used"] == str(100 + 8 * 2 + 1))
        eventually(lambda: daemon.pool("biology")["reserved"] == "0")
        assert (daemon.pool("physics")["used"], daemon.pool("chemistry", "gpu")["used"]) == ("120", "12")
        assert limits() == ["chemistry|||gres/gpu=0", "physics||0|"]

        old_alerts = {event["uid"] for event in kept["answers"]["/v1/events?kind=threshold"]["items"]}
        eventually(lambda: old_alerts <= {json.loads(body)["uid"] for _, body in hook.taken})
        daemon.grant("physics", 1000)
        daemon.grant("chemistry", 1000, "gpu")
        eventually(lambda: limits() == ["physics||5|"])
        assert {event["uid"] for event in daemon.items("/v1/events", kind="threshold")} == old_alerts
        daemon.cli("audit")
        daemon.stop()
