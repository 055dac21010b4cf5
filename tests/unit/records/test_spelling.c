#include "lib/base/quantity.h"
#include "lib/base/resources.h"
#include "lib/records/dates.h"
#include "tests/unit/records/reading.h"

Test(spelling, counts) {
    const struct {
        const char *text;
        int64_t count;
    } cases[] = {{"12", 12},
                 {"12.0", 12},
                 {"12,00", 12},
                 {"1.50K", 1536},
                 {"1,234", 1234},
                 {"1.234", 1234},
                 {"1 234 567", 1234567},
                 {"4.000", -1},
                 {"4.5", -1},
                 {"-4", -1},
                 {"", -1},
                 {"4x", -1},
                 {"1e3", -1},
                 {"99999999999999999999", -1}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        int64_t count;
        cr_expect_eq(count_parse(cases[i].text, &count) ? count : -1, cases[i].count, "%s", cases[i].text);
    }
}

Test(spelling, durations) {
    const struct {
        const char *text;
        int64_t seconds;
    } cases[] = {{"01:02:03", 3723}, {"2-00:00:01", 172801}, {"100:00:00", 360000}, {"00:15.957", 15},
                 {"3600", 3600},     {"1-02", -1},           {"01:60:00", -1},      {"1:00:00 AM", -1},
                 {"0.04", -1},       {"INVALID", -1}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        int64_t seconds;
        cr_expect_eq(duration_parse(cases[i].text, &seconds) ? seconds : -1, cases[i].seconds, "%s",
                     cases[i].text);
    }
}

Test(dates, every_spelling_of_one_time) {
    const char *const local[] = {"2025-03-23T14:00:05",      "2025-03-23 14:00:05.25",
                                 "2025/03/23-14:00:05",      "23.03.2025 14:00:05",
                                 "23/03/2025 14:00:05",      "3/23/25 2:00:05 PM",
                                 "Sun Mar 23 14:00:05 2025", "23-Mar-25 14:00:05",
                                 "March 23, 2025 14:00:05",  "45739.58339120"};
    const char *const exact[] = {"1742738405",
                                 "1742738405.0",
                                 "2025-03-23T14:00:05Z",
                                 "2025-03-23T15:00:05+0100",
                                 "2025-03-23 10:30:05 -03:30",
                                 "Sun Mar 23 14:00:05 UTC 2025"};
    for (size_t i = 0; i < G_N_ELEMENTS(local) + G_N_ELEMENTS(exact); i++) {
        bool is_exact = i >= G_N_ELEMENTS(local);
        const char *text = is_exact ? exact[i - G_N_ELEMENTS(local)] : local[i];
        Stamp stamp;
        cr_assert_eq(stamp_parse(text, ORDER_UNKNOWN, &stamp), STAMP_OK, "%s", text);
        cr_expect(stamp.seconds == 1742738405 && stamp.is_exact == is_exact && stamp.has_seconds, "%s", text);
    }
}

Test(dates, what_is_no_certain_date) {
    const char *const bad[] = {"2025-02-30T00:00:00",
                               "2025-03-03T24:00:00",
                               "Ystday 10:00",
                               "3 Mar 10:00",
                               "10:00:00",
                               "25-03-04",
                               "1.74E+09",
                               ""};
    Stamp stamp;
    for (size_t i = 0; i < G_N_ELEMENTS(bad); i++)
        cr_expect_eq(stamp_parse(bad[i], ORDER_UNKNOWN, &stamp), STAMP_BAD, "%s", bad[i]);
    cr_expect_eq(stamp_parse("03/04/2025", ORDER_UNKNOWN, &stamp), STAMP_AMBIGUOUS);
    cr_expect_eq(date_order_of("13/04/2025"), ORDER_DAY_FIRST);
    cr_expect_eq(date_order_of("04/13/2025"), ORDER_MONTH_FIRST);
}

Test(tres, a_list_fills_the_run) {
    g_autoptr(GString) buffer = g_string_new(NULL);
    Run run = run_blank();
    cr_assert(tres_read("gres/ve=8,cpu=4,mem=4000,gres/gpu:H100=2,gres/gpu=2,gres/gpumem=2G,gres/"
                        "gpuutil=90,node=1,billing=7,energy=18446744073709551614",
                        &run, buffer, NULL));
    cr_expect(run.cpus == 4 && run.mem_kib == 4000 * 1024 && run.nodes == 1 && run.billing == 7 &&
              run.gpus == 2);
    cr_expect(run.energy_j == RUN_ABSENT && run.flags == 0);
    cr_expect_str_eq(run.tres, "gres/gpu:h100=2,gres/gpumem=2048,gres/gpuutil=90,gres/ve=8");
}

Test(tres, rounding_absence_and_faults) {
    g_autoptr(GString) buffer = g_string_new(NULL);
    Run run = run_blank();
    cr_assert(tres_read("", &run, buffer, NULL));
    cr_expect(!run.tres && run.gpus == RUN_ABSENT);
    cr_assert(tres_read("mem=3.91G", &run, buffer, NULL));
    cr_expect(run.mem_kib == 4099932 && run.flags == RUN_MEMORY_ROUNDED && run.gpus == 0 && !*run.tres);
    const char *const bad[] = {"cpu=4+", "billing=4,cp+", "cpu=-4", "mem=9999999P", "a=1,A=2", "=1"};
    for (size_t i = 0; i < G_N_ELEMENTS(bad); i++)
        cr_expect_not(tres_read(bad[i], &run, buffer, NULL), "%s", bad[i]);
}
