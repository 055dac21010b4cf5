/* JSON objects as lines of CSV, in which users' text stays text. The keys of `columns` name the columns. */
#pragma once

#include "lib/base/json.h"

#define CSV_MEDIA_TYPE "text/csv; charset=utf-8"

void csv_add_header(GString *text, json_t *columns);
void csv_add_row(GString *text, json_t *columns, const json_t *item);
