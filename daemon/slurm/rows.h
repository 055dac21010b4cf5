/* Writes the answer to standard output. See lib/records/helper_rows.h. */
#pragma once

#include "lib/base/error.h"

#include <stdint.h>

void row_begin(const char *kind);

/* NULL is absent. */
void row_text(const char *text);
void row_number(int64_t number);
void row_end(void);

/* Writes the closing count, or `failure` in its place. False where the output has gone. */
bool rows_close(const GError *failure);
