"""What `meson install` lays down. ./dev test-install runs it on a booted system."""
import json
import re
import subprocess
from pathlib import Path

import pytest

from rig.process import BUILD, run

pytestmark = pytest.mark.xdist_group("installed")
PROGRAMS = ("bin/allot", "bin/service-balance", "bin/set-default-service", "sbin/allotd",
            "libexec/allot-slurm")


def install(folder):
    run("meson", "install", "-C", BUILD, "--no-rebuild", "--destdir", folder)
    return next(folder.rglob("sbin")).parent


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    return install(tmp_path_factory.mktemp("installed"))


@pytest.mark.parametrize("program", PROGRAMS)
def test_version(prefix, program):
    version = json.loads((BUILD / "meson-info/intro-projectinfo.json").read_text())["version"]
    assert version in run(prefix / program, "--version")


def test_unit_is_exposed_little(prefix):
    unit = prefix / "lib/systemd/system/allotd.service"
    report = run("systemd-analyze", "security", "--offline=true", unit)
    assert float(re.search(r"Overall exposure level for allotd.service: ([\d.]+)", report)[1]) <= 2.0


def test_units_name_installed_programs(prefix):
    staging = next(parent for parent in prefix.parents if parent.name.startswith("installed"))
    for unit in "allotd.service", "allot-audit.service":
        program, = re.findall(r"/\S*bin/allotd?\b", (prefix / "lib/systemd/system" / unit).read_text())
        assert Path(f"{staging}{program}").is_file()


def test_installing_again_keeps_the_settings(tmp_path):
    install(tmp_path)
    settings, = tmp_path.rglob("allotd.conf")
    settings.write_text("mine")
    install(tmp_path)
    assert settings.read_text() == "mine"


@pytest.mark.unsanitized("a sanitized build has no manual pages")
@pytest.mark.parametrize("page, words", [
    ("allot.1", ["grant from-slurm", "--dry-run", "ALLOT_TOKEN"]), ("allotd.8", ["--check"]),
    ("allotd.conf.5", ["poll_seconds"]), ("allot.tariff.5", ["gpu_sum"]),
    ("allot-slurm.8", ["standard input"]),
    ("service-balance.1", ["--json"]), ("set-default-service.1", ["--json"]),
])
def test_manual_pages(prefix, page, words):
    shown = subprocess.run(["groff", "-man", "-k", "-Tascii", "-P-cbou", "-rLL=900n",
                            prefix / f"share/man/man{page[-1]}/{page}"], capture_output=True, text=True)
    assert [word for word in words if word not in shown.stdout] == []


@pytest.mark.parametrize("line, offered", [
    ("allot tar", ["tariff"]), ("allot tariff ", ["check", "from-slurm"]),
    ("allot grant from-slurm --st", ["--starts"]), ("allot balance physics --js", ["--json"]),
    ("allotd --c", ["--config", "--check"]), ("allot import ", []),
])
def test_completion(prefix, line, offered):
    script = ('. "$1"; COMP_WORDS=("${@:2}"); COMP_CWORD=$(($# - 2)); _allot; echo "${COMPREPLY[@]}"')
    words = line.split(" ")
    assert run("bash", "-c", script, "-", prefix / "share/bash-completion/completions" / words[0], *words,
               env={"PATH": f"{prefix}/bin:{prefix}/sbin:/usr/bin"}).split() == offered
