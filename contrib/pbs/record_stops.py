"""An enforce_hook that keeps the current stops in a file, for runjob_hook.py. It needs no privileges.

Usage: record_stops.py FILE, with one change on standard input. See docs/enforcement.md.
"""
import json
import sys
from pathlib import Path


def main(path: Path) -> None:
    change = json.load(sys.stdin)
    stops = json.loads(path.read_text()) if path.exists() else {}
    account = change["account"].lower()
    own = [stop for stop in stops.pop(account, [])
           if (stop["resource"], stop["user"]) != (change["resource"], change["user"])]
    if change["state"] == "stopped":
        own.append({key: change[key] for key in ("resource", "user", "reason")})
    if own:
        stops[account] = own
    # The PBS server may read the file at any moment.
    draft = path.with_suffix(".new")
    draft.write_text(json.dumps(stops))
    draft.replace(path)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
