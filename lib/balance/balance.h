/* A pool's balance, as a pure function of its grants and its usage: see docs/balances.md. */
#pragma once

#include "lib/balance/usage.h"
#include "lib/base/money.h"

/* What a transfer took out of a grant. The days before it keep the larger amount. */
typedef struct {
    Day day;
    Amount amount;
} Cut;

typedef struct {
    int64_t id; /* a lower id is an older entry */
    Amount amount;
    Day starts, ends; /* inclusive; `ends` may be DAY_NONE */
    bool carry_debt;
    bool is_rate;     /* awarded as a pace, such as 50 core-years */
    int slice_months; /* 0 for no slices, 1 or 3 */
    int slice_carry, slice_borrow;
    bool has_equal_slices; /* and not sized by their days */
    const Cut *cuts;       /* oldest first; `amount` is already net of them */
    size_t cut_count;
} Grant;

enum {
    GRANT_SLICES_MAX = 240
};

static inline bool grant_is_live(const Grant *grant, Day day) {
    return grant->starts <= day && day <= grant->ends;
}

/* Refuses an invalid grant: a negative amount, an end before its start, slices without an end. The
 * functions below take only grants that pass. */
bool grant_check(const Grant *grant, GError **error);

/* What a grant makes spendable from `from` through `to`, before any cut: all of it on its first day, or slice
 * by slice. */
Amount grant_released(const Grant *grant, Day from, Day to);

/* What each of its cuts takes from `from` through `to`. Free it. */
Amount *grant_cut_amounts(const Grant *grant, Day from, Day to);

/* A running or waiting job, which will cost `amount` over `seconds`. */
typedef struct {
    int64_t start; /* 0 while it waits */
    int64_t seconds;
    int64_t amount;
    int32_t user;
} OpenCost;

/* A job that is further past its limit than this is a runaway, and counts only up to its limit. */
enum {
    RUNAWAY_PAST_LIMIT_S = 3600
};

/* Days on which the grants are a free allowance, and usage beyond them is billable at one price. */
typedef struct {
    Day first, last; /* `last` may be DAY_NONE */
    UnitPrice price; /* PRICE_NONE where the price list has none */
} BilledDays;

/* Days on which a pool above has a live grant or is billed. */
typedef struct {
    Day first, last; /* `last` may be DAY_NONE */
} FundedDays;

typedef struct {
    const Grant *grants; /* in any order */
    size_t grant_count;
    const DayUsage *usage; /* by rising day; also of the days that the opening balance covers */
    size_t usage_count;
    Opening opening;
    bool counts_later_usage;  /* in the forecast, as booked ahead. A past day's forecast must not know it */
    const BilledDays *billed; /* in order, with no overlap */
    size_t billed_count;
    const FundedDays *funded_above; /* by rising first day; they may overlap */
    size_t funded_above_count;
} PoolFacts;

typedef enum {
    POOL_UNFUNDED,
    POOL_ACTIVE,
    POOL_LOW,
    POOL_EXHAUSTED,
    POOL_BILLED, /* with no allowance left */
} PoolState;

typedef struct {
    Day on; /* DAY_NONE for none */
    Amount amount;
} DatedAmount;

/* Of all an account's pools together. The amounts are of the currency. */
typedef struct {
    bool is_set;
    Amount amount, spent;
    Day reached_on; /* or DAY_NONE */
} MonthlyLimit;

typedef struct {
    Day on;
    Amount granted, used, remaining, debt, unreleased;
    Amount unfunded, expired, written_off;       /* totals so far */
    Amount released, usage;                      /* totals so far; see Movements */
    Amount running, reserved, queued, available; /* see balance_add_open */
    Amount runaway;                              /* likewise */
    Amount even_share;                           /* of the live grants that end, through this day */
    Amount granted_rate;                         /* what they give an hour, at an even pace */
    Day period_starts, period_ends;              /* of the live grants; DAY_NONE where there is none */
    Day funded_through;                          /* period_ends, or the end of renewals that leave no gap */
    Day runs_out_on;                             /* at the recent rate; DAY_NONE for not before they end */
    Day exhausted_since;                         /* DAY_NONE unless exhausted */
    Day empty_since;        /* the same, but it continues through days with no live grant */
    Day expires_on;         /* the last day of the next hours to expire, or DAY_NONE */
    Amount expiring;        /* how many expire then, unless they are used */
    DatedAmount next_grant; /* the next grants and slices to begin */
    DatedAmount loss;       /* at the recent rate, the first day by which a tenth of `remaining` expires */
    Amount booked;          /* the part of `remaining` that charges on later days need */
    Day last_ended;         /* the last day of the latest grant that has ended, or DAY_NONE */
    Opening opening;        /* from its cut-over day on. `usage` includes it */
    Amount billable;        /* total so far */
    bool is_billed;         /* on this day */
    UnitPrice price;        /* where it is billed, or PRICE_NONE */
    MonthlyLimit limit;     /* the ledger adds it: see bill_against_limit */
    Amount paid_above;      /* total so far: usage that only the pools above had grants for */
    Day draws_since;        /* see balance_draws_above; DAY_NONE otherwise */
    bool ever_granted, ever_funded_above;
    PoolState state;
} Balance;

