"""Runs that wait: held ones, and ones that came back changed."""
import pytest

from rig import Job, eventually
from test_imports import RUNS, counts, local_text, used

TARIFF = """\
resource gpu "GPU hours"
let rate = {"h100": 2}
charge gpu = gpu_sum(rate) * hours when partition == "gpu"
"""


def gpu_job(kind="h100", count=1, **facts):
    return Job(partition="gpu", gpus={kind: count}, **facts)


@pytest.fixture
def daemon(start_allotd):
    return start_allotd(tariff=TARIFF)


def waiting(daemon):
    return {group["hold"]: group["runs"] for group in daemon.items("/v1/held", limit=1)}


def test_mending_the_tariff_charges_held_runs(daemon):
    summary = daemon.upload(gpu_job(), gpu_job("b200"), gpu_job("b200"), Job(partition="odd"))
    assert counts(summary) == {"charged": 1, "held": 3}
    assert waiting(daemon) == {"unknown_gpu": 2, "no_rule": 1}
    assert daemon.pool("physics", "gpu")["held_runs"] == 3
    assert "2 runs on rig (unknown_gpu)" in daemon.cli("held").stdout
    daemon.clusters["rig"]["tariff"] = TARIFF.replace("2}", '2, "b200": 5}')
    daemon.reload()
    eventually(lambda: waiting(daemon) == {"no_rule": 1})
    assert used(daemon) == {"physics/gpu": 12}
    assert daemon.pool("physics", "gpu")["held_runs"] == 1


def test_later_runs_in_the_record_of_a_resized_job_are_held(allotd, start_allotd):
    def record(submit, end, cpus, state):
        return Job(id=7, start=1_800_000_000 - 999 * 3600, submit=1_800_000_000 + (submit - 999) * 3600,
                   end=1_800_000_000 + (end - 999) * 3600, cpus=cpus, state=state)

    before, shrunk = record(0, 1, 80, "RESIZING"), record(1, 2, 40, "REQUEUED")
    second, third = record(1, 5, 80, "REQUEUED"), record(1, 9, 80, "COMPLETED")
    assert counts(allotd.upload(before, shrunk)) == {"charged": 2}
    assert counts(allotd.upload(second)) == {"held": 1}
    allotd.cli("accept", "--hold", "includes_waits", "--reason", "It did not wait long")
    assert counts(allotd.upload(shrunk, second, third, third)) == {"duplicates": 3, "held": 1}
    assert (used(allotd), waiting(allotd)) == ({"physics/cpu": 80 + 40 + 3 * 80}, {"includes_waits": 1})
    allotd.cli("accept", "--hold", "includes_waits", "--reason", "It did not wait long")
    assert used(allotd) == {"physics/cpu": 80 + 40 + 7 * 80} and allotd.items("/v1/changed") == []
    allotd.cli("audit")

    latecomer = start_allotd()
    assert counts(latecomer.upload(before, second)) == {"charged": 1, "held": 1}
    assert counts(latecomer.upload(second, third)) == {"duplicates": 2}


def test_a_run_far_past_its_limit_waits_for_an_admin(allotd):
    runaway = Job(cpus=64, hours=200 * 24, limit_hours=1, state="CANCELLED")
    assert counts(allotd.upload(runaway, Job(hours=2.5, limit_hours=1))) == {"charged": 1, "held": 1}
    assert counts(allotd.upload(runaway)) == {"duplicates": 1}
    assert (used(allotd), waiting(allotd)) == ({"physics/cpu": 2.5}, {"past_limit": 1})
    allotd.cli("audit")
    allotd.cli("accept", runaway.label, "--reason", "It did run that long")
    assert counts(allotd.upload(runaway)) == {"duplicates": 1}
    assert (used(allotd), waiting(allotd)) == ({"physics/cpu": 307_202.5}, {})
    allotd.cli("audit")


def test_mending_the_record_charges_a_held_run(daemon):
    assert counts(daemon.upload(gpu_job(id=1, account=""))) == {"held": 1}
    assert counts(daemon.upload(gpu_job(id=1, account=""))) == {"duplicates": 1}
    assert counts(daemon.upload(gpu_job(id=1))) == {"charged": 1}
    assert (used(daemon), waiting(daemon)) == ({"physics/gpu": 2}, {})


def test_a_held_run_is_dismissed_with_a_reason_and_can_be_taken_back(daemon):
    job = gpu_job("b200", id=4)
    daemon.upload(job)
    assert "b200" in daemon.cli("accept", 4, "--reason", "try", status=1).stderr
    assert "reason" in daemon.cli("dismiss", 4, status=2).stderr
    daemon.cli("dismiss", 4, "--reason", "a test node")
    assert [(entry["kind"], entry["reason"]) for entry in daemon.items("/v1/entries", kind="dismiss")] == [
        ("dismiss", "a test node")]
    daemon.clusters["rig"]["tariff"] = TARIFF.replace("2}", '2, "b200": 5}')
    assert counts(daemon.restart().upload(job)) == {"duplicates": 1}
    assert (used(daemon), waiting(daemon)) == ({}, {})
    daemon.cli("accept", 4, "--reason", "it was real")
    assert used(daemon) == {"physics/gpu": 5}


