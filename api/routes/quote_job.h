/* The job of a quote: what the body asks for, and what the cluster would give it. */
#pragma once

#include "api/frame/fields.h"
#include "api/frame/request.h"
#include "lib/allocation/allocation.h"

extern const Field quote_fields[];

/* Its job has no account and no user. It lasts as long as the request, and borrows from `slurm_facts`, which
 * may be NULL. */
Allocation *quote_job_allocate(Request *request, const json_t *slurm_facts, GError **error);

/* The allocation as a body for POST /v1/quotes. */
json_t *quote_job_describe(const Request *request, const Run *job);
