/* The audit's comparisons of one table with another, which the database makes. */
#pragma once

#include "lib/ledger/runs/runs.h"

#include <stdatomic.h>

enum {
    DIFFERENCES_LISTED_MAX = 1000
};

/* All are counted, and the first are listed as {"kind", "subject", "stored", "expected"}. */
typedef struct {
    json_t *listed;
    int64_t count;
} Differences;

void differences_add(Differences *differences, const char *kind, const char *subject, const char *stored,
                     const char *expected);

/* How a difference names a run. */
char *audit_run_subject(const char *cluster, RunKey key);

/* Both outside any transaction: they make and drop the temporary table of recounted totals, which a
 * read-only snapshot may fill. */
bool audit_begin(Db *db, GError **error);
bool audit_end(Db *db, GError **error);

/* Queued. Adds a GArray of TotalChange to what the daily totals should be. */
void audit_recount(Db *db, GArray *totals);

/* Once every run has been recounted. */
bool audit_compare(Db *db, Differences *differences, const atomic_bool *stop, GError **error);
