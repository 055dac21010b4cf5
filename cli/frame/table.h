/* Aligned tables of JSON objects on standard output, in constant memory: the first rows set the widths. */
#pragma once

#include "cli/frame/cells.h"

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
