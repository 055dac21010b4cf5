#include "daemon/alerts/watch.h"
#include "lib/ledger/pools/account_state.h"
#include "sql/daemon/alerts.sql.h"

enum {
    BATCH_ACCOUNTS = 200
};

typedef struct {
    Watcher *watcher;
    const AccountVersion *accounts;
    size_t count;
} Batch;

typedef struct {
    const Watcher *watcher;
    const AccountState *account;
    const Pool *pool;
} Subject;

/* To one decimal: the exact figures are in the event's detail. */
static AmountText rounded(Amount amount) {
    return amount_text(amount_scale(amount, 10, AMOUNT_ONE) * (AMOUNT_ONE / 10));
}

static char *describe(const Subject *subject, const char *advice) {
    const Balance *balance = &subject->pool->balance;
    g_autofree char *until = balance->period_ends == DAY_NONE
                                 ? g_strdup("")
                                 : g_strconcat(" until ", day_text(balance->period_ends).s, NULL);
    return g_strdup_printf("%s has used %s of its %s %s (%s), and has %s left%s.%s", subject->account->name,
                           rounded(balance->used).s, rounded(balance_whole(balance)).s, subject->pool->name,
                           subject->pool->unit ? subject->pool->unit : "units", rounded(balance->remaining).s,
                           until, advice);
}

/* Takes `summary` and `detail`. */
static void tell(const Subject *subject, const char *kind, char *summary, const char *advice, json_t *detail,
                 const Destinations *destinations) {
    const Balance *balance = &subject->pool->balance;
    json_object_update_new(detail,
                           json_pack("{so so so so}", "granted", json_amount(balance->granted), "used",
                                     json_amount(balance->used), "remaining", json_amount(balance->remaining),
                                     "period_ends", json_day(balance->period_ends)));
    g_autofree char *message = describe(subject, advice);
    event_add(subject->watcher->db,
              &(Event){kind, subject->account->id, subject->pool->resource, 0, summary, message, detail},
              destinations);
    g_free(summary);
    json_decref(detail);
}

/* An expiry that is old news still lies ahead, so it is listed, though not sent. */
static void tell_all(const Subject *subject, PoolAlerts due, PoolAlerts old, int threshold) {
    const Destinations *everyone = &subject->watcher->destinations;
    const Balance *balance = &subject->pool->balance;
    const char *account = subject->account->name, *resource = subject->pool->name;
    if (due & ~old & ALERT_THRESHOLD)
        tell(subject, "threshold",
             g_strdup_printf("%s has used %d%% of its %s", account, threshold, resource), "",
             json_pack("{si}", "percent", threshold), everyone);
    if (due & ~old & ALERT_FORECAST)
        tell(subject, "forecast",
             g_strdup_printf("%s will run out of %s around %s", account, resource,
                             day_text(balance->runs_out_on).s),
             " The forecast goes by its recent rate.",
             json_pack("{so}", "runs_out_on", json_day(balance->runs_out_on)), everyone);
    if (due & ALERT_EXPIRY)
        tell(subject, "expiring",
             g_strdup_printf("%s loses %s unused %s after %s", account, rounded(balance->expiring).s,
                             resource, day_text(balance->expires_on).s),
             " What is not used in time expires.",
             json_pack("{so so}", "expires_on", json_day(balance->expires_on), "expiring",
                       json_amount(balance->expiring)),
             old & ALERT_EXPIRY ? &(Destinations){0} : everyone);
}

/* An opening balance is history, however late its day. A run that has just ended is news, however early it
 * began. */
static bool find_history(const Subject *subject, Day opening, const PoolMemory *memory, PoolAlerts *old,
                         GError **error) {
    const Watcher *watcher = subject->watcher;
    const Balance *today = &subject->pool->balance;
    bool is_opened = opening <= today->on;
    Day day = MAX(today->on - ALERT_RECENT_DAYS, is_opened ? opening : DAY_MIN);
    g_autoptr(DbRows) late = db_query(watcher->db, error, sql_late_usage, DB_INT(subject->account->id),
                                      DB_INT(subject->pool->resource), DB_DAY(day),
                                      DB_INT(is_opened ? zone_midnight(watcher->zone, opening + 1) : 0),
                                      DB_INT(zone_midnight(watcher->zone, day + 1)));
    g_autoptr(AccountState) then =
        late ? account_state_load(watcher->db, subject->account->id, day, error) : NULL;
    const Pool *pool = then ? account_state_pool(then, subject->pool->name) : NULL;
    if (pool) {
        Balance earlier = balance_as_known_on(&pool->facts, day, db_amount(late, 0, 0));
        *old = pool_alerts_of_history(&watcher->settings->alerts->rules, today, &earlier, memory);
    }
    return then;
}

