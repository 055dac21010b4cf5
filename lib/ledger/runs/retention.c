#include "lib/ledger/runs/retention.h"

#include "lib/db/locks.h"
#include "lib/ledger/accounts.h"
#include "lib/ledger/journal.h"
#include "lib/ledger/pools/account_state.h"
#include "sql/ledger/runs/retention.sql.h"

enum {
    STEP_ROWS = 20000
};

void retention_declare(Db *db, int keep_days) {
    db_queue(db, sql_declare_retention, DB_ID(keep_days));
}

bool retention_match(Db *db, const Cluster *cluster, GTimeZone *zone, const StoredRun *run,
                     DeletedMatch *match, GError **error) {
    Day horizon = cluster->runs_from;
    *match = horizon > DAY_MIN && run->last_day < horizon ? MAYBE_DELETED : NOT_DELETED;
    if (horizon == DAY_MIN || *match == MAYBE_DELETED)
        return true;
    Day first_day = zone_day(zone, run->key.time);
    if (first_day >= horizon && run->last_day > horizon)
        return true;
    g_autoptr(DbRows) row = db_query(db, error, sql_match_deleted_run, DB_INT(cluster->id),
                                     DB_ID(run->run.job_id), DB_ID(run->run.task_id), DB_INT(run->key.time),
                                     DB_DAY(first_day), DB_INT((Amount)run->run.end - run->run.start),
                                     DB_DAY(run->last_day), DB_BOOL(run->run.local_origin != 0));
    if (row && db_bool(row, 0, "is_same"))
        *match = MAYBE_DELETED;
    else if (row && db_bool(row, 0, "is_twin"))
        *match = TWIN_OF_DELETED;
    return row;
}

static DbRows *find_horizon(Db *db, int keep_days, Day today, GError **error) {
    return db_query(db, error, sql_find_horizon, DB_ID(keep_days), DB_DAY(today));
}

/* Rows of (account, resource, first day): the period that the caps of each capped pool count. */
static DbTable *capped_periods(Db *db, Day today, GError **error) {
    g_autoptr(DbRows) capped = db_query(db, error, sql_capped_pools);
    if (!capped)
        return NULL;
    g_autoptr(DbTable) periods = db_table_new(3);
    for (int row = 0; row < db_count(capped); row++) {
        int32_t account = db_id(capped, row, "account");
        g_autoptr(AccountState) state = account_state_load(db, account, today, error);
        if (!state)
            return NULL;
        const Pool *pool = account_state_pool(state, db_text(capped, row, "name"));
        db_table_add(periods, DB_INT(account), DB_INT(db_id(capped, row, "resource")),
                     DB_DAY(pool ? pool->balance.period_starts : DAY_NONE));
    }
    return g_steal_pointer(&periods);
}

/* Rows of (account, resource, user, first day, last day): the totals before the horizon that keep their
 * names. */
static DbTable *find_needed_names(Db *db, Day horizon, Day today, GError **error) {
    g_autoptr(DbTable) periods = capped_periods(db, today, error);
    g_autoptr(DbRows) rows =
        periods ? db_query(db, error, sql_needed_names, DB_DAY(horizon), DB_DAY(today), DB_TABLE(periods))
                : NULL;
    if (!rows)
        return NULL;
    DbTable *needed = db_table_new(5);
    for (int row = 0; row < db_count(rows); row++)
        db_table_add(needed, DB_INT(db_id(rows, row, "account")), DB_ID(db_id(rows, row, "resource")),
                     DB_ID(db_id(rows, row, "user_id")), DB_TEXT(db_text(rows, row, "starts")),
                     DB_TEXT(db_text(rows, row, "ends")));
    return needed;
}

json_t *retention_preview(Db *db, int keep_days, Day today, GError **error) {
    g_autoptr(DbRows) plan = find_horizon(db, keep_days, today, error);
    if (!plan)
        return NULL;
    Day horizon = db_day(plan, 0, "horizon");
    g_autoptr(DbTable) needed = find_needed_names(db, horizon, today, error);
    g_autoptr(DbRows) named =
        needed ? db_query(db, error, sql_named_totals, DB_DAY(horizon), DB_TABLE(needed)) : NULL;
    g_autoptr(DbRows) runs = named ? db_query(db, error, sql_count_expired_runs, DB_DAY(horizon)) : NULL;
    if (!runs)
        return NULL;
    int64_t totals = 0;
    for (int row = 0; row < db_count(named); row++)
        totals += db_int(named, row, "totals");
    json_t *reply = db_row_json(plan, 0);
    json_object_update_new(reply, db_row_json(runs, 0));
    json_object_set_new(reply, "named_totals", json_integer(totals));
    return reply;
}

