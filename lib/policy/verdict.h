/* The state that a policy wants for a pool, and why. Pure. */
#pragma once

#include "lib/balance/balance.h"
#include "lib/policy/policy.h"

/* These values are stored, and a higher one is stricter. */
typedef enum {
    WANT_RUN,
    WANT_LOW_PRIORITY,
    WANT_STOP,
} Wanted;

/* "running", "low_priority" or "stopped". */
const char *wanted_name(Wanted wanted);

typedef struct {
    const char *account;
    const char *account_state; /* accounts.state; NULL counts as open */
    const char *resource;
    const Balance *balance; /* today's, with its open jobs; NULL where the account has no such pool */

    /* Only where a member has a cap: see lib/ledger/pools/caps.h. */
    bool has_cap;
    Amount cap, member_used;
    OpenTotals member_open;
} PolicyCase;

typedef struct {
    Wanted wanted;
    /* NULL if there is no problem. Else suspended, closed, ungranted, lapsed, exhausted, threshold,
     * member_cap, monthly_limit, or grace, under which jobs still start. */
    const char *cause;
    char *reason; /* a sentence with the balance and no user's name; NULL if `cause` is */
} Verdict;

/* An amount in a sentence: two decimals, but never 0 for something. */
AmountText verdict_amount(Amount amount);

void verdict_clear(Verdict *verdict);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Verdict, verdict_clear)

/* By the account's state, by the pool's balance, and by the member's cap, each alone. */
Verdict policy_judge_account(const PolicyCase *facts);
Verdict policy_judge_pool(const Policy *policy, const PolicyCase *facts);
Verdict policy_judge_member(const Policy *policy, const PolicyCase *facts);

/* Whether it holds for the accounts below in a branch too. They may have grants where this one has none. */
bool verdict_reaches_below(const Verdict *verdict);

/* Such a verdict on `above`, as it is told to an account below, whose members may not see the figures. */
Verdict verdict_inherit(const Verdict *verdict, const char *account, const char *above, const char *resource);

/* The part of a pool's hours that nobody can spend, because its jobs stop before 100%. */
Amount policy_held_back(const Policy *policy, const Balance *balance);
