/* The queries of repricing, and of decisions on changed runs. */
#pragma once

#include "lib/ledger/runs/runs.h"

/* The runs that another tariff priced, from after `after` on the day `from`, through the day `to`. */
typedef struct {
    int32_t tariff;
    Day from, to;
    RunKey after;
} Unrepriced;

/* Rows for runs_read, by last day and then by key. */
DbRows *repricing_next(Db *db, const Unrepriced *left, int limit, GError **error);

/* Before the first page. */
bool repricing_count(Db *db, const Unrepriced *left, int64_t *count, GError **error);

/* Of each opening balance: the account's id, the resource, the cut-over day, the account's name and the
 * newest tariff when it was set. */
DbRows *repricing_openings(Db *db, GError **error);

/* Takes the cluster's correction lock, so that the answer holds until the transaction ends. */
bool repricing_check_undoable(Db *db, int64_t entry, GError **error);

/* Rows for runs_read, of changed runs that wait for an admin: up to `limit` after a key, in key order. */
DbRows *undecided_changes(Db *db, RunKey after, int limit, GError **error);

/* Queued. `keys` has (job, key_time). */
void changes_dismiss(Db *db, int32_t cluster, DbTable *keys);
void changes_unlist(Db *db, int32_t cluster, DbTable *keys);
