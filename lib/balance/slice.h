/* A grant as the pieces that are drawn on and expire. A grant without slices is one piece. */
#pragma once

#include "lib/balance/balance.h"

typedef struct {
    const Grant *grant;
    int index;
    Day from, to; /* usable, inclusive; `to` may be DAY_NONE */
    Amount amount, left;
} Slice;

/* The part of a cut that one slice gives, on a day when that slice is usable. */
typedef struct {
    const Grant *grant;
    size_t cut;
    int slice;
    Day day;
    Amount amount;
} SliceCut;

int slice_count(const Grant *grant);

/* Fills in slice_count(grant) slices as they are before any cut, and gives that count. */
int slices_of(const Grant *grant, Slice *slices);

/* Appends the grant's SliceCuts. */
void slice_cuts_of(const Grant *grant, GArray *slice_cuts);
