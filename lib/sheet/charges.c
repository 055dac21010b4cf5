#include "lib/sheet/charges.h"

#include "lib/base/text.h"

enum {
    ACCOUNT,
    RESOURCE,
    AMOUNT,
    FROM,
    TO,
    USER,
    REFERENCE,
};

static bool read_days(const Sheet *cells, size_t at, DateOrder order, int days_max, ChargeRow *row,
                      GError **error) {
    const char *from = sheet_cell(cells, at, FROM), *to = sheet_cell(cells, at, TO);
    if (!from || !sheet_day(from, order, &row->from) || row->from == DAY_NONE)
        return sheet_fail(cells, at, FROM, error, "needs a date");
    row->to = row->from;
    if (to && (!sheet_day(to, order, &row->to) || row->to == DAY_NONE))
        return sheet_fail(cells, at, TO, error, "needs a date, or nothing for a single day");
    if (row->to < row->from)
        return sheet_fail(cells, at, TO, error, "is before the first day, %s", day_text(row->from).s);
    if (row->to - row->from >= days_max)
        return sheet_fail(cells, at, TO, error, "is more than %d days after the first day", days_max);
    return true;
}

static bool read_row(const Sheet *cells, size_t at, DecimalMark decimal, ChargeRow *row, GError **error) {
    row->number = sheet_row_number(cells, at);
    if (!sheet_name(cells, at, ACCOUNT, &row->account, error) ||
        !sheet_name(cells, at, RESOURCE, &row->resource, error) ||
        !sheet_name(cells, at, USER, &row->user, error) ||
        !sheet_name(cells, at, REFERENCE, &row->reference, error))
        return false;
    const char *amount = sheet_cell(cells, at, AMOUNT);
    if (!amount || !sheet_amount(amount, decimal, &row->amount) || row->amount < 0)
        return sheet_fail(cells, at, AMOUNT, error, "needs an amount of 0 or more");
    return true;
}

/* What tells a row from the others, also when the sheet is sent again. */
static char *identity(const ChargeRow *row) {
    if (row->reference)
        return g_strdup(row->reference);
    g_autofree char *account = name_fold(row->account), *resource = name_fold(row->resource);
    return g_strdup_printf("%s\n%s\n%s\n%d\n%d", account, resource, row->user ? row->user : "", row->from,
                           row->to);
}

static bool check_rows(const ChargeSheet *sheet, GError **error) {
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    int64_t days = 0;
    for (size_t at = 0; at < sheet->row_count; at++) {
        ChargeRow *row = &sheet->rows[at];
        g_autofree char *key = identity(row);
        const ChargeRow *earlier = g_hash_table_lookup(seen, key);
        if (earlier && row->reference)
            return sheet_fail(sheet->cells, at, REFERENCE, error, "is also in row %d: give each row its own",
                              earlier->number);
        if (earlier)
            return sheet_fail(sheet->cells, at, ACCOUNT, error,
                              "has the same resource, user and days in row %d: add the two up, or give each "
                              "a reference",
                              earlier->number);
        g_hash_table_insert(seen, g_steal_pointer(&key), row);
        days += row->to - row->from + 1;
    }
    return days <= CHARGE_SHEET_DAYS_MAX ||
           fail(error, ERROR_TOO_LARGE, "sheet_too_large",
                "the sheet's rows cover more than %d days in all: split it", CHARGE_SHEET_DAYS_MAX);
}

/* Where options supply the other columns, a row of totals looks complete. Its sum may be rounded. */
static bool ends_with_totals(const ChargeSheet *sheet) {
    const ChargeRow *last = &sheet->rows[sheet->row_count - 1];
    Amount sum = 0;
    for (const ChargeRow *row = sheet->rows; row < last; row++)
        sum += row->amount;
    return sum > 0 && ABS(sum - last->amount) <= sum / 100 && sheet_says_total(last->account);
}

static bool read_rows(ChargeSheet *sheet, const ChargeSheetOptions *options, int days_max, GError **error) {
    const Sheet *cells = sheet->cells;
    size_t count = sheet_row_count(cells);
    if (count == 0)
        return fail(error, ERROR_INVALID, "bad_sheet", "the sheet has no rows under its header");
    if (count > CHARGE_SHEET_ROWS_MAX)
        return fail(error, ERROR_TOO_LARGE, "sheet_too_large", "the sheet has more than %d rows: split it",
                    CHARGE_SHEET_ROWS_MAX);
    DecimalMark decimal = options->decimal;
    DateOrder order = options->date_order;
    if (!sheet_detect_decimal(cells, (int[]){AMOUNT, -1}, &decimal, error) ||
        !sheet_detect_date_order(cells, (int[]){FROM, TO, -1}, &order, error))
        return false;
    sheet->rows = g_new0(ChargeRow, count);
    for (size_t at = 0; at < count; at++)
        if (!read_row(cells, at, decimal, &sheet->rows[at], error) ||
            !read_days(cells, at, order, days_max, &sheet->rows[at], error))
            return false;
    sheet->row_count = count;
    sheet->row_count -= ends_with_totals(sheet);
    return check_rows(sheet, error);
}

ChargeSheet *charge_sheet_read(const char *bytes, size_t size, const ChargeSheetOptions *options,
                               int row_days_max, GError **error) {
    const SheetColumn columns[] = {
        [ACCOUNT] = {"account", "project|account name|project id|project code|slurm account", true},
        [RESOURCE] = {"resource", "resource type", true, options->resource},
        [AMOUNT] = {"amount", "usage|used|quantity|hours", true, .is_number = true},
        [FROM] = {"from", "on|day|date|starts|start|start date|first day", true, options->from},
        [TO] = {"to", "through|until|ends|end|end date|last day", false, options->to},
        [USER] = {"user", "user name|login|member"},
        [REFERENCE] = {"reference", "ref"},
        {0},
    };
    g_autoptr(ChargeSheet) sheet = g_new0(ChargeSheet, 1);
    sheet->cells = sheet_read(bytes, size, options->encoding, columns, error);
    if (!sheet->cells || !read_rows(sheet, options, row_days_max, error))
        return NULL;
    return g_steal_pointer(&sheet);
}

void charge_sheet_free(ChargeSheet *sheet) {
    if (!sheet)
        return;
    sheet_free(sheet->cells);
    g_free(sheet->rows);
    g_free(sheet);
}
