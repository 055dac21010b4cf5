"""Refunds and moves."""
import contextlib
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import psycopg2
import pytest

from rig import BUILD, Job, eventually

TARIFF = 'resource cpu "hours"\ncharge cpu = cpus * hours when partition != "odd"\n'


@pytest.fixture
def ledger(start_allotd):
    """Whatever a test does, the audit is clean afterwards."""
    daemon = start_allotd(tariff=TARIFF, clusters={"rig": {}, "other": {}})
    for account in ("physics", "chemistry", "biology"):
        daemon.grant(account, 1000)
    yield daemon
    assert daemon.post("/v1/audits")["differences"] == []


def used(ledger, *accounts, **options):
    figures = [ledger.pool(account, **options)["used"] for account in accounts or ["physics"]]
    return figures if accounts else figures[0]


def refund(ledger, share="1", status=None, **conditions):
    return ledger.post("/v1/refunds", {"filter": conditions, "share": share, "reason": "outage"},
                       status=status)


def move(ledger, to, status=None, **conditions):
    return ledger.post("/v1/moves", {"filter": conditions, "to_account": to, "reason": "wrong account"},
                       status=status)


def codes(reply):
    return [notice["code"] for notice in reply["notices"]]


def undo(ledger, reply, **options):
    return ledger.post(f"/v1/entries/{reply['entry']}/undo", {"reason": "mistake"}, **options)


def test_a_share_is_refunded_on_the_days_of_the_run(ledger):
    ledger.upload(Job(cpus=10, start="2026-03-01T18:00", end="2026-03-02T02:00"), Job(end="2026-05-01T12:00"))
    run = ledger.items("/v1/runs", to="2026-04-01")[0]["id"]
    body = {"run": run, "share": "0.25", "reason": "slow disks"}
    preview = ledger.post("/v1/refunds", body, dry_run=True)
    assert (preview["effects"][0]["after"]["used"], used(ledger)) == ("61", "81")
    reply = ledger.post("/v1/refunds", body)
    assert (reply["runs"], reply["totals"]) == (1, [{"resource": "cpu", "amount": "20"}])
    assert (used(ledger, on="2026-03-01"), used(ledger)) == ("45", "61")


def test_an_outage_refunds_what_ran_in_it_and_nothing_else(ledger):
    ledger.upload(Job(cpus=1, start="2026-03-03T07:00", end="2026-03-03T08:00"),  # ended as it began
                  Job(cpus=2, start="2026-03-03T07:30", end="2026-03-03T08:30"),
                  Job(cpus=4, start="2026-03-01T00:00", end="2026-03-05T04:00"),
                  Job(cpus=8, start="2026-03-03T10:00", end="2026-03-03T11:00"),  # began as it ended
                  Job(cpus=16, start="2026-03-03T08:30", partition="long"))
    ledger.upload(Job(cpus=32, start="2026-03-03T08:30"), cluster="other")
    ledger.sql("insert into open_runs (cluster, job, key_time, digest, user_id, partition, start_at, "
               "seconds, count, resources, amounts) "
               "select id, 9, 9, 0, 0, 'shared', 9, 60, 1, '{}', '{}' from clusters")
    done = ledger.cli("refund", "--cluster=rig", "--partition=shared", "--running-from=2026-03-03 03:00",
                      "--running-to=2026-03-03T10:00:00Z", "--reason=outage", env={"TZ": "America/Montreal"})
    assert "Refunded 402 cpu for 2 runs" in done.stdout
    assert "still running, with no charge yet: 1" in done.stderr
    assert used(ledger) == "57"


def test_overlapping_refunds_stop_at_the_charge_and_are_undone_in_any_order(ledger):
    ledger.upload(Job(cpus=100))
    first, second, third = (refund(ledger, share, account="physics") for share in ("0.6", "0.7", "0.1"))
    assert (second["totals"][0]["amount"], third["totals"], used(ledger)) == ("40", [], "0")
    for reply, left in ((first, "20"), (third, "30"), (second, "100")):
        undo(ledger, reply)
        assert used(ledger) == left
    assert undo(ledger, first, status=409)["code"] == "already_undone"


def test_concurrent_refunds_add_up_to_no_more_than_the_charge(ledger):
    ledger.upload(Job(cpus=100))
    with ThreadPoolExecutor(2) as threads:
        replies = list(threads.map(lambda _: refund(ledger, "0.3", user="ada"), range(6)))
    assert sorted(int(item["amount"]) for reply in replies for item in reply["totals"]) == [10, 30, 30, 30]


