/* What a new tariff prices by itself: held runs, and runs that only the default tariff has priced. */
#include "lib/ingest/write.h"

#include "lib/ledger/journal.h"
#include "sql/ingest/ingest.sql.h"

typedef struct {
    bool of_held;
    RunKey after, last;
    int64_t altered;
    int64_t entry, committed_entry; /* separate, because a page is repeated after a deadlock */
    bool is_last;
} RetryPage;

/* Hours never pass between accounts without a journal entry. One entry covers all pages. */
static bool journal_new_payers(Ingest *ingest, RetryPage *page, GError **error) {
    if (page->entry)
        return true;
    g_autoptr(json_t) detail =
        json_pack("{ss si}", "cluster", ingest->cluster->name, "tariff", ingest->cluster->tariff);
    Entry entry = {"reprice", .reason = "the cluster's first tariff bills these runs to other accounts",
                   .detail = detail};
    page->entry = journal_add(ingest->db, &entry, error);
    return page->entry;
}

static bool retry_page(Ingest *ingest, void *context, GError **error) {
    RetryPage *page = context;
    const Cluster *cluster = ingest->cluster;
    page->altered = 0;
    page->entry = page->committed_entry;
    page->is_last = !page->of_held && (!cluster->has_default_prices || cluster->tariff == TARIFF_DEFAULT_ID);
    if (page->is_last)
        return true;
    DbRows *rows = page->of_held
                       ? runs_held_after(ingest->db, page->after, PAGE_RUNS, NULL, error)
                       : db_query(ingest->db, error, sql_runs_at_default_price_after, DB_INT(cluster->id),
                                  DB_INT(page->after.job), DB_INT(page->after.time), DB_INT(PAGE_RUNS));
    GArray *runs = ingest_read(ingest, rows, error);
    Pricer *pricer = runs ? ingest_pricer(ingest, cluster->tariff, error) : NULL;
    if (!pricer)
        return false;
    for (guint i = 0; i < runs->len; i++) {
        const StoredRun *stored = &g_array_index(runs, StoredRun, i);
        page->last = stored->key;
        if (stored->marks & MARK_TWIN)
            continue;
        StoredRun revised;
        bool is_skipped = false;
        if (!ingest_reprice(ingest, stored, pricer, &revised, &is_skipped, error))
            return false;
        if (is_skipped)
            continue;
        revised.tariff = cluster->tariff;
        if (page->of_held && revised.tariff == stored->tariff &&
            g_strcmp0(revised.hold_reason, db_text(rows, (int)i, "hold_reason")) == 0)
            continue;
        int32_t payer = 0;
        if (!ingest_find_account(ingest, &revised, &payer, error))
            return false;
        bool has_new_payer = stored->charge_count > 0 && payer != stored->account;
        if (has_new_payer && !journal_new_payers(ingest, page, error))
            return false;
        ingest_replace(ingest, stored, &revised, has_new_payer ? page->entry : 0);
        page->altered += !page->of_held || !(revised.marks & MARK_HELD);
    }
    page->is_last = runs->len < PAGE_RUNS;
    if (page->is_last && !page->of_held)
        cluster_clear_default_prices(ingest->db, cluster);
    return true;
}

static bool retry_all(Ingest *ingest, bool of_held, int64_t *altered, GError **error) {
    for (RetryPage page = {of_held, RUN_KEY_FIRST(ingest->cluster->id)}; !page.is_last;
         page.after = page.last) {
        if (!ingest_write_stored(ingest, (AccountWatch){0}, retry_page, &page, error))
            return false;
        *altered += page.altered;
        page.committed_entry = page.entry;
    }
    return true;
}

bool ingest_retry_held(Ingest *ingest, int64_t *altered, GError **error) {
    if (!retry_all(ingest, true, altered, error))
        return false;
    return retry_all(ingest, false, altered, error);
}
