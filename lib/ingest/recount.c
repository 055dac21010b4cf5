#include "lib/ingest/recount.h"

#include "lib/ingest/scan.h"
#include "lib/ledger/runs/totals.h"
#include "sql/ingest/recount.sql.h"

enum {
    STEP_RUNS = 30000, /* and the rest of their last day */
};

typedef struct {
    const Task *task;
    const atomic_bool *stop;
    RunWriter *writer;
    int64_t committed, done; /* separate, because a step is repeated after a deadlock */
    bool is_last;
} Recount;

void recount_queue(Db *db) {
    db_queue(db, sql_queue_recount, DB_TEXT(RECOUNT_TASK));
}

static bool recount_page(Ingest *ingest, const GArray *runs, G_GNUC_UNUSED const DbRows *page, void *context,
                         GError **error) {
    Recount *recount = context;
    for (guint i = 0; i < runs->len; i++)
        if (!run_writer_count_activity(recount->writer, ingest, &g_array_index(runs, StoredRun, i), error))
            return false;
    return true;
}

static bool recount_step(Db *db, void *context, GError **error) {
    Recount *recount = context;
    Watch watch = {.stop = recount->stop};
    RunScan scan = {.filter = RUN_FILTER_ALL, .watch = &watch, .visit = recount_page, .context = recount};
    g_autoptr(RunWriter) writer = ingest_scan_lock(db, &scan, (AccountWatch){0}, error);
    g_autoptr(DbRows) step = writer ? db_query(db, error, sql_next_recount_step, DB_INT(STEP_RUNS)) : NULL;
    if (!step)
        return false;
    recount->writer = scan.writer = writer;
    scan.filter.includes_dismissed = true;
    scan.filter.from = db_id(step, 0, "first_day");
    scan.filter.to = db_id(step, 0, "last_day");
    if (scan.filter.from <= scan.filter.to && !ingest_scan(db, &scan, error))
        return false;
    totals_set_activity_from(db, scan.filter.from);
    recount->is_last = scan.filter.from == DAY_MIN;
    recount->done = recount->committed + watch.done;
    int64_t total = recount->is_last ? recount->done : MAX(db_int(step, 0, "runs"), recount->done);
    g_autoptr(json_t) checkpoint = json_integer(recount->done);
    return task_report(db, recount->task, recount->done, total, checkpoint, error);
}

static bool change_indexes(Db *db, const atomic_bool *stop, GError **error) {
    g_autoptr(DbRows) pending = db_query(db, error, sql_pending_indexes);
    for (int row = 0; pending && row < db_count(pending); row++) {
        const char *create = db_text(pending, row, "create_statement");
        if (*stop)
            return fail(error, ERROR_UNAVAILABLE, "stopped", "allotd is stopping");
        if (!db_script(db, db_text(pending, row, "drop_statement"), error) ||
            (create && !db_script(db, create, error)) ||
            !db_exec(db, error, sql_finish_pending_index, DB_INT(db_id(pending, row, "step"))))
            return false;
    }
    return pending;
}

json_t *recount_run(Db *db, const Task *task, const atomic_bool *stop, GError **error) {
    if (!change_indexes(db, stop, error))
        return NULL;
    Recount recount = {task, stop, .committed = json_integer_value(task->checkpoint)};
    for (; !recount.is_last; recount.committed = recount.done)
        if (!db_transact(db, DB_COMMIT, recount_step, &recount, error))
            return NULL;
    return json_pack("{sI}", "runs", (json_int_t)recount.done);
}
