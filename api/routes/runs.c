#include "api/routes/handler.h"

#include "api/routes/job_search.h"
#include "lib/base/text.h"
#include "lib/corrections/history.h"
#include "lib/efficiency/estimator.h"
#include "lib/ingest/ingest.h"
#include "sql/api/runs.sql.h"

#include <inttypes.h>
#include <string.h>

enum {
    RUNS_READ_PER_PAGE = 50000,
    RECENT_RUNS_PER_ITEM = 20,
    RECENT_RUNS_MIN = 5000,
    RUN_FACTS = 25,
    CHARGE_FACTS = 3,
};

static json_t *count_json(int64_t count) {
    return count < 0 ? json_null() : json_integer(count);
}

static json_t *gib_json(int64_t kib) {
    return kib < 0 ? json_null() : json_amount(amount_scale((Amount)kib * AMOUNT_ONE, 1, 1 << 20));
}

static json_t *column_json(const DbRows *rows, int row, const char *name) {
    return row < db_count(rows) ? db_json(rows, row, db_column(rows, name)) : json_null();
}

static void describe_run(const StoredRun *stored, const DbRows *rows, int row, JsonMember *facts) {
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
    };
    G_STATIC_ASSERT(G_N_ELEMENTS(members) == RUN_FACTS);
    memcpy(facts, members, sizeof members);
}

/* All are null where the run has no such charge. */
static void describe_charge(const StoredRun *stored, int index, JsonMember *facts) {
    const Charge *charge = index < stored->charge_count ? &stored->charges[index] : NULL;
    Amount refunded = charge ? amount_scale(charge->amount, stored->refund_share, AMOUNT_ONE) : 0;
    facts[0] = (JsonMember){"resource", json_text(charge ? charge->resource : NULL)};
    facts[1] = (JsonMember){"amount", charge ? json_amount(charge->amount) : json_null()};
    facts[2] = (JsonMember){"refunded", charge ? json_amount(refunded) : json_null()};
}

static json_t *run_json(const StoredRun *stored, const DbRows *rows, int row) {
    JsonMember facts[RUN_FACTS + 1];
    json_t *charges = json_array();
    for (int i = 0; i < stored->charge_count; i++) {
        describe_charge(stored, i, facts);
        json_array_append_new(charges, object_of(facts, CHARGE_FACTS));
    }
    describe_run(stored, rows, row, facts);
    facts[RUN_FACTS] = (JsonMember){"charges", charges};
    return object_of(facts, G_N_ELEMENTS(facts));
}

/* A line for each charge, so that a spreadsheet can add them up. */
static void export_run(Page *page, const StoredRun *stored, const DbRows *rows, int row) {
    JsonMember facts[RUN_FACTS + CHARGE_FACTS];
    for (int i = 0; i < MAX(stored->charge_count, 1); i++) {
        describe_run(stored, rows, row, facts);
        describe_charge(stored, i, facts + RUN_FACTS);
        page_export(page, facts, G_N_ELEMENTS(facts));
    }
}

static json_t *blank_line(const DbRows *rows) {
    JsonMember facts[RUN_FACTS + CHARGE_FACTS];
    describe_run(&(StoredRun){0}, rows, db_count(rows), facts);
    describe_charge(&(StoredRun){0}, 0, facts + RUN_FACTS);
    return object_of(facts, G_N_ELEMENTS(facts));
}

/* The query's filters, in the forms that MATCHING_RUNS takes. */
typedef struct {
    JobId job;
    int32_t account, user; /* 0 for any */
    const char *key, *state;
    Day from;
    NameSearch search;
    const char *source;
} RunQuery;

#define DB_RUN_QUERY(request, runs)                                                                          \
    DB_SCOPE(request), DB_NAME_SEARCH((runs)->search), DB_ID((runs)->job), DB_TEXT((runs)->key),             \
        DB_ID((runs)->account), DB_ID((runs)->user), DB_FIELD((request)->query, "cluster"),                  \
        DB_FIELD((request)->query, "partition"), DB_TEXT((runs)->state), DB_DAY((runs)->from),               \
        DB_FIELD((request)->query, "to"), DB_FIELD((request)->query, "held"),                                \
        DB_FIELD((request)->query, "resource"), DB_TEXT((runs)->source)

