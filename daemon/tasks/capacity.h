/* Stores how many cores and GPUs a cluster has had: from its settings, or else from slurmdbd. */
#pragma once

#include "daemon/tasks/tasks.h"

bool capacity_read(const TaskContext *context, GError **error);
