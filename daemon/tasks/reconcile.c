#include "daemon/tasks/reconcile.h"

#include "daemon/poll/walk.h"
#include "lib/audit/reconcile.h"
#include "lib/db/migrate.h"
#include "lib/ledger/runs/reconciled.h"

enum {
    LOOK_EVERY_MS = 250
};

/* The days asked for, as far as the cluster charges them and has been polled: a run that ended a moment ago
 * is not missing. */
static bool choose_span(const Work *work, const Task *task, Span *span, GError **error) {
    Day from = 0;
    Day to = 0;
    int64_t polled = 0;
    g_autoptr(GTimeZone) zone = ledger_zone(work->db, error);
    if (!zone || !day_parse(json_get_text(task->parameters, "from"), &from, error) ||
        !day_parse(json_get_text(task->parameters, "to"), &to, error) ||
        !cluster_polled_through(work->db, work->cluster->id, &polled, error))
        return false;
    Span charged = source_charged_span(work->cluster, zone);
    *span = (Span){MAX(zone_midnight(zone, from), charged.from),
                   MIN(MIN(zone_midnight(zone, to + 1) - 1, charged.to), polled ? polled : instant_now())};
    if (span->from > span->to)
        return fail(error, ERROR_INVALID, "nothing_to_reconcile",
                    "those days lie outside the cluster's since and until, or have not been polled yet");
    return true;
}

static bool read_source(const Work *work, const Task *task, Span span, Reconciliation *reconciliation,
                        GError **error) {
    Bell bell = BELL_INIT;
    g_autoptr(Walk) walk = walk_start(work->source, span, true, &bell);
    while (!walk_is_done(walk)) {
        g_autoptr(Answer) window = NULL;
        if (*work->stop)
            return fail(error, ERROR_UNAVAILABLE, "stopped", "allotd is stopping");
        if (!walk_next(walk, &window, error))
            return false;
        if (!window)
            bell_wait(&bell, LOOK_EVERY_MS);
        else if (window->misses->len > 0)
            return fail(error, ERROR_CONFLICT, "unreadable_record",
                        "nothing is proved while a record cannot be read: %s",
                        g_array_index(window->misses, Miss, 0).cause);
        else if (!reconciliation_add(reconciliation, (const OpenJob *)window->jobs->data, window->jobs->len,
                                     error))
            return false;
        if (!task_report(work->db, task, (span.to - walk_position(walk)) / SECONDS_PER_DAY,
                         (span.to - span.from + 1) / SECONDS_PER_DAY, NULL, error))
            return false;
    }
    return true;
}

json_t *reconcile_task(const Work *work, const Task *task, GError **error) {
    if (!work->source)
        return fail_null(error, ERROR_CONFLICT, "no_source", "the cluster has no source to read");
    /* Without the rights to see every job, the source would seem to have lost some. */
    g_autoptr(Answer) probe = source_ask(work->source, &(Question){ASK_PROBE}, (Bounds){work->stop}, error);
    Span span;
    if (!probe || !choose_span(work, task, &span, error))
        return NULL;
    ReconcileOptions options = {work->cluster->id, span.from, span.to, json_get_flag(task->parameters, "fix"),
                                work->stop};
    g_autoptr(Reconciliation) reconciliation = reconciliation_new(work->db, options, error);
    return reconciliation && read_source(work, task, span, reconciliation, error)
               ? reconciliation_finish(reconciliation, error)
               : NULL;
}
