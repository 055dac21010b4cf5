/* A grant as the pieces that are drawn on and expire. A grant without slices is one piece. */
#pragma once

#include "lib/balance/balance.h"

typedef struct {
    const Grant *grant;
    int index;
    Day from, to; /* usable, inclusive; `to` may be DAY_NONE */
    Amount amount, left;
} Slice;

int slice_count(const Grant *grant);

/* The slices of a grant add up to its amount exactly. `count` is slice_count(grant). */
Slice slice_of(const Grant *grant, int index, int count);
