#include "lib/sheet/sheet.h"

#include "lib/base/text.h"

#include <csv.h>
#include <string.h>

enum {
    HEADER_WITHIN_BYTES = 32 << 10,
    FIELDS_MAX = 16384, /* a spreadsheet's own limit */
};

struct Sheet {
    SheetColumn *columns;
    int column_count;
    int *places; /* each column's field, or -1 */
    GStringChunk *strings;
    GPtrArray *cells, *ignored;
    GArray *numbers; /* of the rows that were kept */
};

/* The column that a cell of the header names. */
typedef struct {
    int column; /* -1 for none */
    bool is_alias;
} Heading;

/* One pass over the text with one separator. */
typedef struct {
    Sheet *sheet;
    GHashTable *headings; /* by heading_key */
    GPtrArray *fields;
    int row_number;
    char separator;
    guint header_width, narrowest;
    guint split_width; /* of the widest row in which a comma may have split a number */
    int split_row_number;
    int most_matched; /* of the rows that were no header, and the required column that the best lacks */
    const char *missing;
    bool may_have_one_column;
    bool wants_rows; /* else the pass only tries its separator on the header */
    GError *error;
} SheetParser;

/* "Start date", "START_DATE" and "Start-Date" are one heading. */
static char *heading_key(const char *text) {
    g_autofree char *plain = g_utf8_normalize(text, -1, G_NORMALIZE_ALL);
    GString *key = g_string_new(NULL);
    for (const char *at = plain; *at; at = g_utf8_next_char(at))
        if (g_unichar_isalnum(g_utf8_get_char(at)))
            g_string_append_unichar(key, g_unichar_tolower(g_utf8_get_char(at)));
    return g_string_free(key, FALSE);
}

static GHashTable *index_headings(const SheetColumn *columns) {
    GHashTable *headings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (int c = 0; columns[c].name; c++) {
        g_auto(GStrv) aliases = g_strsplit(columns[c].aliases ? columns[c].aliases : "", "|", -1);
        for (char **alias = aliases; *alias; alias++)
            g_hash_table_insert(headings, heading_key(*alias),
                                g_memdup2(&(Heading){c, true}, sizeof(Heading)));
        g_hash_table_insert(headings, heading_key(columns[c].name),
                            g_memdup2(&(Heading){c}, sizeof(Heading)));
    }
    return headings;
}

static const char *field_at(const SheetParser *parser, int place) {
    return place >= 0 && (guint)place < parser->fields->len ? parser->fields->pdata[place] : NULL;
}

static Heading heading_at(const SheetParser *parser, int place) {
    const char *field = field_at(parser, place);
    g_autofree char *key = field && strlen(field) <= SHEET_CELL_BYTES_MAX ? heading_key(field) : NULL;
    const Heading *heading = key ? g_hash_table_lookup(parser->headings, key) : NULL;
    return heading ? *heading : (Heading){-1};
}

/* Gives the number of columns that this row would head. */
static int place_columns(SheetParser *parser) {
    Sheet *sheet = parser->sheet;
    int matched = 0;
    memset(sheet->places, -1, sizeof(int) * (size_t)sheet->column_count);
    for (int place = 0; (guint)place < parser->fields->len; place++) {
        Heading heading = heading_at(parser, place);
        if (heading.column < 0)
            continue;
        bool is_first = sheet->places[heading.column] < 0;
        matched += is_first;
        if (is_first || !heading.is_alias)
            sheet->places[heading.column] = place;
    }
    return matched;
}

static void accept_header(SheetParser *parser) {
    Sheet *sheet = parser->sheet;
    parser->header_width = parser->fields->len;
    for (int place = 0; parser->wants_rows && !parser->error && (guint)place < parser->fields->len; place++) {
        Heading heading = heading_at(parser, place);
        int chosen = heading.column < 0 ? -1 : sheet->places[heading.column];
        if (chosen == place || !field_at(parser, place))
            continue;
        if (chosen >= 0 && heading.is_alias == heading_at(parser, chosen).is_alias)
            error_set(&parser->error, ERROR_INVALID, "bad_sheet",
                      "row %d: both \"%s\" and \"%s\" could be the %s column: rename one", parser->row_number,
                      field_at(parser, chosen), field_at(parser, place), sheet->columns[heading.column].name);
        g_ptr_array_add(sheet->ignored, g_string_chunk_insert(sheet->strings, field_at(parser, place)));
    }
}

