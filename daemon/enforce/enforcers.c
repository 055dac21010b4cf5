#include "daemon/enforce/enforcers.h"

#include "daemon/enforce/enforcer.h"
#include "daemon/log.h"
#include "daemon/thread.h"
#include "lib/ledger/locks.h"
#include "lib/ledger/migrate.h"
#include "lib/ledger/tasks.h"
#include "sql/enforcer.sql.h"

enum {
    STATEMENT_TIMEOUT_S = 120,
    LISTEN_MS = 200, /* how soon a thread that listens sees that it is to stop */
    RETRY_MS = 1000,
    CALLS_IN_A_ROW = 2, /* to Slurm, with no statement between them */
};

typedef struct {
    const ClusterSettings *cluster;
    const char *database;
    atomic_bool stop;
    Bell bell;
    pthread_t thread;
    char *last_failure;
} Worker;

struct Enforcers {
    guint count;
    Worker workers[];
};

/* A failure that lasts is logged once. */
static void note_outcome(Worker *worker, const GError *failure) {
    const char *message = failure ? failure->message : NULL;
    if (worker->stop || g_strcmp0(message, worker->last_failure) == 0)
        return;
    if (message)
        log_warning("%s: enforcement: %s", worker->cluster->section.name, message);
    g_free(worker->last_failure);
    worker->last_failure = g_strdup(message);
}

static bool serve_release(Enforcer *enforcer, GError **error) {
    g_autoptr(Task) task = NULL;
    if (!task_take(enforcer->db, enforcer->cluster->id, "release", &task, error))
        return false;
    if (!task)
        return true;
    int undone = 0;
    g_autoptr(GError) failure = NULL;
    if (task_report(enforcer->db, task, 0, -1, NULL, &failure))
        pass_run(enforcer, &task->actor, &undone, &failure);
    g_autoptr(json_t) result = failure ? NULL : json_pack("{si}", "released", undone);
    /* One that a shutdown cut off comes again. */
    return *enforcer->bounds.stop || task_finish(enforcer->db, task, result, failure, error);
}

/* Twice a poll, so that a charge or a grant takes effect within one, however the two threads' clocks fall. */
static void await_next_pass(Worker *worker, Db *db, int64_t began_ms) {
    int64_t due_ms = began_ms + worker->cluster->poll_seconds * INT64_C(500);
    lock_excuse_silence(db, worker->cluster->poll_seconds / 2);
    db_flush(db, NULL);
    while (!db_wait_for_notification(db, LISTEN_MS) && !worker->stop && steady_ms() < due_ms &&
           db_is_alive(db))
        continue;
}

static void enforce_while_connected(Worker *worker, Db *db, GTimeZone *zone) {
    Enforcer enforcer = {.cluster = worker->cluster,
                         .bounds.stop = &worker->stop,
                         .db = db,
                         .zone = zone,
                         .accounts = account_cache_new(zone),
                         .caps = g_hash_table_new_full(NULL, NULL, NULL, known_caps_free)};
    while (!worker->stop && db_is_alive(db)) {
        int64_t began_ms = steady_ms();
        g_autoptr(GError) failure = NULL;
        lock_excuse_silence(db, (int64_t)CALLS_IN_A_ROW * worker->cluster->timeout_seconds);
        if (db_check_ledger(db, &failure) && serve_release(&enforcer, &failure))
            pass_run(&enforcer, NULL, NULL, &failure);
        note_outcome(worker, failure);
        await_next_pass(worker, db, began_ms);
    }
    account_cache_free(enforcer.accounts);
    g_hash_table_unref(enforcer.caps);
    g_clear_pointer(&enforcer.kinds, kinds_free);
    g_clear_pointer(&enforcer.tariff, tariff_unref);
    g_clear_pointer(&enforcer.slurm, slurm_accounts_free);
    g_clear_pointer(&enforcer.qos_uses, g_hash_table_unref);
    json_decref(enforcer.listing);
}

/* With enforce = off there is work only while there are limits that an admin may yet release. */
static bool find_work(const Worker *worker, Db *db, bool *has_work, GError **error) {
    if (worker->cluster->enforce != ENFORCE_OFF)
        return true;
    g_autoptr(DbRows) rows = db_query(db, error, sql_has_enforcement_left, DB_INT(worker->cluster->id));
    *has_work = !rows || db_bool(rows, 0, 0);
    return rows;
}

static void connect_and_enforce(Worker *worker, bool *has_work, GError **error) {
    g_autoptr(Db) db = db_open(worker->database, STATEMENT_TIMEOUT_S, error);
    g_autoptr(GTimeZone) zone = db ? ledger_zone(db, error) : NULL;
    if (!zone || !find_work(worker, db, has_work, error) || !*has_work)
        return;
    bool is_held = false;
    while (lock_try_for_session(db, LOCK_ENFORCER, worker->cluster->id, &is_held, error) && !is_held &&
           !worker->stop)
        bell_wait(&worker->bell, RETRY_MS);
    if (is_held && tasks_listen(db, error))
        enforce_while_connected(worker, db, zone);
}

static void *work(void *context) {
    Worker *worker = context;
    for (bool has_work = true; has_work && !worker->stop;) {
        g_autoptr(GError) failure = NULL;
        connect_and_enforce(worker, &has_work, &failure);
        note_outcome(worker, failure);
        if (has_work && !worker->stop)
            bell_wait(&worker->bell, RETRY_MS);
    }
    return NULL;
}

Enforcers *enforcers_start(const Settings *settings) {
    Enforcers *enforcers = g_malloc0(sizeof(Enforcers) + settings->clusters->len * sizeof(Worker));
    enforcers->count = settings->clusters->len;
    for (guint i = 0; i < enforcers->count; i++) {
        Worker *worker = &enforcers->workers[i];
        *worker = (Worker){settings->clusters->pdata[i], settings->allotd->database, .bell = BELL_INIT};
        worker->thread = thread_start(work, worker);
    }
    return enforcers;
}

void enforcers_stop(Enforcers *enforcers) {
    for (guint i = 0; enforcers && i < enforcers->count; i++) {
        enforcers->workers[i].stop = true;
        bell_ring(&enforcers->workers[i].bell);
    }
    for (guint i = 0; enforcers && i < enforcers->count; i++) {
        pthread_join(enforcers->workers[i].thread, NULL);
        g_free(enforcers->workers[i].last_failure);
    }
    g_free(enforcers);
}
