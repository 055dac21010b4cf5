/* Usage, added up from the daily totals. */
#include "api/handler.h"
#include "sql/api_usage.sql.h"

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

static json_t *list_usage(Request *request, Page *page, GError **error) {
    const char *period = NULL;
    if (!find_period(request, &period, error))
        return NULL;
    const json_t *query = request->query;
    json_t *items = page_of_rows(
        page,
        db_query(request->db, error, sql_list_usage, DB_SCOPE(request), DB_PAGE(page),
                 DB_BOOL(groups_by(request, "account")), DB_TEXT(period), DB_BOOL(groups_by(request, "user")),
                 DB_BOOL(groups_by(request, "cluster")), DB_BOOL(groups_by(request, "partition")),
                 DB_BOOL(groups_by(request, "qos")), DB_FIELD(query, "from"), DB_FIELD(query, "to"),
                 DB_ACCOUNT_FILTER(request), DB_FIELD(query, "resource"), DB_FIELD(query, "user"),
                 DB_FIELD(query, "cluster"), DB_FIELD(query, "partition"), DB_FIELD(query, "qos")));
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
