/* An Ingest's life, and its transactions. */
#include "lib/ingest/state.h"

#include "lib/db/locks.h"
#include "lib/db/migrate.h"
#include "lib/pricing/spread.h"

Ingest *ingest_new(Db *db, int32_t cluster, const IngestOptions *options, GError **error) {
    g_autoptr(Ingest) ingest = g_new(Ingest, 1);
    *ingest = (Ingest){.db = db,
                       .options = options ? *options : (IngestOptions){0},
                       .names = names_new(),
                       .pricers = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)pricer_free),
                       .shares = g_array_new(FALSE, FALSE, sizeof(DayShare)),
                       .batch = run_batch_new(),
                       .strings = g_string_chunk_new(STRING_BLOCK_BYTES),
                       .rows = g_ptr_array_new_with_free_func((GDestroyNotify)db_rows_free),
                       .read = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref),
                       .copies = g_ptr_array_new_with_free_func(g_free),
                       .removed = g_array_new(FALSE, FALSE, sizeof(Removal)),
                       .added = g_ptr_array_new(),
                       .changed = g_ptr_array_new()};
    ingest->zone = ledger_zone(db, error);
    ingest->cluster = ingest->zone ? cluster_get(db, cluster, error) : NULL;
    if (!ingest->cluster || (ingest->options.is_dry_run && !runs_start_preview(db, error)))
        return NULL;
    return g_steal_pointer(&ingest);
}

void ingest_free(Ingest *ingest) {
    if (!ingest)
        return;
    g_clear_pointer(&ingest->zone, g_time_zone_unref);
    names_free(ingest->names);
    cluster_free(ingest->cluster);
    g_hash_table_unref(ingest->pricers);
    g_array_unref(ingest->shares);
    run_batch_clear(&ingest->batch);
    g_free(ingest->places);
    g_array_unref(ingest->removed);
    g_string_chunk_free(ingest->strings);
    GPtrArray *arrays[] = {ingest->rows, ingest->read, ingest->copies, ingest->added, ingest->changed};
    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
        g_ptr_array_unref(arrays[i]);
    g_free(ingest);
}

IngestCounts ingest_counts(const Ingest *ingest) {
    return ingest->counts;
}

Db *ingest_db(const Ingest *ingest) {
    return ingest->db;
}

GTimeZone *ingest_zone(const Ingest *ingest) {
    return ingest->zone;
}

/* Drops what the last transaction kept, and learns what others have changed since. */
static bool refresh(Ingest *ingest, GError **error) {
    if (ingest->options.stop && *ingest->options.stop)
        return fail(error, ERROR_UNAVAILABLE, "stopped", "allotd is stopping");
    GPtrArray *arrays[] = {ingest->rows, ingest->read, ingest->copies, ingest->added, ingest->changed};
    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
        g_ptr_array_set_size(arrays[i], 0);
    g_array_set_size(ingest->removed, 0);
    g_string_chunk_clear(ingest->strings);
    ingest->now = instant_now();
    Cluster *cluster = cluster_get(ingest->db, ingest->cluster->id, error);
    if (!cluster)
        return false;
    cluster_free(ingest->cluster);
    ingest->cluster = cluster;
    return names_refresh(ingest->names, ingest->db, error);
}

typedef struct {
    Ingest *ingest;
    IngestWork *work;
    void *context;
    bool is_beside; /* a correction that may be under way */
} Transaction;

static bool stage(const Transaction *transaction, GError **error) {
    Ingest *ingest = transaction->ingest;
    if (!refresh(ingest, error) || !transaction->work(ingest, transaction->context, error))
        return false;
    if (!transaction->is_beside || ingest->removed->len + ingest->changed->len == 0)
        return true;
    lock_shared(ingest->db, LOCK_CORRECTION, ingest->cluster->id);
    return refresh(ingest, error) && transaction->work(ingest, transaction->context, error);
}

static bool run_locked(Db *db, void *context, GError **error) {
    const Transaction *transaction = context;
    Ingest *ingest = transaction->ingest;
    /* Always the names before a cluster, or a merge could deadlock with a batch. */
    lock_shared(db, LOCK_NAMES, 0);
    if (!transaction->is_beside)
        lock_shared(db, LOCK_CORRECTION, ingest->cluster->id);
    if (!ingest->postponed)
        (ingest->is_lane ? lock_shared : lock_exclusive)(db, LOCK_INGEST, ingest->cluster->id);
    runs_prefer_indexes(db);
    bool is_done = db_check_ledger(db, error) && stage(transaction, error) &&
                   ingest_write_staged(ingest, error) && db_flush(db, error);
    if (!is_done)
        names_forget(ingest->names);
    return is_done;
}

static bool transact(Transaction transaction, GError **error) {
    Ingest *ingest = transaction.ingest;
    if (ingest->may_have_rolled_back)
        names_forget(ingest->names);
    bool is_done = db_transact(ingest->db, DB_COMMIT, run_locked, &transaction, error);
    ingest->may_have_rolled_back = !is_done || db_in_transaction(ingest->db);
    return is_done;
}

bool ingest_transact(Ingest *ingest, IngestWork *work, void *context, GError **error) {
    return transact((Transaction){ingest, work, context}, error);
}

bool ingest_transact_beside(Ingest *ingest, IngestWork *work, void *context, GError **error) {
    return transact((Transaction){ingest, work, context, .is_beside = true}, error);
}

bool ingest_inspect(Ingest *ingest, IngestWork *work, void *context, GError **error) {
    return refresh(ingest, error) && work(ingest, context, error);
}

GArray *ingest_read(Ingest *ingest, DbRows *rows, GError **error) {
    if (!rows)
        return NULL;
    g_ptr_array_add(ingest->rows, rows);
    GArray *runs = runs_read(ingest->db, ingest->names, ingest->cluster, rows, error);
    if (runs)
        g_ptr_array_add(ingest->read, runs);
    return runs;
}
