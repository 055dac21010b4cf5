/* Replays a pool's days in order. Between two days on which a slice begins, ends or is cut, usage is drawn
 * from the same slices, so each such interval takes one step. */
#pragma once

#include "lib/balance/slice.h"

typedef struct {
    const Grant *grant;
    Amount amount;        /* net of the cuts so far */
    Slice **slices;       /* by index */
    GSequenceIter *place; /* in `leaders`, or NULL */
} ReplayGrant;

typedef struct {
    const PoolFacts *facts;
    ReplayGrant *grants; /* in the order of facts->grants */
    Slice *slices;       /* in the order of drawing, which is by rising end */
    Slice **by_grant, **by_start;
    size_t slice_count, released_count, expired_count;
    GArray *cuts; /* of SliceCut, by day */
    size_t cuts_taken;
    GSequence *unspent; /* the released slices that may have something left, in the order of drawing */
    GSequence *leaders; /* the ReplayGrants that have begun, largest first */
    Amount left;        /* in the usable slices */
    GArray *debits;     /* see usage_debits */
    size_t debits_taken;
    Day day; /* done, except for its closing midnight */
    Day exhausted_since, empty_since;
    bool is_carrying;          /* the last leading grant to end had carry_debt */
    size_t billed_passed;      /* how many of facts->billed have ended */
    const BilledDays *billed;  /* those that hold `day`, or NULL */
    size_t above_begun;        /* how many of facts->funded_above have begun */
    size_t above_ended;        /* the place of the first of those that holds `day`, or their number */
    Amount *paid_above_before; /* each one's first day */
    Amount debt, usage, unfunded, paid_above, billable, expired, written_off;
} Replay;

Replay replay_new(const PoolFacts *facts);
void replay_clear(Replay *replay);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Replay, replay_clear)

/* Draws the pool's usage through `to`. */
void replay_to(Replay *replay, Day to);

/* Draws more on the day that it has reached, on which a grant must be live. */
void replay_spend(Replay *replay, Amount amount);

/* The next day on which slices with something in them begin, and their sum. */
DatedAmount replay_next_release(const Replay *replay);

typedef struct {
    Day runs_out_on;  /* the first day whose usage leaves nothing, or DAY_NONE */
    DatedAmount loss; /* before that, the first day after which `least_loss` or more has expired */
} Forecast;

/* Continues through `to` with `daily` a day, and with what is booked ahead. `booked_rate` is the part of
 * `daily` that the bookings hold too. */
Forecast replay_forecast(Replay *replay, Amount daily, Amount booked_rate, Day to, Amount least_loss);