/* Whether it has never had a grant, while a pool above it has a live one. Its state is POOL_UNFUNDED, and its
 * `used` is what it has drawn since the oldest of those grants began. */
static inline bool balance_draws_above(const Balance *balance) {
    return !balance->ever_granted && balance->ever_funded_above && balance->draws_since != DAY_NONE;
}

/* The first day of the usage that `used` is about, or DAY_NONE. */
static inline Day balance_period_starts(const Balance *balance) {
    return balance_draws_above(balance) ? balance->draws_since : balance->period_starts;
}

/* Whether its `available` bounds the pools below it. After its last grant has ended, it still does. */
static inline bool balance_is_limit(const Balance *balance) {
    return balance->ever_granted && !balance->is_billed;
}

/* What `remaining` would be at an even pace. */
static inline Amount balance_even_remaining(const Balance *balance) {
    return balance->granted - balance->unreleased - balance->even_share;
}

/* What new jobs can use, where a policy holds back some of the hours. */
static inline Amount balance_spare(const Balance *balance, Amount held_back) {
    return MAX(balance->available - MAX(balance->booked, held_back), 0);
}

/* The 100% of a share such as "80% used". It leaves out what has expired or is still to come. */
static inline Amount balance_whole(const Balance *balance) {
    return balance->used + balance->remaining;
}

typedef enum {
    OUTLOOK_NO_GRANT,
    OUTLOOK_NOT_STARTED, /* the first day of the next grant, and its amount */
    OUTLOOK_ENDED,       /* the last day of the last grant */
    OUTLOOK_EXHAUSTED,   /* since that day */
    OUTLOOK_RUNS_OUT,
    OUTLOOK_EXPIRES, /* that amount will go unused by that day */
    OUTLOOK_LASTS,   /* through the live grants' last day, if they have one */
    OUTLOOK_BILLED,
} OutlookKind;

typedef struct {
    OutlookKind kind;
    Day on;
    Amount amount;
} Outlook;

/* The first thing that happens to a pool's hours. */
Outlook balance_outlook(const Balance *balance);

/* `used` as a percentage of balance_whole, rounded down. It is 100 where the whole is nothing. */
Amount balance_percent(const Balance *balance, Amount used);

/* The balance before the midnight that closes `on`, with no open jobs. */
Balance balance_on(const PoolFacts *facts, Day on);

/* The same, if `shifts` were added to the recorded usage. They may come in any order, and be negative. */
Balance balance_shifted(const PoolFacts *facts, const DayUsage *shifts, size_t count, Day on);

typedef struct {
    Amount amount; /* the pool's debt on the cut-over day */
    bool is_doubtful;
} OpeningDebt;

/* An opening balance is drawn on its cut-over day, so only the slices and grants that are usable then can pay
 * for it. It is doubtful where it seems to include what expired ones paid, and the admin has not confirmed
 * it: it leaves more debt than the recorded usage does, or it equals all that usage to within 1%. */
OpeningDebt balance_opening_debt(const PoolFacts *facts);

typedef struct {
    Amount running;  /* what the running jobs have cost until now */
    Amount runaway;  /* the part of that which is of runaway jobs */
    Amount reserved; /* what the running jobs will cost at their time limits */
    Amount queued;   /* the same for the waiting jobs */
} OpenTotals;

/* What some of a pool's open jobs cost it. The days before its live grants began are left out, and so
 * are those that its opening balance covers. */
OpenTotals balance_open_totals(const Balance *balance, const OpenCost *open, size_t count, int64_t now,
                               GTimeZone *zone);

/* Puts those totals of all its open jobs into the balance, and updates `available`. */
void balance_add_open(Balance *balance, const OpenCost *open, size_t count, int64_t now, GTimeZone *zone);

/* The balance of each day from `from` through `to`, in one pass and with no forecast. Free it. */
Balance *balance_series(const PoolFacts *facts, Day from, Day to);

/* An array of DayUsage in which each day after `on`, through `to`, has the recent rate, which goes into
 * `daily`, and what is booked for it. */
GArray *balance_expected_usage(const PoolFacts *facts, Day on, Day to, Amount *daily);

/* The balance of each day from `on` through `to`, with that usage. Free it. */
Balance *balance_forecast(const PoolFacts *facts, Day on, Day to, Amount *daily);

/* What can still be spent of one grant on a day: 0 where it is not live. */
Amount balance_grant_left(const PoolFacts *facts, int64_t grant_id, Day on);

/* The same for every grant, in the order of facts->grants. Free it. */
Amount *balance_grants_left(const PoolFacts *facts, Day on);

/* opening + released - usage + unfunded + paid_above + billable - expired + written_off = closing, exactly.
 */
typedef struct {
    Amount opening, released, usage, unfunded, paid_above, billable, expired, written_off, closing;
} Movements;

/* What took a pool's `remaining` from one balance to a later one. */
Movements balance_movements(const Balance *opening, const Balance *closing);

const char *pool_state_name(PoolState state);
