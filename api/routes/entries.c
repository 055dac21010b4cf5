/* Reading the journal. */
#include "api/routes/entries.h"

#include "lib/base/run.h"
#include "sql/api/entries.sql.h"

enum {
    LISTED_JOBS_MAX = 3
};

json_t *entry_jobs(Request *request, int64_t entry, int most, GError **error) {
    g_autoptr(DbRows) rows =
        db_query(request->db, error, sql_runs_of_entry, DB_SCOPE(request), DB_INT(entry), DB_INT(most));
    if (!rows)
        return NULL;
    json_t *jobs = json_array();
    for (int row = 0; row < db_count(rows); row++) {
        json_t *job = db_row_json(rows, row);
        bool is_pbs = db_int(rows, row, "_flags") & RUN_PBS;
        json_object_set_new(job, "job", json_string(job_id_text(db_int(rows, row, "_job"), is_pbs).s));
        json_array_append_new(jobs, job);
    }
    return jobs;
}

static DbRows *find_entries(Request *request, const Page *page, DbParam id, GError **error) {
    const json_t *query = request->query;
    return db_query(request->db, error, sql_list_entries, DB_SCOPE(request), DB_PAGE(page), id,
                    DB_ACCOUNT_FILTER(request), DB_FIELD(query, "resource"), DB_FIELD(query, "kind"),
                    DB_FIELD(query, "from"), DB_FIELD(query, "to"));
}

static json_t *entry_json(Request *request, const DbRows *rows, int row, int jobs_max, GError **error) {
    int64_t correction = db_int(rows, row, "_correction");
    json_t *jobs = correction ? entry_jobs(request, correction, jobs_max, error) : json_array();
    if (!jobs)
        return NULL;
    json_t *entry = db_row_json(rows, row);
    bool is_undoable =
        entry_kind_is_undoable(json_get_text(entry, "kind")) && !json_get_integer(entry, "undone_by");
    json_object_update_new(entry, json_pack("{so sb}", "jobs", jobs, "undoable", is_undoable));
    return entry;
}

static json_t *get_entry(Request *request, GError **error) {
    g_autoptr(DbRows) rows = find_entries(request, &(Page){0}, DB_INT(request_id(request)), error);
    if (rows && db_count(rows) == 0)
        return not_found(error, "entry");
    return rows ? entry_json(request, rows, 0, ENTRY_JOBS_MAX, error) : NULL;
}

static json_t *list_entries(Request *request, Page *page, GError **error) {
    g_autoptr(DbRows) rows = find_entries(request, page, DB_NULL, error);
    if (!rows)
        return NULL;
    page_add_columns(page, rows, COLUMNS("jobs", "undoable"));
    g_autoptr(json_t) items = json_array();
    for (int row = 0, count = page_take(page, rows); row < count; row++) {
        json_t *entry = entry_json(request, rows, row, LISTED_JOBS_MAX, error);
        if (!entry)
            return NULL;
        json_array_append_new(items, entry);
    }
    return g_steal_pointer(&items);
}

static const Field filters[] = {
    {"account", FIELD_NAME}, {"resource", FIELD_NAME}, {"kind", FIELD_NAME},
    {"from", FIELD_DAY},     {"to", FIELD_DAY},        {0},
};

const Route entry_routes[] = {
    {"GET", "/v1/entries", FOR_VIEWERS, .list = list_entries, .query = filters},
    {"GET", "/v1/entries/{id}", FOR_VIEWERS, get_entry},
    {0},
};
