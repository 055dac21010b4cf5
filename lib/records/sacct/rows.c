#include "lib/records/sacct/rows.h"

#include "lib/records/dates.h"
#include "lib/records/slurm.h"

#include <string.h>

G_STATIC_ASSERT(FIELD_UNUSED < 64); /* the bits of Row.cut_short */

enum {
    FIRST_HEADER_NAMES_MIN = 2,
    LATER_HEADER_NAMES_MIN = 5, /* more, so that the second line of a job's name is not taken for one */
    RESPLITS_MAX = 8,
    ANY_LINE = -1
};

static bool open_fields(Rows *rows, const FormatSource *source, GError **error) {
    SacctLayout *layout = &rows->layout;
    if (!sacct_columns_parse(&layout->columns, source->options.fields, error))
        return false;
    for (Substring rest = source->head, line; input_head_line(rows->input, &rest, &line);)
        if (layout_is_header(layout, line, LATER_HEADER_NAMES_MIN, &rows->cells))
            return false;
        else if (layout_from_row(layout, line, &rows->cells))
            return true;
    return layout->is_fixed || source->head.length == 0 ||
           fail(error, ERROR_INVALID, "bad_fields",
                "the fields name %d columns, but no line has that many. List the file's columns. The file "
                "must have a delimiter as from sacct -P",
                layout->columns.count);
}

/* A title may name a column or two, so the first line that has all the needed ones is preferred. */
static bool open_header(Rows *rows, const FormatSource *source, GError **error) {
    g_autoptr(GError) failure = NULL;
    for (Substring rest = source->head, line; input_head_line(rows->input, &rest, &line);) {
        rows->header_line++;
        if (!layout_is_header(&rows->layout, line, failure ? LATER_HEADER_NAMES_MIN : FIRST_HEADER_NAMES_MIN,
                              &rows->cells))
            continue;
        Substring after = rest, rule = {"", 0};
        input_head_line(rows->input, &after, &rule);
        g_clear_error(&failure);
        if (layout_from_header(&rows->layout, line, rule, &rows->cells, &failure))
            return true;
    }
    if (failure)
        g_propagate_error(error, g_steal_pointer(&failure));
    return rows->layout.is_fixed && source->head.length == 0;
}

bool rows_open(Rows *rows, const FormatSource *source, GError **error) {
    const char *delimiter = source->options.delimiter;
    rows->input = source->input;
    rows->layout.is_fixed = delimiter != NULL;
    if (delimiter &&
        g_strlcpy(rows->layout.delimiter, delimiter, DELIMITER_BYTES_MAX + 1) > DELIMITER_BYTES_MAX)
        return fail(error, ERROR_INVALID, "bad_fields", "a delimiter has at most %d bytes",
                    DELIMITER_BYTES_MAX);
    if (source->options.fields && open_fields(rows, source, error))
        return true;
    return !*error && open_header(rows, source, error);
}

static bool has_any(Substring text, guint16 kinds) {
    for (size_t i = 0; i < text.length; i++)
        if (g_ascii_table[(guchar)text.at[i]] & kinds)
            return true;
    return false;
}

static Substring text_of(const Row *row) {
    return (Substring){row->text->str, row->text->len};
}

static Substring unquoted(Substring cell) {
    cell = cell_trimmed(cell);
    bool is_quoted = cell.length >= 2 && *cell.at == '"' && cell.at[cell.length - 1] == '"';
    return is_quoted ? cell_trimmed((Substring){cell.at + 1, cell.length - 2}) : cell;
}

static int id_column(const SacctColumns *columns) {
    return columns->index_of[columns->index_of[FIELD_JOB_ID] >= 0 ? FIELD_JOB_ID : FIELD_JOB_ID_RAW];
}

/* Whether the line that was last split has what could be a job id where one belongs. */
static bool has_id(const Rows *rows) {
    int column = id_column(&rows->layout.columns);
    if (rows->cells.count <= MAX(column, 1))
        return false;
    Substring id = unquoted(rows->cells.at[column]);
    return id.length > 0 && g_ascii_isdigit(*id.at) && !memchr(id.at, ' ', id.length);
}

static bool is_later_header(Rows *rows, Substring line) {
    return !has_any(line, G_ASCII_DIGIT) &&
           layout_is_header(&rows->layout, line, LATER_HEADER_NAMES_MIN, &rows->cells);
}

/* Takes the next line if it goes on with the row's free text: it must not begin something of its own, nor
 * have more than `cells_max` cells. The line is left split. */
