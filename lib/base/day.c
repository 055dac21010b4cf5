#include "lib/base/day.h"

#include "lib/base/quantity.h"

enum {
    JULIAN_DAY_OF_1970 = 719163,
    YEAR_MIN = 1970,
    YEAR_MAX = 2199
};

static GDate to_gdate(Day day) {
    GDate date;
    g_date_clear(&date, 1);
    g_date_set_julian(&date, (guint32)(day + JULIAN_DAY_OF_1970));
    return date;
}

static Day from_gdate(const GDate *date) {
    return (Day)g_date_get_julian(date) - JULIAN_DAY_OF_1970;
}

bool day_from_date(Date date, Day *day) {
    if (date.year < YEAR_MIN || date.year > YEAR_MAX || date.month < 1 || date.month > 12 || date.day < 1 ||
        date.day > g_date_get_days_in_month((GDateMonth)date.month, (GDateYear)date.year))
        return false;
    GDate made;
    g_date_clear(&made, 1);
    g_date_set_dmy(&made, (GDateDay)date.day, (GDateMonth)date.month, (GDateYear)date.year);
    *day = from_gdate(&made);
    return true;
}

Date day_to_date(Day day) {
    GDate date = to_gdate(day);
    return (Date){g_date_get_year(&date), (int)g_date_get_month(&date), g_date_get_day(&date)};
}

Day day_month_start(Day day) {
    return day - day_to_date(day).day + 1;
}

Day day_add_months(Day day, int months) {
    GDate date = to_gdate(day);
    if (months < 0)
        g_date_subtract_months(&date, (guint)-months);
    else
        g_date_add_months(&date, (guint)months);
    return from_gdate(&date);
}

bool day_parse(const char *text, Day *day, GError **error) {
    int64_t year, month, date;
    bool has_shape = digits_take(text, &year) == text + 4 && text[4] == '-' &&
                     digits_take(text + 5, &month) == text + 7 && text[7] == '-' &&
                     digits_take(text + 8, &date) == text + 10 && !text[10];
    if (has_shape && day_from_date((Date){(int)year, (int)month, (int)date}, day))
        return true;
    return fail(error, ERROR_INVALID, "bad_date",
                "\"%.40s\" is not a date: write YYYY-MM-DD, from 1970 to 2199", text);
}

TimeText day_text(Day day) {
    TimeText text;
    Date date = day_to_date(day);
    g_snprintf(text.s, sizeof text.s, "%04d-%02d-%02d", date.year, date.month, date.day);
    return text;
}

bool instant_parse(const char *text, int64_t *instant, GError **error) {
    g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(text, NULL);
    if (!time || g_date_time_get_year(time) < YEAR_MIN || g_date_time_get_year(time) > YEAR_MAX)
        return fail(error, ERROR_INVALID, "bad_instant",
                    "\"%.40s\" is not an instant: write it with its offset, as in 2027-03-01T14:30:00Z",
                    text);
    *instant = g_date_time_to_unix(time);
    return true;
}

/* Times come from users' files, so the day is kept to what GDate can hold. */
static Day day_of(int64_t seconds) {
    return (Day)CLAMP(seconds / SECONDS_PER_DAY, DAY_MIN, DAY_MAX + 1);
}

TimeText instant_text(int64_t instant) {
    TimeText text;
    int second = (int)(MAX(instant, 0) % SECONDS_PER_DAY);
    Date date = day_to_date(day_of(instant));
    g_snprintf(text.s, sizeof text.s, "%04d-%02d-%02dT%02d:%02d:%02dZ", date.year, date.month, date.day,
               second / 3600, second / 60 % 60, second % 60);
    return text;
}

int64_t instant_now(void) {
    return g_get_real_time() / G_USEC_PER_SEC;
}

GTimeZone *zone_new(const char *name, GError **error) {
    /* GLib would also open any path, and read "UTC+2" as POSIX does: two hours west. */
    bool is_name =
        g_regex_match_simple("^[A-Za-z_]+(/[A-Za-z0-9_+-]+){0,2}$", name, G_REGEX_DOLLAR_ENDONLY, 0);
    GTimeZone *zone = is_name ? g_time_zone_new_identifier(name) : NULL;
    if (!zone)
        error_set(error, ERROR_INVALID, "bad_timezone",
                  "\"%.60s\" is not a time zone: write a name such as Europe/Paris or UTC", name);
    return zone;
}

int32_t zone_offset_s(GTimeZone *zone, int64_t instant) {
    return g_time_zone_get_offset(zone, g_time_zone_find_interval(zone, G_TIME_TYPE_UNIVERSAL, instant));
}

Day zone_day(GTimeZone *zone, int64_t instant) {
    return day_of(instant + zone_offset_s(zone, instant));
}

int64_t zone_midnight(GTimeZone *zone, Day day) {
    /* Where the clocks change at midnight it comes twice or not at all: take the day's first instant. */
    int64_t local = day * SECONDS_PER_DAY;
    int64_t by_old_offset = local - zone_offset_s(zone, local - SECONDS_PER_DAY);
    int64_t by_new_offset = local - zone_offset_s(zone, local + SECONDS_PER_DAY);
    int64_t first = MIN(by_old_offset, by_new_offset);
    return by_old_offset == by_new_offset || zone_day(zone, first) >= day ? first
                                                                          : MAX(by_old_offset, by_new_offset);
}
