/* Usage (what was charged) and activity (what ran), added up from the totals. */
#include "api/routes/usage.h"

#include "api/routes/handler.h"
#include "lib/pricing/activity.h"
#include "sql/api/usage.sql.h"

/* In the order of an item's members. */
#define SHARED_KEYS                                                                                          \
    "account", "parent", "tag", "user", "day", "week", "month", "year", "cluster", "partition", "qos"
static const char *const usage_keys[] = {SHARED_KEYS, "resource", NULL};
static const char *const activity_keys[] = {SHARED_KEYS, "size", "state", "resource", NULL};
static const char *const activity_choices[] = {SHARED_KEYS, "size", "state", "resource", "none", NULL};
static const char *const periods[] = {"day", "week", "month", "year", NULL};

typedef struct {
    const json_t *fields;
    bool is_activity;
    const char *period;
} TotalsQuery;

/* Usage is always by resource, so that different kinds of hours are never added. */
static bool groups_by(const TotalsQuery *query, const char *key) {
    if (!query->is_activity && g_str_equal(key, "resource"))
        return true;
    return json_array_size(json_object_get(query->fields, "group_by")) > 0
               ? field_lists(query->fields, "group_by", key)
               : g_str_equal(key, "account");
}

/* Whether it filters or groups by any of the keys. */
#define asks_about(query, ...) asks_about_any(query, COLUMNS(__VA_ARGS__))
static bool asks_about_any(const TotalsQuery *query, const char *const *keys) {
    for (const char *const *key = keys; *key; key++)
        if (groups_by(query, *key) || field_text(query->fields, *key))
            return true;
    return false;
}

static bool find_period(TotalsQuery *query, GError **error) {
    for (const char *const *candidate = periods; *candidate; candidate++) {
        if (!groups_by(query, *candidate))
            continue;
        if (query->period)
            return fail(error, ERROR_INVALID, "bad_field",
                        "group_by takes only one of day, week, month and year");
        query->period = *candidate;
    }
    return true;
}

/* The totals keep a size or a state as its place in a list, counted from 1. */
static const char *const *names_of_numbers(const char *key) {
    if (g_str_equal(key, "size"))
        return run_sizes;
    return g_str_equal(key, "state") ? run_states : NULL;
}

static json_t *filter_json(Request *request, const char *key, const char *value) {
    const char *const *names = names_of_numbers(key);
    for (int i = 0; names && names[i]; i++)
        if (g_ascii_strcasecmp(names[i], value) == 0)
            return json_integer(i + 1);
    if (names)
        return json_integer(-1);
    bool is_account = g_str_equal(key, "account") || g_str_equal(key, "branch");
    return json_text(is_account ? request_folded(request, value) : value);
}

/* The filters and the keys, as the queries take them. */
static json_t *options_json(Request *request, const TotalsQuery *query) {
    json_t *options = json_object(), *keys = json_array();
    json_object_set_new(options, "by", keys);
    for (const char *const *key = activity_keys; *key; key++)
        if (groups_by(query, *key))
            json_array_append_new(keys, json_string(*key));
    static const char *const filters[] = {"account", "branch", "user",     "cluster", "partition", "qos",
                                          "size",    "state",  "resource", "sort",    "parent_is"};
    for (size_t i = 0; i < G_N_ELEMENTS(filters); i++) {
        const char *value = field_text(query->fields, filters[i]);
        if (value)
            json_object_set_new(options, filters[i], filter_json(request, filters[i], value));
    }
    return options;
}

/* What to sum one at a time. One person's view or usage is small enough to be summed at once. */
static const char *paging_key(const Caller *caller, const TotalsQuery *query) {
    if (asks_about(query, "sort", "branch") || field_text(query->fields, "user") ||
        (caller->user && groups_by(query, "user")))
        return "";
    if (groups_by(query, "account"))
        return "account";
    bool is_everyone = !asks_about(query, "account", "parent", "tag") && caller_sees_everything(caller);
    return is_everyone && groups_by(query, "user") ? "user" : "";
}

static bool fits_in_months(const TotalsQuery *query) {
    return !asks_about(query, "user", "partition", "qos", "size", "state",
                       query->is_activity ? "resource" : "cluster");
}

