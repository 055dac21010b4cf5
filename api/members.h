/* What the routes about people share. */
#pragma once

#include "api/notices.h"

/* In a write: the id of the path's {user}, who cannot be erased until the write ends. Fails as "unknown_user"
 * for one who has been, and without `create` for one whom the ledger has not met. */
bool path_user_find(Request *request, bool create, int32_t *user, GError **error);
