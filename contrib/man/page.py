"""page.py NAME.SECTION SUMMARY SOURCE...: prints a manual page.

A source is a Markdown file of docs/, or a program, which is asked for its --help and for that of each command
that this lists. So nothing in a page is written twice.
"""
import re
import subprocess
import sys
from pathlib import Path

SEE_ALSO = ("allot.1", "service-balance.1", "set-default-service.1", "allot.tariff.5", "allotd.conf.5",
            "allot-slurm.8", "allotd.8")


def output_of(*command: str, text: str = "") -> str:
    return subprocess.run(command, input=text, stdout=subprocess.PIPE, encoding="utf-8", check=True).stdout


def escaped(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>#|])", r"\\\1", text)


def paragraph(text: str) -> str:
    """One of --help's paragraphs, as Markdown."""
    first, *rest = text.split("\n")
    if first == "Usage:":
        return "`" + rest[0].strip().replace("…", "...") + "`"
    if first == "Help Options:":
        return ""
    if first == "Example:":
        return "Example:\n\n```\n" + "\n".join(line.strip() for line in rest) + "\n```"
    if first.endswith("Options:"):
        options = [re.split(r" {2,}", line.strip(), maxsplit=1) for line in rest]
        return "\n\n".join(f"**{escaped(option)}**\n: {escaped(meaning)}" for option, meaning in options)
    return escaped(text)


def from_help(help_text: str) -> str:
    return "\n\n".join(map(paragraph, help_text.strip().split("\n\n")))


def from_program(program: str) -> str:
    overview = output_of(program, "--help")
    commands = re.findall(r"(?m)^  ([a-z-]+(?: [a-z-]+)?)  +[A-Z]", overview) if "COMMAND" in overview else []
    if not commands:
        return "# DESCRIPTION\n\n" + from_help(overview)
    return "# COMMANDS\n\n" + "\n\n".join(
        f"## {name}\n\n" + from_help(output_of(program, *name.split(), "--help")) for name in commands)


def as_list(table: re.Match[str]) -> str:
    """A terminal is too narrow for tables of prose."""
    headings, _, *rows = ([cell.strip().replace("\\|", "|") for cell in re.split(r"(?<!\\)\|", line)[1:-1]]
                          for line in table[0].splitlines())
    items = []
    for row in rows:
        (_, term), *others = [(heading, cell) for heading, cell in zip(headings, row) if cell]
        parts = [f"{heading}: {cell}." if heading and heading != headings[-1] else cell
                 for heading, cell in others]
        items.append(f"{term}\n: {' '.join(parts)}\n\n" if parts else f"{term}\n\n")
    return "".join(items)


def from_docs(path: Path) -> str:
    text = re.sub(r"(?m)(^\|.*\n)+", as_list, path.read_text(encoding="utf-8"))
    text = re.sub(r"\[([^]]+)\]\(([\w-]+\.md)[^)]*\)", r"\1 (\2)", text)
    return re.sub(r"\A# .*", lambda title: title[0].upper(), text)


def main(page: str, summary: str, *sources: str) -> None:
    name, section = page.rsplit(".", 1)
    others = ", ".join("**{}**({})".format(*other.rsplit(".", 1)) for other in SEE_ALSO if other != page)
    parts = [f"# NAME\n\n{name} - {summary}",
             *(from_docs(Path(path)) if path.endswith(".md") else from_program(path) for path in sources),
             f"# SEE ALSO\n\n{others}, and the .md files in share/doc/allot."]
    roff = output_of("lowdown", "-s", "-tman", "--out-no-smarty", "--parse-no-autolink", "--parse-no-super",
                     "--parse-no-metadata", f"-Mtitle={name.upper()}", f"-Msection={section}",
                     "-Msource=allot", "-Mdate=", text="\n\n".join(parts) + "\n")
    # On a terminal, only bold sets code apart.
    sys.stdout.buffer.write(roff.replace("\\fC", "\\fB").encode())


if __name__ == "__main__":
    main(*sys.argv[1:])
