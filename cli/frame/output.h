/* Output for people and programs. Whatever passes through here cannot drive the terminal. */
#pragma once

#include "lib/base/json.h"

/* One line on standard output, and one on standard error. Both add the newline. */
void print_line(const char *format, ...) G_GNUC_PRINTF(1, 2);
void print_note(const char *format, ...) G_GNUC_PRINTF(1, 2);

enum {
    JSON_OUTPUT_FLAGS = JSON_ENSURE_ASCII | JSON_ENCODE_ANY | JSON_REAL_PRECISION(15)
};

void print_json(const json_t *value);

/* The member at a path such as "after.remaining", or NULL. */
json_t *json_at(const json_t *object, const char *path);

/* The amount under `key`, or 0 where there is none. */
Amount amount_at(const json_t *object, const char *key);

typedef enum {
    CELL_TEXT,     /* any JSON value; an array is joined with commas */
    CELL_AMOUNT,   /* 12,345.68 */
    CELL_EXACT,    /* 12,345.678901 */
    CELL_COUNT,    /* 12,345 */
    CELL_INSTANT,  /* 2027-01-02 08:15, in the caller's time zone */
    CELL_DURATION, /* seconds, as Slurm writes them: 1-02:03:04 */
} CellKind;

/* A value as people read it; NULL where it is absent or null. */
char *cell_text(const json_t *value, CellKind kind);

/* An array of {"resource", "amount"}, less any "refunded", as "12.50 cpu + 1.00 gpu" or "free". */
char *charges_words(const json_t *charges);
