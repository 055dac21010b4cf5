/* A reply's values as people read them, and aligned tables of them on standard output. A table takes constant
 * memory: its first rows set the widths. */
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
    CELL_PERCENT,  /* a ratio: 25% */
    CELL_INSTANT,  /* 2027-01-02 08:15, in the caller's time zone */
    CELL_DURATION, /* seconds, as Slurm writes them: 1-02:03:04 */
} CellKind;

/* A value as people read it; NULL where it is absent or null. */
char *cell_text(const json_t *value, CellKind kind);
char *cell_at(const json_t *object, const char *path, CellKind kind);

/* An object's "runs", as "1 run" or "1,200 runs". */
char *runs_words(const json_t *object);

/* The `stop` of a pool or a job, as "stopped: the account is closed". NULL for null. */
char *stop_words(const json_t *item);

/* An array of {"resource", "amount"}, exactly: "12.5 cpu and 3 gpu". NULL where it is empty. */
char *amounts_words(const json_t *amounts);

/* An array of {"resource", "amount"}, less any "refunded", as "12.50 cpu + 1.00 gpu" or "free". */
char *charges_words(const json_t *charges);

/* A table's columns end with {0}. Numbers align to the right. */
typedef struct {
    const char *title;
    const char *path; /* see json_at */
    CellKind kind;
    bool optional;                       /* left out where every row has nothing or 0 in it */
    char *(*format)(const json_t *item); /* in place of `path`; gives a new string, or NULL */
} Column;

typedef struct Table Table;

Table *table_new(const Column *columns);
void table_add(Table *table, const json_t *item);

/* Prints what is left, and gives the number of rows. With none it prints nothing. */
size_t table_finish(Table *table);

void table_free(Table *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Table, table_free)

/* A whole table, from an array. */
size_t table_print(const Column *columns, const json_t *items);

/* One object, a column to a line: "Title  value". */
void table_print_fields(const Column *columns, const json_t *item);
