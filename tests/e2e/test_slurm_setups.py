"""Slurm as centres run it: upgraded under a running allotd, configless, and with auth/slurm."""
import os
import re
import shutil
import subprocess
import time
from pathlib import Path

import pytest
from rig import Job, Slurm, eventually
from rig.enforcement import limits, spend
from rig.process import BUILD, PATH, ROOT, run
from test_slurm_helper import HELPER
from test_slurm_rows import backfilled, cluster, usage

REMEDY = "rebuild allot-slurm for this Slurm, or set source = sacct"
PREFIX = Path(shutil.which("sacct", path=PATH)).parents[1]
HAS_AUTH_SLURM = any([*PREFIX.glob("lib*/slurm/auth_slurm.so"), *PREFIX.glob("lib/*/slurm*/auth_slurm.so")])


def job(number):
    return Job(id=number, end=int(time.time()) - 5)


def await_error(daemon, cause):
    def check():
        error = cluster(daemon)["last_error"] or ""
        assert re.search(cause, error) and REMEDY in error, error
        return True
    eventually(check)


def plugin_folder(slurm):
    return Path(re.search(r"PluginDir\s*= (\S+)", slurm.run("sacctmgr", "show", "config"))[1])


def newer_plugins(slurm, folder):
    """Slurm's plugins, but the one for slurmdbd is of release 99."""
    folder.mkdir()
    newer = folder / "accounting_storage_slurmdbd.so"
    for plugin in plugin_folder(slurm).glob("*.so"):
        if plugin.name != newer.name:
            (folder / plugin.name).symlink_to(plugin)
    run("gcc", "-shared", "-xc", "-o", newer, "-",
        input='const char plugin_name[] = "newer", plugin_type[] = "accounting_storage/slurmdbd";'
              "const unsigned plugin_version = 99 << 16;")
    return folder


def test_a_helper_that_an_upgrade_breaks_names_the_remedy_and_loses_nothing(start_allotd, scratch, tmp_path):
    with Slurm(scratch / "rebuilt", controller=False) as slurm:
        helper, conf = tmp_path / "allot-slurm", Path(shutil.copy(slurm.conf, tmp_path))

        def install(program):
            (tmp_path / "new").write_bytes(program)
            (tmp_path / "new").chmod(0o700)
            (tmp_path / "new").rename(helper)

        install(HELPER.read_bytes())
        slurm.add_account("stopped", users=[])
        slurm.load([job(1)])
        daemon = start_allotd(slurm=slurm,
                              clusters={"rig": {"helper": helper, "slurm_conf": conf, "enforce": "on"}})
        spend(daemon, "stopped", 100)
        eventually(lambda: limits(slurm, "stopped") == {"GrpJobs": "0"})

        install(re.sub(rb"libslurm\.so\.\d\d", b"libslurm.so.00", HELPER.read_bytes()))
        await_error(daemon, "libslurm.so.00")
        slurm.load([job(2)])
        install(HELPER.read_bytes())
        eventually(lambda: usage(daemon)["physics"] == 2)

        conf.write_text(f"{slurm.conf.read_text()}PluginDir={newer_plugins(slurm, tmp_path / 'plugins')}\n")
        await_error(daemon, "(?i)plugin")
        slurm.load([job(3)])
        daemon.grant("stopped", 100)
        assert limits(slurm, "stopped") == {"GrpJobs": "0"}
        daemon.clusters["rig"].update(source="sacct", helper=None, slurm_conf=slurm.conf)
        daemon.restart()
        eventually(lambda: limits(slurm, "stopped") == {})
        eventually(lambda: usage(daemon)["physics"] == 3 and not cluster(daemon)["last_error"])
        daemon.stop()


@pytest.mark.parametrize("symbol, advice", [("slurmdbd_msg_type_2_str", "connection to slurmdbd was lost"),
                                            ("slurm_list_create", REMEDY)])
def test_a_lost_connection_is_not_taken_for_an_upgrade(start_allotd, slurm, tmp_path, symbol, advice):
    """The first is how the helper dies when slurmdbd 22.05 stops between two of its requests."""
    helper = tmp_path / "allot-slurm"
    helper.write_text(f"#!/bin/sh\necho 'symbol lookup error: undefined symbol: {symbol}' >&2\nexit 127\n")
    helper.chmod(0o700)
    daemon = start_allotd(slurm=slurm, clusters={"rig": {"helper": helper}})
    assert advice in eventually(lambda: cluster(daemon)["last_error"])


@pytest.mark.skipif("ALLOT_TEST_NEWER_SLURM" not in os.environ,
                    reason="ALLOT_TEST_NEWER_SLURM names no prefix of a newer Slurm")
def test_a_newer_slurmdbd_works_or_names_the_remedy(start_allotd, scratch):
    newer, jobs = Path(os.environ["ALLOT_TEST_NEWER_SLURM"]), [job(1), job(2)]
    with Slurm(scratch / "replaced", controller=False) as slurm:
        slurm.load(jobs[:1])
        daemon = start_allotd(slurm=slurm, clusters={"rig": {"source": "slurmdbd"}})
        backfilled(daemon)
        slurm.down("slurmdbd")
        # slurmdbd converts the tables of only the last few releases.
        slurm.sql("drop database slurm_acct_db; create database slurm_acct_db", database="mysql")
        slurm.env["PATH"] = f"{newer}/bin:{newer}/sbin:{PATH}"
        slurm.up("slurmdbd")
        slurm.load(jobs)
        eventually(lambda: usage(daemon) == {"physics": 2} or REMEDY in (cluster(daemon)["last_error"] or ""))
        daemon.clusters["rig"]["source"] = "sacct"
        daemon.restart()
        eventually(lambda: usage(daemon) == {"physics": 2}
                   or "Set sacct to the program" in (cluster(daemon)["last_error"] or ""))
        daemon.clusters["rig"]["sacct"] = newer / "bin/sacct"
        daemon.restart()
        eventually(lambda: usage(daemon) == {"physics": 2} and not cluster(daemon)["last_error"])
        daemon.stop()


