/* Who is calling, and whether the route lets them. */
#pragma once

#include "api/frame/request.h"

/* Fills in the request's caller and account: in one round trip, unless the token is a person's
 * or a cluster's, or the caller needs a scope of many accounts. May be called again, to see whether a long
 * upload's caller is still allowed. */
bool access_check(Request *request, GError **error);
