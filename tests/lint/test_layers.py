"""The tree's shape: what each folder may include, and who may write which tables."""
import re

from circles import circles
from rig.process import ROOT
from tree import files_ending

INGEST_USES = ["lib/base", "lib/records", "lib/tariff", "lib/pricing", "lib/balance", "lib/db", "lib/ledger",
               "sql"]
LIBRARY = {
    "lib/base": [],
    "lib/records": ["lib/base"],
    "lib/sheet": ["lib/base", "lib/records"],
    "lib/allocation": ["lib/base"],
    "lib/tariff": ["lib/base"],
    "lib/pricing": ["lib/base", "lib/tariff"],
    "lib/balance": ["lib/base"],
    "lib/policy": ["lib/base", "lib/balance"],
    "lib/db": ["lib/base", "sql"],
    "lib/ledger": ["lib/base", "lib/balance", "lib/db", "sql"],
    "lib/ingest": INGEST_USES,
    "lib/corrections": [*INGEST_USES, "lib/ingest"],
    "lib/audit": [*INGEST_USES, "lib/ingest"],
    "lib/efficiency": [*INGEST_USES, "lib/ingest", "lib/allocation"],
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
WRITE = re.compile(r"(?:INSERT INTO|UPDATE|DELETE FROM|COPY)\s+(\w+)")
# What a balance or a charge depends on.
MONEY = {"runs", "run_history", "held_runs", "changed_runs", "open_runs", "grants", "transfers", "openings",
         "member_caps", "pools", "pool_days", "pool_months", "usage_days", "cluster_days", "entries",
         "grant_revisions", "manual_charges", "prices", "terms", "closings", "invoices", "invoice_lines"}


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


def test_no_files_call_each_other_in_a_circle():
    assert circles() == []


def test_queries_are_used_by_the_folder_that_theirs_is_named_after():
    wrong = [f"{path} includes {header}" for path, header in includes('"')
             if header.endswith(".sql.h") and header.split("/")[1] not in path.parts[:2]]
    assert wrong == []


def test_only_the_ledger_writes_what_moves_money():
    queries = [path for path in files_ending(".sql")
               if path.parts[0] == "sql" and path.parts[1] != "migrations"]
    written = {(path, table) for path in queries
               for table in WRITE.findall((ROOT / path).read_text())}
    assert sorted(f"{path} writes {table}" for path, table in written
                  if table in MONEY and path.parts[1] != "ledger") == []
