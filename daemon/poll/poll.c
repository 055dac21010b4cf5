/* A poll asks for the open jobs first, and then for the runs that ended lately. In this order, a job that is
 * no longer open has ended before the second query. Only a job whose end is back-dated must be looked up by
 * id.
 *
 * The poller's thread never blocks on the source. While it waits it ticks: it checks its lock, starts tasks
 * and charges history. */
#include "daemon/poll/poll.h"

#include "daemon/log.h"
#include "daemon/poll/history.h"
#include "daemon/poll/windows.h"
#include "lib/balance/balance.h"
#include "lib/db/migrate.h"
#include "lib/ledger/runs/open.h"
#include "lib/pricing/identity.h"

enum {
    TICK_MS = 100,
    HEARTBEAT_MS = 2000,
    PROBE_EVERY_MS = 300000,
    SLOW_POLLS = 5, /* last_error says so when a query takes the time of this many polls */
    SLOW_S_MAX = 20,

    OVERLAP_MIN_S = 120,
    OVERLAP_MAX_S = 86400,
    CLOCK_SKEW_S = 300,    /* the cluster's clock may be this far ahead of ours */
    CATCH_UP_MAX_S = 1800, /* a longer time becomes a gap, so that new jobs do not wait for it */

    OPEN_JOBS_PER_S = 2000,       /* the most that is read on average: about 1% of a core */
    STORE_OPEN_EVERY_MS = 600000, /* a job with no time limit reserves more as time passes */
    NOT_FOUND_MAX_MS = 3600000,
    RUNAWAY_UNLIMITED_DAYS = 90,
    RUNAWAYS_NAMED = 20,
};

typedef struct {
    PollSession *session;
    History *history;
    GHashTable *charged_digests; /* of the last poll's runs */
    uint64_t open_digest;        /* of the open jobs as last stored, or 0 */
    int64_t not_found_since_ms;  /* since when vanished jobs cannot be found by id, or 0 */
    int64_t heartbeat_ms, probe_ms, ask_open_ms, store_open_ms; /* when each is next due */
} Poll;

/* Also notices a restored database, which a cluster with nothing to write would miss. */
static bool check_lock(Poll *poll, GError **error) {
    Db *db = poll->session->context.db;
    if (steady_ms() < poll->heartbeat_ms && db_is_alive(db))
        return true;
    poll->heartbeat_ms = steady_ms() + HEARTBEAT_MS;
    return db_check_ledger(db, error);
}

static void tick(Poll *poll, int64_t until_ms) {
    PollSession *session = poll->session;
    wakeup_wait(session->wakeup, CLAMP(until_ms - steady_ms(), 0, TICK_MS));
    if (*session->stop)
        return;
    g_autoptr(GError) error = NULL;
    if (check_lock(poll, &error) && task_runner_tick(session->tasks, &error))
        history_tick(poll->history);
    else
        session_abort(session, error);
}

typedef struct {
    const PollSession *session;
    const SourceQuery *query;
    int memory_mib;
    Answer *answer;
    GError *error;
    atomic_bool has_finished;
} QueryThread;

static void *run_query_thread(void *context) {
    QueryThread *thread = context;
    const PollSession *session = thread->session;
    thread->answer = source_query(session->context.source, thread->query,
                                  (Bounds){session->stop, thread->memory_mib}, &thread->error);
    thread->has_finished = true;
    wakeup_signal(session->wakeup);
    return NULL;
}

/* Ticks until the source has answered. */
static Answer *ask(Poll *poll, const SourceQuery *query, int memory_mib, GError **error) {
    PollSession *session = poll->session;
    const ClusterSettings *cluster = session->context.cluster;
    int slow_s = MIN(cluster->poll_seconds * SLOW_POLLS, SLOW_S_MAX);
    int64_t slow_ms = steady_ms() + slow_s * INT64_C(1000);
    QueryThread thread = {session, query, memory_mib};
    pthread_t id = thread_start(run_query_thread, &thread);
    while (!thread.has_finished && !*session->stop) {
        if (steady_ms() > slow_ms && !session->errors[POLL_ERROR_LIVE]) {
            g_autofree char *message =
                g_strdup_printf("the source (%s) has not answered for over %d s. Check whether the source or "
                                "its database is hung or overloaded. allot keeps trying, and will catch up",
                                source_name(cluster->source), slow_s);
            session_set_error(session, POLL_ERROR_LIVE, message);
            session_save(session);
        }
        tick(poll, INT64_MAX);
    }
    pthread_join(id, NULL);
    if (thread.error)
        g_propagate_error(error, thread.error);
    return thread.answer;
}

