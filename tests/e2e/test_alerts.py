"""Alerts: when they are raised, who sees them, and their delivery."""
import hmac
import itertools
import json
import socket
import time

import pytest

from rig import Job, day, eventually
from rig.inboxes import mail_server, webhook_server
from rig.jobs import instant
from rig.props import make_certificate

SECRET = "a secret of some length"
QUICK = "[alerts]\ncheck_seconds = 1\n"
_markers = itertools.count(1)


def use(allotd, account, hours, days_ago=0, **options):
    allotd.upload(Job(account, cpus=hours, end=time.time() - days_ago * 86400), **options)


def settled(allotd, **filters):
    """The events, once all that came before has been looked at: a marker's alert shows when."""
    for _ in range(2):
        marker = f"marker{next(_markers)}"
        allotd.grant(marker, 1)
        use(allotd, marker, 1)
        eventually(lambda: allotd.items("/v1/events", account=marker))
    return [event for event in allotd.items("/v1/events", **filters) if "marker" not in event["summary"]]


def percents(events):
    return [(event["account"], event["detail"]["percent"]) for event in events]


def settings_for(mail, hook, folder):
    (folder / "secret").write_text(SECRET + "\n")
    return (f"{QUICK}smtp_url = {mail.url}\nmail_from = allot@example.org\nadmin_mail = ops@example.org\n"
            f"webhook_url = {hook.url}/in\nwebhook_secret_file = {folder}/secret\n")


@pytest.fixture
def inboxes(tmp_path):
    with mail_server() as mail, webhook_server() as hook:
        yield mail, hook, settings_for(mail, hook, tmp_path)


def test_one_crossing_one_alert_with_two_daemons_and_two_clusters(start_allotd):
    options = {"clusters": {"rig": {}, "other": {}}, "more": QUICK + "forecast_days = 0\n"}
    first = start_allotd(**options)
    second = start_allotd(beside=first, **options)
    first.grant("physics", 100)
    use(first, "physics", 79)
    use(second, "physics", 1, cluster="other")
    eventually(lambda: second.items("/v1/events"))
    use(first, "physics", 2)
    first.restart()
    second.kill()
    assert percents(settled(first)) == [("physics", 80)]

    first.grant("physics", 100)
    assert len(settled(first)) == 1
    use(first, "physics", 100)
    told = eventually(lambda: first.items("/v1/events", account="physics")[1:])
    assert percents(told) == [("physics", 90)]
    assert first.items("/v1/events", after=told[0]["id"]) == []
    assert first.sql("select count(*) from outbox") == [(0,)]
    assert "physics has used 90% of its cpu" in first.cli("events", "physics").stdout


def test_a_user_who_is_no_member_is_reported_once(start_allotd, inboxes):
    mail, _, settings = inboxes
    allotd = start_allotd(more=settings)
    sheet = "account,user,role,email\nlab,ada,manager,ada@example.org\n"
    allotd.post("/v1/members/import", sheet, reason="x")
    now = int(time.time())
    allotd.upload(Job("lab", "ada", end=now), Job("no-list", "eve", end=now), Job("lab", "former", end=now),
                  Job("lab", "former", end=now - 30 * 86400), Job("lab", "eve", end=now, hours=240))
    eventually(lambda: allotd.items("/v1/events", kind="non_member"))
    allotd.upload(Job("lab", "eve", end=now))
    event, = settled(allotd, kind="non_member")
    assert (event["account"], event["detail"]) == ("lab", {"user": "eve"})
    allotd.put("/v1/accounts/lab/members/bob", {"role": "member"})
    for user, seen in {"ada": 1, "bob": 0}.items():
        token = allotd.token("user", user, user=user)
        assert len(allotd.items("/v1/events", kind="non_member", token=token)) == seen
    eventually(lambda: {letter["To"] for letter in mail.taken if "not a member" in letter["Subject"]}
               == {"ada@example.org", "ops@example.org"})


def test_history_is_no_news_but_forecasts_and_expiries_are(start_allotd, inboxes):
    _, hook, settings = inboxes
    allotd = start_allotd(more=settings)
    for account in "old", "opened", "fast":
        allotd.grant(account, 100, starts=day(-200), ends=day(165))
    allotd.grant("idle", 100, starts=day(-200), ends=day(28))
    allotd.grant("long-idle", 100, starts=day(-200), ends=day(3))
    use(allotd, "old", 150, days_ago=20)
    use(allotd, "fast", 50)
    allotd.cli("opening", "opened", "cpu", "95", "--through", day(-1), "--reason", "cut-over")
    told = {(event["account"], event["kind"]) for event in settled(allotd)}
    assert told == {("fast", "forecast"), ("idle", "expiring"), ("long-idle", "expiring")}
    eventually(lambda: allotd.sql("select count(*) from outbox") == [(0,)])
    sent = {json.loads(body)["account"] for _, body in hook.taken}
    assert {"fast", "idle"} <= sent and "long-idle" not in sent


