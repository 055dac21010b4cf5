/* Loading a sheet whose rows are created or amended: a preview and a question at a terminal, then the result.
 */
#pragma once

#include "cli/frame/table.h"
#include "cli/frame/write.h"

extern char *sheet_decimal, *sheet_date_order, *sheet_encoding;

#define SHEET_OPTIONS                                                                                        \
    TEXT_OPTION("decimal", 0, sheet_decimal, "point or comma, if the numbers are ambiguous", "MARK"),        \
        TEXT_OPTION("date-order", 0, sheet_date_order, "dmy or mdy, if the dates are ambiguous", "ORDER"),   \
        TEXT_OPTION("encoding", 0, sheet_encoding, "The file's encoding (default: UTF-8)", "NAME"),          \
        CONFIRM_OPTION

typedef struct {
    const Column *columns;
    const char *plural, *verb; /* as in "20 more new grants" and "The sheet awards 5 cpu" */
} SheetKind;

/* Sends the command's first argument to `target`. */
bool sheet_load(Call *call, const GString *target, const SheetKind *kind, GError **error);
