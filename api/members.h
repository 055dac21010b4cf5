/* What the routes about people share. */
#pragma once

#include "api/awards.h"

#define OPTIONAL_REASON                                                                                      \
    { "reason", FIELD_TEXT }

/* In a write: the id of the path's {user}, who cannot be erased until the write ends. Fails as "unknown_user"
 * for one who has been, and without `create` for one whom the ledger has not met. */
bool path_user_find(Request *request, bool create, int32_t *user, GError **error);

/* Journals the act, and gives `reply` with the entry's id added. Takes `detail` and `reply`, which is NULL
 * after a failure. */
json_t *reply_with_entry(Request *request, const char *kind, json_t *detail, json_t *reply, GError **error);
