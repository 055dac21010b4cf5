/* Exact amounts, counted in 1/3,600,000 of a unit so that core-seconds add up with no rounding. */
#pragma once

#include "lib/base/error.h"

#include <stdint.h>

/* One charge or grant fits 64 bits; the other 64 keep any sum of them from overflowing. */
__extension__ typedef __int128 Amount;

#define AMOUNT_ONE INT64_C(3600000)
#define AMOUNT_INPUT_MAX (AMOUNT_ONE * INT64_C(1000000000000))

/* Returned by value, so that `amount_text(a).s` can be used as an argument. */
typedef struct {
    char s[48];
} AmountText;

/* Units with at most six decimals, rounded half away from zero, with no trailing zeros: "0.096667". */
AmountText amount_text(Amount amount);

/* Reads a plain decimal such as "-12.5", of at most a trillion units. */
bool amount_parse(const char *text, Amount *amount, GError **error);

/* The bare count of 1/3,600,000ths, as the database holds it. */
AmountText amount_raw_text(Amount amount);
Amount amount_from_raw(const char *digits);

/* amount * part / whole, rounded half away from zero. `whole` is positive. */
Amount amount_scale(Amount amount, int64_t part, int64_t whole);
