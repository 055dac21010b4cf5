/* Asking the local Slurm through its own commands, which need no rights and no libslurm. */
#pragma once

#include "lib/base/error.h"

/* What a command prints, whole or as lines. `words` ends with NULL. */
char *slurm_output(const char *const *words, GError **error);
char **slurm_lines(const char *const *words, GError **error);

/* What `scontrol show config` prints. It has a ClusterName. */
char *slurm_config(GError **error);
