/* Rows in PostgreSQL's binary COPY format, for db_copy. */
#pragma once

#include "lib/base/day.h"

#include <string.h>

static inline void copy_bytes(GString *rows, int64_t value, size_t bytes) {
    if (rows->len + sizeof value >= rows->allocated_len) {
        size_t length = rows->len;
        g_string_set_size(rows, 2 * length + sizeof value);
        rows->len = length;
    }
    uint64_t big_endian = GUINT64_TO_BE((uint64_t)value << (64 - 8 * bytes));
    memcpy(rows->str + rows->len, &big_endian, sizeof big_endian);
    rows->len += bytes;
}

static inline void copy_row(GString *rows, int columns) {
    copy_bytes(rows, columns, 2);
}

static inline void copy_null(GString *rows) {
    copy_bytes(rows, -1, 4);
}

/* `bytes` is the column's width: 2, 4 or 8. */
static inline void copy_int(GString *rows, int64_t value, size_t bytes) {
    copy_bytes(rows, (int64_t)bytes, 4);
    copy_bytes(rows, value, bytes);
}

static inline void copy_day(GString *rows, Day day) {
    enum {
        DAY_OF_2000 = 10957
    };
    copy_int(rows, day - DAY_OF_2000, 4);
}

static inline void copy_text(GString *rows, const char *text) {
    copy_bytes(rows, text ? (int64_t)strlen(text) : -1, 4);
    if (text)
        g_string_append(rows, text);
}

/* A bigint[], or null where it would be empty. */
static inline void copy_bigints(GString *rows, const int64_t *values, int count) {
    enum {
        TYPE_INT8 = 20
    };
    const int64_t header[] = {
        20 + 12 * count, 1 /* dimension */, 0 /* nulls */, TYPE_INT8, count, 1 /* first */};
    if (count <= 0)
        copy_null(rows);
    for (size_t i = 0; count > 0 && i < G_N_ELEMENTS(header); i++)
        copy_bytes(rows, header[i], 4);
    for (int i = 0; i < count; i++)
        copy_int(rows, values[i], 8);
}