static bool probe_if_due(Poll *poll, GError **error) {
    PollSession *session = poll->session;
    if (session->is_answering && steady_ms() < poll->probe_ms)
        return true;
    g_autoptr(Answer) answer = ask(poll, &(SourceQuery){QUERY_PROBE}, 0, error);
    if (!answer)
        return false;
    poll->probe_ms = steady_ms() + PROBE_EVERY_MS;
    session_set_status(session, "tracked_tres", answer_tracked(answer));
    session_set_status(session, "slurm_version", answer->version ? json_text(answer->version) : NULL);
    /* Other pollers must know this before they see any run of this cluster: see duplicates.h. */
    g_free(session->progress.slurmdbd);
    session->progress.slurmdbd = answer_slurmdbd(answer);
    session_save(session);
    return true;
}

/* Ended runs */

static void make_gap(Poll *poll, int64_t through) {
    PollSession *session = poll->session;
    progress_skip_to(&session->progress, MIN(through, session->charged.to));
    session->live_from = through + 1;
    history_sweep_soon(poll->history);
}

static TimeRange next_window(Poll *poll, int64_t now) {
    PollSession *session = poll->session;
    Progress *progress = &session->progress;
    if (now < progress->through && now > session->charged.from) {
        /* The clock was set back, so a time that was read as the past had not happened yet. */
        progress->through = now - 1;
        progress->swept = MIN(progress->swept, now);
        session->live_from = MIN(session->live_from, now - OVERLAP_MIN_S);
        history_sweep_soon(poll->history);
    }
    if (MIN(now, session->charged.to) - progress->through > CATCH_UP_MAX_S)
        make_gap(poll, now - OVERLAP_MIN_S);
    session->live_from = MAX(session->live_from, now - OVERLAP_MAX_S);
    return range_within((TimeRange){MIN(session->live_from, progress->through + 1), now + CLOCK_SKEW_S},
                        session->charged);
}

/* Removes the runs that the last poll charged. Returns the digests of all runs, the removed ones too. */
static GHashTable *drop_charged(const Poll *poll, Answer *answer) {
    GHashTable *digests = g_hash_table_new(NULL, NULL);
    guint kept = 0;
    for (guint i = 0; i < answer->jobs->len; i++) {
        void *digest = GSIZE_TO_POINTER(job_digest(answer_job(answer, i)));
        g_hash_table_add(digests, digest);
        if (!g_hash_table_contains(poll->charged_digests, digest))
            *answer_job(answer, kept++) = *answer_job(answer, i);
    }
    g_array_set_size(answer->jobs, kept);
    return digests;
}

static bool charge_ended(Poll *poll, GError **error) {
    PollSession *session = poll->session;
    int64_t now = instant_now();
    TimeRange window = next_window(poll, now);
    if (window.from > MIN(window.to, now))
        return true;
    g_autoptr(GError) cause = NULL;
    g_autoptr(Answer) answer = ask(poll, &(SourceQuery){QUERY_ENDED, window}, LARGE_WINDOW_MIB, &cause);
    if (error_is(cause, "too_large")) {
        make_gap(poll, now - 1);
        return true;
    }
    if (!answer) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return false;
    }
    if (answer->jobs->len > CHEAP_ROWS)
        session->live_from = MAX(session->live_from, now - OVERLAP_MIN_S);
    g_autoptr(GHashTable) digests = drop_charged(poll, answer);
    if (!session_charge(session, answer, NULL, error))
        return false;
    g_hash_table_unref(poll->charged_digests);
    poll->charged_digests = g_steal_pointer(&digests);
    session->progress.through = MAX(session->progress.through, MIN(now - 1, session->charged.to));
    return true;
}

/* Open jobs. The ledger's list of them also records which runs have yet to end. */

static bool is_runaway(const Run *run) {
    int64_t most_s =
        run->limit_s >= 0 ? run->limit_s + RUNAWAY_PAST_LIMIT_S : RUNAWAY_UNLIMITED_DAYS * SECONDS_PER_DAY;
    return run->start && run->elapsed_s > most_s && g_strcmp0(run->state, "SUSPENDED") != 0;
}

