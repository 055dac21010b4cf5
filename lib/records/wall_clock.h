/* From the readings of a zone's clocks to instants, also where the clocks go back. */
#pragma once

#include "lib/base/run.h"
#include "lib/records/dates.h"

/* Make one with {.zone = zone}. The rest remembers the offsets of days on which the clocks do not change. */
typedef struct {
    GTimeZone *zone;
    struct {
        int32_t day_plus_one, offset_s;
    } days[2048];
} WallClock;

/* The instants that a reading may stand for. They differ only in an hour that comes twice. */
typedef struct {
    int64_t early, late;
} Instants;

/* False where the stamp has an abbreviation that is not the zone's. */
bool wall_clock_read(WallClock *clock, const Stamp *stamp, Instants *instants);

/* Sets the run's submit, start and end to the instants that agree best with its elapsed time. A run that has
 * none, and so could have two lengths, gets RUN_ELAPSED_INVALID. */
void wall_clock_settle(Instants submit, Instants start, Instants end, int64_t suspended_s, Run *run);
