#include "daemon/alerts/alerts.h"

#include "daemon/alerts/send.h"
#include "daemon/alerts/watch.h"
#include "daemon/log.h"
#include "daemon/loop.h"
#include "lib/db/migrate.h"
#include "sql/daemon/alerts.sql.h"

#include <curl/curl.h>

enum {
    STATEMENT_TIMEOUT_S = 120,
    LOOK_MS = 1000,     /* between two looks at an empty outbox */
    REST_PER_WORK = 10, /* a large ledger is looked over less often, not all the time */
    BACK_OFF_MAX_S = 3600,
    ATTEMPTS_MAX = 180, /* about a week */
};

/* What one loop does while it has a connection. */
typedef struct {
    const char *name;
    void (*while_connected)(Loop *loop, Db *db, GError **error);
    bool is_webhook;
} Part;

/* Only the first of a series is logged, since each attempt may fail in other words. */
static void note_outcome(Loop *loop, const GError *failure) {
    const Part *part = loop->subject;
    if (failure && !loop->last_failure && !loop->stop)
        log_warning("%s failed, and will be tried again: %s", part->name, failure->message);
    g_free(loop->last_failure);
    loop->last_failure = failure ? g_strdup(failure->message) : NULL;
}

static void watch_while_connected(Loop *loop, Db *db, GError **error) {
    bool is_held = loop_await_lock(loop, db, LOCK_WATCHER, 0, error);
    g_autoptr(GTimeZone) zone = is_held ? ledger_zone(db, error) : NULL;
    const AlertSettings *alerts = loop->settings->alerts;
    g_autoptr(GHashTable) checked = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GHashTable) progress = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    Watcher watcher = {loop->settings,
                       {alerts->webhook_url, alerts->smtp_url, alerts->admin_mail},
                       &loop->stop,
                       db,
                       zone,
                       checked,
                       .progress = progress};
    while (zone && !loop->stop) {
        int64_t began_ms = steady_ms();
        if (!watch_clusters(&watcher, error) || !watch_payers(&watcher, error) ||
            !watch_pools(&watcher, error))
            break;
        note_outcome(loop, NULL);
        int64_t rest_ms = MIN((steady_ms() - began_ms) * REST_PER_WORK, 60 * 1000);
        rest_ms = MAX(alerts->check_seconds * INT64_C(1000), rest_ms);
        lock_excuse_silence(db, rest_ms / 1000);
        if (!db_flush(db, error))
            break;
        loop_rest(loop, rest_ms);
    }
    g_free(watcher.backfilling);
}

static bool deliver(Loop *loop, Db *db, const DbRows *row, GError **error) {
    const Part *part = loop->subject;
    int64_t id = db_int(row, 0, 0), attempts = db_int(row, 0, 2);
    const char *address = db_text(row, 0, 1);
    g_autoptr(json_t) event = db_row_json(row, 0);
    g_autoptr(GError) failure = NULL;
    if (!part->is_webhook)
        send_mail(loop->settings->alerts, event, address, &loop->stop, &failure);
    else
        send_webhook(loop->settings->alerts, event, &loop->stop, &failure);
    note_outcome(loop, failure);
    if (failure && attempts < ATTEMPTS_MAX)
        return db_exec(db, error, sql_postpone_delivery, DB_INT(id), DB_TEXT(address),
                       DB_INT(MIN(1 << MIN(attempts - 1, 20), BACK_OFF_MAX_S)), DB_TEXT(failure->message));
    if (failure)
        log_error("%s: gave up on event %" G_GINT64_FORMAT ": %s", part->name, id, failure->message);
    return db_exec(db, error, sql_end_delivery, DB_INT(id), DB_TEXT(address));
}

/* No transaction is open while it sends. What a daemon dies sending comes due again. */
static void deliver_while_connected(Loop *loop, Db *db, GError **error) {
    const Part *part = loop->subject;
    while (!loop->stop) {
        g_autoptr(DbRows) row = db_query(db, error, sql_take_delivery, DB_BOOL(part->is_webhook),
                                         DB_INT(loop->settings->alerts->timeout_seconds * 3));
        if (!row || (db_count(row) && !deliver(loop, db, row, error)))
            return;
        if (!db_count(row))
            loop_rest(loop, LOOK_MS);
    }
}

static int64_t connect_and_work(Loop *loop) {
    const Part *part = loop->subject;
    g_autoptr(GError) failure = NULL;
    g_autoptr(Db) db = db_open(loop->settings->allotd->database, STATEMENT_TIMEOUT_S, &failure);
    if (db)
        part->while_connected(loop, db, &failure);
    note_outcome(loop, failure);
    return LOOP_RETRY_MS;
}

void alerts_start(GPtrArray *loops, const Settings *settings) {
    static Part watcher = {"alerts", watch_while_connected};
    static Part mail = {"alerts by mail", deliver_while_connected};
    static Part webhook = {"alerts by webhook", deliver_while_connected, .is_webhook = true};
    curl_global_init(CURL_GLOBAL_DEFAULT);
    loop_start(loops, connect_and_work, settings, &watcher);
    if (settings->alerts->smtp_url)
        loop_start(loops, connect_and_work, settings, &mail);
    if (settings->alerts->webhook_url)
        loop_start(loops, connect_and_work, settings, &webhook);
}
