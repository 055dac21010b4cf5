#include "api/routes/pools.h"

#include "lib/balance/bill.h"
#include "sql/api/pools.sql.h"

enum {
    FORECAST_DAYS_WITHOUT_END = 365,
    FORECAST_DAYS_MAX = 1830,
};

const char *const standing_names[] = {"exhausted", "stopped", "low",    "early",  "expiring",
                                      "unfunded",  "active",  "billed", "closed", NULL};

static bool is_stopped_as(const PoolView *view, const char *cause) {
    return g_strcmp0(view->stop.cause, cause) == 0;
}

/* A pool with no grant of its own is as the pools above leave it. */
static PoolState state_of(const PoolView *view) {
    if (!balance_draws_above(&view->balance))
        return view->balance.state;
    return view->limit.is_limited && view->limit.available <= 0 ? POOL_EXHAUSTED : POOL_ACTIVE;
}

static Standing standing_of(const PoolView *view) {
    const Balance *balance = &view->balance;
    if (view->stop.cause && g_strcmp0(view->account->state, "closed") == 0)
        return STANDING_CLOSED;
    if (balance->is_billed && view->stop.cause)
        return STANDING_STOPPED;
    if (balance->is_billed)
        return balance->state == POOL_BILLED ? STANDING_BILLED : STANDING_ACTIVE;
    if (state_of(view) == POOL_UNFUNDED)
        return STANDING_UNFUNDED;
    if (state_of(view) == POOL_EXHAUSTED)
        return STANDING_EXHAUSTED;
    if (view->stop.cause)
        return STANDING_STOPPED;
    if (balance->state == POOL_LOW)
        return STANDING_LOW;
    if (pool_view_runs_out_on(view) != DAY_NONE)
        return STANDING_EARLY;
    return balance_outlook(balance).kind == OUTLOOK_EXPIRES ? STANDING_EXPIRING : STANDING_ACTIVE;
}

/* Keeps the user's cap in `account` if it leaves less than the one in the view. */
static bool find_cap(Request *request, const AccountState *account, int32_t user, PoolView *view,
                     GError **error) {
    const MemberCap *cap;
    if (!member_cap_find(request->db, account, user, view->pool->name, &cap, error))
        return false;
    if (!cap)
        return true;
    OpenTotals open = member_open_totals(account, cap, request->now, request->service->zone);
    Amount left = MAX(cap->cap - cap->used - open.reserved, 0);
    view->cap_runs_out_on = MIN(view->cap_runs_out_on, member_cap_runs_out_on(account, cap));
    if (!view->cap || left < view->cap_left) {
        view->cap = cap;
        view->cap_left = left;
        view->cap_account = account == view->account ? NULL : account->name;
    }
    return true;
}

static bool find_stop_and_cap(Request *request, const AccountAbove *above, int32_t user, PoolView *view,
                              GError **error) {
    StopQuery query = {0, view->pool->resource, view->pool->name, user};
    if (!stop_find(request, view->account, query, &view->stop, error) ||
        !find_cap(request, view->account, user, view, error))
        return false;
    for (; above; above = above->next)
        if (!find_cap(request, above->state, user, view, error))
            return false;
    return true;
}

/* Only days: a lab's members may not learn what the pools above were granted, or have used. */
static void find_days_above(const AccountAbove *above, PoolView *view) {
    if (state_of(view) != POOL_ACTIVE && state_of(view) != POOL_LOW)
        return;
    Day runs_out = DAY_NONE;
    for (; above; above = above->next) {
        const Balance *balance = above_balance(above, view->pool->name);
        if (!balance || !balance_is_limit(balance))
            continue;
        runs_out = MIN(runs_out, balance->runs_out_on);
        view->ends_above = MIN(view->ends_above, balance->funded_through);
    }
    if (runs_out < view->balance.runs_out_on && runs_out <= MIN(view->balance.period_ends, view->ends_above))
        view->runs_out_above = runs_out;
}

bool pool_view(Request *request, const AccountState *account, const Pool *pool, int32_t user, PoolView *view,
               GError **error) {
    *view = (PoolView){account,
                       pool,
                       pool_balance(pool, request->now, request->service->zone),
                       .runs_out_above = DAY_NONE,
                       .ends_above = DAY_NONE,
                       .cap_runs_out_on = DAY_NONE};
    const AccountAbove *above;
    if (!above_find(request, account, &above, error))
        return false;
    view->limit = above_limit(above, pool->name, &view->balance);
    find_days_above(above, view);
    if (account->on == request->today && !find_stop_and_cap(request, above, user, view, error))
        return false;
    view->standing = standing_of(view);
    return true;
}

