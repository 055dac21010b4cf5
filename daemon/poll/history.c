#include "daemon/poll/history.h"

#include "daemon/log.h"
#include "daemon/poll/range_reader.h"

enum {
    FIRST_SWEEP_MS = 60000,
    SWEEP_PAUSE_MIN_MS = 15000, /* slurmctld needs some time to send what it queued during an outage */
    SWEEP_PAUSE_MAX_MS = 3600000,
    SWEEP_DAYS = 1,
    DEEP_SWEEP_DAYS = 7, /* once a day, and after an outage */
    SLOW_SWEEP_DAYS = 90,
    SLOW_SWEEP_ROWS_PER_S = 500,
    REPORT_EVERY_MS = 5000,
};

typedef enum {
    PURPOSE_GAP,
    PURPOSE_SWEEP,
    PURPOSE_DEEP_SWEEP,
    PURPOSE_SLOW_SWEEP,
    PURPOSE_BAD_RANGE,
} Purpose;

struct History {
    PollSession *session;

    /* The current read. */
    RangeReader *reader; /* NULL if there is none */
    Answer *delayed;     /* a window that waits for the partitions to be read */
    TimeRange range;
    Purpose purpose;
    int64_t began, rows, newest_end;
    IngestCounts counts;

    /* When each thing is next due. */
    int64_t retry_ms, report_ms, sweep_ms, slow_window_ms, bad_range_ms;
    int64_t sweep_pause_ms;
    bool is_deep_sweep_due;
    guint bad_range_turn;
};

void history_sweep_soon(History *history) {
    history->sweep_ms = 0;
    history->sweep_pause_ms = SWEEP_PAUSE_MIN_MS;
    history->is_deep_sweep_due = true;
}

History *history_new(PollSession *session) {
    History *history = g_new(History, 1);
    *history = (History){session, .sweep_ms = steady_ms() + FIRST_SWEEP_MS, .sweep_pause_ms = FIRST_SWEEP_MS};
    if (session->progress.from)
        history_sweep_soon(history);
    if (session->context.source)
        progress_fit(&session->progress, session->charged, instant_now());
    session->live_from = session->progress.through + 1;
    return history;
}

void history_free(History *history) {
    range_reader_free(history->reader);
    answer_free(history->delayed);
    g_free(history);
}

static bool is_recent_sweep(Purpose purpose) {
    return purpose == PURPOSE_SWEEP || purpose == PURPOSE_DEEP_SWEEP;
}

/* A sweep repeats, so it need not prove that a quiet range is empty. */
static bool needs_proof(Purpose purpose) {
    return purpose == PURPOSE_GAP || purpose == PURPOSE_BAD_RANGE;
}

void history_cancel(History *history, bool may_be_partial) {
    if (!history->reader)
        return;
    if (is_recent_sweep(history->purpose))
        history_sweep_soon(history);
    else if (history->purpose == PURPOSE_GAP && may_be_partial)
        progress_set_gap_end(&history->session->progress, history->range.from, history->range.to);
    g_clear_pointer(&history->delayed, answer_free);
    g_clear_pointer(&history->reader, range_reader_free);
}

static void start_read(History *history, TimeRange range, Purpose purpose) {
    const PollSession *session = history->session;
    history->reader = range_reader_new(session->context.source, range, needs_proof(purpose), session->wakeup);
    history->range = range;
    history->purpose = purpose;
    history->began = instant_now();
    history->rows = history->newest_end = 0;
    history->counts = (IngestCounts){0};
    history->report_ms = steady_ms() + REPORT_EVERY_MS;
}

static const char *gap_name(const History *history) {
    return history->range.from == history->session->progress.from ? "backfill" : "catch-up";
}

static bool is_sweep_due(const History *history) {
    return steady_ms() >= history->sweep_ms &&
           history->session->progress.through >= history->session->charged.from;
}