static bool read_query(Request *request, RunQuery *runs, GError **error) {
    const json_t *query = request->query;
    const char *state = field_text(query, "state");
    *runs = (RunQuery){.state = state ? request_keep(request, g_ascii_strup(state, -1), g_free) : NULL,
                       .from = field_day(query, "from"),
                       .search = job_search_name(request),
                       .source = "all"};
    if (!job_search_id(request, &runs->job, error))
        return false;
    bool is_filtered = field_text(query, "account") || field_text(query, "user");
    if (field_bool(query, "held"))
        runs->source = "held";
    else if (!runs->job && (is_filtered || !caller_sees_everything(&request->caller)))
        runs->source = "scope";
    if (!is_filtered)
        return true;
    /* The query is planned with the ids. */
    g_autoptr(DbRows) row = db_query(request->db, error, sql_find_payer_and_user, DB_ACCOUNT_FILTER(request),
                                     DB_FIELD(query, "user"));
    if (!row)
        return false;
    runs->account = db_id(row, 0, 0);
    runs->user = db_id(row, 0, 1);
    return true;
}

/* Names are indexed by account. One person's runs in all accounts are found sooner by the user. */
static void prefer_name_index(const Request *request, RunQuery *runs) {
    bool is_by_account = runs->account || (!runs->user && !request->caller.user);
    if (runs->search.part && is_by_account && !runs->job && !field_bool(request->query, "held"))
        runs->source = "names";
}

static DbRows *find_runs(Request *request, const RunQuery *runs, const Page *page, GError **error) {
    return db_query(request->db, error, sql_list_runs, DB_RUN_QUERY(request, runs), DB_PAGE(page));
}

/* Its place in the order of list_runs. */
static char *key_of(const StoredRun *stored) {
    return g_strdup_printf("{%d,%" PRId64 ",%" PRId64 ",%" PRId64 ",%d}", stored->last_day, stored->run.end,
                           stored->key.job, stored->key.time, stored->key.cluster);
}

static bool may_read_many_runs(const json_t *query) {
    static const char *const filters[] = {"search", "state", "partition", "resource", "cluster"};
    if (field_text(query, "job") || field_bool(query, "held"))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(filters); i++)
        if (field_text(query, filters[i]))
            return true;
    return false;
}

/* Such a filter may match next to nothing, so it first reads only back to a day, the horizon. If that does
 * not fill the page, a search goes on by name. Any other page is left short, and so is one of a CSV file. */
static DbRows *find_page(Request *request, Page *page, GError **error) {
    RunQuery runs;
    if (!read_query(request, &runs, error))
        return NULL;
    if (!may_read_many_runs(request->query))
        return find_runs(request, &runs, page, error);
    bool must_fill = runs.search.part && !page->is_csv;
    int most = must_fill ? MAX(page->limit * RECENT_RUNS_PER_ITEM, RECENT_RUNS_MIN) : RUNS_READ_PER_PAGE;
    g_autoptr(DbRows) horizon =
        db_query(request->db, error, sql_search_horizon, DB_SCOPE(request), DB_INT(most),
                 DB_TEXT(page->after), DB_FIELD(request->query, "to"), DB_DAY(runs.from), DB_ID(runs.account),
                 DB_ID(runs.user), DB_TEXT(runs.source));
    if (!horizon)
        return NULL;
    if (db_count(horizon) == 0)
        return find_runs(request, &runs, page, error);
    RunQuery recent = runs;
    recent.from = db_day(horizon, 0, 0);
    g_autoptr(DbRows) rows = find_runs(request, &recent, page, error);
    if (!rows || db_count(rows) > page->limit)
        return g_steal_pointer(&rows);
    if (must_fill) {
        prefer_name_index(request, &runs);
        return find_runs(request, &runs, page, error);
    }
    /* After every run of the day before. */
    page->next = key_of(&(StoredRun){.last_day = recent.from - 1, .run.end = INT64_MAX});
    return g_steal_pointer(&rows);
}

