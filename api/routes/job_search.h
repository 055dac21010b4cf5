/* How a query names jobs, finished or not: by `job`, or by `search`. */
#pragma once

#include "api/routes/handler.h"
#include "lib/base/job_id.h"

/* For the SQL function is_of_job. 0 where the query has no `job`. */
bool job_search_id(const Request *request, JobId *job, GError **error);

/* A name matches if it contains the search, or if the search is a glob for the whole name. All three patterns
 * are in lower case. */
typedef struct {
    const char *part;  /* for LIKE; NULL where the query has no `search` */
    const char *glob;  /* for LIKE, with any character in place of [a-z]; NULL where it is no glob */
    const char *regex; /* the exact glob, where it has brackets; else NULL */
} NameSearch;

NameSearch job_search_name(Request *request);

#define DB_NAME_SEARCH(search) DB_TEXT((search).part), DB_TEXT((search).glob), DB_TEXT((search).regex)
