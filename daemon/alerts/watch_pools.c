#include "daemon/alerts/watch.h"
#include "lib/ledger/pools/caps.h"
#include "lib/pricing/spread.h"
#include "sql/daemon/alerts.sql.h"

enum {
    ACCOUNTS_PER_TRANSACTION = 200
};

typedef struct {
    const Watcher *watcher;
    const AccountState *account;
    const Pool *pool;
} WatchedPool;

typedef struct {
    const Watcher *watcher;
    const GPtrArray *states;
} WatchedAccounts;

static char *describe_expiry(const Balance *balance) {
    if (balance->expires_on == DAY_NONE)
        return g_strdup("");
    if (balance->expiring == balance->remaining)
        return g_strconcat(" until ", day_text(balance->expires_on).s, NULL);
    return g_strdup_printf(", of which %s expire after %s", rounded(balance->expiring).s,
                           day_text(balance->expires_on).s);
}

static char *describe(const WatchedPool *watched, const char *advice) {
    const Pool *pool = watched->pool;
    const Balance *balance = &pool->balance;
    g_autofree char *until = describe_expiry(balance);
    return g_strdup_printf("%s has used %s of its %s %s (%s), and has %s left%s.%s", watched->account->name,
                           rounded(balance->used).s, rounded(balance_whole(balance)).s, pool->name,
                           pool->unit ? pool->unit : "units", rounded(balance->remaining).s, until, advice);
}

/* Takes `summary` and `detail`. */
static void add_event(const WatchedPool *watched, const char *kind, char *summary, const char *advice,
                      json_t *detail, const Destinations *destinations) {
    const Balance *balance = &watched->pool->balance;
    json_object_update_new(detail,
                           json_pack("{so so so so}", "granted", json_amount(balance->granted), "used",
                                     json_amount(balance->used), "remaining", json_amount(balance->remaining),
                                     "period_ends", json_day(balance->period_ends)));
    g_autofree char *message = describe(watched, advice);
    event_add(watched->watcher->db,
              &(Event){kind, watched->account->id, watched->pool->resource, 0, summary, message, detail},
              destinations);
    g_free(summary);
    json_decref(detail);
}

/* An old expiry alert is about a day that is still to come, so it is listed, though not sent. */
static void add_events(const WatchedPool *watched, PoolAlerts due, PoolAlerts old, int threshold) {
    const Destinations *everyone = &watched->watcher->destinations;
    const Balance *balance = &watched->pool->balance;
    const char *account = watched->account->name, *resource = watched->pool->name;
    if (due & ~old & ALERT_THRESHOLD)
        add_event(watched, "threshold",
                  g_strdup_printf("%s has used %d%% of its %s", account, threshold, resource), "",
                  json_pack("{si}", "percent", threshold), everyone);
    if (due & ~old & ALERT_FORECAST)
        add_event(watched, "forecast",
                  g_strdup_printf("%s will run out of %s around %s", account, resource,
                                  day_text(balance->runs_out_on).s),
                  balance->booked > 0
                      ? " The forecast counts its recent rate and the charges that are booked ahead."
                      : " The forecast is based on its recent rate.",
                  json_pack("{so}", "runs_out_on", json_day(balance->runs_out_on)), everyone);
    if (due & ALERT_EXPIRY)
        add_event(watched, "expiring",
                  g_strdup_printf("%s loses %s unused %s after %s", account, rounded(balance->expiring).s,
                                  resource, day_text(balance->expires_on).s),
                  " What is not used in time expires.",
                  json_pack("{so so}", "expires_on", json_day(balance->expires_on), "expiring",
                            json_amount(balance->expiring)),
                  old & ALERT_EXPIRY ? &(Destinations){0} : everyone);
}

