#include "api/frame/freshness.h"

#include "sql/api/pools.sql.h"

void freshness_queue(Request *request) {
    request->clusters = NULL;
    g_clear_pointer(&request->freshness, db_rows_free);
    db_queue(request->db, sql_cluster_freshness);
    db_keep_rows(request->db, &request->freshness);
}

static ClusterStatus status_of_row(const Request *request, int row) {
    const DbRows *rows = request->freshness;
    ClusterStatus cluster = {.id = db_id(rows, row, "id"),
                             .name = db_text(rows, row, "name"),
                             .realm = db_text(rows, row, "realm"),
                             .until = db_day(rows, row, "until"),
                             .is_polled = db_bool(rows, row, "is_polled"),
                             .complete_through = db_int(rows, row, "complete_through"),
                             .steps_stamp = db_text(rows, row, "steps_changed_at"),
                             .resources = db_text(rows, row, "resources"),
                             .policy_text = db_text(rows, row, "policy")};
    int64_t through = cluster.complete_through;
    cluster.is_finished = db_bool(rows, row, "is_finished");
    cluster.is_stale = cluster.is_polled && !cluster.is_finished && through > 0 &&
                       request->now - through >= db_int(rows, row, "stall_seconds");
    return cluster;
}

static void clear_status(void *cluster) {
    policy_book_free(((ClusterStatus *)cluster)->policy);
}

GArray *freshness_clusters(Request *request) {
    if (request->clusters)
        return request->clusters;
    request->clusters =
        request_keep(request, g_array_new(FALSE, FALSE, sizeof(ClusterStatus)), g_array_unref);
    g_array_set_clear_func(request->clusters, clear_status);
    for (int row = 0; row < db_count(request->freshness); row++) {
        ClusterStatus cluster = status_of_row(request, row);
        g_array_append_val(request->clusters, cluster);
    }
    return request->clusters;
}

bool cluster_status_charges(const ClusterStatus *cluster, int32_t resource) {
    Amount id;
    for (const char *at = cluster->resources; db_list_next(&at, &id);)
        if (id == resource)
            return true;
    return false;
}

const PolicyBook *cluster_status_policy(ClusterStatus *cluster) {
    if (!cluster->policy) {
        g_autoptr(json_t) rules = json_loads(cluster->policy_text, 0, NULL);
        cluster->policy = policy_book_new(rules);
    }
    return cluster->policy;
}

Freshness freshness_of(Request *request, int32_t resource) {
    const GArray *clusters = freshness_clusters(request);
    int64_t earliest = INT64_MAX, last_finished = 0;
    bool is_stale = false;
    for (guint i = 0; i < clusters->len; i++) {
        const ClusterStatus *cluster = &g_array_index(clusters, ClusterStatus, i);
        if (!cluster->is_polled || !cluster_status_charges(cluster, resource))
            continue;
        is_stale |= cluster->is_stale;
        if (cluster->is_finished)
            last_finished = MAX(last_finished, cluster->complete_through);
        else
            earliest = MIN(earliest, cluster->complete_through);
    }
    return (Freshness){earliest == INT64_MAX ? last_finished : earliest, earliest == 0, is_stale};
}
