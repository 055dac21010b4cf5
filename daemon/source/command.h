/* Runs Slurm's own commands for a cluster, on the host of its `sacct` or of its `helper`. Each call blocks,
 * from any thread, for at most the cluster's timeout_seconds. */
#pragma once

#include "daemon/settings.h"
#include "daemon/source/process.h"

/* A copy for queries that nothing should wait long for. */
static inline ClusterSettings cluster_with_short_timeout(const ClusterSettings *cluster) {
    ClusterSettings copy = *cluster;
    copy.timeout_seconds = MIN(copy.timeout_seconds, 5);
    return copy;
}

#define SACCT_ENDED_STATES "CD,CA,F,TO,NF,PR,BF,DL,OOM,RQ,RS"

/* Returns what the command printed. `words` ends with NULL, and the first is sacct, sacctmgr, scontrol,
 * squeue or sreport. No shell reads the words. The command has no input, so sacctmgr needs -i for a change.
 * It reads times in UTC, and prints them as seconds since 1970. The caller names the cluster, with -M or
 * cluster=.
 *
 * It fails as "not_operator" or "slurm_unavailable" if the command's status is not 0. sacctmgr has such a
 * status for a change that changes nothing, too. */
char *slurm_command(const ClusterSettings *cluster, Bounds bounds, const char *const *words, GError **error);

/* The same for a long output, which `read` takes as it arrives. */
bool slurm_command_read(const ClusterSettings *cluster, Bounds bounds, const char *const *words,
                        ProcessReader *read, void *context, GError **error);

/* Call it for each name that goes into a word. sacctmgr gives a meaning to an empty name, and to commas,
 * quotes and brackets. Fails as "bad_name". `what` is such as "account". */
bool slurm_name_check(const char *what, const char *name, GError **error);

/* Runs a script with sh on the host of `sacct`, and returns what it printed. `name` is for messages. */
char *sacct_host_script(const ClusterSettings *cluster, Bounds bounds, const char *name, const char *script,
                        GError **error);
