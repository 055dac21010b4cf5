/* What a quote for a cluster may name. */
#pragma once

#include "api/frame/request.h"

/* An object with partitions, qos, gpu_types, tres, partitions_read_at and partitions_error. */
json_t *quote_choices(Request *request, const char *cluster, GError **error);
