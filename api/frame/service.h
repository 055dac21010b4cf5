/* What all requests share. Any thread may use it. */
#pragma once

#include "api/frame/cluster_rules.h"
#include "api/frame/cluster_status.h"
#include "api/frame/stops_in_force.h"
#include "api/options.h"
#include "lib/db/pool.h"
#include "lib/ledger/pools/account_state.h"

#include <stdatomic.h>

typedef struct {
    ApiOptions options;
    DbPool *pool, *bulk_pool;
    GTimeZone *zone; /* the ledger's */
    AccountCache *accounts;
    RulesCache *rules;
    StatusCache *statuses;
    StopsInForce *stops;
    char *cursor_key;
    char *public_id;         /* identifies this ledger, and is not a secret */
    atomic_bool is_stopping; /* long work should stop */
    _Atomic int64_t outage_logged_at;
} Service;

Service *service_new(const ApiOptions *options, GError **error);
void service_free(Service *service);
