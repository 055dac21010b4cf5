#pragma once

#include "api/routes/notices.h"

/* Being a member in allot does not let anyone submit a job. `pairs` has (account, user). */
bool notice_no_association(json_t *notices, Request *request, DbTable *pairs, GError **error);
