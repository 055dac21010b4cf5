/* Monthly limits, missing prices, and closing a month on a set day. */
#include "daemon/alerts/watch.h"
#include "daemon/log.h"
#include "lib/balance/bill.h"
#include "lib/ledger/billing/closing.h"
#include "sql/daemon/billing.sql.h"

enum {
    CLOSING_RETRY_S = 300 /* each attempt reads every customer */
};

/* Adds the event unless the same account or centre has had one of its kind whose detail holds `key`. */
static bool add_event_once(const Watcher *watcher, const Event *event, const json_t *key, GError **error) {
    g_autoptr(DbRows) earlier = db_query(watcher->db, error, sql_earlier_event, DB_TEXT(event->kind),
                                         DB_ID(event->account), DB_JSON(key));
    if (earlier && db_count(earlier) == 0)
        event_add(watcher->db, event, &watcher->destinations);
    return earlier;
}

static bool check_limit(const Watcher *watcher, const AccountState *account, MonthlyLimit limit,
                        GError **error) {
    int percent = 0;
    const int *thresholds = watcher->settings->alerts->rules.thresholds;
    for (int i = 0; i < THRESHOLDS_MAX; i++)
        if (limit.spent > 0 && limit.spent * 100 >= limit.amount * thresholds[i])
            percent = MAX(percent, thresholds[i]);
    if (percent == 0)
        return true;
    Currency currency;
    if (!ledger_currency(watcher->db, &currency, error))
        return false;
    AmountText spent = money_text(money_of(limit.spent, PRICE_ONE, currency.decimals), currency.decimals);
    g_autoptr(json_t) key = json_pack("{ss so si}", "month", month_text(account->on).s, "monthly_limit",
                                      json_amount(limit.amount), "percent", percent);
    g_autoptr(json_t) detail = json_pack("{ss ss}", "so_far", spent.s, "currency", currency.code);
    json_object_update(detail, key);
    g_autofree char *summary =
        g_strdup_printf("%s has used %d%% of its monthly limit", account->name, percent);
    g_autofree char *message =
        g_strdup_printf("%s has cost %s %s in %s, and has a monthly limit of %s %s. The centre's policy may "
                        "stop its jobs at the limit, until the next month. An admin can raise the limit.",
                        account->name, spent.s, currency.code, month_text(account->on).s,
                        amount_text(limit.amount).s, currency.code);
    return add_event_once(watcher, &(Event){"monthly_limit", account->id, 0, 0, summary, message, detail},
                          key, error);
}

/* Usage with no price counts towards no limit, and will keep the month from closing. */
static bool check_prices(const Watcher *watcher, const AccountState *account, const Pool *pool,
                         GError **error) {
    for (guint i = 0; pool->bill && i < pool->bill->len; i++) {
        const BillPart *part = &g_array_index(pool->bill, BillPart, i);
        if (part->price != PRICE_NONE)
            continue;
        g_autoptr(json_t) detail = json_pack("{ss ss so}", "account", account->name, "resource", pool->name,
                                             "from", json_day(part->first));
        g_autofree char *summary =
            g_strdup_printf("%s has billable %s with no price", account->name, pool->name);
        g_autofree char *message = g_strdup_printf(
            "The price list of %s has no price for %s on %s. Add one from that day with allot prices set: 0 "
            "if it is free. Until then the month cannot be closed, and a monthly limit does not count this "
            "usage.",
            account->name, pool->name, day_text(part->first).s);
        return add_event_once(watcher, &(Event){"missing_price", 0, 0, 0, summary, message, detail}, detail,
                              error);
    }
    return true;
}

bool watch_bill(const Watcher *watcher, const AccountState *account, GError **error) {
    MonthlyLimit limit = {0};
    for (const Pool *pool = account->pools; pool < account->pools + account->pool_count; pool++) {
        if (!check_prices(watcher, account, pool, error))
            return false;
        if (pool->balance.limit.is_set)
            limit = pool->balance.limit;
    }
    return !limit.is_set || check_limit(watcher, account, limit, error);
}

typedef struct {
    const Watcher *watcher;
    Closing closing;
} DueClosing;

static bool close_due_month(Db *db, void *context, GError **error) {
    const DueClosing *due = context;
    bool is_new;
    if (!closing_make(db, &due->closing, &(Act){.reason = "close_on_day"}, &is_new, error))
        return false;
    if (!is_new)
        return true;
    TimeText month = month_text(due->closing.month);
    g_autoptr(json_t) detail = json_pack("{ss}", "month", month.s);
    g_autofree char *summary = g_strdup_printf("%s is closed", month.s);
    g_autofree char *message = g_strdup_printf(
        "The invoices of %s are issued. For finance's sheet, run allot month sheet %s.", month.s, month.s);
    event_add(db, &(Event){"month_closed", 0, 0, 0, summary, message, detail}, &due->watcher->destinations);
    return true;
}

static bool report_failure(Watcher *watcher, Day month, const GError *cause, GError **error) {
    /* A cluster that stays behind has an alert of its own. */
    if (error_is(cause, "cluster_behind"))
        return true;
    watcher->closing_retry_at = instant_now() + CLOSING_RETRY_S;
    g_autofree char *summary = g_strdup_printf("%s could not be closed", month_text(month).s);
    log_error("%s: %s", summary, cause->message);
    g_autofree char *message = g_strconcat(cause->message, ". allotd tries again every five minutes.", NULL);
    g_autoptr(json_t) detail = json_pack("{ss ss}", "month", month_text(month).s, "code", error_code(cause));
    return add_event_once(watcher, &(Event){"closing_failed", 0, 0, 0, summary, message, detail}, detail,
                          error) &&
           db_flush(watcher->db, error);
}

bool watch_closings(Watcher *watcher, GError **error) {
    int close_on_day = watcher->settings->allotd->close_on_day;
    if (close_on_day == 0 || instant_now() < watcher->closing_retry_at)
        return true;
    DueClosing due = {watcher, {.today = zone_day(watcher->zone, instant_now()), .zone = watcher->zone}};
    Day last = day_add_months(day_month_start(due.closing.today - (close_on_day - 1)), -1);
    if (!closing_next_due(watcher->db, last, &due.closing.month, error))
        return false;
    g_autoptr(GError) failure = NULL;
    if (due.closing.month == DAY_NONE || db_transact(watcher->db, DB_COMMIT, close_due_month, &due, &failure))
        return true;
    return report_failure(watcher, due.closing.month, failure, error);
}
