"""Runs the fuzz targets one after another, each seeded from the files and the string literals of our tests.

What a target learns stays in build-fuzz/corpus/ for its next run.
"""
import ast
import hashlib
import json
import re
import subprocess
import sys

from rig.process import BUILD, ROOT

SEEDS = {
    "charge_sheet": ["tests/e2e/test_charges.py"],
    "helper_rows": ["tests/unit/records/test_helper_rows.c"],
    "job_script": ["tests/unit/script/*.c"],
    "member_sheet": ["tests/e2e/test_members.py", "tests/e2e/test_caps.py"],
    "pbs": ["tests/data/jobs/*.pbs", "tests/unit/records/test_pbs.c"],
    "quote": ["tests/fuzz/seeds/quote.txt"],
    "request": ["tests/e2e/test_api_*.py", "tests/e2e/test_awards.py"],
    "sacct": ["tests/data/jobs/*.sacct", "tests/fuzz/seeds/*.sacct", "tests/unit/records/test_sacct*.c"],
    "settings": ["tests/e2e/test_daemon.py", "tests/e2e/test_staff.py", "docs/*.md"],
    "sheet": ["tests/unit/sheet/test_grant_sheet.c", "docs/balances.md"],
    "slurm_commands": ["tests/fuzz/seeds/slurm_commands.txt"],
    "slurm_json": ["tests/unit/records/test_slurm_json.c", "tests/data/jobs/life-cycles.json"],
    "tariff": ["contrib/sites/*.tariff", "tests/unit/tariff/*.c", "tests/unit/pricing/*.c"],
    "values": ["tests/unit/base/*.c", "tests/unit/records/test_spelling.c"],
}
C_STRING = r'"(?:[^"\\\n]|\\.)*"'


def c_literals(text):
    for group in re.findall(rf"(?:{C_STRING}[\s\\]*)+", text):
        joined = "".join(part[1:-1] for part in re.findall(C_STRING, group))
        yield joined.encode().decode("unicode_escape").encode("latin-1", "replace")


def python_literals(text):
    for node in ast.walk(ast.parse(text)):
        try:
            value = ast.literal_eval(node)
            yield value.encode() if isinstance(value, str) else json.dumps(value).encode()
        except (ValueError, TypeError):
            pass  # not a literal, or none that JSON has


def seeds_in(path):
    if path.suffix == ".c":
        return c_literals(path.read_text())
    if path.suffix == ".py":
        return python_literals(path.read_text())
    if path.suffix == ".md":
        return re.findall(rb"(?s)```\w*\n(.*?)```", path.read_bytes())
    if path.suffix == ".json":
        return [json.dumps({"jobs": [job]}).encode() for job in json.loads(path.read_text())["jobs"]]
    return [path.read_bytes()]


def corpus_of(target):
    corpus = BUILD / "corpus" / target
    corpus.mkdir(parents=True, exist_ok=True)
    for pattern in SEEDS[target]:
        seeds = [seed for path in ROOT.glob(pattern) for seed in seeds_in(path)]
        assert seeds, f"{pattern} has no seed for {target}"
        for seed in seeds:
            (corpus / hashlib.sha1(seed).hexdigest()).write_bytes(seed)
    return corpus


def survives(target, seconds):
    log = BUILD / f"{target}.log"
    with log.open("wb") as output:
        status = subprocess.call(
            [BUILD / "tests" / "fuzz" / target, corpus_of(target), f"-max_total_time={seconds}",
             "-max_len=4096", "-timeout=10", "-print_final_stats=1", f"-artifact_prefix={BUILD}/{target}-"],
            stderr=output)
    runs = re.search(rb"number_of_executed_units: (\d+)", log.read_bytes())
    outcome = f"FAILED: see {log}" if status else "no finding"
    print(f"{target:14} {int(runs[1]) if runs else 0:>12,} executions  {outcome}", flush=True)
    return status == 0


def main(arguments):
    seconds = arguments.pop(0) if arguments and arguments[0].isdigit() else 300
    known = sorted(path.stem for path in (ROOT / "tests" / "fuzz").glob("*.c"))
    if not set(arguments) <= set(known):
        return f"the targets are: {' '.join(known)}"
    return 0 if all([survives(target, seconds) for target in arguments or known]) else 1


sys.exit(main(sys.argv[1:]))
