/* A pool's billable usage, by month and price: see docs/billing.md. Pure. */
#pragma once

#include "lib/balance/balance.h"

/* Days of one month that share a price. */
typedef struct {
    Day first, last;
    UnitPrice price; /* or PRICE_NONE */
    Amount used;     /* on those days */
    Amount billable; /* the part that the grants did not cover; never 0 */
} BillPart;

/* An array of BillPart through a day, in order. */
GArray *bill_parts(const PoolFacts *facts, Day through);

/* The same through `to`, as if each day after `on` used the recent rate and what is booked for it. */
GArray *bill_forecast(const PoolFacts *facts, Day on, Day to);

/* What an account's pools have cost in the month of `on`, through that day, against a limit. Needs that
 * month's usage by day. */
MonthlyLimit bill_against_limit(const PoolFacts *const *pools, size_t count, Day on, Amount limit);
