#include "lib/audit/reconcile.h"

#include "lib/ingest/pool_sums.h"
#include "lib/ingest/revise.h"
#include "sql/audit/reconciled.sql.h"

typedef struct {
    int64_t runs;
    PoolSums *sums;
    json_t *items;
} Finding;

enum {
    MISSING,
    CHANGED,
    GONE,
    FINDINGS
};

struct Reconciliation {
    ReconcileOptions options;
    Ingest *ingest;
    DbTable *met; /* since they were last noted */
    int64_t checked;
    Finding findings[FINDINGS];
};

static void find(Finding *finding, const StoredRun *stored, const char *account) {
    if (account)
        pool_sums_add(finding->sums, account, stored, 1);
    if (finding->runs++ < RECONCILE_ITEMS_LISTED)
        json_array_append_new(finding->items, json_pack("{ss so so so so}", "job", run_label(&stored->run).s,
                                                        "account", json_text(account), "user",
                                                        json_text(stored->user ? stored->user->key : NULL),
                                                        "end", json_instant(stored->run.end), "charges",
                                                        stored_run_charges_json(stored)));
}

static void observe(IngestOutcome outcome, const StoredRun *run, const StoredRun *stored, void *context) {
    Reconciliation *reconciliation = context;
    if (outcome == INGEST_EXPIRED)
        return;
    db_table_add(reconciliation->met, DB_INT(run->key.job), DB_INT(run->key.time));
    reconciliation->checked++;
    if (outcome == INGEST_DUPLICATE)
        return;
    const char *account = run->bill_to ? run->bill_to : run->run.account;
    find(&reconciliation->findings[outcome == INGEST_CHANGED ? CHANGED : MISSING], run, account);
    /* The amount in question is the difference, or all of it where another account would pay. */
    if (outcome == INGEST_CHANGED && account && g_strcmp0(run->run.account, stored->run.account) == 0)
        pool_sums_add(reconciliation->findings[CHANGED].sums, account, stored, -1);
}

Reconciliation *reconciliation_new(Db *db, ReconcileOptions options, GError **error) {
    g_autoptr(Reconciliation) reconciliation = g_new(Reconciliation, 1);
    *reconciliation = (Reconciliation){options, .met = db_table_new(2)};
    for (int i = 0; i < FINDINGS; i++)
        reconciliation->findings[i] = (Finding){.sums = pool_sums_new(), .items = json_array()};
    IngestOptions how = {!options.fixes, observe, reconciliation, options.stop};
    reconciliation->ingest = ingest_new(db, options.cluster, &how, error);
    if (!reconciliation->ingest || !db_script(db, sql_start_reconciling.text, error))
        return NULL;
    return g_steal_pointer(&reconciliation);
}

void reconciliation_free(Reconciliation *reconciliation) {
    if (!reconciliation)
        return;
    for (int i = 0; i < FINDINGS; i++) {
        pool_sums_free(reconciliation->findings[i].sums);
        json_decref(reconciliation->findings[i].items);
    }
    ingest_free(reconciliation->ingest);
    db_table_free(reconciliation->met);
    g_free(reconciliation);
}

bool reconciliation_add(Reconciliation *reconciliation, const OpenJob *jobs, size_t count, GError **error) {
    for (const OpenJob *job = jobs; job < jobs + count; job++)
        if (job->run.end >= reconciliation->options.from && job->run.end <= reconciliation->options.to &&
            !ingest_add(reconciliation->ingest, &job->run, error))
            return false;
    if (!ingest_flush(reconciliation->ingest, error))
        return false;
    g_autoptr(DbTable) met = reconciliation->met;
    reconciliation->met = db_table_new(2);
    return db_exec(reconciliation->ingest->db, error, sql_note_reconciled, DB_TABLE(met));
}

static bool find_gone(Db *db, void *context, GError **error) {
    Reconciliation *reconciliation = context;
    const ReconcileOptions *options = &reconciliation->options;
    Ingest *ingest = reconciliation->ingest;
    db_queue(db, sql_index_reconciled);
    db_queue(db, sql_find_unreconciled, DB_INT(options->cluster),
             DB_DAY(zone_day(ingest->zone, options->from)), DB_DAY(zone_day(ingest->zone, options->to)),
             DB_INT(options->from), DB_INT(options->to));
    while (ingest_refresh(ingest, error)) {
        DbRows *rows = db_query(db, error, sql_next_unreconciled);
        GArray *runs = ingest_read(ingest, rows, error);
        if (!runs || runs->len == 0)
            return runs;
        for (int i = 0; i < (int)runs->len; i++)
            find(&reconciliation->findings[GONE], &g_array_index(runs, StoredRun, i),
                 db_text(rows, i, "account_name"));
    }
    return false;
}

json_t *reconciliation_finish(Reconciliation *reconciliation, GError **error) {
    static const char *const names[] = {[MISSING] = "missing", [CHANGED] = "changed", [GONE] = "gone"};
    if (!db_transact(reconciliation->ingest->db, DB_COMMIT, find_gone, reconciliation, error))
        return NULL;
    json_t *result =
        json_pack("{sI so sb}", "checked", (json_int_t)reconciliation->checked, "through",
                  json_instant(reconciliation->options.to), "fixed", reconciliation->options.fixes);
    for (int i = 0; i < FINDINGS; i++) {
        const Finding *finding = &reconciliation->findings[i];
        json_object_set_new(result, names[i],
                            json_pack("{sI so sO}", "runs", (json_int_t)finding->runs, "totals",
                                      pool_sums_json(finding->sums), "items", finding->items));
    }
    return result;
}
