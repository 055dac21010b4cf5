/* The runs that came back changed, and wait for an admin. */
#pragma once

#include "lib/ledger/runs/runs.h"

/* Rows for runs_read, as they came back: up to `limit` after a key, in key order. */
DbRows *undecided_changes(Db *db, RunKey after, int limit, GError **error);

/* Queued. `keys` has (job, key_time). */
void changes_dismiss(Db *db, int32_t cluster, DbTable *keys);
void changes_unlist(Db *db, int32_t cluster, DbTable *keys);
