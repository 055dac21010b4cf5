#include "lib/records/sheet_values.h"

#include <string.h>

/* What settling needs to know of one kind of value. */
typedef struct {
    bool (*read)(const char *text, unsigned spelling, unsigned offered, Amount *value);
    const char *unreadable, *ambiguous;
} Kind;

static bool is_one_of(const char *text, const char *const *words) {
    while (*words && g_ascii_strcasecmp(text, *words) != 0)
        words++;
    return *words;
}

static bool is_group_mark(gunichar c, DecimalMark mark) {
    return c == (mark == DECIMAL_POINT ? ',' : '.') || c == '\'' || c == 0x2019 || g_unichar_isspace(c);
}

/* Copies the digits before the decimal mark. Gives what follows, or NULL where groups are not of three. */
static const char *take_whole_part(const char *at, DecimalMark mark, GString *plain) {
    size_t digits = strspn(at, "0123456789");
    bool may_group = digits >= 1 && digits <= 3 && *at != '0';
    for (;;) {
        g_string_append_len(plain, at, (gssize)digits);
        at += digits;
        if (!is_group_mark(g_utf8_get_char(at), mark))
            return at;
        at = g_utf8_next_char(at);
        digits = strspn(at, "0123456789");
        if (!may_group || digits != 3)
            return NULL;
    }
}

static bool read_plain_amount(const char *text, DecimalMark mark, Amount *amount) {
    g_autoptr(GString) plain = g_string_new(*text == '-' ? "-" : NULL);
    const char *rest = take_whole_part(text + (*text == '-' || *text == '+'), mark, plain);
    if (!rest || (*rest && *rest != (mark == DECIMAL_POINT ? '.' : ',')))
        return false;
    if (*rest)
        g_string_append(g_string_append_c(plain, '.'), rest + 1);
    return amount_parse(plain->str, amount, NULL);
}

/* Programs write 1e+05 for the very number. A spreadsheet's 1.23E+05 is rounded, unless its digits reach the
 * units. */
bool sheet_amount(const char *text, DecimalMark mark, Amount *amount) {
    const char *e = strpbrk(text, "eE");
    if (!e)
        return read_plain_amount(text, mark, amount);
    gint64 power;
    bool has_mantissa =
        g_ascii_isdigit(text[0]) && (text + 1 == e || text[1] == (mark == DECIMAL_POINT ? '.' : ','));
    if (!has_mantissa || !g_ascii_string_to_signed(e + 1, 10, 0, 12, &power, NULL))
        return false;
    gssize decimals = MAX(e - text - 2, 0);
    g_autoptr(GString) plain = g_string_append_len(g_string_new_len(text, 1), text + 2, decimals);
    while (plain->len <= (size_t)power)
        g_string_append_c(plain, '0');
    return (*e == 'e' || decimals >= power) &&
           amount_parse(g_string_insert_c(plain, power + 1, '.')->str, amount, NULL);
}

/* A date's three parts, as written. */
typedef struct {
    int values[3], digits[3]; /* a month's name has no digits */
    int count;
    char separator;
} DateParts;

static int month_by_name(const char *word, size_t length) {
    static const char *const months[] = {"january",   "february", "march",    "april",
                                         "may",       "june",     "july",     "august",
                                         "september", "october",  "november", "december"};
    for (int month = 0; length >= 3 && month < 12; month++)
        if (g_ascii_strncasecmp(word, months[month], length) == 0)
            return month + 1;
    return 0;
}

static const char *take_date_part(const char *at, DateParts *parts) {
    int *value = &parts->values[parts->count], *digits = &parts->digits[parts->count];
    parts->count++;
    for (; g_ascii_isdigit(*at) && *digits < 8; at++, ++*digits)
        *value = *value * 10 + (*at - '0');
    size_t letters = 0;
    while (g_ascii_isalpha(at[letters]))
        letters++;
    if (*digits)
        return at + (letters == 2 && strstr("st nd rd th", (char[]){at[0], at[1], 0}) ? 2 : 0);
    *value = month_by_name(at, letters);
    return *value ? at + letters : NULL;
}

/* Any other time of day may be a midnight seen from another zone, and so stand for another day. */
static bool is_whole_day(const char *rest) {
    static const char *const times[] = {"",
                                        "0:00",
                                        "00:00",
                                        "0:00:00",
                                        "00:00:00",
                                        "00:00:00Z",
                                        "00:00:00.000",
                                        "00:00:00.000Z",
                                        "00:00:00+00:00",
                                        "12:00 AM",
                                        "12:00:00 AM",
                                        "23:59",
                                        "23:59:59",
                                        "23:59:59Z",
                                        NULL};
    return is_one_of(rest + strspn(rest, "T, "), times);
}

static bool split_date(const char *at, DateParts *parts) {
    while (at && parts->count < 3) {
        if (parts->count == 1)
            parts->separator = *at;
        at = take_date_part(at + (parts->count ? strspn(at, " -/.,") : 0), parts);
        if (parts->count == 1 && parts->digits[0] == 8) {
            int all = parts->values[0];
            *parts = (DateParts){{all / 10000, all / 100 % 100, all % 100}, {4, 2, 2}, 3};
        }
    }
    return at && is_whole_day(at);
}

