#include "daemon/tasks/verify.h"

#include "daemon/poll/duplicates.h"
#include "daemon/poll/range_reader.h"
#include "daemon/source/sreport.h"
#include "lib/audit/reconcile.h"
#include "lib/db/migrate.h"
#include "lib/ledger/polling.h"

enum {
    REPORT_EVERY_MS = 250,
    HOUR_S = 3600,
};

/* The days asked for, as far as they are charged and polled. A run that ended a moment ago is not missing. */
static bool choose_range(const TaskContext *context, const Task *task, TimeRange *range, int64_t *polled,
                         GError **error) {
    if (!context->source)
        return fail(error, ERROR_CONFLICT, "no_source", "the cluster has no source to read");
    /* Without the rights to see every job, the source would seem to have lost some. */
    g_autoptr(Answer) probe =
        source_query(context->source, &(SourceQuery){QUERY_PROBE}, (Bounds){context->stop}, error);
    g_autoptr(GTimeZone) zone = probe ? ledger_zone(context->db, error) : NULL;
    Day from = 0, to = 0;
    if (!zone || !day_parse(json_get_text(task->parameters, "from"), &from, error) ||
        !day_parse(json_get_text(task->parameters, "to"), &to, error) ||
        !cluster_polled_through(context->db, context->cluster->id, polled, error))
        return false;
    TimeRange charged = source_charged_range(context->cluster, zone);
    *polled = charged.to = MIN(charged.to, *polled ? *polled : instant_now());
    *range = range_within((TimeRange){zone_midnight(zone, from), zone_midnight(zone, to + 1) - 1}, charged);
    if (range->from > range->to)
        return fail(error, ERROR_INVALID, "nothing_to_reconcile",
                    "those days lie outside the cluster's since and until, or have not been polled yet");
    return true;
}

typedef bool RecordTaker(const GArray *jobs, void *taker, GError **error);

static bool take_window(const TaskContext *context, Answer *window, RecordTaker *take, void *taker,
                        GError **error) {
    if (window->bad_records->len > 0)
        return fail(error, ERROR_CONFLICT, "unreadable_record",
                    "a record cannot be read: %s. Fix or remove it at the source, and try again",
                    g_array_index(window->bad_records, BadRecord, 0).cause);
    return duplicates_drop(context, window->jobs, error) && take(window->jobs, taker, error);
}

static bool read_source(const TaskContext *context, const Task *task, TimeRange range, RecordTaker *take,
                        void *taker, GError **error) {
    Wakeup wakeup = WAKEUP_INIT;
    g_autoptr(RangeReader) reader = range_reader_new(context->source, range, true, &wakeup);
    while (!range_reader_is_done(reader)) {
        g_autoptr(Answer) window = NULL;
        if (*context->stop)
            return fail(error, ERROR_UNAVAILABLE, "stopped", "allotd is stopping");
        if (!range_reader_next(reader, &window, error))
            return false;
        if (!window)
            wakeup_wait(&wakeup, REPORT_EVERY_MS);
        else if (!take_window(context, window, take, taker, error))
            return false;
        if (!task_report(context->db, task, (range.to - range_reader_position(reader)) / SECONDS_PER_DAY,
                         (range.to - range.from + 1) / SECONDS_PER_DAY, NULL, error))
            return false;
    }
    return true;
}

static bool reconcile_records(const GArray *jobs, void *reconciliation, GError **error) {
    return reconciliation_add(reconciliation, (const OpenJob *)jobs->data, jobs->len, error);
}

json_t *reconcile_task(const TaskContext *context, const Task *task, GError **error) {
    TimeRange range;
    int64_t polled = 0;
    if (!choose_range(context, task, &range, &polled, error))
        return NULL;
    ReconcileOptions options = {context->cluster->id, range.from, range.to,
                                json_get_flag(task->parameters, "fix"), context->stop};
    g_autoptr(Reconciliation) reconciliation = reconciliation_new(context->db, options, error);
    if (!reconciliation || !read_source(context, task, range, reconcile_records, reconciliation, error))
        return NULL;
    return reconciliation_finish(reconciliation, error);
}

typedef struct {
    Comparison *comparison;
    GHashTable *counted; /* two windows can both have a run */
} RecordCounter;

static bool count_records(const GArray *jobs, void *context, G_GNUC_UNUSED GError **error) {
    RecordCounter *counter = context;
    for (guint i = 0; i < jobs->len; i++) {
        const Run *run = &g_array_index(jobs, OpenJob, i).run;
        RunKey key = {0, run->job_id, run->submit};
        if (g_hash_table_add(counter->counted, g_memdup2(&key, sizeof key)))
            comparison_add_record(counter->comparison, run);
    }
    return true;
}

json_t *compare_task(const TaskContext *context, const Task *task, GError **error) {
    TimeRange range;
    int64_t polled = 0;
    if (!choose_range(context, task, &range, &polled, error))
        return NULL;
    /* sreport has only whole hours. */
    int64_t from = (range.from + HOUR_S - 1) / HOUR_S * HOUR_S, to = (range.to + 1) / HOUR_S * HOUR_S;
    if (from >= to)
        return fail_null(error, ERROR_INVALID, "nothing_to_reconcile",
                         "no whole hour of those days has been polled");
    g_autoptr(Comparison) comparison = comparison_new(from, to, polled);
    g_autoptr(GHashTable) counted = g_hash_table_new_full(run_key_hash, run_key_equal, g_free, NULL);
    RecordCounter counter = {comparison, counted};
    Bounds bounds = {context->stop};
    TimeRange ends = {from, to};
    if (!sreport_read(context->cluster, bounds, from, to, comparison, error) ||
        !comparison_add_ledger(comparison, context->db, context->cluster->id, &(Watch){.stop = context->stop},
                               &ends.to, error))
        return NULL;
    /* The open jobs come first, so that one which ends meanwhile is in one answer or both. */
    g_autoptr(JobSource) source = source_open(context->cluster);
    g_autoptr(Answer) open = source_query(source, &(SourceQuery){QUERY_OPEN}, bounds, error);
    if (!open || !count_records(open->jobs, &counter, error) ||
        !read_source(context, task, (TimeRange){polled, instant_now()}, count_records, &counter, error) ||
        !read_source(context, task, ends, count_records, &counter, error))
        return NULL;
    return comparison_json(comparison);
}
