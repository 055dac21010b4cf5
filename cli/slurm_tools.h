/* Asking the local Slurm through its own commands, which need no rights and no libslurm. */
#pragma once

#include "lib/base/error.h"

/* What a command prints, as one text or as lines. `words` ends with NULL. */
char *slurm_output(const char *const *words, GError **error);
char **slurm_lines(const char *const *words, GError **error);

/* What `scontrol show config` prints. It has a ClusterName. */
char *slurm_config(GError **error);

/* One TRES of an association's GrpTRESMins. */
typedef struct {
    const char *account, *user; /* the user is "" for the account's own limit */
    const char *tres, *minutes;
    const char *resource; /* its name in the drafts: cpu, gpu_h100, mem_gib */
} SlurmLimit;

/* Of SlurmLimit: those of a cluster. Their text is interned. */
GArray *slurm_limits(const char *cluster, GError **error);

/* Whether the draft of the awards turns it into a grant. */
bool slurm_limit_is_award(const SlurmLimit *limit);
