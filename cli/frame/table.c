#include "cli/frame/table.h"

#include "lib/base/text.h"

#include <inttypes.h>
#include <string.h>

json_t *json_at(const json_t *object, const char *path) {
    const char *dot = strchr(path, '.');
    return dot ? json_at(json_object_getn(object, path, (size_t)(dot - path)), dot + 1)
               : json_object_get(object, path);
}

Amount amount_at(const json_t *object, const char *key) {
    const char *text = json_get_text(object, key);
    if (!text)
        return 0;
    /* A sum may be past the limit that amount_parse sets on what people type. */
    const char *point = strchr(text, '.');
    Amount fraction = 0;
    if (point)
        amount_parse(point, &fraction, NULL);
    return amount_from_raw(text) * AMOUNT_ONE + (*text == '-' ? -fraction : fraction);
}

static char *plain_text(const json_t *value) {
    if (json_is_string(value))
        return g_strdup(json_string_value(value));
    if (json_is_boolean(value))
        return g_strdup(json_is_true(value) ? "yes" : "no");
    if (!json_is_array(value))
        return json_dumps(value, JSON_OUTPUT_FLAGS);
    GString *joined = g_string_new(NULL);
    for (size_t i = 0; i < json_array_size(value); i++) {
        g_autofree char *part = plain_text(json_array_get(value, i));
        g_string_append_printf(joined, "%s%s", i ? ", " : "", part);
    }
    return g_string_free(joined, FALSE);
}

static char *group_thousands(const char *number) {
    GString *text = g_string_new(number);
    gssize first = *number == '-';
    for (gssize at = first + (gssize)strspn(number + first, "0123456789") - 3; at > first; at -= 3)
        g_string_insert_c(text, at, ',');
    return g_string_free(text, FALSE);
}

/* Two decimals, but something small is never shown as nothing. */
static char *rounded_amount(const char *exact) {
    Amount amount;
    if (!amount_parse(exact, &amount, NULL))
        return group_thousands(exact);
    int64_t cents = (int64_t)amount_scale(amount, 100, AMOUNT_ONE);
    if (cents == 0 && amount != 0)
        return g_strdup(exact);
    g_autofree char *text = g_strdup_printf("%s%" PRId64 ".%02d", cents < 0 ? "-" : "", ABS(cents) / 100,
                                            (int)(ABS(cents) % 100));
    return group_thousands(text);
}

static char *local_time(const char *text) {
    int64_t instant;
    g_autoptr(GDateTime) time =
        instant_parse(text, &instant, NULL) ? g_date_time_new_from_unix_local(instant) : NULL;
    return time ? g_date_time_format(time, "%Y-%m-%d %H:%M") : g_strdup(text);
}

static char *duration(int64_t seconds) {
    g_autofree char *days = seconds >= SECONDS_PER_DAY
                                ? g_strdup_printf("%" PRId64 "-", seconds / SECONDS_PER_DAY)
                                : g_strdup("");
    int rest = (int)(seconds % SECONDS_PER_DAY);
    return g_strdup_printf("%s%02d:%02d:%02d", days, rest / 3600, rest / 60 % 60, rest % 60);
}

char *cell_text(const json_t *value, CellKind kind) {
    if (!value || json_is_null(value))
        return NULL;
    g_autofree char *text = plain_text(value);
    switch (kind) {
    case CELL_AMOUNT:
        return rounded_amount(text);
    case CELL_EXACT:
    case CELL_COUNT:
        return group_thousands(text);
    case CELL_PERCENT:
        return g_strdup_printf("%.0f%%", 100 * g_ascii_strtod(text, NULL));
    case CELL_INSTANT:
        return local_time(text);
    case CELL_DURATION:
        return duration(json_integer_value(value));
    default:
        return g_steal_pointer(&text);
    }
}

char *cell_at(const json_t *object, const char *path, CellKind kind) {
    return cell_text(json_at(object, path), kind);
}

char *runs_words(const json_t *object) {
    g_autofree char *count = cell_at(object, "runs", CELL_COUNT);
    return g_strdup_printf("%s run%s", count, json_get_integer(object, "runs") == 1 ? "" : "s");
}

char *stop_words(const json_t *item) {
    static const char *const words[][2] = {
        {"closed", "the account is closed"},
        {"suspended", "the account is suspended"},
        {"ungranted", "there is no grant"},
        {"lapsed", "no grant is live"},
        {"exhausted", "the hours are used up"},
        {"threshold", "the centre's limit is reached"},
        {"member_cap", "the member's cap is reached"},
        {"monthly_limit", "the monthly limit is reached"},
    };
    const json_t *stop = json_object_get(item, "stop");
    const char *cause = json_get_text(stop, "cause"), *why = cause;
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        if (g_strcmp0(cause, words[i][0]) == 0)
            why = words[i][1];
    bool is_in_force = json_get_flag(stop, "in_force");
    const char *state = is_in_force ? "stopped" : "not allowed";
    const char *caveat = is_in_force ? "" : " (the scheduler does not enforce this now)";
    const char *source = json_get_text(stop, "account"), *own = json_get_text(item, "account");
    if (cause && own && g_strcmp0(source, own) != 0)
        return g_strdup_printf("%s by %s, which it draws on: %s%s", state, source, why, caveat);
    return cause ? g_strdup_printf("%s: %s%s", state, why, caveat) : NULL;
}

char *amounts_words(const json_t *amounts) {
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < json_array_size(amounts); i++) {
        const json_t *item = json_array_get(amounts, i);
        g_autofree char *amount = cell_at(item, "amount", CELL_EXACT);
        g_string_append_printf(text, "%s%s %s", i ? " and " : "", amount, json_get_text(item, "resource"));
    }
    return g_string_free(text, text->len == 0);
}

char *charges_words(const json_t *charges) {
    if (json_array_size(charges) == 0)
        return g_strdup("free");
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < json_array_size(charges); i++) {
        const json_t *charge = json_array_get(charges, i);
        g_autoptr(json_t) net = json_amount(amount_at(charge, "amount") - amount_at(charge, "refunded"));
        g_autofree char *amount = cell_text(net, CELL_AMOUNT);
        g_string_append_printf(text, "%s%s %s", i ? " + " : "", amount, json_get_text(charge, "resource"));
    }
    return g_string_free(text, FALSE);
}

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