static void try_header(SheetParser *parser) {
    const Sheet *sheet = parser->sheet;
    int matched = place_columns(parser);
    const char *missing = NULL;
    for (int c = sheet->column_count - 1; c >= 0; c--)
        if (sheet->columns[c].is_required && !sheet->columns[c].fallback && sheet->places[c] < 0)
            missing = sheet->columns[c].name;
    if (matched > (parser->may_have_one_column && parser->fields->len == 1 ? 0 : 1) && !missing)
        accept_header(parser);
    else if (matched > parser->most_matched) {
        parser->most_matched = matched;
        parser->missing = missing;
    }
}

bool sheet_says_total(const char *cell) {
    g_autofree char *key = heading_key(cell);
    return g_strv_contains((const char *[]){"total", "totals", "grandtotal", "sum", NULL}, key);
}

/* An account can be named Total too, but its row is then complete. */
static bool is_totals(const SheetParser *parser, const char *first) {
    const Sheet *sheet = parser->sheet;
    for (int c = 0; c < sheet->column_count; c++)
        if (sheet->columns[c].is_required && sheet->places[c] >= 0 && !field_at(parser, sheet->places[c]))
            return sheet_says_total(first);
    return false;
}

static bool repeats_header(const SheetParser *parser) {
    const Sheet *sheet = parser->sheet;
    for (int c = 0; c < sheet->column_count; c++)
        if (sheet->places[c] >= 0 && heading_at(parser, sheet->places[c]).column != c)
            return false;
    return true;
}

static bool fail_too_wide(int row_number, GError **error) {
    return fail(
        error, ERROR_INVALID, "bad_sheet",
        "row %d has more cells than the header: put quotes around each cell that contains the separator",
        row_number);
}

static bool is_digit_group(const char *cell) {
    size_t count = cell ? strspn(cell, "0123456789") : 0;
    return count > 0 && count <= 3 && (cell[count] == '\0' || cell[count] == '.');
}

/* Whether a number and the cell after it could be an unquoted 1,500 or 2,5. */
static bool may_have_split_number(const SheetParser *parser) {
    const Sheet *sheet = parser->sheet;
    for (int c = 0; parser->separator == ',' && c < sheet->column_count; c++)
        if (sheet->columns[c].is_number && field_at(parser, sheet->places[c]) &&
            is_digit_group(field_at(parser, sheet->places[c] + 1)))
            return true;
    return false;
}

static bool keep_row(SheetParser *parser, GError **error) {
    Sheet *sheet = parser->sheet;
    if (sheet->numbers->len == SHEET_ROWS_MAX)
        return fail(error, ERROR_TOO_LARGE, "sheet_too_large", "the sheet has more than %d rows: split it",
                    SHEET_ROWS_MAX);
    for (guint place = parser->header_width; place < parser->fields->len; place++)
        if (parser->fields->pdata[place])
            return fail_too_wide(parser->row_number, error);
    parser->narrowest = MIN(parser->narrowest, parser->fields->len);
    if (parser->fields->len > parser->split_width && may_have_split_number(parser)) {
        parser->split_width = parser->fields->len;
        parser->split_row_number = parser->row_number;
    }
    g_array_append_val(sheet->numbers, parser->row_number);
    for (int c = 0; c < sheet->column_count; c++) {
        const char *cell = field_at(parser, sheet->places[c]);
        g_ptr_array_add(sheet->cells, cell ? g_string_chunk_insert(sheet->strings, cell) : NULL);
        if (cell && strlen(cell) > SHEET_CELL_BYTES_MAX)
            return sheet_fail(sheet, sheet->numbers->len - 1, c, error, "is longer than %d bytes",
                              SHEET_CELL_BYTES_MAX);
    }
    return true;
}

static void on_row(int terminator G_GNUC_UNUSED, void *data) {
    SheetParser *parser = data;
    parser->row_number++;
    const char *first = NULL;
    for (guint place = 0; !first && place < parser->fields->len; place++)
        first = parser->fields->pdata[place];
    if (first && !parser->header_width)
        try_header(parser);
    else if (first && parser->wants_rows && !parser->error && !is_totals(parser, first) &&
             !repeats_header(parser))
        keep_row(parser, &parser->error);
    g_ptr_array_set_size(parser->fields, 0);
}

