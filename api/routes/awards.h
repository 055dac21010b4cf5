/* Finding the resource and the pool that a write names. */
#pragma once

#include "api/routes/notices.h"
#include "lib/ledger/pools/grants.h"

typedef struct {
    int32_t id;
    const char *name; /* as the ledger spells it */
} Resource;

/* Finds a resource by its folded name, or makes it. Adds a notice where no tariff charges it. */
bool resource_want(Request *request, const char *name, Resource *resource, json_t *notices, GError **error);

/* For a write that names no resource: the only one that the account can mean, or else an id of 0. */
bool resource_of_account(Request *request, int32_t account, Resource *resource, GError **error);

/* Locks the path's account, and finds or makes the path's resource. If the account is new, adds a notice and
 * calls payers_check_new_pools. */
bool path_pool_lock(Request *request, Resource *resource, json_t *notices, GError **error);
