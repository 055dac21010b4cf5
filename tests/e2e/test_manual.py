"""The manual's examples run, and what it names exists. docs/install.md is run by ./dev test-install."""
import functools
import gzip
import json
import re
import subprocess

import pytest

from rig import BUILD, ROOT, Job, cli, eventually, sacct_text
from test_pbs_folder import line as pbs_line

README = (ROOT / "README.md").read_text()
PAGES = {page: page.read_text() for page in (ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md")))}


def blocks(text, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", text)


def run_examples(daemon, text, folder):
    """Runs each `allot` of the text's shell blocks, and gives all that they wrote to standard error."""
    commands = re.findall(r"(?m)^allot .*", "".join(blocks(text, "sh")).replace("\\\n", ""))
    assert commands
    env = {"PATH": BUILD / "cli", "TZ": "UTC", "ALLOT_URL": daemon.url, "ALLOT_TOKEN": daemon.admin_token}
    done = subprocess.run(["/bin/bash", "-exc", "\n".join(commands)], cwd=folder, env=env, input="",
                          capture_output=True, text=True)
    assert done.returncode == 0, done.stderr + done.stdout
    return done.stderr


def test_the_readmes_request_gives_its_reply(start_allotd):
    daemon = start_allotd(tariff=re.search(r"```tariff\n(.*?)```", README, re.S)[1])
    daemon.grant("physics", 1000)
    daemon.upload(Job("physics", cpus=2, mem_gib=10, hours=1))
    command, shown = re.search(r"```console\n\$ (.*)\n(.*)\n", README).groups()
    reply = subprocess.run(command, shell=True, check=True, capture_output=True,
                           env={"ALLOT_URL": daemon.url, "ALLOT_TOKEN": daemon.admin_token}).stdout
    assert json.loads(shown.replace(", ...", "")).items() <= json.loads(reply).items()


@pytest.mark.parametrize("page", ["balances", "corrections", "job-files", "researchers"])
def test_a_pages_examples_run(start_allotd, tmp_path, page):
    text = PAGES[ROOT / f"docs/{page}.md"]
    tariff = 'resource cpu "h" resource gpu "h" charge cpu = cpus * hours charge gpu = gpus * hours'
    jobs = sacct_text([Job(id=4711, partition="gpu", end="2026-03-03T10:00"), Job(id=4815162)]).encode()
    twin = ("JobID|Account|Submit|Start|End|NCPUS\n"
            "4815162|physics|2026-03-01T11:59:00|2026-03-01T12:00:00|2026-03-01T13:00:00|1\n")
    for name, content in {
        "march.sacct": jobs, "april.sacct.gz": gzip.compress(jobs), "2025-01.sacct.gz": gzip.compress(jobs),
        "new.tariff": tariff.encode(), "rorqual.tariff": tariff.encode(),
        "awards.csv": "".join(blocks(text, "csv")).encode(), "job.sh": b"#SBATCH --time=60\n",
        "20260301": pbs_line("E", 1, end=1772366400).encode(),
    }.items():
        (tmp_path / name).write_bytes(content)
    daemon = start_allotd(tariff=tariff, clusters={"rorqual": {"source": "pbs", "pbs_dir": tmp_path}})
    eventually(lambda: daemon.get("/v1/clusters/rorqual")["complete_through"])
    daemon.post("/v1/clusters/rorqual/runs", jobs)
    assert daemon.post("/v1/clusters/rorqual/runs", twin)["held"] == 1
    daemon.grant("chemistry", 1)
    run_examples(daemon, text, tmp_path)


SITES = re.findall(r"(?ms)^### (.*?)$(.*?)(?=^##|\Z)",
                   PAGES[ROOT / "docs/install.md"].split("\n## Sites\n")[1])


@pytest.mark.parametrize("text", [text for _, text in SITES], ids=[name for name, _ in SITES])
def test_a_sites_settings_load_and_its_grants_fit_its_tariff(start_allotd, tmp_path, text):
    settings, = blocks(text, "ini")
    # No scheduler is asked.
    source = "" if "pbs_dir" in settings else "helper = false\n"
    settings = settings.replace("tariff = ", f"{source}tariff = {ROOT}/contrib/sites/")
    daemon = start_allotd(clusters={}, more=settings.replace("pbs_dir = ", f"pbs_dir = {tmp_path}"))
    assert "no tariff charges" not in run_examples(daemon, text, tmp_path)


def test_commands_and_their_options_exist():
    commands = re.findall(r"(?m)^  (\S+(?: \S+)?)  ", cli("--help").stdout)
    help_of = functools.cache(lambda command: cli(*command.split(), "--help").stdout)
    shown = {line for text in PAGES.values() for line in re.findall(
        r"(?<=`)allot [a-z][^`]*", text) + re.findall(r"(?m)(?:^|(?<=[$;] ))allot [a-z].*", "".join(
            blocks(text, "(?:sh|console)")).replace("\\\n", ""))}
    assert len(shown) > 100
    for line in shown:
        words = line.split()[1:]
        command = next((name for name in (" ".join(words[:2]), words[0]) if name in commands), None)
        assert command, line
        assert set(re.findall(r" (--[a-z-]+)", line)) <= set(re.findall(r"--[a-z-]+", help_of(command))), line


def test_the_settings_are_those_that_the_manual_gives():
    real = {name for source in ROOT.glob("daemon/**/*.c")
            for name in re.findall(r"\{(?:SETTING\(\w+, |RULE\()(\w+)\)", source.read_text())}
    listed = {name for page in ("settings", "enforcement")
              for table in re.findall(r"(?m)^\| Setting .*\n((?:\|.*\n)+)", PAGES[ROOT / f"docs/{page}.md"])
              for cell in re.findall(r"(?m)^\|([^|]*)", table) for name in re.findall(r"`(\w+)`", cell)}
    assert listed | {"clusters", "resources", "accounts"} == real
    examples = [block for text in PAGES.values() for block in blocks(text, "ini") if "[client]" not in block]
    examples.append((ROOT / "contrib/etc/allotd.conf").read_text())
    assert set(re.findall(r"(?m)^#?(\w+) = ", "".join(examples))) <= real


def leads_somewhere(page, link):
    file, _, anchor = link.partition("#")
    target = (page.parent / file).resolve() if file else page
    headings = re.findall(r"(?m)^#+ (.*)", PAGES.get(target, "").lower())
    anchors = [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]
    return target.exists() and anchor in ("", *anchors)


def test_links_lead_somewhere_and_the_readme_names_every_page():
    assert [f"{page.name}: {link}" for page, text in PAGES.items()
            for link in re.findall(r"\]\(([^):]+)\)", text) if not leads_somewhere(page, link)] == []
    assert [page.name for page in PAGES if f"(docs/{page.name})" not in README] == ["README.md"]
