/* Brings each cluster to the state that its policy wants: see docs/enforcement.md. Each has a thread and a
 * connection of its own, so that a slow Slurm or hook never delays charging. Of all daemons that share a
 * database, the one that holds the cluster's advisory lock acts. */
#pragma once

#include "daemon/settings.h"

/* See daemon/loop.h. The rules must be in force (rules.h). A stop kills the commands that are running. */
void enforcers_start(GPtrArray *loops, const Settings *settings);
