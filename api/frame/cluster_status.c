#include "api/frame/cluster_status.h"

#include "sql/api/pools.sql.h"

#include <pthread.h>

struct StatusCache {
    pthread_mutex_t lock;
    ClusterStatuses *last;
};

static ClusterStatus status_of_row(const DbRows *rows, int row) {
    g_autoptr(json_t) rules = db_json(rows, row, "policy");
    return (ClusterStatus){.id = db_id(rows, row, "id"),
                           .name = db_text(rows, row, "name"),
                           .realm = db_text(rows, row, "realm"),
                           .until = db_day(rows, row, "until"),
                           .is_polled = db_bool(rows, row, "is_polled"),
                           .complete_through = db_int(rows, row, "complete_through"),
                           .steps_stamp = db_text(rows, row, "steps_changed_at"),
                           .resources = db_text(rows, row, "resources"),
                           .is_finished = db_bool(rows, row, "is_finished"),
                           .stall_seconds = db_int(rows, row, "stall_seconds"),
                           .policy = policy_book_new(rules)};
}

static void clear_statuses(void *pointer) {
    ClusterStatuses *clusters = pointer;
    for (size_t i = 0; i < clusters->count; i++)
        policy_book_free(clusters->each[i].policy);
    g_free(clusters->each);
    db_rows_free(clusters->rows);
    g_free(clusters->stamp);
}

void cluster_statuses_unref(ClusterStatuses *clusters) {
    if (clusters)
        g_atomic_rc_box_release_full(clusters, clear_statuses);
}

StatusCache *status_cache_new(void) {
    return g_memdup2(&(StatusCache){PTHREAD_MUTEX_INITIALIZER}, sizeof(StatusCache));
}

void status_cache_free(StatusCache *cache) {
    cluster_statuses_unref(cache->last);
    g_free(cache);
}

ClusterStatuses *cluster_statuses_cached(StatusCache *cache, const char *stamp) {
    pthread_mutex_lock(&cache->lock);
    bool is_current = cache->last && g_str_equal(cache->last->stamp, stamp);
    ClusterStatuses *clusters = is_current ? g_atomic_rc_box_acquire(cache->last) : NULL;
    pthread_mutex_unlock(&cache->lock);
    return clusters;
}

ClusterStatuses *cluster_statuses_load(StatusCache *cache, Db *db, const char *stamp, GError **error) {
    DbRows *rows = db_query(db, error, sql_cluster_freshness);
    if (!rows)
        return NULL;
    size_t count = (size_t)db_count(rows);
    ClusterStatuses *clusters = g_atomic_rc_box_new(ClusterStatuses);
    *clusters = (ClusterStatuses){g_strdup(stamp), rows, count, g_new(ClusterStatus, count)};
    for (int row = 0; row < db_count(rows); row++)
        clusters->each[row] = status_of_row(rows, row);
    pthread_mutex_lock(&cache->lock);
    cluster_statuses_unref(cache->last);
    cache->last = g_atomic_rc_box_acquire(clusters);
    pthread_mutex_unlock(&cache->lock);
    return clusters;
}

bool cluster_status_charges(const ClusterStatus *cluster, int32_t resource) {
    Amount id;
    for (const char *at = cluster->resources; db_list_next(&at, &id);)
        if (id == resource)
            return true;
    return false;
}

bool cluster_status_is_stale(const ClusterStatus *cluster, int64_t now) {
    return cluster->is_polled && !cluster->is_finished && cluster->complete_through > 0 &&
           now - cluster->complete_through >= cluster->stall_seconds;
}

Freshness freshness_of(const ClusterStatuses *clusters, int32_t resource, int64_t now) {
    int64_t earliest = INT64_MAX, last_finished = 0;
    bool is_stale = false;
    for (size_t i = 0; i < clusters->count; i++) {
        const ClusterStatus *cluster = &clusters->each[i];
        if (!cluster->is_polled || !cluster_status_charges(cluster, resource))
            continue;
        is_stale |= cluster_status_is_stale(cluster, now);
        if (cluster->is_finished)
            last_finished = MAX(last_finished, cluster->complete_through);
        else
            earliest = MIN(earliest, cluster->complete_through);
    }
    return (Freshness){earliest == INT64_MAX ? last_finished : earliest, earliest == 0, is_stale};
}
