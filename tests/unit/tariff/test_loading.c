#include "lib/tariff/tariff.h"

#include <criterion/criterion.h>
#include <glib/gstdio.h>

#define HEAD "resource cpu \"h\"\n"

/* The pattern is that of the message after the file's name, or "" for a tariff that loads. */
static void expect_load(const char *lines, const char *pattern) {
    g_autofree char *text = g_strconcat(HEAD, lines, NULL);
    g_autoptr(GError) error = NULL;
    g_autoptr(Tariff) tariff = tariff_parse("f", text, &error);
    const char *message = tariff ? "" : error->message + strlen("f:");
    cr_expect(g_pattern_match_simple(pattern, message), "%.200s\ngives \"%s\", not \"%s\"", lines, message,
              pattern);
}

#define EXPECT_ALL(...)                                                                                      \
    const char *cases[][2] = {__VA_ARGS__};                                                                  \
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)                                                         \
    expect_load(cases[i][0], cases[i][1])

Test(loading, an_unknown_name_comes_with_its_place_and_the_nearest_known) {
    EXPECT_ALL({"charge cpu = cpus * huors", "2:21: unknown name \"huors\"; did you mean \"hours\"?"},
               {"let rate = 2\r\n\r\n  charge cpu = rates", "4:16: *did you mean \"rate\"?"},
               {"charge cpus = 1", "2:8: unknown resource*did you mean \"cpu\"?"},
               {"chrage cpu = 1", "2:1: *did you mean \"charge\"?"},
               {"charge cpu = 1 wehn cpus > 1", "2:16: *did you mean \"when\"?"},
               {"charge cpu = 1 when qos == interactive", "2:28: *between double quotes"},
               {"let a = b let b = a", "2:9: *move its let above*"},
               {"let a = a + 1", "2:9: unknown name \"a\"*"},
               {"free when state == \"NODE_FAILED\"", "2:20: *did you mean \"NODE_FAIL\"?"},
               {"free warn \"x\" when granted(\"gpu\") > 0", "2:28: unknown resource \"gpu\"*"});
}

Test(loading, wrong_types) {
    EXPECT_ALL({"charge cpu = cpus * partition", "2:21: expected a number, but partition is text"},
               {"charge cpu = 1 when cpus", "2:21: expected a condition*"},
               {"charge cpu = 1 when qos == 1", "2:28: expected text*"},
               {"charge cpu = 1 when 1 < cpus < 3", "2:21: expected a number*is a condition"},
               {"charge cpu = if(cpus > 1, 1, \"x\")", "2:30: expected a number*"},
               {"charge cpu = ceil(1, 2)", "2:14: ceil takes 1 argument, not 2"},
               {"charge cpu = max(1)", "2:14: max takes at least 2*"},
               {"charge cpu = gpu_sum(1)", "2:22: expected a table*"},
               {"charge cpu = gpu_sum({\"a\": \"b\"})", "*needs a table of numbers"},
               {"charge cpu = tres(qos)", "2:19: *fixed name*"},
               {"let t = {\"a\": 1, \"b\": \"c\"}", "2:23: expected a number*"},
               {"let t = {\"a\": cpus}", "2:15: *constant*"}, {"bill to 1", "2:9: expected text*"});
}

Test(loading, malformed_lines) {
    EXPECT_ALL(
        {"", "1:1: *no charge line*"},
        {"charge cpu = (1\n", "2:16: expected \")\", but the tariff ends here"},
        {"charge cpu = 1 / (2 - 2)", "2:14: *divides by zero"}, {"charge cpu = -1", "2:14: *negative"},
        {"resource CPU \"h\"", "2:10: *twice"}, {"resource gpu", "2:13: expected the resource's unit*"},
        {"let cpus = 1", "2:5: *taken*"}, {"let a = 1 let a = 2", "2:15: *taken*"},
        {"let t = {\"a\" | \"A\": 1}", "2:16: *twice"}, {"bill to user bill to user", "2:14: *already*"},
        {"refuse when cpus > 1", "2:8: expected a message*"}, {"warn \"\x1b[2J\"", "2:6: *control character"},
        {"free when end_date > \"2027-02-30\"", "2:22: *is not a date*"},
        {"let d = start_date free when \"1/4/2027\" < d", "2:30: *is not a date*"},
        {"free when end_date in (\"2027-04-01\", \"2027-4-2\")", "2:38: *is not a date*"},
        {"free when end_date > 2027-04-01", "2:22: a date is text*"});
}