static bool is_blank(const char *at) {
    gunichar c = g_utf8_get_char(at);
    return g_unichar_isspace(c) || g_unichar_type(c) == G_UNICODE_FORMAT;
}

static void on_field(void *bytes, size_t size, void *data) {
    SheetParser *parser = data;
    const char *start = size ? bytes : "", *end = start + size;
    while (start < end && is_blank(start))
        start = g_utf8_next_char(start);
    while (start < end && is_blank(g_utf8_prev_char(end)))
        end = g_utf8_prev_char(end);
    /* The apostrophe that keeps a spreadsheet from taking text for a formula. */
    if (end - start > 1 && start[0] == '\'' && strchr("=+-@", start[1]))
        start++;
    if (parser->fields->len < FIELDS_MAX)
        g_ptr_array_add(parser->fields, start < end ? g_strndup(start, (size_t)(end - start)) : NULL);
}

static bool parse(SheetParser *parser, const char *text, size_t size, char separator) {
    struct csv_parser csv;
    csv_init(&csv, CSV_REPALL_NL | CSV_STRICT_FINI | CSV_STRICT * parser->wants_rows);
    csv_set_delim(&csv, (unsigned char)separator);
    csv_set_blk_size(&csv, 1 << 16);
    parser->row_number = 0;
    parser->header_width = 0;
    parser->separator = separator;
    bool is_whole = csv_parse(&csv, text, size, on_field, on_row, parser) == size &&
                    csv_fini(&csv, on_field, on_row, parser) == 0;
    csv_free(&csv);
    g_ptr_array_set_size(parser->fields, 0);
    return is_whole;
}

static bool fail_no_header(const SheetParser *parser, GError **error) {
    if (parser->most_matched > 1)
        return fail(error, ERROR_INVALID, "bad_sheet",
                    "the header has no %s column: add one, or rename the right column", parser->missing);
    g_autoptr(GString) names = g_string_new(NULL);
    for (const SheetColumn *column = parser->sheet->columns; column->name; column++)
        g_string_append_printf(names, "%s%s", names->len ? ", " : "", column->name);
    return fail(error, ERROR_INVALID, "bad_sheet",
                "the sheet has no header: add a row with the names of its columns (%s)", names->str);
}

/* The first separator with which the start of the text has a header, or 0. */
static char find_separator(SheetParser *parser, const char *text) {
    size_t head = strnlen(text, HEADER_WITHIN_BYTES);
    if (text[head])
        head = (size_t)(g_utf8_prev_char(text + head) - text);
    for (const char *separator = ",;\t|"; *separator; separator++) {
        parse(parser, text, head, *separator);
        if (parser->header_width)
            return *separator;
    }
    /* Tried last, since a title above the header can look like one heading. */
    parser->may_have_one_column = true;
    parse(parser, text, head, ',');
    return parser->header_width ? ',' : '\0';
}

static bool read_rows(SheetParser *parser, const char *text, GError **error) {
    char separator = find_separator(parser, text);
    if (!separator)
        return fail_no_header(parser, error);
    parser->wants_rows = true;
    bool is_whole = parse(parser, text, strlen(text), separator);
    if (parser->error) {
        g_propagate_error(error, parser->error);
        return false;
    }
    if (!is_whole)
        return fail(error, ERROR_INVALID, "bad_sheet",
                    "row %d has a stray quote: close it, or write it twice inside a quoted cell",
                    parser->row_number + 1);
    /* An unquoted 1,500 before an empty last cell shows only in the row's width. */
    if (parser->split_width > MAX(parser->narrowest, parser->header_width))
        return fail_too_wide(parser->split_row_number, error);
    return true;
}

static char *decode(const char *bytes, size_t size, const char *encoding, GError **error) {
    size_t length;
    g_autofree char *text =
        g_convert(size ? bytes : "", (gssize)size, "UTF-8", encoding, NULL, &length, NULL);
    if (!text || !g_utf8_validate_len(text, length, NULL))
        return fail_null(
            error, ERROR_INVALID, "bad_sheet",
            "the sheet is not %.40s text: save the workbook as \"CSV UTF-8\", or give the file's "
            "encoding, such as windows-1252 or UTF-16",
            encoding);
    return g_steal_pointer(&text);
}

