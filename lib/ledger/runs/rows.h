/* How a StoredRun becomes a row, and back. runs.h declares runs_read and runs_resolve. */
#pragma once

#include "lib/ledger/runs/runs.h"

/* `sql` is a binary COPY of RUN_COLUMNS. `runs` has pointers to resolved runs. */
bool runs_copy(Db *db, const Sql *sql, const GPtrArray *runs, GError **error);
