#include "lib/ingest/write.h"

#include "lib/db/locks.h"
#include "lib/ledger/accounts.h"
#include "lib/ledger/runs/open.h"
#include "lib/ledger/runs/totals.h"
#include "sql/ingest/ingest.sql.h"

/* A run of ten years adds to 3,650 daily totals, so a count of runs bounds neither memory nor time. */
enum {
    TOTALS_IN_MEMORY_MAX = 60000,
    TOTALS_BETWEEN_WRITES_MAX = 10000000, /* a connection that is silent for long counts as frozen */
};

struct RunWriter {
    Db *db;
    GArray *clusters;
    AccountWatch watch;
    GHashTable *accounts;      /* a set of ids */
    GArray *unlocked_accounts; /* of int32_t: those of them that are not locked yet */
    GArray *totals;            /* of TotalChange */
    guint summed_away;         /* how many more `totals` would have, had they not been summed */
};

RunWriter *run_writer_new(Db *db, const GArray *clusters, AccountWatch watch) {
    RunWriter *writer = g_new(RunWriter, 1);
    *writer = (RunWriter){.db = db,
                          .clusters = g_array_copy((GArray *)clusters),
                          .watch = watch,
                          .accounts = g_hash_table_new(NULL, NULL),
                          .unlocked_accounts = g_array_new(FALSE, FALSE, sizeof(int32_t)),
                          .totals = g_array_new(FALSE, FALSE, sizeof(TotalChange))};
    return writer;
}

void run_writer_free(RunWriter *writer) {
    if (!writer)
        return;
    g_array_unref(writer->clusters);
    g_hash_table_unref(writer->accounts);
    g_array_unref(writer->unlocked_accounts);
    g_array_unref(writer->totals);
    g_free(writer);
}

int32_t run_writer_only_account(const RunWriter *writer) {
    g_autoptr(GList) ids = g_hash_table_get_keys(writer->accounts);
    return ids && !ids->next ? GPOINTER_TO_INT(ids->data) : 0;
}

static void note_account(RunWriter *writer, int32_t account) {
    if (account && g_hash_table_add(writer->accounts, GINT_TO_POINTER(account)))
        g_array_append_val(writer->unlocked_accounts, account);
}

/* The clusters' rows come first, so that their writers take turns and cannot deadlock on the totals. */
static bool lock_accounts(RunWriter *writer, GError **error) {
    GArray *accounts = writer->unlocked_accounts;
    if (accounts->len == 0)
        return true;
    for (guint i = 0; i < writer->clusters->len; i++)
        cluster_count_runs(writer->db, &(Cluster){.id = g_array_index(writer->clusters, int32_t, i)}, 0);
    if (writer->watch.before && !writer->watch.before(accounts, writer->watch.context, error))
        return false;
    g_autoptr(DbTable) ids = db_table_new(1);
    for (guint i = 0; i < accounts->len; i++)
        db_table_add(ids, DB_INT(g_array_index(accounts, int32_t, i)));
    accounts_lock(writer->db, ids);
    g_array_set_size(accounts, 0);
    return true;
}

bool run_writer_write_totals(RunWriter *writer, GError **error) {
    if (!lock_accounts(writer, error))
        return false;
    totals_write(writer->db, writer->totals);
    g_array_set_size(writer->totals, 0);
    writer->summed_away = 0;
    return db_flush(writer->db, error);
}

static bool bound_totals(RunWriter *writer, GError **error) {
    guint count = writer->totals->len;
    if (count < TOTALS_IN_MEMORY_MAX)
        return true;
    totals_sum(writer->totals);
    writer->summed_away += count - writer->totals->len;
    if (writer->totals->len < TOTALS_IN_MEMORY_MAX / 2 && writer->summed_away < TOTALS_BETWEEN_WRITES_MAX)
        return true;
    return run_writer_write_totals(writer, error);
}

/* Runs that share totals come together, so that few totals are written twice. */
static int compare_payers(const void *left, const void *right) {
    const StoredRun *a = ((const StagedRun *)left)->revised;
    const StoredRun *b = ((const StagedRun *)right)->revised;
    if (a->account != b->account)
        return a->account - b->account;
    return (a->user ? a->user->id : 0) - (b->user ? b->user->id : 0);
}

static bool add_totals(RunWriter *writer, Ingest *ingest, GError **error) {
    g_array_sort(ingest->staged, compare_payers);
    for (guint i = 0; i < ingest->staged->len; i++) {
        const StagedRun *staged = &g_array_index(ingest->staged, StagedRun, i);
        if (staged->stored)
            ingest_add_totals(ingest, staged->stored, -1, writer->totals);
        ingest_add_totals(ingest, staged->revised, 1, writer->totals);
        if (!bound_totals(writer, error))
            return false;
    }
    return true;
}

bool run_writer_count_activity(RunWriter *writer, Ingest *ingest, const StoredRun *stored, GError **error) {
    if (stored->marks & MARK_COUNTED)
        return true;
    StoredRun counted = *stored;
    counted.marks |= MARK_COUNTED;
    note_account(writer, stored->account);
    ingest_add_totals(ingest, stored, -1, writer->totals);
    ingest_add_totals(ingest, &counted, 1, writer->totals);
    return bound_totals(writer, error);
}