static bool take_continuation(Rows *rows, Row *row, int cells_max) {
    InputLine line;
    if (!input_line(rows->input, &line))
        return false;
    bool continues = !line.is_too_long && row->text->len + line.text.length < READER_LINE_BYTES_MAX &&
                     !sacct_is_log_line(line.text.at, line.text.length) && !is_later_header(rows, line.text);
    if (continues) {
        layout_split(&rows->layout, line.text, &rows->cells);
        bool is_row = !rows->layout.is_fixed && has_id(rows) && rows->cells.count > MIN(cells_max / 2, 2);
        continues = cells_max == ANY_LINE || (rows->cells.count <= cells_max && !is_row);
    }
    if (continues)
        g_string_append_len(g_string_append_c(row->text, '\n'), line.text.at, (gssize)line.text.length);
    else
        input_unread(rows->input);
    return continues;
}

static bool has_free_text(const SacctColumns *columns, int before) {
    for (int i = 0; i < MIN(before, columns->count); i++)
        if (columns->at[i].kind == HOLDS_FREE_TEXT)
            return true;
    return false;
}

/* A line with all of a row's cells is a row, unless its lack of an id shows otherwise. But where free text is
 * the first column, the line that ends it always looks like a whole row. */
static int continuation_cells_max(const Rows *rows) {
    const SacctColumns *columns = &rows->layout.columns;
    if (!*rows->layout.delimiter)
        return columns->count;
    if (columns->at[0].kind == HOLDS_FREE_TEXT && !has_id(rows) && rows->cells.count <= columns->count / 2)
        return ANY_LINE;
    bool id_tells = !rows->layout.is_fixed && !has_free_text(columns, id_column(columns));
    return id_tells ? READER_CELLS_MAX : columns->count - 1;
}

/* With sacct -p a row is not over before its closing delimiter, however many its last text held. */
static bool lacks_closing_delimiter(const Rows *rows) {
    const SacctColumn *last = &rows->layout.columns.at[rows->layout.columns.count - 1];
    return last->kind == HOLDS_NOTHING && last[-1].kind == HOLDS_FREE_TEXT && rows->cells.count > 0 &&
           rows->cells.at[rows->cells.count - 1].length > 0;
}

/* A row that breaks off after free text goes on in the next lines. Leaves the row split. */
static void join_missing_cells(Rows *rows, Row *row) {
    const SacctColumns *columns = &rows->layout.columns;
    bool is_padded = !*rows->layout.delimiter;
    bool is_growing = true;
    for (int i = 0; is_growing && i < RESPLITS_MAX; i++) {
        int missing = MAX(columns->count - rows->cells.count, lacks_closing_delimiter(rows));
        if (missing <= 0 || !has_free_text(columns, rows->cells.count))
            return;
        int cells_max = continuation_cells_max(rows);
        while (missing > 0 && (is_growing = take_continuation(rows, row, cells_max)))
            missing -= is_padded ? missing : rows->cells.count - 1;
        layout_split(&rows->layout, text_of(row), &rows->cells);
    }
}

/* What a name usually looks like. A piece of a command line does not. */
static bool looks_like_name(SacctField field, const char *text, Substring cell) {
    bool has_shell_marks = strpbrk(text, " /=<>&\"'") || (cell.length > 0 && *cell.at == ' ');
    if (field == FIELD_STATE)
        return slurm_state_word(text) != text;
    if (field == FIELD_USER)
        return *text && !has_shell_marks;
    return !has_shell_marks || !(field == FIELD_ACCOUNT || field == FIELD_CLUSTER || field == FIELD_QOS ||
                                 field == FIELD_PARTITION);
}

static bool could_be(SacctColumn column, Substring raw, bool checks_names) {
    Substring cell = unquoted(raw);
    char text[64] = "";
    Stamp stamp;
    memcpy(text, cell.at, MIN(cell.length, sizeof text - 1));
    switch (column.kind) {
    case HOLDS_ID:
        return g_ascii_isdigit(*text);
    case HOLDS_NUMBER:
        return !*text || g_ascii_isdigit(*text) || strcmp(text, "INVALID") == 0;
    case HOLDS_TIME:
        return strcmp(text, "Unknown") == 0 || strcmp(text, "None") == 0 ||
               (cell.length > 4 && stamp_parse(text, ORDER_UNKNOWN, &stamp) != STAMP_BAD);
    case HOLDS_TRES:
        return !*text || strchr(text, '=');
    default:
        return !checks_names || looks_like_name(column.field, text, raw);
    }
}

