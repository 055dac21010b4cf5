#include "lib/balance/balance.h"

#include "lib/balance/replay.h"

enum {
    LOW_PERCENT = 10,  /* left of what can be spent today */
    LOSS_PERCENT = 10, /* of what is left: a smaller loss is no headline */
    ENDING_DAYS = 30,  /* hours that expire with the last grant are a headline from this close */
};

static void add_live_grants(Balance *balance, const Replay *replay) {
    const PoolFacts *facts = replay->facts;
    Day on = balance->on;
    for (size_t g = 0; g < facts->grant_count; g++) {
        const Grant *grant = &facts->grants[g];
        balance->ever_granted |= grant->starts <= on;
        if (grant->ends < on && (balance->last_ended == DAY_NONE || grant->ends > balance->last_ended))
            balance->last_ended = grant->ends;
        if (!grant_is_live(grant, on))
            continue;
        bool is_first = balance->period_starts == DAY_NONE;
        balance->period_starts = MIN(balance->period_starts, grant->starts);
        balance->period_ends = is_first ? grant->ends : MAX(balance->period_ends, grant->ends);
        Amount amount = replay->grants[g].amount;
        balance->granted += amount;
        if (grant->ends == DAY_NONE)
            continue;
        int64_t days = grant->ends - grant->starts + 1;
        balance->even_share += amount_scale(amount, on - grant->starts + 1, days);
        balance->granted_rate += amount_scale(amount, 1, days * 24);
    }
}

static void add_expiry(Balance *balance, const Slice *slice) {
    if (slice->left == 0 || slice->to == DAY_NONE || slice->to > balance->expires_on)
        return;
    balance->expires_on = slice->to;
    balance->expiring += slice->left;
}

/* Gives what the slices that can be spent today held at first. */
static Amount add_slices(Balance *balance, const Replay *replay) {
    Amount usable = 0;
    for (size_t i = 0; i < replay->slice_count; i++) {
        const Slice *slice = &replay->slices[i];
        bool is_released = slice->from <= replay->day;
        if (is_released)
            balance->released += slice->amount;
        if (!grant_is_live(slice->grant, replay->day))
            continue;
        balance->used += slice->amount - slice->left;
        if (!is_released)
            balance->unreleased += slice->amount;
        else if (slice->to >= replay->day) {
            balance->remaining += slice->left;
            usable += slice->amount;
            add_expiry(balance, slice);
        }
    }
    return usable;
}

static void add_funding_above(Balance *balance, const Replay *replay) {
    balance->ever_funded_above = replay->above_begun > 0;
    if (balance->ever_granted || balance->is_billed || replay->above_ended == replay->above_begun)
        return;
    balance->draws_since = replay->facts->funded_above[replay->above_ended].first;
    balance->used = replay->paid_above - replay->paid_above_before[replay->above_ended];
}

static PoolState state_of(const Balance *balance, Amount usable) {
    if (balance->is_billed)
        return balance->remaining > 0 ? POOL_ACTIVE : POOL_BILLED;
    if (balance->period_starts == DAY_NONE)
        return POOL_UNFUNDED;
    if (balance->remaining <= 0)
        return POOL_EXHAUSTED;
    return balance->remaining * 100 <= usable * LOW_PERCENT ? POOL_LOW : POOL_ACTIVE;
}

static Balance read_balance(const Replay *replay) {
    Balance balance = {
        .on = replay->day,
        .used = replay->debt,
        .remaining = -replay->debt,
        .debt = replay->debt,
        .unfunded = replay->unfunded,
        .expired = replay->expired,
        .written_off = replay->written_off,
        .usage = replay->usage,
        .paid_above = replay->paid_above,
        .draws_since = DAY_NONE,
        .billable = replay->billable,
        .is_billed = replay->billed,
        .price = replay->billed ? replay->billed->price : PRICE_NONE,
        .period_starts = DAY_NONE,
        .period_ends = DAY_NONE,
        .funded_through = DAY_NONE,
        .runs_out_on = DAY_NONE,
        .expires_on = DAY_NONE,
        .next_grant = replay_next_release(replay),
        .loss.on = DAY_NONE,
        .last_ended = DAY_NONE,
        .exhausted_since = replay->exhausted_since,
        .empty_since = replay->empty_since,
    };
    if (!opening_covers(&replay->facts->opening, replay->day + 1))
        balance.opening = replay->facts->opening;
    add_live_grants(&balance, replay);
    Amount usable = add_slices(&balance, replay);
    add_funding_above(&balance, replay);
    balance.state = state_of(&balance, usable);
    balance.available = balance.remaining;
    return balance;
}

static Amount recent_rate(const PoolFacts *facts, Day on) {
    return usage_recent_rate(facts->usage, facts->usage_count, &facts->opening, on);
}

static Amount booked_rate(const PoolFacts *facts, Day on) {
    return facts->counts_later_usage
               ? usage_booked_rate(facts->usage, facts->usage_count, &facts->opening, on)
               : 0;
}

