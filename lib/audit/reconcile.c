#include "lib/audit/reconcile.h"

#include "lib/ingest/pool_sums.h"
#include "lib/ingest/revise.h"
#include "lib/ledger/runs/reconciled.h"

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
    db_table_add(reconciliation->met, DB_INT(run->key.job), DB_INT(run->key.time));
    reconciliation->checked++;
    if (outcome == INGEST_DUPLICATE)
        return;
    const char *account = run->bill_to ? run->bill_to : run->run.account;
    find(&reconciliation->findings[outcome == INGEST_CHANGED ? CHANGED : MISSING], run, account);
    /* What is at stake is the difference, or all of it where another account would pay. */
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
    return reconciliation->ingest && reconciled_start(db, error) ? g_steal_pointer(&reconciliation) : NULL;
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
    return reconciled_note(reconciliation->ingest->db, met, error);
}

static bool find_gone_page(Ingest *ingest, Finding *gone, GError **error) {
    if (!ingest_refresh(ingest, error))
        return false;
    DbRows *rows = unreconciled_next(ingest->db, error);
    GArray *runs = ingest_read(ingest, rows, error);
    for (guint i = 0; runs && i < runs->len; i++)
        find(gone, &g_array_index(runs, StoredRun, i), db_text(rows, (int)i, "account_name"));
    return runs;
}

static bool find_gone(Db *db, void *context, GError **error) {
    Reconciliation *reconciliation = context;
    const ReconcileOptions *options = &reconciliation->options;
    Finding *gone = &reconciliation->findings[GONE];
    if (!unreconciled_find(db, options->cluster, options->from, options->to, reconciliation->ingest->zone,
                           error))
        return false;
    for (int64_t before = -1; before < gone->runs;) {
        before = gone->runs;
        if (!find_gone_page(reconciliation->ingest, gone, error))
            return false;
    }
    return true;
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
