#include "lib/base/money.h"

#include <string.h>

enum {
    PRICE_DECIMALS = 9
};

bool currency_is_code(const char *code) {
    return strlen(code) == 3 && strspn(code, G_CSET_A_2_Z) == 3;
}

int currency_decimals(const char *code) {
    if (strstr("BIF CLP DJF GNF ISK JPY KMF KRW PYG RWF UGX UYI VND VUV XAF XOF XPF", code))
        return 0;
    if (strstr("BHD IQD JOD KWD LYD OMR TND", code))
        return 3;
    return strstr("CLF UYW", code) ? 4 : 2;
}

static int64_t power_of_ten(int exponent) {
    int64_t power = 1;
    while (exponent-- > 0)
        power *= 10;
    return power;
}

bool unit_price_parse(const char *text, UnitPrice *price, GError **error) {
    if (!g_regex_match_simple("^[0-9]{1,9}(\\.[0-9]{1,9}0*)?\\z", text, G_REGEX_RAW, 0))
        return fail(error, ERROR_INVALID, "bad_amount",
                    "price must be a number such as 0.025, with at most 9 digits on each side of the point");
    char *point;
    *price = g_ascii_strtoll(text, &point, 10) * PRICE_ONE;
    int64_t place = PRICE_ONE;
    for (const char *digit = point + (*point == '.'); *digit; digit++) {
        place /= 10;
        *price += (*digit - '0') * place;
    }
    return true;
}

AmountText unit_price_text(UnitPrice price) {
    int decimals = PRICE_DECIMALS;
    for (; decimals > 0 && price % 10 == 0; decimals--)
        price /= 10;
    return money_text(price, decimals);
}

Money money_of(Amount quantity, UnitPrice price, int decimals) {
    return amount_scale(quantity, price, AMOUNT_ONE * power_of_ten(PRICE_DECIMALS - decimals));
}

AmountText money_text(Money money, int decimals) {
    int64_t one = power_of_ten(decimals);
    AmountText text;
    int length =
        g_snprintf(text.s, sizeof text.s, "%s%s", money < 0 ? "-" : "", amount_raw_text(ABS(money) / one).s);
    if (decimals > 0)
        g_snprintf(text.s + length, sizeof text.s - (size_t)length, ".%0*d", decimals,
                   (int)(ABS(money) % one));
    return text;
}
