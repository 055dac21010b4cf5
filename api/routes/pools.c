#include "api/routes/pools.h"

#include "api/frame/freshness.h"
#include "sql/api/pools.sql.h"

enum {
    FORECAST_DAYS_WITHOUT_END = 365,
    FORECAST_DAYS_MAX = 1830,
};

json_t *pool_json(const Request *request, const AccountState *account, const Pool *pool) {
    Balance balance = pool_balance(pool, request->now, request->service->zone);
    Freshness freshness = freshness_of(request, pool->resource);
    const JsonMember members[] = {
        {"account", json_string(account->name)},
        {"resource", json_string(pool->name)},
        {"unit", json_text(pool->unit)},
        {"on", json_day(balance.on)},
        {"state", json_string(pool_state_name(balance.state))},
        {"granted", json_amount(balance.granted)},
        {"used", json_amount(balance.used)},
        {"remaining", json_amount(balance.remaining)},
        {"debt", json_amount(balance.debt)},
        {"unreleased", json_amount(balance.unreleased)},
        {"running", json_amount(balance.running)},
        {"reserved", json_amount(balance.reserved)},
        {"queued", json_amount(balance.queued)},
        {"available", json_amount(balance.available)},
        {"unfunded", json_amount(balance.unfunded)},
        {"expired", json_amount(balance.expired)},
        {"written_off", json_amount(balance.written_off)},
        {"even_share", json_amount(balance.even_share)},
        {"period_starts", json_day(balance.period_starts)},
        {"period_ends", json_day(balance.period_ends)},
        {"runs_out_on", json_day(balance.runs_out_on)},
        {"held_runs", json_integer(account->held_runs)},
        {"complete_through", json_instant(freshness.complete_through)},
        {"backfilling", json_boolean(freshness.is_backfilling)},
        {"percent_used",
         balance.state == POOL_UNFUNDED ? json_null() : json_amount(balance_percent(&balance, balance.used))},
    };
    return object_of(members, G_N_ELEMENTS(members));
}

static Day day_asked(const Request *request) {
    return field_day_or(request->query, "on", request->today);
}

static AccountState *path_account_state(Request *request, GError **error) {
    AccountVersion account = {request->account.id, request->account.version};
    return account_state_get(request->service->accounts, request->db, account, day_asked(request), error);
}

static json_t *get_pool(Request *request, GError **error) {
    g_autoptr(AccountState) account = path_account_state(request, error);
    if (!account)
        return NULL;
    const char *resource = request_path(request, "resource");
    const Pool *pool = account_state_pool(account, resource);
    if (!pool)
        return fail_null(error, ERROR_NOT_FOUND, "unknown_pool",
                         "%s has had neither a grant nor a charge of \"%s\"", account->name, resource);
    return pool_json(request, account, pool);
}

/* The balance of each day to come, at the recent rate. */
static json_t *get_forecast(Request *request, GError **error) {
    Day today = request->today;
    g_autoptr(AccountState) account = account_state_load(request->db, request->account.id, today, error);
    if (!account)
        return NULL;
    const Pool *pool = account_state_pool(account, request_path(request, "resource"));
    if (!pool)
        return not_found(error, "pool");
    Day ends = pool->balance.period_ends;
    Day last = ends == DAY_NONE ? today + FORECAST_DAYS_WITHOUT_END : MIN(ends, today + FORECAST_DAYS_MAX);
    Amount daily;
    g_autofree Balance *series = balance_forecast(&pool->facts, today, last, &daily);
    json_t *days = json_array();
    for (const Balance *day = series; day <= series + (last - today); day++)
        json_array_append_new(days, json_pack("{so so so}", "day", json_day(day->on), "remaining",
                                              json_amount(day->remaining), "even_remaining",
                                              json_amount(day->granted - day->even_share)));
    return json_pack("{so so}", "daily_rate", json_amount(daily), "days", days);
}

json_t *pools_new_items(const Request *request, Page *page) {
    if (page->is_csv) {
        g_autoptr(GArray) none = g_array_new(FALSE, FALSE, sizeof(OpenCost));
        page->example = pool_json(request, &(AccountState){.name = ""}, &(Pool){.name = "", .open = none});
    }
    return json_array();
}

GPtrArray *pools_visible_accounts(Request *request, GError **error) {
    g_autoptr(DbRows) rows = db_query(request->db, error, sql_accounts_with_pools, DB_SCOPE(request));
    return rows ? account_states_of(request->service->accounts, request->db, rows, request->today, error)
                : NULL;
}

