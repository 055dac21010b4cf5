"""Every linter, over every file in its language."""
import json
import os
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from rig.process import BUILD, ROOT
from tree import files, files_ending


def findings(*command):
    done = subprocess.run(["nice", *command], cwd=ROOT, capture_output=True, text=True)
    return f"{done.stdout}{done.stderr}{command[0]} failed\n" if done.returncode else ""


def report(text):
    if text:
        pytest.fail(text, pytrace=False)


def is_shell_script(path):
    with open(ROOT / path, "rb") as file:
        return path.suffix in (".sh", ".bash") or re.match(rb"#!.*\b(ba)?sh\b", file.readline(100))


def test_clang_tidy():
    commands = json.loads((BUILD / "compile_commands.json").read_text())
    compiled = {(BUILD / command["file"]).resolve() for command in commands}
    sources = files_ending(".c")
    assert [path for path in sources if ROOT / path not in compiled] == [], "add these to their meson.build"
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        report("".join(pool.map(lambda path: findings("clang-tidy", "--quiet", "-p", BUILD, path), sources)))


def test_clang_format():
    report(findings("clang-format", "--dry-run", "--Werror", *files_ending(".c", ".h")))


def test_shellcheck():
    report(findings("shellcheck", *filter(is_shell_script, files())))


def test_flake8():
    report(findings("flake8", *files_ending(".py")))


def test_mypy():
    report(findings("mypy", *(path for path in files_ending(".py") if path.parts[0] != "tests")))


def test_eslint():
    report(findings("npm", "run", "--silent", "--prefix", "tests/browser", "lint"))
