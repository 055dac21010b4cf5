#include "lib/ledger/pools/account_state.h"

#include "lib/balance/bill.h"
#include "lib/balance/ranges.h"
#include "lib/ledger/pools/grants.h"
#include "sql/ledger/pools/account_state.sql.h"

enum {
    ACCOUNTS_PER_READ = 50
};

/* Accounts that are read from the database together. */
typedef struct {
    Day on;
    bool keeps_facts;
    bool is_past;
    size_t count;
    int32_t ids[ACCOUNTS_PER_READ];
    AccountState *states[ACCOUNTS_PER_READ];
    MonthlyLimit limits[ACCOUNTS_PER_READ];
} AccountRead;

/* A pool whose usage is still to be read. */
typedef struct {
    const AccountState *account;
    Pool *pool;
    Day by_day_from;
} UsageRead;

struct AccountCache {
    GTimeZone *zone;
    pthread_mutex_t lock;
    GHashTable *states; /* by id */
};

static void clear_facts(PoolFacts *facts) {
    for (size_t i = 0; i < facts->grant_count; i++)
        g_free((void *)facts->grants[i].cuts);
    g_free((void *)facts->grants);
    g_free((void *)facts->usage);
    g_free((void *)facts->billed);
    g_free((void *)facts->funded_above);
    *facts = (PoolFacts){0};
}

static void clear_state(void *pointer) {
    AccountState *state = pointer;
    for (size_t i = 0; i < state->pool_count; i++) {
        g_free(state->pools[i].name);
        g_free(state->pools[i].unit);
        g_array_unref(state->pools[i].open);
        g_clear_pointer(&state->pools[i].bill, g_array_unref);
        clear_facts(&state->pools[i].facts);
    }
    if (state->caps)
        g_hash_table_unref(state->caps->by_user);
    g_free(state->caps);
    g_free(state->pools);
    g_free(state->name);
}

void account_state_unref(AccountState *state) {
    if (state)
        g_atomic_rc_box_release_full(state, clear_state);
}

/* Makes room for one more item. The array doubles whenever `count` is a power of two. */
static void *with_room(const void *items, size_t count, size_t size) {
    return (count & (count - 1)) == 0 ? g_realloc_n((void *)items, MAX(2 * count, 1), size) : (void *)items;
}

static CapCache *cap_cache_new(void) {
    CapCache cache = {PTHREAD_MUTEX_INITIALIZER,
                      g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref)};
    return g_memdup2(&cache, sizeof cache);
}

static bool is_past(Day day, const char *timezone) {
    g_autoptr(GTimeZone) zone = g_time_zone_new_identifier(timezone);
    return day < zone_day(zone, instant_now());
}

static void add_pools(AccountRead *read, const DbRows *rows) {
    read->is_past = db_count(rows) > 0 && is_past(read->on, db_text(rows, 0, "timezone"));
    for (int row = 0; row < db_count(rows); row++) {
        int place = db_id(rows, row, "place") - 1;
        if (!read->states[place]) {
            AccountState made = {.id = read->ids[place],
                                 .version = db_int(rows, row, "version"),
                                 .name = g_strdup(db_text(rows, row, "name")),
                                 .above = db_id(rows, row, "above"),
                                 .counts_others = db_bool(rows, row, "counts_others"),
                                 .is_merged = db_bool(rows, row, "is_merged"),
                                 .state = g_intern_string(db_text(rows, row, "state")),
                                 .caps = db_bool(rows, row, "has_caps") ? cap_cache_new() : NULL,
                                 .on = read->on,
                                 .held_runs = db_int(rows, row, "held_runs")};
            read->states[place] = g_atomic_rc_box_dup(sizeof made, &made);
        }
        if (db_is_null(rows, row, "resource"))
            continue;
        Pool pool = {.resource = db_id(rows, row, "resource"),
                     .name = g_strdup(db_text(rows, row, "resource_name")),
                     .unit = g_strdup(db_text(rows, row, "unit")),
                     .last_used_on = db_day(rows, row, "last_used"),
                     .open = g_array_new(FALSE, FALSE, sizeof(OpenCost)),
                     .facts.counts_later_usage = !read->is_past};
        if (!db_is_null(rows, row, "through"))
            pool.facts.opening = (Opening){db_amount(rows, row, "amount"), db_day(rows, row, "through"), true,
                                           db_bool(rows, row, "is_debt")};
        AccountState *state = read->states[place];
        state->pools = with_room(state->pools, state->pool_count, sizeof pool);
        state->pools[state->pool_count++] = pool;
    }
}

static Pool *find_pool(const AccountRead *read, int place, int32_t resource) {
    AccountState *state = read->states[place - 1];
    for (size_t i = 0; i < state->pool_count; i++)
        if (state->pools[i].resource == resource)
            return &state->pools[i];
    return NULL;
}

