/* A committee's sheet of awards, one grant to a row: see docs/balances.md. */
#pragma once

#include "lib/sheet/values.h"

enum {
    GRANT_SHEET_ROWS_MAX = 20000
};

/* What the sheet itself may leave open. Each is NULL or 0 where it is not given. */
typedef struct {
    const char *encoding;
    const char *resource, *starts, *ends; /* for a sheet without that column */
    DecimalMark decimal;
    DateOrder date_order;
} GrantSheetOptions;

/* Its strings live as long as the sheet. */
typedef struct {
    int number; /* as a spreadsheet shows it */
    const char *account, *resource, *reference;
    bool is_rate;
    Amount amount; /* or the rate */
    Day starts, ends;
    bool carry_debt;
    int slice_months, slice_carry, slice_borrow;
    bool has_equal_slices;

    /* Only in a sheet that was exported from the list of grants. Its `amount` is net of `transferred`. */
    int64_t id, source;
    Amount transferred;
    bool is_revoked;
} GrantRow;

/* A row that fills the column draws_on. It needs no award. */
typedef struct {
    int number;
    const char *account, *parent;
} ParentRow;

typedef struct {
    GArray *parents; /* of ParentRow */
    GrantRow *rows;
    size_t row_count;
    bool has_carry_debt, has_slices; /* whether the sheet has these columns */
    Sheet *cells;
} GrantSheet;

/* Fails on the first row that cannot be read with certainty. */
GrantSheet *grant_sheet_read(const char *bytes, size_t size, const GrantSheetOptions *options,
                             GError **error);
void grant_sheet_free(GrantSheet *sheet);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GrantSheet, grant_sheet_free)
