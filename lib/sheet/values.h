/* A sheet's numbers and dates. One cell cannot say whether 1,500 is a thousand or 01/04 is in April, so the
 * format is detected from whole columns. A sheet is refused if its format stays ambiguous. */
#pragma once

#include "lib/base/amount.h"
#include "lib/records/dates.h"
#include "lib/sheet/sheet.h"

typedef enum {
    DECIMAL_UNKNOWN,
    DECIMAL_POINT,
    DECIMAL_COMMA,
} DecimalMark;

/* Each finds the format that fits every cell of `columns` (which ends with -1), or checks a given one. */
bool sheet_detect_decimal(const Sheet *sheet, const int *columns, DecimalMark *mark, GError **error);
bool sheet_detect_date_order(const Sheet *sheet, const int *columns, DateOrder *order, GError **error);

/* "1500", "1,500.5", "1.500,5", "1 500", "1e+05". False where the text is no number with this mark. */
bool sheet_amount(const char *text, DecimalMark mark, Amount *amount);

/* "2027-04-01", "1/4/2027", "01.04.27", "1 April 2027", "Apr 1, 2027", each perhaps with a time of day that
 * is its first or last minute. "never" is DAY_NONE. */
bool sheet_day(const char *text, DateOrder order, Day *day);

/* Yes, no, true, false, 1, 0 and the like. An empty cell is no. */
bool sheet_flag(const Sheet *sheet, size_t row, int column, bool *flag, GError **error);
