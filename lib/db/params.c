#include "lib/db/params.h"

#include <string.h>

struct DbTable {
    int column_count;
    size_t row_count;
    GString *columns[]; /* array literals, each always closed */
};

/* The text lives in the parameter, in `scratch` or in `*owned`. */
static const char *param_text(const DbParam *param, AmountText *scratch, char **owned) {
    switch (param->kind) {
    case DB_KIND_NUMBER:
        *scratch = amount_raw_text(param->number);
        return scratch->s;
    case DB_KIND_DAY:
        if (param->number == DAY_NONE)
            return NULL;
        g_strlcpy(scratch->s, day_text((Day)param->number).s, sizeof scratch->s);
        return scratch->s;
    case DB_KIND_INSTANT:
        if (param->number == 0)
            return NULL;
        g_strlcpy(scratch->s, instant_text((int64_t)param->number).s, sizeof scratch->s);
        return scratch->s;
    case DB_KIND_JSON:
        return *owned = param->json ? json_dumps(param->json, JSON_COMPACT | JSON_ENCODE_ANY) : NULL;
    default:
        return param->text;
    }
}

DbTable *db_table_new(int columns) {
    DbTable *table = g_malloc0(sizeof *table + (size_t)columns * sizeof(GString *));
    table->column_count = columns;
    for (int i = 0; i < columns; i++)
        table->columns[i] = g_string_new("{}");
    return table;
}

void db_table_free(DbTable *table) {
    for (int i = 0; table && i < table->column_count; i++)
        g_string_free(table->columns[i], TRUE);
    g_free(table);
}

static void append_quoted(GString *array, const char *text) {
    g_string_append_c(array, '"');
    for (; *text; text++) {
        if (*text == '"' || *text == '\\')
            g_string_append_c(array, '\\');
        g_string_append_c(array, *text);
    }
    g_string_append_c(array, '"');
}

void db_table_add_params(DbTable *table, const DbParam *row) {
    for (int i = 0; i < table->column_count; i++) {
        GString *array = table->columns[i];
        if (table->row_count == 0)
            g_string_truncate(array, 1);
        else
            array->str[array->len - 1] = ',';
        AmountText scratch;
        g_autofree char *owned = NULL;
        const char *text = param_text(&row[i], &scratch, &owned);
        if (!text || text == scratch.s)
            g_string_append(array, text ? text : "NULL");
        else
            append_quoted(array, text);
        g_string_append_c(array, '}');
    }
    table->row_count++;
}

size_t db_table_rows(const DbTable *table) {
    return table->row_count;
}

void db_values_init(DbValues *values, const DbParam *params) {
    values->count = 0;
    for (; params->kind != DB_KIND_END; params++) {
        bool is_table = params->kind == DB_KIND_TABLE;
        for (int column = 0; column < (is_table ? params->table->column_count : 1); column++) {
            int i = values->count++;
            g_assert(i < DB_PARAMS_MAX);
            values->owned[i] = NULL;
            values->texts[i] = is_table ? params->table->columns[column]->str
                                        : param_text(params, &values->scratch[i], &values->owned[i]);
        }
    }
}

void db_values_clear(DbValues *values) {
    for (int i = 0; i < values->count; i++)
        g_free(values->owned[i]);
}
