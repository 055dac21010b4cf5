#include "lib/records/wall_clock.h"

#include <stdlib.h>

static Instants look_up(WallClock *clock, int64_t reading) {
    int64_t day = reading / SECONDS_PER_DAY;
    size_t slot = (size_t)day % G_N_ELEMENTS(clock->days);
    if (clock->days[slot].day_plus_one != day + 1) {
        int32_t before = zone_offset_s(clock->zone, (day - 1) * SECONDS_PER_DAY);
        int32_t after = zone_offset_s(clock->zone, (day + 2) * SECONDS_PER_DAY);
        if (before != after) {
            /* A reading that the clocks skipped fits neither offset, and keeps the old one. */
            bool fits_before = zone_offset_s(clock->zone, reading - before) == before;
            bool fits_after = zone_offset_s(clock->zone, reading - after) == after;
            return (Instants){reading - (fits_after && !fits_before ? after : before),
                              reading - (fits_after ? after : before)};
        }
        clock->days[slot].day_plus_one = (int32_t)day + 1;
        clock->days[slot].offset_s = before;
    }
    return (Instants){reading - clock->days[slot].offset_s, reading - clock->days[slot].offset_s};
}

static bool is_called(GTimeZone *zone, int64_t instant, const char *abbreviation) {
    int interval = g_time_zone_find_interval(zone, G_TIME_TYPE_UNIVERSAL, instant);
    return g_ascii_strcasecmp(g_time_zone_get_abbreviation(zone, interval), abbreviation) == 0;
}

bool wall_clock_read(WallClock *clock, const Stamp *stamp, Instants *instants) {
    *instants = stamp->is_exact ? (Instants){stamp->seconds, stamp->seconds} : look_up(clock, stamp->seconds);
    if (stamp->is_exact || !*stamp->zone)
        return true;
    int64_t instant = is_called(clock->zone, instants->early, stamp->zone) ? instants->early : instants->late;
    *instants = (Instants){instant, instant};
    return is_called(clock->zone, instant, stamp->zone);
}

/* How badly a start and an end fit the rest of the record. A run may have been suspended for longer than the
 * record says, and a resized one starts before its submit time, so neither rules a pair out. */
static int64_t misfit(int64_t submit, int64_t start, int64_t end, int64_t length_s) {
    int64_t spare = end ? end - start - length_s : 0;
    return (spare < 0 ? INT64_C(1) << 60 : 0) + llabs(spare) * 2 + (start < submit);
}

void wall_clock_settle(Instants submit, Instants start, Instants end, int64_t suspended_s, Run *run) {
    run->start = start.early;
    run->end = end.early;
    if (start.early && (start.early != start.late || end.early != end.late)) {
        int64_t length_s = MAX(run->elapsed_s, 0) + suspended_s;
        const int64_t pairs[][2] = {{start.early, end.late}, {start.late, end.early}, {start.late, end.late}};
        for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++)
            if (misfit(submit.early, pairs[i][0], pairs[i][1], length_s) <
                misfit(submit.early, run->start, run->end, length_s)) {
                run->start = pairs[i][0];
                run->end = pairs[i][1];
            }
        if (run->elapsed_s == RUN_ABSENT && run->end && end.late - start.early != run->end - run->start)
            run->flags |= RUN_ELAPSED_INVALID;
    }
    run->submit = submit.late <= run->start ? submit.late : submit.early;
}