static void start_sweep(History *history) {
    const Progress *progress = &history->session->progress;
    bool is_deep = history->is_deep_sweep_due || instant_now() - progress->swept_deep >= SECONDS_PER_DAY;
    history->is_deep_sweep_due = false;
    history->sweep_ms = steady_ms() + history->sweep_pause_ms;
    history->sweep_pause_ms = MIN(history->sweep_pause_ms * 2, SWEEP_PAUSE_MAX_MS);
    int64_t reach_s = (is_deep ? DEEP_SWEEP_DAYS : SWEEP_DAYS) * SECONDS_PER_DAY;
    int64_t from = MAX(MIN(progress->swept, progress->through) - reach_s, history->session->charged.from);
    start_read(history, (TimeRange){from, progress->through}, is_deep ? PURPOSE_DEEP_SWEEP : PURPOSE_SWEEP);
}

static void start_next(History *history) {
    PollSession *session = history->session;
    Progress *progress = &session->progress;
    if (progress->gaps->len > 0) {
        start_read(history, g_array_index(progress->gaps, TimeRange, progress->gaps->len - 1), PURPOSE_GAP);
        if (!session->errors[POLL_ERROR_HISTORY])
            log_info("%s: %s begins, back from %s", session->name, gap_name(history),
                     instant_text(history->range.to).s);
    } else if (is_sweep_due(history)) {
        start_sweep(history);
    } else if (progress->bad_ranges->len > 0 && steady_ms() >= history->bad_range_ms) {
        TimeRange range =
            progress_begin_recheck(progress, history->bad_range_turn++ % progress->bad_ranges->len);
        if (range.from <= progress->through)
            start_read(history, (TimeRange){range.from, MIN(range.to, progress->through)}, PURPOSE_BAD_RANGE);
    } else if (progress->slow_sweep.to && steady_ms() >= history->slow_window_ms) {
        start_read(history, progress->slow_sweep, PURPOSE_SLOW_SWEEP);
    }
}

static void advance_gap(History *history, bool is_done) {
    PollSession *session = history->session;
    int64_t position = range_reader_position(history->reader);
    progress_set_gap_end(&session->progress, history->range.from, position);
    session_set_status(session, "backfill",
                       is_done ? NULL
                               : json_pack("{s:o, s:I}", "reached", json_instant(position + 1), "runs",
                                           (json_int_t)history->rows));
    if (!is_done && steady_ms() < history->report_ms)
        return;
    history->report_ms = steady_ms() + REPORT_EVERY_MS;
    log_info("%s: %s %s %s: %" G_GINT64_FORMAT " runs read, %" G_GINT64_FORMAT " charged, %" G_GINT64_FORMAT
             " held",
             session->name, gap_name(history), is_done ? "is done, back to" : "has reached",
             instant_text(MAX(position + 1, MIN(session->progress.oldest_end, history->range.to))).s,
             history->rows, history->counts.of[INGEST_CHARGED], history->counts.of[INGEST_HELD]);
}

static json_int_t new_runs(const History *history) {
    return history->counts.of[INGEST_CHARGED] + history->counts.of[INGEST_HELD];
}

static void finish_recent_sweep(History *history) {
    PollSession *session = history->session;
    Progress *progress = &session->progress;
    /* The time since the last run may be an outage of any length, unless the cluster is retired. */
    bool is_retired = progress->through >= session->charged.to;
    progress->swept =
        is_retired ? history->began : MAX(progress->swept, MIN(history->newest_end, history->began));
    if (history->purpose == PURPOSE_DEEP_SWEEP) {
        if (is_retired || !range_reader_is_unverified(history->reader))
            progress->swept_deep = history->began;
        if (!progress->slow_sweep.to)
            progress_set_slow_sweep(
                progress,
                (TimeRange){progress->through - SLOW_SWEEP_DAYS * SECONDS_PER_DAY, history->range.from - 1});
    }
    session_set_status(session, "sweep",
                       json_pack("{s:o, s:o, s:o, s:I, s:I, s:I}", "at", json_instant(history->began), "from",
                                 json_instant(history->range.from), "to", json_instant(history->range.to),
                                 "runs", (json_int_t)history->rows, "missing", new_runs(history), "changed",
                                 (json_int_t)history->counts.of[INGEST_CHANGED]));
}

