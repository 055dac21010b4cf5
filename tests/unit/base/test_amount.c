#include "lib/base/amount.h"

#include <criterion/criterion.h>

static Amount parsed(const char *text) {
    Amount amount = -1;
    cr_assert(amount_parse(text, &amount, NULL), "%s", text);
    return amount;
}

Test(amount, prints_at_most_six_decimals_rounded_half_away_from_zero) {
    const struct {
        Amount amount;
        const char *text;
    } cases[] = {
        {0, "0"},
        {AMOUNT_ONE, "1"},
        {100 * AMOUNT_ONE, "100"},
        {AMOUNT_ONE / 2, "0.5"},
        {348000, "0.096667"},
        {-348000, "-0.096667"},
        {1, "0"},
        {-1, "0"},
        {2, "0.000001"},
        {9, "0.000003"},
        {-9, "-0.000003"},
        {AMOUNT_ONE - 1, "1"},
        {(Amount)AMOUNT_INPUT_MAX * 1000000000 + 360000, "1000000000000000000000.1"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        AmountText text = amount_text(cases[i].amount);
        cr_expect_str_eq(text.s, cases[i].text);
    }
}

Test(amount, reads_plain_decimals) {
    cr_expect(parsed("12.5") == 45000000);
    cr_expect(parsed("-0.25") == -900000);
    cr_expect(parsed(".5") == parsed("000.500"));
    cr_expect(parsed("1000000000000") == AMOUNT_INPUT_MAX);
}

Test(amount, refuses_anything_else) {
    const char *texts[] = {"",
                           "-",
                           ".",
                           "1e3",
                           "1,000",
                           "1.2.3",
                           " 1",
                           "1 ",
                           "--1",
                           "NaN",
                           "0x10",
                           "1000000000000.001",
                           "-1000000000001",
                           "999999999999999999999999999999",
                           "9999999999999999999999999999999999999999"};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        g_autoptr(GError) error = NULL;
        Amount amount;
        cr_expect_not(amount_parse(texts[i], &amount, &error), "%s", texts[i]);
        cr_expect(error_is(error, "bad_amount"));
    }
}

Test(amount, any_six_decimals_come_back_as_typed) {
    GRand *random = g_rand_new_with_seed(1);
    for (int i = 0; i < 5000; i++) {
        g_autofree char *typed =
            g_strdup_printf("%d.%05d%d", g_rand_int_range(random, -2000000000, 2000000000),
                            g_rand_int_range(random, 0, 100000), g_rand_int_range(random, 1, 10));
        AmountText text = amount_text(parsed(typed));
        cr_assert_str_eq(text.s, typed);
    }
    g_rand_free(random);
}

Test(amount, raw_counts_survive_beyond_64_bits) {
    AmountText text = amount_raw_text(-((Amount)1 << 100));
    cr_expect_str_eq(text.s, "-1267650600228229401496703205376");
    cr_expect(amount_from_raw(text.s) == -((Amount)1 << 100));
}

Test(amount, scales_without_overflow) {
    cr_expect(amount_scale(10, 1, 4) == 3);
    cr_expect(amount_scale(-10, 1, 4) == -3);
    cr_expect(amount_scale(10, 1, 3) == 3);
    cr_expect(amount_scale((Amount)1 << 120, INT64_MAX, INT64_MAX) == (Amount)1 << 120);
}
