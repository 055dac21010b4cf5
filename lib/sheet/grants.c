#include "lib/sheet/grants.h"

#include "lib/base/json.h"
#include "lib/base/text.h"

enum {
    ACCOUNT,
    RESOURCE,
    AMOUNT,
    RATE,
    STARTS,
    ENDS,
    REFERENCE,
    CARRY_DEBT,
    SLICES,
    CARRY,
    BORROW,
    SPLIT,
    DRAWS_ON,
    /* Read only in an export: a committee may use these headings for other things. */
    ID,
    REVOKED,
    TRANSFERRED,
    SOURCE,
    REVISION
};

static const SheetColumn grant_columns[] = {
    [ACCOUNT] = {"account", "project|account name|project id|project code|slurm account", true},
    [RESOURCE] = {"resource", "resource type", true},
    [AMOUNT] = {"amount", "hours|amount hours|award|awarded|granted|core hours|service units",
                .is_number = true},
    [RATE] = {"rate", "core years|gpu years|rgu years|amount core years", .is_number = true},
    [STARTS] = {"starts", "start|start date|starts on|from|valid from|begin", true},
    [ENDS] = {"ends", "end|end date|ends on|to|until|through|valid until|expires", true},
    [REFERENCE] = {"reference", "ref|award reference|award id"},
    [CARRY_DEBT] = {"carry_debt"},
    [SLICES] = {"slices", "every"},
    [CARRY] = {"carry"},
    [BORROW] = {"borrow"},
    [SPLIT] = {"split"},
    [DRAWS_ON] = {"draws_on"},
    [ID] = {"id"},
    [REVOKED] = {"revoked"},
    [TRANSFERRED] = {"transferred"},
    [SOURCE] = {"source"},
    [REVISION] = {"revision"},
    {0},
};

typedef struct {
    const Sheet *cells;
    size_t row;
    DecimalMark decimal;
    DateOrder order;
    bool is_export;
} GrantCells;

static const char *cell(const GrantCells *at, int column) {
    return sheet_cell(at->cells, at->row, column);
}

static bool read_amount(const GrantCells *at, GrantRow *row, GError **error) {
    row->is_rate = cell(at, RATE);
    const char *text = cell(at, row->is_rate ? RATE : AMOUNT);
    if (!text || !sheet_amount(text, at->decimal, &row->amount))
        return sheet_fail(at->cells, at->row, AMOUNT, error,
                          "is empty: give an amount or a rate, or remove the row");
    Amount stated;
    if (!row->is_rate || !cell(at, AMOUNT) || !sheet_amount(cell(at, AMOUNT), at->decimal, &stated))
        return true;
    Amount of_rate = row->amount * 24 * (row->ends - row->starts + 1) - row->transferred;
    return ABS(stated - of_rate) < AMOUNT_ONE / 1000 ||
           sheet_fail(at->cells, at->row, RATE, error, "does not agree with the amount: keep one of the two");
}

static bool read_days(const GrantCells *at, GrantRow *row, GError **error) {
    const char *starts = cell(at, STARTS), *ends = cell(at, ENDS);
    if (!starts || !sheet_day(starts, at->order, &row->starts) || row->starts == DAY_NONE)
        return sheet_fail(at->cells, at->row, STARTS, error, "needs a date");
    if (!ends && row->id)
        ends = "never";
    return (ends && sheet_day(ends, at->order, &row->ends)) ||
           sheet_fail(at->cells, at->row, ENDS, error, "is empty: write a date, or never");
}

static bool read_slice_count(const GrantCells *at, int column, bool has_slices, int *count, GError **error) {
    Amount amount;
    if (!cell(at, column))
        return true;
    if (!sheet_amount(cell(at, column), at->decimal, &amount) || amount % AMOUNT_ONE != 0 || amount < 0 ||
        amount > G_MAXINT16 * AMOUNT_ONE)
        return sheet_fail(at->cells, at->row, column, error, "is not a number of slices");
    *count = (int)(amount / AMOUNT_ONE);
    return has_slices || *count == 0 ||
           sheet_fail(at->cells, at->row, column, error, "needs slices to be month or quarter");
}

