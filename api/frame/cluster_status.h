/* How far each cluster in the settings has been read, and its policy. Cached under a stamp, which the
 * statement `identify` gives and which changes with any of them. */
#pragma once

#include "lib/db/db.h"
#include "lib/policy/policy.h"

typedef struct {
    int32_t id;
    const char *name, *realm;
    Day until;
    bool is_polled;
    bool is_finished;         /* retired, and read to its end */
    int64_t complete_through; /* or 0 */
    int64_t stall_seconds;
    const char *steps_stamp; /* changes with enforcement's steps; NULL where it has listed none */
    const char *resources;
    PolicyBook *policy;
} ClusterStatus;

bool cluster_status_charges(const ClusterStatus *cluster, int32_t resource);

/* It is as far behind as calls for a cluster_stalled alert. */
bool cluster_status_is_stale(const ClusterStatus *cluster, int64_t now);

typedef struct {
    int64_t complete_through; /* 0 while backfilling, or where no polled cluster charges the resource */
    bool is_backfilling;
    bool is_stale; /* any of them */
} Freshness;

/* Reference-counted, and never changed. */
typedef struct {
    char *stamp;
    DbRows *rows;
    size_t count;
    ClusterStatus *each;
} ClusterStatuses;

void cluster_statuses_unref(ClusterStatuses *clusters);

/* Of all the polled clusters that charge a resource. */
Freshness freshness_of(const ClusterStatuses *clusters, int32_t resource, int64_t now);

typedef struct StatusCache StatusCache;

StatusCache *status_cache_new(void);
void status_cache_free(StatusCache *cache);

/* NULL unless they were loaded under this stamp. */
ClusterStatuses *cluster_statuses_cached(StatusCache *cache, const char *stamp);
ClusterStatuses *cluster_statuses_load(StatusCache *cache, Db *db, const char *stamp, GError **error);