Test(loading, slips_of_typing_are_named) {
    EXPECT_ALL(
        {"free when qos == “low”", "2:18: *curly quote*"}, {"free when qos == \"low”", "2:18: *straight*"},
        {"free when qos == 'low'", "2:18: *double quotes*"},
        {"free when qos = \"low\"", "2:15: *compare with =="},
        {"charge cpu = cpus * 12,2", "2:23: *decimal comma*"}, {"let t = {\"a\": 12,2}", "*decimal comma*"},
        {"charge cpu = ceil(cpus * 1,5)", "*decimal comma*"},
        {"charge cpu = max(hours, 0,25)", "2:26: 0,25 may be one number or two*"},
        {"charge cpu = cpus × hours", "2:19: *multiply with *"},
        {"charge cpu = cpus x hours", "*multiply with *"}, {"charge cpu = mem_gib / 4GB", "2:24: *no unit*"},
        {"free when cpus > 1 && gpus > 1", "*write and"},
        {"free # B\xe9luga", "2:9: *save the tariff as UTF-8"}, {"free # é\n\"é\" @", "3:5: *U+0040*"});
}

Test(loading, a_price_cannot_read_what_only_quotes_know) {
    EXPECT_ALL({"charge cpu = count", "2:14: only refuse and warn lines may read count*"},
               {"let n = 1 + open_jobs()\nlet m = n\nfree when m > 1", "4:11: *open_jobs (line 2)"},
               {"bill to if(granted(\"cpu\") > 0, user, account)", "2:12: *granted*"},
               {"let n = open_jobs() free warn \"x\" when n > 1", ""});
}

static void expect_second_line(const char *first, const char *second, bool can_apply) {
    g_autofree char *text = g_strdup_printf("charge cpu = 1 when %s\ncharge cpu = 2 when %s", first, second);
    expect_load(text, can_apply ? "" : "3:1: this line can never apply: line 2 *");
}

Test(loading, lines_that_can_never_apply) {
    EXPECT_ALL({"charge cpu = 1\ncharge cpu = 2 when gpus > 0", "3:1: *never apply: line 2*"},
               {"charge cpu = 1\nfree", "2:1: *line 3 makes all its runs free"},
               {"free when qos == \"a\" charge cpu = 1 when qos == \"A\"", "*free"},
               {"charge cpu = 1 when gpus >= 0\ncharge cpu = 2", "3:1: *never apply*"},
               {"free when 1 > 2", "2:1: *never true"}, {"free when cpus < 0", "2:1: *never true"},
               {"free when qos == \"a\" and cpus > 1 and qos == \"b\"", "2:1: *never true"},
               {"free warn \"x\" when cpus > 4 and cpus < 2", "2:6: *never true"},
               {"free warn \"x\" when remaining(\"cpu\") < 0", ""});
    expect_second_line("cpus > gpus", "cpus > gpus", false);
    expect_second_line("gpus > 0", "gpus > 4 and qos == \"a\"", false);
    expect_second_line("qos in (\"a\", \"b\")", "qos == \"b\" or qos == \"a\"", false);
    expect_second_line("qos matches \"a*\"", "qos in (\"ab\", \"ac\")", false);
    expect_second_line("end_date >= \"2026-01-01\"", "end_date >= \"2027-01-01\"", false);
    expect_second_line("end_date >= \"2027-01-01\"", "end_date >= \"2026-01-01\"", true);
    expect_second_line("qos matches \"a*\"", "qos in (\"ab\", \"c\")", true);
    expect_second_line("gpus > 0 and qos == \"a\"", "gpus > 0", true);
}

static bool holds(int x, const char *sign, int bound) {
    if (*sign == '!')
        return x != bound;
    return strchr(sign, x < bound ? '<' : x == bound ? '=' : '>');
}

Test(loading, a_line_that_can_apply_is_never_refused) {
    const char *signs[] = {"<", "==", "<=", ">", "!=", ">="};
    for (int i = 0; i < 6 * 6 * 3; i++) {
        int first = i % 6, second = i / 6 % 6, bound = 2 + 2 * (i / 36);
        bool can_apply = false;
        for (int x = 1; x <= 7; x++)
            can_apply |= !holds(x, signs[first], 4) && holds(x, signs[second], bound);
        g_autofree char *above = g_strdup_printf("hours %s 4", signs[first]);
        g_autofree char *below = g_strdup_printf("hours %s %d", signs[second], bound);
        expect_second_line(above, below, can_apply);
    }
}