def test_a_long_job_is_news_when_it_ends(start_allotd):
    allotd = start_allotd(more=QUICK)
    for account, granted, days_ago in ("spent", 600, 0), ("fast", 2000, 0), ("imported", 600, 9):
        allotd.grant(account, granted, starts=day(-200), ends=day(165))
        allotd.upload(Job(account, hours=40 * 24, limit_hours=2160, end=time.time() - days_ago * 86400))
    told = {(event["account"], event["kind"]) for event in settled(allotd)}
    assert told == {("spent", "threshold"), ("fast", "forecast")}


def test_delivery_is_retried_under_one_id_and_names_stay_text(start_allotd, inboxes):
    mail, hook, settings = inboxes
    mail.refuses = hook.refuses = True
    allotd = start_allotd(more=settings)
    name = "équipe =?UTF-8?B?eA==?= " + "é" * 60
    allotd.grant(name, 10)
    for user, role in ("ada", "manager"), ("bob", "member"):
        allotd.put(f"/v1/accounts/{name.replace('?', '%3F')}/members/{user}", {"role": role})
    allotd.sql("update users set email = name || '@example.org'")
    allotd.sql("update accounts set contact = %s", "The lab <lab@example.org>,\r\nBcc: ADA@example.org")
    allotd.grant("elsewhere", 10)
    use(allotd, name, 10)
    [event] = eventually(lambda: [each for each in allotd.items("/v1/events")
                                  if (each["delivery_error"] or "").count(";") == 2])
    assert event["undelivered"] == 3 and "webhook: it answered 503" in event["delivery_error"]
    [own] = allotd.items("/v1/events", token=allotd.token("user", user="bob"))
    assert (own["id"], own["delivery_error"]) == (event["id"], None)
    assert allotd.items("/v1/events", token=allotd.token("reader", accounts=["else*"])) == []

    allotd.restart()
    mail.refuses = hook.refuses = False
    eventually(lambda: allotd.items("/v1/events")[0]["undelivered"] == 0)
    assert sorted(each.recipients[0].lower() for each in mail.taken) == ["ada@example.org", "lab@example.org"]
    assert {each["Message-ID"] for each in mail.tried} == {f"<{event['uid']}@example.org>"}
    assert mail.taken[0]["Subject"] == f"[allot] {name} has used 100% of its cpu" and not mail.taken[0]["Bcc"]
    assert f"{name} has used 10 of its 10 cpu" in mail.taken[0].get_content()
    [(headers, body)] = hook.taken
    assert {each["Allot-Event"] for each, _ in hook.tried} == {event["uid"]} == {json.loads(body)["uid"]}
    signed = headers["Allot-Timestamp"].encode() + b"." + body
    assert headers["Allot-Signature"] == "sha256=" + hmac.new(SECRET.encode(), signed, "sha256").hexdigest()


def raise_an_alert(allotd):
    allotd.grant("physics", 1)
    allotd.sql("update accounts set contact = 'lab@example.org'")
    use(allotd, "physics", 1)


def wait_for_errors(allotd, cause, count):
    eventually(lambda: [event for event in allotd.items("/v1/events")
                        if (event["delivery_error"] or "").count(cause) == count])


@pytest.mark.parametrize("scheme", ["smtp", "smtps"])
def test_tls_delivers_only_to_a_server_that_proves_itself(start_allotd, tmp_path, scheme):
    certificate = make_certificate(tmp_path, "servers")
    (tmp_path / "trusted").mkdir()
    make_certificate(tmp_path / "trusted", "stranger")
    with mail_server(scheme, tmp_path) as mail, webhook_server(tmp_path) as hook:
        allotd = start_allotd(more=settings_for(mail, hook, tmp_path) + (
            f"smtp_tls = on\nsmtp_user = allot\nsmtp_password_file = {tmp_path}/secret\n"
            f"ca_file = {tmp_path}/trusted/cert.pem\n"))
        raise_an_alert(allotd)
        wait_for_errors(allotd, "SSL certificate problem", 2)
        assert mail.logins == mail.tried == hook.tried == []
        (tmp_path / "trusted/cert.pem").write_text(certificate)
        eventually(lambda: mail.taken and hook.taken)
        assert mail.taken[0].came_by_tls and mail.logins == [["allot", SECRET]]


def test_mail_that_needs_tls_does_not_go_without(start_allotd, inboxes, tmp_path):
    mail, _, settings = inboxes
    allotd = start_allotd(
        more=f"{settings}smtp_tls = on\nsmtp_user = allot\nsmtp_password_file = {tmp_path}/secret\n")
    raise_an_alert(allotd)
    wait_for_errors(allotd, "STARTTLS not supported", 1)
    assert mail.logins == mail.tried == []


