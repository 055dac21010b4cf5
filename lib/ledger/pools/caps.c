#include "lib/ledger/pools/caps.h"

#include "sql/ledger/pools/caps.sql.h"

static void clear_cap(void *pointer) {
    MemberCap *cap = pointer;
    g_free(cap->user_name);
    g_free(cap->resource);
}

static GArray *read_caps(Db *db, const AccountState *account, int32_t user, GError **error) {
    g_autoptr(DbTable) periods = db_table_new(2);
    for (size_t i = 0; i < account->pool_count; i++)
        db_table_add(periods, DB_INT(account->pools[i].resource),
                     DB_DAY(balance_period_starts(&account->pools[i].balance)));
    g_autoptr(DbRows) rows =
        db_query(db, error, sql_cap_usage, DB_INT(account->id), DB_INT(user), DB_DAY(account->on),
                 DB_TABLE(periods), DB_DAY(account->on - FORECAST_DAYS + 1));
    if (!rows)
        return NULL;
    GArray *caps = g_array_new(FALSE, FALSE, sizeof(MemberCap));
    g_array_set_clear_func(caps, clear_cap);
    for (int row = 0; row < db_count(rows); row++) {
        DayUsage recent[] = {{db_day(rows, row, "first_day")}, {account->on, db_amount(rows, row, "recent")}};
        MemberCap cap = {.user = db_id(rows, row, "user_id"),
                         .user_name = g_strdup(db_text(rows, row, "user_name")),
                         .resource = g_strdup(db_text(rows, row, "resource")),
                         .cap = db_amount(rows, row, "amount"),
                         .used = db_amount(rows, row, "used"),
                         .daily_rate =
                             usage_recent_rate(recent, G_N_ELEMENTS(recent), &(Opening){0}, account->on),
                         .is_monthly = db_bool(rows, row, "is_monthly"),
                         .is_default = db_bool(rows, row, "is_default")};
        g_array_append_val(caps, cap);
    }
    return caps;
}

GArray *member_caps_get(Db *db, const AccountState *account, int32_t user, GError **error) {
    CapCache *cache = account->caps;
    if (!cache)
        return g_array_new(FALSE, FALSE, sizeof(MemberCap));
    /* The lock is held while reading, so that many requests at once make one query. */
    pthread_mutex_lock(&cache->lock);
    GArray *caps = g_hash_table_lookup(cache->by_user, GINT_TO_POINTER(user));
    if (!caps && (caps = read_caps(db, account, user, error)))
        g_hash_table_insert(cache->by_user, GINT_TO_POINTER(user), caps);
    pthread_mutex_unlock(&cache->lock);
    return caps ? g_array_ref(caps) : NULL;
}

bool member_cap_find(Db *db, const AccountState *account, int32_t user, const char *resource,
                     const MemberCap **cap, GError **error) {
    *cap = NULL;
    if (!user || !account->caps)
        return true;
    g_autoptr(GArray) caps = member_caps_get(db, account, user, error);
    for (guint i = 0; caps && i < caps->len; i++)
        if (g_str_equal(g_array_index(caps, MemberCap, i).resource, resource))
            *cap = &g_array_index(caps, MemberCap, i);
    return caps;
}

/* The place of the first job whose user is not below `user`. */
static guint first_job_from(const GArray *open, int32_t user) {
    guint low = 0;
    for (guint high = open->len; low < high;) {
        guint middle = (low + high) / 2;
        if (g_array_index(open, OpenCost, middle).user < user)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

OpenTotals member_open_totals(const AccountState *account, const MemberCap *cap, int64_t now,
                              GTimeZone *zone) {
    const Pool *pool = account_state_pool(account, cap->resource);
    if (!pool || pool->open->len == 0 || !cap->user)
        return (OpenTotals){0};
    guint first = first_job_from(pool->open, cap->user), end = first_job_from(pool->open, cap->user + 1);
    Balance period = pool->balance;
    if (cap->is_monthly)
        period.period_starts = period.draws_since = day_month_start(account->on);
    return balance_open_totals(&period, &g_array_index(pool->open, OpenCost, first), end - first, now, zone);
}

Day member_cap_runs_out_on(const AccountState *account, const MemberCap *cap) {
    const Pool *pool = account_state_pool(account, cap->resource);
    Amount left = cap->cap - cap->used;
    if (!pool || left <= 0 || cap->daily_rate <= 0)
        return DAY_NONE;
    Day last = MIN(pool->balance.period_ends, DAY_MAX);
    if (cap->is_monthly)
        last = MIN(last, day_add_months(day_month_start(account->on), 1) - 1);
    Amount day = account->on + 1 + (left - 1) / cap->daily_rate;
    return day <= last ? (Day)day : DAY_NONE;
}

DbTable *cap_changes_new(void) {
    return db_table_new(5);
}

void cap_changes_add(DbTable *changes, int32_t account, int32_t user, int32_t resource, const Amount *amount,
                     bool is_monthly) {
    db_table_add(changes, DB_INT(account), DB_INT(user), DB_INT(resource),
                 amount ? DB_AMOUNT(*amount) : DB_NULL, DB_BOOL(is_monthly));
}

DbRows *member_caps_write(Db *db, DbTable *changes, GError **error) {
    return db_query(db, error, sql_write_caps, DB_TABLE(changes));
}
