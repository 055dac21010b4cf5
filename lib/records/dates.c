#include "lib/records/dates.h"

#include "lib/base/quantity.h"

#include <stdlib.h>
#include <string.h>

enum {
    SERIAL_OF_1970 = 25569,
    SERIAL_DIVISOR_EXACT = 100000, /* five decimals of a day identify every second */
    CENTURY_PIVOT = 70
};

/* What a date's text holds, before the order of its numbers is known. */
typedef struct {
    int numbers[3], widths[3], count;
    char separator; /* after the first number */
    int month;      /* where it is named */
    bool has_time;
    int hour, minute, second, offset_s;
} Parts;

static bool assemble(Date date, const Parts *parts, Stamp *stamp) {
    Day day;
    if (parts->hour > 23 || parts->minute > 59 || parts->second > 59 || !day_from_date(date, &day))
        return false;
    int second = parts->hour * 3600 + parts->minute * 60 + parts->second - parts->offset_s;
    stamp->seconds = day * SECONDS_PER_DAY + second;
    return true;
}

static inline int two_digits(const char *text) {
    return (text[0] - '0') * 10 + (text[1] - '0');
}

/* sacct's own format, which nearly every file has, three times a run: so it is read with no allocation. */
static bool standard_parse(const char *text, Stamp *stamp) {
    static const char shape[] = "0000-00-00T00:00:00";
    for (size_t i = 0; i < sizeof shape; i++)
        if (shape[i] == '0' ? text[i] < '0' || text[i] > '9' : text[i] != shape[i])
            return false;
    Date date = {two_digits(text) * 100 + two_digits(text + 2), two_digits(text + 5), two_digits(text + 8)};
    Parts parts = {
        .hour = two_digits(text + 11), .minute = two_digits(text + 14), .second = two_digits(text + 17)};
    stamp->has_seconds = true;
    return assemble(date, &parts, stamp);
}

/* Seconds since 1970, or where it is small enough, a spreadsheet's serial number of days. */
static bool number_parse(const char *text, Stamp *stamp) {
    Quantity number;
    const char *end = quantity_take(text, &number);
    if (!end || *end || number.unit != UNIT_UNSTATED)
        return false;
    int64_t whole = number.digits / number.divisor;
    if (whole < SERIAL_OF_1970 || whole > SERIAL_OF_1970 + DAY_MAX) {
        *stamp = (Stamp){whole, .is_exact = true, .has_seconds = true};
        return whole < (DAY_MAX + 1) * SECONDS_PER_DAY;
    }
    int64_t scaled = (number.digits - SERIAL_OF_1970 * number.divisor) * SECONDS_PER_DAY;
    stamp->seconds = (scaled + number.divisor / 2) / number.divisor;
    stamp->has_seconds = number.divisor >= SERIAL_DIVISOR_EXACT || scaled % (60 * number.divisor) == 0;
    return true;
}

/* NULL unless there are `least` to `most` digits. */
static const char *take_digits(const char *text, int least, int most, int *value) {
    int64_t number = 0;
    const char *end = digits_take(text, &number);
    *value = (int)MIN(number, G_MAXINT);
    return end && end - text >= least && end - text <= most ? end : NULL;
}

static const char *take_time(const char *at, Parts *parts, Stamp *stamp) {
    if (parts->has_time || !(at = take_digits(at, 1, 2, &parts->hour)) ||
        !(at = take_digits(at + 1, 2, 2, &parts->minute)))
        return NULL;
    parts->has_time = true;
    stamp->has_seconds = *at == ':';
    if (stamp->has_seconds)
        at = take_digits(at + 1, 2, 2, &parts->second);
    return at && *at == '.' ? at + 1 + strspn(at + 1, "0123456789") : at;
}

