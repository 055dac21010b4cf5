/* Members' caps, and how much of each is used. */
#pragma once

#include "lib/ledger/pools/account_state.h"

/* Names the default cap, which holds for each user who has no cap of their own. Its id is 0. */
#define CAP_DEFAULT_USER "*"

typedef struct {
    int32_t user; /* 0 for the default cap itself, which nobody has used */
    char *user_name, *resource;
    Amount cap;
    Amount used;       /* this month, or else in the pool's current period; with no live grant, ever */
    Amount daily_rate; /* the user's recent usage, by the same rule as for the pool */
    bool is_monthly;
    bool is_default; /* the user has no cap of their own */
} MemberCap;

static inline const char *cap_period_name(bool is_monthly) {
    return is_monthly ? "month" : "period";
}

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

/* The day on which the user reaches the cap at the recent rate. DAY_NONE if it is reached already, or starts
 * again first. */
Day member_cap_runs_out_on(const AccountState *account, const MemberCap *cap);

/* Caps to write. Add each account, user and resource at most once. An `amount` of NULL removes the cap. */
DbTable *cap_changes_new(void);
void cap_changes_add(DbTable *changes, int32_t account, int32_t user, int32_t resource, const Amount *amount,
                     bool is_monthly);

/* Lock the accounts first. Gives a row for each, with what it was: see write_caps in caps.sql. */
DbRows *member_caps_write(Db *db, DbTable *changes, GError **error);