static void add_grants(const AccountRead *read, const DbRows *rows) {
    Grant *grant = NULL;
    for (int row = 0; row < db_count(rows); row++) {
        Pool *pool = find_pool(read, db_id(rows, row, "place"), db_id(rows, row, "resource"));
        if (!pool)
            continue;
        PoolFacts *facts = &pool->facts;
        if (!grant || facts->grant_count == 0 || grant->id != db_int(rows, row, "id")) {
            Grant *grants = with_room(facts->grants, facts->grant_count, sizeof(Grant));
            facts->grants = grants;
            grant = &grants[facts->grant_count++];
            *grant = grant_from_row(rows, row);
        }
        if (!db_is_null(rows, row, "cut_day")) {
            Cut *cuts = with_room(grant->cuts, grant->cut_count, sizeof(Cut));
            cuts[grant->cut_count++] =
                (Cut){db_day(rows, row, "cut_day"), db_amount(rows, row, "cut_amount")};
            grant->cuts = cuts;
        }
    }
}

static void add_open_jobs(const AccountRead *read, const DbRows *rows) {
    for (int row = 0; row < db_count(rows); row++) {
        Pool *pool = find_pool(read, db_id(rows, row, "place"), db_id(rows, row, "resource"));
        OpenCost job = {.start = db_int(rows, row, "start_at"),
                        .seconds = db_int(rows, row, "seconds"),
                        .amount = db_int(rows, row, "amount"),
                        .user = db_id(rows, row, "user_id")};
        if (pool)
            g_array_append_val(pool->open, job);
    }
}

static void add_funded_days(const AccountRead *read, const DbRows *rows) {
    for (int row = 0; row < db_count(rows); row++) {
        Pool *pool = find_pool(read, db_id(rows, row, "place"), db_id(rows, row, "resource"));
        if (!pool)
            continue;
        PoolFacts *facts = &pool->facts;
        FundedDays *above = with_room(facts->funded_above, facts->funded_above_count, sizeof(FundedDays));
        above[facts->funded_above_count++] =
            (FundedDays){db_day(rows, row, "starts"), db_day(rows, row, "ends")};
        facts->funded_above = above;
    }
}

static int compare_users(const void *left, const void *right) {
    return ((const OpenCost *)left)->user - ((const OpenCost *)right)->user;
}

/* The open and held jobs of the accounts below. */
static bool read_jobs_below(Db *db, const AccountRead *read, GError **error) {
    g_autoptr(DbTable) ids = db_table_new(2);
    for (size_t i = 0; i < read->count; i++)
        if (read->states[i]->counts_others)
            db_table_add(ids, DB_INT(read->ids[i]), DB_INT(i + 1));
    if (db_table_rows(ids) == 0)
        return true;
    g_autoptr(DbRows) held = NULL;
    db_queue(db, sql_held_runs_below, DB_TABLE(ids));
    db_keep_rows(db, &held);
    g_autoptr(DbRows) jobs = db_query(db, error, sql_open_jobs_below, DB_TABLE(ids));
    if (!jobs)
        return false;
    for (int row = 0; row < db_count(held); row++)
        read->states[db_id(held, row, "place") - 1]->held_runs += db_int(held, row, "count");
    add_open_jobs(read, jobs);
    for (size_t i = 0; i < read->count; i++)
        for (size_t p = 0; p < read->states[i]->pool_count; p++)
            g_array_sort(read->states[i]->pools[p].open, compare_users);
    return true;
}

static void add_billed_days(AccountRead *read, const DbRows *rows) {
    for (int row = 0; row < db_count(rows); row++) {
        int place = db_id(rows, row, "place");
        const char *limit = db_text(rows, row, "monthly_limit");
        MonthlyLimit *kept = &read->limits[place - 1];
        kept->is_set = limit && amount_parse(limit, &kept->amount, NULL);
        Pool *pool = find_pool(read, place, db_id(rows, row, "resource"));
        if (!pool)
            continue;
        BilledDays *billed = with_room(pool->facts.billed, pool->facts.billed_count, sizeof(BilledDays));
        billed[pool->facts.billed_count++] =
            (BilledDays){db_day(rows, row, "starts"), db_day(rows, row, "ends"),
                         db_is_null(rows, row, "price") ? PRICE_NONE : db_int(rows, row, "price")};
        pool->facts.billed = billed;
    }
}

