#include "cli/frame/table.h"

#include "lib/base/text.h"

#include <string.h>

enum {
    MEASURED_ROWS = 1000,
    PADDED_WIDTH_MAX = 80,
};

typedef struct {
    int width;
    bool shown;
} Layout;

struct Table {
    const Column *columns;
    size_t column_count, row_count;
    Layout *layouts;
    GPtrArray *waiting; /* rows of cells; NULL once the widths are set */
};

static char *cell_of(const Column *column, const json_t *item) {
    g_autofree char *text = column->format ? column->format(item) : cell_at(item, column->path, column->kind);
    return text_printable(text && *text ? text : "-");
}

static bool is_blank(const char *cell) {
    return g_strv_contains((const char *const[]){"-", "0", "0.00", NULL}, cell);
}

Table *table_new(const Column *columns) {
    Table *table = g_new0(Table, 1);
    table->columns = columns;
    while (columns[table->column_count].title)
        table->column_count++;
    table->layouts = g_new(Layout, table->column_count);
    for (size_t i = 0; i < table->column_count; i++)
        table->layouts[i] = (Layout){text_width(columns[i].title), !columns[i].optional};
    table->waiting = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    return table;
}

void table_free(Table *table) {
    if (!table)
        return;
    g_clear_pointer(&table->waiting, g_ptr_array_unref);
    g_free(table->layouts);
    g_free(table);
}

/* With no `cells`, the titles. */
static void print_row(const Table *table, char **cells) {
    g_autoptr(GString) line = g_string_new(NULL);
    for (size_t i = 0; i < table->column_count; i++) {
        if (!table->layouts[i].shown)
            continue;
        const Column *column = &table->columns[i];
        const char *cell = cells ? cells[i] : column->title;
        int padding = MAX(table->layouts[i].width - text_width(cell), 0);
        bool left = column->kind == CELL_TEXT || column->kind == CELL_INSTANT;
        g_string_append_printf(line, "%*s%s%*s  ", left ? 0 : padding, "", cell, left ? padding : 0, "");
    }
    puts(g_strchomp(line->str));
}

static void print_waiting(Table *table) {
    print_row(table, NULL);
    for (guint i = 0; i < table->waiting->len; i++)
        print_row(table, table->waiting->pdata[i]);
    g_clear_pointer(&table->waiting, g_ptr_array_unref);
}

static void measure(Table *table, char **cells) {
    /* Rows yet to come may fill a column that has been empty so far. */
    bool is_long = table->row_count == MEASURED_ROWS;
    for (size_t i = 0; i < table->column_count; i++) {
        Layout *layout = &table->layouts[i];
        int width = MIN(text_width(cells[i]), PADDED_WIDTH_MAX);
        layout->width = MAX(layout->width, width);
        layout->shown = layout->shown || is_long || !is_blank(cells[i]);
    }
}

void table_add(Table *table, const json_t *item) {
    g_auto(GStrv) cells = g_new0(char *, table->column_count + 1);
    for (size_t i = 0; i < table->column_count; i++)
        cells[i] = cell_of(&table->columns[i], item);
    table->row_count++;
    if (!table->waiting) {
        print_row(table, cells);
        return;
    }
    measure(table, cells);
    g_ptr_array_add(table->waiting, g_steal_pointer(&cells));
    if (table->row_count == MEASURED_ROWS)
        print_waiting(table);
}

size_t table_finish(Table *table) {
    if (table->waiting && table->row_count > 0)
        print_waiting(table);
    return table->row_count;
}

size_t table_print(const Column *columns, const json_t *items) {
    g_autoptr(Table) table = table_new(columns);
    for (size_t i = 0; i < json_array_size(items); i++)
        table_add(table, json_array_get(items, i));
    return table_finish(table);
}

void table_print_fields(const Column *columns, const json_t *item) {
    int width = 0;
    for (const Column *column = columns; column->title; column++)
        width = MAX(width, text_width(column->title));
    for (const Column *column = columns; column->title; column++) {
        g_autofree char *cell = cell_of(column, item);
        if (!column->optional || !is_blank(cell))
            printf("%-*s  %s\n", width, column->title, cell);
    }
}