static json_t *list_runs(Request *request, Page *page, GError **error) {
    g_autoptr(DbRows) rows = find_page(request, page, error);
    g_autoptr(Names) names = names_new();
    /* The cluster matters only to a name without its realm, which is not shown. */
    g_autoptr(GArray) runs = rows ? runs_read(request->db, names, &(Cluster){0}, rows, error) : NULL;
    if (!runs)
        return NULL;
    json_t *items = json_array();
    if (page->is_csv)
        page->example = blank_line(rows);
    for (int row = 0; row < MIN(db_count(rows), page->limit); row++) {
        const StoredRun *stored = &g_array_index(runs, StoredRun, row);
        if (page->is_csv)
            export_run(page, stored, rows, row);
        else
            json_array_append_new(items, run_json(stored, rows, row));
    }
    if (db_count(rows) > page->limit)
        page->next = key_of(&g_array_index(runs, StoredRun, page->limit - 1));
    return items;
}

static json_t *total_runs(Request *request, GError **error) {
    RunQuery runs;
    if (!read_query(request, &runs, error))
        return NULL;
    prefer_name_index(request, &runs);
    g_autoptr(DbRows) rows = db_query(request->db, error, sql_total_runs, DB_RUN_QUERY(request, &runs));
    if (!rows)
        return NULL;
    json_t *charges = json_array();
    for (int row = 0; row < db_count(rows); row++)
        if (!db_is_null(rows, row, db_column(rows, "resource")))
            json_array_append_new(charges, db_row_json(rows, row));
    return json_pack("{so so so}", "runs", column_json(rows, 0, "_runs"), "held_runs",
                     column_json(rows, 0, "_held"), "charges", charges);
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
    g_autofree char *key_text =
        g_strdup_printf("{%d,%" PRId64 ",%" PRId64 "}", key.cluster, key.job, key.time);
    RunQuery one = {.key = key_text, .from = DAY_NONE, .source = "all"};
    g_autoptr(DbRows) rows = find_runs(request, &one, &(Page){0}, error);
    if (rows && db_count(rows) == 0)
        return not_found(error, "run");
    g_autoptr(Cluster) cluster = rows ? cluster_get(request->db, key.cluster, error) : NULL;
    g_autoptr(Names) names = names_new();
    g_autoptr(GArray) runs = cluster && names_refresh(names, request->db, error)
                                 ? runs_read(request->db, names, cluster, rows, error)
                                 : NULL;
    g_autoptr(json_t) history = runs ? run_history(request->db, key, request->caller.scope, error) : NULL;
    g_autoptr(Estimator) estimator = estimator_new(request->db, request->service->zone);
    g_autoptr(json_t) efficiency =
        history ? run_efficiency_json(estimator, (const StoredRun *)runs->data, error) : NULL;
    json_t *explanation = efficiency ? explain(request, (const StoredRun *)runs->data, names, error) : NULL;
    if (!explanation)
        return NULL;
    json_t *run = run_json((const StoredRun *)runs->data, rows, 0);
    const char *hold = json_get_text(run, "hold");
    const Run *facts = &((const StoredRun *)runs->data)->run;
    JobId whole_job = job_id_whole(facts->task_id ? facts->task_id : facts->job_id);
    json_object_set_new(run, "whole_job", json_string(job_id_text(whole_job, false).s));
    json_object_set_new(run, "remedy", json_text(hold ? hold_remedy(hold) : NULL));
    json_object_set_new(run, "explanation", explanation);
    json_object_set(run, "efficiency", efficiency);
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
    {"GET", "/v1/runs/total", FOR_VIEWERS, total_runs, .query = filters},
    {"GET", "/v1/runs/{id}", FOR_VIEWERS, get_run},
    {0},
};
