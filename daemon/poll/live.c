/* One poll of the present. Open jobs are asked for first: one that has left them has then ended before the
 * window of ended runs is read, and only one whose end is back-dated must be looked up. */
#include "daemon/poll/term.h"

enum {
    OVERLAP_MIN_S = 120,
    OVERLAP_MAX_S = 86400,
    CLOCK_SKEW_S = 300,    /* by which the cluster's clock may be ahead of ours */
    CATCH_UP_MAX_S = 1800, /* more is left to the history, so that new jobs do not wait for it */
    PROBE_EVERY_MS = 300000,
};

static bool probe(Term *term, GError **error) {
    if (term->live.is_answering && steady_ms() < term->live.probe_ms)
        return true;
    g_autoptr(Answer) answer = term_ask(term, &(Question){ASK_PROBE}, 0, error);
    if (!answer)
        return false;
    term->live.probe_ms = steady_ms() + PROBE_EVERY_MS;
    term_show(term, "tracked_tres", answer_tracked(answer));
    term_show(term, "slurm_version", answer->version ? json_text(answer->version) : NULL);
    return true;
}

/* Leaves the runs that the last poll did not store, and gives the digests of all. */
static GHashTable *drop_stored(const Live *live, Answer *answer) {
    GHashTable *digests = g_hash_table_new(NULL, NULL);
    guint kept = 0;
    for (guint i = 0; i < answer->jobs->len; i++) {
        void *digest = GSIZE_TO_POINTER(job_digest(answer_job(answer, i)));
        g_hash_table_add(digests, digest);
        if (!g_hash_table_contains(live->stored, digest))
            *answer_job(answer, kept++) = *answer_job(answer, i);
    }
    g_array_set_size(answer->jobs, kept);
    return digests;
}

static void leave_to_history(Term *term, int64_t through) {
    progress_skip_to(&term->progress, MIN(through, term->charged.to));
    term->live.from = through + 1;
    history_suspect(term);
}

static Span next_window(Term *term, int64_t now) {
    if (now < term->progress.through && now > term->charged.from) {
        /* The clock was set back, so what was asked for as the past had not happened yet. */
        term->progress.through = now - 1;
        term->progress.swept = MIN(term->progress.swept, now);
        term->live.from = MIN(term->live.from, now - OVERLAP_MIN_S);
        history_suspect(term);
    }
    if (MIN(now, term->charged.to) - term->progress.through > CATCH_UP_MAX_S)
        leave_to_history(term, now - OVERLAP_MIN_S);
    term->live.from = MAX(term->live.from, now - OVERLAP_MAX_S);
    return (Span){MAX(MIN(term->live.from, term->progress.through + 1), term->charged.from),
                  MIN(now + CLOCK_SKEW_S, term->charged.to)};
}

static bool poll_ended(Term *term, GError **error) {
    int64_t now = instant_now();
    Span window = next_window(term, now);
    if (window.from > MIN(window.to, now))
        return true;
    g_autoptr(GError) cause = NULL;
    g_autoptr(Answer) answer = term_ask(term, &(Question){ASK_ENDED, window}, LONE_WINDOW_MIB, &cause);
    if (error_is(cause, "too_large")) {
        leave_to_history(term, now - 1);
        return true;
    }
    if (!answer) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return false;
    }
    if (answer->jobs->len > CHEAP_ROWS)
        term->live.from = MAX(term->live.from, now - OVERLAP_MIN_S);
    g_autoptr(GHashTable) digests = drop_stored(&term->live, answer);
    if (!term_charge(term, answer, NULL, error))
        return false;
    g_hash_table_unref(term->live.stored);
    term->live.stored = g_steal_pointer(&digests);
    term->progress.through = MAX(term->progress.through, MIN(now - 1, term->charged.to));
    return true;
}

static bool is_retired(const Term *term) {
    const Progress *progress = &term->progress;
    return progress->through >= term->charged.to && progress->gaps->len == 0 && progress->flaws->len == 0 &&
           progress->swept > term->charged.to;
}

static bool poll_source(Term *term, GError **error) {
    g_autoptr(Answer) open = NULL;
    return probe(term, error) && term_check_tariff(term, error) && open_set_ask(term, &open, error) &&
           poll_ended(term, error) && (!open || open_set_store(term, open, error));
}

void live_poll(Term *term) {
    g_autoptr(GError) error = NULL;
    bool has_source = term->work.source && !is_retired(term);
    bool is_done = has_source ? poll_source(term, &error) : open_set_empty(term, &error);
    if (!is_done) {
        history_drop(term, error_is(error, "not_operator"));
        if (term->live.is_answering)
            history_suspect(term);
    }
    term->live.is_answering = has_source && is_done;
    term_note(term, TROUBLE_LIVE, error ? error->message : NULL);
    term_save(term);
    bool is_sound =
        (json_object_get(term->status, "tracked_tres") || !has_source) && term_check_tariff(term, NULL);
    if (!*term->stop)
        crew_start_duties(term->crew, is_sound ? term->tariff_id : -1);
}
