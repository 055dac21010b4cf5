#include "api/routes/handler.h"

#include "lib/base/text.h"
#include "lib/corrections/history.h"
#include "lib/ingest/ingest.h"
#include "lib/ledger/runs/scan.h"
#include "sql/api/runs.sql.h"

#include <inttypes.h>

enum {
    RUNS_SEARCHED_PER_PAGE = 50000,
};

static json_t *count_json(int64_t count) {
    return count < 0 ? json_null() : json_integer(count);
}

static json_t *gib_json(int64_t kib) {
    return kib < 0 ? json_null() : json_amount(amount_scale((Amount)kib * AMOUNT_ONE, 1, 1 << 20));
}

static json_t *charges_json(const StoredRun *stored) {
    json_t *charges = json_array();
    for (int i = 0; i < stored->charge_count; i++) {
        const Charge *charge = &stored->charges[i];
        json_array_append_new(
            charges, json_pack("{ss so so}", "resource", charge->resource, "amount",
                               json_amount(charge->amount), "refunded",
                               json_amount(amount_scale(charge->amount, stored->refund_share, AMOUNT_ONE))));
    }
    return charges;
}

static json_t *column_json(const DbRows *rows, int row, const char *name) {
    return row < db_count(rows) ? db_json(rows, row, db_column(rows, name)) : json_null();
}

static json_t *run_json(const StoredRun *stored, const DbRows *rows, int row) {
    const Run *run = &stored->run;
    const JsonMember members[] = {
        {"id", run_id_json(stored->key)},
        {"cluster", column_json(rows, row, "cluster_name")},
        {"job", json_string(run_label(run).s)},
        {"raw_job", run->job_id ? json_string(job_id_text(run->job_id, false).s) : json_null()},
        {"name", json_text(run->name)},
        {"account", column_json(rows, row, "account_name")},
        {"user", json_text(stored->user ? stored->user->key : NULL)},
        {"partition", json_text(run->partition)},
        {"qos", json_text(run->qos)},
        {"state", json_text(run->state)},
        {"submit", json_instant(run->submit)},
        {"start", json_instant(run->start)},
        {"end", json_instant(run->end)},
        {"elapsed_seconds", count_json(run->elapsed_s)},
        {"limit_seconds", count_json(run->limit_s)},
        {"nodes", count_json(run->nodes)},
        {"cpus", count_json(run->cpus)},
        {"mem_gib", gib_json(run->mem_kib)},
        {"gpus", count_json(run->gpus)},
        {"tres", json_text(run->tres)},
        {"cpu_used_seconds", count_json(run->cpu_used_s)},
        {"mem_peak_gib", gib_json(run->mem_peak_kib)},
        {"energy_joules", count_json(run->energy_j)},
        {"hold", column_json(rows, row, "hold")},
        {"hold_reason", column_json(rows, row, "hold_reason")},
        {"charges", charges_json(stored)},
    };
    return object_of(members, G_N_ELEMENTS(members));
}

/* A spreadsheet gets one line for each charge, so that it can add them up. */
static void add_lines(Page *page, json_t *items, json_t *run) {
    g_autoptr(json_t) charges = json_incref(json_object_get(run, "charges"));
    json_object_del(run, "charges");
    if (json_array_size(charges) == 0)
        json_array_append_new(charges, json_pack("{sn sn sn}", "resource", "amount", "refunded"));
    for (size_t i = 0; i < json_array_size(charges); i++) {
        json_t *line = i + 1 < json_array_size(charges) ? json_copy(run) : json_incref(run);
        json_object_update(line, json_array_get(charges, i));
        page_add(page, items, line);
    }
}

/* The query's account and user, or 0 for any. */
typedef struct {
    int32_t account, user;
} IdFilter;

/* Given only a name, the planner takes the busiest account for an average one, and sorts all its runs. */
static bool find_filter_ids(Request *request, IdFilter *ids, GError **error) {
    *ids = (IdFilter){0};
    if (!field_text(request->query, "account") && !field_text(request->query, "user"))
        return true;
    g_autoptr(DbRows) row = db_query(request->db, error, sql_find_payer_and_user, DB_ACCOUNT_FILTER(request),
                                     DB_FIELD(request->query, "user"));
    if (row)
        *ids = (IdFilter){db_id(row, 0, 0), db_id(row, 0, 1)};
    return row;
}

