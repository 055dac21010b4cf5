/* The keys that a reconciliation has met at the source, kept by the connection so that memory stays flat. */
#pragma once

#include "lib/db/db.h"

bool reconciled_start(Db *db, GError **error);

/* `keys` has (job, key_time). */
bool reconciled_note(Db *db, DbTable *keys, GError **error);

/* Inside a transaction: finds the cluster's other runs that ended from one instant through another. Then each
 * page has rows for runs_read with a column account_name, until one is empty. */
bool unreconciled_find(Db *db, int32_t cluster, int64_t from, int64_t to, GTimeZone *zone, GError **error);
DbRows *unreconciled_next(Db *db, GError **error);

/* The cluster's complete_through, or 0. */
bool cluster_polled_through(Db *db, int32_t cluster, int64_t *through, GError **error);
