/* What the routes that name a person share. */
#pragma once

#include "api/routes/handler.h"

/* In a write: the id of a user, who cannot be erased until the write ends, or 0 for a `name` of NULL. Fails
 * as "unknown_user" for one who has been, and without `create` for one who is not in the ledger. */
bool user_find(Request *request, const char *name, bool create, int32_t *user, GError **error);
