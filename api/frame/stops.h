/* Why the policy stops new jobs, by the verdicts that enforcement acts on. For a route with ROUTE_FRESHNESS.
 */
#pragma once

#include "api/frame/request.h"

typedef struct {
    int32_t cluster;           /* or 0 for every cluster that charges the resource */
    int32_t resource;          /* or 0 for a job that pays no pool */
    const char *resource_name; /* NULL with no `resource` */
    int32_t user;              /* whose cap counts, or 0 */
} StopQuery;

typedef struct {
    const char *cause;   /* see lib/policy/verdict.h; NULL where jobs may start */
    bool is_in_force;    /* the scheduler has the stop */
    const char *account; /* the one above that is the cause, or NULL */
    Amount held_back;    /* of what is left, because jobs stop before 100% */
    bool is_limited_above;
    Amount spare_above; /* the least balance_spare of the pools above */
} Stop;

/* Begin with a `stop` of zeros, and call this for each pool that a job pays. The first stop is kept, unless a
 * later one is in force and it is not. `account` is today's. A stop above it in its branch counts too. */
bool stop_find(Request *request, const AccountState *account, StopQuery query, Stop *stop, GError **error);

/* Null where jobs may start. */
json_t *stop_json(const AccountState *account, Stop stop);