/* Negative DayUsage: what the runs that ended after `day` were charged for that day and earlier ones. */
static GArray *late_usage(const WatchedPool *watched, Day day, GError **error) {
    const Watcher *watcher = watched->watcher;
    g_autoptr(DbRows) rows =
        db_query(watcher->db, error, sql_runs_across_midnight, DB_INT(watched->account->id),
                 DB_INT(watched->pool->resource), DB_DAY(day), DB_INT(zone_midnight(watcher->zone, day + 1)));
    if (!rows)
        return NULL;
    GArray *late = g_array_new(FALSE, FALSE, sizeof(DayUsage)); /* from `day` backwards */
    g_autoptr(GArray) shares = g_array_new(FALSE, FALSE, sizeof(DayShare));
    for (int row = 0; row < db_count(rows); row++) {
        Run run = {.submit = db_int(rows, row, "submit_at"),
                   .start = db_int(rows, row, "start_at"),
                   .end = db_int(rows, row, "end_at"),
                   .flags = (unsigned)db_int(rows, row, "flags")};
        spread_charge(&run, db_int(rows, row, "amount"), db_int(rows, row, "refund_share"), watcher->zone,
                      shares);
        for (guint i = 0; i < shares->len && g_array_index(shares, DayShare, i).day <= day; i++) {
            const DayShare *share = &g_array_index(shares, DayShare, i);
            while ((Day)late->len <= day - share->day)
                g_array_append_vals(late, &(DayUsage){day - (Day)late->len}, 1);
            g_array_index(late, DayUsage, day - share->day).amount -= share->charged - share->refunded;
        }
    }
    return late;
}

/* Finds the alerts that were already due a week ago, by what was known then. An opening balance is old
 * however late its day. A run that has just ended is new however early it began. */
static bool find_old_alerts(const WatchedPool *watched, const PoolAlertState *before, PoolAlerts *old,
                            GError **error) {
    const Watcher *watcher = watched->watcher;
    const Balance *today = &watched->pool->balance;
    Day day = MAX(today->on - ALERT_RECENT_DAYS, today->opening.through);
    g_autoptr(GArray) late = late_usage(watched, day, error);
    if (!late)
        return false;
    g_autoptr(AccountState) account = account_state_load(watcher->db, watched->account->id, day, error);
    if (!account)
        return false;
    const Pool *pool = account_state_pool(account, watched->pool->name);
    if (pool) {
        Balance earlier = balance_shifted(&pool->facts, (const DayUsage *)late->data, late->len, day);
        *old = pool_alerts_of_history(&watcher->settings->alerts->rules, today, &earlier, before);
    }
    return true;
}

static bool check_pool(const WatchedPool *watched, GError **error) {
    Db *db = watched->watcher->db;
    int32_t account = watched->account->id, resource = watched->pool->resource;
    g_autoptr(DbRows) row = db_query(db, error, sql_pool_alert_state, DB_INT(account), DB_INT(resource));
    if (!row)
        return false;
    const PoolAlertState before = {.threshold = db_id(row, 0, "threshold"),
                                   .whole = db_amount(row, 0, "whole"),
                                   .period_ends = db_day(row, 0, "period_ends"),
                                   .forecast_granted = db_amount(row, 0, "forecast_granted"),
                                   .expires_on = db_day(row, 0, "expires_on")};
    PoolAlertState after = before;
    PoolAlerts due =
        pool_alerts_due(&watched->watcher->settings->alerts->rules, &watched->pool->balance, &after);
    PoolAlerts old = 0;
    if (due && !find_old_alerts(watched, &before, &old, error))
        return false;
    add_events(watched, due, old, after.threshold);
    if (due || after.threshold != before.threshold || after.whole != before.whole ||
        after.period_ends != before.period_ends)
        db_queue(db, sql_save_pool_alert_state, DB_INT(account), DB_INT(resource), DB_INT(after.threshold),
                 DB_AMOUNT(after.whole), DB_DAY(after.period_ends), DB_AMOUNT(after.forecast_granted),
                 DB_DAY(after.expires_on));
    return true;
}

static bool is_backfilling(const Watcher *watcher, const Pool *pool) {
    Amount resource;
    for (const char *at = watcher->backfilling; db_list_next(&at, &resource);)
        if (resource == pool->resource)
            return true;
    return false;
}

