/* The tasks that check the ledger against a cluster's source: run by run, and against sreport's totals. */
#pragma once

#include "daemon/tasks/tasks.h"

json_t *reconcile_task(const TaskContext *context, const Task *task, GError **error);
json_t *compare_task(const TaskContext *context, const Task *task, GError **error);
