"""docs/admin.md, run as it is written."""
import re
import shlex
from datetime import date, datetime, timezone

from rig import ROOT


def guide_as_of_today():
    """Hours can be transferred only from a live grant, so the story's dates move until it is now its June."""
    shift = datetime.now(timezone.utc).date() - date(2026, 6, 15)
    return re.sub(r"\d{4}-\d\d-\d\d", lambda day: str(date.fromisoformat(day[0]) + shift),
                  (ROOT / "docs/admin.md").read_text())


def run_line(allotd, line, folder):
    command, _, file = line.partition(" > ")
    program, *words = shlex.split(command)
    output = allotd.cli(*words, program=program, cwd=folder).stdout
    if file:
        (folder / file).write_text(output)
    return output


def test_the_guide_runs_and_prints_what_it_shows(start_allotd, tmp_path):
    allotd = start_allotd(clusters={"main": {}})
    blocks = re.findall(r"(?ms)^```(\w+) ?(\S*)\n(.*?)^```", guide_as_of_today())
    commands = 0
    for language, file, text in blocks:
        if language != "console":
            (tmp_path / file).write_text(text)
            continue
        for line in text.splitlines():
            if line.startswith("$ "):
                output = run_line(allotd, line[2:], tmp_path)
                commands += 1
            else:
                assert " ".join(line.split()) in " ".join(output.split()), output
    assert commands > 20
