/* An account's state after a small change, worked out from the state before it and with no round trip. */
#pragma once

#include "lib/ledger/pools/account_state.h"

/* With no members set, it changes nothing. */
typedef struct {
    int32_t resource;
    DayUsage usage;     /* added, on a day after any opening balance */
    const Grant *grant; /* new, or in the place of the one that has its id */
    bool is_revoked;    /* that grant goes instead */
} PoolChange;

/* NULL where `before` holds too little, so that only the database can tell. */
AccountState *account_state_after(const AccountState *before, const PoolChange *change, int64_t version);