def test_twins_wait_for_an_admin_whatever_the_tariff(allotd):
    jobs = [Job(id=1, cpus=2), Job(id=2, cpus=3)]
    allotd.upload(*jobs)
    allotd.post(RUNS, local_text(jobs), timezone="Europe/Paris")
    allotd.clusters["rig"]["tariff"] = 'resource su "units"\ncharge su = cpus * hours\n'
    allotd.reload()
    eventually(lambda: used(allotd) == {"physics/su": 5})
    assert "several runs" in allotd.cli("accept", 1, "--reason", "real", status=2).stderr
    twin, = allotd.items("/v1/runs", job=1, held=True)
    allotd.cli("accept", twin["id"], "--reason", "real")
    assert allotd.cli("dismiss", "--hold", "twin", "--reason", "wrong zone", "--json").json()["runs"] == 1
    assert (used(allotd), waiting(allotd)) == ({"physics/su": 7}, {})


def test_a_changed_run_moves_nothing_until_it_is_accepted(daemon):
    daemon.upload(gpu_job(id=1), gpu_job(id=2), gpu_job(id=3))
    later = [gpu_job(id=1, count=4), gpu_job(id=2, account="chem"), gpu_job(id=3, state="REQUEUED", cpus=9)]
    for _ in range(2):
        assert counts(daemon.upload(*later)) == {"changed": 2, "duplicates": 1}
    assert (used(daemon), waiting(daemon)) == ({"physics/gpu": 6}, {"changed": 2})
    first, second = daemon.items("/v1/changed", limit=1)
    assert (first["stored"]["charges"], first["incoming"]["charges"]) == (
        [{"resource": "gpu", "amount": "2"}], [{"resource": "gpu", "amount": "8"}])
    assert (second["stored"]["account"], second["incoming"]["account"]) == ("physics", "chem")
    assert "8.00 gpu to physics" in daemon.cli("changed").stdout
    daemon.cli("accept", "--hold", "changed", "--reason", "corrected", "--dry-run")
    assert used(daemon) == {"physics/gpu": 6}
    daemon.cli("accept", "--hold", "changed", "--reason", "corrected")
    assert (used(daemon), waiting(daemon)) == ({"physics/gpu": 10, "chem/gpu": 2}, {})
    assert counts(daemon.upload(*later)) == {"duplicates": 3}


def test_a_change_is_withdrawn_when_the_first_facts_come_back(allotd):
    first, changed = Job(id=1, cpus=4), Job(id=1, cpus=400, gpus=2)
    allotd.upload(first)
    assert counts(allotd.upload(changed)) == {"changed": 1}
    no_gpus = f"JobID|Account|Submit|Start|End|NCPUS\n1|physics|{first.submit}|{first.start}|{first.end}|4\n"
    assert (counts(allotd.post(RUNS, no_gpus)), waiting(allotd)) == ({"duplicates": 1}, {"changed": 1})
    allotd.upload(first, dry_run=True)
    assert waiting(allotd) == {"changed": 1}
    assert (counts(allotd.upload(first)), allotd.items("/v1/changed")) == ({"duplicates": 1}, [])
    assert (counts(allotd.upload(changed, first)), waiting(allotd)) == ({"duplicates": 2}, {})
    assert counts(allotd.upload(first, changed)) == {"duplicates": 1, "changed": 1}
    assert (used(allotd), waiting(allotd)) == ({"physics/cpu": 4}, {"changed": 1})


def test_a_dismissed_change_is_not_listed_again_but_a_new_one_is(daemon):
    daemon.upload(gpu_job(id=1), gpu_job(id=1, count=2))
    daemon.cli("dismiss", 1, "--reason", "the first is right")
    assert counts(daemon.upload(gpu_job(id=1, count=2))) == {"duplicates": 1}
    assert counts(daemon.upload(gpu_job(id=1, count=3))) == {"changed": 1}
    assert (used(daemon), waiting(daemon)) == ({"physics/gpu": 2}, {"changed": 1})


def test_a_files_rounding_is_no_change(start_allotd):
    daemon = start_allotd(tariff='resource mem "GiB hours"\ncharge mem = mem_gib * hours\n')
    exact = local_text([Job()]).replace("node=1", "mem=4000M")
    daemon.post(RUNS, exact)
    assert counts(daemon.post(RUNS, exact.replace("4000M", "3.91G"))) == {"duplicates": 1}
    assert counts(daemon.post(RUNS, exact.replace("4000M", "4.50G"))) == {"changed": 1}