def test_a_repeated_key_refunds_once(ledger):
    ledger.upload(Job(cpus=100))
    body = {"filter": {"state": "completed"}, "share": "0.1", "reason": "slow"}
    first, second = (ledger.post("/v1/refunds", body, headers={"Idempotency-Key": "k"}) for _ in range(2))
    assert (first, used(ledger)) == (second, "90")


def test_a_refund_of_many_pages_is_all_or_nothing(ledger):
    ledger.upload(*(Job(end="2026-03-01T12:00") for _ in range(10_000)),
                  Job(end="2026-03-02T12:00", name="last"))
    ledger.sql("alter table runs add constraint stumble check (name <> 'last' or refund_share is null)")
    refund(ledger, cluster="rig", status=500)
    assert used(ledger) == "10001"
    ledger.sql("alter table runs drop constraint stumble")
    assert (refund(ledger, cluster="rig")["runs"], used(ledger)) == (10_001, "0")


def test_the_id_of_an_array_or_a_heterogeneous_job_means_all_its_parts(ledger):
    ledger.upload(Job(id=71, task=(70, 0), cpus=1), Job(id=72, task=(70, 4194303), cpus=2),
                  Job(id=70, task=(70, 9), cpus=4), Job(id=73, task=(71, 0), cpus=100),
                  Job(id=68, task=(69, 4194303), cpus=100))
    header = "JobID|Account|User|Partition|State|Submit|Start|End|AllocTRES\n"
    part = "80+{}|physics|ada|shared|COMPLETED|1772360001|1772360002|1772363602|cpu=8\n"
    ledger.post("/v1/clusters/rig/runs", header + part.format(0) + part.format(1))
    one = ledger.items("/v1/runs", job="70_9")[0]["id"]
    assert ledger.post("/v1/refunds", {"run": one, "reason": "x"}, dry_run=True)["runs"] == 1
    assert refund(ledger, "0.5", cluster="rig", job="70_9")["totals"][0]["amount"] == "2"
    whole = refund(ledger, cluster="rig", job="70[]")
    assert {job["job"] for job in whole["jobs"]} == {"70_0", "70_4194303", "70_9"}
    assert (whole["totals"][0]["amount"], codes(whole)) == ("5", ["refunded_before"])
    ledger.post("/v1/accounts/biology/close", {"reason": "over"})
    done = ledger.cli("move", "biology", 80, "--cluster=rig", "--reason=wrong account")
    assert "Moved 16 cpu for 2 runs" in done.stdout and "80+1" in done.stdout
    assert "biology is closed" in done.stderr


def test_a_blank_never_widens_a_filter_or_names_an_account(ledger):
    ledger.upload(Job(cpus=10))
    for blank in ("", " ", "\t", "\u00a0", "\u3000\u200b", None):
        for name in ("job", "partition", "account", "user", "state", "from", "to", "running_from"):
            refund(ledger, status=400, cluster="rig", **{name: blank})
        move(ledger, blank, status=400, cluster="rig")
        if blank:
            ledger.post(f"/v1/accounts/{quote(blank)}/pools/cpu/grants",
                        {"amount": 1, "starts": "2026-01-01", "ends": None, "reason": "x"}, status=400)
    for words in ([], [""], [" "], ["--user", ""]):
        assert ledger.cli("refund", *words, "--cluster=rig", "--reason=x", status=None).returncode
    assert (used(ledger), len(ledger.items("/v1/accounts"))) == ("10", 3)
    assert "runs of any age" in ledger.cli("refund", "--all", "--cluster=rig", "--reason=x").stderr


def test_yes_at_a_terminal_does_only_what_the_question_was_about(ledger):
    ledger.upload(Job(cpus=10))
    keyboard, terminal = os.openpty()
    env = {"ALLOT_URL": ledger.url, "ALLOT_TOKEN": ledger.admin_token}
    with subprocess.Popen([BUILD / "cli/allot", "refund", "--user=ada", "--reason=x"], env=env, text=True,
                          stdin=terminal, stderr=subprocess.PIPE) as command:
        question = command.stderr.readline()
        ledger.upload(Job(cpus=5))
        os.write(keyboard, b"y\n")
        assert "1 in all" in question and "changed since the preview" in command.stderr.read()
    os.close(keyboard)
    os.close(terminal)
    assert used(ledger) == "15"


