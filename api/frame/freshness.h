/* How far the polled clusters have been read, for a route with ROUTE_FRESHNESS. */
#pragma once

#include "api/frame/request.h"

/* Queued, and so in the same round trip as the caller's check. It must be read before the accounts' versions,
 * or a reply could claim to include runs that its balance lacks. */
void freshness_queue(Request *request);

typedef struct {
    int64_t complete_through; /* 0 while backfilling, or where no polled cluster charges the resource */
    bool is_backfilling;
} Freshness;

/* Of all the polled clusters that charge a resource. */
Freshness freshness_of(const Request *request, int32_t resource);
