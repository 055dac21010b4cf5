#include "lib/base/day.h"

#include <criterion/criterion.h>

static Day day(const char *text) {
    Day parsed = DAY_NONE;
    cr_assert(day_parse(text, &parsed, NULL), "%s", text);
    return parsed;
}

static int64_t instant(const char *text) {
    int64_t parsed = 0;
    cr_assert(instant_parse(text, &parsed, NULL), "%s", text);
    return parsed;
}

Test(day, every_day_is_read_as_it_is_written) {
    cr_expect_eq(day("1970-01-01"), DAY_MIN);
    cr_expect_eq(day("2199-12-31"), DAY_MAX);
    cr_expect_eq(day("2027-01-01"), 20819);
    int wrong = 0;
    for (Day each = DAY_MIN, read; each <= DAY_MAX; each++)
        wrong += !day_parse(day_text(each).s, &read, NULL) || read != each;
    cr_expect_eq(wrong, 0);
}

Test(day, refuses_dates_that_do_not_exist) {
    const char *texts[] = {"",           "2027-02-29", "2100-02-29",  "2027-13-01",
                           "2027-00-10", "2027-04-31", "1969-12-31",  "2200-01-01",
                           "2027-1-1",   "01/02/2027", "2027-01-01T", "2027-0a-01"};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        g_autoptr(GError) error = NULL;
        Day parsed;
        cr_expect_not(day_parse(texts[i], &parsed, &error), "%s", texts[i]);
        cr_expect(error_is(error, "bad_date"));
    }
}

Test(day, adding_months_stops_at_a_short_months_end) {
    cr_expect_eq(day_add_months(day("2027-01-31"), 1), day("2027-02-28"));
    cr_expect_eq(day_add_months(day("2027-11-30"), 3), day("2028-02-29"));
    cr_expect_eq(day_add_months(day("2027-03-31"), -4), day("2026-11-30"));
}

Test(instant, needs_an_offset_and_is_written_in_utc) {
    TimeText text = instant_text(instant("2027-03-01T21:30:05-05:00"));
    cr_expect_str_eq(text.s, "2027-03-02T02:30:05Z");
    int64_t parsed;
    cr_expect_not(instant_parse("2027-03-01T21:30:05", &parsed, NULL));
    cr_expect_not(instant_parse("2200-01-01T00:00:00Z", &parsed, NULL));
}

Test(zone, is_a_name_and_never_a_path_or_an_offset) {
    const char *names[] = {"",     "UTC+2", "+02:00", "/etc/localtime", "../zoneinfo/UTC", "Europe/Atlantis",
                           "UTC\n"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        cr_expect_null(zone_new(names[i], NULL), "%s", names[i]);
}

Test(zone, a_day_begins_at_its_first_instant) {
    const struct {
        const char *zone, *day, *first;
    } cases[] = {
        {"America/Montreal", "2026-03-08", "2026-03-08T00:00:00-05:00"},
        {"America/Montreal", "2026-03-09", "2026-03-09T00:00:00-04:00"},
        {"Asia/Kathmandu", "2026-06-01", "2026-06-01T00:00:00+05:45"},
        /* Midnight is skipped. */
        {"America/Sao_Paulo", "2018-11-04", "2018-11-04T01:00:00-02:00"},
        /* At midnight the clocks go back into the day before. */
        {"America/Sao_Paulo", "2018-02-18", "2018-02-18T00:00:00-03:00"},
        /* Midnight comes twice. */
        {"America/Havana", "2022-11-06", "2022-11-06T00:00:00-04:00"},
        /* The whole day is skipped, so it has no length. */
        {"Pacific/Apia", "2011-12-30", "2011-12-31T00:00:00+14:00"},
        {"Pacific/Apia", "2011-12-31", "2011-12-31T00:00:00+14:00"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GTimeZone) zone = zone_new(cases[i].zone, NULL);
        cr_expect_eq(zone_midnight(zone, day(cases[i].day)), instant(cases[i].first), "%s in %s",
                     cases[i].day, cases[i].zone);
    }
}

Test(zone, midnights_and_days_agree_all_through_the_years) {
    const char *names[] = {"UTC",          "America/Santiago", "America/Havana",      "Asia/Beirut",
                           "Africa/Cairo", "Atlantic/Azores",  "Australia/Lord_Howe", "Pacific/Kiritimati"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autoptr(GTimeZone) zone = zone_new(names[i], NULL);
        int wrong = 0;
        for (Day each = day("2015-01-01"), last = day("2045-01-01"); each < last; each++) {
            int64_t midnight = zone_midnight(zone, each);
            wrong += zone_day(zone, midnight) != each || zone_day(zone, midnight - 1) != each - 1;
        }
        cr_expect_eq(wrong, 0, "%s", names[i]);
    }
}
