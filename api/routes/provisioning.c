/* The status of provisioning. daemon/provision does the work. */
#include "api/routes/provisioning.h"

#include "lib/base/slurm_name.h"
#include "lib/ledger/clusters.h"
#include "sql/api/provisioning.sql.h"

bool notice_bad_slurm_name(json_t *notices, Request *request, GError **error) {
    g_autoptr(DbRows) rows = db_query(request->db, error, sql_names_in_slurm, DB_TEXT(request->account.name));
    for (int row = 0; rows && row < db_count(rows); row++) {
        const char *problem = slurm_name_problem(db_text(rows, row, "name"), true);
        if (problem)
            notice_add(notices, "bad_slurm_name", "%s will not get this account: %s",
                       db_text(rows, row, "cluster"), problem);
    }
    return rows;
}

bool notice_removed_associations(json_t *notices, Request *request, GError **error) {
    g_autoptr(DbRows) rows = db_query(request->db, error, sql_associations_made, DB_INT(request->account.id));
    for (int row = 0; rows && row < db_count(rows); row++)
        notice_add(notices, "removes_associations",
                   "the associations that allot made for %s on %s (%s) are deleted with their limits, once "
                   "their jobs have ended",
                   request->account.name, db_text(rows, row, "cluster"), db_text(rows, row, "count"));
    return rows;
}

static json_t *list_clusters(Request *request, Page *page, GError **error) {
    int32_t cluster;
    if (!cluster_find_id(request->db, field_text(request->query, "cluster"), &cluster, error))
        return NULL;
    return page_of_rows(page,
                        db_query(request->db, error, sql_list_provisioning, DB_PAGE(page), DB_ID(cluster)));
}

static json_t *list_steps(Request *request, Page *page, GError **error) {
    int32_t cluster;
    if (!cluster_find_id(request->db, field_text(request->query, "cluster"), &cluster, error))
        return NULL;
    return page_of_rows(page, db_query(request->db, error, sql_list_provisioning_steps, DB_PAGE(page),
                                       DB_ID(cluster), DB_ACCOUNT_FILTER(request)));
}

const Route provisioning_routes[] = {
    {"GET", "/v1/provisioning", FOR_STAFF, .list = list_clusters, .query = FIELDS({"cluster", FIELD_NAME})},
    {"GET", "/v1/provisioning/steps", FOR_STAFF, .list = list_steps,
     .query = FIELDS({"cluster", FIELD_NAME}, {"account", FIELD_NAME})},
    {0},
};
