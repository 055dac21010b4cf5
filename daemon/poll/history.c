/* What lies behind the polls of the present: the gaps, newest first, and when there are none, sweeps of
 * recent days for records that arrived late, and the flaws in turn. */
#include "daemon/poll/term.h"

#include "daemon/log.h"

enum {
    SWEEP_PAUSE_MIN_MS = 15000, /* slurmctld takes a while to send what it kept during an outage */
    SWEEP_PAUSE_MAX_MS = 3600000,
    SWEEP_DAYS = 1,
    DEEP_SWEEP_DAYS = 7, /* once a day, and after an outage */
    REPORT_EVERY_MS = 5000,
};

void history_suspect(Term *term) {
    term->history.sweep_ms = 0;
    term->history.sweep_pause_ms = SWEEP_PAUSE_MIN_MS;
    term->history.owes_deep_sweep = true;
}

void history_drop(Term *term, bool is_doubted) {
    History *history = &term->history;
    if (history->walk && history->purpose == WALK_SWEEP)
        history_suspect(term);
    else if (history->walk && history->purpose == WALK_GAP && is_doubted)
        progress_narrow(&term->progress, history->span.from, history->span.to);
    g_clear_pointer(&history->walk, walk_free);
}

static void start_walk(Term *term, Span span, WalkPurpose purpose) {
    History *history = &term->history;
    history->walk = walk_start(term->work.source, span, purpose != WALK_SWEEP, term->bell);
    history->span = span;
    history->purpose = purpose;
    history->began = instant_now();
    history->rows = history->newest_end = 0;
    history->counts = (IngestCounts){0};
    history->report_ms = steady_ms() + REPORT_EVERY_MS;
}

static void start_sweep(Term *term) {
    History *history = &term->history;
    const Progress *progress = &term->progress;
    history->is_deep = history->owes_deep_sweep || instant_now() - progress->swept_deep >= SECONDS_PER_DAY;
    history->owes_deep_sweep = false;
    history->sweep_ms = steady_ms() + history->sweep_pause_ms;
    history->sweep_pause_ms = MIN(history->sweep_pause_ms * 2, SWEEP_PAUSE_MAX_MS);
    int64_t reach_s = (history->is_deep ? DEEP_SWEEP_DAYS : SWEEP_DAYS) * SECONDS_PER_DAY;
    int64_t from = MIN(progress->swept, progress->through) - reach_s;
    start_walk(term, (Span){MAX(from, term->charged.from), progress->through}, WALK_SWEEP);
}

static void start_flaw(Term *term) {
    Span span = progress_doubt_flaw(&term->progress, term->history.flaw_turn++ % term->progress.flaws->len);
    if (span.from <= term->progress.through)
        start_walk(term, (Span){span.from, MIN(span.to, term->progress.through)}, WALK_FLAW);
}

static const char *purpose_of(const Term *term) {
    return term->history.span.from == term->progress.from ? "backfill" : "catch-up";
}

static void start_next(Term *term) {
    const GArray *gaps = term->progress.gaps;
    if (gaps->len > 0) {
        start_walk(term, g_array_index(gaps, Span, gaps->len - 1), WALK_GAP);
        if (!term->troubles[TROUBLE_HISTORY])
            log_info("%s: %s begins, back from %s", term->name, purpose_of(term),
                     instant_text(term->history.span.to).s);
    } else if (steady_ms() >= term->history.sweep_ms && term->progress.through >= term->charged.from) {
        start_sweep(term);
    } else if (term->progress.flaws->len > 0 && steady_ms() >= term->history.flaw_ms) {
        start_flaw(term);
    }
}

static void show_gap(Term *term, bool is_done) {
    History *history = &term->history;
    int64_t position = walk_position(history->walk);
    progress_narrow(&term->progress, history->span.from, position);
    term_show(term, "backfill",
              is_done ? NULL
                      : json_pack("{s:o, s:I}", "reached", json_instant(position + 1), "runs",
                                  (json_int_t)history->rows));
    if (!is_done && steady_ms() < history->report_ms)
        return;
    history->report_ms = steady_ms() + REPORT_EVERY_MS;
    log_info("%s: %s %s %s: %" G_GINT64_FORMAT " runs read, %" G_GINT64_FORMAT " charged, %" G_GINT64_FORMAT
             " held",
             term->name, purpose_of(term), is_done ? "is done, back to" : "has reached",
             instant_text(MAX(position + 1, MIN(term->progress.oldest_end, history->span.to))).s,
             history->rows, history->counts.of[INGEST_CHARGED], history->counts.of[INGEST_HELD]);
}

