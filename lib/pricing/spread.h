/* A charge, and its refunded share, over the days that its run spanned. */
#pragma once

#include "lib/base/amount.h"
#include "lib/base/run.h"

typedef struct {
    Day day;
    int64_t charged, refunded; /* 0 <= refunded <= charged */
    int64_t until_s;           /* from the start of the billable time to the end of this share */
} DayShare;

/* Replaces the contents of `shares` (of DayShare) with one item for each day, in order, and at least one.
 * They add up exactly to `amount`, and to amount_scale(amount, refund_share, AMOUNT_ONE). A run that ends at
 * midnight has no part in the day that then begins. */
void spread_charge(const Run *run, int64_t amount, int64_t refund_share, GTimeZone *zone, GArray *shares);

/* The day of the last share. */
Day run_last_day(const Run *run, GTimeZone *zone);
