#include "lib/ledger/runs/step_queue.h"

#include "sql/ledger/runs/step_queue.sql.h"

enum {
    HOUR_S = 3600
};

static void window_add(StepWindow *window, int64_t first_end, int64_t last_end, int64_t runs) {
    window->first_end = window->runs ? MIN(window->first_end, first_end) : first_end;
    window->last_end = MAX(window->last_end, last_end);
    window->runs += runs;
}

void step_queue_add(Db *db, const Cluster *cluster, const GPtrArray *runs) {
    if (runs->len == 0 ||
        (!g_str_equal(cluster->source, "slurmdbd") && !g_str_equal(cluster->source, "sacct")))
        return;
    g_autoptr(GHashTable) by_hour = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    for (guint i = 0; i < runs->len; i++) {
        int64_t end = ((const StoredRun *)runs->pdata[i])->run.end;
        void *hour = GSIZE_TO_POINTER(end / HOUR_S);
        StepWindow *window = g_hash_table_lookup(by_hour, hour);
        if (!window) {
            window = g_new0(StepWindow, 1);
            g_hash_table_insert(by_hour, hour, window);
        }
        window_add(window, end, end, 1);
    }
    g_autoptr(DbTable) rows = db_table_new(3);
    g_autoptr(GList) windows = g_hash_table_get_values(by_hour);
    for (const GList *each = windows; each; each = each->next) {
        const StepWindow *window = each->data;
        db_table_add(rows, DB_INT(window->first_end), DB_INT(window->last_end), DB_INT(window->runs));
    }
    db_queue(db, sql_queue_steps, DB_INT(cluster->id), DB_TABLE(rows));
}

bool step_queue_fit(Db *db, int32_t cluster, int64_t since, GError **error) {
    int64_t queued_since = 0;
    db_queue(db, sql_drop_steps_before, DB_INT(cluster), DB_INT(since));
    if (!db_rows_take_int(db_query(db, error, sql_steps_queued_since, DB_INT(cluster)), &queued_since))
        return false;
    if (queued_since && queued_since <= since)
        return true;
    return db_exec(db, error, sql_queue_stored_runs, DB_INT(cluster), DB_INT(since),
                   DB_INT(queued_since ? queued_since : INT64_MAX));
}

bool step_queue_next(Db *db, int32_t cluster, int runs_wanted, StepWindow *window, GError **error) {
    *window = (StepWindow){.ids = db_table_new(1)};
    g_autoptr(DbRows) rows =
        db_query(db, error, sql_newest_steps, DB_INT(cluster), DB_INT(instant_now() - HOUR_S));
    for (int row = 0; rows && row < db_count(rows); row++) {
        int64_t first_end = db_int(rows, row, "first_end"), last_end = db_int(rows, row, "last_end");
        /* Slurm also lists the runs in a gap, which have been read. A late record is far from the others. */
        bool is_near = window->runs < runs_wanted && last_end >= window->first_end - 6 * HOUR_S;
        if (row > 0 && first_end < window->first_end && !is_near)
            break;
        window_add(window, first_end, last_end, db_int(rows, row, "runs"));
        db_table_add(window->ids, DB_INT(db_int(rows, row, "id")));
    }
    return rows;
}

void step_window_clear(StepWindow *window) {
    db_table_free(window->ids);
}

bool step_queue_finish(Db *db, const StepWindow *window, bool was_empty, GError **error) {
    return db_exec(db, error, sql_finish_steps, DB_TABLE(window->ids),
                   DB_INT(was_empty ? 0 : instant_now() - HOUR_S));
}

bool step_queue_postpone(Db *db, const StepWindow *window, GError **error) {
    return db_exec(db, error, sql_postpone_steps, DB_TABLE(window->ids));
}
