/* The status of provisioning. daemon/provision does the work. */
#include "api/routes/handler.h"
#include "lib/ledger/clusters.h"
#include "sql/api/provisioning.sql.h"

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
