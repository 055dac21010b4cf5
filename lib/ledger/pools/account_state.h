/* An account's pools: the facts of each, and its balance. A balance is computed when it is read. Today's are
 * cached under the account's version, so no daemon serves a stale one. */
#pragma once

#include "lib/balance/balance.h"
#include "lib/db/db.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct {
    int32_t resource;
    char *name, *unit;
    Balance balance;          /* without open jobs: see pool_balance */
    Day last_used_on;         /* up to the day of the balance, or DAY_NONE */
    OpeningDebt opening_debt; /* from the cut-over day on */
    GArray *open;             /* of OpenCost, by user */
    GArray *bill;             /* of BillPart through the day, or NULL where it was never billed */
    PoolFacts facts;          /* only from account_state_load */
} Pool;

/* The caps that have been read, which caps.c keeps with the state. */
typedef struct {
    pthread_mutex_t lock;
    GHashTable *by_user; /* of GArray */
} CapCache;

/* Never changes, so threads may share it. */
typedef struct {
    int32_t id;
    int64_t version;
    char *name;
    int32_t above;      /* its parent on this day, if that counts its usage; or 0 */
    bool counts_others; /* on some day */
    bool is_merged;     /* into another account */
    const char *state;  /* open, suspended or closed */
    CapCache *caps;     /* NULL where no member has a cap */
    Day on;
    int64_t held_runs;
    size_t pool_count;
    Pool *pools; /* by name */
} AccountState;

void account_state_unref(AccountState *state);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(AccountState, account_state_unref)

/* NULL where the account has no such pool. */
const Pool *account_state_pool(const AccountState *state, const char *resource);

/* The balance with the open jobs, where it is today's. */
Balance pool_balance(const Pool *pool, int64_t now, GTimeZone *zone);

/* The main figures, to show what a change does. `pool` is NULL where there is none. */
json_t *pool_summary(const Pool *pool, int64_t now, GTimeZone *zone);

/* The functions below read in one snapshot. Inside a transaction, the caller must have locked the accounts or
 * be in a snapshot itself. They fail as "unknown_account" where there is none. */

/* From the database, with each pool's facts for all days. */
AccountState *account_state_load(Db *db, int32_t account, Day on, GError **error);

typedef struct AccountCache AccountCache;

AccountCache *account_cache_new(GTimeZone *zone);
void account_cache_free(AccountCache *cache);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(AccountCache, account_cache_free)

/* For today's states that were read inside a transaction, once it has committed. */
void account_cache_add(AccountCache *cache, const GPtrArray *states);

/* Computes those of today's states that are not cached, until `stop` is set. */
bool account_cache_refresh(AccountCache *cache, Db *db, const atomic_bool *stop, GError **error);

typedef struct {
    int32_t id;
    int64_t version; /* accounts.version as just read, or ACCOUNT_VERSION_UNKNOWN */
} AccountVersion;

#define ACCOUNT_VERSION_UNKNOWN INT64_C(-1)

/* From the cache where possible, and without the facts. `cache` may be NULL. What is read inside a
 * transaction is not cached, since it may be rolled back. */
AccountState *account_state_get(AccountCache *cache, Db *db, AccountVersion account, Day on, GError **error);

/* The same for many: an array of AccountState in the same order. */
GPtrArray *account_states_get(AccountCache *cache, Db *db, const AccountVersion *accounts, size_t count,
                              Day on, GError **error);

/* The same for rows whose first two columns are an account's id and its version. */
GPtrArray *account_states_of(AccountCache *cache, Db *db, const DbRows *rows, Day on, GError **error);