/* libcsv would take CRLF for two rows, and the rows' numbers would be wrong. */
static char *end_lines_with_lf(char *text) {
    char *to = text;
    for (const char *at = text; *at; at++)
        if (at[0] != '\r' || at[1] != '\n')
            *to++ = *at == '\r' ? '\n' : *at;
    *to = '\0';
    return text;
}

static Sheet *sheet_new(const SheetColumn *columns) {
    Sheet sheet = {.strings = g_string_chunk_new(1 << 16),
                   .cells = g_ptr_array_new(),
                   .ignored = g_ptr_array_new(),
                   .numbers = g_array_new(FALSE, FALSE, sizeof(int))};
    while (columns[sheet.column_count].name)
        sheet.column_count++;
    sheet.columns = g_memdup2(columns, (size_t)(sheet.column_count + 1) * sizeof *columns);
    sheet.places = g_new(int, (size_t)sheet.column_count);
    return g_memdup2(&sheet, sizeof sheet);
}

Sheet *sheet_read(const char *bytes, size_t size, const char *encoding, const SheetColumn *columns,
                  GError **error) {
    if (size > SHEET_BYTES_MAX)
        return fail_null(error, ERROR_TOO_LARGE, "sheet_too_large", "the sheet is over %d MiB: split it",
                         SHEET_BYTES_MAX >> 20);
    g_autofree char *text = decode(bytes, size, encoding ? encoding : "UTF-8", error);
    g_autoptr(Sheet) sheet = sheet_new(columns);
    g_autoptr(GHashTable) headings = index_headings(columns);
    g_autoptr(GPtrArray) fields = g_ptr_array_new_with_free_func(g_free);
    SheetParser parser = {sheet, headings, fields, .narrowest = G_MAXUINT};
    if (!text || !read_rows(&parser, text_after_bom(end_lines_with_lf(text)), error))
        return NULL;
    g_ptr_array_add(sheet->ignored, NULL);
    return g_steal_pointer(&sheet);
}

void sheet_free(Sheet *sheet) {
    if (!sheet)
        return;
    g_free(sheet->columns);
    g_free(sheet->places);
    g_string_chunk_free(sheet->strings);
    g_ptr_array_unref(sheet->cells);
    g_ptr_array_unref(sheet->ignored);
    g_array_unref(sheet->numbers);
    g_free(sheet);
}

size_t sheet_row_count(const Sheet *sheet) {
    return sheet->numbers->len;
}

int sheet_row_number(const Sheet *sheet, size_t row) {
    return g_array_index(sheet->numbers, int, row);
}

bool sheet_has_column(const Sheet *sheet, int column) {
    return column < sheet->column_count && sheet->places[column] >= 0;
}

const char *sheet_cell(const Sheet *sheet, size_t row, int column) {
    if (!sheet_has_column(sheet, column))
        return sheet->columns[column].fallback;
    return sheet->cells->pdata[row * (size_t)sheet->column_count + (size_t)column];
}

const char *const *sheet_ignored(const Sheet *sheet) {
    return (const char *const *)sheet->ignored->pdata;
}

bool sheet_fail(const Sheet *sheet, size_t row, int column, GError **error, const char *format, ...) {
    va_list values;
    va_start(values, format);
    g_autofree char *cause = g_strdup_vprintf(format, values);
    va_end(values);
    const char *cell = sheet_cell(sheet, row, column);
    g_autofree char *shown = cell ? g_strdup_printf(" \"%.60s\"", cell) : g_strdup("");
    return fail(error, ERROR_INVALID, "bad_sheet", "row %d: %s%s %s", sheet_row_number(sheet, row),
                sheet->columns[column].name, shown, cause);
}

bool sheet_name(const Sheet *sheet, size_t row, int column, const char **name, GError **error) {
    *name = sheet_cell(sheet, row, column);
    if (!*name)
        return !sheet->columns[column].is_required || sheet_fail(sheet, row, column, error, "is empty");
    if (name_check(sheet->columns[column].name, *name, error))
        return true;
    g_prefix_error(error, "row %d: ", sheet_row_number(sheet, row));
    return false;
}
