/* The rows of sacct text. sacct escapes nothing, so free text may hold the delimiter and line breaks. */
#pragma once

#include "lib/records/sacct/layout.h"

typedef struct {
    Input *input;
    Layout layout;
    int64_t header_line; /* of the first header; 0 where the caller named the columns */
    Cells cells;
} Rows;

typedef struct {
    int64_t line;
    GString *text;
    const char *values[FIELD_COUNT]; /* trimmed and unquoted, in `text`; NULL where there is no such column */
    uint32_t cut_short;              /* a bit for each field that sacct cut to its column's width */
} Row;

/* False with no error where the source is not sacct text. */
bool rows_open(Rows *rows, const Source *source, GError **error);

/* READ_RUN stands for any row, a step's too. Headers are followed, and empty rows passed over. */
ReadResult rows_next(Rows *rows, Row *row, GError **error);

/* Shows `learn` the rows to come until it returns true. They will all be read again. */
typedef bool RowLearner(const Row *row, void *data);
void rows_look_ahead(Rows *rows, RowLearner *learn, void *data);

static inline bool row_has(const Row *row, Field field) {
    return row->values[field] && *row->values[field];
}

static inline bool row_is_cut_short(const Row *row, Field field) {
    return row->cut_short >> field & 1;
}
