#include "lib/ingest/retention.h"

#include "lib/db/locks.h"
#include "lib/ingest/scan.h"
#include "lib/ledger/accounts.h"
#include "lib/ledger/journal.h"
#include "lib/ledger/pools/account_state.h"
#include "sql/ingest/retention.sql.h"

enum {
    STEP_ROWS = 20000
};

void retention_declare(Db *db, int keep_days) {
    db_queue(db, sql_declare_retention, DB_ID(keep_days));
}

bool retention_check_new_run(Ingest *ingest, const StoredRun *run, bool *is_expired, GError **error) {
    Day horizon = ingest->cluster->runs_from;
    *is_expired = horizon > DAY_MIN && run->last_day < horizon;
    if (horizon == DAY_MIN || *is_expired)
        return true;
    Day first_day = zone_day(ingest->zone, run->key.time);
    if (first_day >= horizon)
        return true;
    g_autoptr(DbRows) row =
        db_query(ingest->db, error, sql_was_run_deleted, DB_INT(ingest->cluster->id), DB_ID(run->run.job_id),
                 DB_ID(run->run.task_id), DB_INT(run->key.time), DB_DAY(first_day));
    *is_expired = row && db_bool(row, 0, 0);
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

static DbRows *find_named_totals(Db *db, Day horizon, Day today, DbTable *periods, GError **error) {
    return db_query(db, error, sql_named_totals, DB_DAY(horizon), DB_DAY(today), DB_TABLE(periods));
}

json_t *retention_preview(Db *db, int keep_days, Day today, GError **error) {
    g_autoptr(DbRows) plan = find_horizon(db, keep_days, today, error);
    if (!plan)
        return NULL;
    Day horizon = db_day(plan, 0, "horizon");
    g_autoptr(DbTable) periods = capped_periods(db, today, error);
    g_autoptr(DbRows) named = periods ? find_named_totals(db, horizon, today, periods, error) : NULL;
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

typedef struct {
    Day today;
    Expired *expired;
    DbTable *periods;
    DbTable *accounts, *quarters; /* of one step */
    int64_t deleted;              /* by one step */
} Expiry;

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

static bool delete_some_runs(Db *db, void *context, GError **error) {
    Expiry *expiry = context;
    g_autoptr(RunWriter) lock =
        ingest_scan_lock(db, &(RunScan){.filter = RUN_FILTER_ALL}, (AccountWatch){0}, error);
    if (!lock)
        return false;
    runs_prefer_indexes(db);
    g_autoptr(DbRows) row = db_query(db, error, sql_delete_expired_runs, DB_INT(STEP_ROWS));
    if (!row)
        return false;
    expiry->deleted = db_int(row, 0, "runs");
    /* A balance counts its held runs. */
    g_autoptr(DbTable) accounts = db_table_new(1);
    const char *list = db_text(row, 0, "held_for");
    for (Amount id = 0; db_list_next(&list, &id);)
        db_table_add(accounts, DB_INT(id));
    accounts_lock(db, accounts);
    return true;
}

static bool remove_some_names(Db *db, void *context, GError **error) {
    const Expiry *expiry = context;
    lock_shared(db, LOCK_NAMES, 0);
    accounts_lock(db, expiry->accounts);
    return db_exec(db, error, sql_remove_names, DB_DAY(expiry->expired->horizon), DB_DAY(expiry->today),
                   DB_TABLE(expiry->periods), DB_TABLE(expiry->accounts), DB_TABLE(expiry->quarters));
}

static bool check_stop(const atomic_bool *stop, GError **error) {
    return !*stop || fail(error, ERROR_UNAVAILABLE, "stopped", "allotd is stopping");
}

static bool remove_names(Db *db, Expiry expiry, const atomic_bool *stop, GError **error) {
    g_autoptr(DbTable) periods = expiry.periods = capped_periods(db, expiry.today, error);
    g_autoptr(DbRows) named =
        periods ? find_named_totals(db, expiry.expired->horizon, expiry.today, periods, error) : NULL;
    for (int row = 0; named && row < db_count(named);) {
        g_autoptr(DbTable) accounts = expiry.accounts = db_table_new(1);
        g_autoptr(DbTable) quarters = expiry.quarters = db_table_new(1);
        int64_t totals = 0;
        for (; row < db_count(named) && totals < STEP_ROWS; row++) {
            db_table_add(accounts, DB_INT(db_id(named, row, "account")));
            db_table_add(quarters, DB_TEXT(db_text(named, row, "quarter")));
            totals += db_int(named, row, "totals");
        }
        if (!check_stop(stop, error) || !db_transact(db, DB_COMMIT, remove_some_names, &expiry, error))
            return false;
        expiry.expired->totals += totals;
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
    Expiry expiry = {today, expired};
    do {
        if (!check_stop(stop, error) || !db_transact(db, DB_COMMIT, delete_some_runs, &expiry, error))
            return false;
        expired->runs += expiry.deleted;
    } while (expiry.deleted == STEP_ROWS);
    return remove_names(db, expiry, stop, error);
}
