/* What the cells of a sacct row say about its run. */
#pragma once

#include "lib/records/dates.h"
#include "lib/records/sacct/rows.h"
#include "lib/records/steps.h"

/* What is kept from one row to the next. */
typedef struct {
    WallClock clock;
    DateOrder order;
    uint32_t local_origin;
    bool is_own_export; /* from a command that allot gave: nothing is clipped or cut short */
    GString *tres, *scratch;
} RunBuilder;

/* The run borrows from the row and from the builder. Fails with ambiguous_dates where it needs `order`. */
bool sacct_run_read(RunBuilder *builder, const Row *row, Run *run, GError **error);

/* Reads only the times and names. False if the times cannot be read. */
bool sacct_run_preview(RunBuilder *builder, const Row *row, Run *run);

/* The only order of day and month in which the row makes sense, else ORDER_UNKNOWN. */
DateOrder sacct_row_date_order(const Row *row);

/* What a job's or a step's row measured. */
Step sacct_step_read(const Row *row);
