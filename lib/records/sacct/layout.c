#include "lib/records/sacct/layout.h"

#include <string.h>

static const struct {
    ColumnKind kind;
    const char *name, *other_name;
} used[FIELD_COUNT] = {
#define COLUMN(field, kind, ...) {HOLDS_##kind, __VA_ARGS__},
#include "lib/records/sacct/columns.def"
#undef COLUMN
};

/* The rest of sacct's columns, of every version. A family is known by how its names begin. */
static const struct {
    const char *beginnings;
    ColumnKind kind;
} unused[] = {
    {"admincomment comment constraints container extra licenses mcslabel std submitline systemcomment wckey "
     "workdir",
     HOLDS_FREE_TEXT},
    {"flags nodelist qosreq reqreservation", HOLDS_LIST},
    {"associd ave blockid cputime dbindex derivedexitcode exclusive exitcode failednode gid layout max min "
     "originalsluid oversubscribe planned priority qosraw reason reqcpu reqnodes reserved "
     "restarts resvcpu segmentsize sluid systemcpu tresusage uid usercpu",
     HOLDS_WORD},
};

static bool begins_with_any(const char *name, const char *beginnings) {
    for (const char *at = beginnings, *end; *at; at = *end ? end + 1 : end) {
        end = strchrnul(at, ' ');
        if (strncmp(name, at, (size_t)(end - at)) == 0)
            return true;
    }
    return false;
}

/* Letter case, spaces and underscores make no difference. */
static SacctColumn column_named(Substring name) {
    char plain[32] = "";
    size_t length = 0;
    for (size_t i = 0; i < name.length && length < sizeof plain - 1; i++)
        if (!strchr(" _\"", name.at[i]))
            plain[length++] = g_ascii_tolower(name.at[i]);
    for (SacctField field = 0; field < FIELD_COUNT; field++)
        if (g_ascii_strcasecmp(plain, used[field].name) == 0 ||
            (used[field].other_name && g_ascii_strcasecmp(plain, used[field].other_name) == 0))
            return (SacctColumn){field, used[field].kind};
    for (size_t i = 0; i < G_N_ELEMENTS(unused); i++)
        if (begins_with_any(plain, unused[i].beginnings))
            return (SacctColumn){FIELD_UNUSED, unused[i].kind};
    return (SacctColumn){FIELD_UNUSED, length ? HOLDS_UNKNOWN : HOLDS_NOTHING};
}

const char *sacct_field_name(SacctField field) {
    return used[field].name;
}

static void columns_clear(SacctColumns *columns) {
    columns->count = 0;
    for (int field = 0; field < FIELD_COUNT; field++)
        columns->index_of[field] = -1;
}

/* Of two columns that give one field, the first is used. */
static bool columns_add(SacctColumns *columns, SacctColumn column, GError **error) {
    if (columns->count == READER_COLUMNS_MAX)
        return fail(error, ERROR_TOO_LARGE, "bad_fields", "it has more than %d columns", READER_COLUMNS_MAX);
    if (column.field != FIELD_UNUSED && columns->index_of[column.field] >= 0)
        column.field = FIELD_UNUSED;
    if (column.field != FIELD_UNUSED)
        columns->index_of[column.field] = columns->count;
    columns->at[columns->count++] = column;
    return true;
}

static bool check_needed_columns(const SacctColumns *columns, GError **error) {
    static const SacctField needed[][2] = {
        {FIELD_JOB_ID, FIELD_JOB_ID_RAW}, {FIELD_ACCOUNT, FIELD_ACCOUNT}, {FIELD_SUBMIT, FIELD_SUBMIT},
        {FIELD_START, FIELD_START},       {FIELD_END, FIELD_END},         {FIELD_ALLOC_TRES, FIELD_CPUS},
    };
    g_autoptr(GString) missing = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(needed); i++) {
        if (columns->index_of[needed[i][0]] >= 0 || columns->index_of[needed[i][1]] >= 0)
            continue;
        g_string_append_printf(missing, "%s%s", missing->len ? ", " : "", sacct_field_name(needed[i][0]));
        if (needed[i][1] != needed[i][0])
            g_string_append_printf(missing, " (or %s)", sacct_field_name(needed[i][1]));
    }
    return missing->len == 0 || fail(error, ERROR_INVALID, "missing_column",
                                     "it has no column for %s, which a charge needs. Export with: %s",
                                     missing->str, SACCT_COMMAND);
}

bool sacct_columns_parse(SacctColumns *columns, const char *fields, GError **error) {
    columns_clear(columns);
    g_auto(GStrv) names = g_strsplit_set(fields, ",|", -1);
    for (char **name = names; *name; name++) {
        SacctColumn column = column_named((Substring){*name, strcspn(g_strstrip(*name), "%")});
        if (column.kind == HOLDS_UNKNOWN && strcmp(*name, "-") != 0)
            return fail(error, ERROR_INVALID, "bad_fields",
                        "\"%.40s\" in the fields is not a column of sacct: write its full name, or - for a "
                        "column to skip",
                        *name);
        if (column.kind != HOLDS_NOTHING && !columns_add(columns, column, error))
            return false;
    }
    return check_needed_columns(columns, error);
}

