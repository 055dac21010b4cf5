/* What a write did to the balances of the pools that it touched: see write_touch. */
#pragma once

#include "api/frame/request.h"

/* Before each run of the handler. */
void effects_begin(Request *request);

/* After it: an array of {account, resource, before, after}. */
json_t *effects_end(Request *request, GError **error);

/* After the commit: the balances that it worked out serve the next read or write. */
void effects_remember(const Request *request);
