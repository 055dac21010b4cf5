/* What a write did to the balances of the pools that it touched: see write_touch. */
#pragma once

#include "api/frame/request.h"

/* Before each run of the handler. */
void effects_begin(Request *request);

/* After it. The second adds `effects` to the reply: a list of {account, resource, before, after}. */
bool effects_end(Request *request, GError **error);
void effects_list(Request *request);

/* After the commit: the balances that it worked out serve the next read or write. */
void effects_remember(const Request *request);
