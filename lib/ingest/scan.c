#include "lib/ingest/scan.h"

#include "lib/db/locks.h"
#include "lib/ingest/state.h"

typedef struct {
    const Scan *scan;
    bool is_over;
} Paging;

static bool visit_page(Ingest *ingest, void *context, GError **error) {
    Paging *paging = context;
    DbRows *page = run_scan_next(ingest->db, error);
    const GArray *runs = ingest_read(ingest, page, error);
    if (!runs)
        return false;
    paging->is_over = runs->len == 0;
    if (paging->scan->watch)
        paging->scan->watch->done += runs->len;
    return paging->is_over || paging->scan->visit(ingest, runs, page, paging->scan->context, error);
}

static bool scan_cluster(Db *db, int32_t cluster, const Scan *scan, GError **error) {
    g_autoptr(Ingest) ingest =
        ingest_new(db, cluster, &(IngestOptions){.stop = scan->watch ? scan->watch->stop : NULL}, error);
    if (!ingest || !(scan->altered_by ? run_scan_altered_by(db, cluster, scan->altered_by, error)
                                      : run_scan_matching(db, cluster, &scan->filter, error)))
        return false;
    ingest->postponed = scan->effect;
    for (Paging paging = {scan}; !paging.is_over;)
        if (!(scan->effect ? ingest_transact : ingest_inspect)(ingest, visit_page, &paging, error))
            return false;
    return true;
}

bool ingest_scan_lock(Db *db, const Scan *scan, GError **error) {
    g_autoptr(DbRows) clusters = run_scan_clusters(db, scan->filter.cluster, scan->altered_by, error);
    if (!clusters)
        return false;
    lock_shared(db, LOCK_NAMES, 0);
    for (int row = 0; row < db_count(clusters); row++)
        lock_exclusive(db, LOCK_CORRECTION, db_id(clusters, row, 0));
    return true;
}

/* All at once, before any account's lock, which a batch of a later cluster may be waiting for. */
bool ingest_scan_lock_totals(Db *db, const Scan *scan, GError **error) {
    g_autoptr(DbRows) clusters = run_scan_clusters(db, scan->filter.cluster, scan->altered_by, error);
    for (int row = 0; clusters && row < db_count(clusters); row++)
        cluster_count_runs(db, &(Cluster){.id = db_id(clusters, row, 0)}, 0);
    return clusters;
}

bool ingest_scan(Db *db, const Scan *scan, GError **error) {
    g_autoptr(DbRows) clusters = run_scan_clusters(db, scan->filter.cluster, scan->altered_by, error);
    for (int row = 0; clusters && row < db_count(clusters); row++)
        if (!scan_cluster(db, db_id(clusters, row, 0), scan, error))
            return false;
    return clusters;
}

bool ingest_price_again(Ingest *ingest, StoredRun *stored, Pricer *pricer) {
    if (stored->marks & MARK_DISMISSED)
        return true;
    if (stored_run_needs_erased_name(stored, ingest->names, pricer))
        return false;
    ingest_price_with(ingest, stored, pricer);
    return true;
}

Amount stored_run_net(const StoredRun *stored, int charge) {
    Amount amount = stored->charges[charge].amount;
    return amount - amount_scale(amount, stored->refund_share, AMOUNT_ONE);
}
