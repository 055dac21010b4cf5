/* Long work, as the API shows it. */
#pragma once

#include "api/routes/handler.h"

/* As /v1/tasks/{id} gives it. */
json_t *task_json(Request *request, int64_t id, GError **error);

/* Queues a task in the caller's name, and gives it as /v1/tasks/{id} would, for a reply of 202. */
json_t *task_start(Request *request, int32_t cluster, const char *kind, const json_t *parameters,
                   GError **error);
