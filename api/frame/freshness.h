/* How far the clusters have been read, and their policies, for a route with ROUTE_FRESHNESS. */
#pragma once

#include "api/frame/request.h"

/* Queued, and so in the same round trip as the caller's check. It must be read before the accounts' versions,
 * or a reply could claim to include runs that its balance lacks. */
void freshness_queue(Request *request);

typedef struct {
    int32_t id;
    const char *name, *realm;
    Day until;
    bool is_polled;
    bool is_finished;         /* retired, and read to its end */
    bool is_stale;            /* see Freshness */
    int64_t complete_through; /* or 0 */
    const char *steps_stamp;  /* changes with enforcement's steps; NULL where it has listed none */
    const char *resources, *policy_text;
    PolicyBook *policy; /* see cluster_status_policy */
} ClusterStatus;

/* The ClusterStatus of each cluster in the settings. The request keeps them. */
GArray *freshness_clusters(Request *request);

bool cluster_status_charges(const ClusterStatus *cluster, int32_t resource);
const PolicyBook *cluster_status_policy(ClusterStatus *cluster);

typedef struct {
    int64_t complete_through; /* 0 while backfilling, or where no polled cluster charges the resource */
    bool is_backfilling;
    bool is_stale; /* one is as far behind as calls for a cluster_stalled alert */
} Freshness;

/* Of all the polled clusters that charge a resource. */
Freshness freshness_of(Request *request, int32_t resource);
