#include "lib/ingest/scan.h"

static bool scan_cluster(Db *db, int32_t cluster, const RunScan *scan, GError **error) {
    g_autoptr(Ingest) ingest =
        ingest_new(db, cluster, &(IngestOptions){.stop = scan->watch ? scan->watch->stop : NULL}, error);
    if (!ingest)
        return false;
    bool is_open = scan->altered_by ? run_scan_altered_by(db, cluster, scan->altered_by, error)
                                    : run_scan_matching(db, cluster, &scan->filter, error);
    if (!is_open)
        return false;
    if (scan->writer)
        runs_prefer_indexes(db);
    while (ingest_refresh(ingest, error)) {
        DbRows *page = run_scan_next(db, error);
        const GArray *runs = ingest_read(ingest, page, error);
        if (!runs || runs->len == 0)
            return runs;
        if (scan->watch)
            scan->watch->done += runs->len;
        if (!scan->visit(ingest, runs, page, scan->context, error))
            return false;
        if (scan->writer && !run_writer_write_staged(scan->writer, ingest, error))
            return false;
    }
    return false;
}

RunWriter *ingest_scan_lock(Db *db, const RunScan *scan, AccountWatch watch, GError **error) {
    g_autoptr(DbRows) rows = run_scan_clusters(db, scan->filter.cluster, scan->altered_by, error);
    if (!rows)
        return NULL;
    g_autoptr(GArray) clusters = g_array_new(FALSE, FALSE, sizeof(int32_t));
    for (int row = 0; row < db_count(rows); row++) {
        int32_t cluster = db_id(rows, row, 0);
        lock_stored_runs(db, cluster);
        g_array_append_val(clusters, cluster);
    }
    return db_check_ledger(db, error) ? run_writer_new(db, clusters, watch) : NULL;
}

bool ingest_scan(Db *db, const RunScan *scan, GError **error) {
    g_autoptr(DbRows) clusters = run_scan_clusters(db, scan->filter.cluster, scan->altered_by, error);
    if (!clusters)
        return false;
    for (int row = 0; row < db_count(clusters); row++)
        if (!scan_cluster(db, db_id(clusters, row, 0), scan, error))
            return false;
    return !scan->writer || run_writer_write_totals(scan->writer, error);
}

Amount stored_run_net(const StoredRun *stored, int charge) {
    Amount amount = stored->charges[charge].amount;
    return amount - amount_scale(amount, stored->refund_share, AMOUNT_ONE);
}
