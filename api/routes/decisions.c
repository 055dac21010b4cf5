/* The runs that wait for an admin, and the admin's decisions. */
#include "api/routes/entries.h"
#include "lib/corrections/decide.h"
#include "sql/api/decisions.sql.h"

static const char changed_remedy[] = "Compare the two with `allot changed`. Accept the new facts to charge "
                                     "by them, or dismiss them to keep the charge.";

static json_t *list_held(Request *request, Page *page, GError **error) {
    g_autoptr(DbRows) rows =
        db_query(request->db, error, sql_held_groups, DB_FIELD(request->query, "cluster"), DB_PAGE(page));
    page_add_columns(page, rows, COLUMNS("remedy", "example_job"));
    json_t *items = rows ? json_array() : NULL;
    for (int row = 0, count = rows ? page_take(page, rows) : 0; row < count; row++) {
        const char *hold = db_text(rows, row, "hold");
        json_t *item = db_row_json(rows, row);
        json_object_set_new(
            item, "remedy",
            json_string(g_str_equal(hold, HOLD_CHANGED) ? changed_remedy : hold_remedy(hold)));
        json_object_set_new(
            item, "example_job",
            json_string(job_id_text(db_int(rows, row, "_job"), db_bool(rows, row, "_is_pbs")).s));
        json_array_append_new(items, item);
    }
    return items;
}

static json_t *side_json(const GArray *runs, const DbRows *rows, int row) {
    const StoredRun *stored = &g_array_index(runs, StoredRun, row);
    return json_pack("{so so sb}", "account", db_json(rows, row, "account_name"), "charges",
                     stored_run_charges_json(stored), "held", stored->marks & MARK_HELD);
}

static json_t *list_changed(Request *request, Page *page, GError **error) {
    g_autoptr(DbRows) rows =
        db_query(request->db, error, sql_changed_page, DB_FIELD(request->query, "cluster"), DB_PAGE(page));
    g_autoptr(Names) names = names_new();
    g_autoptr(GArray) runs = rows ? runs_read(request->db, names, &(Cluster){0}, rows, error) : NULL;
    if (!runs)
        return NULL;
    int count = MIN(db_count(rows), 2 * page->limit);
    if (count < db_count(rows))
        page->next = g_strdup(db_text(rows, count - 1, "_key"));
    page_add_columns(page, NULL, COLUMNS("id", "cluster", "job", "end", "stored", "incoming"));
    json_t *items = json_array();
    for (int row = 0; row < count; row += 2) {
        const StoredRun *stored = &g_array_index(runs, StoredRun, row);
        json_array_append_new(
            items, json_pack("{so so ss so so so}", "id", run_id_json(stored->key), "cluster",
                             db_json(rows, row, "cluster_name"), "job", run_label(&stored->run).s, "end",
                             json_instant(stored->run.end), "stored", side_json(runs, rows, row), "incoming",
                             side_json(runs, rows, row + 1)));
    }
    return items;
}

static Cluster *read_subject(Request *request, Decision *decision, RunKey *key, GError **error) {
    const char *run = field_text(request->body, "run");
    const char *cluster = field_text(request->body, "cluster");
    decision->hold = field_text(request->body, "hold");
    if (run ? cluster || decision->hold : !cluster || !decision->hold)
        return fail_null(error, ERROR_INVALID, "missing_field", "give either run, or both cluster and hold");
    if (!run)
        return cluster_find(request->db, cluster, error);
    decision->run = key;
    return run_id_parse(run, key, error) ? cluster_get(request->db, key->cluster, error) : NULL;
}

static json_t *decide(Request *request, GError **error) {
    const char *action = field_text(request->body, "action");
    Decision decision = {.accepts = g_str_equal(action, "accept"), .watch = {write_lock_accounts, request}};
    RunKey key;
    g_autoptr(Cluster) cluster = read_subject(request, &decision, &key, error);
    if (!cluster)
        return NULL;
    g_autoptr(json_t) detail = json_pack("{ss ss* ss*}", "cluster", cluster->name, "run",
                                         field_text(request->body, "run"), "hold", decision.hold);
    Entry entry = act_entry(request, action, detail);
    decision.entry = journal_add(request->db, &entry, error);
    g_autoptr(Ingest) ingest = decision.entry ? ingest_new(request->db, cluster->id, NULL, error) : NULL;
    if (!ingest || !ingest_decide(ingest, &decision, error))
        return NULL;
    json_t *jobs = entry_jobs(request, decision.entry, ENTRY_JOBS_MAX, error);
    if (!jobs)
        return NULL;
    return json_pack("{sI sI so}", "entry", (json_int_t)decision.entry, "runs", (json_int_t)decision.decided,
                     "jobs", jobs);
}

const Route decision_routes[] = {
    {"GET", "/v1/held", FOR_STAFF, .list = list_held, .query = FIELDS({"cluster", FIELD_NAME})},
    {"GET", "/v1/changed", FOR_STAFF, .list = list_changed, .query = FIELDS({"cluster", FIELD_NAME})},
    {"POST", "/v1/decisions", FOR_ADMIN, decide, ROUTE_BULK,
     .body = FIELDS({"action", FIELD_CHOICE, FIELD_REQUIRED, CHOICES("accept", "dismiss")},
                    {"run", FIELD_NAME}, {"cluster", FIELD_NAME}, {"hold", FIELD_NAME}, REASON_FIELD),
     .status = 201},
    {0},
};
