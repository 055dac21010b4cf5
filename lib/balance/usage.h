/* What a pool has used: its recorded usage, its opening balance, and which of the two counts on a day. */
#pragma once

#include "lib/base/amount.h"
#include "lib/base/day.h"

enum {
    FORECAST_DAYS = 30 /* the recent rate is the mean of this many days */
};

typedef struct {
    Day day;
    Amount amount; /* net of refunds, with that of the accounts below */

    /* Of the accounts below, whose usage the pool's own opening balance does not replace. */
    Amount below;    /* their part of `amount` */
    Amount replaced; /* the part of that which their own opening balances replace */
    Amount opening;  /* those opening balances, on their cut-over day */
} DayUsage;

/* What a pool had used through a cut-over day. It replaces the recorded usage of those days. All zeros means
 * that the pool has none. */
typedef struct {
    Amount amount;
    Day through;
    bool is_set;
    bool is_debt; /* the admin has confirmed any debt that it leaves: see balance_opening_debt */
} Opening;

/* The first day whose recorded usage is drawn from the grants. */
Day opening_first_debited_day(const Opening *opening);

/* Whether the opening balance replaces the recorded usage of this day. */
bool opening_covers(const Opening *opening, Day day);

/* Whether usage from `first` through `last` would count twice, or not at all, if it moved between two pools.
 * That is so where only one of their opening balances covers one of those days. */
bool opening_is_crossed(const Opening *from, const Opening *to, Day first, Day last);

void usage_add(DayUsage *sum, const DayUsage *more);

/* The DayUsage that is drawn from the grants: each opening balance on its cut-over day, in place of the usage
 * that it replaces. Their `amount` includes their `opening`. */
GArray *usage_debits(const DayUsage *usage, size_t count, const Opening *opening);

/* The mean daily usage of the days up to `on`. An opening balance does not say when it was spent, so only
 * recorded usage counts. */
Amount usage_recent_rate(const DayUsage *usage, size_t count, const Opening *opening, Day on);

/* The part of that rate which goes on, with no break, into what is booked for the next day: a charge over a
 * range of days. A forecast that adds both must not count it twice. */
Amount usage_booked_rate(const DayUsage *usage, size_t count, const Opening *opening, Day on);

/* An array of DayUsage by rising day, with `changes` added. Those may come in any order, and be negative. */
GArray *usage_with_changes(const DayUsage *usage, size_t count, const DayUsage *changes, size_t change_count);
