/* A table as people save it from a spreadsheet: any usual separator, a title above the header, empty rows,
 * columns in any order and letter case. See docs/balances.md. */
#pragma once

#include "lib/base/error.h"

enum {
    SHEET_BYTES_MAX = 16 << 20,
    SHEET_ROWS_MAX = 100000,
    SHEET_CELL_BYTES_MAX = 2000, /* in the columns that are read */
};

/* A list of these ends with {0}, and a column is known by its place in that list. Headings match whatever
 * their case, spaces and punctuation. */
typedef struct {
    const char *name;
    const char *aliases; /* "project|project id", or NULL. A column headed `name` wins over these. */
    bool is_required;
    const char *fallback; /* the value of every cell where the sheet lacks the column, or NULL */
    bool is_number;
} SheetColumn;

typedef struct Sheet Sheet;

/* `encoding` is NULL for UTF-8. The texts in `columns` must outlive the sheet. Fails as "bad_sheet" or
 * "sheet_too_large". */
Sheet *sheet_read(const char *bytes, size_t size, const char *encoding, const SheetColumn *columns,
                  GError **error);
void sheet_free(Sheet *sheet);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sheet, sheet_free)

/* Rows count from 0, and leave out the header, empty rows and a row of totals. */
size_t sheet_row_count(const Sheet *sheet);

/* The number that a spreadsheet shows beside the row. */
int sheet_row_number(const Sheet *sheet, size_t row);

bool sheet_has_column(const Sheet *sheet, int column);

/* Valid UTF-8 with no space at either end, or NULL where the cell is empty. */
const char *sheet_cell(const Sheet *sheet, size_t row, int column);

/* A cell that passes name_check. Only in a column that is not required may it be empty, and so NULL. */
bool sheet_name(const Sheet *sheet, size_t row, int column, const char **name, GError **error);

/* Whether a cell is a word such as "Total:". */
bool sheet_says_total(const char *cell);

/* The headings that matched no column. Ends with NULL. */
const char *const *sheet_ignored(const Sheet *sheet);

/* Fails as "bad_sheet", naming the row, the column and what the cell holds. */
bool sheet_fail(const Sheet *sheet, size_t row, int column, GError **error, const char *format, ...)
    G_GNUC_PRINTF(5, 6);
