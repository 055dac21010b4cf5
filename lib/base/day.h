/* Calendar days, instants (seconds since 1970, UTC), and the time zone that joins the two. */
#pragma once

#include "lib/base/error.h"

#include <stdint.h>

/* Days since 1970-01-01. */
typedef int32_t Day;

#define DAY_MIN 0          /* 1970-01-01 */
#define DAY_MAX 84005      /* 2199-12-31 */
#define DAY_NONE INT32_MAX /* no such day: an end that never comes, a date not given */
#define SECONDS_PER_HOUR 3600
#define SECONDS_PER_DAY INT64_C(86400)

/* Two time zones lie a whole number of steps apart, and at most from UTC-12 to UTC+14. */
enum {
    ZONE_STEP_S = 15 * 60,
    ZONES_APART_MAX_S = 26 * SECONDS_PER_HOUR,
    SUMMER_TIME_S = SECONDS_PER_HOUR,
};

typedef struct {
    int year, month, day;
} Date;

/* Returned by value, so that `day_text(d).s` can be used as an argument. */
typedef struct {
    char s[40];
} TimeText;

/* False where the date does not exist or lies outside DAY_MIN to DAY_MAX. */
bool day_from_date(Date date, Day *day);
Date day_to_date(Day day);

Day day_month_start(Day day);

/* The same day of the month, or that month's last where it is shorter. */
Day day_add_months(Day day, int months);

/* YYYY-MM-DD. */
bool day_parse(const char *text, Day *day, GError **error);
TimeText day_text(Day day);

/* RFC 3339. Any offset is read; UTC is written. */
bool instant_parse(const char *text, int64_t *instant, GError **error);
TimeText instant_text(int64_t instant);
int64_t instant_now(void);

/* A zone by its IANA name, such as America/Montreal. It may be shared between threads. */
GTimeZone *zone_new(const char *name, GError **error);

/* How many seconds its clocks are ahead of UTC. */
int32_t zone_offset_s(GTimeZone *zone, int64_t instant);
Day zone_day(GTimeZone *zone, int64_t instant);

/* The first instant of a day. */
int64_t zone_midnight(GTimeZone *zone, Day day);
