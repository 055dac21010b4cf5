#include "lib/ledger/pools/account_change.h"

#include "lib/ledger/pools/pool_shift.h"

static Grant copy_grant(Grant grant) {
    grant.cuts = g_memdup2(grant.cuts, grant.cut_count * sizeof(Cut));
    return grant;
}

static void copy_grants(PoolFacts *facts, const PoolChange *change) {
    Grant *grants = g_new(Grant, facts->grant_count + 1);
    size_t count = 0;
    for (size_t i = 0; i < facts->grant_count; i++)
        if (!change->grant || facts->grants[i].id != change->grant->id)
            grants[count++] = copy_grant(facts->grants[i]);
    if (change->grant && !change->is_revoked)
        grants[count++] = copy_grant(*change->grant);
    facts->grants = grants;
    facts->grant_count = count;
}

static void copy_usage(PoolFacts *facts, DayUsage added) {
    GArray *usage = g_array_sized_new(FALSE, FALSE, sizeof(DayUsage), (guint)facts->usage_count + 1);
    g_array_append_vals(usage, facts->usage, (guint)facts->usage_count);
    if (added.amount)
        day_usage_add(usage, added.day, added.amount);
    facts->usage_count = usage->len;
    facts->usage = (DayUsage *)g_array_free(usage, FALSE);
}

static Pool pool_after(Pool pool, const PoolChange *change, Day on) {
    bool is_changed = pool.resource == change->resource;
    const PoolChange *own = is_changed ? change : &(PoolChange){0};
    pool.name = g_strdup(pool.name);
    pool.unit = g_strdup(pool.unit);
    g_array_ref(pool.open);
    copy_grants(&pool.facts, own);
    copy_usage(&pool.facts, own->usage);
    if (own->usage.amount && (pool.last_used_on == DAY_NONE || pool.last_used_on < own->usage.day))
        pool.last_used_on = own->usage.day;
    if (is_changed)
        pool_settle(&pool, on);
    return pool;
}

/* Whether something that begins on `day` would begin inside a month that stands as one sum. */
static bool divides_a_sum(const AccountState *state, Day day) {
    return day < state->by_day_from && day != day_month_start(day);
}

static bool can_take_grant(const AccountState *state, const Pool *pool, const Grant *grant) {
    /* Transfers cut a grant's slices, and the change does not say how. */
    for (size_t i = 0; grant->slice_months && i < pool->facts.grant_count; i++)
        if (pool->facts.grants[i].id == grant->id)
            return false;
    return !divides_a_sum(state, grant->starts) &&
           (grant->ends == DAY_NONE || !divides_a_sum(state, grant->ends + 1));
}

static bool can_take(const AccountState *state, const PoolChange *change) {
    const Pool *pool = NULL;
    for (size_t i = 0; i < state->pool_count; i++)
        pool = state->pools[i].resource == change->resource ? &state->pools[i] : pool;
    if (!change->resource)
        return true;
    if (!pool || state->by_day_from == DAY_NONE)
        return false;
    return change->usage.day <= state->on && (!change->grant || can_take_grant(state, pool, change->grant));
}

AccountState *account_state_after(const AccountState *before, const PoolChange *change, int64_t version) {
    if (!can_take(before, change))
        return NULL;
    g_autoptr(AccountState) after = g_atomic_rc_box_dup(sizeof *before, (AccountState *)before);
    after->version = version;
    after->name = g_strdup(before->name);
    after->pools = g_new(Pool, before->pool_count);
    for (size_t i = 0; i < before->pool_count; i++)
        after->pools[i] = pool_after(before->pools[i], change, before->on);
    bool is_exact = !change->resource || account_state_first_dry_day(after) >= after->by_day_from;
    return is_exact ? g_steal_pointer(&after) : NULL;
}