static bool judge_pool(const Subject *subject, GError **error) {
    Db *db = subject->watcher->db;
    int32_t account = subject->account->id, resource = subject->pool->resource;
    g_autoptr(DbRows) row = db_query(db, error, sql_recall_pool, DB_INT(account), DB_INT(resource));
    if (!row)
        return false;
    const PoolMemory before = {db_id(row, 0, 0), db_amount(row, 0, 1), db_day(row, 0, 2),
                               db_amount(row, 0, 3), db_day(row, 0, 4)};
    PoolMemory after = before;
    PoolAlerts due = pool_alerts_due(&subject->watcher->settings->alerts->rules, &subject->pool->balance,
                                     &after),
               old = 0;
    if (due && !find_history(subject, db_day(row, 0, 5), &before, &old, error))
        return false;
    tell_all(subject, due, old, after.threshold);
    if (due || after.threshold != before.threshold || after.whole != before.whole ||
        after.period_ends != before.period_ends)
        db_queue(db, sql_remember_pool, DB_INT(account), DB_INT(resource), DB_INT(after.threshold),
                 DB_AMOUNT(after.whole), DB_DAY(after.period_ends), DB_AMOUNT(after.forecast_granted),
                 DB_DAY(after.expires_on));
    return true;
}

static bool is_settled(const Watcher *watcher, const Pool *pool) {
    Amount resource;
    for (const char *at = watcher->unsettled; db_list_next(&at, &resource);)
        if (resource == pool->resource)
            return false;
    return true;
}

static bool judge_batch(Db *db, void *context, GError **error) {
    const Batch *batch = context;
    g_autoptr(GPtrArray) states =
        account_states_get(NULL, db, batch->accounts, batch->count, batch->watcher->judged_on, error);
    for (guint i = 0; states && i < states->len; i++) {
        const AccountState *account = states->pdata[i];
        for (const Pool *pool = account->pools; pool < account->pools + account->pool_count; pool++)
            if (pool->balance.state != POOL_UNFUNDED && is_settled(batch->watcher, pool) &&
                !judge_pool(&(Subject){batch->watcher, account, pool}, error))
                return false;
    }
    return states;
}

/* A new day, or the end of a backfill, changes what is to be told of accounts that have not changed. */
static bool begin_pass(Watcher *watcher, GError **error) {
    g_autoptr(DbRows) row = db_query(watcher->db, error, sql_unsettled_resources);
    Day today = zone_day(watcher->zone, instant_now());
    if (row && (today != watcher->judged_on || g_strcmp0(watcher->unsettled, db_text(row, 0, 0)) != 0)) {
        g_hash_table_remove_all(watcher->judged);
        watcher->judged_on = today;
        g_free(watcher->unsettled);
        watcher->unsettled = g_strdup(db_text(row, 0, 0));
    }
    return row;
}

static GArray *changed_accounts(const Watcher *watcher, GError **error) {
    g_autoptr(DbRows) rows = db_query(watcher->db, error, sql_watched_accounts);
    GArray *changed = rows ? g_array_new(FALSE, FALSE, sizeof(AccountVersion)) : NULL;
    for (int row = 0; rows && row < db_count(rows); row++) {
        AccountVersion account = {db_id(rows, row, 0), db_int(rows, row, 1)};
        const int64_t *judged = g_hash_table_lookup(watcher->judged, GINT_TO_POINTER(account.id));
        if (!judged || *judged != account.version)
            g_array_append_val(changed, account);
    }
    return changed;
}

bool watch_pools(Watcher *watcher, GError **error) {
    g_autoptr(GArray) changed = begin_pass(watcher, error) ? changed_accounts(watcher, error) : NULL;
    for (guint first = 0; changed && first < changed->len && !*watcher->stop; first += BATCH_ACCOUNTS) {
        Batch batch = {watcher, &g_array_index(changed, AccountVersion, first),
                       MIN(changed->len - first, BATCH_ACCOUNTS)};
        if (!db_transact(watcher->db, DB_COMMIT, judge_batch, &batch, error))
            return false;
        for (const AccountVersion *account = batch.accounts; account < batch.accounts + batch.count;
             account++)
            g_hash_table_insert(watcher->judged, GINT_TO_POINTER(account->id),
                                g_memdup2(&account->version, sizeof account->version));
    }
    return changed;
}