static void report_runaways(PollSession *session, const GArray *open) {
    static const char remedy[] =
        "These jobs are far past their time limits and have no end. Each reserves its "
        "limit and is not charged. Run \"sacctmgr show runawayjobs\"";
    g_autoptr(json_t) jobs = json_array();
    json_int_t count = 0;
    for (guint i = 0; i < open->len; i++) {
        const Run *run = &g_array_index(open, OpenJob, i).run;
        if (is_runaway(run) && count++ < RUNAWAYS_NAMED)
            json_array_append_new(jobs, json_string(run_label(run).s));
    }
    if (count > json_get_integer(json_object_get(session->status, "runaways"), "count"))
        log_warning("%s: runaway jobs: %" JSON_INTEGER_FORMAT ". %s", session->name, count, remedy);
    session_set_status(session, "runaways",
                       count ? json_pack("{s:I, s:O, s:s}", "count", count, "jobs", jobs, "remedy", remedy)
                             : NULL);
}

static RunKey key_of(const Run *run) {
    return (RunKey){0, run_key_job(run), run_key_time(run)};
}

/* The set of keys that are open in the ledger, but missing from `open`. */
static GHashTable *find_vanished(const PollSession *session, const Answer *open, GError **error) {
    g_autoptr(DbRows) rows = open_runs_list(session->context.db, session->context.cluster->id, error);
    if (!rows)
        return NULL;
    GHashTable *vanished = g_hash_table_new_full(run_key_hash, run_key_equal, g_free, NULL);
    for (int row = 0; row < db_count(rows); row++) {
        RunKey key = {0, db_int(rows, row, 0), db_int(rows, row, 1)};
        if (key.job > 0)
            g_hash_table_add(vanished, g_memdup2(&key, sizeof key));
    }
    for (guint i = 0; i < open->jobs->len; i++) {
        RunKey key = key_of(&answer_job(open, i)->run);
        g_hash_table_remove(vanished, &key);
    }
    return vanished;
}

/* An open job that a working slurmdbd must find, or 0. An array's id would bring all its tasks. */
static JobId canary_among(const Answer *open) {
    for (guint i = 0; i < open->jobs->len; i++)
        if (!answer_job(open, i)->run.task_id || i == open->jobs->len - 1)
            return answer_job(open, i)->run.job_id;
    return 0;
}

/* Charges the vanished jobs that have ended, and puts those that still run back into `open`. Clears
 * `*is_found` after an empty answer that may be a failed one: see windows.h. */
static bool look_up_vanished(Poll *poll, GHashTable *vanished, Answer *open, bool *is_found, GError **error) {
    guint count = 0;
    g_autofree const RunKey **keys = (const RunKey **)g_hash_table_get_keys_as_array(vanished, &count);
    g_autoptr(GArray) ids = g_array_new(FALSE, FALSE, sizeof(JobId));
    for (guint next = 0; next < count; g_array_set_size(ids, 0)) {
        JobId canary = canary_among(open);
        if (canary > 0)
            g_array_append_val(ids, canary);
        for (; next < count && ids->len < QUERY_IDS_MAX; next++)
            g_array_append_val(ids, keys[next]->job);
        SourceQuery query = {QUERY_IDS, .ids = (JobId *)ids->data, .id_count = ids->len};
        g_autoptr(Answer) found = ask(poll, &query, 0, error);
        if (!found || !session_charge(poll->session, found, NULL, error))
            return false;
        for (guint i = 0; i < found->jobs->len; i++) {
            const Run *run = &answer_job(found, i)->run;
            RunKey key = key_of(run);
            if (run->start && !run->end && g_hash_table_contains(vanished, &key))
                answer_add(open, run, 1);
        }
        if (answer_is_empty(found) && source_can_fail_silently(poll->session->context.source))
            *is_found = false;
    }
    return true;
}

/* A new tariff changes it too, because the jobs then reserve other amounts. */
static uint64_t open_digest(const Poll *poll, const GArray *open) {
    uint64_t digest = 1 + (uint64_t)poll->session->tariff_id;
    for (guint i = 0; i < open->len; i++)
        digest += job_digest(&g_array_index(open, OpenJob, i));
    return digest;
}

static bool is_stored(const Poll *poll, const GArray *open) {
    return open_digest(poll, open) == poll->open_digest && steady_ms() < poll->store_open_ms;
}

static bool store_open(Poll *poll, const GArray *open, GError **error) {
    if (!ingest_set_open(poll->session->ingest, (const OpenJob *)open->data, open->len, error))
        return false;
    poll->open_digest = open_digest(poll, open);
    poll->store_open_ms = steady_ms() + STORE_OPEN_EVERY_MS;
    session_set_status(poll->session, "open_jobs", open->len ? json_integer(open->len) : NULL);
    return true;
}

