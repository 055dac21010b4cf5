/* Which of sacct's columns a file has, and how its lines divide into cells: at a delimiter, or at the widths
 * of the padded layout. */
#pragma once

#include "lib/records/format.h"

/* It leaves out free text, in which a user could imitate a whole row. */
#define SACCT_COMMAND                                                                                        \
    "TZ=UTC SLURM_TIME_FORMAT=%s sacct -a -X -D -P --noconvert -S START -E END -o "                          \
    "JobID,JobIDRaw,Cluster,Account,User,Group,Partition,QOS,Reservation,ReservationId,State,Submit,Start,"  \
    "End,ElapsedRaw,Timelimit,NNodes,AllocCPUS,ReqMem,AllocTRES"

typedef enum {
#define COLUMN(field, ...) FIELD_##field,
#include "lib/records/sacct/columns.def"
#undef COLUMN
    FIELD_COUNT,
    FIELD_UNUSED = FIELD_COUNT,
} SacctField;

/* What a column holds, as far as that helps to find its cell in a row that has too many. */
typedef enum {
    HOLDS_UNKNOWN, /* sacct has no such column */
    HOLDS_NOTHING, /* it has no name, as after the closing delimiter of sacct -p */
    HOLDS_WORD,
    HOLDS_NUMBER,
    HOLDS_ID,
    HOLDS_TIME,
    HOLDS_TRES,
    HOLDS_LIST,      /* words and commas */
    HOLDS_FREE_TEXT, /* anything, the delimiter and line breaks too */
} ColumnKind;

typedef struct {
    SacctField field;
    ColumnKind kind;
} SacctColumn;

typedef struct {
    SacctColumn at[READER_COLUMNS_MAX + 1];
    int count;
    int index_of[FIELD_COUNT]; /* -1 for a field that the file lacks */
} SacctColumns;

enum {
    DELIMITER_BYTES_MAX = 255
};

typedef struct {
    SacctColumns columns;
    char delimiter[DELIMITER_BYTES_MAX + 1]; /* "" in the padded layout */
    size_t widths[READER_COLUMNS_MAX];       /* of the padded layout */
    bool is_fixed; /* the caller gave the delimiter: no text holds it, and no cell is quoted or cut short */
} SacctLayout;

typedef struct {
    Substring at[READER_CELLS_MAX + 1];
    int count; /* one more than READER_CELLS_MAX where there are too many */
} Cells;

const char *sacct_field_name(SacctField field);

/* From a list as sacct -o takes it. "-" is a column to skip. Fails if a column that a charge needs is
 * missing. */
bool sacct_columns_parse(SacctColumns *columns, const char *fields, GError **error);

/* The cells keep their spaces and quotes. */
void layout_split(const SacctLayout *layout, Substring text, Cells *cells);

/* A cell without the spaces around it. */
Substring cell_trimmed(Substring cell);

/* Whether a line names at least `least` of sacct's columns, and so is a header. */
bool layout_is_header(const SacctLayout *layout, Substring line, int least, Cells *scratch);

/* Takes the layout from a header. `rule` is the next line, which in the padded layout is dashes. */
bool layout_from_header(SacctLayout *layout, Substring header, Substring rule, Cells *scratch,
                        GError **error);

/* For columns that the caller named: takes the delimiter from a row. False if the line is not a complete row.
 */
bool layout_from_row(SacctLayout *layout, Substring line, Cells *scratch);

/* Whether a column's text may hold the delimiter. */
bool layout_may_spill(const SacctLayout *layout, int column);
