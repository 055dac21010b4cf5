/* Activity, for other routes. */
#pragma once

#include "api/frame/request.h"

/* Every item that GET /v1/activity would give this caller. `fields` has that route's
 * parameters, with group_by as an array. They are not checked. With `parent_is` as "top", a parent is the top
 * of the tree. Activity fails for days that an upgrade has not counted yet. */
json_t *activity_items(Request *request, const json_t *fields, GError **error);
