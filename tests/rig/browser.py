"""For the dashboard's tests, and the scripts of tests/browser, which drive Chromium."""
import os
import subprocess
import unittest

from .process import BUILD, ROOT


def run_browser_script(daemon, *arguments, **variables):
    """Node's output, for a script that must succeed."""
    if "ALLOT_TEST_NO_BROWSER" in os.environ:
        raise unittest.SkipTest("the rest of this test needs a browser")
    env = {**os.environ, "ALLOT_URL": daemon.url, "ALLOT_PROGRAM": str(BUILD / "cli/allot"),
           "ALLOT_CONFIG": str(ROOT / "tests/rig/client.conf"), **variables}
    done = subprocess.run(["node", *map(str, arguments)], cwd=ROOT / "tests/browser", env=env, text=True,
                          capture_output=True, timeout=600)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
