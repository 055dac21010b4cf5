/* Finds two sections of the settings that reach one cluster, by whatever path, source or address. Two
 * different clusters may share a name and even a host name. So sections are duplicates only if they have the
 * same slurm_name, their slurmdbd has the same DbdHost and DbdPort, and they have a run in common. */
#pragma once

#include "daemon/tasks/tasks.h"

/* For the start and for --check. It passes sections whose sources do not answer within seconds. */
bool duplicates_check_settings(const Settings *settings, GError **error);

/* Removes from `jobs`, an array of OpenJob, the runs that another such cluster has in the ledger. Fails as
 * "duplicate_cluster" if an earlier section reads that cluster for the same days. Hold
 * polling_lock_namesakes until the remaining runs are committed. */
bool duplicates_drop(const TaskContext *context, GArray *jobs, GError **error);
