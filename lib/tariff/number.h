/* Exact numbers of bounded size, on GMP's rationals. */
#pragma once

#include "lib/base/amount.h"

#include <gmp.h>

enum {
    NUMBER_DIGITS_MAX = 30, /* of a number as it is written */
    NUMBER_BITS_MAX = 512,  /* of any numerator or denominator */
};

/* `digits` holds digits and at most one point. */
void number_read(mpq_ptr number, const char *digits);

/* `denominator` is positive. */
void number_set_ratio(mpq_ptr number, int64_t numerator, int64_t denominator);
void number_set_amount(mpq_ptr number, Amount amount);

bool number_is_bounded(mpq_srcptr number);

/* number * scale, to the nearest whole number, halves going up. */
void number_round(mpz_ptr rounded, mpq_srcptr number, unsigned long scale);

/* Exact: a decimal such as "12.2" where there is a short one, else a fraction such as "1/1200". */
char *number_text(mpq_srcptr number);