/* In `piece`, %1$d is the repeat's number and %2$d the one before. */
static void expect_repeated(const char *head, const char *piece, int times, const char *tail,
                            const char *pattern) {
    g_autoptr(GString) text = g_string_new(head);
    for (int i = 1; i <= times; i++)
        g_string_append_printf(text, piece, i, i - 1);
    expect_load(g_string_append(text, tail)->str, pattern);
}

Test(loading, limits) {
    expect_repeated("free", " ", TARIFF_BYTES_MAX, "", "1:1: *at most 1048576 bytes");
    expect_repeated("charge cpu = ", "(", 100000, "", "*nest at most 64*");
    expect_repeated("charge cpu = ", "-", 100000, "", "*nest at most 64*");
    expect_repeated("free when ", "not ", 100000, "", "*nest at most 64*");
    expect_repeated("charge cpu = 1", " + cpus", 900, "", "");
    expect_repeated("charge cpu = 1", " + cpus", 1001, "", "*1000 operations deep*");
    expect_repeated("let x0 = cpus", " let x%1$d = x%2$d", 1001, "", "*1000 operations deep*");
    expect_repeated("let x0 = 10", " let x%1$d = x%2$d * x%2$d", 50, "", "*over 512 bits");
    expect_repeated("charge cpu = ", "9", 31, "", "*at most 30 digits");
    expect_repeated("let ", "x", 64, "", "*at most 63 characters");
    expect_repeated("warn \"", "x", 256, "\"", "*at most 255 bytes");
    expect_repeated("", "resource r%d \"h\" ", 8, "", "*at most 8 resources");
    expect_repeated("", "charge cpu = 1 when user == \"%d\"\n", 5001, "", "*at most 5000 rules*");
    expect_repeated("free let t = {", "\"account%1$d\": %1$d, ", 20000, "}", "");
    expect_repeated("let x0 = cpus > 1", " let x%1$d = x%2$d and x%2$d", 200, " free when x200", "");
}

Test(loading, a_tres_must_be_tracked) {
    g_autoptr(Tariff) tariff = tariff_parse("f", HEAD "charge cpu = gpus + tres(\"gres/vee\")", NULL);
    g_autoptr(GError) gpu = NULL;
    g_autoptr(GError) engine = NULL;
    cr_assert_not(tariff_check_tres(tariff, (const char *[]){"cpu", "gres/gpumem", NULL}, &gpu));
    cr_expect(g_str_has_prefix(gpu->message, "f:2:14: slurmdbd does not track gres/gpu,"));
    cr_assert_not(tariff_check_tres(tariff, (const char *[]){"gres/gpu:a100", "gres/ve", NULL}, &engine));
    cr_expect(g_pattern_match_simple("f:2:21: *did you mean \"gres/ve\"?", engine->message));
    cr_expect(tariff_check_tres(tariff, (const char *[]){"gres/gpu", "gres/VEE", NULL}, NULL));
    g_autoptr(Tariff) by_default = tariff_default();
    cr_expect(tariff_check_tres(by_default, (const char *[]){"cpu", NULL}, NULL));
}

Test(loading, a_tariff_tells_what_its_quotes_need) {
    g_autoptr(Tariff) wcss = tariff_load(SOURCE_ROOT "/contrib/sites/wcss.tariff", NULL);
    g_autoptr(Tariff) ufv = tariff_load(SOURCE_ROOT "/contrib/sites/ufv.tariff", NULL);
    cr_expect(tariff_reads_pools(wcss) && !tariff_reads_open_jobs(wcss));
    cr_expect(!tariff_reads_pools(ufv) && tariff_reads_open_jobs(ufv));
}

static void expect_file(const char *path, const char *pattern) {
    g_autoptr(GError) error = NULL;
    cr_assert_null(tariff_load(path, &error));
    cr_expect(g_pattern_match_simple(pattern, error->message), "%s", error->message);
}

Test(loading, files_that_are_no_tariffs) {
    g_autofree char *path = NULL;
    g_close(g_file_open_tmp(NULL, &path, NULL), NULL);
    cr_assert(g_file_set_contents(path, "f\0r\0e\0e\0", 8, NULL));
    expect_file(path, "*:1:2: *UTF-16*");
    g_unlink(path);
    expect_file(path, "cannot read the tariff *No such file*");
    expect_file(SOURCE_ROOT, "cannot read the tariff *directory");
    expect_file("/dev/zero", "*at most 1048576 bytes");
}
