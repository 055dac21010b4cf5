#include "lib/ledger/runs/runs.h"

#include "lib/ledger/runs/rows.h"
#include "sql/ledger/runs/runs.sql.h"

bool runs_insert(Db *db, const GPtrArray *runs, GError **error) {
    g_autoptr(DbTable) held = db_table_new(6);
    for (guint i = 0; i < runs->len; i++) {
        const StoredRun *stored = runs->pdata[i];
        if (stored->marks & MARK_HELD)
            db_table_add(held, DB_INT(stored->key.cluster), DB_INT(stored->key.job), DB_INT(stored->key.time),
                         DB_ID(stored->account), DB_TEXT(stored->hold), DB_TEXT(stored->hold_reason));
    }
    if (db_table_rows(held) > 0)
        db_queue(db, sql_hold_runs, DB_TABLE(held));
    return runs_copy(db, &sql_copy_runs, runs, error);
}

bool runs_list_as_changed(Db *db, const GPtrArray *runs, GError **error) {
    return runs_copy(db, &sql_copy_changed_runs, runs, error);
}

void runs_delete(Db *db, int32_t cluster, DbTable *keys) {
    db_queue(db, sql_delete_runs, DB_INT(cluster), DB_TABLE(keys));
}

DbRows *runs_by_key(Db *db, int32_t cluster, DbTable *keys, GError **error) {
    return db_query(db, error, sql_runs_by_key, DB_INT(cluster), DB_TABLE(keys));
}

DbRows *changed_runs_by_key(Db *db, int32_t cluster, DbTable *keys, GError **error) {
    return db_query(db, error, sql_changed_runs_by_key, DB_INT(cluster), DB_TABLE(keys));
}

DbRows *runs_held_after(Db *db, RunKey after, int limit, const char *hold, GError **error) {
    return db_query(db, error, sql_held_runs_after, DB_INT(after.cluster), DB_INT(after.job),
                    DB_INT(after.time), DB_INT(limit), DB_TEXT(hold));
}

DbRows *runs_at_default_price_after(Db *db, RunKey after, int limit, GError **error) {
    return db_query(db, error, sql_runs_at_default_price_after, DB_INT(after.cluster), DB_INT(after.job),
                    DB_INT(after.time), DB_INT(limit));
}

DbRows *run_versions(Db *db, RunKey key, const char *scope, GError **error) {
    return db_query(db, error, sql_run_versions, DB_INT(key.cluster), DB_INT(key.job), DB_INT(key.time),
                    DB_TEXT(scope));
}

bool runs_start_preview(Db *db, GError **error) {
    return db_script(db, sql_start_preview.text, error);
}

DbRows *runs_note_previewed(Db *db, DbTable *keys, GError **error) {
    return db_query(db, error, sql_note_previewed, DB_TABLE(keys));
}

void runs_prefer_indexes(Db *db) {
    db_queue(db, sql_prefer_indexes);
}

guint run_key_hash(const void *pointer) {
    const RunKey *key = pointer;
    return g_int64_hash(&key->job) * 31 + g_int64_hash(&key->time);
}

gboolean run_key_equal(const void *left, const void *right) {
    const RunKey *a = left;
    const RunKey *b = right;
    return a->job == b->job && a->time == b->time;
}

json_t *stored_run_charges_json(const StoredRun *stored) {
    json_t *charges = json_array();
    for (const Charge *charge = stored->charges; charge < stored->charges + stored->charge_count; charge++)
        json_array_append_new(charges, json_pack("{ss so}", "resource", charge->resource, "amount",
                                                 json_amount(charge->amount)));
    return charges;
}
