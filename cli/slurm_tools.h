/* Asking the local Slurm through its own commands, which need no rights and no libslurm. */
#pragma once

#include "lib/base/error.h"

/* The lines that a command prints. `words` ends with NULL. */
char **slurm_lines(const char *const *words, GError **error);

/* The first group of `pattern` in the first line that matches it, or NULL. */
char *lines_find(char *const *lines, const char *pattern);

/* Each draft comes from one look at `scontrol show config`. */
typedef struct {
    char *name;
    char *priority_flags; /* may be NULL */
} SlurmCluster;

bool slurm_describe_cluster(SlurmCluster *cluster, GError **error);
void slurm_cluster_clear(SlurmCluster *cluster);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SlurmCluster, slurm_cluster_clear)
