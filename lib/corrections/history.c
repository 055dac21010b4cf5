#include "lib/corrections/history.h"

#include "lib/ingest/revise.h"
#include "sql/corrections/corrections.sql.h"

static json_t *version_json(const StoredRun *run, const char *account) {
    return json_pack("{so si so so}", "account", json_text(account), "tariff", run->tariff, "refund_share",
                     json_amount(run->refund_share), "charges", stored_run_charges_json(run));
}

static json_t *entry_json(const DbRows *versions, int row) {
    static const char *const columns[] = {"entry", "at", "kind", "reason", "undoes", "undone_by"};
    json_t *entry = json_object();
    for (size_t i = 0; i < G_N_ELEMENTS(columns); i++)
        json_object_set_new(entry, columns[i], db_json(versions, row, columns[i]));
    return entry;
}

static bool add_explanation(Ingest *ingest, const StoredRun *run, json_t *version, GError **error) {
    Pricer *pricer = ingest_pricer(ingest, run->tariff, error);
    if (pricer)
        json_object_set_new(version, "explanation", stored_run_explain(run, ingest->names, pricer));
    return pricer;
}

json_t *run_history(Db *db, RunKey key, const char *scope, GError **error) {
    g_autoptr(DbRows) rows = db_query(db, error, sql_run_versions, DB_INT(key.cluster), DB_INT(key.job),
                                      DB_INT(key.time), DB_TEXT(scope));
    if (!rows || db_count(rows) < 2)
        return rows ? json_array() : NULL;
    g_autoptr(Ingest) ingest = ingest_new(db, key.cluster, NULL, error);
    if (!ingest || !ingest_refresh(ingest, error))
        return NULL;
    g_autoptr(GArray) versions = runs_read(db, ingest->names, ingest->cluster, rows, error);
    g_autoptr(json_t) steps = json_array();
    for (int row = 0; versions && row + 1 < (int)versions->len; row++) {
        const StoredRun *old = &g_array_index(versions, StoredRun, row), *new = old + 1;
        json_t *before = version_json(old, db_text(rows, row, "account_name"));
        json_t *after = version_json(new, db_text(rows, row + 1, "account_name"));
        json_t *step = entry_json(rows, row);
        json_object_update_new(step, json_pack("{so so}", "before", before, "after", after));
        json_array_append_new(steps, step);
        if (old->tariff == new->tariff && stored_runs_cost_alike(old, new))
            continue;
        if (!add_explanation(ingest, old, before, error) || !add_explanation(ingest, new, after, error))
            return NULL;
    }
    return versions ? g_steal_pointer(&steps) : NULL;
}
