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
    OUTBOX_POLL_MS = 1000,
    SLEEP_PER_WORK = 10, /* a large ledger is checked less often */
    BACK_OFF_MAX_S = 3600,
    ATTEMPTS_MAX = 180, /* about a week */
};

static void watch(Loop *loop, GError **error) {
    g_autoptr(Db) db = loop_connect_and_lock(loop, STATEMENT_TIMEOUT_S, LOCK_WATCHER, 0, error);
    g_autoptr(GTimeZone) zone = db ? ledger_zone(db, error) : NULL;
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
            !watch_pools(&watcher, error) || !watch_closings(&watcher, error) ||
            !watch_months(&watcher, error))
            break;
        loop_note_result(loop, NULL);
        int64_t sleep_ms = MIN((steady_ms() - began_ms) * SLEEP_PER_WORK, 60 * 1000);
        sleep_ms = MAX(alerts->check_seconds * INT64_C(1000), sleep_ms);
        lock_excuse_silence(db, sleep_ms / 1000);
        if (!db_flush(db, error))
            break;
        loop_sleep(loop, sleep_ms);
    }
    g_free(watcher.backfilling);
}

static bool deliver(Loop *loop, Db *db, const DbRows *row, bool is_webhook, GError **error) {
    int64_t id = db_int(row, 0, "_event"), attempts = db_int(row, 0, "_attempts");
    const char *address = db_text(row, 0, "_address");
    g_autoptr(json_t) event = db_row_json(row, 0);
    g_autoptr(GError) failure = NULL;
    if (!is_webhook)
        send_mail(loop->settings->alerts, event, address, &loop->stop, &failure);
    else
        send_webhook(loop->settings->alerts, event, &loop->stop, &failure);
    loop_note_result(loop, failure);
    if (failure && attempts < ATTEMPTS_MAX)
        return db_exec(db, error, sql_postpone_delivery, DB_INT(id), DB_TEXT(address),
                       DB_INT(MIN(1 << MIN(attempts - 1, 20), BACK_OFF_MAX_S)), DB_TEXT(failure->message));
    if (failure)
        log_error("alerts by %s: gave up on event %" G_GINT64_FORMAT ": %s", is_webhook ? "webhook" : "mail",
                  id, failure->message);
    return db_exec(db, error, sql_end_delivery, DB_INT(id), DB_TEXT(address));
}

/* No transaction is open during a send. If allotd dies then, the delivery becomes due again. */
static void deliver_all(Loop *loop, GError **error) {
    bool is_webhook = g_str_equal(loop->subject, "webhook");
    g_autoptr(Db) db = db_open(loop->settings->allotd->database, STATEMENT_TIMEOUT_S, error);
    while (db && !loop->stop) {
        g_autoptr(DbRows) row = db_query(db, error, sql_take_delivery, DB_BOOL(is_webhook),
                                         DB_INT(loop->settings->alerts->timeout_seconds * 3));
        if (!row)
            return;
        if (db_count(row) == 0)
            loop_sleep(loop, OUTBOX_POLL_MS);
        else if (!deliver(loop, db, row, is_webhook, error))
            return;
    }
}

void alerts_start(GPtrArray *loops, const Settings *settings) {
    curl_global_init(CURL_GLOBAL_DEFAULT);
    loop_start(loops, watch, settings, NULL, "alerts");
    if (settings->alerts->smtp_url)
        loop_start(loops, deliver_all, settings, "mail", "alerts by mail");
    if (settings->alerts->webhook_url)
        loop_start(loops, deliver_all, settings, "webhook", "alerts by webhook");
}
