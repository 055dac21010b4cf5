/* What the routes that give, move or state hours share. */
#pragma once

#include "api/routes/notices.h"
#include "lib/ledger/pools/grants.h"

typedef struct {
    int32_t id;
    const char *name; /* as the ledger spells it */
} Resource;

/* Finds a resource by its folded name, or makes it. Adds a notice where no tariff charges it. */
bool resource_want(Request *request, const char *name, Resource *resource, json_t *notices, GError **error);

/* For rows of an account's id and a resource's, before those accounts are touched. Fails as
 * "billed_elsewhere" where this request has made an account on which no job would draw, since `bill to` or a
 * realm sends the jobs of that name to another. */
bool new_pools_check(Request *request, DbTable *pools, GError **error);

/* Does both for the path's pool, which it touches, with a notice too where the account is new. */
bool path_pool_touch(Request *request, Resource *resource, json_t *notices, GError **error);

/* Fails as "unknown_grant" also where the caller may not see it. Its strings last as long as the request. */
bool grant_find(Request *request, int64_t id, Award *award, GError **error);

/* Reads a grant again once its account is touched, since only then can it no longer change. */
bool grant_reload(Request *request, Award *award, GError **error);
