#include "lib/pricing/quote.h"
#include "tests/unit/pricing/sample.h"

typedef struct {
    const char *partition;
    int count, cpus, mem_gib, minutes;
    int open_count; /* the user has so many like `open` */
    OpenJobs open;
    int nodes, gpus, gpu_grant;
    bool lacks_account;
} Ask;

/* A line for each reason. It frees the pricer. */
static const char *reasons(Pricer *pricer, Ask ask) {
    Run job = sample_run(ask.minutes ? ask.minutes * 60 : HOUR);
    job.partition = ask.partition;
    job.nodes = MAX(ask.nodes, 1);
    job.cpus = MAX(ask.cpus, 1);
    job.mem_kib = ask.mem_gib * GIB;
    job.gpus = ask.gpus;
    ask.open.count = ask.open_count;
    QuoteFacts facts = {MAX(ask.count, 1), &ask.open, 1, .lacks_account = ask.lacks_account};
    facts.pools[1] = (PoolFigures){ask.gpu_grant * AMOUNT_ONE, 2 * AMOUNT_ONE, -AMOUNT_ONE / 2};
    g_autoptr(Quote) quote = pricer_quote(pricer, &job, NOON, facts);
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < quote->reasons->len; i++) {
        const QuoteReason *reason = &g_array_index(quote->reasons, QuoteReason, i);
        g_string_append_printf(text, "%s%s: %s", i ? "\n" : "", reason->refuses ? "refuse" : "warn",
                               reason->message);
    }
    cr_expect_eq(quote->allowed, !strstr(text->str, "refuse: "));
    pricer_free(pricer);
    return g_intern_string(text->str);
}

/* There is no reason, or just one, which matches the pattern. */
static void expect_reason(const char *site, Ask ask, const char *pattern) {
    const char *given = reasons(pricer_of_site(site), ask);
    cr_expect(g_pattern_match_simple(pattern, given) && !strchr(given, '\n'), "%s: \"%s\" is not \"%s\"",
              site, given, pattern);
}

Test(quote, no_account_is_not_an_empty_pool) {
    expect_reason("wcss", (Ask){"gpu", .gpus = 1, .lacks_account = true},
                  "warn: *no GPU grant* was not checked: the job names no account");
    expect_reason("wcss", (Ask){"cpu", .lacks_account = true}, "");
}

Test(quote, prices_each_job_at_its_time_limit) {
    g_autoptr(Pricer) pricer = pricer_of_site("rorqual");
    Run job = run_blank();
    job.account = "def-ada_cpu";
    job.cpus = 2;
    job.mem_kib = 10 * GIB;
    job.limit_s = 2 * HOUR;
    g_autoptr(Quote) quote = pricer_quote(pricer, &job, NOON, (QuoteFacts){30});
    cr_assert(quote->allowed && quote->charge_count == 1 && quote->reasons->len == 0);
    cr_expect_str_eq(quote->account, "def-ada");
    cr_expect_str_eq(quote->charges[0].resource, "rorqual_cpu");
    cr_expect(quote->charges[0].each == 5 * AMOUNT_ONE && quote->charges[0].total == 150 * AMOUNT_ONE);

    job.limit_s = RUN_UNLIMITED;
    g_autoptr(Quote) endless = pricer_quote(pricer, &job, NOON, (QuoteFacts){1});
    cr_expect(!endless->allowed && endless->charge_count == 0);
}

Test(quote, its_words_read_the_pools_and_the_open_jobs) {
    Pricer *pricer = pricer_of_text(
        "resource a \"h\" resource b \"h\" charge b = cpus * hours\n"
        "warn \"pools\" when granted(\"b\") == 9 and remaining(\"b\") == 2 and available(\"B\") == -0.5\n"
        "warn \"cost\" when cost(\"b\") == 10 and cost(\"a\") == 0 and count == 5\n"
        "warn \"jobs\" when open_jobs() == 3 and open_jobs(\"gpu*\") == 3 and open_jobs(\"g\") == 0\n"
        "warn \"sums\" when running_jobs() == 0 and open_cpus() == 0 and open_mem_gib(\"cpu\") == 1.5 and "
        "open_gpus() == 6\n"
        "refuse \"qos\" when qos == \"x\"");
    Ask ask = {"main", 5, 2, .open_count = 3, {"cpu,gpu2", false, RUN_ABSENT, GIB / 2, 2}, .gpu_grant = 9};
    cr_expect_str_eq(reasons(pricer, ask),
                     "warn: pools\nwarn: cost\nwarn: jobs\nwarn: sums\nwarn: \"qos\" was not "
                     "checked: the tariff reads qos, which the job does not give");
}

Test(quote, a_job_that_would_be_held_is_refused) {
    expect_reason("turpan", (Ask){"nowhere"}, "refuse: the job cannot be priced: *partition nowhere");
}

Test(limits, the_alliance) {
    const char *sites[] = {"rorqual", "rorqual-gpu-hours", "beluga"};
    for (size_t i = 0; i < G_N_ELEMENTS(sites); i++) {
        expect_reason(sites[i], (Ask){"p", .minutes = 168 * 60, .open_count = 999}, "");
        expect_reason(sites[i], (Ask){"p", .count = 2, .open_count = 999}, "refuse: *1000 jobs*");
        expect_reason(sites[i], (Ask){"p", .minutes = 59}, "warn: *an hour");
        expect_reason(sites[i], (Ask){"p", .minutes = 168 * 60 + 1}, i < 2 ? "refuse: *168 hours*" : "");
    }
}

