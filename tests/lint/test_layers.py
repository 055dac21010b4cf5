"""The tree's shape: what each folder may include."""
import re

from rig.process import ROOT
from tree import files_ending

INGEST_USES = ["lib/base", "lib/records", "lib/tariff", "lib/pricing", "lib/balance", "lib/db", "lib/ledger",
               "sql"]
LIBRARY = {
    "lib/base": [],
    "lib/records": ["lib/base"],
    "lib/sheet": ["lib/base", "lib/records"],
    "lib/allocation": ["lib/base", "lib/records"],
    "lib/tariff": ["lib/base", "lib/records"],
    "lib/pricing": ["lib/base", "lib/tariff"],
    "lib/balance": ["lib/base"],
    "lib/policy": ["lib/base", "lib/balance"],
    "lib/db": ["lib/base", "sql"],
    "lib/ledger": ["lib/base", "lib/balance", "lib/db", "sql"],
    "lib/ingest": INGEST_USES,
    "lib/corrections": [*INGEST_USES, "lib/ingest"],
    "lib/audit": [*INGEST_USES, "lib/ingest"],
}
MAY_INCLUDE = {
    **LIBRARY,
    "sql": [],
    "api": [*LIBRARY, "sql"],
    "daemon": [*LIBRARY, "sql", "api"],
    "cli": ["lib/base", "lib/records", "lib/sheet", "lib/allocation", "lib/tariff", "lib/pricing"],
}
CONFINED = {"libpq-fe.h": "lib/db/", "microhttpd.h": "api/", "slurm/": "daemon/slurm/"}
LINES_MAX = 500


def layer_of(path):
    return next((layer for layer in MAY_INCLUDE if str(path).startswith(layer + "/")), None)


def includes(opening):
    for path in files_ending(".c", ".h"):
        if path.parts[0] not in ("tests", "contrib"):
            for header in re.findall(rf'(?m)^# *include {opening}(.*?)[">]', (ROOT / path).read_text()):
                yield path, header


def test_layers_include_only_what_lies_below():
    wrong = [f"{path} includes {header}" for path, header in includes('"')
             if layer_of(header) not in (layer_of(path), *MAY_INCLUDE[layer_of(path)])]
    assert wrong == []


def test_libraries_stay_in_their_folders():
    wrong = [f"{path} includes {header}" for path, header in includes("<") for name, home in CONFINED.items()
             if name in header and not str(path).startswith(home)]
    assert wrong == []


def test_c_files_are_short():
    lengths = {str(path): (ROOT / path).read_text().count("\n") for path in files_ending(".c", ".h")}
    assert {path: lines for path, lines in lengths.items() if lines > LINES_MAX} == {}
