/* Usage and activity, for other routes. */
#pragma once

#include "api/frame/request.h"

/* Every item that GET /v1/usage or GET /v1/activity would give this caller. `query` has that route's
 * parameters, with group_by as an array. It is not checked. */
json_t *usage_items(Request *request, const json_t *query, GError **error);
json_t *activity_items(Request *request, const json_t *query, GError **error);
