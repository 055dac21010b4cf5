/* Brings each cluster to the state that its policy wants: see docs/enforcement.md. Each has a thread and a
 * connection of its own, so that a slow Slurm or hook never delays charging. Of all daemons that share a
 * database, the one that holds the cluster's advisory lock acts. */
#pragma once

#include "daemon/settings.h"

typedef struct Enforcers Enforcers;

/* Returns at once. The rules are in force (rules.h), and `settings` outlives the result. */
Enforcers *enforcers_start(const Settings *settings);

/* Kills the commands that are running, waits for the threads, and frees. Takes NULL. */
void enforcers_stop(Enforcers *enforcers);
