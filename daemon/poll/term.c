#include "daemon/poll/term.h"

#include "daemon/log.h"
#include "lib/base/text.h"
#include "lib/db/migrate.h"
#include "lib/ledger/polling.h"

enum {
    TICK_MS = 100,
    HEARTBEAT_MS = 2000,
    FIRST_SWEEP_MS = 60000,
    SLOW_POLLS = 5, /* after this many polls' time with no answer, last_error says so */
    SLOW_S_MAX = 20,
};

typedef struct {
    Term *term;
    const Question *question;
    int memory_mib;
    Answer *answer;
    GError *error;
    atomic_bool has_finished;
} Asking;

static void follow_settings(Term *term, GTimeZone *zone) {
    term->work.source = source_open(term->work.cluster);
    if (!term->work.source) {
        json_object_clear(term->status);
        return;
    }
    term->charged = source_charged_span(term->work.cluster, zone);
    term->history.sweep_pause_ms = FIRST_SWEEP_MS;
    term->history.sweep_ms = steady_ms() + FIRST_SWEEP_MS;
    if (term->progress.from)
        history_suspect(term);
    progress_fit(&term->progress, term->charged, instant_now());
    term->live.from = term->progress.through + 1;
}

bool term_open(Term *term, Work work, atomic_bool *stop, Bell *bell, GError **error) {
    *term = (Term){work, work.cluster->section.name, stop, bell, .live.stored = g_hash_table_new(NULL, NULL)};
    g_autoptr(json_t) cursor = NULL;
    g_autoptr(GTimeZone) zone = ledger_zone(work.db, error);
    if (!zone || !polling_load(work.db, work.cluster->id, &cursor, &term->status, error) ||
        !tasks_listen(work.db, error))
        return false;
    term->progress = progress_read(cursor);
    follow_settings(term, zone);
    term->crew = crew_new(&term->work, bell);
    term->ingest = ingest_new(work.db, work.cluster->id, &(IngestOptions){.stop = stop}, error);
    return term->ingest;
}

void term_close(Term *term) {
    *term->stop = true;
    history_drop(term, false);
    crew_free(term->crew);
    source_close(term->work.source);
    ingest_free(term->ingest);
    progress_clear(&term->progress);
    json_decref(term->status);
    for (int i = 0; i < TROUBLES; i++)
        g_free(term->troubles[i]);
    g_clear_error(&term->ending);
    g_clear_pointer(&term->tariff, tariff_unref);

    g_hash_table_unref(term->live.stored);
}

static void end_with(Term *term, GError *error) {
    if (!term->ending)
        term->ending = g_error_copy(error);
    *term->stop = true;
}

static bool load_tariff(Term *term, GError **error) {
    g_autoptr(Cluster) cluster = cluster_get(term->work.db, term->work.cluster->id, error);
    if (!cluster || (term->tariff && cluster->tariff == term->tariff_id))
        return cluster;
    g_clear_pointer(&term->tariff, tariff_unref);
    term->tariff = ingest_load_tariff(term->work.db, cluster->tariff, error);
    term->tariff_id = cluster->tariff;
    term->open.digest = 0;
    return term->tariff;
}

bool tariff_suits(const Tariff *tariff, const json_t *tracked, GError **error) {
    g_autofree const char **names = g_new0(const char *, json_array_size(tracked) + 1);
    for (size_t i = 0; i < json_array_size(tracked); i++)
        names[i] = json_string_value(json_array_get(tracked, i));
    return !*names || tariff_is_default(tariff) || tariff_check_tres(tariff, names, error);
}

bool term_check_tariff(Term *term, GError **error) {
    if (!load_tariff(term, error))
        return false;
    if (tariff_suits(term->tariff, json_object_get(term->status, "tracked_tres"), error))
        return true;
    g_prefix_error(error, "nothing is charged until the tariff is mended: ");
    return false;
}

/* It also ends the term after a restore, which a cluster with no batches would not notice. */
static bool keep_lock(Term *term, GError **error) {
    if (steady_ms() < term->heartbeat_ms && db_is_alive(term->work.db))
        return true;
    term->heartbeat_ms = steady_ms() + HEARTBEAT_MS;
    return db_check_ledger(term->work.db, error);
}

void term_attend(Term *term, int64_t until_ms) {
    bell_wait(term->bell, CLAMP(until_ms - steady_ms(), 0, TICK_MS));
    g_autoptr(GError) error = NULL;
    if (*term->stop)
        return;
    if (keep_lock(term, &error) && crew_attend(term->crew, &error))
        history_attend(term);
    else
        end_with(term, error);
}

