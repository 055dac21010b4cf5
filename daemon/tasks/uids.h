/* Asks a cluster who its uids are: a new one at once, and all from time to time, since uids are reused. */
#pragma once

#include "daemon/tasks/work.h"

json_t *uids_task(const Work *work, const Task *task, GError **error);

bool uids_duty(const Work *work, GError **error);
bool uids_are_wanted(const ClusterSettings *cluster);
