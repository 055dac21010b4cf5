#include "lib/ledger/pools/account_state.h"

#include "lib/balance/walk.h"
#include "sql/ledger/pools/account_state.sql.h"

#include <pthread.h>

enum {
    ACCOUNTS_PER_QUERY = 200
};
enum {
    COLUMN_PLACE,
    COLUMN_VERSION,
    COLUMN_NAME,
    COLUMN_HELD,
    COLUMN_IS_MERGED,
    COLUMN_RESOURCE,
    COLUMN_RESOURCE_NAME,
    COLUMN_UNIT,
    COLUMN_GRANTS,
    COLUMN_USAGE,
    COLUMN_OPEN,
    COLUMN_LAST_USED
};

struct AccountCache {
    GTimeZone *zone;
    pthread_mutex_t lock;
    GHashTable
        *states; /* by id: one for each account, with facts only where a write was the last to read it */
};

static bool take_numbers(const char **list, Amount *numbers, int count) {
    for (int i = 0; i < count; i++)
        if (!db_list_next(list, &numbers[i]))
            return false;
    return true;
}

static const Cut *read_cuts(const char **list, size_t count) {
    Cut *cuts = g_new0(Cut, count);
    Amount n[2];
    for (size_t i = 0; i < count && take_numbers(list, n, 2); i++)
        cuts[i] = (Cut){(Day)n[0], n[1]};
    return cuts;
}

static PoolFacts read_facts(const char *grant_list, const char *usage_list) {
    Amount n[10];
    GArray *grants = g_array_new(FALSE, FALSE, sizeof(Grant));
    while (take_numbers(&grant_list, n, 10)) {
        Grant grant = {.id = (int64_t)n[0],
                       .amount = n[1],
                       .starts = (Day)n[2],
                       .ends = n[3] < 0 ? DAY_NONE : (Day)n[3],
                       .carry_debt = n[4],
                       .is_rate = n[5],
                       .slice_months = (int)n[6],
                       .slice_carry = (int)n[7],
                       .slice_borrow = (int)n[8],
                       .cuts = read_cuts(&grant_list, (size_t)n[9]),
                       .cut_count = (size_t)n[9]};
        g_array_append_val(grants, grant);
    }
    GArray *usage = g_array_new(FALSE, FALSE, sizeof(DayUsage));
    while (take_numbers(&usage_list, n, 2)) {
        DayUsage day = {.day = (Day)n[0], .amount = n[1]};
        g_array_append_val(usage, day);
    }
    PoolFacts facts = {.grant_count = grants->len, .usage_count = usage->len};
    facts.grants = (Grant *)g_array_free(grants, FALSE);
    facts.usage = (DayUsage *)g_array_free(usage, FALSE);
    return facts;
}

static void clear_facts(PoolFacts *facts) {
    for (size_t i = 0; i < facts->grant_count; i++)
        g_free((void *)facts->grants[i].cuts);
    g_free((void *)facts->grants);
    g_free((void *)facts->usage);
    *facts = (PoolFacts){0};
}

void pool_settle(Pool *pool, Day on) {
    pool->balance = balance_on(&pool->facts, on);
    pool->ran_dry_on = DAY_NONE;
    for (size_t i = 0; i < pool->facts.grant_count; i++)
        if (grant_is_live(&pool->facts.grants[i], pool->balance.empty_since))
            pool->ran_dry_on = pool->balance.empty_since;
}

static Pool read_pool(const DbRows *rows, int row, Day on, bool keeps_facts) {
    Pool pool = {.resource = db_id(rows, row, COLUMN_RESOURCE),
                 .name = g_strdup(db_text(rows, row, COLUMN_RESOURCE_NAME)),
                 .unit = g_strdup(db_text(rows, row, COLUMN_UNIT)),
                 .last_used_on = db_day(rows, row, COLUMN_LAST_USED),
                 .open = g_array_new(FALSE, FALSE, sizeof(OpenCost)),
                 .facts = read_facts(db_text(rows, row, COLUMN_GRANTS), db_text(rows, row, COLUMN_USAGE))};
    pool_settle(&pool, on);
    if (!keeps_facts)
        clear_facts(&pool.facts);
    Amount n[3];
    for (const char *list = db_text(rows, row, COLUMN_OPEN); take_numbers(&list, n, 3);) {
        OpenCost cost = {.start = (int64_t)n[0], .seconds = (int64_t)n[1], .amount = (int64_t)n[2]};
        g_array_append_val(pool.open, cost);
    }
    return pool;
}

static void clear_state(void *pointer) {
    AccountState *state = pointer;
    for (size_t i = 0; i < state->pool_count; i++) {
        g_free(state->pools[i].name);
        g_free(state->pools[i].unit);
        g_array_unref(state->pools[i].open);
        clear_facts(&state->pools[i].facts);
    }
    g_free(state->pools);
    g_free(state->name);
}

