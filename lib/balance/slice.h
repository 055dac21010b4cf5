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

/* Fills in slice_count(grant) slices, which add up to its amount exactly, and gives that count. */
int slices_of(const Grant *grant, Slice *slices);
