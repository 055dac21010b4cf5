/* Writing what a transaction has staged, and keeping the totals in step. */
#include "lib/ingest/state.h"

#include "lib/db/locks.h"
#include "lib/ledger/accounts.h"
#include "lib/ledger/runs/open.h"
#include "lib/ledger/runs/totals.h"
#include "lib/pricing/spread.h"

void ingest_replace(Ingest *ingest, const StoredRun *stored, const StoredRun *revised, int64_t entry) {
    Removal removal = {stored, entry};
    g_array_append_val(ingest->removed, removal);
    StoredRun *copy = g_memdup2(revised, sizeof *revised);
    g_ptr_array_add(ingest->copies, copy);
    g_ptr_array_add(ingest->added, copy);
}

void ingest_add_totals(Ingest *ingest, const StoredRun *stored, int sign, GArray *totals) {
    for (int i = 0; i < stored->charge_count; i++) {
        spread_charge(&stored->run, stored->charges[i].amount, stored->refund_share, ingest->zone,
                      ingest->shares);
        for (guint day = 0; day < ingest->shares->len; day++) {
            const DayShare *share = &g_array_index(ingest->shares, DayShare, day);
            TotalChange change = {.account = stored->account,
                                  .resource = stored->resources[i]->id,
                                  .day = share->day,
                                  .user = stored->user ? stored->user->id : 0,
                                  .cluster = stored->key.cluster,
                                  .class = stored->partition_qos->id,
                                  .runs = day == ingest->shares->len - 1 ? sign : 0,
                                  .charged = (Amount)sign * share->charged,
                                  .refunded = (Amount)sign * share->refunded};
            g_array_append_val(totals, change);
        }
    }
}

Effect effect_new(void) {
    return (Effect){g_array_new(FALSE, FALSE, sizeof(TotalChange)), 0, g_hash_table_new(NULL, NULL)};
}

void effect_clear(Effect *effect) {
    g_array_unref(effect->totals);
    g_hash_table_unref(effect->accounts);
}

void effect_write(Db *db, Effect *effect, DbTable *accounts) {
    GHashTableIter each;
    g_hash_table_iter_init(&each, effect->accounts);
    for (void *account; g_hash_table_iter_next(&each, &account, NULL); g_hash_table_iter_remove(&each))
        db_table_add(accounts, DB_INT(GPOINTER_TO_INT(account)));
    accounts_touch(db, accounts);
    totals_write(db, effect->totals);
    g_array_set_size(effect->totals, effect->summed = 0);
}

typedef struct {
    Ingest *ingest;
    Effect *effect;
} Writing;

static void note_effect(const StoredRun *stored, int sign, const Writing *writing) {
    Effect *effect = writing->effect;
    ingest_add_totals(writing->ingest, stored, sign, effect->totals);
    if (stored->account)
        g_hash_table_add(effect->accounts, GINT_TO_POINTER(stored->account));
    /* Runs that last for months each add many days. */
    if (effect->totals->len > 2 * effect->summed + 10 * BATCH_RUNS) {
        totals_sum(effect->totals);
        effect->summed = effect->totals->len;
    }
}

static void note_added(const StoredRun *stored, void *writing) {
    note_effect(stored, 1, writing);
}

static void delete_removed(Ingest *ingest, const Writing *writing) {
    g_autoptr(DbTable) keys = db_table_new(3);
    for (guint i = 0; i < ingest->removed->len; i++) {
        const Removal *removal = &g_array_index(ingest->removed, Removal, i);
        db_table_add(keys, DB_INT(removal->stored->key.job), DB_INT(removal->stored->key.time),
                     DB_ID(removal->entry));
        note_effect(removal->stored, -1, writing);
    }
    if (ingest->removed->len > 0)
        runs_delete(ingest->db, ingest->cluster->id, keys);
}

/* A finished run that stayed open would count twice. */
static bool close_open_runs(Ingest *ingest, DbTable *accounts, GError **error) {
    int64_t oldest = 0;
    if (!open_runs_oldest(ingest->db, ingest->cluster->id, &oldest, error))
        return false;
    g_autoptr(DbTable) keys = db_table_new(2);
    for (guint i = 0; i < ingest->added->len; i++) {
        const StoredRun *stored = ingest->added->pdata[i];
        if (stored->key.time >= oldest)
            db_table_add(keys, DB_INT(stored->key.job), DB_INT(stored->key.time));
    }
    return db_table_rows(keys) == 0 ||
           open_runs_delete(ingest->db, ingest->cluster->id, keys, accounts, error);
}

/* The other lane soon meets the same new names, and would wait for this whole batch to commit. */
static bool publish_names(const Ingest *ingest, GError **error) {
    if (!ingest->is_lane)
        return true;
    if (!lock_commit_and_keep(ingest->db, error))
        return false;
    runs_prefer_indexes(ingest->db);
    return db_check_ledger(ingest->db, error);
}

static bool swap_runs(Ingest *ingest, Effect *effect, GError **error) {
    Writing writing = {ingest, effect};
    delete_removed(ingest, &writing);
    return runs_insert(ingest->db, ingest->added, note_added, &writing, error);
}

static bool write_runs(Ingest *ingest, GError **error) {
    if (ingest->postponed)
        return swap_runs(ingest, ingest->postponed, error);
    g_auto(Effect) effect = effect_new();
    g_autoptr(DbTable) accounts = db_table_new(1);
    if (!close_open_runs(ingest, accounts, error) || !swap_runs(ingest, &effect, error))
        return false;
    /* This locks the cluster's row, so writers take turns from here and cannot deadlock on the totals. */
    cluster_count_runs(ingest->db, ingest->cluster, ingest->added->len - ingest->removed->len);
    /* Last, so that admins wait on these accounts for as short a time as can be. */
    effect_write(ingest->db, &effect, accounts);
    return true;
}

bool ingest_write_staged(Ingest *ingest, GError **error) {
    Db *db = ingest->db;
    if (ingest->changed->len + ingest->added->len == 0)
        return true;
    return runs_resolve(db, ingest->names, ingest->cluster, ingest->changed, error) &&
           runs_resolve(db, ingest->names, ingest->cluster, ingest->added, error) &&
           publish_names(ingest, error) &&
           runs_list_as_changed(db, ingest->cluster->id, ingest->changed, error) &&
           (ingest->added->len == 0 || write_runs(ingest, error));
}
