"""Joins OpenAPI documents into one C string: embed.py FIRST.json MORE.json..."""
import json
import sys
from pathlib import Path
from typing import Any


def merge(whole: dict[str, Any], part: dict[str, Any], depth: int, file: str) -> None:
    for key, value in part.items():
        if key not in whole:
            whole[key] = value
        elif depth > 0 and isinstance(value, dict):
            merge(whole[key], value, depth - 1, file)
        elif whole[key] != value:
            sys.exit(f"{file}: {key} is already described differently")


if __name__ == "__main__":
    document: dict[str, Any] = {}
    for name in sys.argv[1:]:
        merge(document, json.loads(Path(name).read_text("utf-8")), 2, name)
    text = json.dumps(document, separators=(",", ":"))
    print(f"static const char openapi_text[] = {json.dumps(text)};".replace("??", "?\\?"))
