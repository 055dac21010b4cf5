/* Moving unspent hours from one grant to another account. The caller has locked both accounts. */
#pragma once

#include "lib/ledger/pools/grants.h"

typedef struct {
    GrantChange out; /* `before` is the grant to lower; its entry is the transfer's */
    GrantChange in;  /* `after` comes with the receiver's account and its name */
    Amount amount;   /* more than 0 */
} Transfer;

/* The one grant of a pool that has something left today. Fails, naming them, where there are several. */
bool transfer_find_source(Db *db, int32_t account, const char *resource, Day today, int64_t *grant,
                          GError **error);

/* Fails as "insufficient" where it would move more than there is. */
bool transfer_make(Db *db, Transfer *transfer, const Act *act, GTimeZone *zone, GError **error);

/* The accounts that now hold the two grants of an entry's transfer. */
bool transfer_accounts(Db *db, int64_t entry, int32_t *giver, int32_t *taker, GError **error);

/* Gives the new entry, or 0. Fails as "insufficient" where the receiver cannot do without it any more. */
int64_t transfer_undo(Db *db, int64_t entry, const Act *act, Day today, GError **error);
