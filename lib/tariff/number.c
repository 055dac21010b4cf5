#include "lib/tariff/number.h"

#include <string.h>

_Static_assert(sizeof(long) == sizeof(int64_t), "GMP takes 64-bit values as long");

enum {
    PLACES_SHOWN = 12
};

void number_read(mpq_ptr number, const char *digits) {
    const char *point = strchr(digits, '.');
    /* GMP skips spaces. */
    g_autofree char *numerator = g_strdelimit(g_strdup(digits), ".", ' ');
    mpz_set_str(mpq_numref(number), numerator, 10);
    mpz_ui_pow_ui(mpq_denref(number), 10, point ? strlen(point + 1) : 0);
    mpq_canonicalize(number);
}

/* This runs for each value of each run, so it reduces in one word and avoids mpq_canonicalize. */
void number_set_ratio(mpq_ptr number, int64_t numerator, int64_t denominator) {
    int64_t common = 1;
    if (denominator > 1) {
        mp_limb_t rest = (mp_limb_t)ABS(numerator % denominator);
        common = rest ? (int64_t)mpn_gcd_1(&rest, 1, (mp_limb_t)denominator) : denominator;
    }
    mpq_set_si(number, numerator / common, (unsigned long)(denominator / common));
}

void number_set_amount(mpq_ptr number, Amount amount) {
    mpz_set_str(mpq_numref(number), amount_raw_text(amount).s, 10);
    mpz_set_si(mpq_denref(number), AMOUNT_ONE);
    mpq_canonicalize(number);
}

bool number_is_bounded(mpq_srcptr number) {
    return MAX(mpz_size(mpq_numref(number)), mpz_size(mpq_denref(number))) <= NUMBER_BITS_MAX / GMP_NUMB_BITS;
}

void number_round(mpz_ptr rounded, mpq_srcptr number, unsigned long scale) {
    mpz_mul_ui(rounded, mpq_numref(number), 2 * scale);
    mpz_add(rounded, rounded, mpq_denref(number));
    mpz_fdiv_q(rounded, rounded, mpq_denref(number));
    mpz_fdiv_q_2exp(rounded, rounded, 1);
}

/* `scaled` is the number times 10 to the power of PLACES_SHOWN. */
static void write_decimal(char *text, size_t size, mpz_srcptr scaled) {
    size_t length = (size_t)gmp_snprintf(text, size, "%.*Zd", PLACES_SHOWN + 1, scaled);
    char *point = text + length - PLACES_SHOWN;
    memmove(point + 1, point, PLACES_SHOWN);
    *point = '.';
    char *last = point + PLACES_SHOWN;
    while (*last == '0')
        last--;
    last[last != point] = '\0';
}

char *number_text(mpq_srcptr number) {
    char text[NUMBER_BITS_MAX]; /* a decimal digit holds over three bits */
    mpz_t scaled;
    mpz_init(scaled);
    mpz_ui_pow_ui(scaled, 10, PLACES_SHOWN);
    mpz_mul(scaled, scaled, mpq_numref(number));
    if (mpz_divisible_p(scaled, mpq_denref(number))) {
        mpz_divexact(scaled, scaled, mpq_denref(number));
        write_decimal(text, sizeof text, scaled);
    } else {
        gmp_snprintf(text, sizeof text, "%Qd", number);
    }
    mpz_clear(scaled);
    return g_strdup(text);
}