static PoolFacts with_usage(PoolFacts facts, const GArray *usage) {
    facts.usage = (const DayUsage *)usage->data;
    facts.usage_count = usage->len;
    return facts;
}

static bool has_bookings(const PoolFacts *facts, Day on) {
    return facts->counts_later_usage && facts->usage_count > 0 &&
           facts->usage[facts->usage_count - 1].day > on;
}

/* The most that the usage booked after `on` would leave unpaid, if `spent` were used on that day. */
static Amount unpaid_bookings(const PoolFacts *facts, Day on, Amount spent) {
    g_auto(Replay) replay = replay_new(facts);
    replay_to(&replay, on);
    replay_spend(&replay, spent);
    Amount most = 0;
    for (size_t i = 0; i < facts->usage_count; i++) {
        replay_to(&replay, facts->usage[i].day);
        most = MAX(most, replay.debt + replay.written_off);
    }
    return most;
}

static Day end_of_renewals(const PoolFacts *facts, Day ends) {
    Day earlier;
    do {
        earlier = ends;
        for (size_t g = 0; g < facts->grant_count && ends != DAY_NONE; g++)
            if (grant_is_live(&facts->grants[g], ends + 1))
                ends = facts->grants[g].ends;
    } while (ends != earlier);
    return ends;
}

static void add_forecast(Balance *balance, Replay *replay) {
    balance->runs_out_on = balance->exhausted_since;
    if (balance->state != POOL_ACTIVE && balance->state != POOL_LOW)
        return;
    const PoolFacts *facts = replay->facts;
    Day on = balance->on;
    balance->funded_through = end_of_renewals(facts, balance->period_ends);
    if (has_bookings(facts, on))
        balance->booked = unpaid_bookings(facts, on, balance->remaining) - unpaid_bookings(facts, on, 0);
    Forecast forecast =
        replay_forecast(replay, recent_rate(facts, on), booked_rate(facts, on),
                        MIN(balance->period_ends, DAY_MAX), MAX(balance->remaining * LOSS_PERCENT / 100, 1));
    balance->runs_out_on = forecast.runs_out_on;
    balance->loss = forecast.loss;
}

Balance balance_on(const PoolFacts *facts, Day on) {
    g_auto(Replay) replay = replay_new(facts);
    replay_to(&replay, on);
    Balance balance = read_balance(&replay);
    add_forecast(&balance, &replay);
    return balance;
}

Balance balance_shifted(const PoolFacts *facts, const DayUsage *shifts, size_t count, Day on) {
    g_autoptr(GArray) usage = usage_with_changes(facts->usage, facts->usage_count, shifts, count);
    PoolFacts shifted = with_usage(*facts, usage);
    return balance_on(&shifted, on);
}

Outlook balance_outlook(const Balance *balance) {
    if (balance->state == POOL_UNFUNDED) {
        if (balance->next_grant.on != DAY_NONE)
            return (Outlook){OUTLOOK_NOT_STARTED, balance->next_grant.on, balance->next_grant.amount};
        return (Outlook){balance->ever_granted ? OUTLOOK_ENDED : OUTLOOK_NO_GRANT, balance->last_ended};
    }
    if (balance->state == POOL_BILLED)
        return (Outlook){OUTLOOK_BILLED, DAY_NONE};
    if (balance->state == POOL_EXHAUSTED)
        return (Outlook){OUTLOOK_EXHAUSTED, balance->runs_out_on};
    DatedAmount loss = balance->loss;
    if (loss.on < balance->period_ends || loss.on - balance->on < ENDING_DAYS)
        return (Outlook){OUTLOOK_EXPIRES, loss.on, loss.amount};
    if (balance->runs_out_on != DAY_NONE)
        return (Outlook){OUTLOOK_RUNS_OUT, balance->runs_out_on};
    return (Outlook){OUTLOOK_LASTS, balance->period_ends};
}

Amount balance_percent(const Balance *balance, Amount used) {
    Amount whole = balance_whole(balance);
    return whole > 0 ? used * 100 * AMOUNT_ONE / whole : 100 * AMOUNT_ONE;
}

OpeningDebt balance_opening_debt(const PoolFacts *facts) {
    const Opening *opening = &facts->opening;
    Balance stated = balance_on(facts, opening->through);
    OpeningDebt debt = {stated.debt};
    if (stated.expired == 0 || opening->is_debt)
        return debt;
    /* Borrowing from later slices would hide a debt. */
    g_autofree Grant *grants = g_memdup2(facts->grants, facts->grant_count * sizeof(Grant));
    for (size_t i = 0; i < facts->grant_count; i++)
        grants[i].slice_borrow = 0;
    PoolFacts plain = *facts;
    plain.grants = grants;
    stated = balance_on(&plain, opening->through);
    plain.opening = (Opening){0};
    Balance recorded = balance_on(&plain, opening->through);
    Amount paid_by_expired = stated.expired - recorded.expired, gap = ABS(stated.usage - recorded.usage);
    bool is_all_usage = gap * 100 <= recorded.usage && gap * 2 < paid_by_expired;
    debt.is_doubtful = stated.debt > recorded.debt || is_all_usage;
    return debt;
}

