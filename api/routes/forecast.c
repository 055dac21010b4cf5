/* Where a pool's balance goes if it keeps to its recent rate. */
#include "api/routes/handler.h"

enum {
    DAYS_WITHOUT_END = 365,
    DAYS_MOST = 1830,
};

static json_t *get_forecast(Request *request, GError **error) {
    Day today = request->today;
    g_autoptr(AccountState) account = account_state_load(request->db, request->account.id, today, error);
    if (!account)
        return NULL;
    const Pool *pool = account_state_pool(account, request_path(request, "resource"));
    if (!pool)
        return not_found(error, "pool");
    Day ends = pool->balance.period_ends;
    Day last = ends == DAY_NONE ? today + DAYS_WITHOUT_END : MIN(ends, today + DAYS_MOST);
    Amount daily;
    g_autofree Balance *series = balance_forecast(&pool->facts, today, last, &daily);
    json_t *days = json_array();
    for (const Balance *day = series; day <= series + (last - today); day++)
        json_array_append_new(days, json_pack("{so so so}", "day", json_day(day->on), "remaining",
                                              json_amount(day->remaining), "even_remaining",
                                              json_amount(day->granted - day->even_share)));
    return json_pack("{so so}", "daily_rate", json_amount(daily), "days", days);
}

const Route forecast_routes[] = {
    {"GET", "/v1/accounts/{account}/pools/{resource}/forecast", FOR_VIEWERS, get_forecast},
    {0},
};