static bool check_caps(const Watcher *watcher, const AccountState *account, GError **error) {
    g_autoptr(GArray) caps = member_caps_get(watcher->db, account, 0, error);
    if (!caps || caps->len == 0)
        return caps;
    g_autoptr(DbTable) reached = db_table_new(4);
    for (guint i = 0; i < caps->len; i++) {
        const MemberCap *cap = &g_array_index(caps, MemberCap, i);
        const Pool *pool = account_state_pool(account, cap->resource);
        if (pool && cap->user && cap->used >= cap->cap)
            db_table_add(reached, DB_INT(cap->user), DB_INT(pool->resource), DB_AMOUNT(cap->cap), DB_INT(i));
    }
    g_autoptr(DbRows) news =
        db_query(watcher->db, error, sql_mark_caps, DB_INT(account->id), DB_TABLE(reached));
    for (int row = 0; news && row < db_count(news); row++) {
        const MemberCap *cap = &g_array_index(caps, MemberCap, db_id(news, row, 0));
        const Pool *pool = account_state_pool(account, cap->resource);
        g_autofree char *summary =
            g_strdup_printf("a member of %s has reached a cap on %s", account->name, pool->name);
        g_autofree char *message = g_strdup_printf(
            "this member of %s has used %s %s, and has a cap of %s%s. A manager of the account "
            "can raise the cap.",
            account->name, rounded(cap->used).s, pool->name, amount_text(cap->cap).s,
            cap->is_monthly ? " a month" : "");
        g_autoptr(json_t) detail =
            json_pack("{so so}", "cap", json_amount(cap->cap), "used", json_amount(cap->used));
        event_add(watcher->db,
                  &(Event){"cap_reached", account->id, pool->resource, 0, summary, message, detail,
                           .user = cap->user},
                  &watcher->destinations);
    }
    return news;
}

static bool check_accounts(G_GNUC_UNUSED Db *db, void *context, GError **error) {
    const WatchedAccounts *accounts = context;
    for (guint i = 0; i < accounts->states->len; i++) {
        const AccountState *account = accounts->states->pdata[i];
        for (size_t p = 0; p < account->pool_count; p++) {
            const Pool *pool = &account->pools[p];
            if (pool->balance.state == POOL_UNFUNDED || is_backfilling(accounts->watcher, pool))
                continue;
            if (!check_pool(&(WatchedPool){accounts->watcher, account, pool}, error))
                return false;
        }
        if (!check_caps(accounts->watcher, account, error) || !watch_bill(accounts->watcher, account, error))
            return false;
    }
    return true;
}

/* On a new day, or when a backfill ends, even accounts that have not changed may be due an alert. */
static bool begin_pass(Watcher *watcher, GError **error) {
    g_autoptr(DbRows) row = db_query(watcher->db, error, sql_backfilling_resources);
    Day today = zone_day(watcher->zone, instant_now());
    if (row && (today != watcher->checked_on || g_strcmp0(watcher->backfilling, db_text(row, 0, 0)) != 0)) {
        g_hash_table_remove_all(watcher->checked);
        watcher->checked_on = today;
        g_free(watcher->backfilling);
        watcher->backfilling = g_strdup(db_text(row, 0, 0));
    }
    return row;
}

static GArray *changed_accounts(const Watcher *watcher, GError **error) {
    g_autoptr(DbRows) rows = db_query(watcher->db, error, sql_watched_accounts);
    GArray *changed = rows ? g_array_new(FALSE, FALSE, sizeof(AccountVersion)) : NULL;
    for (int row = 0; rows && row < db_count(rows); row++) {
        AccountVersion account = {db_id(rows, row, 0), db_int(rows, row, 1)};
        const int64_t *checked = g_hash_table_lookup(watcher->checked, GINT_TO_POINTER(account.id));
        if (!checked || *checked != account.version)
            g_array_append_val(changed, account);
    }
    return changed;
}

bool watch_pools(Watcher *watcher, GError **error) {
    if (!begin_pass(watcher, error))
        return false;
    g_autoptr(GArray) changed = changed_accounts(watcher, error);
    for (guint first = 0; changed && first < changed->len && !*watcher->stop;
         first += ACCOUNTS_PER_TRANSACTION) {
        const AccountVersion *accounts = &g_array_index(changed, AccountVersion, first);
        guint count = MIN(changed->len - first, ACCOUNTS_PER_TRANSACTION);
        g_autoptr(GPtrArray) states =
            account_states_get(NULL, watcher->db, accounts, count, watcher->checked_on, error);
        if (!states ||
            !db_transact(watcher->db, DB_COMMIT, check_accounts, &(WatchedAccounts){watcher, states}, error))
            return false;
        for (guint i = 0; i < count; i++)
            g_hash_table_insert(watcher->checked, GINT_TO_POINTER(accounts[i].id),
                                g_memdup2(&accounts[i].version, sizeof accounts[i].version));
    }
    return changed;
}
