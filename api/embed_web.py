"""Turns the dashboard's files into a C table: embed_web.py FOLDER CHART_JS"""
import hashlib
import json
import sys
from pathlib import Path

MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript",
               ".json": "application/json", ".svg": "image/svg+xml"}


def read_files(folder: Path, chart_js: Path) -> dict[str, bytes]:
    files = {str(file.relative_to(folder)): file.read_bytes()
             for file in sorted(folder.rglob("[!.]*")) if file.suffix in MEDIA_TYPES}
    # Listed here, so that a new language needs no file but its own.
    languages = {Path(name).stem: json.loads(content)["language"]
                 for name, content in files.items() if name.startswith("languages/")}
    return {**files, "languages.json": json.dumps(languages).encode(), "chart.min.js": chart_js.read_bytes()}


def literal(content: bytes) -> str:
    return '"' + "".join(f"\\{byte:o}" for byte in content) + '"'


if __name__ == "__main__":
    print("static const WebFile web_files[] = {")
    for name, content in read_files(Path(sys.argv[1]), Path(sys.argv[2])).items():
        media_type = f"{MEDIA_TYPES[Path(name).suffix]}; charset=utf-8"
        tag = f'"{hashlib.sha256(content).hexdigest()[:20]}"'
        print(f"{{{json.dumps(name)}, {json.dumps(media_type)}, {json.dumps(tag)}, {len(content)},")
        print(f" {literal(content)}}},")
    print("};")
