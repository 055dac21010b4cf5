/* Pools' balances, as the API shows them. */
#pragma once

#include "api/routes/handler.h"

/* The route needs ROUTE_FRESHNESS. */
json_t *pool_json(const Request *request, const AccountState *account, const Pool *pool);

/* An empty array for a page of those. */
json_t *pools_new_items(const Request *request, Page *page);

/* Today's AccountState of each account with a pool that the caller may see, by name. */
GPtrArray *pools_visible_accounts(Request *request, GError **error);
