/* JSON objects as lines of CSV, in which users' text stays text. The keys of `columns` name the columns. */
#pragma once

#include "lib/base/json.h"

#define CSV_MEDIA_TYPE "text/csv; charset=utf-8"

void csv_add_header(GString *text, json_t *columns);
void csv_add_row(GString *text, json_t *columns, const json_t *item);
void csv_add_value(GString *text, const json_t *value, bool is_last);

/* An array of these ends with a row of zeros. */
typedef struct {
    const char *key;
    bool is_number;
} SpreadsheetColumn;

/* A whole file that is made to be opened in a spreadsheet, and not to be read by a program. It names its
 * encoding, and keeps a code such as 0042 from becoming a number. With a decimal comma, semicolons separate.
 */
GBytes *csv_for_spreadsheet(const SpreadsheetColumn *columns, const json_t *items, bool has_decimal_comma);