static bool cells_equal(Substring a, Substring b) {
    return a.length == b.length && memcmp(a.at, b.at, a.length) == 0;
}

/* The columns `from` to `to` lie between two columns of free text. Returns by how many cells they have moved,
 * which is at least `least`. Their fields are uncertain if no shift fits, or if two give different values. */
static int find_shift(Rows *rows, int from, int to, int least, bool checks_names) {
    const SacctColumns *columns = &rows->layout.columns;
    const Substring *cells = rows->cells.at;
    int found = -1;
    for (int shift = least; shift <= rows->cells.count - columns->count; shift++) {
        int i = from;
        while (i < to && could_be(columns->at[i], cells[i + shift], checks_names))
            i++;
        if (i < to)
            continue;
        found = found < 0 ? shift : found;
        for (i = from; i < to; i++)
            if (!cells_equal(cells[i + shift], cells[i + found]))
                rows->uncertain |= UINT64_C(1) << columns->at[i].field;
    }
    if (found < 0 && checks_names)
        return find_shift(rows, from, to, least, false);
    for (int i = from; found < 0 && i < to; i++)
        rows->uncertain |= UINT64_C(1) << columns->at[i].field;
    return MAX(found, least);
}

/* Without one of these a run cannot be identified or billed. */
static bool lacks_needed_field(const Rows *rows) {
    static const SacctField needed[] = {FIELD_JOB_ID,      FIELD_JOB_ID_RAW, FIELD_CLUSTER, FIELD_ACCOUNT,
                                        FIELD_SUBMIT,      FIELD_START,      FIELD_END,     FIELD_ELAPSED,
                                        FIELD_ELAPSED_RAW, FIELD_SUSPENDED};
    for (size_t i = 0; i < G_N_ELEMENTS(needed); i++)
        if (rows->uncertain >> needed[i] & 1)
            return true;
    return false;
}

static int next_spilling(const SacctLayout *layout, int from) {
    while (from < layout->columns.count && !layout_may_spill(layout, from))
        from++;
    return from;
}

/* Gives the surplus cells back to the columns whose text held the delimiter. */
static bool merge_surplus(Rows *rows) {
    const SacctLayout *layout = &rows->layout;
    Substring *cells = rows->cells.at;
    int count = layout->columns.count, surplus = rows->cells.count - count, shift = 0;
    for (int column = next_spilling(layout, 0), next; column < count; column = next) {
        int shift_before = shift;
        next = next_spilling(layout, column + 1);
        shift = next == count ? surplus : find_shift(rows, column + 1, next, shift, true);
        Substring first = cells[column + shift_before], last = cells[column + shift];
        cells[column] = (Substring){first.at, (size_t)(last.at - first.at) + last.length};
        memmove(&cells[column + 1], &cells[column + 1 + shift], (size_t)(next - column - 1) * sizeof *cells);
    }
    for (int i = count + shift; i < rows->cells.count; i++)
        if (unquoted(cells[i]).length > 0)
            return false;
    return !lacks_needed_field(rows);
}

/* Leaves one cell for each column, but for empty ones at the end, which editors drop. */
static bool fit_cells(Rows *rows, GError **error) {
    const SacctColumns *columns = &rows->layout.columns;
    int count = rows->cells.count, wanted = columns->count;
    rows->uncertain = 0;
    if (count > READER_CELLS_MAX)
        return fail(error, ERROR_TOO_LARGE, "bad_row", "the row has more than %d cells", READER_CELLS_MAX);
    if (count > wanted && (rows->layout.is_fixed || !merge_surplus(rows)))
        return fail(
            error, ERROR_INVALID, "bad_row",
            "the row has %d cells for %d columns, and it is not certain which is which: export without "
            "free text such as JobName",
            count, wanted);
    while (wanted > count && (*rows->layout.delimiter ? columns->at[wanted - 1].kind == HOLDS_NOTHING
                                                      : columns->at[wanted - 1].kind != HOLDS_TIME))
        wanted--;
    return count >= wanted || fail(error, ERROR_INVALID, "bad_row", "the row has only %d of its %d cells",
                                   count, columns->count);
}

static void drop_doubled_quotes(char *text) {
    char *to = text;
    for (; *text; text += text[0] == '"' && text[1] == '"' ? 2 : 1)
        *to++ = *text;
    *to = '\0';
}