Test(limits, wcss_has_no_gpu_jobs_without_a_gpu_grant) {
    expect_reason("wcss", (Ask){"p", .gpus = 1}, "refuse: *no GPU grant*");
    expect_reason("wcss", (Ask){"p", .gpus = 1, .gpu_grant = 200}, "");
    expect_reason("wcss", (Ask){"p"}, "");
}

Test(limits, ufv) {
    const struct {
        Ask ask;
        const char *pattern;
    } cases[] = {
        {{"roteamento", 1, 96, 96, 2160 * 60, 303, {"other"}}, ""},
        {{"roteamento", .open_count = 304, {"other"}}, "refuse: *304 jobs*"},
        {{"roteamento", .nodes = 2}, "refuse: *one node"},
        {{"work"}, "refuse: *submit to roteamento"},
        {{"workt"}, "refuse: *submit to qtime"},
        {{"batch"}, "refuse: no such queue*"},
        {{"roteamento", .open_count = 95, {"roteamento"}}, ""},
        {{"", .open_count = 96, {"roteamento"}}, "refuse: *96 jobs in roteamento"},
        {{"qtime", 48, .minutes = 72 * 60}, ""},
        {{"qtime", 49}, "refuse: *48 jobs in qtime"},
        {{"roteamento", .minutes = 2160 * 60 + 1}, "refuse: *2160 hours"},
        {{"qtime", .minutes = 72 * 60 + 1}, "refuse: *72 hours*"},
        {{"roteamento", .cpus = 97}, "refuse: *96 CPUs*"},
        {{"qtime", .mem_gib = 97}, "refuse: *96 GB*"},
        {{"roteamento", .open_count = 47, {"work"}}, ""},
        {{"roteamento", .open_count = 48, {"work"}}, "warn: *48 jobs in work"},
        {{"qtime", .open_count = 96, {"workt"}}, "warn: *96 jobs in workt"},
        {{"qtime", 1, 7, .open_count = 9, {"work", true, 10}}, ""},
        {{"qtime", 1, 7, .open_count = 9, {"workt", true, 10}}, "warn: *96 CPUs*"},
        {{"roteamento", 2, 1, 49}, "warn: *96 GB*"},
        {{"high_mem", 2, 32, 256}, ""},
        {{"high_mem", 1, 1, 24}, "refuse: *25 GB"},
        {{"high_mem", 1, 1, 25, 2160 * 60 + 1}, "refuse: *2160 hours"},
        {{"high_mem", 1, 5, 25, 60, 6, {"high_mem", false, 10}}, "refuse: *64 CPUs*"},
        {{"high_mem", 1, 1, 25, 60, 5, {"high_mem", false, 1, 100 * GIB}}, "refuse: *512 GB*"},
        {{"high_mem", 1, 1, 25, 60, 2, {"high_mem", true}}, "warn: *2 running*"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        expect_reason("ufv", cases[i].ask, cases[i].pattern);
}

#define WITH_ENERGY "resource cpu \"h\" resource kwh \"kWh\"\ncharge cpu = cpus * hours\n"

Test(quote, energy_is_left_out_and_the_quote_says_so) {
    const char *const tariffs[] = {
        WITH_ENERGY "charge kwh = energy_kwh",
        WITH_ENERGY "charge kwh = tres(\"energy\") / 3600000",
        WITH_ENERGY "charge kwh = 1 when energy_kwh > 5",
        "resource kwh \"kWh\" charge kwh = energy_kwh",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(tariffs); i++)
        cr_expect(g_pattern_match_simple("warn: the job will also pay kwh for its energy.*",
                                         reasons(pricer_of_text(tariffs[i]), (Ask){"cpu"})),
                  "%s", tariffs[i]);
}

Test(quote, a_running_job_reserves_its_other_charges) {
    g_autoptr(Pricer) pricer = pricer_of_text(WITH_ENERGY "charge kwh = energy_kwh");
    Run job = sample_run(HOUR);
    Price price;
    pricer_project(pricer, &job, NOON, 2 * HOUR, &price);
    cr_expect(!price.hold && price.charge_count == 1 && price.charges[0].amount == 8 * AMOUNT_ONE);
}

Test(quote, a_run_with_no_reading_pays_its_other_lines) {
    const char *const cases[][2] = {
        {WITH_ENERGY "charge kwh = energy_kwh", "cpu=4"},
        {WITH_ENERGY "charge kwh = cpus / energy_kwh", "cpu=4"},
        {WITH_ENERGY "charge kwh = nodes + energy_kwh", "cpu=4 kwh=1"},
        {WITH_ENERGY "let e = energy_kwh charge kwh = e free when e < 1", "cpu=4"},
        {"resource cpu \"h\" resource kwh \"kWh\" let e = energy_kwh\n"
         "charge kwh = e charge cpu = 1 when e < 1 charge cpu = 2",
         "cpu=2"},
        {WITH_ENERGY "charge kwh = energy_kwh * {\"other\": 1}[partition]", "held: unknown_key"},
        {"resource kwh \"kWh\" charge kwh = energy_kwh", "held: missing_value"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        expect_price(pricer_of_text(cases[i][0]), sample_run(HOUR), cases[i][1]);
    Run wrapped = sample_run(HOUR);
    wrapped.flags |= RUN_ENERGY_INVALID;
    expect_price(pricer_of_text(cases[0][0]), wrapped, "held: missing_value");
}
