"""Turns the OpenAPI document into a C string: embed.py FILE"""
import json
import sys
from pathlib import Path

text = json.dumps(json.loads(Path(sys.argv[1]).read_text("utf-8")), separators=(",", ":"))
print(f"static const char openapi_text[] = {json.dumps(text)};".replace("??", "?\\?"))
