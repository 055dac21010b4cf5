"""allotd's settings, start, reload and stop."""
import socket
import ssl
import subprocess
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import psycopg2
import pytest

from rig import BUILD, Job, eventually
from rig.props import make_certificate

TARIFF = 'resource cpu "core-hours"\ncharge cpu = {} * cpus * hours\n'


def refusal(*arguments, env=None):
    done = subprocess.run([BUILD / "daemon/allotd", *arguments], capture_output=True, text=True, env=env,
                          timeout=30)
    assert done.returncode == 1
    return done.stderr


@pytest.mark.parametrize("text, message", [
    ("[allotd]\n\nlisen = x", ':3: unknown [allotd] setting "lisen": did you mean listen?'),
    ("[alotd]", ':1: unknown section "alotd": did you mean allotd?'),
    ("listen = x", ":1: a setting must follow a heading"),
    ("[allotd]\nlisten", ':2: expected "key = value"'),
    ("[allotd]\nlisten =", ":2: listen has no value"),
    ("[allotd]\nlisten = 8620", ":2: listen takes an IP address and a port"),
    ("[allotd]\nlisten = 0.0.0.0:0", ":2: tokens would cross the network unencrypted"),
    ("[allotd]\ntls_key = key.pem", ":2: set both"),
    ("[allotd]\npath_prefix = /allot/", ":2: path_prefix must look like"),
    ("[allotd]\ntimezone = Mars/Olympus", ":2: timezone: "),
    ("[allotd]\nkeep_runs_days = 18001", ':2: keep_runs_days: "18001" is not a whole number from 0 to 18000'),
    ("[cluster]", ":1: this section needs a name"),
    ("[cluster a/b]", ":1: a cluster's name takes only"),
    ("[cluster a]\n[cluster A]", ":2: this section is already on line 1"),
    ("[cluster a]\nrealm = x\nrealm = y", ":3: realm is already set on line 2"),
    ("[cluster a]\nenforce = yes", ':2: enforce: unknown value "yes"'),
    ("[cluster a]\npoll_seconds = 0", ':2: poll_seconds: "0" is not a whole number from 1'),
    ("[cluster a]\nsince = 03/04/2026", ":2: since: "),
    ("[cluster a]\nsince = 2026-02-01\nuntil = 2026-01-01", ":3: until comes before since"),
    ("[cluster a]\nsource = pbs", ":2: source = pbs needs pbs_dir"),
    ("[cluster a]\nhelper = ssh 'login", ":2: helper: the command has a quote"),
    ("[cluster a]\n[cluster b]\nslurm_name = A", ":2: this cluster reads the same jobs as [cluster a]"),
    ("[cluster a]\nhelper = ssh head allot-slurm\nuntil = 2026-01-01\n[cluster b]\nslurm_name = a\n"
     "source = sacct\nsacct = ssh head sacct\nsince = 2026-01-01", ":4: this cluster reads the same jobs"),
    ("[cluster a]\nsource = pbs\npbs_dir = .\n[cluster b]\nsource = pbs\npbs_dir = link",
     ":4: this cluster reads the same jobs"),
    ("# empty", ": it has no section"),
    ("[allotd]\0", ": it is UTF-16, or not text"),
])
def test_a_bad_setting_stops_the_start(tmp_path, text, message):
    (tmp_path / "link").symlink_to(tmp_path)
    (tmp_path / "allotd.conf").write_text(text)
    assert "allotd.conf" + message in refusal("--config", tmp_path / "allotd.conf")


def test_clusters_may_share_a_name_or_a_source_that_gives_them_other_jobs(start_allotd, tmp_path):
    logs = {"source": "pbs", "pbs_dir": tmp_path}
    named = {"source": "slurmdbd", "slurm_name": "cluster", "helper": "false north allot-slurm"}
    allotd = start_allotd(clusters={
        "old": {**logs, "until": "2025-12-31"}, "new": {**logs, "since": "2026-01-01"}, "north": named,
        "south": {**named, "helper": "false south allot-slurm"},
        "east": {**named, "slurm_conf": tmp_path / "slurm.conf"}})
    assert len(allotd.items("/v1/clusters")) == 5


def test_with_no_file_it_needs_a_slurm_conf(tmp_path):
    assert "found no ClusterName in" in refusal(env={"SLURM_CONF": str(tmp_path / "slurm.conf")})


def test_settings_as_people_type_them(start_allotd):
    allotd = start_allotd(clusters={},
                          more='\r\n ; old\r\n[ Cluster  "typed" ]  # new\r\n\tSource=\u00a0PUSH ; here\r\n'
                               'realm = "a # b"  # quoted\r\nuntil = 2026-06-30 ')
    cluster = allotd.get("/v1/clusters/typed")
    assert (cluster["source"], cluster["realm"], cluster["until"]) == ("push", "a # b", "2026-06-30")


def test_a_bad_tariff_stops_the_start(start_allotd):
    assert "rig.tariff:2:" in start_allotd(start=False, tariff=TARIFF.format("nonsense")).refusal()


