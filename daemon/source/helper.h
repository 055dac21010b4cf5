/* Runs one operation of a cluster's allot-slurm. For accounts use slurm.h, and for jobs source.h. */
#pragma once

#include "daemon/settings.h"
#include "daemon/source/process.h"
#include "lib/base/json.h"
#include "lib/records/helper_rows.h"

/* Takes ownership of `request`, an object with the operation's own members: see daemon/slurm/operations.h.
 * Rows are passed to `handler` as they arrive; discard them if the call fails. `handler` may be NULL. */
bool helper_call(const ClusterSettings *cluster, Bounds bounds, const char *operation, json_t *request,
                 HelperRowHandler *handler, void *context, GError **error);

/* The same for an answer that is not rows. It fills in the words and the input of `process`. */
bool helper_run(const ClusterSettings *cluster, const char *operation, json_t *request, Process process,
                GError **error);
