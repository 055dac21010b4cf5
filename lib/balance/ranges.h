/* Which of a pool's usage a balance needs day by day. For the other months a sum is enough, which keeps a
 * read short after many years. Pass such a sum as the usage of the month's first day. */
#pragma once

#include "lib/balance/balance.h"

typedef struct {
    Day first, last;
    bool by_day; /* or else whole months */
} UsageRange;

/* An array of UsageRange through `last`, in order. Days from `by_day_from` on, which is the first of a month,
 * are all by day. Needs only the grants and the opening balance. */
GArray *usage_ranges(const PoolFacts *facts, Day by_day_from, Day last);

/* The `by_day_from` to try first for a balance on a day. */
Day usage_by_day_from(Day on);

/* Sums give every amount, but not the day on which a pool ran out. Where this is earlier than the
 * `by_day_from` that gave `balance`, read the usage again with it. */
Day usage_by_day_needed(const PoolFacts *facts, const Balance *balance);