void account_state_unref(AccountState *state) {
    if (state)
        g_atomic_rc_box_release_full(state, clear_state);
}

/* An account to be read, with its usage day by day from the first of some month on. */
typedef struct {
    size_t place;
    Day by_day_from;
} Wanted;

typedef struct {
    Day on, through; /* the day of the balances, and the last of the usage that is read */
    bool keeps_facts;
} Reading;

static DbRows *fetch(Db *db, const GArray *wanted, const AccountVersion *accounts, Day through,
                     GError **error) {
    g_autoptr(DbTable) table = db_table_new(3);
    for (guint i = 0; i < wanted->len; i++) {
        Wanted one = g_array_index(wanted, Wanted, i);
        db_table_add(table, DB_INT(accounts[one.place].id), DB_INT(i), DB_DAY(one.by_day_from));
    }
    return db_query(db, error, sql_account_states, DB_TABLE(table), DB_DAY(through));
}

static bool load(Db *db, const GArray *wanted, const AccountVersion *accounts, Reading reading,
                 AccountState **states, GError **error) {
    g_autoptr(DbRows) rows = fetch(db, wanted, accounts, reading.through, error);
    size_t found = 0;
    for (int row = 0; rows && row < db_count(rows); row++) {
        Wanted one = g_array_index(wanted, Wanted, db_int(rows, row, COLUMN_PLACE));
        size_t place = one.place;
        if (!states[place]) {
            AccountState made = {.id = accounts[place].id,
                                 .version = db_int(rows, row, COLUMN_VERSION),
                                 .name = g_strdup(db_text(rows, row, COLUMN_NAME)),
                                 .is_merged = db_bool(rows, row, COLUMN_IS_MERGED),
                                 .on = reading.on,
                                 .by_day_from = reading.keeps_facts ? one.by_day_from : DAY_NONE,
                                 .held_runs = db_int(rows, row, COLUMN_HELD)};
            states[place] = g_atomic_rc_box_dup(sizeof made, &made);
            found++;
        }
        if (db_is_null(rows, row, COLUMN_RESOURCE))
            continue;
        AccountState *state = states[place];
        state->pools = g_renew(Pool, state->pools, state->pool_count + 1);
        state->pools[state->pool_count++] = read_pool(rows, row, reading.on, reading.keeps_facts);
    }
    if (rows && found < wanted->len)
        return fail(error, ERROR_NOT_FOUND, "unknown_account", "there is no such account");
    return rows;
}

AccountState *account_state_load(Db *db, int32_t account, Day on, GError **error) {
    g_autoptr(GArray) wanted = g_array_new(FALSE, FALSE, sizeof(Wanted));
    g_array_append_vals(wanted, &(Wanted){0, DAY_MIN}, 1);
    AccountState *state = NULL;
    return load(db, wanted, &(AccountVersion){account}, (Reading){on, DAY_MAX, true}, &state, error) ? state
                                                                                                     : NULL;
}

Day account_state_first_dry_day(const AccountState *state) {
    Day earliest = DAY_NONE;
    for (size_t i = 0; i < state->pool_count; i++)
        earliest = MIN(earliest, state->pools[i].ran_dry_on);
    return earliest;
}

/* Monthly sums give every amount, but not the day of a month on which a pool ran dry. So this drops the
 * states that rest on such a day, and leaves them wanted, by day from that month. */
static void keep_inexact(GArray *wanted, AccountState **states) {
    for (guint i = wanted->len; i-- > 0;) {
        Wanted *one = &g_array_index(wanted, Wanted, i);
        Day earliest = account_state_first_dry_day(states[one->place]);
        if (earliest < one->by_day_from) {
            one->by_day_from = day_month_start(earliest);
            g_clear_pointer(&states[one->place], account_state_unref);
        } else {
            g_array_remove_index_fast(wanted, i);
        }
    }
}

const Pool *account_state_pool(const AccountState *state, const char *resource) {
    for (size_t i = 0; i < state->pool_count; i++)
        if (g_str_equal(state->pools[i].name, resource))
            return &state->pools[i];
    return NULL;
}

Balance pool_balance(const Pool *pool, int64_t now, GTimeZone *zone) {
    Balance balance = pool->balance;
    size_t count = balance.on == zone_day(zone, now) ? pool->open->len : 0;
    balance_add_open(&balance, (const OpenCost *)pool->open->data, count, now, zone);
    return balance;
}

AccountCache *account_cache_new(GTimeZone *zone) {
    AccountCache cache = {g_time_zone_ref(zone), PTHREAD_MUTEX_INITIALIZER,
                          g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)account_state_unref)};
    return g_memdup2(&cache, sizeof cache);
}