static json_t *list_account_pools(Request *request, Page *page, GError **error) {
    g_autoptr(AccountState) account = path_account_state(request, error);
    if (!account)
        return NULL;
    g_autoptr(json_t) items = pools_new_items(request, page);
    for (size_t i = 0; i < account->pool_count; i++)
        json_array_append_new(items, pool_json(request, account, &account->pools[i]));
    return page_of_items(page, items);
}

enum {
    COLUMN_ACCOUNT,
    COLUMN_VERSION,
    COLUMN_RESOURCE,
    COLUMN_ROLE,
};

static GPtrArray *states_of(Request *request, const DbRows *rows, int count, GError **error) {
    g_autoptr(GArray) accounts = g_array_new(FALSE, FALSE, sizeof(AccountVersion));
    for (int row = 0; row < count; row++) {
        AccountVersion account = {db_id(rows, row, COLUMN_ACCOUNT), db_int(rows, row, COLUMN_VERSION)};
        if (row == 0 || account.id != db_id(rows, row - 1, COLUMN_ACCOUNT))
            g_array_append_val(accounts, account);
    }
    return account_states_get(request->service->accounts, request->db, (const AccountVersion *)accounts->data,
                              accounts->len, day_asked(request), error);
}

/* Frees `rows`, which may be NULL. */
static json_t *page_of_pools(Request *request, Page *page, DbRows *rows, GError **error) {
    g_autoptr(DbRows) owned = rows;
    int count = owned ? page_take(page, owned) : 0;
    g_autoptr(GPtrArray) states = owned ? states_of(request, owned, count, error) : NULL;
    json_t *items = states ? pools_new_items(request, page) : NULL;
    for (int row = 0, place = 0; states && row < count; row++) {
        place += row > 0 && db_id(owned, row, COLUMN_ACCOUNT) != db_id(owned, row - 1, COLUMN_ACCOUNT);
        const Pool *pool = account_state_pool(states->pdata[place], db_text(owned, row, COLUMN_RESOURCE));
        if (!pool)
            continue;
        json_t *item = pool_json(request, states->pdata[place], pool);
        if (!db_is_null(owned, row, COLUMN_ROLE))
            json_object_set_new(item, "role", db_json(owned, row, COLUMN_ROLE));
        json_array_append_new(items, item);
    }
    return items;
}

static json_t *list_pools(Request *request, Page *page, GError **error) {
    return page_of_pools(request, page,
                         db_query(request->db, error, sql_list_pools, DB_SCOPE(request), DB_PAGE(page),
                                  DB_ACCOUNT_FILTER(request), DB_FIELD(request->query, "resource")),
                         error);
}

/* An unknown user has no pools, which is not an error. */
static json_t *list_user_pools(Request *request, Page *page, GError **error) {
    const char *user = request_path(request, "user");
    if (request->caller.user && !g_str_equal(user, request->caller.user))
        return not_found(error, "user");
    json_t *items = page_of_pools(
        request, page,
        db_query(request->db, error, sql_list_user_pools, DB_SCOPE(request), DB_PAGE(page), DB_TEXT(user)),
        error);
    page_add_columns(page, NULL, COLUMNS("role"));
    return items;
}

static const Field day_field[] = {{"on", FIELD_DAY}, {0}};
static const Field filters[] = {{"on", FIELD_DAY}, {"account", FIELD_NAME}, {"resource", FIELD_NAME}, {0}};

const Route pool_routes[] = {
    {"GET", "/v1/accounts/{account}/pools", FOR_VIEWERS, .flags = ROUTE_FRESHNESS, .list = list_account_pools,
     .query = day_field},
    {"GET", "/v1/accounts/{account}/pools/{resource}", FOR_VIEWERS, get_pool, ROUTE_FRESHNESS,
     .query = day_field},
    {"GET", "/v1/accounts/{account}/pools/{resource}/forecast", FOR_VIEWERS, get_forecast},
    {"GET", "/v1/pools", FOR_VIEWERS, .flags = ROUTE_FRESHNESS, .list = list_pools, .query = filters},
    {"GET", "/v1/users/{user}/pools", FOR_VIEWERS, .flags = ROUTE_FRESHNESS, .list = list_user_pools,
     .query = day_field},
    {0},
};