/* Everything but the usage, in one round trip. */
static bool read_accounts(Db *db, AccountRead *read, GError **error) {
    g_autoptr(DbTable) ids = db_table_new(1);
    for (size_t i = 0; i < read->count; i++)
        db_table_add(ids, DB_INT(read->ids[i]));
    g_autoptr(DbRows) pools = NULL;
    g_autoptr(DbRows) grants = NULL;
    db_queue(db, sql_account_pools, DB_TABLE(ids), DB_DAY(read->on));
    db_keep_rows(db, &pools);
    db_queue(db, sql_account_grants, DB_TABLE(ids));
    db_keep_rows(db, &grants);
    g_autoptr(DbRows) funded = NULL;
    db_queue(db, sql_account_funded_days, DB_TABLE(ids));
    db_keep_rows(db, &funded);
    g_autoptr(DbRows) billed = NULL;
    db_queue(db, sql_account_billed_days, DB_TABLE(ids), DB_DAY(read->on));
    db_keep_rows(db, &billed);
    g_autoptr(DbRows) jobs = db_query(db, error, sql_account_open_jobs, DB_TABLE(ids));
    if (!jobs)
        return false;
    add_pools(read, pools);
    for (size_t i = 0; i < read->count; i++)
        if (!read->states[i])
            return fail(error, ERROR_NOT_FOUND, "unknown_account", "there is no such account");
    add_grants(read, grants);
    add_billed_days(read, billed);
    add_funded_days(read, funded);
    add_open_jobs(read, jobs);
    return read_jobs_below(db, read, error);
}

/* Two rows may share a day: the pool's own, and that of the accounts below. */
static void add_usage(PoolFacts *facts, DayUsage day) {
    DayUsage *usage = (DayUsage *)facts->usage;
    if (facts->usage_count > 0 && usage[facts->usage_count - 1].day == day.day) {
        usage_add(&usage[facts->usage_count - 1], &day);
        return;
    }
    facts->usage = usage = with_room(usage, facts->usage_count, sizeof(DayUsage));
    usage[facts->usage_count++] = day;
}

static bool read_usage(Db *db, const GArray *pools, Day last, GError **error) {
    g_autoptr(DbTable) table = db_table_new(7);
    for (guint i = 0; i < pools->len; i++) {
        const UsageRead *wanted = &g_array_index(pools, UsageRead, i);
        PoolFacts *facts = &wanted->pool->facts;
        facts->usage_count = 0;
        g_autoptr(GArray) ranges = usage_ranges(facts, wanted->by_day_from, last);
        for (guint r = 0; r < ranges->len; r++) {
            UsageRange range = g_array_index(ranges, UsageRange, r);
            db_table_add(table, DB_INT(i), DB_INT(wanted->account->id), DB_INT(wanted->pool->resource),
                         DB_DAY(range.first), DB_DAY(range.last), DB_BOOL(range.by_day),
                         DB_BOOL(wanted->account->counts_others));
        }
    }
    g_autoptr(DbRows) rows = db_query(db, error, sql_usage_in_ranges, DB_TABLE(table));
    for (int row = 0; rows && row < db_count(rows); row++) {
        PoolFacts *facts = &g_array_index(pools, UsageRead, db_id(rows, row, "pool")).pool->facts;
        add_usage(facts, (DayUsage){db_day(rows, row, "day"), db_amount(rows, row, "amount"),
                                    db_amount(rows, row, "below"), db_amount(rows, row, "replaced"),
                                    db_amount(rows, row, "opening")});
    }
    return rows;
}

/* Computes the balances. Leaves in `pools` those that need more of their usage day by day. */
static void compute_balances(const AccountRead *read, GArray *pools) {
    for (guint i = pools->len; i-- > 0;) {
        UsageRead *wanted = &g_array_index(pools, UsageRead, i);
        Pool *pool = wanted->pool;
        pool->balance = balance_on(&pool->facts, read->on);
        Day needed = usage_by_day_needed(&pool->facts, &pool->balance);
        if (needed < wanted->by_day_from) {
            wanted->by_day_from = needed;
            continue;
        }
        if (pool->balance.opening.is_set)
            pool->opening_debt = balance_opening_debt(&pool->facts);
        if (pool->facts.billed_count > 0)
            pool->bill = bill_parts(&pool->facts, read->on);
        g_array_remove_index_fast(pools, i);
    }
}

static void add_monthly_limit(AccountState *state, Amount amount) {
    g_autofree const PoolFacts **facts = g_new(const PoolFacts *, state->pool_count);
    for (size_t i = 0; i < state->pool_count; i++)
        facts[i] = &state->pools[i].facts;
    MonthlyLimit limit = bill_against_limit(facts, state->pool_count, state->on, amount);
    for (size_t i = 0; i < state->pool_count; i++)
        if (state->pools[i].balance.is_billed)
            state->pools[i].balance.limit = limit;
}

static void drop_states(AccountRead *read) {
    for (size_t i = 0; i < read->count; i++)
        g_clear_pointer(&read->states[i], account_state_unref);
}

