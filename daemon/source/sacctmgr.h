/* Reads sacctmgr's lists. */
#pragma once

#include "daemon/source/command.h"

/* `width` is a first guess, in bytes. A longer value costs one more call. */
typedef struct {
    const char *name;
    int width;
} SacctmgrColumn;

typedef struct {
    size_t row_count, column_count;
    GPtrArray *cells;
    GStringChunk *strings;
} SacctmgrTable;

/* Runs "sacctmgr list" with `words`, which end with NULL. `columns` ends with one that has no name. Any
 * text in a value stays in its cell. */
SacctmgrTable *sacctmgr_list(const ClusterSettings *cluster, Bounds bounds, const char *const *words,
                             const SacctmgrColumn *columns, GError **error);
void sacctmgr_table_free(SacctmgrTable *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SacctmgrTable, sacctmgr_table_free)

/* A value that is not set is "". */
static inline const char *const *sacctmgr_row(const SacctmgrTable *table, size_t index) {
    return (const char *const *)table->cells->pdata + index * table->column_count;
}

/* Fails as "unknown_cluster", or as "not_operator" where slurmdbd would show allot only a part. */
bool sacctmgr_check_access(const ClusterSettings *cluster, Bounds bounds, GError **error);

/* The names of the TRES that Slurm tracks, such as gres/gpu. */
GStrv sacctmgr_list_tres(const ClusterSettings *cluster, Bounds bounds, GError **error);
