/* Usage, added up from the totals. */
#include "api/routes/handler.h"
#include "sql/api/usage.sql.h"

static const char *const periods[] = {"day", "week", "month", NULL};
static const char *const groupings[] = {"account", "resource", "user", "cluster", "partition",
                                        "qos",     "day",      "week", "month",   NULL};

/* The resource is always a key, so that unlike hours are never added. */
static bool groups_by(const Request *request, const char *key) {
    if (g_str_equal(key, "resource"))
        return true;
    return json_array_size(json_object_get(request->query, "group_by")) > 0
               ? field_lists(request->query, "group_by", key)
               : g_str_equal(key, "account");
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

static void drop_other_keys(const Request *request, json_t *items, json_t *example) {
    for (const char *const *key = groupings; *key; key++) {
        if (groups_by(request, *key))
            continue;
        json_object_del(example, *key);
        for (size_t i = 0; i < json_array_size(items); i++)
            json_object_del(json_array_get(items, i), *key);
    }
}

static bool asks_about(const Request *request, const char *key) {
    return groups_by(request, key) || field_text(request->query, key);
}

/* The smallest that can answer. */
static const char *totals_to_read(const Request *request) {
    if (asks_about(request, "user"))
        return "users";
    if (!asks_about(request, "account") && caller_sees_everything(&request->caller))
        return "clusters";
    bool is_fine =
        asks_about(request, "cluster") || asks_about(request, "partition") || asks_about(request, "qos");
    return is_fine ? "users" : "pools";
}

/* One person's view, or one person's usage, is small enough to be added up whole. */
static const char *leading_key(const Request *request) {
    if (field_text(request->query, "user") || (request->caller.user && groups_by(request, "user")))
        return "";
    if (groups_by(request, "account"))
        return "account";
    bool is_everyone = !field_text(request->query, "account") && caller_sees_everything(&request->caller);
    return is_everyone && groups_by(request, "user") ? "user" : "";
}

typedef struct {
    Day from, to;
} Days;

static Days days_asked(const json_t *query) {
    return (Days){field_day_or(query, "from", DAY_MIN), field_day_or(query, "to", DAY_MAX)};
}

static Days whole_months(Days days, const char *period) {
    Day first = day_month_start(days.from);
    Days months = {first == days.from ? first : day_add_months(first, 1), day_month_start(days.to + 1) - 1};
    bool are_enough = !period || g_str_equal(period, "month");
    return are_enough && months.from < months.to ? months : (Days){DAY_NONE, DAY_NONE};
}

static json_t *list_usage(Request *request, Page *page, GError **error) {
    const char *period = NULL;
    if (!find_period(request, &period, error))
        return NULL;
    const json_t *query = request->query;
    Days days = days_asked(query), months = whole_months(days, period);
    json_t *items = page_of_rows(
        page, db_query(request->db, error, sql_list_usage, DB_SCOPE(request), DB_PAGE(page),
                       DB_BOOL(groups_by(request, "account")), DB_TEXT(period),
                       DB_BOOL(groups_by(request, "user")), DB_BOOL(groups_by(request, "cluster")),
                       DB_BOOL(groups_by(request, "partition")), DB_BOOL(groups_by(request, "qos")),
                       DB_DAY(days.from), DB_DAY(days.to), DB_ACCOUNT_FILTER(request),
                       DB_FIELD(query, "resource"), DB_FIELD(query, "user"), DB_FIELD(query, "cluster"),
                       DB_FIELD(query, "partition"), DB_FIELD(query, "qos"), DB_TEXT(totals_to_read(request)),
                       DB_TEXT(leading_key(request)), DB_DAY(months.from), DB_DAY(months.to)));
    drop_other_keys(request, items, page->example);
    return items;
}

static const Field parameters[] = {
    {"group_by", FIELD_CHOICE, FIELD_LIST, .choices = groupings},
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
