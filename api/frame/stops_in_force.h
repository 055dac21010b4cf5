/* The stops that enforcement has put in force, cached for each cluster. Threads may share the cache. */
#pragma once

#include "lib/db/db.h"
#include "lib/policy/plan.h"

typedef struct StopsInForce StopsInForce;

StopsInForce *stops_in_force_new(void);
void stops_in_force_free(StopsInForce *cache);

/* Reads the database only where `stamp` has changed. It is NULL for a cluster with no enforcement. */
bool stops_in_force_find(StopsInForce *cache, Db *db, int32_t cluster, const char *stamp, Subject subject,
                         bool *is_found, GError **error);
