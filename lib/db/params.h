/* The values of a statement's parameters. */
#pragma once

#include "lib/base/json.h"

typedef struct DbTable DbTable;

typedef struct {
    enum {
        DB_KIND_END,
        DB_KIND_NUMBER,
        DB_KIND_DAY,
        DB_KIND_INSTANT,
        DB_KIND_TEXT,
        DB_KIND_JSON,
        DB_KIND_TABLE
    } kind;
    union {
        Amount number;
        const char *text;
        const json_t *json;
        DbTable *table;
    };
} DbParam;

#define DB_INT(value) ((DbParam){DB_KIND_NUMBER, .number = (value)})
#define DB_AMOUNT(value) DB_INT(value)
#define DB_BOOL(value) DB_TEXT((value) ? "t" : "f")
#define DB_NULL DB_TEXT(NULL)
#define DB_END ((DbParam){DB_KIND_END})

/* These give null for NULL, DAY_NONE, an instant of 0 and an id of 0. */
#define DB_TEXT(value) ((DbParam){DB_KIND_TEXT, .text = (value)})
#define DB_JSON(value) ((DbParam){DB_KIND_JSON, .json = (value)})
#define DB_DAY(value) ((DbParam){DB_KIND_DAY, .number = (value)})
#define DB_INSTANT(value) ((DbParam){DB_KIND_INSTANT, .number = (value)})
#define DB_ID(value) db_param_unless(value, 0)

static inline DbParam db_param_unless(int64_t value, int64_t absent) {
    return value == absent ? DB_NULL : DB_INT(value);
}

/* Rows for one set-based statement. DB_TABLE expands to one array parameter for each column, as in
 * `unnest($1::integer[], $2::text[])`; a table of one column suits `= ANY($1::integer[])`. */
#define DB_TABLE(value) ((DbParam){DB_KIND_TABLE, .table = (value)})
DbTable *db_table_new(int columns);
void db_table_free(DbTable *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DbTable, db_table_free)
#define db_table_add(table, ...) db_table_add_params(table, (const DbParam[]){__VA_ARGS__})
void db_table_add_params(DbTable *table, const DbParam *row);
size_t db_table_rows(const DbTable *table);

enum {
    DB_PARAMS_MAX = 40
};

/* Parameters as libpq takes them. */
typedef struct {
    int count;
    const char *texts[DB_PARAMS_MAX];
    char *owned[DB_PARAMS_MAX];
    AmountText scratch[DB_PARAMS_MAX];
} DbValues;

void db_values_init(DbValues *values, const DbParam *params);
void db_values_clear(DbValues *values);