static json_t *outlook_json(const PoolView *view) {
    static const char *const codes[] = {
        [OUTLOOK_NO_GRANT] = "no_grant", [OUTLOOK_NOT_STARTED] = "not_started",
        [OUTLOOK_ENDED] = "ended",       [OUTLOOK_EXHAUSTED] = "exhausted",
        [OUTLOOK_RUNS_OUT] = "runs_out", [OUTLOOK_EXPIRES] = "expires",
        [OUTLOOK_LASTS] = "lasts",       [OUTLOOK_BILLED] = "billed",
    };
    Outlook outlook = balance_outlook(&view->balance);
    /* When the hours would run out is no news to someone who cannot spend them. */
    if (view->standing == STANDING_CLOSED || view->standing == STANDING_STOPPED ||
        is_stopped_as(view, "suspended"))
        return json_pack("{ss sn sn}", "code", "stopped", "on", "amount");
    if (!view->stop.cause && state_of(view) != POOL_UNFUNDED &&
        view->cap_runs_out_on < pool_view_runs_out_on(view))
        return json_pack("{ss so sn}", "code", "cap_runs_out", "on", json_day(view->cap_runs_out_on),
                         "amount");
    bool expires_first = outlook.kind == OUTLOOK_EXPIRES && outlook.on < view->runs_out_above;
    if (view->runs_out_above != DAY_NONE && !expires_first)
        return json_pack("{ss so sn}", "code", "runs_out_above", "on", json_day(view->runs_out_above),
                         "amount");
    if (balance_draws_above(&view->balance))
        return json_pack("{ss sn sn}", "code", "draws_above", "on", "amount");
    if (outlook.kind == OUTLOOK_LASTS)
        outlook.on = MIN(outlook.on, view->ends_above);
    return json_pack("{ss so so}", "code", codes[outlook.kind], "on", json_day(outlook.on), "amount",
                     outlook.amount ? json_amount(outlook.amount) : json_null());
}

static json_t *cap_json(const PoolView *view) {
    if (!view->cap)
        return json_null();
    return json_pack("{so so so ss* ss*}", "amount", json_amount(view->cap->cap), "used",
                     json_amount(view->cap->used), "available", json_amount(view->cap_left), "per",
                     view->cap->is_monthly ? "month" : NULL, "account", view->cap_account);
}

static Amount usable(const PoolView *view) {
    const Stop *stop = &view->stop;
    if (stop->cause)
        return 0;
    Amount spare = balance_spare(&view->balance, stop->held_back);
    if (view->limit.account) {
        Amount above = MAX(view->limit.available, 0);
        spare = balance_is_limit(&view->balance) ? MIN(spare, above) : above;
    }
    if (stop->is_limited_above)
        spare = MIN(spare, stop->spare_above);
    return view->cap ? MIN(spare, view->cap_left) : spare;
}

static json_t *limited_by_json(PathLimit limit) {
    return limit.account
               ? json_pack("{ss so}", "account", limit.account, "available", json_amount(limit.available))
               : json_null();
}

static json_t *dated_amount_json(Day on, Amount amount) {
    return on == DAY_NONE ? json_null()
                          : json_pack("{so so}", "on", json_day(on), "amount", json_amount(amount));
}

static Amount billable_in_month(const Pool *pool) {
    Amount sum = 0;
    for (guint i = 0; pool->bill && i < pool->bill->len; i++) {
        const BillPart *part = &g_array_index(pool->bill, BillPart, i);
        if (part->first >= day_month_start(pool->balance.on))
            sum += part->billable;
    }
    return sum;
}

json_t *pool_json(Request *request, const PoolView *view) {
    const AccountState *account = view->account;
    const Pool *pool = view->pool;
    Balance balance = view->balance;
    Freshness freshness = freshness_of(request->clusters, pool->resource, request->now);
    const JsonMember members[] = {
        {"account", json_string(account->name)},
        {"resource", json_string(pool->name)},
        {"unit", json_text(pool->unit)},
        {"on", json_day(balance.on)},
        {"state", json_string(pool_state_name(state_of(view)))},
        {"granted", json_amount(balance.granted)},
        {"used", json_amount(balance.used)},
        {"remaining", json_amount(balance.remaining)},
        {"debt", json_amount(balance.debt)},
        {"unreleased", json_amount(balance.unreleased)},
        {"running", json_amount(balance.running)},
        {"reserved", json_amount(balance.reserved)},
        {"queued", json_amount(balance.queued)},
        {"available", json_amount(view->limit.available)},
        {"unfunded", json_amount(balance.unfunded)},
        {"expired", json_amount(balance.expired)},
        {"written_off", json_amount(balance.written_off)},
        {"billed", json_boolean(balance.is_billed)},
        {"billable", json_amount(balance.billable)},
        {"billable_in_month", json_amount(billable_in_month(pool))},
        {"even_share", json_amount(balance.even_share)},
        {"granted_rate", balance.granted_rate ? json_amount(balance.granted_rate) : json_null()},
        {"period_starts", json_day(balance.period_starts)},
        {"period_ends", json_day(balance.period_ends)},
        {"runs_out_on", json_day(balance.runs_out_on)},
        {"held_runs", json_integer(account->held_runs)},
        {"complete_through", json_instant(freshness.complete_through)},
        {"backfilling", json_boolean(freshness.is_backfilling)},
        {"percent_used", balance.period_starts == DAY_NONE
                             ? json_null()
                             : json_amount(balance_percent(&balance, balance.used))},
        {"usable", json_amount(usable(view))},
        {"booked", json_amount(balance.booked)},
        {"earlier_usage",
         json_amount(balance.opening.through >= balance.period_starts ? balance.opening.amount : 0)},
        {"standing", json_string(standing_names[view->standing])},
        {"outlook", outlook_json(view)},
        {"stop", stop_json(account, view->stop)},
        {"cap", cap_json(view)},
        {"next_expiry", dated_amount_json(balance.expires_on, balance.expiring)},
        {"next_grant", dated_amount_json(balance.next_grant.on, balance.next_grant.amount)},
        {"is_stale", json_boolean(freshness.is_stale)},
        {"limited_by", limited_by_json(view->limit)},
        {"is_budget", json_boolean(account->above && balance.ever_granted)},
    };
    return object_of(members, G_N_ELEMENTS(members));
}

