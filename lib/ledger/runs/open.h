/* Running and waiting jobs. Only lib/ingest writes them. */
#pragma once

#include "lib/ledger/runs/runs.h"

/* Rows of (job, key_time, digest, start_at, seconds). start_at is 0 for a job that waits. */
DbRows *open_runs_list(Db *db, int32_t cluster, GError **error);

typedef struct {
    StoredRun priced; /* for `seconds`, and for all of `count` */
    int64_t digest, from, seconds, count;
} OpenRun;

/* Deletes the rows of `keys` (job, key_time), and gives their accounts as one column. */
DbRows *open_runs_delete(Db *db, int32_t cluster, DbTable *keys, GError **error);

/* Queued. The runs are resolved, and their accounts locked. It leaves out those stored as finished. */
void open_runs_insert(Db *db, int32_t cluster, const OpenRun *runs, size_t count);
