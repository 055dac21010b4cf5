#include "lib/sheet/values.h"

#include "lib/base/quantity.h"
#include "lib/base/text.h"

#include <string.h>

/* The two values of DecimalMark and of DateOrder, as a set. */
enum {
    FIRST = 1,
    SECOND = 2,
    EITHER = FIRST | SECOND
};

/* Numbers or dates: how to read one, and the two error messages. */
typedef struct {
    bool (*read)(const char *text, unsigned spelling, Amount *value);
    const char *unreadable, *ambiguous;
} ValueKind;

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

/* Programs write 1e+05 for the exact number. A spreadsheet's 1.23E+05 is rounded, unless its digits reach the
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

bool sheet_day(const char *text, DateOrder order, Day *day) {
    *day = DAY_NONE;
    if (word_is_among(text, (const char *[]){"never", "none", "no end", NULL}))
        return true;
    int64_t n;
    const char *rest = digits_take(text, &n);
    if (rest && !*rest)
        return rest - text == 8 &&
               day_from_date((Date){(int)n / 10000, (int)n / 100 % 100, (int)n % 100}, day);
    /* A lone number may be an amount in the wrong column, even if a spreadsheet would read it as a date. */
    Stamp stamp;
    if ((rest && *rest == '.' && !strchr(rest + 1, '.') && !strchr(rest, ' ')) ||
        stamp_parse(text, order, &stamp) != STAMP_OK)
        return false;
    /* Any other time of day may be a midnight seen from another zone, and so mean another day. */
    int64_t second = stamp.seconds % SECONDS_PER_DAY;
    *day = (Day)(stamp.seconds / SECONDS_PER_DAY);
    return *day <= DAY_MAX && (second == 0 || second >= SECONDS_PER_DAY - 60);
}

static bool try_day(const char *text, unsigned spelling, Amount *value) {
    Day day;
    bool is_read = sheet_day(text, spelling, &day);
    *value = day;
    return is_read;
}

/* Gives those of `among` under which the text can be read, and whether they disagree on its value. */
static unsigned fitting_formats(const ValueKind *kind, const char *text, unsigned among, bool *differ) {
    Amount first, second;
    bool fits_first = among & FIRST && kind->read(text, FIRST, &first);
    bool fits_second = among & SECOND && kind->read(text, SECOND, &second);
    *differ = fits_first && fits_second && first != second;
    return (fits_first ? FIRST : 0) | (fits_second ? SECOND : 0);
}

static bool detect_format(const Sheet *sheet, const int *columns, const ValueKind *kind, unsigned *spelling,
                          GError **error) {
    unsigned offered = *spelling ? *spelling : EITHER, possible = offered;
    int deciding_row = 0, open_column = -1;
    size_t open_row = 0;
    for (size_t row = 0; row < sheet_row_count(sheet); row++)
        for (const int *column = columns; *column >= 0; column++) {
            const char *text = sheet_cell(sheet, row, *column);
            bool differ = false;
            unsigned fitting = text ? fitting_formats(kind, text, offered, &differ) : offered;
            if (!fitting)
                return sheet_fail(sheet, row, *column, error, "%s", kind->unreadable);
            if (!(fitting & possible))
                return sheet_fail(sheet, row, *column, error,
                                  "is not written the way row %d is: use one format in the whole sheet",
                                  deciding_row);
            if (differ && open_column < 0) {
                open_row = row;
                open_column = *column;
            }
            deciding_row = possible == EITHER ? sheet_row_number(sheet, row) : deciding_row;
            possible &= fitting;
        }
    *spelling = possible == EITHER ? FIRST : possible;
    return possible != EITHER || open_column < 0 ||
           sheet_fail(sheet, open_row, open_column, error, "%s", kind->ambiguous);
}

bool sheet_detect_decimal(const Sheet *sheet, const int *columns, DecimalMark *mark, GError **error) {
    static const ValueKind amounts = {
        sheet_amount,
        "is not a number of at most a trillion: write it in full and with no unit, such as 1500.5",
        "is ambiguous: the mark may separate thousands or decimals. Set decimal to point or comma"};
    return detect_format(sheet, columns, &amounts, mark, error);
}

bool sheet_detect_date_order(const Sheet *sheet, const int *columns, DateOrder *order, GError **error) {
    static const ValueKind days = {
        try_day, "is not a date: write a day alone, such as 2027-04-01",
        "is ambiguous: no row shows which part is the month. Set date_order to dmy or mdy"};
    return detect_format(sheet, columns, &days, order, error);
}

bool sheet_flag(const Sheet *sheet, size_t row, int column, bool *flag, GError **error) {
    const char *text = sheet_cell(sheet, row, column);
    *flag = text && word_is_among(text, (const char *[]){"yes", "y", "true", "t", "1", "x", "oui", "vrai",
                                                         "ja", "wahr", NULL});
    if (!text || *flag ||
        word_is_among(text,
                      (const char *[]){"no", "n", "false", "f", "0", "non", "faux", "nein", "falsch", NULL}))
        return true;
    return sheet_fail(sheet, row, column, error, "is neither yes nor no");
}
