/* The values of a reply, as people read them. */
#pragma once

#include "cli/frame/output.h"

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
char *cell_at(const json_t *object, const char *path, CellKind kind);

/* An object's "runs", as "1 run" or "1,200 runs". */
char *runs_words(const json_t *object);

/* An array of {"resource", "amount"}, exactly: "12.5 cpu and 3 gpu". NULL where it is empty. */
char *amounts_words(const json_t *amounts);

/* An array of {"resource", "amount"}, less any "refunded", as "12.50 cpu + 1.00 gpu" or "free". */
char *charges_words(const json_t *charges);
