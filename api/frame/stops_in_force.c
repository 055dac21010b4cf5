#include "api/frame/stops_in_force.h"

#include "sql/api/pools.sql.h"

#include <pthread.h>
#include <string.h>

struct StopsInForce {
    pthread_mutex_t lock;
    GHashTable *by_cluster;
};

typedef struct {
    char *stamp;
    GArray *subjects; /* sorted */
} ClusterStops;

static void cluster_stops_free(void *pointer) {
    ClusterStops *stops = pointer;
    g_free(stops->stamp);
    g_array_unref(stops->subjects);
    g_free(stops);
}

StopsInForce *stops_in_force_new(void) {
    StopsInForce cache = {PTHREAD_MUTEX_INITIALIZER,
                          g_hash_table_new_full(NULL, NULL, NULL, cluster_stops_free)};
    return g_memdup2(&cache, sizeof cache);
}

void stops_in_force_free(StopsInForce *cache) {
    g_hash_table_unref(cache->by_cluster);
    g_free(cache);
}

static int compare_subjects(const void *left, const void *right) {
    return memcmp(left, right, sizeof(Subject));
}

static GArray *find_cached(StopsInForce *cache, int32_t cluster, const char *stamp) {
    pthread_mutex_lock(&cache->lock);
    const ClusterStops *stops = g_hash_table_lookup(cache->by_cluster, GINT_TO_POINTER(cluster));
    GArray *subjects = stops && g_str_equal(stops->stamp, stamp) ? g_array_ref(stops->subjects) : NULL;
    pthread_mutex_unlock(&cache->lock);
    return subjects;
}

static GArray *load(StopsInForce *cache, Db *db, int32_t cluster, const char *stamp, GError **error) {
    g_autoptr(DbRows) rows = db_query(db, error, sql_stops_in_force, DB_INT(cluster));
    if (!rows)
        return NULL;
    GArray *subjects = g_array_new(FALSE, FALSE, sizeof(Subject));
    for (int row = 0; row < db_count(rows); row++)
        g_array_append_vals(subjects,
                            &(Subject){db_id(rows, row, 0), db_id(rows, row, 1), db_id(rows, row, 2)}, 1);
    g_array_sort(subjects, compare_subjects);
    ClusterStops stops = {g_strdup(stamp), g_array_ref(subjects)};
    pthread_mutex_lock(&cache->lock);
    g_hash_table_insert(cache->by_cluster, GINT_TO_POINTER(cluster), g_memdup2(&stops, sizeof stops));
    pthread_mutex_unlock(&cache->lock);
    return subjects;
}

bool stops_in_force_find(StopsInForce *cache, Db *db, int32_t cluster, const char *stamp, Subject subject,
                         bool *is_found, GError **error) {
    *is_found = false;
    if (!stamp)
        return true;
    g_autoptr(GArray) subjects = find_cached(cache, cluster, stamp);
    if (!subjects)
        subjects = load(cache, db, cluster, stamp, error);
    *is_found = subjects && g_array_binary_search(subjects, &subject, compare_subjects, NULL);
    return subjects;
}