static json_t *pool_json_for(Request *request, const AccountState *account, const Pool *pool, int32_t user,
                             GError **error) {
    PoolView view;
    return pool_view(request, account, pool, user, &view, error) ? pool_json(request, &view) : NULL;
}

int32_t pools_viewer(const Request *request) {
    return request->caller.user ? request->caller.actor.user : 0;
}

static Day day_asked(const Request *request) {
    return field_day_or(request->query, "on", request->today);
}

static AccountState *path_account_state(Request *request, GError **error) {
    AccountVersion account = {request->account.id, request->account.version};
    return account_state_get(request->service->accounts, request->db, account, day_asked(request), error);
}

const Pool *path_pool(const Request *request, const AccountState *account, GError **error) {
    const char *resource = request_path(request, "resource");
    const Pool *pool = account_state_pool(account, resource);
    return pool ? pool
                : fail_null(error, ERROR_NOT_FOUND, "unknown_pool",
                            "%s has had neither a grant nor a charge of \"%s\"", account->name, resource);
}

static json_t *get_pool(Request *request, GError **error) {
    g_autoptr(AccountState) account = path_account_state(request, error);
    const Pool *pool = account ? path_pool(request, account, error) : NULL;
    return pool ? pool_json_for(request, account, pool, pools_viewer(request), error) : NULL;
}

/* The balance of each day to come, at the recent rate. */
static json_t *get_forecast(Request *request, GError **error) {
    Day today = request->today;
    g_autoptr(AccountState) account = account_state_load(request->db, request->account.id, today, error);
    if (!account)
        return NULL;
    const Pool *pool = path_pool(request, account, error);
    if (!pool)
        return NULL;
    Day ends = pool->balance.period_ends;
    Day last = ends == DAY_NONE ? today + FORECAST_DAYS_WITHOUT_END : MIN(ends, today + FORECAST_DAYS_MAX);
    Amount daily;
    g_autofree Balance *series = balance_forecast(&pool->facts, today, last, &daily);
    json_t *days = json_array();
    for (const Balance *day = series; day <= series + (last - today); day++)
        json_array_append_new(days, json_pack("{so so so}", "day", json_day(day->on), "remaining",
                                              json_amount(day->remaining), "even_remaining",
                                              json_amount(balance_even_remaining(day))));
    return json_pack("{so so}", "daily_rate", json_amount(daily), "days", days);
}

json_t *pools_new_items(Request *request, Page *page) {
    if (page->is_csv)
        page->example = pool_json(request, &(PoolView){&(AccountState){.name = ""}, &(Pool){.name = ""}});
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
        if (json_array_append_new(items, pool_json_for(request, account, &account->pools[i],
                                                       pools_viewer(request), error)) != 0)
            return NULL;
    return page_of_items(page, items);
}

enum {
    COLUMN_ACCOUNT,
    COLUMN_VERSION,
    COLUMN_RESOURCE,
    COLUMN_ROLE,
    COLUMN_USER,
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
    g_autoptr(json_t) items = states ? pools_new_items(request, page) : NULL;
    for (int row = 0, place = 0; states && row < count; row++) {
        place += row > 0 && db_id(owned, row, COLUMN_ACCOUNT) != db_id(owned, row - 1, COLUMN_ACCOUNT);
        const Pool *pool = account_state_pool(states->pdata[place], db_text(owned, row, COLUMN_RESOURCE));
        if (!pool)
            continue;
        int32_t member = db_id(owned, row, COLUMN_USER);
        json_t *item = pool_json_for(request, states->pdata[place], pool,
                                     member ? member : pools_viewer(request), error);
        if (!item)
            return NULL;
        if (!db_is_null(owned, row, COLUMN_ROLE))
            json_object_set_new(item, "role", db_json(owned, row, COLUMN_ROLE));
        json_array_append_new(items, item);
    }
    return g_steal_pointer(&items);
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
