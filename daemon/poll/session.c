#include "daemon/poll/session.h"

#include "daemon/log.h"
#include "daemon/poll/duplicates.h"
#include "lib/base/text.h"
#include "lib/db/migrate.h"
#include "lib/ledger/polling.h"

bool session_open(PollSession *session, Loop *loop, Db *db, GError **error) {
    const ClusterSettings *cluster = loop->subject;
    *session = (PollSession){{db, loop->settings, cluster, .stop = &loop->stop},
                             cluster->section.name,
                             &loop->stop,
                             &loop->wakeup};
    g_autoptr(json_t) cursor = NULL;
    g_autoptr(GTimeZone) zone = ledger_zone(db, error);
    if (!zone || !polling_load(db, cluster->id, &cursor, &session->status, error) || !tasks_listen(db, error))
        return false;
    session->progress = progress_read(cursor);
    session->charged = source_charged_range(cluster, zone);
    session->context.source = source_open(cluster);
    if (!session->context.source)
        json_object_clear(session->status);
    session->tasks = task_runner_new(&session->context, &loop->wakeup);
    session->ingest = ingest_new(db, cluster->id, &(IngestOptions){.stop = &loop->stop}, error);
    return session->ingest;
}

void session_close(PollSession *session) {
    *session->stop = true;
    task_runner_free(session->tasks);
    source_close(session->context.source);
    ingest_free(session->ingest);
    progress_clear(&session->progress);
    json_decref(session->status);
    for (int i = 0; i < POLL_ERROR_KINDS; i++)
        g_free(session->errors[i]);
    g_clear_error(&session->fatal);
    g_clear_error(&session->duplicate);
    g_clear_pointer(&session->tariff, tariff_unref);
}

void session_abort(PollSession *session, const GError *error) {
    if (!session->fatal)
        session->fatal = g_error_copy(error);
    *session->stop = true;
}

bool tariff_suits(const Tariff *tariff, const json_t *tracked, GError **error) {
    g_autofree const char **names = g_new0(const char *, json_array_size(tracked) + 1);
    for (size_t i = 0; i < json_array_size(tracked); i++)
        names[i] = json_string_value(json_array_get(tracked, i));
    return !*names || tariff_is_default(tariff) || tariff_check_tres(tariff, names, error);
}

bool session_check_tariff(PollSession *session, GError **error) {
    g_autoptr(Cluster) cluster = cluster_get(session->context.db, session->context.cluster->id, error);
    if (!cluster)
        return false;
    if (!session->tariff || cluster->tariff != session->tariff_id) {
        g_clear_pointer(&session->tariff, tariff_unref);
        session->tariff = ingest_load_tariff(session->context.db, cluster->tariff, error);
        session->tariff_id = cluster->tariff;
    }
    if (!session->tariff)
        return false;
    if (tariff_suits(session->tariff, json_object_get(session->status, "tracked_tres"), error))
        return true;
    g_prefix_error(error, "nothing is charged until the tariff is fixed: ");
    return false;
}

static bool ingest_runs(PollSession *session, GArray *jobs, GError **error) {
    for (guint i = 0; i < jobs->len; i++) {
        const Run *run = &g_array_index(jobs, OpenJob, i).run;
        if (!ingest_add(session->ingest, run, error))
            return false;
        session->progress.oldest_end = MIN(session->progress.oldest_end, run->end);
        session->progress.has_read_runs = true;
    }
    return ingest_flush(session->ingest, error);
}

bool session_charge(PollSession *session, const Answer *answer, IngestCounts *counts, GError **error) {
    for (guint i = 0; i < answer->bad_records->len; i++) {
        const BadRecord *bad = &g_array_index(answer->bad_records, BadRecord, i);
        g_autofree char *cause = text_printable(bad->cause);
        if (progress_add_bad_range(&session->progress, bad->range, session->charged, cause))
            log_error("%s: a record cannot be read, and is not charged: %s", session->name, cause);
    }
    g_autoptr(GArray) jobs = g_array_new(FALSE, FALSE, sizeof(OpenJob));
    for (guint i = 0; i < answer->jobs->len; i++)
        if (range_contains(session->charged, answer_job(answer, i)->run.end))
            g_array_append_val(jobs, *answer_job(answer, i));
    if (jobs->len == 0)
        return true;

    Db *db = session->context.db;
    bool is_locked = false;
    if (!session_check_tariff(session, error) ||
        !polling_lock_namesakes(db, session->context.cluster->id, &is_locked, error))
        return false;
    IngestCounts before = ingest_counts(session->ingest);
    g_autoptr(GError) cause = NULL;
    bool is_done = (!is_locked || duplicates_drop(&session->context, jobs, &cause)) &&
                   ingest_runs(session, jobs, &cause);
    g_autoptr(GError) unlock_error = NULL;
    if (is_locked && !polling_unlock_namesakes(db, &unlock_error))
        session_abort(session, unlock_error);
    if (error_is(cause, "duplicate_cluster") && !session->duplicate)
        session->duplicate = g_error_copy(cause);
    if (!is_done) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return false;
    }
    int64_t expired = ingest_counts(session->ingest).of[INGEST_EXPIRED] - before.of[INGEST_EXPIRED];
    if (expired)
        log_info("%s: rejected %" G_GINT64_FORMAT
                 " runs that keep_runs_days may have deleted after they were charged",
                 session->name, expired);
    for (int i = 0; counts && i < INGEST_OUTCOMES; i++)
        counts->of[i] += ingest_counts(session->ingest).of[i] - before.of[i];
    return true;
}

void session_set_status(PollSession *session, const char *key, json_t *value) {
    if (value)
        json_object_set_new(session->status, key, value);
    else
        json_object_del(session->status, key);
}

void session_set_error(PollSession *session, PollErrorKind kind, const char *message) {
    char *printable = message ? text_printable(message) : NULL;
    if (!*session->stop && g_strcmp0(printable, session->errors[kind]) != 0) {
        if (printable)
            log_error("%s: %s", session->name, printable);
        else
            log_info("%s: the source answers again", session->name);
    }
    g_free(session->errors[kind]);
    session->errors[kind] = printable;
}

static char *last_error_of(const PollSession *session) {
    for (int i = 0; i < POLL_ERROR_KINDS; i++)
        if (session->errors[i])
            return g_strdup(session->errors[i]);
    const BadRange *bad = progress_first_bad_range(&session->progress);
    if (!bad || !session->context.source)
        return NULL;
    return g_strdup_printf("a record cannot be read, and is not charged: %s. Fix or remove the record at the "
                           "source. Other runs are charged, but complete_through stays before this record",
                           bad->cause);
}

void session_save(PollSession *session) {
    if (*session->stop)
        return;
    session_set_status(session, "failing_duties", task_runner_failures(session->tasks));
    g_autoptr(json_t) cursor = progress_json(&session->progress);
    TimeRange complete = progress_complete(&session->progress);
    g_autofree char *last_error = last_error_of(session);
    g_autoptr(GError) error = NULL;
    if (!polling_save(session->context.db, session->context.cluster->id,
                      &(Polling){cursor, session->status, complete.from, complete.to, last_error}, &error))
        session_abort(session, error);
}
