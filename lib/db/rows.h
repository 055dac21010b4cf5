/* A statement's result. Rows and columns count from 0, and text lives as long as the result. */
#pragma once

#include "lib/base/json.h"

typedef struct pg_result DbRows;

void db_rows_free(DbRows *rows);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DbRows, db_rows_free)

/* Frees the result, and says whether there was one. */
bool db_rows_drop(DbRows *rows);

/* The same for a result of one number, which it gives in `number`. That is 0 for null or no row. */
bool db_rows_take_int(DbRows *rows, int64_t *number);

int db_count(const DbRows *rows);
int db_column_count(const DbRows *rows);
const char *db_column_name(const DbRows *rows, int column);

/* The place of a column that the result has. */
int db_column(const DbRows *rows, const char *name);

/* `column` is a name or, where a result has only a few columns or very many rows, a place. Null reads as
 * NULL, 0, false or DAY_NONE. */
#define db_text(rows, row, column) DB_PICK(column, db_text)(rows, row, column)
#define db_is_null(rows, row, column) (db_text(rows, row, column) == NULL)
#define db_amount(rows, row, column) db_parse_amount(db_text(rows, row, column))
#define db_int(rows, row, column) ((int64_t)db_amount(rows, row, column))
#define db_id(rows, row, column) ((int32_t)db_amount(rows, row, column))
#define db_bool(rows, row, column) (g_strcmp0(db_text(rows, row, column), "t") == 0)
#define db_day(rows, row, column) db_parse_day(db_text(rows, row, column))
#define db_instant(rows, row, column) db_parse_instant(db_text(rows, row, column))
#define DB_PICK(column, get) _Generic(column, char * : get##_of, const char * : get##_of, default : get##_at)
const char *db_text_at(const DbRows *rows, int row, int place);
const char *db_text_of(const DbRows *rows, int row, const char *name);
Amount db_parse_amount(const char *text);
Day db_parse_day(const char *text);
int64_t db_parse_instant(const char *text);

/* A value as the API writes it, by its SQL type. A numeric is an amount, so cast a sum of counts to bigint,
 * and pass an array through to_jsonb. */
#define db_json(rows, row, column) DB_PICK(column, db_json)(rows, row, column)
json_t *db_json_at(const DbRows *rows, int row, int place);
json_t *db_json_of(const DbRows *rows, int row, const char *name);

/* A row as an object, by its columns' names. Columns whose names begin with "_" are left out. */
json_t *db_row_json(const DbRows *rows, int row);

/* Takes the next integer from a list such as "{1,-2}" or "1 2 3", or gives false at its end. `*at` may be
 * NULL. */
bool db_list_next(const char **at, Amount *number);
