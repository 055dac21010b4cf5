/* keep_runs_days: deleting old runs, and taking people's names off old totals. No balance changes. */
#pragma once

#include "lib/ledger/runs/runs.h"

#include <stdatomic.h>

enum {
    KEEP_RUNS_DAYS_MAX = 18000
};

/* Queued. Stores the setting, or 0 where it is off. */
void retention_declare(Db *db, int keep_days);

/* What retention_apply would do with `keep_days`, or with 0 by the setting. The reply of GET /v1/retention.
 */
json_t *retention_preview(Db *db, int keep_days, Day today, GError **error);

typedef struct {
    Day horizon;
    int64_t runs, totals; /* deleted; changed to name nobody */
    bool is_held_back;    /* the horizon is earlier than the setting asks, for now */
} Expired;

typedef enum {
    NOT_DELETED,
    MAYBE_DELETED,   /* and charged before that, so it must be rejected */
    TWIN_OF_DELETED, /* it looks like a deleted run in another time zone */
} DeletedMatch;

/* For a run that is not stored. */
bool retention_match(Db *db, const Cluster *cluster, GTimeZone *zone, const StoredRun *run,
                     DeletedMatch *match, GError **error);

/* Moves the ledger's runs_from forward by the setting, and then works in steps that each commit. */
bool retention_apply(Db *db, Day today, const atomic_bool *stop, Expired *expired, GError **error);