static void finish_read(History *history) {
    PollSession *session = history->session;
    if (is_recent_sweep(history->purpose))
        finish_recent_sweep(history);
    if (!needs_proof(history->purpose) && new_runs(history) > 0)
        log_info("%s: a sweep found %" JSON_INTEGER_FORMAT " runs that had arrived late", session->name,
                 new_runs(history));
    if (history->purpose == PURPOSE_BAD_RANGE) {
        progress_end_recheck(&session->progress);
        history->bad_range_ms =
            steady_ms() + (1 + history->rows / CHEAP_ROWS) * session->context.cluster->poll_seconds * 1000;
    }
    /* Such a quiet range can be read at every poll. */
    if (history->rows <= CHEAP_ROWS && history->range.to + 1 >= session->live_from)
        session->live_from = MIN(session->live_from, history->range.from);
    g_clear_pointer(&history->reader, range_reader_free);
    wakeup_signal(session->wakeup);
}

/* A source that has never given a run may be new. The first sweep that finds a run then reads this range
 * again. */
static bool check_verified(History *history, GError **error) {
    Progress *progress = &history->session->progress;
    if (!needs_proof(history->purpose) || !range_reader_is_unverified(history->reader))
        return true;
    if (progress->has_read_runs)
        return fail(error, ERROR_UNAVAILABLE, "false_answer",
                    "slurmdbd lists no jobs for all of time, but it had jobs before. Look for \"Problem "
                    "getting jobs\" in its log. If all jobs were purged, this clears when the next job ends");
    progress->swept = MIN(progress->swept, history->range.from);
    return true;
}

static bool needs_overtime_limit(const Answer *window) {
    for (guint i = 0; i < window->jobs->len; i++)
        if (run_is_far_past_limit(&answer_job(window, i)->run, 0))
            return true;
    return false;
}

static bool take_window(History *history, GError **error) {
    PollSession *session = history->session;
    g_autoptr(Answer) window = g_steal_pointer(&history->delayed);
    if (!window && !range_reader_next(history->reader, &window, error))
        return false;
    if (window && !task_runner_has_run(session->tasks, "partitions") && needs_overtime_limit(window))
        history->delayed = g_steal_pointer(&window);
    /* Else the jobs in reservations would be held for a moment. */
    if (window && !task_runner_has_run(session->tasks, "reservations"))
        history->delayed = g_steal_pointer(&window);
    if (!window)
        return true;
    if (!check_verified(history, error) || !session_charge(session, window, &history->counts, error))
        return false;
    history->rows += window->jobs->len;
    for (guint i = 0; i < window->jobs->len; i++)
        history->newest_end = MAX(history->newest_end, answer_job(window, i)->run.end);
    bool is_done = range_reader_is_done(history->reader);
    if (history->purpose == PURPOSE_GAP)
        advance_gap(history, is_done);
    if (history->purpose == PURPOSE_SLOW_SWEEP) {
        progress_set_slow_sweep(&session->progress,
                                (TimeRange){history->range.from, range_reader_position(history->reader)});
        history->slow_window_ms = steady_ms() + window->jobs->len * INT64_C(1000) / SLOW_SWEEP_ROWS_PER_S;
    }
    /* After an error a sweep starts again from its beginning, so only its end shows that the error is gone.
     */
    if (is_done || (history->purpose == PURPOSE_GAP && window->jobs->len > 0))
        session_set_error(session, POLL_ERROR_HISTORY, NULL);
    if (is_done)
        finish_read(history);
    session_save(session);
    return true;
}

void history_tick(History *history) {
    PollSession *session = history->session;
    if (history->reader && history->purpose == PURPOSE_SLOW_SWEEP) {
        if (session->progress.gaps->len > 0 || is_sweep_due(history))
            history_cancel(history, false);
        else if (steady_ms() < history->slow_window_ms)
            return;
    }
    if (!history->reader && session->is_answering && !session->duplicate && steady_ms() >= history->retry_ms)
        start_next(history);
    g_autoptr(GError) error = NULL;
    if (!history->reader || take_window(history, &error))
        return;
    history_cancel(history, false);
    history->retry_ms = steady_ms() + session->context.cluster->poll_seconds * INT64_C(1000);
    session_set_error(session, POLL_ERROR_HISTORY, error->message);
    session_save(session);
}
