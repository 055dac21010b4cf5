"""Adds up pytest's JUnit report and meson's logs of Criterion runs: tally.py REPORT.xml TESTLOG.json..."""
import json
import re
import sys
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree


def pytest_outcomes(path):
    for case in ElementTree.parse(path).iter("testcase"):
        tags = {child.tag for child in case}
        yield "failed" if tags & {"failure", "error"} else "skipped" if "skipped" in tags else "passed"


def criterion_outcomes(path):
    for program in map(json.loads, path.read_text().splitlines()):
        output = program["stdout"] + program.get("stderr", "")
        results = re.findall(r"^(ok|not ok) .*?(# SKIP.*)?$", output, re.MULTILINE)
        yield from ("skipped" if skip else "passed" if word == "ok" else "failed" for word, skip in results)
        # A leak is found after its test has passed, and Criterion lets that go.
        has_fault = program["result"] != "OK" or not results or re.search("Sanitizer|runtime error:", output)
        if has_fault and "not ok" not in dict(results):
            print(f"{program['name']} in {path}:\n{output[-4000:]}")
            yield "failed"


def main():
    counts = Counter()
    for path in map(Path, sys.argv[1:]):
        if not path.exists():
            print(f"{path} was not written")
            counts["failed"] += 1
        else:
            counts.update(pytest_outcomes(path) if path.suffix == ".xml" else criterion_outcomes(path))
    skipped = f", {counts['skipped']} skipped" if counts["skipped"] else ""
    print(f"{counts['passed']} passed, {counts['failed']} failed{skipped}")
    return 1 if counts["failed"] else 0


if __name__ == "__main__":
    sys.exit(main())