static const char *const usual_delimiters[] = {"|", "\t", ";", ","};

Substring cell_trimmed(Substring cell) {
    while (cell.length > 0 && (*cell.at == ' ' || *cell.at == '\t'))
        cell = (Substring){cell.at + 1, cell.length - 1};
    while (cell.length > 0 && (cell.at[cell.length - 1] == ' ' || cell.at[cell.length - 1] == '\t'))
        cell.length--;
    return cell;
}

static bool begins(const char *at, const char *end, const char *prefix) {
    return (size_t)(end - at) >= strlen(prefix) && memcmp(at, prefix, strlen(prefix)) == 0;
}

/* Spreadsheets quote cells and sacct never does, so a quote counts only if it closes at a cell's end. Gives
 * that end, or NULL. */
static const char *quoted_end(const char *at, const char *end, const char *delimiter) {
    while (at < end && *at == ' ')
        at++;
    if (at == end || *at != '"')
        return NULL;
    while ((at = memchr(at + 1, '"', (size_t)(end - at - 1))) && ++at < end && *at == '"')
        continue;
    while (at && at < end && *at == ' ')
        at++;
    return at && (at == end || begins(at, end, delimiter)) ? at : NULL;
}

/* Where a TRES item such as gres/gpu:a100=2 that begins at `at` ends, or NULL. */
static const char *tres_item_end(const char *at, const char *end) {
    const char *equals = at;
    while (equals < end && (g_ascii_isalnum(*equals) || strchr("/:_.-@", *equals)))
        equals++;
    if (equals == at || end - equals < 2 || *equals != '=' || !g_ascii_isdigit(equals[1]))
        return NULL;
    const char *comma = memchr(equals, ',', (size_t)(end - equals));
    return comma ? comma : end;
}

/* With --delimiter=, a TRES list runs over many commas. Where two lists meet, the second begins with its
 * cpu, or with the billing before that. */
static const char *tres_list_end(const char *at, const char *end) {
    const char *list_end = NULL;
    bool has_cpu = false;
    for (const char *item_end; (item_end = tres_item_end(at, end)); at = item_end + 1) {
        bool is_cpu = begins(at, end, "cpu=");
        if (has_cpu && (is_cpu || (begins(at, end, "billing=") && begins(item_end, end, ",cpu="))))
            break;
        has_cpu |= is_cpu;
        list_end = item_end;
        if (item_end == end)
            break;
    }
    return list_end;
}

/* Not libcsv: a delimiter may have several bytes, and a quote in a job's name is only text. */
static void split_at(const char *delimiter, bool is_fixed, Substring text, Cells *cells) {
    const char *end = text.at + text.length;
    size_t width = strlen(delimiter);
    bool may_quote = !is_fixed && memchr(text.at, '"', text.length);
    bool is_comma = strcmp(delimiter, ",") == 0;
    cells->count = 0;
    for (const char *at = text.at; cells->count <= READER_CELLS_MAX;) {
        const char *stop = may_quote ? quoted_end(at, end, delimiter) : NULL;
        if (!stop && is_comma)
            stop = tres_list_end(at, end);
        if (!stop)
            stop = width == 1 ? memchr(at, *delimiter, (size_t)(end - at))
                              : memmem(at, (size_t)(end - at), delimiter, width);
        cells->at[cells->count++] = (Substring){at, (size_t)((stop ? stop : end) - at)};
        if (!stop || stop == end)
            break;
        at = stop + width;
    }
}

/* sacct cuts text to its column, but lets a long number or duration push the rest of the line along. */
static void split_padded(const SacctLayout *layout, Substring text, Cells *cells) {
    cells->count = 0;
    for (size_t from = 0; from < text.length && cells->count < layout->columns.count;) {
        size_t to = MIN(from + layout->widths[cells->count], text.length);
        while (to < text.length && text.at[to] != ' ')
            to++;
        cells->at[cells->count++] = (Substring){text.at + from, to - from};
        from = to + 1;
    }
}

void layout_split(const SacctLayout *layout, Substring text, Cells *cells) {
    if (*layout->delimiter)
        split_at(layout->delimiter, layout->is_fixed, text, cells);
    else
        split_padded(layout, text, cells);
}

/* The marks after a line's first word, such as ^|^. Those of `within` may be part of the word. */
static void first_marks(Substring line, const char *within, char *marks) {
    size_t from = 0, length = 0;
    while (from < line.length && !g_ascii_isalnum(line.at[from]))
        from++;
    while (from < line.length && (g_ascii_isalnum(line.at[from]) || strchr(within, line.at[from])))
        from++;
    for (; length < DELIMITER_BYTES_MAX && from + length < line.length; length++) {
        marks[length] = line.at[from + length];
        if (g_ascii_isalnum(marks[length]) || strchr(" \"", marks[length]))
            break;
    }
    marks[length] = '\0';
}

