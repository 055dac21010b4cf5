/* Accounts' pools: the facts of each, and its balance. Balances are worked out when read, and today's are
 * remembered under the account's version, so they are never stale on any number of daemons. */
#pragma once

#include "lib/balance/balance.h"
#include "lib/db/db.h"

#include <stdatomic.h>

typedef struct {
    int32_t resource;
    char *name, *unit;
    Balance balance;  /* with no open jobs: see pool_balance */
    Day ran_dry_on;   /* its empty_since, unless that is only where its grants left off */
    Day last_used_on; /* or DAY_NONE; from account_state_load, it may lie after the day asked for */
    GArray *open;     /* of OpenCost */
    PoolFacts facts;  /* see by_day_from */
} Pool;

/* Never changes, and threads may share it. */
typedef struct {
    int32_t id;
    int64_t version;
    char *name;
    bool is_merged; /* into another account */
    Day on;
    Day by_day_from; /* earlier months may stand in the facts as sums; DAY_NONE where there are no facts */
    int64_t held_runs;
    size_t pool_count;
    Pool *pools; /* by name */
} AccountState;

void account_state_unref(AccountState *state);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(AccountState, account_state_unref)

/* NULL where the account has no such pool. */
const Pool *account_state_pool(const AccountState *state, const char *resource);

/* The earliest ran_dry_on of its pools. It is exact only from by_day_from on. */
Day account_state_first_dry_day(const AccountState *state);

/* Works out `balance` and `ran_dry_on` from the facts. */
void pool_settle(Pool *pool, Day on);

/* With what the open jobs add, where the balance is today's. */
Balance pool_balance(const Pool *pool, int64_t now, GTimeZone *zone);

/* Its main figures, for telling what a change does. `pool` is NULL where there is none. */
json_t *pool_summary(const Pool *pool, int64_t now, GTimeZone *zone);

/* From the database, with each pool's facts. Fails as "unknown_account" where there is none. */
AccountState *account_state_load(Db *db, int32_t account, Day on, GError **error);

typedef struct AccountCache AccountCache;

AccountCache *account_cache_new(GTimeZone *zone);
void account_cache_free(AccountCache *cache);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(AccountCache, account_cache_free)

/* For today's states that were read inside a transaction, once it has committed. */
void account_cache_add(AccountCache *cache, AccountState *const *states, size_t count);

/* Works out whichever of today's states are not in memory, unless it is told to stop. */
bool account_cache_refresh(AccountCache *cache, Db *db, const atomic_bool *stop, GError **error);

/* `version` is accounts.version as just read, or ACCOUNT_VERSION_UNKNOWN. */
typedef struct {
    int32_t id;
    int64_t version;
} AccountVersion;

#define ACCOUNT_VERSION_UNKNOWN INT64_C(-1)

/* NULL where it is not in memory. */
AccountState *account_cache_recall(AccountCache *cache, AccountVersion account, Day on);

/* From memory where it can, and not for its facts. `cache` may be NULL. What is read inside a transaction is
 * not remembered, since it may be rolled back. */
AccountState *account_state_get(AccountCache *cache, Db *db, AccountVersion account, Day on, GError **error);

/* The same for many, in few round trips: an array of AccountState in the same order. */
GPtrArray *account_states_get(AccountCache *cache, Db *db, const AccountVersion *accounts, size_t count,
                              Day on, GError **error);

/* The same, but a lone one that it has to read keeps its facts, for account_state_after. */
GPtrArray *account_states_to_change(AccountCache *cache, Db *db, const AccountVersion *accounts, size_t count,
                                    Day on, GError **error);

/* The same for rows whose first two columns are an account's id and its version. */
GPtrArray *account_states_of(AccountCache *cache, Db *db, const DbRows *rows, Day on, GError **error);
