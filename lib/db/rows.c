#include "lib/db/rows.h"

#include <libpq-fe.h>
#include <string.h>

/* Fixed in PostgreSQL's catalogue. */
enum {
    TYPE_BOOL = 16,
    TYPE_INT8 = 20,
    TYPE_INT2 = 21,
    TYPE_INT4 = 23,
    TYPE_JSON = 114,
    TYPE_TIMESTAMPTZ = 1184,
    TYPE_NUMERIC = 1700,
    TYPE_JSONB = 3802,
};

void db_rows_free(DbRows *rows) {
    PQclear(rows);
}

bool db_rows_drop(DbRows *rows) {
    bool existed = rows;
    PQclear(rows);
    return existed;
}

bool db_rows_take_int(DbRows *rows, int64_t *number) {
    *number = rows && db_count(rows) > 0 ? db_int(rows, 0, 0) : 0;
    return db_rows_drop(rows);
}

int db_count(const DbRows *rows) {
    return PQntuples(rows);
}

int db_column_count(const DbRows *rows) {
    return PQnfields(rows);
}

const char *db_column_name(const DbRows *rows, int column) {
    return PQfname(rows, column);
}

int db_column(const DbRows *rows, const char *name) {
    int column = PQfnumber(rows, name);
    g_assert(column >= 0);
    return column;
}

const char *db_text_at(const DbRows *rows, int row, int place) {
    return PQgetisnull(rows, row, place) ? NULL : PQgetvalue(rows, row, place);
}

const char *db_text_of(const DbRows *rows, int row, const char *name) {
    return db_text_at(rows, row, db_column(rows, name));
}

Amount db_parse_amount(const char *text) {
    return text ? amount_from_raw(text) : 0;
}

Day db_parse_day(const char *text) {
    Day day = DAY_NONE;
    if (text)
        day_parse(text, &day, NULL);
    return day;
}

/* The session's zone is UTC, so this is "2027-01-02 07:00:00.123+00". */
static TimeText rfc3339(const char *timestamp) {
    TimeText text;
    g_snprintf(text.s, sizeof text.s, "%.10sT%.8sZ", timestamp, strlen(timestamp) > 10 ? timestamp + 11 : "");
    return text;
}

int64_t db_parse_instant(const char *text) {
    int64_t instant = 0;
    if (text)
        instant_parse(rfc3339(text).s, &instant, NULL);
    return instant;
}

json_t *db_json_at(const DbRows *rows, int row, int place) {
    const char *text = db_text(rows, row, place);
    if (!text)
        return json_null();
    switch (PQftype(rows, place)) {
    case TYPE_BOOL:
        return json_boolean(*text == 't');
    case TYPE_INT2:
    case TYPE_INT4:
    case TYPE_INT8:
        return json_integer((int64_t)amount_from_raw(text));
    case TYPE_NUMERIC:
        return json_amount(amount_from_raw(text));
    case TYPE_TIMESTAMPTZ:
        return json_string_nocheck(rfc3339(text).s);
    case TYPE_JSON:
    case TYPE_JSONB:
        return json_loads(text, JSON_DECODE_ANY, NULL);
    default:
        return json_string_nocheck(text);
    }
}

json_t *db_json_of(const DbRows *rows, int row, const char *name) {
    return db_json_at(rows, row, db_column(rows, name));
}

json_t *db_row_json(const DbRows *rows, int row) {
    json_t *object = json_object();
    for (int column = 0; column < PQnfields(rows); column++)
        if (*PQfname(rows, column) != '_')
            json_object_set_new_nocheck(object, PQfname(rows, column), db_json(rows, row, column));
    return object;
}

bool db_list_next(const char **at, Amount *number) {
    const char *next = *at;
    while (next && *next && *next != '-' && !g_ascii_isdigit(*next))
        next++;
    if (!next || !*next)
        return false;
    *number = amount_from_raw(next);
    for (next++; g_ascii_isdigit(*next); next++)
        continue;
    *at = next;
    return true;
}