Balance *balance_series(const PoolFacts *facts, Day from, Day to) {
    g_auto(Replay) replay = replay_new(facts);
    Balance *series = g_new(Balance, (size_t)(to - from + 1));
    for (Day day = from; day <= to; day++) {
        replay_to(&replay, day);
        series[day - from] = read_balance(&replay);
    }
    return series;
}

GArray *balance_expected_usage(const PoolFacts *facts, Day on, Day to, Amount *daily) {
    *daily = recent_rate(facts, on);
    size_t known = facts->usage_count;
    while (!facts->counts_later_usage && known > 0 && facts->usage[known - 1].day > on)
        known--;
    g_autoptr(GArray) to_come = g_array_new(FALSE, FALSE, sizeof(DayUsage));
    for (DayUsage next = {on + 1, *daily}; next.day <= to; next.day++)
        g_array_append_val(to_come, next);
    Amount twice = booked_rate(facts, on);
    for (const DayUsage *day = facts->usage; twice > 0 && day < facts->usage + known; day++)
        if (day->day > on && day->day <= to)
            g_array_index(to_come, DayUsage, day->day - on - 1).amount -= MIN(twice, day->amount);
    return usage_with_changes(facts->usage, known, (const DayUsage *)to_come->data, to_come->len);
}

Balance *balance_forecast(const PoolFacts *facts, Day on, Day to, Amount *daily) {
    g_autoptr(GArray) usage = balance_expected_usage(facts, on, to, daily);
    PoolFacts expected = with_usage(*facts, usage);
    return balance_series(&expected, on, to);
}

Amount *balance_grants_left(const PoolFacts *facts, Day on) {
    g_auto(Replay) replay = replay_new(facts);
    replay_to(&replay, on);
    Amount *left = g_new0(Amount, facts->grant_count + 1);
    for (size_t i = replay.expired_count; i < replay.slice_count; i++)
        if (replay.slices[i].from <= on)
            left[replay.slices[i].grant - facts->grants] += replay.slices[i].left;
    return left;
}

Amount balance_grant_left(const PoolFacts *facts, int64_t grant_id, Day on) {
    g_autofree Amount *left = balance_grants_left(facts, on);
    for (size_t g = 0; g < facts->grant_count; g++)
        if (facts->grants[g].id == grant_id)
            return left[g];
    return 0;
}

Movements balance_movements(const Balance *opening, const Balance *closing) {
    return (Movements){
        .opening = opening->remaining,
        .released = closing->released - opening->released,
        .usage = closing->usage - opening->usage,
        .unfunded = closing->unfunded - opening->unfunded,
        .paid_above = closing->paid_above - opening->paid_above,
        .billable = closing->billable - opening->billable,
        .expired = closing->expired - opening->expired,
        .written_off = closing->written_off - opening->written_off,
        .closing = closing->remaining,
    };
}

static Amount cost_between(const OpenCost *job, int64_t from, int64_t to) {
    return to > from && job->seconds > 0 ? amount_scale(job->amount, to - from, job->seconds) : 0;
}

OpenTotals balance_open_totals(const Balance *balance, const OpenCost *open, size_t count, int64_t now,
                               GTimeZone *zone) {
    Day first = opening_first_debited_day(&balance->opening);
    if (balance_period_starts(balance) != DAY_NONE)
        first = MAX(first, balance_period_starts(balance));
    int64_t began = count > 0 ? zone_midnight(zone, first) : 0;
    OpenTotals totals = {0};
    for (const OpenCost *job = open; count > 0; job++, count--) {
        if (job->start == 0) {
            totals.queued += job->amount;
            continue;
        }
        int64_t from = MAX(job->start, began);
        /* A job that overruns its limit has already cost more than the limit's worth. */
        int64_t limit = job->start + job->seconds;
        bool is_runaway = now - limit > RUNAWAY_PAST_LIMIT_S;
        int64_t ran_to = is_runaway ? limit : now;
        Amount so_far = cost_between(job, from, ran_to);
        totals.running += so_far;
        totals.runaway += is_runaway ? so_far : 0;
        totals.reserved += cost_between(job, from, MAX(limit, ran_to));
    }
    return totals;
}

void balance_add_open(Balance *balance, const OpenCost *open, size_t count, int64_t now, GTimeZone *zone) {
    OpenTotals totals = balance_open_totals(balance, open, count, now, zone);
    balance->running = totals.running;
    balance->runaway = totals.runaway;
    balance->reserved = totals.reserved;
    balance->queued = totals.queued;
    balance->available = balance->remaining - balance->reserved;
    if (balance->is_billed)
        balance->available = MAX(balance->available, 0);
}

const char *pool_state_name(PoolState state) {
    static const char *const names[] = {
        [POOL_UNFUNDED] = "unfunded",   [POOL_ACTIVE] = "active", [POOL_LOW] = "low",
        [POOL_EXHAUSTED] = "exhausted", [POOL_BILLED] = "billed",
    };
    return names[state];
}
