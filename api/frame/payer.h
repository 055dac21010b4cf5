/* People know a project by its name on the cluster, which `bill to` or a realm may change. */
#pragma once

#include "api/frame/request.h"

/* The names to which the clusters' tariffs send the jobs of this account. NULL where they cannot be read. */
GPtrArray *payers_of(Request *request, const char *account);
