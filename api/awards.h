/* What the routes that give, move or state hours share. */
#pragma once

#include "api/handler.h"
#include "lib/ledger/grants.h"

#define REASON_FIELD                                                                                         \
    { "reason", FIELD_TEXT, FIELD_REQUIRED }

/* The caller, with the body's `reason`. */
Act request_act(const Request *request);

/* Adds to a reply's `notices`: what a write did that its caller may not have meant. */
void notice_add(json_t *notices, const char *code, const char *format, ...) G_GNUC_PRINTF(3, 4);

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
