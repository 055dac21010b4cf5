"""Turns SQL files into C headers.

    embed.py queries FILE       one `Sql sql_NAME` for each `-- name: NAME` block
    embed.py migrations FOLDER  one text for each numbered folder: its files, in name order

`-- name: NAME replan` marks a query that is planned again with its values on each call, which suits
optional filters. Any other is prepared once for each connection.

A block with the line `-- for: TABLE.COLUMN ...` is repeated for each, in place of $table and $column.

`-- name: NAME part` is no query, but text that later blocks of the file include by writing NAME. A part may
name other parts, and each query gets their latest texts.

A query may name the bits of `runs.marks` as C does, such as MARK_HELD. RUN_COLUMNS is the list of the
columns of `runs`, from lib/ledger/runs/columns.def. EACH_SUM(text) is a list with that text for each line of
lib/base/activity.def: # in it is the name, and a parameter such as $11 counts up.
"""
import json
import re
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
BRACKETS = r"\(((?:[^()]|\((?:[^()]|\([^()]*\))*\))*)\)"  # with up to two levels inside


def literal(text: str) -> str:
    lines = [line for line in text.strip().splitlines(True) if not line.lstrip().startswith("--")]
    return "\n".join("    " + json.dumps(line, ensure_ascii=False).replace("??", "?\\?") for line in lines)


def repeated(block: str) -> list[str]:
    listed = re.search(r"(?m)^-- for: (.*)", block)
    if not listed:
        return [block]
    pairs = (pair.split(".") for pair in listed[1].split())
    return [block.replace("$table", table).replace("$column", column) for table, column in pairs]


def for_each_sum(text: str) -> str:
    names = re.findall(r"(?m)^SUM\((\w+),", (ROOT / "lib/base/activity.def").read_text("utf-8"))
    items = (re.sub(r"(?<=\$)\d+", lambda first: str(int(first[0]) + place), text.replace("#", name))
             for place, name in enumerate(names))
    return ", ".join(items)


def with_parts(text: str, parts: dict[str, str]) -> str:
    return re.sub(r"(?m)^ *--.*|\b[A-Z_]+\b",
                  lambda word: with_parts(parts[word[0]], parts) if word[0] in parts else word[0], text)


def with_c_names(text: str) -> str:
    folder = ROOT / "lib/ledger/runs"
    columns = re.findall(r"(?m)^COLUMN\((\w+),", (folder / "columns.def").read_text("utf-8"))
    bits = dict(re.findall(r"(MARK_\w+) = 1 << (\d+)", (folder / "runs.h").read_text("utf-8")))
    text = text.replace("RUN_COLUMNS", ", ".join(columns))
    text = re.sub("EACH_SUM" + BRACKETS, lambda call: for_each_sum(call[1]), text)
    return re.sub(r"\bMARK_\w+", lambda name: str(1 << int(bits[name[0]])), text)


def queries(file: Path) -> None:
    print('#include "lib/db/db.h"')
    parts: dict[str, str] = {}
    for block in re.split(r"(?m)^-- name: ", with_c_names(file.read_text("utf-8")))[1:]:
        if part := re.match(r"(\w+) part\n(.*)", block, re.S):
            parts[part[1]] = f"\n{part[2]}"
            continue
        for query in repeated(with_parts(block, parts)):
            heading, text = query.split("\n", 1)
            name, *options = heading.split()
            replan = {(): "false", ("replan",): "true"}[tuple(options)]
            label = f"{file.parent.name}.{file.stem}.{name}"
            print(f'static const Sql sql_{name} = {{"{label}", {replan},\n{literal(text)}}};')


def migrations(folder: Path) -> None:
    print("static const char *const migrations[] = {")
    for migration in sorted(folder.iterdir()):
        print(literal("\n".join(file.read_text("utf-8") for file in sorted(migration.glob("*.sql")))) + ",")
    print("};")


if __name__ == "__main__":
    print("#pragma once")
    {"queries": queries, "migrations": migrations}[sys.argv[1]](Path(sys.argv[2]))
