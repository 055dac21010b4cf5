/* How the lines of sacct text divide into cells: at a delimiter, or at the widths of the padded layout. */
#pragma once

#include "lib/records/format.h"
#include "lib/records/sacct/columns.h"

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

/* The cells keep their spaces and quotes. */
void layout_split(const SacctLayout *layout, Substring text, Cells *cells);

/* A cell without the spaces around it. */
Substring cell_trimmed(Substring cell);

/* Whether a line names at least `least` of sacct's columns, and so is a header. */
bool layout_is_header(const SacctLayout *layout, Substring line, int least, Cells *scratch);

/* Takes the layout from a header. `rule` is the next line, which in the padded layout is dashes. */
bool layout_from_header(SacctLayout *layout, Substring header, Substring rule, Cells *scratch,
                        GError **error);

/* For columns that the caller named: takes the delimiter from a row. False if the line is no whole row. */
bool layout_from_row(SacctLayout *layout, Substring line, Cells *scratch);

/* Whether a column's text may hold the delimiter. */
bool layout_may_spill(const SacctLayout *layout, int column);