void account_cache_free(AccountCache *cache) {
    if (!cache)
        return;
    g_time_zone_unref(cache->zone);
    g_hash_table_unref(cache->states);
    g_free(cache);
}

AccountState *account_cache_recall(AccountCache *cache, AccountVersion account, Day on) {
    pthread_mutex_lock(&cache->lock);
    AccountState *state = g_hash_table_lookup(cache->states, GINT_TO_POINTER(account.id));
    state =
        state && state->version == account.version && state->on == on ? g_atomic_rc_box_acquire(state) : NULL;
    pthread_mutex_unlock(&cache->lock);
    return state;
}

void account_cache_add(AccountCache *cache, AccountState *const *states, size_t count) {
    pthread_mutex_lock(&cache->lock);
    for (size_t i = 0; i < count; i++)
        g_hash_table_insert(cache->states, GINT_TO_POINTER(states[i]->id),
                            g_atomic_rc_box_acquire(states[i]));
    pthread_mutex_unlock(&cache->lock);
}

static bool get_some(AccountCache *cache, Db *db, const AccountVersion *accounts, size_t count,
                     Reading reading, AccountState **states, GError **error) {
    Day on = reading.on;
    g_autoptr(GArray) wanted = g_array_new(FALSE, FALSE, sizeof(Wanted));
    for (size_t i = 0; i < count; i++) {
        states[i] = cache ? account_cache_recall(cache, accounts[i], on) : NULL;
        if (!states[i])
            g_array_append_vals(wanted, &(Wanted){i, day_month_start(MAX(on - FORECAST_DAYS, DAY_MIN))}, 1);
    }
    if (wanted->len == 0)
        return true;
    for (; wanted->len > 0; keep_inexact(wanted, states))
        if (!load(db, wanted, accounts, reading, states, error))
            return false;
    if (cache && !db_in_transaction(db) && on == zone_day(cache->zone, instant_now()))
        account_cache_add(cache, states, count);
    return true;
}

AccountState *account_state_get(AccountCache *cache, Db *db, AccountVersion account, Day on, GError **error) {
    AccountState *state = NULL;
    return get_some(cache, db, &account, 1, (Reading){on, on}, &state, error) ? state : NULL;
}

static GPtrArray *get_all(AccountCache *cache, Db *db, const AccountVersion *accounts, size_t count,
                          Reading reading, GError **error) {
    g_autoptr(GPtrArray) states = g_ptr_array_new_with_free_func((GDestroyNotify)account_state_unref);
    g_ptr_array_set_size(states, (int)count);
    for (size_t i = 0; i < count; i += ACCOUNTS_PER_QUERY)
        if (!get_some(cache, db, accounts + i, MIN(ACCOUNTS_PER_QUERY, count - i), reading,
                      (AccountState **)states->pdata + i, error))
            return NULL;
    return g_steal_pointer(&states);
}

GPtrArray *account_states_get(AccountCache *cache, Db *db, const AccountVersion *accounts, size_t count,
                              Day on, GError **error) {
    return get_all(cache, db, accounts, count, (Reading){on, on}, error);
}

/* Facts grow with history, so a change of many accounts keeps none. */
GPtrArray *account_states_to_change(AccountCache *cache, Db *db, const AccountVersion *accounts, size_t count,
                                    Day on, GError **error) {
    return get_all(cache, db, accounts, count, (Reading){on, on, count == 1}, error);
}

GPtrArray *account_states_of(AccountCache *cache, Db *db, const DbRows *rows, Day on, GError **error) {
    g_autofree AccountVersion *accounts = g_new(AccountVersion, (size_t)db_count(rows));
    for (int row = 0; row < db_count(rows); row++)
        accounts[row] = (AccountVersion){db_id(rows, row, 0), db_int(rows, row, 1)};
    return account_states_get(cache, db, accounts, (size_t)db_count(rows), on, error);
}

bool account_cache_refresh(AccountCache *cache, Db *db, const atomic_bool *stop, GError **error) {
    for (int32_t before = INT32_MAX; !*stop;) {
        g_autoptr(DbRows) rows = db_query(db, error, sql_accounts_before, DB_INT(before));
        if (!rows || db_count(rows) == 0)
            return rows;
        g_autoptr(GPtrArray) states =
            account_states_of(cache, db, rows, zone_day(cache->zone, instant_now()), error);
        if (!states)
            return false;
        before = db_id(rows, db_count(rows) - 1, 0);
    }
    return true;
}

json_t *pool_summary(const Pool *pool, int64_t now, GTimeZone *zone) {
    Balance balance = pool ? pool_balance(pool, now, zone) : (Balance){.state = POOL_UNFUNDED};
    return json_pack("{soso soso ss}", "granted", json_amount(balance.granted), "used",
                     json_amount(balance.used), "remaining", json_amount(balance.remaining), "available",
                     json_amount(balance.available), "state", pool_state_name(balance.state));
}
