/* Members' caps, and how much of each is used. */
#pragma once

#include "lib/ledger/pools/account_state.h"

typedef struct {
    int32_t user;
    char *user_name, *resource;
    Amount cap;
    Amount used; /* in the pool's current period; with no live grant, ever */
} MemberCap;

/* An array of MemberCap, by user and resource: those of one member, or with a `user` of 0 of all. It is
 * read once and cached with the state, so do not change it, and do not call this after a write. */
GArray *member_caps_get(Db *db, const AccountState *account, int32_t user, GError **error);

/* One of those, which lasts as long as the state. NULL where there is none, as for a `user` of 0. */
bool member_cap_find(Db *db, const AccountState *account, int32_t user, const char *resource,
                     const MemberCap **cap, GError **error);

/* What the member's open jobs count against the cap, by the same rule as for the pool. It changes with time.
 */
OpenTotals member_open_totals(const AccountState *account, const MemberCap *cap, int64_t now,
                              GTimeZone *zone);

/* Sets a cap, or removes it if `amount` is NULL. Lock the account first. Fails as "unknown_user" if there is
 * none to remove. */
bool member_cap_set(Db *db, int32_t account, int32_t user, int32_t resource, const Amount *amount,
                    GError **error);
