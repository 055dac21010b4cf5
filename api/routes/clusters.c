/* Clusters, and how far each has been charged. */
#include "api/routes/handler.h"
#include "api/routes/quote_choices.h"
#include "sql/api/clusters.sql.h"

static DbRows *find_clusters(Request *request, const Page *page, const char *name, GError **error) {
    return db_query(request->db, error, sql_list_clusters,
                    DB_BOOL(caller_sees_everything(&request->caller) || request->caller.cluster),
                    DB_PAGE(page), DB_TEXT(name));
}

static json_t *get_cluster(Request *request, GError **error) {
    const char *name = request_path(request, "cluster");
    g_autoptr(json_t) cluster =
        row_or_not_found(find_clusters(request, &(Page){0}, name, error), error, "cluster");
    g_autoptr(json_t) choices = cluster ? quote_choices(request, name, error) : NULL;
    if (!choices)
        return NULL;
    json_object_update(cluster, choices);
    return g_steal_pointer(&cluster);
}

static json_t *list_clusters(Request *request, Page *page, GError **error) {
    return page_of_rows(page, find_clusters(request, page, request->caller.cluster, error));
}

const Route cluster_routes[] = {
    {"GET", "/v1/clusters", FOR_VIEWERS | FOR_INGEST, .list = list_clusters},
    {"GET", "/v1/clusters/{cluster}", FOR_VIEWERS | FOR_INGEST, get_cluster},
    {0},
};