/* A finished run that stayed open would count twice. */
static bool close_open_runs(RunWriter *writer, const Ingest *ingest, GError **error) {
    int64_t oldest = 0;
    if (!db_rows_take_int(db_query(ingest->db, error, sql_oldest_open_run, DB_INT(ingest->cluster->id)),
                          &oldest))
        return false;
    g_autoptr(DbTable) keys = db_table_new(2);
    for (guint i = 0; i < ingest->staged->len; i++) {
        const StagedRun *staged = &g_array_index(ingest->staged, StagedRun, i);
        if (!staged->stored && staged->revised->key.time >= oldest)
            db_table_add(keys, DB_INT(staged->revised->key.job), DB_INT(staged->revised->key.time));
    }
    if (db_table_rows(keys) == 0)
        return true;
    g_autoptr(DbRows) accounts = open_runs_delete(ingest->db, ingest->cluster->id, keys, error);
    for (int row = 0; accounts && row < db_count(accounts); row++)
        note_account(writer, db_id(accounts, row, 0));
    return accounts;
}

static bool alters_held_count(const StoredRun *stored, const StoredRun *revised) {
    bool was_held = stored->marks & MARK_HELD;
    bool is_held = revised->marks & MARK_HELD;
    return was_held != is_held || (is_held && stored->account != revised->account);
}

bool run_writer_write_staged(RunWriter *writer, Ingest *ingest, GError **error) {
    Db *db = ingest->db;
    g_autoptr(GPtrArray) runs = g_ptr_array_sized_new(ingest->staged->len);
    for (guint i = 0; i < ingest->staged->len; i++) {
        StoredRun *revised = g_array_index(ingest->staged, StagedRun, i).revised;
        revised->marks |= MARK_COUNTED;
        g_ptr_array_add(runs, revised);
    }
    if (!runs_resolve(db, ingest->names, ingest->cluster, runs, error))
        return false;

    g_autoptr(DbTable) replaced = db_table_new(3);
    bool alters_holds = false;
    for (guint i = 0; i < ingest->staged->len; i++) {
        const StagedRun *staged = &g_array_index(ingest->staged, StagedRun, i);
        const StoredRun *stored = staged->stored;
        note_account(writer, staged->revised->account);
        if (!stored)
            continue;
        if (!ingest_check_openings(ingest, stored, staged->revised, error))
            return false;
        note_account(writer, stored->account);
        alters_holds |= alters_held_count(stored, staged->revised);
        db_table_add(replaced, DB_INT(stored->key.job), DB_INT(stored->key.time), DB_ID(staged->entry));
    }
    /* A balance counts held runs from their rows, so the watcher must read it before the rows change. */
    if (alters_holds && !lock_accounts(writer, error))
        return false;
    if (db_table_rows(replaced) > 0)
        runs_delete(db, ingest->cluster->id, replaced);
    if (!runs_insert(db, runs, error))
        return false;

    int64_t new_runs = runs->len - (int64_t)db_table_rows(replaced);
    if (new_runs > 0) {
        if (!close_open_runs(writer, ingest, error))
            return false;
        cluster_count_runs(db, ingest->cluster, new_runs);
    }
    return add_totals(writer, ingest, error);
}

typedef struct {
    Ingest *ingest;
    LockKind lock;
    AccountWatch watch;
    IngestWork *work;
    void *context;
} WriteCall;

static void lock_runs(Db *db, LockKind lock, int32_t cluster) {
    lock_shared(db, LOCK_NAMES, 0);
    lock_exclusive(db, lock, cluster);
}

void lock_stored_runs(Db *db, int32_t cluster) {
    lock_runs(db, LOCK_CORRECTION, cluster);
}

static bool write_locked(Db *db, void *context, GError **error) {
    const WriteCall *call = context;
    Ingest *ingest = call->ingest;
    if (ingest->may_have_rolled_back)
        names_clear_cache(ingest->names);
    ingest->may_have_rolled_back = true;
    lock_runs(db, call->lock, ingest->cluster->id);
    runs_prefer_indexes(db);
    if (!db_check_ledger(db, error) || !ingest_refresh(ingest, error))
        return false;
    if (!call->work(ingest, call->context, error))
        return false;
    g_autoptr(GArray) clusters = g_array_new(FALSE, FALSE, sizeof(int32_t));
    g_array_append_val(clusters, ingest->cluster->id);
    g_autoptr(RunWriter) writer = run_writer_new(db, clusters, call->watch);
    if (!run_writer_write_staged(writer, ingest, error))
        return false;
    return run_writer_write_totals(writer, error);
}

static bool transact(WriteCall call, GError **error) {
    bool is_done = db_transact(call.ingest->db, DB_COMMIT, write_locked, &call, error);
    call.ingest->may_have_rolled_back = !is_done || db_in_transaction(call.ingest->db);
    return is_done;
}

bool ingest_write_new(Ingest *ingest, IngestWork *work, void *context, GError **error) {
    return transact((WriteCall){ingest, LOCK_INGEST, {0}, work, context}, error);
}

bool ingest_write_stored(Ingest *ingest, AccountWatch watch, IngestWork *work, void *context,
                         GError **error) {
    return transact((WriteCall){ingest, LOCK_CORRECTION, watch, work, context}, error);
}
