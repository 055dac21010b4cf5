/* Gives the accounts and members that are made in allot their associations in Slurm, and removes those again:
 * see docs/tree.md. */
#pragma once

#include "daemon/tasks/tasks.h"

bool provision_is_wanted(const ClusterSettings *cluster);

/* Stores the cluster's mode. */
bool provision_declare(Db *db, const ClusterSettings *cluster, GError **error);

/* One pass, as a PeriodicTask. It asks Slurm only if the ledger has changed, or after some polls. */
bool provision_run(const TaskContext *context, GError **error);

/* Adds the users' associations that allot made to a set, each by association_key. The set frees its keys. */
bool provision_list_users(Db *db, int32_t cluster, GHashTable *keys, GError **error);
