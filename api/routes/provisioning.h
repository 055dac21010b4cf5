/* What a write to request->account means for the clusters that have provision = on. */
#pragma once

#include "api/routes/notices.h"

/* For a new account that Slurm will not get. */
bool notice_bad_slurm_name(json_t *notices, Request *request, GError **error);

/* For an account that is being closed. */
bool notice_removed_associations(json_t *notices, Request *request, GError **error);
