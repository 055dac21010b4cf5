#include "daemon/enforce/enforcers.h"

#include "daemon/enforce/enforcer.h"
#include "daemon/log.h"
#include "daemon/loop.h"
#include "lib/db/migrate.h"
#include "lib/ledger/tasks.h"
#include "sql/daemon/enforcer.sql.h"

enum {
    STATEMENT_TIMEOUT_S = 120,
    LISTEN_MS = 200,    /* how soon a thread that listens sees that it is to stop */
    CALLS_IN_A_ROW = 2, /* to Slurm, with no statement between them */
};

/* A failure that lasts is logged once. */
static void note_outcome(Loop *loop, const ClusterSettings *cluster, const GError *failure) {
    const char *message = failure ? failure->message : NULL;
    if (loop->stop || g_strcmp0(message, loop->last_failure) == 0)
        return;
    if (message)
        log_warning("%s: enforcement: %s", cluster->section.name, message);
    g_free(loop->last_failure);
    loop->last_failure = g_strdup(message);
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
static void await_next_pass(Loop *loop, const ClusterSettings *cluster, Db *db, int64_t began_ms) {
    int64_t due_ms = began_ms + cluster->poll_seconds * INT64_C(500);
    lock_excuse_silence(db, cluster->poll_seconds / 2);
    db_flush(db, NULL);
    while (!db_wait_for_notification(db, LISTEN_MS) && !loop->stop && steady_ms() < due_ms && db_is_alive(db))
        continue;
}

static void enforce_while_connected(Loop *loop, const ClusterSettings *cluster, Db *db, GTimeZone *zone) {
    Enforcer enforcer = {.cluster = cluster,
                         .bounds.stop = &loop->stop,
                         .db = db,
                         .zone = zone,
                         .accounts = account_cache_new(zone),
                         .caps = g_hash_table_new_full(NULL, NULL, NULL, known_caps_free)};
    while (!loop->stop && db_is_alive(db)) {
        int64_t began_ms = steady_ms();
        g_autoptr(GError) failure = NULL;
        lock_excuse_silence(db, (int64_t)CALLS_IN_A_ROW * cluster->timeout_seconds);
        if (db_check_ledger(db, &failure) && serve_release(&enforcer, &failure))
            pass_run(&enforcer, NULL, NULL, &failure);
        note_outcome(loop, cluster, failure);
        await_next_pass(loop, cluster, db, began_ms);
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
static bool find_work(const ClusterSettings *cluster, Db *db, bool *has_work, GError **error) {
    if (cluster->enforce != ENFORCE_OFF)
        return true;
    g_autoptr(DbRows) rows = db_query(db, error, sql_has_enforcement_left, DB_INT(cluster->id));
    *has_work = !rows || db_bool(rows, 0, 0);
    return rows;
}

static void connect_and_enforce(Loop *loop, bool *has_work, GError **error) {
    const ClusterSettings *cluster = loop->subject;
    g_autoptr(Db) db = db_open(loop->settings->allotd->database, STATEMENT_TIMEOUT_S, error);
    g_autoptr(GTimeZone) zone = db ? ledger_zone(db, error) : NULL;
    if (zone && find_work(cluster, db, has_work, error) && *has_work &&
        loop_await_lock(loop, db, LOCK_ENFORCER, cluster->id, error) && tasks_listen(db, error))
        enforce_while_connected(loop, cluster, db, zone);
}

static int64_t enforce(Loop *loop) {
    bool has_work = true;
    g_autoptr(GError) failure = NULL;
    connect_and_enforce(loop, &has_work, &failure);
    note_outcome(loop, loop->subject, failure);
    return has_work ? LOOP_RETRY_MS : LOOP_DONE;
}

void enforcers_start(GPtrArray *loops, const Settings *settings) {
    for (guint i = 0; i < settings->clusters->len; i++)
        loop_start(loops, enforce, settings, settings->clusters->pdata[i]);
}
