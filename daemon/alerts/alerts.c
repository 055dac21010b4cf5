#include "daemon/alerts/alerts.h"

#include "daemon/alerts/send.h"
#include "daemon/alerts/watch.h"
#include "daemon/log.h"
#include "daemon/thread.h"
#include "lib/ledger/locks.h"
#include "lib/ledger/migrate.h"
#include "sql/alerts.sql.h"

#include <curl/curl.h>

enum {
    STATEMENT_TIMEOUT_S = 120,
    PAUSE_MS = 1000,
    REST_PER_WORK = 10, /* a large ledger is looked over less often, not all the time */
    BACK_OFF_MAX_S = 3600,
    ATTEMPTS_MAX = 180, /* about a week */
};

typedef enum {
    WORKER_WATCH,
    WORKER_MAIL,
    WORKER_WEBHOOK,
    WORKER_COUNT
} WorkerKind;

typedef struct {
    WorkerKind kind;
    const Settings *settings; /* NULL where it has nothing to do */
    atomic_bool stop;
    Bell bell;
    pthread_t thread;
    bool is_failing;
} Worker;

struct Alerts {
    Worker workers[WORKER_COUNT];
};

static const char *const worker_names[] = {"alerts", "alerts by mail", "alerts by webhook"};

/* A failure that lasts is logged once. */
static void note_outcome(Worker *worker, const GError *failure) {
    if (failure && !worker->is_failing && !worker->stop)
        log_warning("%s failed, and will be tried again: %s", worker_names[worker->kind], failure->message);
    worker->is_failing = failure != NULL;
}

static void watch_while_connected(Worker *worker, Db *db, GError **error) {
    bool is_held = false;
    while (lock_try_for_session(db, LOCK_WATCHER, 0, &is_held, error) && !is_held && !worker->stop)
        bell_wait(&worker->bell, PAUSE_MS);
    g_autoptr(GTimeZone) zone = is_held ? ledger_zone(db, error) : NULL;
    const AlertSettings *alerts = worker->settings->alerts;
    g_autoptr(GHashTable) judged = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GHashTable) progress = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    Watch watch = {worker->settings,
                   {alerts->webhook_url, alerts->smtp_url, alerts->admin_mail},
                   &worker->stop,
                   db,
                   zone,
                   judged,
                   .progress = progress};
    while (zone && !worker->stop) {
        int64_t began_ms = steady_ms();
        if (!watch_clusters(&watch, error) || !watch_pools(&watch, error))
            break;
        note_outcome(worker, NULL);
        int64_t rest_ms = MIN((steady_ms() - began_ms) * REST_PER_WORK, 60 * 1000);
        rest_ms = MAX(alerts->check_seconds * INT64_C(1000), rest_ms);
        lock_excuse_silence(db, rest_ms / 1000);
        if (!db_flush(db, error))
            break;
        bell_wait(&worker->bell, rest_ms);
    }
    g_free(watch.unsettled);
}

static bool deliver(Worker *worker, Db *db, const DbRows *row, GError **error) {
    int64_t id = db_int(row, 0, 0), attempts = db_int(row, 0, 2);
    const char *address = db_text(row, 0, 1);
    g_autoptr(json_t) event = db_row_json(row, 0);
    g_autoptr(GError) failure = NULL;
    if (worker->kind == WORKER_MAIL)
        send_mail(worker->settings->alerts, event, address, &worker->stop, &failure);
    else
        send_webhook(worker->settings->alerts, event, &worker->stop, &failure);
    note_outcome(worker, failure);
    if (failure && attempts < ATTEMPTS_MAX)
        return db_exec(db, error, sql_postpone_delivery, DB_INT(id), DB_TEXT(address),
                       DB_INT(MIN(1 << MIN(attempts - 1, 20), BACK_OFF_MAX_S)), DB_TEXT(failure->message));
    if (failure)
        log_error("%s: gave up on event %" G_GINT64_FORMAT ": %s", worker_names[worker->kind], id,
                  failure->message);
    return db_exec(db, error, sql_end_delivery, DB_INT(id), DB_TEXT(address));
}

/* No transaction is open while it sends. What a daemon dies sending comes due again. */
static void deliver_while_connected(Worker *worker, Db *db, GError **error) {
    while (!worker->stop) {
        g_autoptr(DbRows) row =
            db_query(db, error, sql_take_delivery, DB_BOOL(worker->kind == WORKER_WEBHOOK),
                     DB_INT(worker->settings->alerts->timeout_seconds * 3));
        if (!row || (db_count(row) && !deliver(worker, db, row, error)))
            return;
        if (!db_count(row))
            bell_wait(&worker->bell, PAUSE_MS);
    }
}

static void *work(void *context) {
    Worker *worker = context;
    while (!worker->stop) {
        g_autoptr(GError) failure = NULL;
        g_autoptr(Db) db = db_open(worker->settings->allotd->database, STATEMENT_TIMEOUT_S, &failure);
        if (db)
            (worker->kind == WORKER_WATCH ? watch_while_connected : deliver_while_connected)(worker, db,
                                                                                             &failure);
        g_clear_pointer(&db, db_close);
        note_outcome(worker, failure);
        if (!worker->stop)
            bell_wait(&worker->bell, PAUSE_MS);
    }
    return NULL;
}

Alerts *alerts_start(const Settings *settings) {
    curl_global_init(CURL_GLOBAL_DEFAULT);
    const bool is_wanted[] = {true, settings->alerts->smtp_url, settings->alerts->webhook_url};
    Alerts *alerts = g_new(Alerts, 1);
    for (WorkerKind kind = 0; kind < WORKER_COUNT; kind++) {
        Worker *worker = &alerts->workers[kind];
        *worker = (Worker){kind, is_wanted[kind] ? settings : NULL, .bell = BELL_INIT};
        if (worker->settings)
            worker->thread = thread_start(work, worker);
    }
    return alerts;
}

void alerts_stop(Alerts *alerts) {
    for (Worker *worker = alerts->workers; worker < alerts->workers + WORKER_COUNT; worker++) {
        worker->stop = true;
        bell_ring(&worker->bell);
    }
    for (Worker *worker = alerts->workers; worker < alerts->workers + WORKER_COUNT; worker++)
        if (worker->settings)
            pthread_join(worker->thread, NULL);
    g_free(alerts);
}