static bool read_in_snapshot(Db *db, void *context, GError **error) {
    AccountRead *read = context;
    drop_states(read); /* of an attempt that was rolled back */
    if (!read_accounts(db, read, error))
        return false;
    Day by_day_from = read->keeps_facts ? DAY_MIN : usage_by_day_from(read->on);
    g_autoptr(GArray) pools = g_array_new(FALSE, FALSE, sizeof(UsageRead));
    for (size_t i = 0; i < read->count; i++)
        for (size_t p = 0; p < read->states[i]->pool_count; p++)
            g_array_append_vals(pools, &(UsageRead){read->states[i], &read->states[i]->pools[p], by_day_from},
                                1);
    while (pools->len > 0) {
        if (!read_usage(db, pools, read->keeps_facts || !read->is_past ? DAY_MAX : read->on, error))
            return false;
        compute_balances(read, pools);
    }
    for (size_t i = 0; i < read->count; i++) {
        if (read->limits[i].is_set)
            add_monthly_limit(read->states[i], read->limits[i].amount);
        for (size_t p = 0; !read->keeps_facts && p < read->states[i]->pool_count; p++)
            clear_facts(&read->states[i]->pools[p].facts);
    }
    return true;
}

static bool read_states(Db *db, AccountRead *read, GError **error) {
    /* A snapshot cannot begin behind queued statements. */
    if (!db_in_transaction(db) && !db_flush(db, error))
        return false;
    if (db_transact(db, DB_SNAPSHOT, read_in_snapshot, read, error))
        return true;
    drop_states(read);
    return false;
}

AccountState *account_state_load(Db *db, int32_t account, Day on, GError **error) {
    AccountRead read = {.on = on, .keeps_facts = true, .count = 1, .ids = {account}};
    return read_states(db, &read, error) ? read.states[0] : NULL;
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

json_t *pool_summary(const Pool *pool, int64_t now, GTimeZone *zone) {
    Balance balance = pool ? pool_balance(pool, now, zone) : (Balance){.state = POOL_UNFUNDED};
    return json_pack("{soso soso ss}", "granted", json_amount(balance.granted), "used",
                     json_amount(balance.used), "remaining", json_amount(balance.remaining), "available",
                     json_amount(balance.available), "state",
                     pool_state_name(balance_draws_above(&balance) ? POOL_ACTIVE : balance.state));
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

static AccountState *cache_find(AccountCache *cache, AccountVersion account, Day on) {
    pthread_mutex_lock(&cache->lock);
    AccountState *state = g_hash_table_lookup(cache->states, GINT_TO_POINTER(account.id));
    state =
        state && state->version == account.version && state->on == on ? g_atomic_rc_box_acquire(state) : NULL;
    pthread_mutex_unlock(&cache->lock);
    return state;
}

static void cache_add(AccountCache *cache, AccountState *const *states, size_t count) {
    pthread_mutex_lock(&cache->lock);
    for (size_t i = 0; i < count; i++)
        g_hash_table_insert(cache->states, GINT_TO_POINTER(states[i]->id),
                            g_atomic_rc_box_acquire(states[i]));
    pthread_mutex_unlock(&cache->lock);
}

void account_cache_add(AccountCache *cache, const GPtrArray *states) {
    cache_add(cache, (AccountState *const *)states->pdata, states->len);
}

GPtrArray *account_states_get(AccountCache *cache, Db *db, const AccountVersion *accounts, size_t count,
                              Day on, GError **error) {
    g_autoptr(GPtrArray) states = g_ptr_array_new_full((guint)count, (GDestroyNotify)account_state_unref);
    while (states->len < count) {
        AccountRead read = {.on = on};
        guint places[ACCOUNTS_PER_READ];
        while (states->len < count && read.count < ACCOUNTS_PER_READ) {
            AccountVersion account = accounts[states->len];
            AccountState *cached = cache ? cache_find(cache, account, on) : NULL;
            if (!cached) {
                places[read.count] = states->len;
                read.ids[read.count++] = account.id;
            }
            g_ptr_array_add(states, cached);
        }
        if (read.count == 0)
            break;
        if (!read_states(db, &read, error))
            return NULL;
        for (size_t i = 0; i < read.count; i++)
            states->pdata[places[i]] = read.states[i];
        if (cache && !db_in_transaction(db) && on == zone_day(cache->zone, instant_now()))
            cache_add(cache, read.states, read.count);
    }
    return g_steal_pointer(&states);
}

AccountState *account_state_get(AccountCache *cache, Db *db, AccountVersion account, Day on, GError **error) {
    g_autoptr(GPtrArray) states = account_states_get(cache, db, &account, 1, on, error);
    return states ? g_steal_pointer(&states->pdata[0]) : NULL;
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
