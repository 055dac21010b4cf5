/* The status of enforcement, and an admin's release and confirmation. daemon/enforce does the work. */
#include "api/routes/tasks.h"
#include "lib/ledger/clusters.h"
#include "sql/api/enforcement.sql.h"

static json_t *list_clusters(Request *request, Page *page, GError **error) {
    int32_t cluster;
    if (!cluster_find_id(request->db, field_text(request->query, "cluster"), &cluster, error))
        return NULL;
    return page_of_rows(page,
                        db_query(request->db, error, sql_list_enforcement, DB_PAGE(page), DB_ID(cluster)));
}

static json_t *list_steps(Request *request, Page *page, GError **error) {
    int32_t cluster;
    if (!cluster_find_id(request->db, field_text(request->query, "cluster"), &cluster, error))
        return NULL;
    return page_of_rows(page, db_query(request->db, error, sql_list_steps, DB_PAGE(page), DB_ID(cluster),
                                       DB_ACCOUNT_FILTER(request)));
}

static json_t *release(Request *request, GError **error) {
    g_autoptr(Cluster) cluster = cluster_find(request->db, request_path(request, "cluster"), error);
    g_autoptr(DbRows) rows =
        cluster ? db_query(request->db, error, sql_pause_enforcement, DB_INT(cluster->id)) : NULL;
    if (!rows)
        return NULL;
    if (db_count(rows) == 0 || !db_bool(rows, 0, 0))
        return fail_null(error, ERROR_CONFLICT, "not_enforced",
                         "enforcement is off on %s, and allot has set nothing there", cluster->name);
    if (!db_bool(rows, 0, 1))
        return fail_null(
            error, ERROR_CONFLICT, "not_enforced",
            "%s is not in the settings, so allotd cannot reach it. Add its section again, and restart allotd",
            cluster->name);
    act_journal(request, "release_all", json_pack("{ss}", "cluster", cluster->name));
    return task_start(request, cluster->id, "release", NULL, error);
}

static json_t *confirm(Request *request, GError **error) {
    g_autoptr(Cluster) cluster = cluster_find(request->db, request_path(request, "cluster"), error);
    g_autoptr(DbRows) rows = cluster ? db_query(request->db, error, sql_confirm_enforcement,
                                                DB_INT(cluster->id), DB_TEXT(cluster->name))
                                     : NULL;
    if (!rows)
        return NULL;
    if (db_count(rows) == 0)
        return fail_null(error, ERROR_CONFLICT, "not_enforced", "%s does not have enforce = on",
                         cluster->name);
    act_journal(request, "confirm_stops", db_row_json(rows, 0));
    return db_row_json(rows, 0);
}

static const Field cluster_filter[] = {{"cluster", FIELD_NAME}, {0}};
static const Field step_filters[] = {{"cluster", FIELD_NAME}, {"account", FIELD_NAME}, {0}};
static const Field reason[] = {OPTIONAL_REASON, {0}};

const Route enforcement_routes[] = {
    {"GET", "/v1/enforcement", FOR_STAFF, .list = list_clusters, .query = cluster_filter},
    {"GET", "/v1/enforcement/steps", FOR_STAFF, .list = list_steps, .query = step_filters},
    {"POST", "/v1/clusters/{cluster}/enforcement/release", FOR_ADMIN, release, .body = reason, .status = 202},
    {"POST", "/v1/clusters/{cluster}/enforcement/confirm", FOR_ADMIN, confirm, .body = reason},
    {0},
};
