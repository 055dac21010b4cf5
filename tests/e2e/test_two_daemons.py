"""Two allotd on one database give the same answers, and each sees the other's writes at once."""
import random
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta, timezone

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


def test_the_effects_of_writes_at_once_follow_one_from_another(start_allotd):
    first = start_allotd()
    daemons = first, first, first, start_allotd(beside=first)
    first.grant("physics", 1000)
    with ThreadPoolExecutor(8) as pool:
        replies = list(pool.map(lambda turn: charge(daemons[turn % 4], 1), range(200)))
    steps = sorted(tuple(int(reply["effects"][0][side]["used"]) for side in ("before", "after"))
                   for reply in replies)
    assert steps == [(used, used + 1) for used in range(200)]
    assert [daemon.get(POOL)["used"] for daemon in daemons] == ["200"] * 4


def some_day(chance):
    """Recent, to come, or long enough ago to stand in a monthly sum; often a month's first."""
    day = datetime.now(timezone.utc).date() - timedelta(chance.choice((0, 1, -9, 20, 100, 200)))
    return day.replace(day=1) if chance.random() < 0.4 else day


def some_terms(chance):
    starts, after = sorted((some_day(chance), some_day(chance)))
    ends = max(starts, after + timedelta(chance.choice((-1, -1, 400))))
    slices = chance.choice((None, None, {"every": "month", "carry": 1}))
    return {"amount": chance.randint(1, 60), "starts": str(starts), "ends": str(ends), "slices": slices,
            "carry_debt": chance.random() < 0.3, "reason": "x"}


def some_write(chance, daemon, account):
    pool = f"/v1/accounts/{account}/pools/{chance.choice(('cpu', 'cpu', 'gpu'))}"
    grants = daemon.items("/v1/grants", account=account)
    kind = chance.choice(["charge"] * 5 + ["grant", "member"] + ["amend", "revoke"] * bool(grants))
    if kind == "charge":
        return daemon.post(pool + "/charges",
                           {"amount": chance.randint(1, 9), "on": str(some_day(chance)), "reason": "x"})
    if kind == "member":
        return daemon.put(f"/v1/accounts/{account}/members/ada", {"role": "member"})
    if kind == "grant":
        return daemon.post(pool + "/grants", some_terms(chance))
    grant = chance.choice(grants)
    if kind == "revoke":
        return daemon.post(f"/v1/grants/{grant['id']}/revoke", {"reason": "x"})
    return daemon.patch(f"/v1/grants/{grant['id']}", some_terms(chance),
                        headers={"If-Match": f'"{grant["revision"]}"'})


def test_what_a_writer_works_out_in_memory_is_what_the_other_reads(start_allotd):
    writer = start_allotd()
    reader, chance = start_allotd(beside=writer), random.Random(1)
    for account in ("a", "b", "c", "d", "e", "f"):
        writer.grant(account, 30, starts=str(some_day(chance)))
        for _ in range(40):
            effects = some_write(chance, writer, account)["effects"]
            pools = {pool["resource"]: pool for pool in reader.items("/v1/pools", account=account)}
            assert writer.items("/v1/pools", account=account) == list(pools.values())
            assert all(effect["after"].items() <= pools[effect["resource"]].items() for effect in effects)
            assert writer.get("/v1/report", days=3000) == reader.get("/v1/report", days=3000)


def test_a_write_that_empties_a_pool_long_ago_finds_the_day(allotd):
    grant = allotd.grant("physics", 100, starts="2025-01-01")
    for on in ("2025-03-10", "2025-03-20"):
        allotd.post(POOL + "/charges", {"amount": 30, "on": on, "reason": "x"})
    allotd.upload(Job())  # so that the next write reads those days as one sum
    charge(allotd, 1)
    allotd.patch(f"/v1/grants/{grant['id']}", {"amount": 50, "reason": "x"}, headers={"If-Match": '"1"'})
    assert allotd.pool("physics")["runs_out_on"] == "2025-03-20"


def test_a_cursor_of_one_goes_on_at_the_other(start_allotd):
    first = start_allotd()
    first.upload(Job(id=1), Job(id=2))
    cursor = first.get("/v1/runs", limit=1)["next"]
    assert [run["job"] for run in start_allotd(beside=first).items("/v1/runs", cursor=cursor)] == ["1"]
