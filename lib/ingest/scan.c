#include "lib/ingest/scan.h"

#include "sql/ingest/scan.sql.h"

static void open_cursor(Db *db, int32_t cluster, const RunScan *scan) {
    const RunFilter *filter = &scan->filter;
    if (scan->altered_by) {
        runs_prefer_indexes(db);
        db_queue(db, sql_scan_altered_by, DB_INT(cluster), DB_INT(scan->altered_by));
        return;
    }
    db_queue(db, sql_plan_for_all_rows);
    db_queue(db, sql_scan_matching, DB_INT(cluster), DB_BOOL(filter->includes_dismissed), DB_ID(filter->job),
             DB_ID(filter->key_time), DB_ID(filter->account), DB_ID(filter->user), DB_TEXT(filter->partition),
             DB_TEXT(filter->state), filter->running_to ? DB_INT(filter->running_from) : DB_NULL,
             DB_ID(filter->running_to), DB_DAY(filter->from), DB_DAY(filter->to),
             DB_ID(filter->duplicate_of));
}

static DbRows *find_clusters(Db *db, const RunScan *scan, GError **error) {
    return db_query(db, error, sql_scanned_clusters, DB_ID(scan->filter.cluster), DB_ID(scan->altered_by));
}

static bool scan_cluster(Db *db, int32_t cluster, const RunScan *scan, GError **error) {
    g_autoptr(Ingest) ingest =
        ingest_new(db, cluster, &(IngestOptions){.stop = scan->watch ? scan->watch->stop : NULL}, error);
    if (!ingest)
        return false;
    open_cursor(db, cluster, scan);
    if (scan->writer)
        runs_prefer_indexes(db);
    while (ingest_refresh(ingest, error)) {
        DbRows *page = db_query(db, error, sql_scan_next);
        const GArray *runs = ingest_read(ingest, page, error);
        if (!runs || runs->len == 0)
            return runs && db_exec(db, error, sql_scan_close);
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
    g_autoptr(DbRows) rows = find_clusters(db, scan, error);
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
    g_autoptr(DbRows) clusters = find_clusters(db, scan, error);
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