static DbRows *find_runs(Request *request, const Page *page, const RunKey *key, IdFilter ids, Day from,
                         GError **error) {
    const json_t *query = request->query;
    const char *job_text = field_text(query, "job");
    JobId job = key ? key->job : job_text ? job_id_parse(job_text) : 0;
    if (job_text && !job)
        return fail_null(error, ERROR_INVALID, "bad_field",
                         "job must be an id such as 12, 5_1, 13+1 or 301[2]");
    const char *state = field_text(query, "state");
    g_autofree char *capitals = state ? g_ascii_strup(state, -1) : NULL;
    g_autofree char *key_text =
        key ? g_strdup_printf("{%d,%" PRId64 ",%" PRId64 "}", key->cluster, key->job, key->time) : NULL;
    return db_query(request->db, error, sql_list_runs, DB_SCOPE(request), DB_PAGE(page), DB_ID(job),
                    DB_TEXT(key_text), DB_ID(ids.account), DB_ID(ids.user), DB_FIELD(query, "cluster"),
                    DB_FIELD(query, "partition"), DB_TEXT(capitals), DB_DAY(from), DB_FIELD(query, "to"),
                    DB_FIELD(query, "held"), DB_FIELD(query, "search"), DB_FIELD(query, "resource"));
}

static bool has_filter_without_index(const json_t *query) {
    static const char *const filters[] = {"search", "state", "partition", "resource", "cluster"};
    for (size_t i = 0; i < G_N_ELEMENTS(filters); i++)
        if (field_text(query, filters[i]))
            return true;
    return false;
}

/* Such a filter may match next to nothing, so its page stops at a day, full or not. DAY_NONE for no need. */
static bool find_horizon(Request *request, const Page *page, IdFilter ids, Day *horizon, GError **error) {
    const json_t *query = request->query;
    *horizon = DAY_NONE;
    if (!has_filter_without_index(query) || field_text(query, "job") || field_bool(query, "held"))
        return true;
    g_autoptr(DbRows) rows =
        db_query(request->db, error, sql_search_horizon, DB_SCOPE(request), DB_INT(RUNS_SEARCHED_PER_PAGE),
                 DB_TEXT(page->after), DB_FIELD(query, "to"), DB_FIELD(query, "from"), DB_ID(ids.account),
                 DB_ID(ids.user));
    if (rows && db_count(rows) > 0)
        *horizon = db_day(rows, 0, 0);
    return rows;
}

static DbRows *find_page(Request *request, Page *page, GError **error) {
    Day horizon;
    IdFilter ids;
    if (!find_filter_ids(request, &ids, error) || !find_horizon(request, page, ids, &horizon, error))
        return NULL;
    Day from = horizon == DAY_NONE ? field_day(request->query, "from") : horizon;
    DbRows *rows = find_runs(request, page, NULL, ids, from, error);
    /* A key after every run of the day before, in the form of list_runs's own. */
    if (rows && horizon != DAY_NONE && db_count(rows) <= page->limit)
        page->next = g_strdup_printf("{%d,%" PRId64 ",0,0,0}", horizon - 1, INT64_MAX);
    return rows;
}

static json_t *list_runs(Request *request, Page *page, GError **error) {
    g_autoptr(DbRows) rows = find_page(request, page, error);
    g_autoptr(Names) names = names_new();
    /* The cluster matters only to a name without its realm, which is not shown. */
    g_autoptr(GArray) runs = rows ? runs_read(request->db, names, &(Cluster){0}, rows, error) : NULL;
    if (!runs)
        return NULL;
    json_t *items = json_array();
    if (page->is_csv && runs->len == 0) {
        g_autoptr(json_t) blank = run_json(&(StoredRun){0}, rows, 0);
        g_autoptr(json_t) lines = json_array();
        add_lines(&(Page){0}, lines, blank);
        page->example = json_incref(json_array_get(lines, 0));
    }
    for (int row = 0, count = page_take(page, rows); row < count; row++) {
        g_autoptr(json_t) run = run_json(&g_array_index(runs, StoredRun, row), rows, row);
        if (page->is_csv)
            add_lines(page, items, run);
        else
            json_array_append(items, run);
    }
    return items;
}

