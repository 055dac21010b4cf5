#include "lib/corrections/history.h"

#include "lib/ingest/revise.h"

typedef struct {
    DbRows *rows;
    json_t *steps;
} History;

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

static bool read_steps(Ingest *ingest, History *history, GError **error) {
    const DbRows *rows = history->rows;
    int account = db_column(rows, "account_name");
    const GArray *versions = ingest_read(ingest, g_steal_pointer(&history->rows), error);
    for (int row = 0; versions && row + 1 < (int)versions->len; row++) {
        const StoredRun *old = &g_array_index(versions, StoredRun, row);
        const StoredRun *new = old + 1;
        json_t *before = version_json(old, db_text(rows, row, account));
        json_t *after = version_json(new, db_text(rows, row + 1, account));
        json_t *step = entry_json(rows, row);
        json_object_update_new(step, json_pack("{so so}", "before", before, "after", after));
        json_array_append_new(history->steps, step);
        if ((old->tariff != new->tariff || !stored_runs_cost_alike(old, new)) &&
            !(add_explanation(ingest, old, before, error) && add_explanation(ingest, new, after, error)))
            return false;
    }
    return versions;
}

json_t *run_history(Db *db, RunKey key, const char *scope, GError **error) {
    g_autoptr(json_t) steps = json_array();
    History history = {run_versions(db, key, scope, error), steps};
    bool is_read = history.rows;
    if (is_read && db_count(history.rows) > 1) {
        g_autoptr(Ingest) ingest = ingest_new(db, key.cluster, NULL, error);
        is_read = ingest && ingest_refresh(ingest, error) && read_steps(ingest, &history, error);
    }
    db_rows_free(history.rows);
    return is_read ? g_steal_pointer(&steps) : NULL;
}