/* The owner of a partition sees all that ran in it, but not whose it was. */
static bool add_owned_clusters(Request *request, const TotalsQuery *query, json_t *options, GError **error) {
    if (!query->is_activity || !field_text(query->fields, "partition") ||
        caller_sees_everything(&request->caller))
        return true;
    g_autoptr(DbRows) row =
        db_query(request->db, error, sql_owned_partition, DB_SCOPE(request),
                 DB_FIELD(query->fields, "partition"), DB_FIELD(query->fields, "cluster"));
    if (row && !db_is_null(row, 0, 0))
        json_object_set_new(options, "owned_on", json_text(db_text(row, 0, 0)));
    return row;
}

static DbRows *query_totals(Request *request, const TotalsQuery *query, const Page *page, GError **error) {
    g_autoptr(json_t) options = options_json(request, query);
    bool is_anonymous = !asks_about(query, "account", "branch", "parent", "tag", "user");
    if (is_anonymous && !add_owned_clusters(request, query, options, error))
        return NULL;
    bool is_centre =
        is_anonymous && (caller_sees_everything(&request->caller) || json_object_get(options, "owned_on"));
    const char *source = fits_in_months(query) ? "months" : "days";
    const char *paging = paging_key(&request->caller, query);
    /* A person's own work may be in accounts that they do not see. */
    bool is_by_user = asks_about(query, "user") && !asks_about(query, "branch", "parent", "tag") &&
                      !g_str_equal(paging, "account");
    const Sql *sql = query->is_activity ? &sql_list_activity : &sql_list_usage;
    return db_query(request->db, error, *sql, DB_PAGE(page),
                    DB_DAY(field_day_or(query->fields, "from", DAY_MIN)),
                    DB_DAY(field_day_or(query->fields, "to", DAY_MAX)), DB_TEXT(query->period),
                    DB_JSON(options), DB_SCOPE(request), DB_TEXT(is_centre ? "centre" : source),
                    DB_TEXT(paging), DB_BOOL(!is_centre && !is_by_user));
}

static json_t *key_json(const char *key, const DbRows *rows, int row) {
    const char *const *names = names_of_numbers(key);
    if (names) {
        int number = db_id(rows, row, key);
        return json_text(number > 0 ? names[number - 1] : NULL);
    }
    const char *value = db_text(rows, row, g_strv_contains(periods, key) ? "period" : key);
    if (g_str_equal(key, "month"))
        return json_stringn(value, strlen("2027-01"));
    return g_str_equal(key, "year") ? json_stringn(value, strlen("2027")) : json_text(value);
}

/* `sum` is by ActivitySum. Takes `co2_kg`. */
static json_t *activity_json(int64_t runs, const Amount *sum, json_t *co2_kg) {
    Amount waits = runs - sum[SUM_runs_without_wait];
    const JsonMember members[] = {
        {"runs", json_integer(runs)},
        {"core_hours", json_ratio(sum[SUM_core_s], SECONDS_PER_HOUR)},
        {"gpu_hours", json_ratio(sum[SUM_gpu_s], SECONDS_PER_HOUR)},
        {"node_hours", json_ratio(sum[SUM_node_s], SECONDS_PER_HOUR)},
        {"cpu_efficiency", json_ratio(sum[SUM_cpu_used_s], sum[SUM_cpu_given_s])},
        {"memory_efficiency", json_ratio(sum[SUM_mem_used_mib_s], sum[SUM_mem_given_mib_s])},
        {"gpu_efficiency", json_ratio(sum[SUM_gpu_used_s], sum[SUM_gpu_given_s])},
        {"time_efficiency", json_ratio(sum[SUM_time_used_s], sum[SUM_time_given_s])},
        {"measured_share", json_ratio(sum[SUM_cpu_given_s] - sum[SUM_doubtful_core_s], sum[SUM_core_s])},
        {"mean_wait_seconds",
         waits > 0 ? json_integer((json_int_t)((sum[SUM_wait_s] + waits / 2) / waits)) : json_null()},
        /* An amount counts 1/3,600,000 of a unit, and a joule is that part of a kWh. */
        {"energy_kwh", sum[SUM_energy_j] ? json_amount(sum[SUM_energy_j]) : json_null()},
        {"co2_kg", co2_kg},
    };
    return object_of(members, G_N_ELEMENTS(members));
}

