/* A sheet of other usage, such as storage or licences, one charge to a row: see docs/balances.md. */
#pragma once

#include "lib/sheet/values.h"

enum {
    CHARGE_SHEET_ROWS_MAX = 20000,
    CHARGE_SHEET_DAYS_MAX = 1000000, /* of all its rows together */
};

/* What the sheet itself may leave open. Each is NULL or 0 where it is not given. */
typedef struct {
    const char *encoding;
    const char *resource, *from, *to; /* for a sheet without that column */
    DecimalMark decimal;
    DateOrder date_order;
} ChargeSheetOptions;

/* Its strings live as long as the sheet. */
typedef struct {
    int number; /* as a spreadsheet shows it */
    const char *account, *resource;
    const char *user, *reference; /* or NULL */
    Day from, to;
    Amount amount;
} ChargeRow;

typedef struct {
    ChargeRow *rows;
    size_t row_count;
    Sheet *cells;
} ChargeSheet;

/* Fails on the first row that cannot be read with certainty, covers more than `row_days_max` days, or repeats
 * another. */
ChargeSheet *charge_sheet_read(const char *bytes, size_t size, const ChargeSheetOptions *options,
                               int row_days_max, GError **error);
void charge_sheet_free(ChargeSheet *sheet);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ChargeSheet, charge_sheet_free)
