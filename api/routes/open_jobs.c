/* What runs and waits, as of the last poll. */
#include "api/routes/handler.h"

#include "api/frame/stops.h"
#include "api/routes/job_search.h"
#include "sql/api/runs.sql.h"

#include <string.h>

/* What some jobs cost one resource. */
typedef struct {
    const char *resource, *unit;
    Amount so_far, at_limit;
    bool is_unlimited;
} Cost;

static int64_t int_at(const DbRows *rows, int row, const char *name) {
    return db_int(rows, row, db_column(rows, name));
}

/* `page` is NULL for all of them. */
static DbRows *find_jobs(Request *request, const Page *page, GError **error) {
    const json_t *query = request->query;
    JobId job;
    if (!job_search_id(request, &job, error))
        return NULL;
    NameSearch search = job_search_name(request);
    return db_query(request->db, error, sql_list_open_jobs, DB_SCOPE(request), DB_NAME_SEARCH(search),
                    DB_ID(job), DB_ACCOUNT_FILTER(request), DB_FIELD(query, "user"),
                    DB_FIELD(query, "cluster"), DB_FIELD(query, "partition"), DB_FIELD(query, "resource"),
                    DB_FIELD(query, "state"), DB_TEXT(page ? page->after : NULL),
                    DB_ID(page ? page->limit + 1 : 0));
}

static json_t *charges_of(const DbRows *rows, int row) {
    return db_json(rows, row, db_column(rows, "_charges"));
}

static Cost *cost_for(GArray *costs, const json_t *charge) {
    const char *resource = g_intern_string(json_get_text(charge, "name"));
    guint place = 0;
    while (place < costs->len && strcmp(g_array_index(costs, Cost, place).resource, resource) < 0)
        place++;
    if (place == costs->len || g_array_index(costs, Cost, place).resource != resource)
        g_array_insert_vals(costs, place, &(Cost){resource, g_intern_string(json_get_text(charge, "unit"))},
                            1);
    return &g_array_index(costs, Cost, place);
}

/* Of the rows from `first` up to `end`, by resource. */
static json_t *costs_json(const Request *request, const DbRows *rows, int first, int end) {
    /* A pool counts only the days of its live grants, but a job's own cost is for all its time. */
    static const Balance since_1970 = {.period_starts = 0};
    g_autoptr(GArray) costs = g_array_new(FALSE, FALSE, sizeof(Cost));
    for (int row = first; row < end; row++) {
        g_autoptr(json_t) charges = charges_of(rows, row);
        for (size_t i = 0; i < json_array_size(charges); i++) {
            const json_t *charge = json_array_get(charges, i);
            OpenCost job = {int_at(rows, row, "_start"), int_at(rows, row, "_seconds"),
                            json_get_integer(charge, "amount")};
            OpenTotals totals =
                balance_open_totals(&since_1970, &job, 1, request->now, request->service->zone);
            Cost *cost = cost_for(costs, charge);
            cost->so_far += totals.running;
            cost->at_limit += totals.reserved + totals.queued;
            cost->is_unlimited |= db_is_null(rows, row, db_column(rows, "limit_seconds"));
        }
    }
    json_t *list = json_array();
    for (guint i = 0; i < costs->len; i++) {
        const Cost *cost = &g_array_index(costs, Cost, i);
        json_array_append_new(
            list, json_pack("{ss so so so}", "resource", cost->resource, "unit", json_text(cost->unit),
                            "so_far", json_amount(cost->so_far), "at_limit",
                            cost->is_unlimited ? json_null() : json_amount(cost->at_limit)));
    }
    return list;
}

/* A stop keeps jobs from starting, so a running job has none. */
static json_t *find_stop(Request *request, const DbRows *rows, int row, GError **error) {
    AccountVersion version = {(int32_t)int_at(rows, row, "_account"), int_at(rows, row, "_version")};
    if (!version.id || int_at(rows, row, "_start"))
        return json_null();
    g_autoptr(AccountState) account =
        account_state_get(request->service->accounts, request->db, version, request->today, error);
    if (!account)
        return NULL;
    g_autoptr(json_t) charges = charges_of(rows, row);
    Stop stop = {0};
    for (size_t i = 0; i < MAX(json_array_size(charges), 1); i++) {
        const json_t *charge = json_array_get(charges, i);
        StopQuery query = {(int32_t)int_at(rows, row, "_cluster"), (int32_t)json_get_integer(charge, "id"),
                           json_get_text(charge, "name"), (int32_t)int_at(rows, row, "_user")};
        if (!stop_find(request, account, query, &stop, error))
            return NULL;
    }
    return stop_json(account, stop);
}

static json_t *list_open_jobs(Request *request, Page *page, GError **error) {
    static const char *const charge_columns[] = {"resource", "so_far", "at_limit", NULL};
    g_autoptr(DbRows) rows = find_jobs(request, page, error);
    if (!rows)
        return NULL;
    g_autoptr(json_t) items = json_array(), stops = json_object();
    for (int row = 0, count = page_take(page, rows); row < count; row++) {
        const char *stop_key = db_text(rows, row, db_column(rows, "_stop_key"));
        if (!json_object_get(stops, stop_key) &&
            json_object_set_new(stops, stop_key, find_stop(request, rows, row, error)) != 0)
            return NULL;
        json_t *stop = json_object_get(stops, stop_key);
        JobIdText id = job_id_text(int_at(rows, row, "_job"), db_bool(rows, row, db_column(rows, "_is_pbs")));
        g_autoptr(json_t) job = json_pack("{ss}", "job", id.s);
        json_object_update_new(job, db_row_json(rows, row));
        json_object_set_new(job, "stop",
                            page->is_csv ? json_text(json_get_text(stop, "cause")) : json_incref(stop));
        json_object_set_new(job, "charges", costs_json(request, rows, row, row + 1));
        page_add_charges(page, items, job, charge_columns);
    }
    page_add_columns(page, NULL, COLUMNS("job"));
    page_add_columns(page, rows, COLUMNS("stop"));
    page_add_columns(page, NULL, charge_columns);
    return g_steal_pointer(&items);
}

static json_t *total_open_jobs(Request *request, GError **error) {
    g_autoptr(DbRows) rows = find_jobs(request, NULL, error);
    if (!rows)
        return NULL;
    json_int_t running = 0, waiting = 0;
    for (int row = 0; row < db_count(rows); row++) {
        if (int_at(rows, row, "_start"))
            running += int_at(rows, row, "tasks");
        else
            waiting += int_at(rows, row, "tasks");
    }
    return json_pack("{sI sI so}", "running", running, "waiting", waiting, "charges",
                     costs_json(request, rows, 0, db_count(rows)));
}

static const Field filters[] = {
    {"account", FIELD_NAME},
    {"user", FIELD_NAME},
    {"cluster", FIELD_NAME},
    {"partition", FIELD_NAME},
    {"resource", FIELD_NAME},
    {"state", FIELD_CHOICE, CHOICES("running", "waiting")},
    {"job", FIELD_NAME},
    {"search", FIELD_TEXT},
    {0},
};

const Route open_job_routes[] = {
    {"GET", "/v1/open-jobs", FOR_VIEWERS, .flags = ROUTE_FRESHNESS, .list = list_open_jobs, .query = filters},
    {"GET", "/v1/open-jobs/total", FOR_VIEWERS, total_open_jobs, .query = filters},
    {0},
};
