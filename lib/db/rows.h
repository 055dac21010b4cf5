/* A statement's result. Rows and columns count from 0, and text lives as long as the result. */
#pragma once

#include "lib/base/json.h"

typedef struct pg_result DbRows;

void db_rows_free(DbRows *rows);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DbRows, db_rows_free)

/* Frees the result, and says whether there was one. */
bool db_rows_drop(DbRows *rows);

int db_count(const DbRows *rows);
int db_column_count(const DbRows *rows);
const char *db_column_name(const DbRows *rows, int column);

/* The place of a column that the result has. */
int db_column(const DbRows *rows, const char *name);

/* Null reads as NULL, 0, false or DAY_NONE. */
bool db_is_null(const DbRows *rows, int row, int column);
const char *db_text(const DbRows *rows, int row, int column);
int64_t db_int(const DbRows *rows, int row, int column);
int32_t db_id(const DbRows *rows, int row, int column);
bool db_bool(const DbRows *rows, int row, int column);
Amount db_amount(const DbRows *rows, int row, int column);
Day db_day(const DbRows *rows, int row, int column);
int64_t db_instant(const DbRows *rows, int row, int column);

/* A value as the API writes it, by its SQL type. A numeric is an amount, so cast a sum of counts to bigint,
 * and pass an array through to_jsonb. */
json_t *db_json(const DbRows *rows, int row, int column);

/* A row as an object, by its columns' names. Columns whose names begin with "_" are left out. */
json_t *db_row_json(const DbRows *rows, int row);

/* Takes the next integer from a list such as "{1,-2}" or "1 2 3", or gives false at its end. `*at` may be
 * NULL. */
bool db_list_next(const char **at, Amount *number);