static bool read_slices(const GrantCells *at, GrantRow *row, GError **error) {
    const char *every = cell(at, SLICES) ? cell(at, SLICES) : "none";
    const char *split = cell(at, SPLIT) ? cell(at, SPLIT) : "days";
    /* An export has the API's object in this cell. */
    g_autoptr(json_t) object = *every == '{' ? json_loads(every, 0, NULL) : NULL;
    if (object)
        json_unpack(object, "{ss s?i s?i s?s}", "every", &every, "carry", &row->slice_carry, "borrow",
                    &row->slice_borrow, "split", &split);
    if (word_is_among(every, (const char *[]){"month", "monthly", NULL}))
        row->slice_months = 1;
    else if (word_is_among(every, (const char *[]){"quarter", "quarterly", NULL}))
        row->slice_months = 3;
    else if (g_ascii_strcasecmp(every, "none") != 0)
        return sheet_fail(at->cells, at->row, SLICES, error, "is not month, quarter or empty");
    row->has_equal_slices = g_ascii_strcasecmp(split, "equal") == 0;
    if (row->slice_months && !row->has_equal_slices && g_ascii_strcasecmp(split, "days") != 0)
        return sheet_fail(at->cells, at->row, SPLIT, error, "is not days, equal or empty");
    if (row->has_equal_slices && !row->slice_months)
        return sheet_fail(at->cells, at->row, SPLIT, error, "needs slices to be month or quarter");
    return read_slice_count(at, CARRY, row->slice_months, &row->slice_carry, error) &&
           read_slice_count(at, BORROW, row->slice_months, &row->slice_borrow, error);
}

static bool read_grant_id(const GrantCells *at, int column, int64_t *id, GError **error) {
    return !cell(at, column) || g_ascii_string_to_signed(cell(at, column), 10, 1, G_MAXINT64, id, NULL) ||
           sheet_fail(at->cells, at->row, column, error, "is not the number of a grant");
}

static bool read_exported_cells(const GrantCells *at, GrantRow *row, GError **error) {
    const char *transferred = cell(at, TRANSFERRED);
    if (transferred && (!sheet_amount(transferred, at->decimal, &row->transferred) || row->transferred < 0))
        return sheet_fail(at->cells, at->row, TRANSFERRED, error, "is not an amount of 0 or more");
    return read_grant_id(at, ID, &row->id, error) && read_grant_id(at, SOURCE, &row->source, error) &&
           sheet_flag(at->cells, at->row, REVOKED, &row->is_revoked, error);
}

static bool read_row(const GrantCells *at, GrantRow *row, GError **error) {
    row->number = sheet_row_number(at->cells, at->row);
    if (at->is_export && !read_exported_cells(at, row, error))
        return false;
    if (!sheet_name(at->cells, at->row, ACCOUNT, &row->account, error) ||
        !sheet_name(at->cells, at->row, RESOURCE, &row->resource, error) ||
        !sheet_name(at->cells, at->row, REFERENCE, &row->reference, error))
        return false;
    if (!read_days(at, row, error) || !read_amount(at, row, error) || !read_slices(at, row, error))
        return false;
    return sheet_flag(at->cells, at->row, CARRY_DEBT, &row->carry_debt, error);
}

static bool read_parent(const GrantCells *at, GArray *parents, GError **error) {
    ParentRow row = {sheet_row_number(at->cells, at->row)};
    if (!sheet_name(at->cells, at->row, ACCOUNT, &row.account, error) ||
        !sheet_name(at->cells, at->row, DRAWS_ON, &row.parent, error))
        return false;
    g_array_append_val(parents, row);
    return true;
}

static bool check_columns(const Sheet *cells, GError **error) {
    if (!sheet_has_column(cells, AMOUNT) && !sheet_has_column(cells, RATE))
        return fail(error, ERROR_INVALID, "bad_sheet",
                    "the header has no amount or rate column: add one, or rename the right column");
    if (sheet_row_count(cells) == 0)
        return fail(error, ERROR_INVALID, "bad_sheet", "the sheet has no rows under its header");
    if (sheet_row_count(cells) > GRANT_SHEET_ROWS_MAX)
        return fail(error, ERROR_TOO_LARGE, "sheet_too_large", "the sheet has more than %d awards: split it",
                    GRANT_SHEET_ROWS_MAX);
    return true;
}

