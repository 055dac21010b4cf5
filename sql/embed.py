"""Turns SQL files into C headers.

    embed.py queries FILE       one `Sql sql_NAME` for each `-- name: NAME` block
    embed.py migrations FOLDER  one text for each numbered folder: its files, in name order

`-- name: NAME replan` marks a query that is planned afresh with its values on each call, which suits
optional filters. Any other is prepared once for each connection.
"""
import json
import re
import sys
from pathlib import Path


def literal(text: str) -> str:
    lines = [line for line in text.strip().splitlines(True) if not line.lstrip().startswith("--")]
    return "\n".join("    " + json.dumps(line, ensure_ascii=False).replace("??", "?\\?") for line in lines)


def queries(file: Path) -> None:
    print('#include "lib/ledger/db.h"')
    parts = re.split(r"^-- name: (\w+)( replan)?$", file.read_text("utf-8"), flags=re.MULTILINE)
    for name, replan, text in zip(parts[1::3], parts[2::3], parts[3::3]):
        flag = "true" if replan else "false"
        print(f'static const Sql sql_{name} = {{"{file.stem}.{name}", {flag},\n{literal(text)}}};')


def migrations(folder: Path) -> None:
    print("static const char *const migrations[] = {")
    for migration in sorted(folder.iterdir()):
        print(literal("\n".join(file.read_text("utf-8") for file in sorted(migration.glob("*.sql")))) + ",")
    print("};")


if __name__ == "__main__":
    print("#pragma once")
    {"queries": queries, "migrations": migrations}[sys.argv[1]](Path(sys.argv[2]))
