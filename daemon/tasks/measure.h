/* Reads the steps of charged runs, newest first, and stores what the runs used. */
#pragma once

#include "daemon/tasks/tasks.h"

bool steps_are_read(const ClusterSettings *cluster);

/* Returns when the queue is empty. */
bool steps_read(const TaskContext *context, GError **error);
