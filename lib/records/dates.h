/* Dates and times as sacct's SLURM_TIME_FORMAT, people and spreadsheets spell them. */
#pragma once

#include "lib/base/run.h"

/* Of a date such as 03/04/2025. */
typedef enum {
    ORDER_UNKNOWN,
    ORDER_DAY_FIRST,
    ORDER_MONTH_FIRST,
} DateOrder;

typedef struct {
    int64_t seconds; /* an instant where `is_exact`; else the local time, as if it were UTC */
    bool is_exact;   /* seconds since 1970, or a time with an offset */
    bool has_seconds;
    char zone[8]; /* an abbreviation such as CEST, or "" */
} Stamp;

typedef enum {
    STAMP_OK,
    STAMP_BAD,
    STAMP_AMBIGUOUS, /* the order is unknown, and it matters */
} StampResult;

/* Reads a date, with or without a time: 2025-03-04T10:00:00+01:00, 2025/03/04, 4.3.2025, 3/4/25 1:00:00 PM,
 * Tue Mar 4 10:00:00 2025, 4-Mar-25, seconds since 1970, or a spreadsheet's serial number. */
StampResult stamp_parse(const char *text, DateOrder order, Stamp *stamp);

/* The only order in which `text` is a date, else ORDER_UNKNOWN. */
DateOrder date_order_of(const char *text);

/* Make one with {.zone = zone}. The rest caches the offsets of days on which the clocks do not change. */
typedef struct {
    GTimeZone *zone;
    struct {
        int32_t day_plus_one, offset_s;
    } days[2048];
} WallClock;

/* The instants that a local time can mean. They differ only in an hour that comes twice. */
typedef struct {
    int64_t early, late;
} Instants;

/* False where the stamp has an abbreviation that is not the zone's. */
bool wall_clock_read(WallClock *clock, const Stamp *stamp, Instants *instants);

/* Sets the run's submit, start and end to the instants that agree best with its elapsed time. A run that has
 * none, and so could have two lengths, gets RUN_ELAPSED_INVALID. */
void wall_clock_pick_times(Instants submit, Instants start, Instants end, int64_t suspended_s, Run *run);
