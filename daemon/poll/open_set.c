/* Running and waiting jobs. The ledger's list of them is also the memory of which runs are still to end. */
#include "daemon/poll/term.h"

#include "daemon/log.h"
#include "lib/balance/balance.h"
#include "lib/ledger/runs/open.h"
#include "lib/pricing/identity.h"

enum {
    JOBS_PER_SECOND = 2000,  /* that are read on average, at the most: about 1% of a core */
    STORE_EVERY_MS = 600000, /* since what a job with no limit reserves grows with time */
    RUNAWAY_UNLIMITED_DAYS = 90,
    RUNAWAYS_NAMED = 20,
    LEAVERS_AT_ONCE = QUESTION_IDS_MAX - 1,
    DOUBT_MAX_MS = 3600000,
};

bool open_set_ask(Term *term, Answer **open, GError **error) {
    int64_t began_ms = steady_ms();
    if (began_ms < term->open.ask_ms && term->live.is_answering)
        return true;
    *open = term_ask(term, &(Question){ASK_OPEN}, 0, error);
    if (*open)
        term->open.ask_ms = began_ms + (*open)->jobs->len * INT64_C(1000) / JOBS_PER_SECOND - 500;
    return *open;
}

static bool is_runaway(const Run *run) {
    int64_t most_s =
        run->limit_s >= 0 ? run->limit_s + RUNAWAY_PAST_LIMIT_S : RUNAWAY_UNLIMITED_DAYS * SECONDS_PER_DAY;
    return run->start && run->elapsed_s > most_s && g_strcmp0(run->state, "SUSPENDED") != 0;
}

static void show_runaways(Term *term, const Answer *open) {
    g_autoptr(json_t) jobs = json_array();
    json_int_t count = 0;
    for (guint i = 0; i < open->jobs->len; i++)
        if (is_runaway(&answer_job(open, i)->run) && count++ < RUNAWAYS_NAMED)
            json_array_append_new(jobs, json_string(run_label(&answer_job(open, i)->run).s));
    static const char remedy[] =
        "They are far past their time limits and have no end, so each reserves its limit and "
        "is never charged. See \"sacctmgr show runawayjobs\"";
    if (count > json_get_integer(json_object_get(term->status, "runaways"), "count"))
        log_warning("%s: runaway jobs: %" JSON_INTEGER_FORMAT ". %s", term->name, count, remedy);
    term_show(term, "runaways",
              count ? json_pack("{s:I, s:O, s:s}", "count", count, "jobs", jobs, "remedy", remedy) : NULL);
}

static RunKey key_of(const Run *run) {
    return (RunKey){0, run_key_job(run), run_key_time(run)};
}

static int compare_keys(const void *left, const void *right) {
    const RunKey *a = left, *b = right;
    return a->job != b->job ? (a->job > b->job) - (a->job < b->job)
                            : (a->time > b->time) - (a->time < b->time);
}

/* The keys, in order, that the ledger has as open and `open` has not. */
static GArray *find_leavers(const Term *term, const Answer *open, GError **error) {
    g_autoptr(DbRows) rows = open_runs_list(term->work.db, term->work.cluster->id, error);
    if (!rows)
        return NULL;
    g_autoptr(GArray) present = g_array_sized_new(FALSE, FALSE, sizeof(RunKey), open->jobs->len);
    for (guint i = 0; i < open->jobs->len; i++)
        g_array_append_vals(present, (RunKey[]){key_of(&answer_job(open, i)->run)}, 1);
    g_array_sort(present, compare_keys);
    GArray *leavers = g_array_new(FALSE, FALSE, sizeof(RunKey));
    for (int row = 0; row < db_count(rows); row++) {
        RunKey key = {0, db_int(rows, row, 0), db_int(rows, row, 1)};
        if (key.job > 0 && !g_array_binary_search(present, &key, compare_keys, NULL))
            g_array_append_val(leavers, key);
    }
    g_array_sort(leavers, compare_keys);
    return leavers;
}

/* One that is open, or 0. An array's first id would bring all its tasks. */
static JobId witness_in(const Answer *open) {
    for (guint i = 0; i < open->jobs->len; i++)
        if (!answer_job(open, i)->run.task_id || i == open->jobs->len - 1)
            return answer_job(open, i)->run.job_id;
    return 0;
}

/* A leaver that turns out to be running goes back into `open`. An empty answer may be a failed one: see
 * witnesses.h. */
static bool look_up(Term *term, GArray *leavers, guint first, Answer *open, bool *is_doubted,
                    GError **error) {
    size_t count = MIN(leavers->len - first, LEAVERS_AT_ONCE);
    g_autofree JobId *ids = g_new(JobId, count + 1);
    for (size_t i = 0; i < count; i++)
        ids[i] = g_array_index(leavers, RunKey, first + i).job;
    ids[count] = witness_in(open);
    count += ids[count] > 0;
    g_autoptr(Answer) found = term_ask(term, &(Question){ASK_IDS, .ids = ids, .id_count = count}, 0, error);
    for (guint i = 0; found && i < found->jobs->len; i++) {
        const Run *run = &answer_job(found, i)->run;
        if (run->start && !run->end &&
            g_array_binary_search(leavers, (RunKey[]){key_of(run)}, compare_keys, NULL))
            answer_add(open, run, 1);
    }
    *is_doubted |= found && answer_is_empty(found) && source_can_fail_silently(term->work.source);
    return found && term_charge(term, found, NULL, error);
}

static uint64_t digest_of(const Answer *open) {
    uint64_t digest = 1;
    for (guint i = 0; i < open->jobs->len; i++)
        digest += job_digest(answer_job(open, i));
    return digest;
}

static bool is_stored(const Term *term, uint64_t digest) {
    return digest == term->open.digest && steady_ms() < term->open.store_ms;
}

static bool store(Term *term, const OpenJob *jobs, size_t count, uint64_t digest, GError **error) {
    if (!ingest_set_open(term->ingest, jobs, count, error))
        return false;
    term->open.digest = digest;
    term->open.store_ms = steady_ms() + STORE_EVERY_MS;
    term_show(term, "open_jobs", count ? json_integer((json_int_t)count) : NULL);
    return true;
}

bool open_set_store(Term *term, Answer *open, GError **error) {
    /* What runs after `until` will never be charged. */
    if (instant_now() > term->charged.to)
        g_array_set_size(open->jobs, 0);
    show_runaways(term, open);
    if (is_stored(term, digest_of(open)))
        return true;
    g_autoptr(GArray) leavers = find_leavers(term, open, error);
    if (!leavers)
        return false;
    bool is_doubted = false;
    for (guint first = 0; first < leavers->len; first += LEAVERS_AT_ONCE)
        if (!look_up(term, leavers, first, open, &is_doubted, error))
            return false;
    term->open.doubted_ms = !is_doubted ? 0 : term->open.doubted_ms ? term->open.doubted_ms : steady_ms();
    if (is_doubted && steady_ms() - term->open.doubted_ms < DOUBT_MAX_MS)
        return true;
    return store(term, (const OpenJob *)open->jobs->data, open->jobs->len, digest_of(open), error);
}

bool open_set_empty(Term *term, GError **error) {
    term_show(term, "runaways", NULL);
    return is_stored(term, 1) || store(term, NULL, 0, 1, error);
}
