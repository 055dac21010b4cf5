/* Members, managers, parents, default accounts and QoS names, from a cluster's associations in Slurm. */
#pragma once

#include "daemon/tasks/tasks.h"

/* At start-up: records what the settings allow, and drops what came from a cluster that is no longer
 * followed. */
bool associations_declare(Db *db, const ClusterSettings *cluster, GError **error);

bool associations_are_followed(const ClusterSettings *cluster);
bool associations_sync(const TaskContext *context, GError **error);

/* Makes the parameters' `slurm_account` the default one of the user who asked. */
json_t *set_default_task(const TaskContext *context, const Task *task, GError **error);
