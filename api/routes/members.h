#pragma once

#include "api/routes/notices.h"

/* The user of this name, who is created if new. */
bool member_find_user(Request *request, const char *name, int32_t *user, GError **error);

/* Being a member in allot does not let anyone submit a job. `pairs` has (account, user). */
bool notice_no_association(json_t *notices, Request *request, DbTable *pairs, GError **error);
