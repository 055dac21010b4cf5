/* What the routes that give, move or state hours share. */
#pragma once

#include "api/notices.h"
#include "lib/ledger/grants.h"

typedef struct {
    int32_t id;
    const char *name; /* as the ledger spells it */
} Resource;

/* Finds a resource whatever its letter case, or makes it. Adds a notice where no tariff charges it. */
bool resource_want(Request *request, const char *name, Resource *resource, json_t *notices, GError **error);

/* The same for the path's pool, which it touches, with a notice too where the account is new. */
bool path_pool_touch(Request *request, Resource *resource, json_t *notices, GError **error);

/* Fails as "unknown_grant" also where the caller may not see it. Its strings last as long as the request. */
bool grant_find(Request *request, int64_t id, Award *award, GError **error);

/* Reads a grant again once its account is touched, since only then can it no longer change. */
bool grant_reload(Request *request, Award *award, GError **error);
