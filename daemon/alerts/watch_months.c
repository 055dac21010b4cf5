/* Each account's summary of the month that has ended. */
#include "daemon/alerts/watch.h"
#include "lib/ledger/billing/invoices.h"
#include "sql/daemon/monthly.sql.h"

enum {
    SUMMARIES_PER_PASS = 200, /* so that other alerts do not wait */
    SUMMARY_MEMBERS_MAX = 50,
    SUMMARY_WAIT_DAYS = 3, /* for a cluster that is behind */
};

typedef struct {
    const Watcher *watcher;
    Day first, last;
    int64_t ended_at;
    bool is_read;
    const GPtrArray *accounts; /* today's states */
} MonthSummaries;

/* Row 0 of `usage` is the total. */
static json_t *describe_members(GString *text, const DbRows *usage) {
    json_t *members = json_array();
    Amount rest = db_amount(usage, 0, "amount");
    for (int row = 1; row < db_count(usage); row++) {
        Amount amount = db_amount(usage, row, "amount");
        g_string_append_printf(text, "  %s: %s\n", db_text(usage, row, "user"), rounded(amount).s);
        json_array_append_new(members, db_row_json(usage, row));
        rest -= amount;
    }
    if (rest > 0 && json_array_size(members) > 0)
        g_string_append_printf(text, "  other usage: %s\n", rounded(rest).s);
    return members;
}

static void describe_balance(GString *text, const AccountState *account, const Balance *today) {
    if (balance_draws_above(today))
        g_string_append(text, "It uses the hours of an account above it.\n");
    else if (today->period_starts == DAY_NONE)
        g_string_append(text, "It has no live grant.\n");
    else
        g_string_append_printf(text, "Left on %s: %s of %s.\n", day_text(today->on).s,
                               rounded(today->remaining).s, rounded(today->granted).s);
    if (account->above && today->period_starts != DAY_NONE)
        g_string_append(text, "That is a budget: an account above it may have less left.\n");
    if (today->is_billed)
        g_string_append(text, "Usage beyond its grants is billed.\n");
    if (today->expires_on != DAY_NONE)
        g_string_append_printf(text, "Next to expire: %s, after %s.\n", rounded(today->expiring).s,
                               day_text(today->expires_on).s);
}

static bool had_grant(const MonthSummaries *month, const Balance *today) {
    return (today->period_starts != DAY_NONE && today->period_starts <= month->last) ||
           (today->last_ended != DAY_NONE && today->last_ended >= month->first);
}

/* A pool that had neither usage nor a grant is left out. */
static bool describe_pool(const MonthSummaries *month, const AccountState *account, const Pool *pool,
                          GString *text, json_t *pools, GError **error) {
    g_autoptr(DbRows) usage =
        db_query(month->watcher->db, error, sql_month_by_member, DB_INT(account->id), DB_INT(pool->resource),
                 DB_DAY(month->first), DB_DAY(month->last), DB_INT(SUMMARY_MEMBERS_MAX));
    if (!usage)
        return false;
    const Balance *today = &pool->balance;
    Amount used = db_amount(usage, 0, "amount");
    if (used == 0 && !had_grant(month, today))
        return true;
    g_string_append_printf(text, "%sUsed: %s %s (%s).\n", text->len ? "\n" : "", rounded(used).s, pool->name,
                           pool->unit ? pool->unit : "units");
    json_t *members = describe_members(text, usage);
    describe_balance(text, account, today);
    json_array_append_new(pools, json_pack("{ss so so so so so}", "resource", pool->name, "used",
                                           json_amount(used), "remaining", json_amount(today->remaining),
                                           "expires_on", json_day(today->expires_on), "expiring",
                                           json_amount(today->expiring), "members", members));
    return true;
}

static bool summarize(const MonthSummaries *month, const AccountState *account, GError **error) {
    Db *db = month->watcher->db;
    g_autoptr(DbRows) news = db_query(db, error, sql_mark_summary, DB_INT(account->id), DB_DAY(month->first),
                                      DB_INT(month->ended_at));
    if (!news || db_count(news) == 0)
        return news;
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(json_t) pools = json_array();
    for (size_t i = 0; i < account->pool_count; i++)
        if (!describe_pool(month, account, &account->pools[i], text, pools, error))
            return false;
    if (json_array_size(pools) == 0)
        return true;
    bool has_running = db_int(news, 0, "running") > 0;
    if (has_running)
        g_string_append(text, "\nJobs that are still running are not counted.\n");
    if (!month->is_read)
        g_string_append(text, "\nA cluster is behind, so some jobs may be missing.\n");
    TimeText name = month_text(month->first);
    g_autofree char *summary = g_strdup_printf("Usage of %s in %s", account->name, name.s);
    g_autoptr(json_t) detail =
        json_pack("{ss sb sO}", "month", name.s, "complete", month->is_read && !has_running, "pools", pools);
    event_add(db, &(Event){"monthly_summary", account->id, 0, 0, summary, g_strchomp(text->str), detail},
              &month->watcher->destinations);
    return true;
}

static bool summarize_all(G_GNUC_UNUSED Db *db, void *context, GError **error) {
    const MonthSummaries *month = context;
    for (guint i = 0; i < month->accounts->len; i++)
        if (!summarize(month, month->accounts->pdata[i], error))
            return false;
    return true;
}

bool watch_months(Watcher *watcher, GError **error) {
    Db *db = watcher->db;
    Day today = zone_day(watcher->zone, instant_now()), last = day_month_start(today) - 1;
    if (!watcher->settings->alerts->monthly_mail || watcher->summarized_through == last)
        return true;
    MonthSummaries month = {watcher, day_month_start(last), last, zone_midnight(watcher->zone, last + 1)};
    g_autoptr(DbRows) progress = db_query(db, error, sql_month_progress, DB_INT(month.ended_at));
    if (!progress)
        return false;
    month.is_read = db_bool(progress, 0, "is_read");
    if (db_bool(progress, 0, "is_backfilling") || (!month.is_read && today <= last + SUMMARY_WAIT_DAYS))
        return true;
    g_autoptr(DbRows) due =
        db_query(db, error, sql_accounts_due_a_summary, DB_DAY(month.first), DB_INT(SUMMARIES_PER_PASS));
    if (!due)
        return false;
    if (db_count(due) == 0) {
        watcher->summarized_through = last;
        return true;
    }
    g_autoptr(GPtrArray) accounts = account_states_of(NULL, db, due, today, error);
    month.accounts = accounts;
    return accounts && db_transact(db, DB_COMMIT, summarize_all, &month, error);
}