/* A year in full or a month's name shows the order by itself, whatever the column's. */
static DateOrder order_of(const DateParts *parts, DateOrder order) {
    if (parts->digits[0] == 4)
        return ORDER_YMD;
    if (parts->digits[0] == 0 || parts->digits[1] == 0)
        return parts->digits[0] == 0 ? ORDER_MDY : ORDER_DMY;
    return order;
}

static bool read_day(const char *text, DateOrder order, bool is_only_order, Day *day) {
    DateParts parts = {0};
    if (is_one_of(text, (const char *[]){"never", "none", "no end", NULL}))
        return *day = DAY_NONE, true;
    if (!split_date(text, &parts))
        return false;
    order = order_of(&parts, order);
    /* Unless told, a short year is taken to come first only as in 27-04-01. */
    if (order == ORDER_YMD && parts.digits[0] != 4 && parts.separator != '-' && !is_only_order)
        return false;
    int y = order == ORDER_YMD ? 0 : 2, m = order == ORDER_MDY ? 0 : 1, d = 3 - y - m;
    Date date = {parts.values[y] + (parts.digits[y] == 2 ? 2000 : 0), parts.values[m], parts.values[d]};
    return parts.digits[d] && date.month <= 12 && date.day <= 31 && date.year < 10000 &&
           day_from_date(date, day);
}

bool sheet_day(const char *text, DateOrder order, Day *day) {
    return read_day(text, order, true, day);
}

static bool try_day(const char *text, unsigned spelling, unsigned offered, Amount *value) {
    Day day = 0;
    bool is_read = read_day(text, spelling, spelling == offered, &day);
    *value = day;
    return is_read;
}

static bool try_amount(const char *text, unsigned spelling, unsigned offered G_GNUC_UNUSED, Amount *value) {
    return sheet_amount(text, spelling, value);
}

/* Gives those of `among` under which the text can be read, and whether they disagree on its value. */
static unsigned readings(const Kind *kind, const char *text, unsigned among, unsigned offered, bool *differ) {
    unsigned fitting = 0;
    Amount value, previous = 0;
    for (unsigned spelling = 1; spelling <= among; spelling <<= 1) {
        if (!(among & spelling) || !kind->read(text, spelling, offered, &value))
            continue;
        *differ |= fitting && value != previous;
        fitting |= spelling;
        previous = value;
    }
    return fitting;
}

/* The first pass narrows the spellings, and the second finds a cell on which those that are left disagree. */
static bool settle(const Sheet *sheet, const int *columns, const Kind *kind, unsigned *possible,
                   GError **error) {
    unsigned offered = *possible;
    int narrowed_by = 0;
    for (int pass = 0; pass < 2; pass++)
        for (size_t row = 0; row < sheet_row_count(sheet); row++)
            for (const int *column = columns; *column >= 0; column++) {
                const char *text = sheet_cell(sheet, row, *column);
                bool differ = false;
                unsigned fitting = text ? readings(kind, text, *possible, offered, &differ) : *possible;
                if (!fitting && readings(kind, text, offered, offered, &differ))
                    return sheet_fail(sheet, row, *column, error,
                                      "is not written the way row %d is: keep to one spelling", narrowed_by);
                if (!fitting || (differ && pass == 1))
                    return sheet_fail(sheet, row, *column, error, "%s",
                                      fitting ? kind->ambiguous : kind->unreadable);
                narrowed_by = fitting == *possible ? narrowed_by : sheet_row_number(sheet, row);
                *possible = fitting;
            }
    *possible &= -*possible;
    return true;
}

bool sheet_settle_amounts(const Sheet *sheet, const int *columns, DecimalMark *mark, GError **error) {
    static const Kind amounts = {
        try_amount,
        "is not a number of at most a trillion: write it in full and with no unit, such as 1500.5",
        "is ambiguous, since its mark may set off thousands or decimals: give decimal as point or comma"};
    return settle(sheet, columns, &amounts, mark, error);
}

bool sheet_settle_days(const Sheet *sheet, const int *columns, DateOrder *order, GError **error) {
    static const Kind days = {
        try_day, "is not a date: write a day alone, such as 2027-04-01",
        "is ambiguous, since no row shows which part is the month: give date_order as dmy, mdy or ymd"};
    return settle(sheet, columns, &days, order, error);
}

bool sheet_flag(const Sheet *sheet, size_t row, int column, bool *flag, GError **error) {
    const char *text = sheet_cell(sheet, row, column);
    *flag = text && is_one_of(text, (const char *[]){"yes", "y", "true", "t", "1", "x", "oui", "vrai", "ja",
                                                     "wahr", NULL});
    if (!text || *flag ||
        is_one_of(text,
                  (const char *[]){"no", "n", "false", "f", "0", "non", "faux", "nein", "falsch", NULL}))
        return true;
    return sheet_fail(sheet, row, column, error, "is neither yes nor no");
}