/* +01, +0100 or +01:00. */
static const char *take_offset(const char *sign, Parts *parts, Stamp *stamp) {
    int hours, minutes = 0;
    const char *at = take_digits(sign + 1, 4, 4, &hours);
    if (at) {
        minutes = hours % 100;
        hours /= 100;
    } else if ((at = take_digits(sign + 1, 1, 2, &hours)) && *at == ':') {
        at = take_digits(at + 1, 2, 2, &minutes);
    }
    if (!at || hours > 14 || minutes > 59)
        return NULL;
    parts->offset_s = (hours * 3600 + minutes * 60) * (*sign == '-' ? -1 : 1);
    stamp->is_exact = true;
    return at;
}

static const char *take_number(const char *at, Parts *parts) {
    const char *end = parts->count < 3 ? take_digits(at, 1, 4, &parts->numbers[parts->count]) : NULL;
    if (!end)
        return NULL;
    if (parts->count == 0)
        parts->separator = *end;
    parts->widths[parts->count++] = (int)(end - at);
    return end;
}

/* The place, from 1, of the name that `word` spells or shortens to three letters or more; else 0. */
static int find_name(const char *word, size_t length, const char *const *names) {
    for (int i = 0; length >= 3 && names[i]; i++)
        if (g_ascii_strncasecmp(word, names[i], length) == 0)
            return i + 1;
    return 0;
}

static bool read_word(const char *word, size_t length, Parts *parts, Stamp *stamp) {
    static const char *const months[] = {"january",  "february", "march",  "april",     "may",
                                         "june",     "july",     "august", "september", "october",
                                         "november", "december", NULL};
    static const char *const weekdays[] = {"monday", "tuesday",  "wednesday", "thursday",
                                           "friday", "saturday", "sunday",    NULL};
    static const char *const universal[] = {"utc", "gmt", NULL};
    char first = g_ascii_toupper(*word);
    if ((length == 1 && first == 'T') || find_name(word, length, weekdays))
        return true;
    if (!parts->month && (parts->month = find_name(word, length, months)))
        return true;
    if (!parts->has_time || length >= sizeof stamp->zone)
        return false;
    if (length == 2 && (first == 'A' || first == 'P') && g_ascii_toupper(word[1]) == 'M') {
        if (parts->hour > 12)
            return false;
        parts->hour = parts->hour % 12 + (first == 'P' ? 12 : 0);
    } else if ((length == 1 && first == 'Z') || find_name(word, length, universal)) {
        stamp->is_exact = true;
    } else {
        g_strlcpy(stamp->zone, word, length + 1);
    }
    return true;
}

static bool split(const char *at, Parts *parts, Stamp *stamp) {
    while (at && *at) {
        size_t length = 0;
        while (g_ascii_isalpha(at[length]))
            length++;
        if (length > 0)
            at = read_word(at, length, parts, stamp) ? at + length : NULL;
        else if (g_ascii_isdigit(*at) && at[strspn(at, "0123456789")] == ':')
            at = take_time(at, parts, stamp);
        else if (g_ascii_isdigit(*at))
            at = take_number(at, parts);
        else if (parts->has_time && (*at == '+' || *at == '-'))
            at = take_offset(at, parts, stamp);
        else
            at = strchr(" -/.,_", *at) ? at + 1 : NULL;
    }
    return at && parts->count == (parts->month ? 2 : 3);
}

/* 0, which is no year, for any width but two or four digits. */
static int year_at(const Parts *parts, int index) {
    int year = parts->numbers[index];
    if (parts->widths[index] == 2)
        return year + (year < CENTURY_PIVOT ? 2000 : 1900);
    return parts->widths[index] == 4 ? year : 0;
}

