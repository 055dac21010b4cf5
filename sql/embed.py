"""Turns SQL files into C headers.

    embed.py queries FILE       one `Sql sql_NAME` for each `-- name: NAME` block
    embed.py migrations FOLDER  one text for each numbered folder: its files, in name order

`-- name: NAME replan` marks a query that is planned again with its values on each call, which suits
optional filters. Any other is prepared once for each connection.

A block with the line `-- for: TABLE.COLUMN ...` is repeated for each, in place of $table and $column.

`-- name: NAME part` is no query, but text that later blocks of the file include by writing NAME.

A query may name the bits of `runs.marks` as C does, such as MARK_HELD. RUN_COLUMNS is the list of the
columns of `runs`, from lib/ledger/runs/columns.def.
"""
import json
import re
import sys
from pathlib import Path


def literal(text: str) -> str:
    lines = [line for line in text.strip().splitlines(True) if not line.lstrip().startswith("--")]
    return "\n".join("    " + json.dumps(line, ensure_ascii=False).replace("??", "?\\?") for line in lines)


def repeated(block: str) -> list[str]:
    listed = re.search(r"(?m)^-- for: (.*)", block)
    if not listed:
        return [block]
    pairs = (pair.split(".") for pair in listed[1].split())
    return [block.replace("$table", table).replace("$column", column) for table, column in pairs]


def with_c_names(text: str) -> str:
    folder = Path(__file__).parents[1] / "lib/ledger/runs"
    columns = re.findall(r"(?m)^COLUMN\((\w+),", (folder / "columns.def").read_text("utf-8"))
    bits = dict(re.findall(r"(MARK_\w+) = 1 << (\d+)", (folder / "runs.h").read_text("utf-8")))
    text = text.replace("RUN_COLUMNS", ", ".join(columns))
    return re.sub(r"\bMARK_\w+", lambda name: str(1 << int(bits[name[0]])), text)


def queries(file: Path) -> None:
    print('#include "lib/db/db.h"')
    parts: dict[str, str] = {}
    for block in re.split(r"(?m)^-- name: ", with_c_names(file.read_text("utf-8")))[1:]:
        block = re.sub(r"\b[A-Z_]+\b", lambda word: parts.get(word[0], word[0]), block)
        if part := re.match(r"(\w+) part\n(.*)", block, re.S):
            parts[part[1]] = f"\n{part[2]}"
            continue
        for query in repeated(block):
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
