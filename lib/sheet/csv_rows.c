#include "lib/sheet/csv_rows.h"

#include "lib/base/text.h"

#include <csv.h>
#include <string.h>

static bool is_number(const char *cell) {
    cell += *cell == '-';
    return g_ascii_isdigit(*cell) && !cell[strspn(cell, "0123456789.")];
}

static void add_quoted(GString *text, const char *cell) {
    size_t length = strlen(cell), start = text->len, room = 2 * length + 2;
    g_string_set_size(text, start + room);
    g_string_truncate(text, start + csv_write(text->str + start, room, cell, length));
}

/* Nearly every cell is harmless, and then needs no copies. */
static bool is_harmless(const char *cell) {
    if (!g_ascii_isalnum(*cell))
        return false;
    while (g_ascii_isprint(*cell))
        cell++;
    return !*cell;
}

static void add_cell(GString *text, const char *cell) {
    if (!*cell || is_number(cell)) {
        g_string_append(text, cell);
    } else if (is_harmless(cell)) {
        add_quoted(text, cell);
    } else {
        /* The file may go to a terminal, and a spreadsheet would run a cell that begins like a formula. */
        g_autofree char *line = g_strdelimit(g_strdup(cell), "\t\r\n", ' ');
        g_autofree char *printable = text_printable(line);
        const char *first = line + strspn(line, " ");
        g_autofree char *safe = g_strconcat(*first && strchr("=+-@", *first) ? "'" : "", printable, NULL);
        add_quoted(text, safe);
    }
}

static void add_value(GString *text, const json_t *value) {
    if (json_is_string(value)) {
        add_cell(text, json_string_value(value));
    } else if (json_is_integer(value)) {
        g_string_append(text, amount_raw_text(json_integer_value(value)).s);
    } else if (value && !json_is_null(value)) {
        g_autofree char *dumped = json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY);
        add_cell(text, dumped);
    }
}

void csv_add_value(GString *text, const json_t *value, bool is_last) {
    add_value(text, value);
    if (is_last)
        g_string_append_c(text, '\r');
    g_string_append_c(text, is_last ? '\n' : ',');
}

void csv_add_header(GString *text, json_t *columns) {
    for (void *at = json_object_iter(columns); at;) {
        g_string_append(text, json_object_iter_key(at));
        at = json_object_iter_next(columns, at);
        g_string_append(text, at ? "," : "\r\n");
    }
}

void csv_add_row(GString *text, json_t *columns, const json_t *item) {
    for (void *at = json_object_iter(columns); at;) {
        const json_t *value = json_object_get(item, json_object_iter_key(at));
        at = json_object_iter_next(columns, at);
        csv_add_value(text, value, !at);
    }
}

/* A spreadsheet converts even a quoted cell that looks like a number or a date, but not the formula ="0042".
 * The pattern allows no quote, so the text cannot leave that string. */
static void add_spreadsheet_text(GString *text, const char *cell) {
    if (!g_regex_match_simple("^([0-9][0-9 .,:/%Ee+-]*|"
                              "(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[ /-]?[0-9]+)\\z",
                              cell, G_REGEX_RAW, 0) ||
        g_regex_match_simple("^[1-9][0-9]{0,10}\\z", cell, G_REGEX_RAW, 0)) {
        add_cell(text, cell);
        return;
    }
    g_autofree char *formula = g_strconcat("=\"", cell, "\"", NULL);
    add_quoted(text, formula);
}

GBytes *csv_for_spreadsheet(const SpreadsheetColumn *columns, const json_t *items, bool has_decimal_comma) {
    const char *separator = has_decimal_comma ? ";" : ",";
    GString *text = g_string_new("\uFEFF");
    for (const SpreadsheetColumn *column = columns; column->key; column++)
        g_string_append_printf(text, "%s%s", column->key, column[1].key ? separator : "\r\n");
    for (size_t i = 0; i < json_array_size(items); i++)
        for (const SpreadsheetColumn *column = columns; column->key; column++) {
            const json_t *value = json_object_get(json_array_get(items, i), column->key);
            size_t start = text->len;
            if (column->is_number || !json_is_string(value))
                add_value(text, value);
            else
                add_spreadsheet_text(text, json_string_value(value));
            if (column->is_number && has_decimal_comma)
                g_strdelimit(text->str + start, ".", ',');
            g_string_append(text, column[1].key ? separator : "\r\n");
        }
    return g_string_free_to_bytes(text);
}
