/* What in Slurm's own set-up works against enforcement. */
#pragma once

#include "daemon/source/slurm.h"
#include "lib/db/db.h"

#define IGNORED_LIMITS_MESSAGE                                                                               \
    "Slurm ignores every stop. In slurm.conf, add limits to AccountingStorageEnforce, and restart slurmctld"

/* Stores the GrpTRESMins on accounts, for `allot enforce status` and quotes: jobs wait on them whatever
 * allot's balance is. Limits on users and on the root are left to the site. */
bool minute_limits_store(Db *db, int32_t cluster, const SlurmAccounts *slurm, GError **error);

/* What to do where slurm.conf gives no weight to `limit`, which is Fairshare or Priority. Else NULL. */
const char *obstacle_to_priority(const SlurmAccounts *slurm, const char *limit);

/* For `allotd --check`: a sentence for each. `slurm` has the limits of each QOS, and `rules` are the
 * cluster's. */
GPtrArray *obstacles_describe(const SlurmAccounts *slurm, const json_t *rules);