static json_t *explain(const Request *request, const StoredRun *stored, const Names *names, GError **error) {
    g_autoptr(Tariff) tariff = ingest_load_tariff(request->db, stored->tariff, error);
    if (!tariff)
        return NULL;
    g_autoptr(Pricer) pricer = pricer_new(tariff, request->service->zone);
    return stored_run_explain(stored, names, pricer);
}

static void hide_account(json_t *explanation) {
    json_object_set_new(explanation, "account", json_null());
    size_t i;
    json_t *charge;
    json_array_foreach (json_object_get(explanation, "charges"), i, charge)
        if (json_object_get(json_object_get(charge, "values"), "account"))
            json_object_update_new(charge, json_pack("{s{} s{} sO}", "values", "steps", "arithmetic",
                                                     json_object_get(charge, "amount")));
}

/* A run that was moved here must not name the account that it came from to those who may not see that.
 * `version` is the run, or one side of a step of its history. */
static void hide_first_payer(Request *request, const Cluster *cluster, const json_t *version) {
    json_t *explanation = json_object_get(version, "explanation");
    const char *billed = json_get_text(explanation, "account"), *payer = json_get_text(version, "account");
    if (!billed || caller_sees_everything(&request->caller))
        return;
    g_autofree char *name = name_in_realm(billed, cluster->realm);
    if ((!payer || g_ascii_strcasecmp(name, payer) != 0) &&
        !request_find_account(request, name, false, &(Account){0}, NULL))
        hide_account(explanation);
}

static json_t *get_run(Request *request, GError **error) {
    RunKey key;
    if (!run_id_parse(request_path(request, "id"), &key, error))
        return NULL;
    g_autoptr(DbRows) rows = find_runs(request, &(Page){0}, &key, (IdFilter){0}, DAY_NONE, error);
    if (rows && db_count(rows) == 0)
        return not_found(error, "run");
    g_autoptr(Cluster) cluster = rows ? cluster_get(request->db, key.cluster, error) : NULL;
    g_autoptr(Names) names = names_new();
    g_autoptr(GArray) runs = cluster && names_refresh(names, request->db, error)
                                 ? runs_read(request->db, names, cluster, rows, error)
                                 : NULL;
    g_autoptr(json_t) history = runs ? run_history(request->db, key, request->caller.scope, error) : NULL;
    json_t *explanation = history ? explain(request, (const StoredRun *)runs->data, names, error) : NULL;
    if (!explanation)
        return NULL;
    json_t *run = run_json((const StoredRun *)runs->data, rows, 0);
    const char *hold = json_get_text(run, "hold");
    json_object_set_new(run, "remedy", json_text(hold ? hold_remedy(hold) : NULL));
    json_object_set_new(run, "explanation", explanation);
    json_object_set(run, "history", history);
    hide_first_payer(request, cluster, run);
    size_t i;
    json_t *step;
    json_array_foreach (history, i, step) {
        hide_first_payer(request, cluster, json_object_get(step, "before"));
        hide_first_payer(request, cluster, json_object_get(step, "after"));
    }
    return run;
}

static const Field filters[] = {
    {"account", FIELD_NAME},  {"user", FIELD_NAME},  {"cluster", FIELD_NAME}, {"partition", FIELD_NAME},
    {"resource", FIELD_NAME}, {"state", FIELD_NAME}, {"job", FIELD_NAME},     {"from", FIELD_DAY},
    {"to", FIELD_DAY},        {"held", FIELD_BOOL},  {"search", FIELD_TEXT},  {0},
};

const Route run_routes[] = {
    {"GET", "/v1/runs", FOR_VIEWERS, .list = list_runs, .query = filters},
    {"GET", "/v1/runs/{id}", FOR_VIEWERS, get_run},
    {0},
};
