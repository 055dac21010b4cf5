#include "daemon/enforce/enforcers.h"

#include "daemon/enforce/enforcer.h"
#include "daemon/loop.h"
#include "lib/db/migrate.h"
#include "lib/ledger/tasks.h"
#include "sql/daemon/enforcer.sql.h"

enum {
    STATEMENT_TIMEOUT_S = 120,
    LISTEN_MS = 200,    /* how soon a listening thread sees that it must stop */
    CALLS_IN_A_ROW = 2, /* to Slurm, with no statement between them */
    REREAD_POLLS = 6,   /* for the accounts, users and QOS, while nothing else happens */
};

static Snapshot *take_fresh_snapshot(Enforcer *enforcer, bool is_releasing, GError **error) {
    g_clear_pointer(&enforcer->slurm, slurm_accounts_free);
    enforcer->has_access = false;
    enforcer->read_at_ms = steady_ms();
    return snapshot_take(enforcer, is_releasing, error);
}

static bool must_apply(const Snapshot *snapshot, bool is_releasing) {
    return (is_releasing || snapshot->is_acting) && snapshot_has_work(snapshot);
}

/* What is cached of Slurm is trusted only to show that there is nothing new. */
static Snapshot *take_snapshot(Enforcer *enforcer, bool is_releasing, GError **error) {
    int64_t age_ms = steady_ms() - enforcer->read_at_ms;
    if (enforcer->slurm && age_ms <= INT64_C(1000) * REREAD_POLLS * enforcer->cluster->poll_seconds) {
        Snapshot *snapshot = snapshot_take(enforcer, is_releasing, error);
        if (!snapshot || !(must_apply(snapshot, is_releasing) || report_has_news(enforcer, snapshot)))
            return snapshot;
        snapshot_free(snapshot);
    }
    return take_fresh_snapshot(enforcer, is_releasing, error);
}

/* With a `releaser`, it undoes everything and counts the changes in `undone`. What goes wrong in the pass
 * goes into `failure` and is reported. `error` is set only if the report cannot be stored. */
static bool run_pass(Enforcer *enforcer, const Actor *releaser, int *undone, GError **failure,
                     GError **error) {
    int64_t began_ms = steady_ms();
    g_autoptr(Snapshot) snapshot = take_snapshot(enforcer, releaser, failure);
    if (snapshot && must_apply(snapshot, releaser)) {
        for (guint i = 0; releaser && i < snapshot->steps->len; i++)
            *undone += step_at(snapshot, i)->kind == STEP_RESTORE;
        snapshot_apply(enforcer, snapshot, releaser ? *releaser : (Actor){0}, failure);
        snapshot_free(snapshot);
        g_clear_pointer(&enforcer->slurm, slurm_accounts_free);
        snapshot = snapshot_take(enforcer, releaser, *failure ? NULL : failure);
    }
    /* A shutdown kills the commands that are running, and that must not raise an alarm. */
    return *enforcer->bounds.stop || report_pass(enforcer, snapshot, *failure, began_ms, error);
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
        run_pass(enforcer, &task->actor, &undone, &failure, NULL);
    g_autoptr(json_t) result = failure ? NULL : json_pack("{si}", "released", undone);
    /* A task that a shutdown interrupted runs again after the restart. */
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

static void enforce_while_connected(Loop *loop, const ClusterSettings *cluster, Db *db, GTimeZone *zone,
                                    GError **error) {
    const AlertSettings *alerts = loop->settings->alerts;
    Enforcer enforcer = {.cluster = cluster,
                         .alerts = alerts,
                         .destinations = {alerts->webhook_url, alerts->smtp_url, alerts->admin_mail},
                         .bounds.stop = &loop->stop,
                         .db = db,
                         .zone = zone,
                         .accounts = account_cache_new(zone),
                         .caps = g_hash_table_new_full(NULL, NULL, NULL, cached_caps_free)};
    while (!loop->stop) {
        int64_t began_ms = steady_ms();
        g_autoptr(GError) reported = NULL;
        lock_excuse_silence(db, (int64_t)CALLS_IN_A_ROW * cluster->timeout_seconds);
        if (!db_check_ledger(db, error) || !serve_release(&enforcer, error))
            break;
        if (!run_pass(&enforcer, NULL, NULL, &reported, error))
            break;
        loop_note_result(loop, NULL);
        await_next_pass(loop, cluster, db, began_ms);
    }
    account_cache_free(enforcer.accounts);
    g_hash_table_unref(enforcer.caps);
    g_clear_pointer(&enforcer.kinds, kinds_free);
    g_clear_pointer(&enforcer.tariff, tariff_unref);
    g_clear_pointer(&enforcer.slurm, slurm_accounts_free);
    json_decref(enforcer.steps);
    json_decref(enforcer.problems);
}

static void enforce(Loop *loop, GError **error) {
    const ClusterSettings *cluster = loop->subject;
    g_autoptr(Db) db = loop_connect_and_lock(loop, STATEMENT_TIMEOUT_S, LOCK_ENFORCER, cluster->id, error);
    if (!db)
        return;
    /* With enforce = off, the only work is to release old limits if an admin asks. */
    if (cluster->enforce == ENFORCE_OFF) {
        g_autoptr(DbRows) row = db_query(db, error, sql_has_enforcement_left, DB_INT(cluster->id));
        if (!row || !db_bool(row, 0, 0))
            return;
    }
    g_autoptr(GTimeZone) zone = ledger_zone(db, error);
    if (zone && tasks_listen(db, error))
        enforce_while_connected(loop, cluster, db, zone, error);
}

void enforcers_start(GPtrArray *loops, const Settings *settings) {
    for (guint i = 0; i < settings->clusters->len; i++) {
        ClusterSettings *cluster = settings->clusters->pdata[i];
        loop_start(loops, enforce, settings, cluster, "%s: enforcement", cluster->section.name);
    }
}