static void show_sweep(Term *term) {
    const History *history = &term->history;
    const int64_t *of = history->counts.of;
    /* The silence since the last run may be an outage of any length, unless the cluster is retired. */
    bool is_over = term->progress.through >= term->charged.to;
    term->progress.swept =
        is_over ? history->began : MAX(term->progress.swept, MIN(history->newest_end, history->began));
    if (history->is_deep && (is_over || !walk_is_blind(history->walk)))
        term->progress.swept_deep = history->began;
    json_int_t missing = of[INGEST_CHARGED] + of[INGEST_HELD];
    term_show(term, "sweep",
              json_pack("{s:o, s:o, s:o, s:I, s:I, s:I}", "at", json_instant(history->began), "from",
                        json_instant(history->span.from), "to", json_instant(history->span.to), "runs",
                        (json_int_t)history->rows, "missing", missing, "changed",
                        (json_int_t)of[INGEST_CHANGED]));
    if (missing)
        log_info("%s: a sweep found %" JSON_INTEGER_FORMAT " runs that had arrived late", term->name,
                 missing);
}

static void finish(Term *term) {
    History *history = &term->history;
    if (history->purpose == WALK_SWEEP)
        show_sweep(term);
    if (history->purpose == WALK_FLAW) {
        progress_drop_doubted(&term->progress);
        history->flaw_ms =
            steady_ms() + (1 + history->rows / CHEAP_ROWS) * term->work.cluster->poll_seconds * 1000;
    }
    /* So quiet a stretch can be read at every poll. */
    if (history->rows <= CHEAP_ROWS && history->span.to + 1 >= term->live.from)
        term->live.from = MIN(term->live.from, history->span.from);
    g_clear_pointer(&history->walk, walk_free);
    bell_ring(term->bell);
}

/* A source that gives no run at all may be new. Then the first sweep that finds one reads this stretch again.
 */
static bool check_sight(Term *term, GError **error) {
    const History *history = &term->history;
    if (history->purpose == WALK_SWEEP || !walk_is_blind(history->walk))
        return true;
    if (term->progress.has_read_runs)
        return fail(error, ERROR_UNAVAILABLE, "false_answer",
                    "slurmdbd answers with no jobs for all of time, though it had some: look for \"Problem "
                    "getting jobs\" in its log. If all were purged, this clears when the next job ends");
    term->progress.swept = MIN(term->progress.swept, history->span.from);
    return true;
}

static bool take_window(Term *term, GError **error) {
    History *history = &term->history;
    g_autoptr(Answer) window = NULL;
    if (!walk_next(history->walk, &window, error) ||
        (window && !(check_sight(term, error) && term_charge(term, window, &history->counts, error))))
        return false;
    if (!window)
        return true;
    history->rows += window->jobs->len;
    for (guint i = 0; history->purpose == WALK_SWEEP && i < window->jobs->len; i++)
        history->newest_end = MAX(history->newest_end, answer_job(window, i)->run.end);
    bool is_done = walk_is_done(history->walk);
    if (history->purpose == WALK_GAP)
        show_gap(term, is_done);
    /* A sweep begins again from its start, so only its end shows that the trouble is past. */
    if (is_done || (history->purpose == WALK_GAP && window->jobs->len > 0))
        term_note(term, TROUBLE_HISTORY, NULL);
    if (is_done)
        finish(term);
    term_save(term);
    return true;
}

void history_attend(Term *term) {
    History *history = &term->history;
    if (!history->walk && term->live.is_answering && steady_ms() >= history->retry_ms)
        start_next(term);
    g_autoptr(GError) error = NULL;
    if (!history->walk || take_window(term, &error))
        return;
    history_drop(term, false);
    history->retry_ms = steady_ms() + term->work.cluster->poll_seconds * INT64_C(1000);
    term_note(term, TROUBLE_HISTORY, error->message);
    term_save(term);
}