def test_the_first_start_fixes_the_time_zone_and_the_token(start_allotd):
    allotd = start_allotd(timezone="America/Montreal")
    token = allotd.admin_token
    allotd.stop()
    allotd.settings["timezone"] = "Europe/Paris"
    assert "America/Montreal" in allotd.refusal()
    allotd.settings["timezone"] = None
    assert allotd.start().get("/v1/clusters/rig")["timezone"] == "America/Montreal"
    assert allotd.admin_token == token and len(allotd.items("/v1/tokens")) == 1


def test_a_port_in_use_is_named(start_allotd, allotd):
    address = urlsplit(allotd.url).netloc
    assert address in start_allotd(start=False, beside=allotd, listen=address).refusal()


def test_a_reload_takes_a_good_tariff_and_survives_a_bad_one(start_allotd):
    allotd = start_allotd(tariff=TARIFF.format(1))
    for reloads, factor in enumerate((10, "nonsense"), 1):
        allotd.clusters["rig"]["tariff"] = TARIFF.format(factor)
        allotd.reload()
        eventually(lambda: allotd.log.count("reloaded") == reloads)
        allotd.upload(Job())
    assert allotd.pool("physics")["unfunded"] == "20"
    allotd.wait_for_log(r"rig keeps its old tariff: .*rig\.tariff:2:")


def test_a_path_prefix(start_allotd):
    allotd = start_allotd(path_prefix="/hpc/allot")
    assert allotd.session.get(allotd.url + "/readyz").status_code == 200
    assert allotd.session.get(allotd.url.removesuffix("/hpc/allot") + "/readyz").status_code == 404


def test_tls_and_a_new_certificate(start_allotd, tmp_path):
    first = make_certificate(tmp_path, "first")
    allotd = start_allotd(tls_certificate=tmp_path / "cert.pem", tls_key=tmp_path / "key.pem")
    allotd.session.verify = str(tmp_path / "cert.pem")
    assert allotd.url.startswith("https://") and allotd.get("/v1/pools")["items"] == []
    second = make_certificate(tmp_path, "second")
    allotd.reload()
    allotd.wait_for_log("reloaded")
    (tmp_path / "cert.pem").write_text(first)
    allotd.reload()
    allotd.wait_for_log("keeping the old certificate")
    assert ssl.get_server_certificate(("127.0.0.1", urlsplit(allotd.url).port)) == second
    connect = ["openssl", "s_client", "-connect", urlsplit(allotd.url).netloc, "-cipher", "ALL:@SECLEVEL=0"]
    assert [subprocess.run([*connect, version], input=b"", capture_output=True).returncode
            for version in ("-tls1_1", "-tls1_2")] == [1, 0]


def test_systemd_is_kept_informed(start_allotd, tmp_path):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(str(tmp_path / "notify"))
        manager.settimeout(20)
        allotd = start_allotd(env={"NOTIFY_SOCKET": manager.getsockname()})
        said = iter(lambda: manager.recv(200).split()[0], None)
        assert next(said) == b"READY=1"
        allotd.reload()
        assert b"RELOADING=1" in said and next(said) == b"READY=1" and next(said) == b"WATCHDOG=1"
        allotd.stop()
        assert b"STOPPING=1" in said


def test_an_outage_is_a_503_that_passes_by_itself(allotd, postgres):
    postgres.sql(f"ALTER DATABASE {allotd.database} ALLOW_CONNECTIONS false")
    postgres.sql("SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = %s",
                 allotd.database)
    for path in ("/readyz", "/v1/pools"):
        reply = allotd.request("GET", path)
        assert (reply.status_code, reply.json()["code"]) == (503, "database_unavailable")
        assert reply.headers["Retry-After"] and "127.0.0.1" not in reply.text
    allotd.get("/healthz")
    postgres.sql(f"ALTER DATABASE {allotd.database} ALLOW_CONNECTIONS true")
    allotd.get("/v1/pools")


def test_an_internal_error_goes_only_to_the_log(allotd):
    allotd.sql("ALTER TABLE accounts RENAME title TO gone")
    assert "title" not in allotd.get("/v1/accounts", status=500)["detail"]
    assert "a.title" in allotd.log


@pytest.mark.parametrize("can_finish", [True, False])
def test_a_stop_finishes_the_request_in_hand_or_gives_up(allotd, postgres, can_finish):
    blocker = psycopg2.connect(postgres.url(allotd.database))
    blocker.cursor().execute("LOCK entries")
    with ThreadPoolExecutor() as pool:
        reply = pool.submit(allotd.token, "reader")
        eventually(lambda: allotd.sql(
            "SELECT 1 FROM pg_locks WHERE relation = 'entries'::regclass AND NOT granted"))
        allotd.process.terminate()
        allotd.wait_for_log("stopping")
        if can_finish:
            blocker.close()
        assert allotd.process.wait(20) == 0
        blocker.close()
        assert (reply.exception() is None) == can_finish
    assert allotd.sql("SELECT count(*) FROM tokens") == [(1 + can_finish,)]
