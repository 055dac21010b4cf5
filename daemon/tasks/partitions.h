/* A Slurm cluster's partitions, QOS and TRES, read for quotes, enforcement and OverTimeLimit. */
#pragma once

#include "daemon/tasks/tasks.h"

bool partitions_are_read(const ClusterSettings *cluster);

/* Charging does not need slurmctld. If it does not answer, the last facts stay and the task succeeds. */
bool partitions_read(const TaskContext *context, GError **error);
