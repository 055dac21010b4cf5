/* Opening balances. The caller has locked the account. Each function gives its new entry, or 0. */
#pragma once

#include "lib/ledger/journal.h"
#include "lib/ledger/pools/account_state.h"

typedef struct {
    int32_t account, resource;
    Day day; /* the cut-over day */
    Amount amount;
    bool is_debt; /* see Opening */
} OpeningBalance;

/* Replaces the pool's earlier opening balance, which an undo restores. */
int64_t opening_set(Db *db, const OpeningBalance *opening, const Act *act, GError **error);
int64_t opening_undo(Db *db, int64_t entry, const Act *act, GError **error);

/* Why a pool's opening_debt is doubtful, and what to do. */
char *opening_doubt_text(const AccountState *account, const Pool *pool);
#define OPENING_DOUBT_REMEDY                                                                                 \
    "Give the opening balance again, with only the use of the slices and grants that are usable on its "     \
    "day. "                                                                                                  \
    "If the amount is right, confirm it with \"debt\": true (allot opening --debt)."

/* After any change to an account. Fails as "opening_leaves_debt" where the change makes an opening balance
 * leave a debt that is probably not real: see balance_opening_debt. */
bool openings_check_change(const AccountState *before, const AccountState *after, GError **error);

/* The account that an entry's charge or opening balance is on now. Fails as "changed_since" where it has been
 * replaced. */
bool charge_or_opening_account(Db *db, int64_t entry, int32_t *account, GError **error);
