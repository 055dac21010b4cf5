/* Usage, added up from the totals. */
#include "api/routes/handler.h"
#include "sql/api/usage.sql.h"

/* In the order of an item's members. */
static const char *const group_keys[] = {"account", "user",      "day", "week",     "month",
                                         "cluster", "partition", "qos", "resource", NULL};
static const char *const periods[] = {"day", "week", "month", NULL};

/* The resource is always a key, so that different kinds of hours are never added. */
static bool groups_by(const Request *request, const char *key) {
    if (g_str_equal(key, "resource"))
        return true;
    return json_array_size(json_object_get(request->query, "group_by")) > 0
               ? field_lists(request->query, "group_by", key)
               : g_str_equal(key, "account");
}

static bool asks_about(const Request *request, const char *key) {
    return groups_by(request, key) || field_text(request->query, key);
}

static bool find_period(const Request *request, const char **period, GError **error) {
    for (const char *const *candidate = periods; *candidate; candidate++) {
        if (!groups_by(request, *candidate))
            continue;
        if (*period)
            return fail(error, ERROR_INVALID, "bad_field", "group_by takes only one of day, week and month");
        *period = *candidate;
    }
    return true;
}

/* The filters and the keys, as the queries take them. */
static json_t *options_json(Request *request) {
    json_t *options = json_object(), *keys = json_array();
    json_object_set_new(options, "by", keys);
    for (const char *const *key = group_keys; *key; key++) {
        const char *filter = field_text(request->query, *key);
        if (filter)
            json_object_set_new(
                options, *key,
                json_text(g_str_equal(*key, "account") ? request_folded(request, filter) : filter));
        if (groups_by(request, *key))
            json_array_append_new(keys, json_string(*key));
    }
    return options;
}

/* What to sum one at a time. One person's view or usage is small enough to be summed at once. */
static const char *paging_key(const Request *request) {
    if (field_text(request->query, "user") || (request->caller.user && groups_by(request, "user")))
        return "";
    if (groups_by(request, "account"))
        return "account";
    bool is_everyone = !field_text(request->query, "account") && caller_sees_everything(&request->caller);
    return is_everyone && groups_by(request, "user") ? "user" : "";
}

static DbRows *query_usage(Request *request, const Page *page, const char *period, GError **error) {
    Day from = field_day_or(request->query, "from", DAY_MIN),
        to = field_day_or(request->query, "to", DAY_MAX);
    g_autoptr(json_t) options = options_json(request);
    bool by_account = asks_about(request, "account"), by_user = asks_about(request, "user");
    if (!by_account && !by_user && caller_sees_everything(&request->caller))
        return db_query(request->db, error, sql_usage_of_centre, DB_PAGE(page), DB_DAY(from), DB_DAY(to),
                        DB_TEXT(period), DB_JSON(options));
    if (!by_account || by_user || asks_about(request, "cluster") || asks_about(request, "partition") ||
        asks_about(request, "qos"))
        return db_query(request->db, error, sql_usage_in_detail, DB_PAGE(page), DB_DAY(from), DB_DAY(to),
                        DB_TEXT(period), DB_JSON(options), DB_SCOPE(request), DB_TEXT(paging_key(request)));
    Day months_from = day_month_start(from) == from ? from : day_add_months(day_month_start(from), 1);
    Day months_to = day_month_start(to + 1) - 1;
    if (months_from >= months_to || (period && !g_str_equal(period, "month")))
        months_from = months_to = DAY_NONE;
    return db_query(request->db, error, sql_usage_of_pools, DB_PAGE(page), DB_DAY(from), DB_DAY(to),
                    DB_TEXT(period), DB_JSON(options), DB_SCOPE(request), DB_DAY(months_from),
                    DB_DAY(months_to));
}

/* Only the keys that were asked for. With a NULL row, all values are null. */
static json_t *item_json(const Request *request, const json_t *row) {
    json_t *item = json_object();
    for (const char *const *key = group_keys; *key; key++) {
        if (!groups_by(request, *key))
            continue;
        const char *value = json_get_text(row, g_strv_contains(periods, *key) ? "period" : *key);
        bool is_month = value && g_str_equal(*key, "month");
        json_object_set_new(item, *key, is_month ? json_stringn(value, strlen("2027-01")) : json_text(value));
    }
    json_object_update_new(item, json_pack("{sO? sO?}", "amount", json_object_get(row, "amount"), "runs",
                                           json_object_get(row, "runs")));
    return item;
}

static json_t *list_usage(Request *request, Page *page, GError **error) {
    const char *period = NULL;
    if (!find_period(request, &period, error))
        return NULL;
    g_autoptr(DbRows) rows = query_usage(request, page, period, error);
    if (!rows)
        return NULL;
    json_t *items = json_array();
    for (int row = 0, count = page_take(page, rows); row < count; row++) {
        g_autoptr(json_t) values = db_row_json(rows, row);
        page_add(page, items, item_json(request, values));
    }
    page->example = item_json(request, NULL);
    return items;
}

static const Field parameters[] = {
    {"group_by", FIELD_CHOICE, FIELD_LIST, .choices = group_keys},
    {"from", FIELD_DAY},
    {"to", FIELD_DAY},
    {"account", FIELD_NAME},
    {"resource", FIELD_NAME},
    {"user", FIELD_NAME},
    {"cluster", FIELD_NAME},
    {"partition", FIELD_NAME},
    {"qos", FIELD_NAME},
    {0},
};

const Route usage_routes[] = {
    {"GET", "/v1/usage", FOR_VIEWERS, .list = list_usage, .query = parameters},
    {0},
};
