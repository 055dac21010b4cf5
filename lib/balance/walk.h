/* The walk through a pool's days. Between two days on which a slice begins or ends the order of drawing is
 * fixed, so each such stretch is settled in one step. */
#pragma once

#include "lib/balance/slice.h"

typedef struct {
    const PoolFacts *facts;
    Slice *slices; /* in the order of drawing, which is by rising end */
    size_t slice_count, expired_count, usage_taken;
    Day day; /* settled, but for its closing midnight */
    Day exhausted_since, empty_since;
    bool is_carrying; /* the last leading grant to end had carry_debt */
    Amount debt, usage, unfunded, expired, written_off;
} Walk;

Walk walk_new(const PoolFacts *facts);
void walk_clear(Walk *walk);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Walk, walk_clear)

/* Settles the recorded usage through `to`. */
void walk_to(Walk *walk, Day to);

/* Goes on at `daily` a day. Gives the first day through `to` that leaves nothing, or DAY_NONE. */
Day walk_until_exhausted(Walk *walk, Amount daily, Day to);

static inline bool grant_is_live(const Grant *grant, Day day) {
    return grant->starts <= day && day <= grant->ends;
}
