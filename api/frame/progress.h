/* Long work that changes nothing. With `progress=true` the reply is JSON lines: {"done", "total"} a few times
 * a second, and last the result or a problem document. The work stops when the caller disconnects. */
#pragma once

#include "api/frame/request.h"
#include "lib/base/watch.h"

#define PROGRESS_QUERY FIELDS({"progress", FIELD_BOOL})

/* It may run on a thread of its own, so `context` must point to nothing of the request's. */
typedef struct {
    json_t *(*run)(Db *db, void *context, Watch *watch, GError **error);
    void *context;
    GDestroyNotify free_context; /* or NULL */
    int64_t total;               /* runs, or -1 where that is not known */
} LongWork;

/* For a ROUTE_BULK handler to return. */
json_t *progress_run(Request *request, LongWork work, GError **error);

/* For a handler to return whose own `producer` makes the lines. */
json_t *progress_stream(Request *request, Producer *producer, void *state);
