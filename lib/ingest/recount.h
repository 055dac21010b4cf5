/* The slow part of an upgrade from allot 1.0.0: it changes the indexes of the runs, and then adds the
 * activity of the older runs to the totals. */
#pragma once

#include "lib/ledger/tasks.h"

#include <stdatomic.h>

#define RECOUNT_TASK "activity"

/* Queued. If such runs are left, makes sure that a configured cluster has the task. It covers all clusters.
 */
void recount_queue(Db *db);

/* Newest days first, in steps that each commit. New runs are charged meanwhile. */
json_t *recount_run(Db *db, const Task *task, const atomic_bool *stop, GError **error);
