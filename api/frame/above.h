/* The accounts whose pools count an account's usage. Each is read once for a request. */
#pragma once

#include "api/frame/request.h"

typedef struct AccountAbove {
    AccountState *state;
    Balance *balances;               /* of its pools, with the open jobs */
    const struct AccountAbove *next; /* further up, or NULL */
} AccountAbove;

/* Gives the account's parent on the day of its state, or NULL where it is not below the top of a branch. */
bool above_find(Request *request, const AccountState *account, const AccountAbove **parent, GError **error);

/* NULL where it has no such pool. */
const Balance *above_balance(const AccountAbove *above, const char *resource);

/* What a pool's jobs can still use, and the account that decides it. */
typedef struct {
    bool is_limited;     /* by some pool on the path to the top */
    Amount available;    /* the least of theirs, or else the pool's own */
    const char *account; /* NULL where it is the pool's own */
} PathLimit;

PathLimit above_limit(const AccountAbove *parent, const char *resource, const Balance *own);
