/* A journal entry, as the routes show it. */
#pragma once

#include "api/routes/handler.h"

enum {
    ENTRY_JOBS_MAX = 20
};

/* The first runs that an entry changed, of those that the caller may see. */
json_t *entry_jobs(Request *request, int64_t entry, int most, GError **error);

bool entry_kind_is_undoable(const char *kind);
