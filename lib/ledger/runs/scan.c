#include "lib/ledger/runs/scan.h"

#include "sql/ledger/runs/scan.sql.h"

#include <inttypes.h>

json_t *run_id_json(RunKey key) {
    return json_sprintf("%d.%" PRId64 ".%" PRId64, key.cluster, key.job, key.time);
}

bool run_id_parse(const char *text, RunKey *key, GError **error) {
    g_auto(GStrv) parts = g_strsplit(text, ".", 4);
    gint64 numbers[3];
    bool is_id = g_strv_length(parts) == 3;
    for (int i = 0; is_id && i < 3; i++)
        is_id = g_ascii_string_to_signed(parts[i], 10, i ? G_MININT64 : 1, i ? G_MAXINT64 : G_MAXINT16,
                                         &numbers[i], NULL);
    if (!is_id)
        return fail(error, ERROR_NOT_FOUND, "unknown_run",
                    "that is not a run's id: find a job's runs at /v1/runs?job=JOB");
    *key = (RunKey){(int32_t)numbers[0], numbers[1], numbers[2]};
    return true;
}

DbRows *run_scan_clusters(Db *db, int32_t cluster, int64_t entry, GError **error) {
    return db_query(db, error, sql_scanned_clusters, DB_ID(cluster), DB_ID(entry));
}

bool run_scan_matching(Db *db, int32_t cluster, const RunFilter *filter, GError **error) {
    db_queue(db, sql_plan_for_all_rows);
    bool has_interval = filter->running_to != 0;
    return db_exec(db, error, sql_scan_matching, DB_INT(cluster), DB_BOOL(filter->includes_dismissed),
                   DB_ID(filter->job), DB_ID(filter->key_time), DB_ID(filter->account), DB_ID(filter->user),
                   DB_TEXT(filter->partition), DB_TEXT(filter->state),
                   has_interval ? DB_INT(filter->running_from) : DB_NULL, DB_ID(filter->running_to),
                   DB_DAY(filter->from), DB_DAY(filter->to), DB_ID(filter->duplicate_of));
}

bool run_scan_altered_by(Db *db, int32_t cluster, int64_t entry, GError **error) {
    runs_prefer_indexes(db);
    return db_exec(db, error, sql_scan_altered_by, DB_INT(cluster), DB_INT(entry));
}

DbRows *run_scan_next(Db *db, GError **error) {
    DbRows *page = db_query(db, error, sql_scan_next);
    if (page && db_count(page) == 0)
        db_queue(db, sql_scan_close);
    return page;
}

RunAfterUndo run_scan_after_undo(const DbRows *page, int row) {
    return (RunAfterUndo){.earlier_tariff = db_id(page, row, "earlier_tariff"),
                          .refund_share = db_int(page, row, "standing_share"),
                          .moved_to = db_id(page, row, "moved_to"),
                          .unmoved_account = db_id(page, row, "unmoved_account"),
                          .was_assigned = db_int(page, row, "unmoved_marks") & MARK_MOVED};
}

bool run_filter_count_open(Db *db, const RunFilter *filter, int64_t *count, GError **error) {
    g_autoptr(DbRows) rows =
        db_query(db, error, sql_count_open_matching, DB_ID(filter->cluster), DB_ID(filter->account),
                 DB_ID(filter->user), DB_TEXT(filter->partition), DB_INT(filter->running_to));
    *count = rows ? db_int(rows, 0, 0) : 0;
    return rows;
}