/* The lock waits for the batches that went by the old horizon. One of them could store a run again just after
 * it was deleted, and so charge it twice. */
static bool move_horizon(Db *db, void *context, GError **error) {
    const Expired *expired = context;
    names_lock_for_change(db);
    g_autoptr(json_t) detail = json_pack("{so}", "horizon", json_day(expired->horizon));
    g_autoptr(DbRows) moved = db_query(db, error, sql_move_horizon, DB_DAY(expired->horizon));
    if (!moved || db_count(moved) == 0 || db_int(moved, 0, "runs") == 0)
        return moved;
    json_object_set_new(detail, "runs", db_json(moved, 0, "runs"));
    g_autofree char *reason =
        g_strdup_printf("keep_runs_days: runs that ended before %s", day_text(expired->horizon).s);
    return journal_add(db, &(Entry){"retention", .reason = reason, .detail = detail}, error);
}

/* No correction may be at work on the runs. */
static bool lock_all_stored_runs(Db *db, GError **error) {
    lock_shared(db, LOCK_NAMES, 0);
    g_autoptr(DbRows) clusters = db_query(db, error, sql_cluster_ids);
    for (int row = 0; clusters && row < db_count(clusters); row++)
        lock_exclusive(db, LOCK_CORRECTION, db_id(clusters, row, "id"));
    return clusters && db_check_ledger(db, error);
}

static bool delete_some_runs(Db *db, void *context, GError **error) {
    int64_t *deleted = context;
    if (!lock_all_stored_runs(db, error))
        return false;
    runs_prefer_indexes(db);
    g_autoptr(DbRows) row = db_query(db, error, sql_delete_expired_runs, DB_INT(STEP_ROWS));
    if (!row)
        return false;
    *deleted = db_int(row, 0, "runs");
    /* A balance counts its held runs. */
    g_autoptr(DbTable) accounts = db_table_new(1);
    const char *list = db_text(row, 0, "held_for");
    for (Amount id = 0; db_list_next(&list, &id);)
        db_table_add(accounts, DB_INT(id));
    accounts_lock(db, accounts);
    return true;
}

typedef struct {
    Day horizon;
    DbTable *needed, *accounts, *quarters;
} NameStep;

static bool remove_some_names(Db *db, void *context, GError **error) {
    const NameStep *step = context;
    lock_shared(db, LOCK_NAMES, 0);
    accounts_lock(db, step->accounts);
    return db_exec(db, error, sql_remove_names, DB_DAY(step->horizon), DB_TABLE(step->needed),
                   DB_TABLE(step->accounts), DB_TABLE(step->quarters));
}

static bool check_stop(const atomic_bool *stop, GError **error) {
    return !*stop || fail(error, ERROR_UNAVAILABLE, "stopped", "allotd is stopping");
}

static bool remove_names(Db *db, Day today, const atomic_bool *stop, Expired *expired, GError **error) {
    g_autoptr(DbTable) needed = find_needed_names(db, expired->horizon, today, error);
    g_autoptr(DbRows) named =
        needed ? db_query(db, error, sql_named_totals, DB_DAY(expired->horizon), DB_TABLE(needed)) : NULL;
    for (int row = 0; named && row < db_count(named);) {
        g_autoptr(DbTable) accounts = db_table_new(1), quarters = db_table_new(1);
        NameStep step = {expired->horizon, needed, accounts, quarters};
        int64_t totals = 0;
        for (; row < db_count(named) && totals < STEP_ROWS; row++) {
            db_table_add(accounts, DB_INT(db_id(named, row, "account")));
            db_table_add(quarters, DB_TEXT(db_text(named, row, "quarter")));
            totals += db_int(named, row, "totals");
        }
        if (!check_stop(stop, error) || !db_transact(db, DB_COMMIT, remove_some_names, &step, error))
            return false;
        expired->totals += totals;
    }
    return named;
}

bool retention_apply(Db *db, Day today, const atomic_bool *stop, Expired *expired, GError **error) {
    g_autoptr(DbRows) plan = find_horizon(db, 0, today, error);
    if (!plan)
        return false;
    *expired = (Expired){db_day(plan, 0, "horizon"), .is_held_back = !db_is_null(plan, 0, "held_back_by")};
    if (expired->horizon == DAY_NONE)
        return true;
    if (expired->horizon != db_day(plan, 0, "deleted_before") &&
        !db_transact(db, DB_COMMIT, move_horizon, expired, error))
        return false;
    int64_t deleted = 0;
    do {
        if (!check_stop(stop, error) || !db_transact(db, DB_COMMIT, delete_some_runs, &deleted, error))
            return false;
        expired->runs += deleted;
    } while (deleted == STEP_ROWS);
    return remove_names(db, today, stop, expired, error);
}
