/* A pool's statement for a period: see docs/balances.md. */
#pragma once

#include "lib/ledger/pools/account_state.h"

typedef struct {
    const AccountState *account; /* from account_state_load */
    const Pool *pool;
    Day from, to;
    GTimeZone *zone;
    bool shows_every_user; /* else all but `user` are summed in one line */
    int32_t user;
    bool shows_sub_accounts; /* by name */
    bool shows_other_accounts;
} StatementQuery;

/* Its `lines` add up exactly as they are printed. Call it in the snapshot that loaded the account. */
json_t *statement_make(Db *db, const StatementQuery *query, GError **error);
