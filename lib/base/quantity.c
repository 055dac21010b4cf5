#include "lib/base/quantity.h"

#include "lib/base/day.h"

#include <string.h>

enum {
    DIVISOR_MAX = 1000000,
    WORD_BYTES = 8,
    DURATION_PART_MAX = INT32_MAX
};

/* These read a dozen numbers of each run, so they avoid strtoll, its locale and its errno. */
static inline bool is_digit(char character) {
    return character >= '0' && character <= '9';
}

const char *digits_take(const char *text, int64_t *value) {
    if (!is_digit(*text))
        return NULL;
    int64_t number = 0;
    for (; is_digit(*text); text++) {
        number = number * 10 + (*text - '0');
        if (number > QUANTITY_MAX)
            return NULL;
    }
    *value = number;
    return text;
}

Unit unit_of_suffix(char letter) {
    static const char suffixes[] = "KMGTP";
    const char *suffix = letter > '9' ? strchr(suffixes, g_ascii_toupper(letter)) : NULL;
    return suffix ? (Unit)(UNIT_KILO + (suffix - suffixes)) : UNIT_UNSTATED;
}

const char *quantity_take(const char *text, Quantity *quantity) {
    *quantity = (Quantity){.divisor = 1, .unit = UNIT_UNSTATED};
    text = digits_take(text, &quantity->digits);
    if (!text)
        return NULL;
    if (*text == '.' && is_digit(text[1]))
        for (text++; is_digit(*text); text++)
            if (quantity->divisor < DIVISOR_MAX && quantity->digits <= QUANTITY_MAX) {
                quantity->digits = quantity->digits * 10 + (*text - '0');
                quantity->divisor *= 10;
            }
    quantity->unit = unit_of_suffix(*text);
    return quantity->unit == UNIT_UNSTATED ? text : text + 1;
}

bool quantity_in(Quantity quantity, Unit unstated, Unit wanted, int64_t *value) {
    int steps = (quantity.unit == UNIT_UNSTATED ? unstated : quantity.unit) - wanted;
    __extension__ __int128 scaled = quantity.digits;
    int64_t divisor = quantity.divisor << (10 * MAX(-steps, 0));
    scaled <<= 10 * MAX(steps, 0);
    if (divisor > 1)
        scaled = (scaled + divisor / 2) / divisor;
    *value = (int64_t)MIN(scaled, QUANTITY_MAX);
    return scaled <= QUANTITY_MAX;
}

const char *size_take(const char *text, int64_t *kib) {
    Quantity quantity;
    const char *end = quantity_take(text, &quantity);
    if (!end)
        return NULL;
    char unit = g_ascii_tolower(*end);
    quantity.digits *= unit == 'w' ? WORD_BYTES : 1;
    if (!quantity_in(quantity, UNIT_ONE, UNIT_KILO, kib))
        return NULL;
    return unit == 'b' || unit == 'w' ? end + 1 : end;
}

int64_t quantity_product(int64_t a, int64_t b) {
    return b > 0 && a > QUANTITY_MAX / b ? QUANTITY_MAX : a * b;
}

bool quantity_is_rounded(Quantity quantity, Unit unit) {
    return quantity.divisor > 1 && quantity.unit > unit;
}

/* The length of the mark that separates groups of three digits, or 0. */
static size_t group_mark(const char *text) {
    static const char *const marks[] = {",", ".", " ", "'", "\u00a0", "\u202f", "\u2019"};
    for (size_t i = 0; i < G_N_ELEMENTS(marks); i++)
        if (g_str_has_prefix(text, marks[i]))
            return strlen(marks[i]);
    return 0;
}

/* A count has no fraction, so "1.234" can only be a thousand and more. "4.000" could be either. */
static bool grouped_parse(const char *text, int64_t *count) {
    const char *at = digits_take(text, count);
    if (!at || at - text > 3 || *text == '0' || strcmp(at, ".000") == 0)
        return false;
    while (*at) {
        int64_t group;
        const char *digits = at + group_mark(at);
        at = digits_take(digits, &group);
        if (!at || at - digits != 3 || *count > QUANTITY_MAX / 1000 - 1)
            return false;
        *count = *count * 1000 + group;
    }
    return true;
}

bool count_parse(const char *text, int64_t *count) {
    const char *end = digits_take(text, count);
    if (!end || !*end)
        return end != NULL;
    size_t zeros = strspn(end + 1, "0");
    if ((*end == '.' || *end == ',') && zeros != 3 && end[1 + zeros] == '\0')
        return true;
    Quantity quantity;
    end = quantity_take(text, &quantity);
    if (end && !*end && quantity.unit != UNIT_UNSTATED)
        return quantity_in(quantity, UNIT_ONE, UNIT_ONE, count);
    return grouped_parse(text, count);
}

bool duration_parse(const char *text, int64_t *seconds) {
    int64_t days = 0, part = 0;
    text = digits_take(text, &part);
    bool has_days = text && *text == '-';
    if (has_days) {
        days = part;
        text = digits_take(text + 1, &part);
    }
    if (!text || days > DURATION_PART_MAX || part > DURATION_PART_MAX)
        return false;
    int64_t total = part;
    int colons = 0;
    for (; *text == ':' && colons < 2; colons++) {
        text = digits_take(text + 1, &part);
        if (!text || part > 59)
            return false;
        total = total * 60 + part;
    }
    if (colons > 0 && (*text == '.' || *text == ','))
        text = digits_take(text + 1, &part);
    *seconds = days * SECONDS_PER_DAY + total;
    return text && !*text && (!has_days || colons == 2);
}
