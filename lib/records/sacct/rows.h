/* The rows of sacct text. sacct escapes nothing, so free text may hold the delimiter and line breaks. */
#pragma once

#include "lib/records/sacct/layout.h"

typedef struct {
    Input *input;
    SacctLayout layout;
    int64_t header_line; /* of the first header; 0 where the caller named the columns */
    int64_t export;      /* counts the later headers */
    Cells cells;
    uint64_t uncertain; /* a bit for each field whose cell could not be found in this row */
} Rows;

typedef struct {
    int64_t line, export;
    GString *text;
    const char *values[FIELD_COUNT]; /* trimmed and unquoted, in `text`; NULL where there is no such column */
    uint64_t cut_short;              /* a bit for each field that sacct cut short, or that is uncertain */
} Row;

/* False with no error where the source is not sacct text. */
bool rows_open(Rows *rows, const FormatSource *source, GError **error);

/* READ_RUN means any row, a step's too. Headers are followed, and empty rows skipped. */
ReadResult rows_next(Rows *rows, Row *row, GError **error);

/* Shows `preview` the next rows until it returns true. They are then read again. Returns false if it stopped
 * at the look-ahead limit. */
typedef bool RowPreview(const Row *row, void *context);
bool rows_look_ahead(Rows *rows, RowPreview *preview, void *context);

static inline bool row_has(const Row *row, SacctField field) {
    return row->values[field] && *row->values[field];
}

static inline bool row_is_cut_short(const Row *row, SacctField field) {
    return row->cut_short >> field & 1;
}
