/* A run as it stood before each journal entry that altered it, and last as it stands. */
#pragma once

#include "lib/ledger/runs/runs.h"

/* Rows for runs_read. `scope` is the caller's, as the SQL type has it. */
DbRows *run_versions(Db *db, RunKey key, const char *scope, GError **error);

/* The entry that ended a version: {"entry", "at", "kind", "reason", "undoes", "undone_by"}. */
json_t *run_version_entry(const DbRows *versions, int row);

/* Who paid, or NULL where that is nobody or is outside the scope. */
const char *run_version_account(const DbRows *versions, int row);
