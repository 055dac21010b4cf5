/* What a manager may change: see docs/tree.md. A route only says FOR_MANAGER. The write frame then checks
 * what the write did, whichever route did it:
 * - she manages every account that it locked;
 * - the pools at and above her own account are as they were;
 * - no state, cap or budget is looser than an admin or a manager above her last set it. */
#pragma once

#include "api/frame/request.h"
#include "lib/ledger/pools/account_state.h"

static inline bool request_is_by_manager(const Request *request) {
    return request->caller.user && request->route->audience & FOR_MANAGER;
}

/* Fails as "forbidden". */
bool manager_refuse_account(const char *account, GError **error);

/* What the caller may do to an account that they can see, for a client to offer. */
json_t *rights_json(Request *request, int32_t account, GError **error);

/* A move of runs must stay below one account of hers. Comparing the pools is not enough, because a held run
 * has no charge yet. */
bool manager_check_move(Request *request, int32_t from, int32_t to, GError **error);

/* The rest is for the write frame. */

typedef struct ManagerCheck ManagerCheck;

/* Fails where the request has a field that is for admins. */
ManagerCheck *manager_check_new(Request *request, GError **error);
void manager_check_free(ManagerCheck *check);

/* Before these accounts are locked. Gives the ids of the accounts that bound her, which must be locked too.
 */
DbRows *manager_check_accounts(ManagerCheck *check, DbTable *accounts, GError **error);

/* Once they are locked, and before they change. */
void manager_check_note_limits(ManagerCheck *check, DbTable *accounts);

/* After the write: for each locked account, and then once. */
bool manager_check_pools(const ManagerCheck *check, const AccountState *before, const AccountState *after,
                         GError **error);
bool manager_check_limits(const ManagerCheck *check, GError **error);