@pytest.fixture
def private_run(tmp_path):
    """A folder, and a command that runs another with it as /run: Slurm has fixed paths there."""
    folder = tmp_path / "run"
    folder.mkdir()
    wrapper = ["unshare", "--mount", "sh", "-c", 'mount --bind "$0" /run && exec "$@"', str(folder)]
    if subprocess.run([*wrapper, "true"], capture_output=True).returncode != 0:
        pytest.skip("this user cannot mount a private /run")
    return folder, wrapper


def check(daemon):
    """What allotd --check prints."""
    daemon.write_config()
    return subprocess.run([*daemon.wrapper, daemon.program, "--config", daemon.config, "--check"],
                          env=daemon.env, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT).stdout


def test_a_host_with_no_slurm_conf(start_allotd, slurm, tmp_path):
    """As on a configless host, Slurm's programs have settings that allotd cannot read."""
    for program in HELPER, *(PREFIX / "bin" / name for name in ("sacct", "sacctmgr", "scontrol", "squeue")):
        (tmp_path / program.name).write_text(f'#!/bin/sh\nSLURM_CONF={slurm.conf} exec {program} "$@"\n')
        (tmp_path / program.name).chmod(0o700)
    ways = {"slurmdbd": {"helper": tmp_path / "allot-slurm"}, "sacct": {"sacct": tmp_path / "sacct"}}
    slurm.load([Job(id=900_001, account="configless", end=int(time.time()) - 5)])
    for source, way in ways.items():
        daemon = start_allotd(slurm=slurm, clusters={"rig": {"source": source, "slurm_conf": None, **way}})
        eventually(lambda: usage(daemon).get("configless") == 1)
        eventually(lambda: daemon.get("/v1/accounts/configless/members")["items"])
        eventually(lambda: daemon.get("/v1/clusters/rig")["partitions"])
        daemon.stop()


@pytest.mark.skipif(Path("/etc/slurm/slurm.conf").exists(), reason="this host has a slurm.conf of its own")
def test_the_settings_that_slurmd_keeps_on_a_configless_host_are_found(start_allotd, slurm, private_run):
    folder, wrapper = private_run
    (folder / "slurm/conf").mkdir(parents=True)
    shutil.copy(slurm.conf, folder / "slurm/conf")
    daemon = start_allotd(slurm=slurm)
    slurm.add_account("cached")
    daemon.grant("cached", 7)
    # Only that copy names the munged. This command runs none of Slurm's.
    command = [*wrapper, "env", "-u", "SLURM_CONF", "-u", "ALLOT_TOKEN", f"ALLOT_URL={daemon.url}",
               f"ALLOT_CONFIG={ROOT}/tests/rig/client.conf", BUILD / "cli/allot", "balance"]
    eventually(lambda: "cached" in run(*command))


@pytest.mark.skipif(not HAS_AUTH_SLURM, reason="this Slurm has no auth/slurm")
def test_researchers_sign_in_where_slurm_uses_no_munge(start_allotd, scratch, private_run):
    _, wrapper = private_run
    slurm = Slurm(scratch / "auth", controller=False, conf="AuthType=auth/slurm\nCredType=cred/slurm",
                  dbd_conf="AuthType=auth/slurm")
    slurm.wrapper, slurm.daemons = wrapper, ["mariadbd", "slurmdbd"]
    slurm.folder.mkdir()
    (slurm.folder / "slurm.key").write_bytes(os.urandom(1024))
    (slurm.folder / "slurm.key").chmod(0o600)
    with slurm:
        slurm.add_account("optics")
        slurm.load([job(1)])
        for source in ("slurmdbd", "sacct"):
            daemon = start_allotd(start=False, slurm=slurm, clusters={"rig": {"source": source}})
            daemon.wrapper = wrapper
            said = check(daemon)
            assert "FAILED" not in said and re.search(r"note +sign-in to rig: no munged.*munge_socket", said)
            assert backfilled(daemon.start())["runs"] == 1
            daemon.grant("optics", 7)
            assert "ALLOT_TOKEN" in daemon.cli("balance", token=None, env={"SLURM_CONF": slurm.conf},
                                               status=1).stderr
            command = re.search(r"a token: allot (.*)", said)[1].replace("NAME", slurm.user)
            token = eventually(lambda: daemon.cli(*command.split())).stdout.strip()
            eventually(lambda: "optics" in daemon.cli("balance", token=token).stdout)
            daemon.stop()

        slurm.up("munged")
        daemon.clusters["rig"]["munge_socket"] = slurm.folder / "munge.sock"
        assert re.search(r"ok +sign-in to rig", check(daemon))
        assert "optics" in daemon.start().cli("balance", token=None, env={"SLURM_CONF": slurm.conf}).stdout
        daemon.stop()
        slurm.down("munged")