/* Where options supply the other columns, a row of totals looks complete. Only its sum shows what it is. */
static bool ends_with_totals(const GrantSheet *sheet) {
    const GrantRow *last = &sheet->rows[sheet->row_count - 1];
    Amount sum = 0;
    for (const GrantRow *row = sheet->rows; row < last; row++)
        sum += row->amount;
    return sum > 0 && sum == last->amount && sheet_says_total(last->account);
}

/* Whether it is the CSV of the list of grants, even with some columns removed. */
static bool is_export(const Sheet *cells) {
    return sheet_has_column(cells, TRANSFERRED) &&
           (sheet_has_column(cells, ID) || sheet_has_column(cells, SOURCE));
}

/* allot writes 1.125 with a decimal point. Only a spreadsheet that saved the file again can have changed
 * that. */
static DecimalMark decimal_of_export(const Sheet *cells, const int *columns) {
    for (size_t row = 0; row < sheet_row_count(cells); row++)
        for (const int *column = columns; *column >= 0; column++)
            if (sheet_cell(cells, row, *column) && strchr(sheet_cell(cells, row, *column), ','))
                return DECIMAL_UNKNOWN;
    return DECIMAL_POINT;
}

static bool read_rows(GrantSheet *sheet, const GrantSheetOptions *options, GError **error) {
    GrantCells at = {sheet->cells, 0, options->decimal, options->date_order, is_export(sheet->cells)};
    const int amounts[] = {AMOUNT, RATE, at.is_export ? TRANSFERRED : -1, -1};
    if (at.is_export && !at.decimal)
        at.decimal = decimal_of_export(at.cells, amounts);

    if (!sheet_detect_decimal(at.cells, amounts, &at.decimal, error) ||
        !sheet_detect_date_order(at.cells, (int[]){STARTS, ENDS, -1}, &at.order, error))
        return false;
    sheet->has_carry_debt = sheet_has_column(at.cells, CARRY_DEBT);
    sheet->has_slices = sheet_has_column(at.cells, SLICES);
    sheet->rows = g_new0(GrantRow, sheet_row_count(at.cells));
    for (; at.row < sheet_row_count(at.cells); at.row++) {
        if (cell(&at, DRAWS_ON) && !read_parent(&at, sheet->parents, error))
            return false;
        bool has_award = !cell(&at, DRAWS_ON) || cell(&at, AMOUNT) || cell(&at, RATE);
        if (has_award && !read_row(&at, &sheet->rows[sheet->row_count++], error))
            return false;
    }
    if (sheet->row_count == 0)
        return fail(error, ERROR_INVALID, "bad_sheet", "no row of the sheet has an amount or a rate");
    sheet->row_count -= ends_with_totals(sheet);
    return true;
}

GrantSheet *grant_sheet_read(const char *bytes, size_t size, const GrantSheetOptions *options,
                             GError **error) {
    g_autoptr(GrantSheet) sheet = g_new0(GrantSheet, 1);
    sheet->parents = g_array_new(FALSE, FALSE, sizeof(ParentRow));
    g_autofree SheetColumn *columns = g_memdup2(grant_columns, sizeof grant_columns);
    columns[RESOURCE].fallback = options->resource;
    columns[STARTS].fallback = options->starts;
    columns[ENDS].fallback = options->ends;
    sheet->cells = sheet_read(bytes, size, options->encoding, columns, NULL);
    if (!sheet->cells || !is_export(sheet->cells)) {
        sheet_free(sheet->cells);
        columns[ID] = (SheetColumn){0};
        sheet->cells = sheet_read(bytes, size, options->encoding, columns, error);
    }
    if (!sheet->cells || !check_columns(sheet->cells, error) || !read_rows(sheet, options, error))
        return NULL;
    return g_steal_pointer(&sheet);
}

void grant_sheet_free(GrantSheet *sheet) {
    if (!sheet)
        return;
    sheet_free(sheet->cells);
    g_free(sheet->rows);
    g_array_unref(sheet->parents);
    g_free(sheet);
}
