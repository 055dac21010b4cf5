/* Locking and changing accounts. To find or make an account, a user or a resource, see names.h. */
#pragma once

#include "lib/db/db.h"

/* Queued. Call before changing anything that an account's balances depend on: it locks the accounts until the
 * transaction ends, with all whose pools count them, and gives each a new version. `ids` has one column;
 * nulls and repeats are fine. */
void accounts_lock(Db *db, DbTable *ids);

/* The same for a result of ids, which it frees. Gives false for NULL. */
bool accounts_lock_found(Db *db, DbRows *rows);

/* The same, not queued. Gives each one's id, and the version that it had. */
DbRows *accounts_lock_now(Db *db, DbTable *ids, GError **error);

/* The functions below need the account to be locked. */

/* `changes` may have title, contact, tags, outside_id and parent_follows_slurm. Queued. */
void account_edit(Db *db, int32_t account, const json_t *changes);

/* "open", "suspended" or "closed". Queued. */
void account_set_state(Db *db, int32_t account, const char *state);

/* Call names_lock_for_change first. Fails as "name_taken". */
bool account_rename(Db *db, int32_t account, const char *name, GError **error);
