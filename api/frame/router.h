/* From a method and a path to a row of the route table. */
#pragma once

#include "api/frame/request.h"

/* `path` is as it was sent. Fills in the request's route, target and path. */
bool router_find(Request *request, const char *path, GError **error);

enum {
    QUERY_FIELDS_MAX = 40
};

typedef struct {
    Field all[QUERY_FIELDS_MAX];
} QueryFields;

/* The route's own parameters, and those that every list or every write takes. */
QueryFields router_query_fields(const Route *route);

/* The table, for people and for tests. */
json_t *router_describe(void);
