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

void csv_add_header(GString *text, json_t *columns) {
    for (void *at = json_object_iter(columns); at;) {
        g_string_append(text, json_object_iter_key(at));
        at = json_object_iter_next(columns, at);
        g_string_append(text, at ? "," : "\r\n");
    }
}

void csv_add_row(GString *text, json_t *columns, const json_t *item) {
    for (void *at = json_object_iter(columns); at;) {
        add_value(text, json_object_get(item, json_object_iter_key(at)));
        at = json_object_iter_next(columns, at);
        g_string_append(text, at ? "," : "\r\n");
    }
}
