/* The task that reads a cluster's source again. */
#pragma once

#include "daemon/tasks/work.h"

json_t *reconcile_task(const Work *work, const Task *task, GError **error);