/* A job is charged before it leaves the ledger's open jobs, so that its cost always counts towards a stop. */
static bool update_open(Poll *poll, Answer *open, GError **error) {
    PollSession *session = poll->session;
    /* A job that runs after `until` will never be charged. */
    if (instant_now() > session->charged.to)
        g_array_set_size(open->jobs, 0);
    report_runaways(session, open->jobs);
    if (is_stored(poll, open->jobs))
        return true;
    g_autoptr(GHashTable) vanished = find_vanished(session, open, error);
    bool is_found = true;
    if (!vanished || !look_up_vanished(poll, vanished, open, &is_found, error))
        return false;
    if (is_found)
        poll->not_found_since_ms = 0;
    else if (!poll->not_found_since_ms)
        poll->not_found_since_ms = steady_ms();
    if (!is_found && steady_ms() - poll->not_found_since_ms < NOT_FOUND_MAX_MS)
        return true;
    return store_open(poll, open->jobs, error);
}

static bool clear_open(Poll *poll, GError **error) {
    g_autoptr(GArray) none = g_array_new(FALSE, FALSE, sizeof(OpenJob));
    report_runaways(poll->session, none);
    return is_stored(poll, none) || store_open(poll, none, error);
}

/* The loop */

static bool poll_source(Poll *poll, GError **error) {
    if (!probe_if_due(poll, error) || !session_check_tariff(poll->session, error))
        return false;
    g_autoptr(Answer) open = NULL;
    int64_t began_ms = steady_ms();
    if (began_ms >= poll->ask_open_ms || !poll->session->is_answering) {
        open = ask(poll, &(SourceQuery){QUERY_OPEN}, 0, error);
        if (!open)
            return false;
        poll->ask_open_ms = began_ms + open->jobs->len * INT64_C(1000) / OPEN_JOBS_PER_S - 500;
    }
    if (!charge_ended(poll, error))
        return false;
    return !open || update_open(poll, open, error);
}

static void poll_once(Poll *poll) {
    PollSession *session = poll->session;
    g_autoptr(GError) error = NULL;
    bool has_source = session->context.source && !session->duplicate &&
                      !progress_is_finished(&session->progress, session->charged);
    if (has_source)
        poll_source(poll, &error);
    else
        clear_open(poll, &error);
    if (!error && session->duplicate)
        error = g_error_copy(session->duplicate);
    if (error) {
        history_cancel(poll->history, error_is(error, "not_operator"));
        if (session->is_answering)
            history_sweep_soon(poll->history);
    }
    session->is_answering = has_source && !error;
    session_set_error(session, POLL_ERROR_LIVE, error ? error->message : NULL);
    session_save(session);
    bool is_tariff_checked = (json_object_get(session->status, "tracked_tres") || !has_source) &&
                             session_check_tariff(session, NULL);
    if (!*session->stop)
        task_runner_start_periodic(session->tasks, is_tariff_checked ? session->tariff_id : -1);
}

static void poll_until_stopped(Loop *loop, PollSession *session) {
    Poll poll = {session, history_new(session), g_hash_table_new(NULL, NULL)};
    while (!loop->stop) {
        int64_t next_ms = steady_ms() + session->context.cluster->poll_seconds * INT64_C(1000);
        poll_once(&poll);
        if (!loop->stop)
            loop_note_result(loop, NULL);
        do
            tick(&poll, next_ms);
        while (!loop->stop && steady_ms() < next_ms && !loop->is_reload_asked);
        if (atomic_exchange(&loop->is_reload_asked, false))
            poll.probe_ms = 0;
    }
    history_free(poll.history);
    g_hash_table_unref(poll.charged_digests);
}

static void poll_cluster(Loop *loop, GError **error) {
    const ClusterSettings *cluster = loop->subject;
    g_autoptr(Db) db = loop_connect_and_lock(loop, 0, LOCK_POLLER, cluster->id, error);
    if (!db || !db_check_ledger(db, error))
        return;
    PollSession session;
    if (session_open(&session, loop, db, error)) {
        log_info("%s: this allotd now polls it (source = %s)", session.name, source_name(cluster->source));
        poll_until_stopped(loop, &session);
        *error = g_steal_pointer(&session.fatal);
    }
    session_close(&session);
}

void pollers_start(GPtrArray *loops, const Settings *settings) {
    for (guint i = 0; i < settings->clusters->len; i++) {
        ClusterSettings *cluster = settings->clusters->pdata[i];
        loop_start(loops, poll_cluster, settings, cluster, "%s: polling", cluster->section.name);
    }
}