/* How many cells name a column that is read. None where a cell holds a time, as in a row. */
static int count_names(const char *delimiter, Substring line, Cells *cells) {
    int names = 0;
    split_at(delimiter, false, line, cells);
    for (int i = 0; i < cells->count; i++) {
        Substring cell = cell_trimmed(cells->at[i]);
        if (cell.length > 0 && g_ascii_isdigit(*cell.at) && memchr(cell.at, ':', cell.length))
            return 0;
        names += cell.length > 0 && column_named(cell).field != FIELD_UNUSED;
    }
    return names;
}

/* Sets the delimiter under which the line names most columns, and gives their number. */
static int best_delimiter(const SacctLayout *layout, Substring line, Cells *scratch, char *best) {
    char marks[DELIMITER_BYTES_MAX + 1];
    first_marks(line, " _\"", marks);
    g_strlcpy(best, layout->is_fixed ? layout->delimiter : *marks ? marks : " ", DELIMITER_BYTES_MAX + 1);
    int most = count_names(best, line, scratch);
    for (size_t i = 0; !layout->is_fixed && i < G_N_ELEMENTS(usual_delimiters); i++) {
        int names = count_names(usual_delimiters[i], line, scratch);
        if (names > most) {
            most = names;
            g_strlcpy(best, usual_delimiters[i], DELIMITER_BYTES_MAX + 1);
        }
    }
    return most;
}

bool layout_is_header(const SacctLayout *layout, Substring line, int least, Cells *scratch) {
    char delimiter[DELIMITER_BYTES_MAX + 1];
    return best_delimiter(layout, line, scratch, delimiter) >= least;
}

/* False unless the line is runs of dashes with one space after each. */
static bool read_widths(SacctLayout *layout, Substring rule, Cells *scratch) {
    split_at(" ", true, cell_trimmed(rule), scratch);
    layout->columns.count = MIN(scratch->count, READER_COLUMNS_MAX);
    for (int i = 0; i < layout->columns.count; i++) {
        Substring dashes = scratch->at[i];
        if (dashes.length == 0 || *dashes.at != '-' ||
            memcmp(dashes.at, dashes.at + 1, dashes.length - 1) != 0)
            return false;
        layout->widths[i] = dashes.length;
    }
    return true;
}

bool layout_from_header(SacctLayout *layout, Substring header, Substring rule, Cells *scratch,
                        GError **error) {
    char delimiter[DELIMITER_BYTES_MAX + 1];
    best_delimiter(layout, header, scratch, delimiter);
    bool is_padded = strcmp(delimiter, " ") == 0;
    if (is_padded && !read_widths(layout, rule, scratch))
        return fail(
            error, ERROR_INVALID, "unknown_format",
            "its columns are separated by spaces, with no line of dashes to give their widths. Export "
            "with: %s",
            SACCT_COMMAND);
    g_strlcpy(layout->delimiter, is_padded ? "" : delimiter, sizeof layout->delimiter);
    layout_split(layout, header, scratch);
    columns_clear(&layout->columns);
    for (int i = 0; i < scratch->count; i++)
        if (!columns_add(&layout->columns, column_named(scratch->at[i]), error))
            return false;
    return check_needed_columns(&layout->columns, error);
}

static bool try_delimiter(SacctLayout *layout, const char *delimiter, Substring line, Cells *cells) {
    SacctColumns *columns = &layout->columns;
    if (!*delimiter)
        return false;
    split_at(delimiter, layout->is_fixed, line, cells);
    if (cells->count < columns->count)
        return false;
    memmove(layout->delimiter, delimiter, strlen(delimiter) + 1);
    if (cells->count > columns->count && cells->at[cells->count - 1].length == 0)
        columns->at[columns->count++] = (SacctColumn){FIELD_UNUSED, HOLDS_NOTHING};
    return true;
}

bool layout_from_row(SacctLayout *layout, Substring line, Cells *scratch) {
    if (layout->is_fixed)
        return try_delimiter(layout, layout->delimiter, line, scratch);
    char marks[DELIMITER_BYTES_MAX + 1];
    first_marks(line, " _\".:+-/[]=", marks);
    if (strcmp(marks, ",") != 0 && try_delimiter(layout, marks, line, scratch))
        return true;
    for (size_t i = 0; i < G_N_ELEMENTS(usual_delimiters); i++)
        if (try_delimiter(layout, usual_delimiters[i], line, scratch))
            return true;
    return false;
}

bool layout_may_spill(const SacctLayout *layout, int column) {
    ColumnKind kind = layout->columns.at[column].kind;
    return kind == HOLDS_FREE_TEXT || (kind == HOLDS_LIST && strcmp(layout->delimiter, ",") == 0);
}