def test_a_held_run_keeps_its_refund_until_it_is_charged(ledger):
    ledger.upload(Job(cpus=10, partition="odd"))
    reply = refund(ledger, "0.5", partition="odd", to="2026-12-31")
    assert (reply["held"], reply["jobs"][0]["held"], codes(reply)) == (1, True, ["held_runs"])
    assert ledger.pool("physics")["held_runs"] == 1
    ledger.clusters["rig"]["tariff"] = TARIFF + "charge cpu = 2 * cpus * hours"
    ledger.restart()
    eventually(lambda: used(ledger) == "10")


def test_a_move_takes_the_refund_along_and_outlasts_the_record_coming_again(ledger):
    job = Job(cpus=10, task=(77, 3))
    ledger.upload(job, Job(user="bo"))
    refund(ledger, "0.2", cluster="rig", job=str(job.id))
    done = ledger.cli("move", "Chemistry", "77_3", "--cluster=rig", "--reason=wrong account")
    assert "Moved 8 cpu for 1 run to Chemistry" in done.stdout
    assert ledger.upload(job)["duplicates"] == 1
    assert used(ledger, "physics", "chemistry") == ["1", "8"]


def test_moves_are_undone_in_any_order(ledger):
    ledger.upload(Job(cpus=10))
    first, second, third = (move(ledger, to, user="ada") for to in ("chemistry", "biology", "chemistry"))
    for reply, expected in ((third, ["0", "0", "10"]), (first, ["0", "0", "10"]), (second, ["10", "0", "0"])):
        undo(ledger, reply)
        assert used(ledger, "physics", "chemistry", "biology") == expected


def test_moving_a_run_that_has_nobody_to_bill_charges_it(ledger):
    assert ledger.upload(Job("", cpus=10))["held"] == 1
    moved = move(ledger, "biology", user="ada")
    assert (used(ledger, "biology"), ledger.get("/v1/clusters/rig")["held"]) == (["10"], 0)
    told = ledger.get(f"/v1/runs/{ledger.items('/v1/runs')[0]['id']}")
    for explanation in told["explanation"], told["history"][0]["after"]["explanation"]:
        assert (explanation["hold"], explanation["account"]) == (None, None)
        assert [charge["amount"] for charge in explanation["charges"]] == ["10"]
    undo(ledger, moved)
    assert (used(ledger, "biology"), ledger.get("/v1/clusters/rig")["held"]) == (["0"], 1)


def test_the_journal_has_the_reason_and_the_outcome_but_no_name(ledger):
    ledger.upload(Job(cpus=10))
    entry = refund(ledger, "0.5", user="ada")["entry"]
    [(reason, detail)] = ledger.sql("select reason, detail from entries where id = %s", entry)
    assert (reason, detail["share"], detail["totals"][0]["amount"]) == ("outage", "0.5", "5")
    assert "ada" not in str(detail)


def test_a_member_sees_a_runs_history_but_not_the_account_that_it_came_from(ledger):
    ledger.upload(Job("physics", "ada"))
    move(ledger, "biology", user="ada")
    ledger.sql("insert into members select a.id, u.id, 'member' from accounts a, users u "
               "where a.name = 'biology'")
    path = f"/v1/runs/{ledger.items('/v1/runs')[0]['id']}"
    portal = {"token": ledger.token("portal"), "headers": {"Allot-User": "ada"}}
    for caller, source in (({}, "physics"), (portal, None)):
        [step] = ledger.get(path, **caller)["history"]
        assert (step["before"]["account"], step["after"]["account"]) == (source, "biology")
    dearer = 'resource cpu "hours"\ncharge cpu = if(account == "other", 1, 2) * cpus * hours\n'
    ledger.post("/v1/repricings", {"cluster": "rig", "tariff": dearer, "from": "2020-01-01",
                                   "reason": "rates"})
    eventually(lambda: used(ledger, "biology") == ["2"])
    assert ledger.get(path)["history"][1]["before"]["explanation"]["account"] == "physics"
    told = ledger.get(path, **portal)
    assert "physics" not in str(told) and told["explanation"]["charges"][0]["amount"] == "2"


