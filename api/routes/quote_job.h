/* The job that a quote's body describes. */
#pragma once

#include "api/routes/handler.h"
#include "lib/base/run.h"

extern const Field quote_fields[];

/* All but its account and user. Its text lasts as long as the request. */
bool quote_job_read(Request *request, Run *job, GError **error);