static json_t *figures_json(const TotalsQuery *query, const DbRows *rows, int row) {
    if (!query->is_activity)
        return json_pack("{so so}", "amount", db_json(rows, row, "amount"), "runs",
                         db_json(rows, row, "runs"));
    Amount sums[ACTIVITY_SUMS];
    int first = db_column(rows, "_key") - ACTIVITY_SUMS;
    for (int i = 0; i < ACTIVITY_SUMS; i++)
        sums[i] = db_amount(rows, row, first + i);
    return activity_json(db_int(rows, row, "runs"), sums, db_json(rows, row, "co2_kg"));
}

/* Only the keys that were asked for. With no `rows`, it is an example for the header of a CSV file. */
static json_t *item_json(const TotalsQuery *query, const DbRows *rows, int row) {
    json_t *item = json_object();
    for (const char *const *key = activity_keys; *key; key++)
        if (groups_by(query, *key))
            json_object_set_new(item, *key, rows ? key_json(*key, rows, row) : json_null());
    if (rows)
        json_object_update_new(item, figures_json(query, rows, row));
    else if (query->is_activity)
        json_object_update_new(item, activity_json(0, (Amount[ACTIVITY_SUMS]){0}, json_null()));
    else
        json_object_update_new(item, json_pack("{sn sn}", "amount", "runs"));
    return item;
}

static json_t *list_totals(Request *request, TotalsQuery query, Page *page, GError **error) {
    if (!find_period(&query, error))
        return NULL;
    g_autoptr(DbRows) rows = query_totals(request, &query, page, error);
    if (!rows)
        return NULL;
    json_t *items = json_array();
    for (int row = 0, count = page_take(page, rows); row < count; row++)
        page_add(page, items, item_json(&query, rows, row));
    page->example = item_json(&query, NULL, 0);
    return items;
}

json_t *activity_items(Request *request, const json_t *fields, GError **error) {
    g_autoptr(DbRows) row = db_query(request->db, error, sql_activity_counted_from);
    if (!row)
        return NULL;
    if (!db_is_null(row, 0, 0) && field_day_or(fields, "from", DAY_MIN) < db_day(row, 0, 0))
        return fail_null(error, ERROR_CONFLICT, "still_counting",
                         "runs from before %s are still being counted after the upgrade. Try again later",
                         db_text(row, 0, 0));
    Page page = {.limit = INT32_MAX - 1};
    json_t *items = list_totals(request, (TotalsQuery){fields, .is_activity = true}, &page, error);
    json_decref(page.example);
    return items;
}

static json_t *list_usage(Request *request, Page *page, GError **error) {
    return list_totals(request, (TotalsQuery){request->query}, page, error);
}

static json_t *list_activity(Request *request, Page *page, GError **error) {
    g_autoptr(DbRows) row = db_query(request->db, error, sql_activity_counted_from);
    if (!row)
        return NULL;
    page->beside = json_pack("{so}", "counted_from", db_json(row, 0, 0));
    return list_totals(request, (TotalsQuery){request->query, .is_activity = true}, page, error);
}

/* clang-format off */
#define SHARED_FILTERS \
    {"from", FIELD_DAY}, {"to", FIELD_DAY}, {"account", FIELD_NAME}, {"branch", FIELD_NAME}, {"resource", FIELD_NAME}, \
    {"user", FIELD_NAME}, {"cluster", FIELD_NAME}, {"partition", FIELD_NAME}, {"qos", FIELD_NAME}
/* clang-format on */

static const Field usage_parameters[] = {
    {"group_by", FIELD_CHOICE, FIELD_LIST, .choices = usage_keys},
    {"sort", FIELD_CHOICE, CHOICES("amount", "runs")},
    SHARED_FILTERS,
    {0},
};

static const Field activity_parameters[] = {
    {"group_by", FIELD_CHOICE, FIELD_LIST, .choices = activity_choices},
    {"sort", FIELD_CHOICE, CHOICES("core_hours", "gpu_hours", "node_hours", "energy_kwh", "runs")},
    SHARED_FILTERS,
    {"size", FIELD_CHOICE, .choices = run_sizes},
    {"state", FIELD_NAME},
    {0},
};

const Route usage_routes[] = {
    {"GET", "/v1/usage", FOR_VIEWERS, .list = list_usage, .query = usage_parameters},
    {"GET", "/v1/activity", FOR_VIEWERS, .list = list_activity, .query = activity_parameters},
    {0},
};
