"""The README's example is true, and the manual's links lead somewhere."""
import json
import re
import subprocess

from rig import ROOT, Job

README = (ROOT / "README.md").read_text()


def test_the_readmes_request_gives_its_reply(start_allotd):
    daemon = start_allotd(tariff=re.search(r"```tariff\n(.*?)```", README, re.S)[1])
    daemon.grant("physics", 1000)
    daemon.upload(Job("physics", cpus=2, mem_gib=10, hours=1))
    command, shown = re.search(r"```console\n\$ (.*)\n(.*)\n", README).groups()
    reply = subprocess.run(command, shell=True, check=True, capture_output=True,
                           env={"ALLOT_URL": daemon.url, "ALLOT_TOKEN": daemon.admin_token}).stdout
    assert json.loads(shown.replace(", ...", "")).items() <= json.loads(reply).items()


def test_links_lead_to_files_and_the_readme_names_every_page():
    pages = sorted((ROOT / "docs").glob("*.md"))
    broken = [f"{page.name}: {target}" for page in (ROOT / "README.md", *pages)
              for target in re.findall(r"\]\(([^)#:]+)(?:#[^)]*)?\)", page.read_text())
              if not (page.parent / target).exists()]
    assert broken == []
    assert [page.name for page in pages if f"(docs/{page.name})" not in README] == []
