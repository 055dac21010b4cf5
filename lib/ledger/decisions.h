/* The runs that wait for an admin: held ones and changed ones. */
#pragma once

#include "lib/ledger/runs.h"

/* Rows for runs_read: up to `limit` after a key, in key order. The first gives changed runs as they came
 * back. */
DbRows *undecided_changes(Db *db, RunKey after, int limit, GError **error);
DbRows *undecided_holds(Db *db, RunKey after, int limit, const char *hold, GError **error);

/* Queued. `keys` has (job, key_time). */
void changes_dismiss(Db *db, int32_t cluster, DbTable *keys);
void changes_unlist(Db *db, int32_t cluster, DbTable *keys);