def test_only_the_settings_choose_a_proxy(start_allotd, inboxes):
    mail, hook, settings = inboxes
    with webhook_server() as chosen, webhook_server() as other:
        allotd = start_allotd(more=f"{settings}webhook_proxy = {chosen.url}\nwebhook_tls = off\n",
                              env={"all_proxy": other.url, "http_proxy": other.url, "no_proxy": "*"})
        raise_an_alert(allotd)
        eventually(lambda: chosen.taken and mail.taken)
        assert hook.tried == other.tried == []


def test_a_mail_server_that_hangs_holds_up_nothing(start_allotd, inboxes):
    mail, hook, settings = inboxes
    with socket.create_server(("127.0.0.1", 0)) as silent:
        allotd = start_allotd(more=settings.replace(mail.url, f"smtp://127.0.0.1:{silent.getsockname()[1]}"),
                              tariff='resource cpu "hours"\ncharge cpu = hours when partition == "shared"')
        allotd.upload(Job(partition="odd"))
        silent.settimeout(30)
        with silent.accept()[0]:
            allotd.upload(Job(partition="odder"), Job())
            assert allotd.pool("physics")["unfunded"] == "1"
            eventually(lambda: hook.taken)
            [held] = settled(allotd)
            assert (held["kind"], held["cluster"], held["detail"]["hold"]) == ("held_runs", "rig", "no_rule")
            allotd.stop()
    assert "work still in hand" not in allotd.log


def test_the_admins_hear_of_changed_runs(start_allotd, inboxes):
    mail, _, settings = inboxes
    allotd = start_allotd(more=settings)
    allotd.upload(Job(id=1, cpus=4), Job(id=1, cpus=400))
    [told] = eventually(lambda: mail.taken)
    assert told.recipients == ["ops@example.org"] and "records changed" in told["Subject"]
    [event] = settled(allotd)
    assert (event["kind"], event["cluster"], event["detail"]) == ("changed_runs", "rig", {"runs": 1})
    allotd.cli("dismiss", 1, "--reason", "the first is right")
    eventually(lambda: not allotd.sql("select kind from cluster_alerts"))
    allotd.upload(Job(id=1, cpus=40))
    eventually(lambda: len(allotd.items("/v1/events", kind="changed_runs")) == 2)


def test_a_cluster_that_nobody_polls_is_stalled(start_allotd, inboxes):
    mail, _, settings = inboxes
    allotd = start_allotd(more=settings + "stall_seconds = 1\n")
    allotd.sql("insert into clusters (name, slurm_name, source, timezone, complete_through, stall_seconds) "
               "values ('far', 'far', 'slurmdbd', 'UTC', '2026-05-01', 1)")
    [told] = eventually(lambda: mail.taken)
    assert (told["Subject"], told.recipients) == ("[allot] far is not being charged", ["ops@example.org"])
    assert [event["kind"] for event in settled(allotd)] == ["cluster_stalled"]
    allotd.sql("update clusters set complete_through = now()")
    eventually(lambda: allotd.items("/v1/events", kind="cluster_recovered"))


def test_a_pool_waits_for_the_first_backfill(start_allotd):
    allotd = start_allotd(more=QUICK)
    allotd.grant("physics", 1, "gpu")
    allotd.sql("insert into clusters (name, slurm_name, source, timezone, resources) "
               "select 'new', 'new', 'slurmdbd', 'UTC', array[id] from resources where name = 'gpu'")
    assert settled(allotd) == []
    allotd.upload(Job(gpus=1, end=time.time()))
    assert settled(allotd) == []
    allotd.sql("update clusters set complete_through = now()")
    assert percents(eventually(lambda: allotd.items("/v1/events", account="physics"))) == [("physics", 100)]


@pytest.mark.parametrize("line, complaint", [
    ("thresholds = 80, most", "whole percentages"),
    ("webhook_url = https://example.org", "needs webhook_secret_file"),
    ("webhook_url = http://127.1:1\nwebhook_secret_file = secret", "unencrypted"),
    ("webhook_url = http://[::1]:1\nwebhook_secret_file = secret\nwebhook_proxy = 127.1:1", "unencrypted"),
    ("smtp_url = example.org\nmail_from = a@example.org", "smtp_url takes"),
    ("smtp_url = smtp://127.0.0.1:1\nmail_from = A <a@example.org>", "one plain address")])
def test_bad_settings_stop_the_start(start_allotd, line, complaint):
    assert complaint in start_allotd(start=False, more=f"[alerts]\n{line}\n").refusal()


def test_a_quiet_cluster_is_not_stalled(start_allotd, tmp_path):
    (tmp_path / day(0).replace("-", "")).touch()
    idle = {"source": "pbs", "pbs_dir": tmp_path, "poll_seconds": 1}
    allotd = start_allotd(clusters={"rig": {}, "idle": idle},
                          more=QUICK + "stall_seconds = 1\n")
    first = eventually(lambda: allotd.get("/v1/clusters/idle")["complete_through"])
    eventually(lambda: instant(allotd.get("/v1/clusters/idle")["complete_through"]) > instant(first) + 4)
    assert settled(allotd) == []