def test_bad_input_names_its_cause_and_changes_nothing(ledger):
    ledger.upload(Job(cpus=10))
    noon = "2026-03-01T12:00:00Z"
    for share, conditions, status, code in (
            ("1", {}, 400, "bad_filter"), ("1", {"cluster": None}, 400, "bad_field"),
            ("0", {"user": "ada"}, 400, "bad_share"), ("50", {"user": "ada"}, 400, "bad_share"),
            ("1", {"job": "12"}, 400, "bad_filter"), ("1", {"cluster": "rig", "job": "x"}, 400, "bad_filter"),
            ("1", {"running_from": noon}, 400, "bad_filter"), ("1", {"running_to": noon}, 400, "bad_filter"),
            ("1", {"running_from": noon, "running_to": noon}, 400, "bad_filter"),
            ("1", {"user": "nobody"}, 404, "unknown_user"), ("1", {"account": "art"}, 404, "unknown_account"),
            ("1", {"cluster": "none"}, 404, "unknown_cluster"), ("1", {"partition": "none"}, 404, "no_runs")):
        assert refund(ledger, share, status, **conditions)["code"] == code
    assert move(ledger, "art", 404, user="ada")["code"] == "unknown_account"
    assert "reason" in ledger.post("/v1/refunds", {"filter": {"user": "ada"}}, status=400)["detail"]
    ledger.post("/v1/refunds", {"run": "nonsense", "reason": "x"}, status=404)
    ledger.post("/v1/refunds", {"filter": {"user": "ada"}, "reason": "x"}, token=ledger.token("reader"),
                status=403)
    assert used(ledger) == "10"


def test_a_move_across_an_opening_balance_pays_no_day_twice_or_never(ledger):
    def opening(account, through):
        ledger.post(f"/v1/accounts/{account}/pools/cpu/opening",
                    {"amount": 10, "through": through, "reason": "cut-over"})

    def outcome(job, to):
        body = {"filter": {"cluster": "rig", "job": job.label}, "to_account": to, "reason": "wrong account"}
        return ledger.request("POST", "/v1/moves", json=body).json().get("code")

    early, across, late = (Job(hours=2, end=f"2026-{end}:00") for end in ("03-01T12", "04-01T01", "04-01T02"))
    others = Job("chemistry", hours=2, end="2026-03-01T12:00")
    ledger.upload(early, across, late, others)
    opening("physics", "2026-03-31")
    assert [outcome(job, "chemistry") for job in (early, across, late)] == [*["crosses_opening"] * 2, None]
    assert outcome(others, "physics") == "crosses_opening"
    assert used(ledger, "physics", "chemistry") == ["11", "4"]
    opening("chemistry", "2026-03-15")
    assert [outcome(job, "chemistry") for job in (early, across)] == [None, "crosses_opening"]
    opening("chemistry", "2026-03-31")
    assert outcome(across, "chemistry") is None
    assert used(ledger, "physics", "chemistry") == ["10", "13"]
    opening("chemistry", "2026-04-01")
    moved = ledger.cli("journal", "--kind=move", "--limit=1", "--json").json()["items"][0]["id"]
    assert ledger.post(f"/v1/entries/{moved}/undo", {"reason": "r"}, status=409)["code"] == "crosses_opening"


def test_new_runs_are_charged_while_a_correction_is_under_way(ledger):
    def waiting(event):
        return ledger.sql("select pid from pg_stat_activity where wait_event = %s and datname = %s",
                          event, ledger.database)

    held = Job(cpus=100, partition="odd")
    ledger.upload(Job(cpus=10), held)
    with ThreadPoolExecutor() as pool:
        with contextlib.closing(psycopg2.connect(ledger.settings["database"])) as blocker:
            blocker.cursor().execute("lock table run_history in share mode")
            refunding = pool.submit(refund, ledger, "0.5", cluster="rig")
            eventually(lambda: waiting("relation"))
            assert ledger.upload(Job(cpus=1))["charged"] == 1 and used(ledger) == "11"
            held.partition = "shared"
            mending = pool.submit(ledger.upload, held)
            eventually(lambda: waiting("advisory"))
        effect, = refunding.result()["effects"]
        assert mending.result()["charged"] == 1
    assert (effect["before"]["used"], effect["after"]["used"], used(ledger)) == ("11", "6", "56")


def test_a_refund_that_waits_for_a_merge_finds_the_merged_runs(allotd):
    allotd.upload(Job("optics"), Job("physics"))

    def waits_for(lock):
        return allotd.sql("select pid from pg_stat_activity where datname = current_database() "
                          "and wait_event = %s", lock)

    with ThreadPoolExecutor() as threads, \
            contextlib.closing(psycopg2.connect(allotd.settings["database"])) as blocker:
        blocker.cursor().execute("select from runs for update")
        threads.submit(allotd.post, "/v1/accounts/optics/merge", {"to_account": "physics", "reason": "one"})
        eventually(lambda: waits_for("transactionid"))
        others = len(waits_for("advisory"))
        refund = threads.submit(allotd.post, "/v1/refunds", {"filter": {"account": "optics"}, "reason": "x"})
        eventually(lambda: len(waits_for("advisory")) > others)
        blocker.rollback()
        assert refund.result()["runs"] == 2
