/* Locking accounts for a change. To find or make an account, a user or a resource, see names.h. */
#pragma once

#include "lib/db/db.h"

/* Queued. Call before changing anything that an account's balances depend on: it locks the accounts until the
 * transaction ends, in id order, and gives them a new version. `ids` has one column; nulls and repeats are
 * fine. */
void accounts_touch(Db *db, DbTable *ids);

/* The same, not queued. Gives each one's id, and the version that it had. */
DbRows *accounts_touch_now(Db *db, DbTable *ids, GError **error);
