#include "daemon/poll/pollers.h"

#include "daemon/log.h"
#include "daemon/poll/poll.h"
#include "lib/db/locks.h"
#include "lib/ledger/polling.h"

enum {
    STAND_BY_MS = 500,
    BACK_OFF_MIN_MS = 100,
    BACK_OFF_MAX_MS = 3000,
};

typedef struct {
    const Settings *settings;
    const ClusterSettings *cluster;
    pthread_t thread;
    Wakeup wakeup;
    atomic_bool is_leaving, is_reload_asked;
    atomic_bool stop; /* ends the current session */
    int back_off_ms;
} Poller;

struct Pollers {
    guint count;
    Poller each[];
};

static bool wait_for_lock(Poller *poller, Db *db, GError **error) {
    bool is_held = false;
    for (int tries = 0; !poller->is_leaving; tries++) {
        if (!lock_try_for_session(db, LOCK_POLLER, poller->cluster->id, &is_held, error) || is_held)
            break;
        if (tries == 1)
            log_info("%s: another allotd polls it; standing by", poller->cluster->section.name);
        wakeup_wait(&poller->wakeup, STAND_BY_MS);
    }
    return is_held;
}

/* Returns when the daemon stops, or with the error that made the connection useless. */
static void run_session(Poller *poller, GError **error) {
    g_autoptr(Db) db = db_open(poller->settings->allotd->database, 0, error);
    if (!db || !wait_for_lock(poller, db, error) || !db_check_ledger(db, error))
        return;
    /* In this order, so that a stop that comes between the two is not lost. */
    poller->stop = false;
    if (poller->is_leaving)
        return;
    PollSession session;
    TaskContext context = {db, poller->settings, poller->cluster, .stop = &poller->stop};
    if (session_open(&session, context, &poller->stop, &poller->wakeup, error)) {
        log_info("%s: this allotd now looks after it (source = %s)", session.name,
                 source_name(poller->cluster->source));
        if (poll_run(&session, &poller->is_reload_asked))
            poller->back_off_ms = BACK_OFF_MIN_MS;
        *error = g_steal_pointer(&session.fatal);
    }
    session_close(&session);
}

static void *run_poller(void *context) {
    Poller *poller = context;
    g_autoptr(GError) logged = NULL;
    while (!poller->is_leaving) {
        g_autoptr(GError) error = NULL;
        run_session(poller, &error);
        if (!error || poller->is_leaving)
            continue;
        if (poller->back_off_ms == BACK_OFF_MIN_MS || !error_is(logged, error_code(error))) {
            log_error("%s: polling waits for the database: %s", poller->cluster->section.name,
                      error->message);
            g_clear_error(&logged);
            logged = g_steal_pointer(&error);
        }
        wakeup_wait(&poller->wakeup, g_random_int_range(poller->back_off_ms / 2, poller->back_off_ms));
        poller->back_off_ms = MIN(poller->back_off_ms * 2, BACK_OFF_MAX_MS);
    }
    return NULL;
}

Pollers *pollers_start(const Settings *settings) {
    Pollers *pollers = g_malloc(sizeof(Pollers) + settings->clusters->len * sizeof(Poller));
    pollers->count = settings->clusters->len;
    for (guint i = 0; i < pollers->count; i++) {
        Poller *poller = &pollers->each[i];
        *poller = (Poller){settings, settings->clusters->pdata[i], .wakeup = WAKEUP_INIT,
                           .back_off_ms = BACK_OFF_MIN_MS};
        poller->thread = thread_start(run_poller, poller);
    }
    return pollers;
}

/* NULL if the source does not answer at once, or is retired. */
static json_t *ask_tracked(const ClusterSettings *cluster) {
    if (cluster->source == SOURCE_PUSH || source_is_retired(cluster))
        return NULL;
    ClusterSettings quick = cluster_with_short_timeout(cluster);
    g_autoptr(Answer) answer = source_probe(&quick, (Bounds){0}, NULL);
    return answer ? answer_tracked(answer) : NULL;
}

bool pollers_check_tariff(Db *db, const ClusterSettings *cluster, const Tariff *tariff, GError **error) {
    bool reads_no_tres = tariff_check_tres(tariff, (const char *[]){NULL}, NULL);
    if (reads_no_tres)
        return true;
    g_autoptr(json_t) tracked = ask_tracked(cluster);
    if (tracked || !db)
        return tariff_suits(tariff, tracked, error);
    g_autoptr(json_t) cursor = NULL;
    g_autoptr(json_t) status = NULL;
    return polling_load(db, cluster->id, &cursor, &status, error) &&
           tariff_suits(tariff, json_object_get(status, "tracked_tres"), error);
}

void pollers_reload(Pollers *pollers) {
    for (guint i = 0; i < pollers->count; i++) {
        pollers->each[i].is_reload_asked = true;
        wakeup_signal(&pollers->each[i].wakeup);
    }
}

void pollers_stop(Pollers *pollers) {
    if (!pollers)
        return;
    for (guint i = 0; i < pollers->count; i++) {
        pollers->each[i].is_leaving = true;
        pollers->each[i].stop = true;
        wakeup_signal(&pollers->each[i].wakeup);
    }
    for (guint i = 0; i < pollers->count; i++)
        pthread_join(pollers->each[i].thread, NULL);
    g_free(pollers);
}