static void *run_asking(void *context) {
    Asking *asking = context;
    Term *term = asking->term;
    asking->answer = source_ask(term->work.source, asking->question, (Bounds){term->stop, asking->memory_mib},
                                &asking->error);
    asking->has_finished = true;
    bell_ring(term->bell);
    return NULL;
}

static void note_silence(Term *term, int seconds) {
    g_autofree char *message = g_strdup_printf(
        "the source (%s) has not answered for over %d s: see whether it, or its database, is hung or "
        "overloaded. allot keeps asking, and will catch up",
        source_name(term->work.cluster->source), seconds);
    term_note(term, TROUBLE_LIVE, message);
    term_save(term);
}

Answer *term_ask(Term *term, const Question *question, int memory_mib, GError **error) {
    Asking asking = {term, question, memory_mib};
    int slow_s = MIN(term->work.cluster->poll_seconds * SLOW_POLLS, SLOW_S_MAX);
    int64_t slow_ms = steady_ms() + slow_s * INT64_C(1000);
    pthread_t thread = thread_start(run_asking, &asking);
    while (!asking.has_finished && !*term->stop) {
        if (steady_ms() > slow_ms && !term->troubles[TROUBLE_LIVE])
            note_silence(term, slow_s);
        term_attend(term, INT64_MAX);
    }
    pthread_join(thread, NULL);
    if (asking.error)
        g_propagate_error(error, asking.error);
    return asking.answer;
}

bool term_charge(Term *term, const Answer *answer, IngestCounts *counts, GError **error) {
    for (guint i = 0; i < answer->misses->len; i++) {
        const Miss *miss = &g_array_index(answer->misses, Miss, i);
        g_autofree char *cause = text_printable(miss->cause);
        if (progress_add_flaw(&term->progress, miss->span, term->charged, cause))
            log_error("%s: a record cannot be read, and is not charged: %s", term->name, cause);
    }
    if (answer->jobs->len > 0 && !term_check_tariff(term, error))
        return false;
    IngestCounts before = ingest_counts(term->ingest);
    for (guint i = 0; i < answer->jobs->len; i++) {
        const Run *run = &answer_job(answer, i)->run;
        if (run->end < term->charged.from || run->end > term->charged.to)
            continue;
        if (!ingest_add(term->ingest, run, error))
            return false;
        term->progress.oldest_end = MIN(term->progress.oldest_end, run->end);
        term->progress.has_read_runs = true;
    }
    if (!ingest_flush(term->ingest, error))
        return false;
    for (int i = 0; counts && i < INGEST_OUTCOMES; i++)
        counts->of[i] += ingest_counts(term->ingest).of[i] - before.of[i];
    return true;
}

void term_show(Term *term, const char *key, json_t *value) {
    if (value)
        json_object_set_new(term->status, key, value);
    else
        json_object_del(term->status, key);
}

void term_note(Term *term, Trouble trouble, const char *message) {
    char *printable = message ? text_printable(message) : NULL;
    if (!*term->stop && g_strcmp0(printable, term->troubles[trouble]) != 0) {
        if (printable)
            log_error("%s: %s", term->name, printable);
        else
            log_info("%s: the source answers again", term->name);
    }
    g_free(term->troubles[trouble]);
    term->troubles[trouble] = printable;
}

static char *last_error_of(const Term *term) {
    const char *trouble = term->troubles[term->troubles[TROUBLE_LIVE] ? TROUBLE_LIVE : TROUBLE_HISTORY];
    const Flaw *flaw = term->work.source ? progress_first_flaw(&term->progress) : NULL;
    if (trouble || !flaw)
        return g_strdup(trouble);
    return g_strdup_printf(
        "a record cannot be read, and is not charged: %s. Mend or remove it at the source. "
        "Other runs are charged, but complete_through waits for it",
        flaw->cause);
}

void term_save(Term *term) {
    if (*term->stop)
        return;
    term_show(term, "failing_duties", crew_failures(term->crew));
    g_autoptr(json_t) cursor = progress_json(&term->progress);
    Span complete = progress_complete(&term->progress);
    g_autofree char *trouble = last_error_of(term);
    g_autoptr(GError) error = NULL;
    if (!polling_save(term->work.db, term->work.cluster->id,
                      &(Polling){cursor, term->status, complete.from, complete.to, trouble}, &error))
        end_with(term, error);
}
