#include "daemon/tasks/tasks.h"

#include "daemon/log.h"
#include "daemon/poll/duplicates.h"
#include "daemon/poll/range_reader.h"
#include "daemon/provision/provision.h"
#include "daemon/source/slurm.h"
#include "daemon/tasks/associations.h"
#include "daemon/tasks/capacity.h"
#include "daemon/tasks/measure.h"
#include "daemon/tasks/partitions.h"
#include "daemon/tasks/reservations.h"
#include "lib/audit/reconcile.h"
#include "lib/base/text.h"
#include "lib/corrections/reprice.h"
#include "lib/db/migrate.h"
#include "lib/ingest/recount.h"
#include "lib/ledger/polling.h"
#include "lib/ledger/uids.h"

enum {
    REPORT_EVERY_MS = 250
};

/* The days asked for, as far as they are charged and polled. A run that ended a moment ago is not missing. */
static bool choose_range(const TaskContext *context, const Task *task, TimeRange *range, GError **error) {
    Day from = 0;
    Day to = 0;
    int64_t polled = 0;
    g_autoptr(GTimeZone) zone = ledger_zone(context->db, error);
    if (!zone || !day_parse(json_get_text(task->parameters, "from"), &from, error) ||
        !day_parse(json_get_text(task->parameters, "to"), &to, error) ||
        !cluster_polled_through(context->db, context->cluster->id, &polled, error))
        return false;
    TimeRange charged = source_charged_range(context->cluster, zone);
    *range =
        (TimeRange){MAX(zone_midnight(zone, from), charged.from),
                    MIN(MIN(zone_midnight(zone, to + 1) - 1, charged.to), polled ? polled : instant_now())};
    if (range->from > range->to)
        return fail(error, ERROR_INVALID, "nothing_to_reconcile",
                    "those days lie outside the cluster's since and until, or have not been polled yet");
    return true;
}

static bool compare_window(const TaskContext *context, Reconciliation *reconciliation, Answer *window,
                           GError **error) {
    if (window->bad_records->len > 0)
        return fail(error, ERROR_CONFLICT, "unreadable_record",
                    "a record cannot be read: %s. Fix or remove it at the source, and reconcile again",
                    g_array_index(window->bad_records, BadRecord, 0).cause);
    if (!duplicates_drop(context, window->jobs, error))
        return false;
    return reconciliation_add(reconciliation, (const OpenJob *)window->jobs->data, window->jobs->len, error);
}

static bool read_source(const TaskContext *context, const Task *task, TimeRange range,
                        Reconciliation *reconciliation, GError **error) {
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
        else if (!compare_window(context, reconciliation, window, error))
            return false;
        if (!task_report(context->db, task, (range.to - range_reader_position(reader)) / SECONDS_PER_DAY,
                         (range.to - range.from + 1) / SECONDS_PER_DAY, NULL, error))
            return false;
    }
    return true;
}

static json_t *reconcile(const TaskContext *context, const Task *task, GError **error) {
    if (!context->source)
        return fail_null(error, ERROR_CONFLICT, "no_source", "the cluster has no source to read");
    /* Without the rights to see every job, the source would seem to have lost some. */
    g_autoptr(Answer) probe =
        source_query(context->source, &(SourceQuery){QUERY_PROBE}, (Bounds){context->stop}, error);
    TimeRange range;
    if (!probe || !choose_range(context, task, &range, error))
        return NULL;
    ReconcileOptions options = {context->cluster->id, range.from, range.to,
                                json_get_flag(task->parameters, "fix"), context->stop};
    g_autoptr(Reconciliation) reconciliation = reconciliation_new(context->db, options, error);
    if (!reconciliation || !read_source(context, task, range, reconciliation, error))
        return NULL;
    return reconciliation_finish(reconciliation, error);
}

static json_t *reprice(const TaskContext *context, const Task *task, GError **error) {
    return repricing_run(context->db, task, context->stop, error);
}

static json_t *count_activity(const TaskContext *context, const Task *task, GError **error) {
    return recount_run(context->db, task, context->stop, error);
}

static bool retry_held(const TaskContext *context, GError **error) {
    g_autoptr(Ingest) ingest =
        ingest_new(context->db, context->cluster->id, &(IngestOptions){.stop = context->stop}, error);
    int64_t altered = 0;
    bool is_done = ingest && ingest_retry_held(ingest, &altered, error);
    if (altered)
        log_info("%s: %" G_GINT64_FORMAT " earlier runs are now priced by the tariff in force",
                 context->cluster->section.name, altered);
    return is_done;
}

static bool look_up_uids(const TaskContext *context, UidChoice choice, GError **error) {
    g_autoptr(json_t) uids = uids_to_look_up(context->db, context->cluster->id, choice, error);
    if (json_array_size(uids) == 0)
        return uids;
    g_autoptr(GArray) users = slurm_get_users(context->cluster, (Bounds){context->stop}, uids, error);
    if (!users)
        return false;
    g_autoptr(DbTable) names = db_table_new(3);
    for (guint i = 0; i < users->len; i++) {
        const SlurmUser *user = &g_array_index(users, SlurmUser, i);
        db_table_add(names, DB_INT(user->uid), DB_TEXT(user->name), DB_NULL);
    }
    return uids_store(context->db, context->cluster->id, names, error);
}

static json_t *look_up_new_uids(const TaskContext *context, G_GNUC_UNUSED const Task *task, GError **error) {
    return look_up_uids(context, UIDS_ASKED_FOR, error) ? json_object() : NULL;
}

/* A uid can be given to another person. */
static bool look_up_all_uids(const TaskContext *context, GError **error) {
    return look_up_uids(context, UIDS_IN_USE, error);
}

/* So that staff who leave their group lose their rights within a poll. */
static bool look_up_staff(const TaskContext *context, GError **error) {
    return look_up_uids(context, UIDS_OF_STAFF, error);
}

static bool uses_munge(const ClusterSettings *cluster) {
    return cluster->munge;
}

const TaskKind task_kinds[] = {
    {"reconcile", reconcile},          {"reprice", reprice},
    {RECOUNT_TASK, count_activity},    {UID_TASK, look_up_new_uids},
    {"set_default", set_default_task}, {NULL},
};

const PeriodicTask periodic_tasks[] = {
    {"held_runs", retry_held, .pause_s = 3600, .uses_tariff = true},
    {"uids", look_up_all_uids, uses_munge, .pause_s = 300},
    {"staff", look_up_staff, uses_munge, .pause_polls = 1},
    {"partitions", partitions_read, partitions_are_read, .pause_polls = 10},
    {"provision", provision_run, provision_is_wanted, .uses_tariff = true},
    {"reservations", reservations_charge, reservations_are_read, .uses_tariff = true},
    {"steps", steps_read, steps_are_read},
    {"capacity", capacity_read, .pause_polls = 60},
    {"associations", associations_sync, associations_are_followed, .pause_polls = 3, .uses_tariff = true},
    {NULL},
};
