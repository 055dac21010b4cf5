/* How many requests this daemon has answered, and how quickly. Any thread may use it. */
#pragma once

#include "api/frame/route.h"

/* `route` is NULL for a request that matched none. */
void request_metrics_add(const Route *route, int status, int64_t elapsed_us);

/* In Prometheus's text format. */
void request_metrics_write(GString *text);
