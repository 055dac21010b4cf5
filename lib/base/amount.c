#include "lib/base/amount.h"

#include <string.h>

enum {
    PLACES = 6,
    MILLION = 1000000,
    INPUT_DIGITS_MAX = 30
};

static AmountText decimal_text(Amount value, int places) {
    AmountText text;
    char *end = text.s + sizeof text.s - 1;
    char *at = end;
    *end = '\0';
    Amount rest = value < 0 ? -value : value;
    for (int place = 0; rest > 0 || place <= places; place++) {
        if (place == places && at != end)
            *--at = '.';
        /* Dividing 128 bits is slow, and nearly every amount fits 64. */
        Amount next = rest <= INT64_MAX ? (int64_t)rest / 10 : rest / 10;
        int digit = (int)(rest - next * 10);
        if (digit || place >= places || at != end)
            *--at = (char)('0' + digit);
        rest = next;
    }
    if (value < 0)
        *--at = '-';
    memmove(text.s, at, (size_t)(end - at) + 1);
    return text;
}

static Amount divide_rounding(Amount dividend, Amount divisor) {
    return (dividend + (dividend < 0 ? -divisor : divisor) / 2) / divisor;
}

AmountText amount_text(Amount amount) {
    return decimal_text(amount_scale(amount, MILLION, AMOUNT_ONE), PLACES);
}

AmountText amount_raw_text(Amount amount) {
    return decimal_text(amount, 0);
}

Amount amount_scale(Amount amount, int64_t part, int64_t whole) {
    return amount / whole * part + divide_rounding(amount % whole * part, whole);
}

Amount amount_from_raw(const char *digits) {
    Amount value = 0;
    for (const char *at = digits + (*digits == '-'); g_ascii_isdigit(*at); at++)
        value = value * 10 + (*at - '0');
    return *digits == '-' ? -value : value;
}

bool amount_parse(const char *text, Amount *amount, GError **error) {
    const char *at = text + (*text == '-');
    Amount digits = 0;
    Amount scale = 1;
    int count = 0;
    bool past_point = false;
    for (; *at; at++) {
        if (*at == '.' && !past_point) {
            past_point = true;
            continue;
        }
        if (!g_ascii_isdigit(*at) || ++count > INPUT_DIGITS_MAX)
            break;
        digits = digits * 10 + (*at - '0');
        scale *= past_point ? 10 : 1;
    }
    if (*at || count == 0)
        return fail(error, ERROR_INVALID, "bad_amount",
                    "\"%.40s\" is not an amount: write a plain decimal such as 1500 or 12.5", text);
    Amount value = divide_rounding(digits * AMOUNT_ONE, scale);
    if (value > AMOUNT_INPUT_MAX)
        return fail(error, ERROR_INVALID, "bad_amount", "%s is above the limit of 1000000000000 units", text);
    *amount = *text == '-' ? -value : value;
    return true;
}
