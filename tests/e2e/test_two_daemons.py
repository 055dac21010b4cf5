"""Two allotd on one database give the same answers, and each sees the other's writes at once."""
from rig import Job

POOL = "/v1/accounts/physics/pools/cpu"
READS = (POOL, "/v1/pools", "/v1/users/ada/pools", "/v1/usage?group_by=user,month", "/v1/runs", "/v1/report",
         "/v1/grants", "/v1/entries")


def charge(daemon, amount, **options):
    return daemon.post(POOL + "/charges", {"amount": amount, "reason": "x"}, **options)


def test_whichever_takes_a_write_both_show_it_in_their_next_answer(start_allotd):
    first = start_allotd()
    daemons = first, start_allotd(beside=first)
    first.put("/v1/accounts/physics/members/ada", {"role": "member"})
    writes = (
        (lambda daemon, job: daemon.grant("physics", 100), 100),
        (lambda daemon, job: daemon.upload(Job(id=job, cpus=8)), -8),
        (lambda daemon, job: charge(daemon, 3), -3),
        (lambda daemon, job: charge(daemon, 50, dry_run=True), 0),
        (lambda daemon, job: daemon.cli("refund", job, "--cluster=rig", "--share=0.5", "--reason=x"), 4),
    )
    remaining = 0
    for job in (1, 2):
        for turn, (write, change) in enumerate(writes, job):
            write(daemons[turn % 2], job)
            remaining += change
            for path in READS:
                assert daemons[0].get(path) == daemons[1].get(path), path
            for daemon in daemons:
                [effect] = charge(daemon, 1, dry_run=True)["effects"]
                assert daemon.get(POOL)["remaining"] == effect["before"]["remaining"] == str(remaining)


def test_a_cursor_of_one_goes_on_at_the_other(start_allotd):
    first = start_allotd()
    first.upload(Job(id=1), Job(id=2))
    cursor = first.get("/v1/runs", limit=1)["next"]
    assert [run["job"] for run in start_allotd(beside=first).items("/v1/runs", cursor=cursor)] == ["1"]
