/* Asks a cluster's allot-slurm. Typed calls are in slurm.h, and those for jobs behind source.h. */
#pragma once

#include "daemon/settings.h"
#include "daemon/source/process.h"
#include "lib/base/json.h"
#include "lib/records/helper_rows.h"

/* Takes over `request`, an object with the operation's own members: see daemon/slurm/operations.h. Rows are
 * handed on as they come, and count for nothing unless the call succeeds. `handler` may be NULL. */
bool helper_call(const ClusterSettings *cluster, Bounds bounds, const char *operation, json_t *request,
                 HelperRowHandler *handler, void *context, GError **error);
