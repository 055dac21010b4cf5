/* From a method and a path to a row of the route table, and through its checks to its handler. */
#pragma once

#include "api/frame/request.h"

/* `path` is as it was sent. Fills in the request's route, target and path. */
bool router_find(Request *request, const char *path, GError **error);

/* What anyone may send before showing who they are. */
#define BODY_BYTES_SMALL (INT64_C(16) << 10)

int64_t router_body_bytes_max(const Request *request);

/* Before a body that may be large: whether this caller may send it. */
bool router_admit(Request *request, GError **error);

/* Once the body has come: fills in the reply. */
bool router_run(Request *request, GError **error);

/* The table, for people and for tests. */
json_t *router_describe(void);