static StampResult arrange(const Parts *parts, DateOrder order, Date *date) {
    const int *n = parts->numbers;
    if (parts->widths[0] == 4) {
        *date = parts->month ? (Date){n[0], parts->month, n[1]} : (Date){n[0], n[1], n[2]};
        return STAMP_OK;
    }
    if (parts->month) {
        *date = (Date){year_at(parts, 1), parts->month, n[0]};
        return STAMP_OK;
    }
    /* In 25-03-04 even the year's place is unknown. */
    if (parts->separator == '-' && parts->widths[2] != 4)
        return STAMP_BAD;
    if (parts->separator == '.')
        order = ORDER_DAY_FIRST;
    if (order == ORDER_UNKNOWN && n[0] != n[1] && n[0] <= 12 && n[1] <= 12)
        return STAMP_AMBIGUOUS;
    bool is_day_first = order == ORDER_UNKNOWN ? n[0] > 12 : order == ORDER_DAY_FIRST;
    *date = (Date){year_at(parts, 2), n[is_day_first], n[!is_day_first]};
    return STAMP_OK;
}

StampResult stamp_parse(const char *text, DateOrder order, Stamp *stamp) {
    *stamp = (Stamp){0};
    if (standard_parse(text, stamp) || number_parse(text, stamp))
        return STAMP_OK;
    *stamp = (Stamp){0};
    Parts parts = {0};
    Date date;
    StampResult result = split(text, &parts, stamp) ? arrange(&parts, order, &date) : STAMP_BAD;
    return result == STAMP_OK && !assemble(date, &parts, stamp) ? STAMP_BAD : result;
}

DateOrder date_order_of(const char *text) {
    Stamp stamp;
    bool day_first = stamp_parse(text, ORDER_DAY_FIRST, &stamp) == STAMP_OK;
    bool month_first = stamp_parse(text, ORDER_MONTH_FIRST, &stamp) == STAMP_OK;
    return day_first == month_first ? ORDER_UNKNOWN : day_first ? ORDER_DAY_FIRST : ORDER_MONTH_FIRST;
}

static Instants look_up(WallClock *clock, int64_t local) {
    int64_t day = local / SECONDS_PER_DAY;
    size_t slot = (size_t)day % G_N_ELEMENTS(clock->days);
    if (clock->days[slot].day_plus_one != day + 1) {
        int32_t before = zone_offset_s(clock->zone, (day - 1) * SECONDS_PER_DAY);
        int32_t after = zone_offset_s(clock->zone, (day + 2) * SECONDS_PER_DAY);
        if (before != after) {
            /* A local time that the clocks skipped fits neither offset, and keeps the old one. */
            bool fits_before = zone_offset_s(clock->zone, local - before) == before;
            bool fits_after = zone_offset_s(clock->zone, local - after) == after;
            return (Instants){local - (fits_after && !fits_before ? after : before),
                              local - (fits_after ? after : before)};
        }
        clock->days[slot].day_plus_one = (int32_t)day + 1;
        clock->days[slot].offset_s = before;
    }
    return (Instants){local - clock->days[slot].offset_s, local - clock->days[slot].offset_s};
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
static int64_t mismatch(int64_t submit, int64_t start, int64_t end, int64_t length_s) {
    int64_t spare = end ? end - start - length_s : 0;
    return (spare < 0 ? INT64_C(1) << 60 : 0) + llabs(spare) * 2 + (start < submit);
}

void wall_clock_pick_times(Instants submit, Instants start, Instants end, int64_t suspended_s, Run *run) {
    run->start = start.early;
    run->end = end.early;
    if (start.early && (start.early != start.late || end.early != end.late)) {
        int64_t length_s = MAX(run->elapsed_s, 0) + suspended_s;
        const int64_t pairs[][2] = {{start.early, end.late}, {start.late, end.early}, {start.late, end.late}};
        for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++)
            if (mismatch(submit.early, pairs[i][0], pairs[i][1], length_s) <
                mismatch(submit.early, run->start, run->end, length_s)) {
                run->start = pairs[i][0];
                run->end = pairs[i][1];
            }
        if (run->elapsed_s == RUN_ABSENT && run->end && end.late - start.early != run->end - run->start)
            run->flags |= RUN_ELAPSED_INVALID;
    }
    run->submit = submit.late <= run->start ? submit.late : submit.early;
}
