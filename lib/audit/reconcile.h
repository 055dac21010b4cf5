/* Comparing all that a source holds for a period with the ledger. */
#pragma once

#include "lib/ingest/ingest.h"

enum {
    RECONCILE_ITEMS_LISTED = 1000
};

typedef struct {
    int32_t cluster;
    int64_t from, to; /* when the runs ended; both included */
    bool fixes;       /* charges the missing runs, and lists the changed ones for a decision */
    const atomic_bool *stop;
} ReconcileOptions;

typedef struct Reconciliation Reconciliation;

Reconciliation *reconciliation_new(Db *db, ReconcileOptions options, GError **error);
void reconciliation_free(Reconciliation *reconciliation);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Reconciliation, reconciliation_free)

/* The source's runs, in any order. Those that ended outside the period are skipped. */
bool reconciliation_add(Reconciliation *reconciliation, const OpenJob *jobs, size_t count, GError **error);

/* {"checked", "through", "fixed", "missing", "changed", "gone"}. Each of the last three has "runs", the
 * "totals" at stake (see pool_sums.h), and the first "items": {"job", "account", "user", "end", "charges"}.
 */
json_t *reconciliation_finish(Reconciliation *reconciliation, GError **error);
