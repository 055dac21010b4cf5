/* Clusters, and how far each has been charged. */
#include "api/routes/handler.h"
#include "api/routes/quote_choices.h"
#include "sql/api/clusters.sql.h"

static DbRows *find_clusters(Request *request, const Page *page, const char *name, GError **error) {
    return db_query(request->db, error, sql_list_clusters,
                    DB_BOOL(caller_sees_everything(&request->caller) || request->caller.cluster),
                    DB_PAGE(page), DB_TEXT(name));
}

static const char *health_of(Request *request, const json_t *cluster) {
    if (json_array_size(json_object_get(cluster, "problems")) > 0)
        return "failing";
    const ClusterStatuses *clusters = request->clusters;
    for (size_t i = 0; i < clusters->count; i++) {
        const ClusterStatus *status = &clusters->each[i];
        if (!g_str_equal(status->name, json_get_text(cluster, "cluster")))
            continue;
        if (status->is_polled ? status->is_finished : status->until < request->today)
            return "retired";
        if (!status->is_polled)
            return "takes_uploads";
        return !status->complete_through                       ? "backfilling"
               : cluster_status_is_stale(status, request->now) ? "behind"
                                                               : "up_to_date";
    }
    return "retired"; /* the settings no longer name it */
}

static void add_health(Request *request, json_t *cluster) {
    json_object_set_new(cluster, "health", json_string(health_of(request, cluster)));
}

static json_t *get_cluster(Request *request, GError **error) {
    const char *name = request_path(request, "cluster");
    g_autoptr(json_t) cluster =
        row_or_not_found(find_clusters(request, &(Page){0}, name, error), error, "cluster");
    g_autoptr(json_t) choices = cluster ? quote_choices(request, name, error) : NULL;
    if (!choices)
        return NULL;
    add_health(request, cluster);
    json_object_update(cluster, choices);
    return g_steal_pointer(&cluster);
}

static json_t *list_clusters(Request *request, Page *page, GError **error) {
    json_t *clusters = page_of_rows(page, find_clusters(request, page, request->caller.cluster, error));
    for (size_t i = 0; i < json_array_size(clusters); i++)
        add_health(request, json_array_get(clusters, i));
    page_add_columns(page, NULL, COLUMNS("health"));
    return clusters;
}

const Route cluster_routes[] = {
    {"GET", "/v1/clusters", FOR_VIEWERS | FOR_INGEST, .flags = ROUTE_FRESHNESS, .list = list_clusters},
    {"GET", "/v1/clusters/{cluster}", FOR_VIEWERS | FOR_INGEST, get_cluster, ROUTE_FRESHNESS},
    {0},
};