static void take_values(const Rows *rows, Row *row) {
    const SacctLayout *layout = &rows->layout;
    row->cut_short = rows->uncertain;
    row->export = rows->export;
    for (SacctField field = 0; field < FIELD_COUNT; field++) {
        int column = layout->columns.index_of[field];
        row->values[field] = column < 0 ? NULL : row_is_cut_short(row, field) ? "?" : "";
        if (column < 0 || column >= rows->cells.count || row_is_cut_short(row, field))
            continue;
        Substring cell = layout->is_fixed ? rows->cells.at[column] : unquoted(rows->cells.at[column]);
        char *value = row->text->str + (cell.at - row->text->str);
        bool is_quoted = cell.at > rows->cells.at[column].at && cell.at[-1] == '"';
        value[cell.length] = '\0';
        if (!*layout->delimiter && cell.length == layout->widths[column] && value[cell.length - 1] == '+')
            row->cut_short |= UINT64_C(1) << field;
        if (is_quoted)
            drop_doubled_quotes(value);
        row->values[field] = value;
    }
}

/* The lines after a whole row that ends in free text belong to that text, unless they look like rows. Leaves
 * the row split. */
static void join_last_cell(Rows *rows, Row *row) {
    const SacctColumns *columns = &rows->layout.columns;
    if (rows->cells.count < columns->count || columns->at[columns->count - 1].kind != HOLDS_FREE_TEXT)
        return;
    size_t length = row->text->len;
    while (take_continuation(rows, row, rows->layout.is_fixed ? 1 : columns->count / 2))
        continue;
    while (row->text->len > length && row->text->str[row->text->len - 1] == '\n')
        g_string_truncate(row->text, row->text->len - 1);
    layout_split(&rows->layout, text_of(row), &rows->cells);
}

static bool read_header(Rows *rows, Row *row, GError **error) {
    rows->export ++;
    InputLine rule = {.text = {"", 0}};
    if (input_line(rows->input, &rule))
        input_unread(rows->input);
    if (layout_from_header(&rows->layout, text_of(row), rule.text, &rows->cells, error))
        return true;
    g_prefix_error(error, "from line %" G_GINT64_FORMAT " ", row->line);
    return false;
}

static bool check_line(const Rows *rows, InputLine line, GError **error) {
    if (!line_check_length(line, error))
        return false;
    if (sacct_is_error_line(line.text.at, line.text.length))
        return fail(error, ERROR_INVALID, "bad_row", "the export may be incomplete: %.*s",
                    (int)MIN(line.text.length, 200), line.text.at);
    return line.number > rows->header_line ||
           fail(error, ERROR_INVALID, "bad_row",
                "the row comes before the header, so its columns are not known");
}

/* Empty rows, lines of dashes, sacct's log lines, the first header, and titles above that header. */
static bool is_decoration(Rows *rows, InputLine line) {
    if (line.is_too_long || sacct_is_error_line(line.text.at, line.text.length))
        return false;
    if (line.number >= rows->header_line)
        return line.number == rows->header_line || !has_any(line.text, G_ASCII_ALNUM) ||
               sacct_is_log_line(line.text.at, line.text.length);
    layout_split(&rows->layout, line.text, &rows->cells);
    return !has_id(rows) || rows->cells.count <= rows->layout.columns.count / 2;
}

ReadResult rows_next(Rows *rows, Row *row, GError **error) {
    for (InputLine line; input_line(rows->input, &line);) {
        if (is_decoration(rows, line))
            continue;
        row->line = line.number;
        if (!check_line(rows, line, error))
            return READ_REJECTED;
        g_string_append_len(g_string_truncate(row->text, 0), line.text.at, (gssize)line.text.length);
        if (is_later_header(rows, line.text)) {
            if (!read_header(rows, row, error))
                return READ_FAILED;
            continue;
        }
        layout_split(&rows->layout, text_of(row), &rows->cells);
        join_missing_cells(rows, row);
        join_last_cell(rows, row);
        if (!fit_cells(rows, error))
            return READ_REJECTED;
        take_values(rows, row);
        return READ_RUN;
    }
    return READ_END;
}

bool rows_look_ahead(Rows *rows, RowPreview *preview, void *context) {
    SacctLayout layout = rows->layout;
    int64_t export = rows->export;
    g_autoptr(GString) text = g_string_new(NULL);
    Row row = {.text = text};
    input_mark(rows->input);
    for (ReadResult result = READ_RUN; result != READ_END && result != READ_FAILED;) {
        g_autoptr(GError) ignored = NULL;
        result = rows_next(rows, &row, &ignored);
        if (result == READ_RUN && preview(&row, context))
            break;
    }
    rows->layout = layout;
    rows->export = export;
    return input_rewind(rows->input);
}
