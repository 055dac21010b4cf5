/* Stored runs, as rows and as structs. Only lib/ingest writes them. */
#pragma once

#include "lib/base/run.h"
#include "lib/ledger/clusters.h"
#include "lib/ledger/names.h"

typedef struct {
    int32_t cluster;
    JobId job;
    int64_t time;
} RunKey;

/* A run's public id, such as "1.4711.1772362740". Other text fails as "unknown_run". */
json_t *run_id_json(RunKey key);
bool run_id_parse(const char *text, RunKey *key, GError **error);

/* For a GHashTable of one cluster's keys. */
guint run_key_hash(const void *pointer);
gboolean run_key_equal(const void *left, const void *right);

/* These values are stored. */
typedef enum {
    MARK_HELD = 1 << 0,
    MARK_MOVED = 1 << 1,     /* an admin chose its account, and repricing keeps that */
    MARK_DISMISSED = 1 << 2, /* an admin dismissed it: a held run is never charged, a change never applied */
    MARK_HALF_ID = 1 << 3,   /* see run_has_half_id */
    MARK_TWIN = 1 << 4,      /* held as a likely twin, which no tariff can fix */
    MARK_REVIEWED = 1 << 5,  /* an admin accepted or dismissed it, so the audit does not doubt it */
    MARK_COUNTED = 1 << 6,   /* its activity is in the totals, even before Cluster's activity_from */
} RunMarks;

typedef struct {
    RunKey key;
    Run run; /* as the cluster names things, with no realm */
    unsigned marks;
    Day last_day;
    int32_t tariff;
    int64_t refund_share; /* of every charge; AMOUNT_ONE is all */
    int charge_count;
    Charge charges[CHARGES_MAX];
    const char *hold, *hold_reason; /* only when it has just been priced: held_runs has the stored ones */

    /* Who pays. Where `account` is 0, storing the run looks up `bill_to`, or makes it. */
    int32_t account;
    const char *bill_to; /* with its realm, or NULL */

    /* Where the text is stored. Storing the run fills in those that are NULL. */
    const Name *user, *partition_qos, *source_account, *job_resources, *resources[CHARGES_MAX];
} StoredRun;

/* A GArray of StoredRun from rows of one cluster. It finds the columns of columns.def by name, in any order
 * and among any others. It borrows from `rows` and from `names`. */
GArray *runs_read(Db *db, Names *names, const Cluster *cluster, const DbRows *rows, GError **error);

/* Rows for runs_read: every stored run that may be one of `runs` (of StoredRun), or its twin, but for those
 * of runs_of_same_tasks. */
DbRows *runs_near(Db *db, int32_t cluster, const GPtrArray *runs, GError **error);

/* For runs that have both ids: stored ones with the same task id, under any raw id. */
DbRows *runs_of_same_tasks(Db *db, int32_t cluster, const GPtrArray *runs, GError **error);

/* `keys` has the (job, key_time) of changed runs. The first gives rows for runs_read; the others are queued.
 */
DbRows *changed_runs_by_key(Db *db, int32_t cluster, DbTable *keys, GError **error);
void changes_dismiss(Db *db, int32_t cluster, DbTable *keys);
void changes_unlist(Db *db, int32_t cluster, DbTable *keys);

/* Up to `limit` held runs after a key, in key order, with a column hold_reason. A `hold` that is not NULL
 * picks one kind. Start from RUN_KEY_FIRST. */
#define RUN_KEY_FIRST(cluster_id) ((RunKey){cluster_id, INT64_MIN, INT64_MIN})
DbRows *runs_held_after(Db *db, RunKey after, int limit, const char *hold, GError **error);

/* Fills in the account and the Names of an array of StoredRun pointers, making what is new. */
bool runs_resolve(Db *db, Names *names, const Cluster *cluster, GPtrArray *runs, GError **error);

/* Both take resolved runs. The first also lists the held ones; the second takes runs that are not listed. */
bool runs_insert(Db *db, const GPtrArray *runs, GError **error);
bool runs_list_as_changed(Db *db, const GPtrArray *runs, GError **error);

/* Queued. `keys` has (job, key_time, entry): a run that has an entry is kept in run_history under it. */
void runs_delete(Db *db, int32_t cluster, DbTable *keys);

/* Queued, for the rest of the transaction: makes every look-up by key use its index. */
void runs_prefer_indexes(Db *db);

/* [{"resource", "amount"}], before any refund. */
json_t *stored_run_charges_json(const StoredRun *stored);
