/* Shared inside this folder. A pass takes a snapshot, applies its steps, and reports the result. */
#pragma once

#include "daemon/alerts/section.h"
#include "daemon/enforce/kinds.h"
#include "lib/ledger/events.h"
#include "lib/ledger/journal.h"

/* One cluster's, for as long as its connection holds the lock. */
typedef struct {
    const ClusterSettings *cluster;
    Bounds bounds;
    const AlertSettings *alerts;
    Destinations destinations;
    Db *db;
    GTimeZone *zone;

    /* Caches. */
    AccountCache *accounts;
    GHashTable *caps; /* by account id */
    Tariff *tariff;
    int32_t tariff_id;
    Kinds *kinds;
    SlurmAccounts *slurm; /* the limits as last read; NULL to read them again */
    bool has_access;      /* false to read the QOS and partitions again when they are needed */
    bool needs_users;     /* most associations are users', so they are read only where they matter */
    int64_t partitions_version;
    int64_t read_at_ms, limits_due_ms;

    /* What was last reported. */
    json_t *steps, *problems;
    int64_t failing_since_ms; /* 0 after a pass that succeeded */
    bool has_warned_of_leftovers;
} Enforcer;

/* The ledger and Slurm at one moment, and the steps that follow. It borrows from the enforcer's caches. */
typedef struct {
    bool is_acting; /* enforce = on, and neither paused nor in the first backfill */
    bool is_backfilling, has_other_clusters;
    PolicyBook *book;
    json_t *confirmed;
    DbRows *saved_rows;
    GStringChunk *strings;
    size_t running_count; /* the cluster's accounts that have a grant and no stop */
    PlanInput input;
    GHashTable *paces; /* see shares_by_account */
    GArray *steps;
} Snapshot;

/* snapshot.c. With `is_releasing` it wants no restriction. */
Snapshot *snapshot_take(Enforcer *enforcer, bool is_releasing, GError **error);
void snapshot_free(Snapshot *snapshot);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Snapshot, snapshot_free)

/* restrictions.c. Judges every account, and fills in the restrictions, `paces` and `running_count`. */
bool restrictions_collect(Enforcer *enforcer, Snapshot *snapshot, GError **error);
void restriction_free(void *pointer);
void cached_caps_free(void *pointer);

/* apply.c. It goes on after a change that fails, and gives the first failure. */
bool snapshot_has_work(const Snapshot *snapshot);
bool snapshot_apply(Enforcer *enforcer, const Snapshot *snapshot, Actor actor, GError **error);

/* report.c. Whether any status differs from the last report's. */
bool report_has_news(const Enforcer *enforcer, const Snapshot *snapshot);

/* Stores the steps, writes the submit file and raises alarms. `snapshot` and `failure` may be NULL. */
bool report_pass(Enforcer *enforcer, const Snapshot *snapshot, const GError *failure, int64_t began_ms,
                 GError **error);

static inline Step *step_at(const Snapshot *snapshot, guint index) {
    return &g_array_index(snapshot->steps, Step, index);
}

/* Null for "". */
static inline json_t *json_filled(const char *text) {
    return json_text(*text ? text : NULL);
}

static inline json_t *json_limit(int64_t limit) {
    return limit == LIMIT_UNSET ? json_null() : json_integer(limit);
}
