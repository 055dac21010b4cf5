#include "lib/balance/balance.h"

#include "lib/balance/walk.h"

enum {
    LOW_PERCENT = 10,      /* left of what can be spent today */
    FORECAST_DAYS_MIN = 7, /* so that a new pool's first busy day is not taken for its habit */
};

static void add_live_grants(Balance *balance, const PoolFacts *facts) {
    Day on = balance->on;
    for (size_t g = 0; g < facts->grant_count; g++) {
        const Grant *grant = &facts->grants[g];
        balance->ever_granted |= grant->starts <= on;
        if (!grant_is_live(grant, on))
            continue;
        bool is_first = balance->period_starts == DAY_NONE;
        balance->period_starts = MIN(balance->period_starts, grant->starts);
        balance->period_ends = is_first ? grant->ends : MAX(balance->period_ends, grant->ends);
        balance->granted += grant->amount;
        if (grant->ends != DAY_NONE)
            balance->even_share +=
                amount_scale(grant->amount, on - grant->starts + 1, grant->ends - grant->starts + 1);
    }
}

static void add_expiry(Balance *balance, const Slice *slice) {
    if (slice->left == 0 || slice->to == DAY_NONE || slice->to > balance->expires_on)
        return;
    balance->expires_on = slice->to;
    balance->expiring += slice->left;
}

/* Gives what the slices that can be spent today held at first. */
static Amount add_slices(Balance *balance, const Walk *walk) {
    Amount usable = 0;
    for (size_t i = 0; i < walk->slice_count; i++) {
        const Slice *slice = &walk->slices[i];
        bool is_released = slice->from <= walk->day;
        if (is_released)
            balance->released += slice->amount;
        if (!grant_is_live(slice->grant, walk->day))
            continue;
        balance->used += slice->amount - slice->left;
        if (!is_released)
            balance->unreleased += slice->amount;
        else if (slice->to >= walk->day) {
            balance->remaining += slice->left;
            usable += slice->amount;
            add_expiry(balance, slice);
        }
    }
    return usable;
}

static PoolState state_of(const Balance *balance, Amount usable) {
    if (balance->period_starts == DAY_NONE)
        return POOL_UNFUNDED;
    if (balance->remaining <= 0)
        return POOL_EXHAUSTED;
    return balance->remaining * 100 <= usable * LOW_PERCENT ? POOL_LOW : POOL_ACTIVE;
}

static Balance read_balance(const Walk *walk) {
    Balance balance = {
        .on = walk->day,
        .used = walk->debt,
        .remaining = -walk->debt,
        .debt = walk->debt,
        .unfunded = walk->unfunded,
        .expired = walk->expired,
        .written_off = walk->written_off,
        .usage = walk->usage,
        .period_starts = DAY_NONE,
        .period_ends = DAY_NONE,
        .runs_out_on = DAY_NONE,
        .expires_on = DAY_NONE,
        .exhausted_since = walk->exhausted_since,
        .empty_since = walk->empty_since,
    };
    add_live_grants(&balance, walk->facts);
    Amount usable = add_slices(&balance, walk);
    balance.state = state_of(&balance, usable);
    balance.available = balance.remaining;
    return balance;
}

static Amount recent_daily_rate(const Walk *walk) {
    const DayUsage *days = walk->facts->usage;
    Amount sum = 0;
    for (size_t i = walk->usage_taken; i > 0 && days[i - 1].day > walk->day - FORECAST_DAYS; i--)
        sum += days[i - 1].amount;
    return sum == 0 ? 0 : sum / CLAMP(walk->day - days[0].day + 1, FORECAST_DAYS_MIN, FORECAST_DAYS);
}

static Day forecast(Walk *walk, const Balance *balance) {
    if (balance->state == POOL_EXHAUSTED || balance->state == POOL_UNFUNDED)
        return balance->exhausted_since;
    Amount daily = recent_daily_rate(walk);
    return daily == 0 ? DAY_NONE : walk_until_exhausted(walk, daily, MIN(balance->period_ends, DAY_MAX));
}

Balance balance_on(const PoolFacts *facts, Day on) {
    g_auto(Walk) walk = walk_new(facts);
    walk_to(&walk, on);
    Balance balance = read_balance(&walk);
    balance.runs_out_on = forecast(&walk, &balance);
    return balance;
}

Balance *balance_series(const PoolFacts *facts, Day from, Day to) {
    g_auto(Walk) walk = walk_new(facts);
    Balance *series = g_new(Balance, (size_t)(to - from + 1));
    for (Day day = from; day <= to; day++) {
        walk_to(&walk, day);
        series[day - from] = read_balance(&walk);
    }
    return series;
}

Balance *balance_forecast(const PoolFacts *facts, Day on, Day to, Amount *daily) {
    g_auto(Walk) walk = walk_new(facts);
    walk_to(&walk, on);
    *daily = recent_daily_rate(&walk);
    g_autoptr(GArray) usage = g_array_new(FALSE, FALSE, sizeof(DayUsage));
    g_array_append_vals(usage, facts->usage, (guint)walk.usage_taken);
    for (DayUsage next = {on + 1, *daily}; next.day <= to; next.day++)
        g_array_append_val(usage, next);
    PoolFacts supposed = *facts;
    supposed.usage = (const DayUsage *)usage->data;
    supposed.usage_count = usage->len;
    return balance_series(&supposed, on, to);
}

Amount balance_grant_left(const PoolFacts *facts, int64_t grant_id, Day on) {
    g_auto(Walk) walk = walk_new(facts);
    walk_to(&walk, on);
    Amount left = 0;
    for (size_t i = walk.expired_count; i < walk.slice_count; i++)
        if (walk.slices[i].grant->id == grant_id && walk.slices[i].from <= on)
            left += walk.slices[i].left;
    return left;
}

Movements balance_movements(const Balance *opening, const Balance *closing) {
    return (Movements){
        .opening = opening->remaining,
        .released = closing->released - opening->released,
        .usage = closing->usage - opening->usage,
        .unfunded = closing->unfunded - opening->unfunded,
        .expired = closing->expired - opening->expired,
        .written_off = closing->written_off - opening->written_off,
        .closing = closing->remaining,
    };
}

static Amount cost_between(const OpenCost *job, int64_t from, int64_t to) {
    return to > from && job->seconds > 0 ? amount_scale(job->amount, to - from, job->seconds) : 0;
}

void balance_add_open(Balance *balance, const OpenCost *open, size_t count, int64_t now, GTimeZone *zone) {
    bool has_period = count > 0 && balance->period_starts != DAY_NONE;
    int64_t began = has_period ? zone_midnight(zone, balance->period_starts) : 0;
    for (const OpenCost *job = open; count > 0; job++, count--) {
        if (job->start == 0) {
            balance->queued += job->amount;
            continue;
        }
        int64_t from = MAX(job->start, began);
        /* A job that overruns its limit has already cost more than the limit's worth. */
        int64_t limit = job->start + job->seconds;
        int64_t ran_to = now - limit > RUNAWAY_PAST_LIMIT_S ? limit : now;
        balance->running += cost_between(job, from, ran_to);
        balance->reserved += cost_between(job, from, MAX(limit, ran_to));
    }
    balance->available = balance->remaining - balance->reserved;
}

const char *pool_state_name(PoolState state) {
    static const char *const names[] = {
        [POOL_UNFUNDED] = "unfunded",
        [POOL_ACTIVE] = "active",
        [POOL_LOW] = "low",
        [POOL_EXHAUSTED] = "exhausted",
    };
    return names[state];
}
