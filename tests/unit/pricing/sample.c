#include "tests/unit/pricing/sample.h"

Run sample_run(int64_t seconds) {
    Run run = run_blank();
    run.job_id = 7;
    run.submit = NOON - HOUR;
    run.start = NOON;
    run.end = NOON + seconds;
    run.elapsed_s = run.limit_s = seconds;
    run.nodes = 1;
    run.cpus = 4;
    run.mem_kib = 8 * GIB;
    run.gpus = 0;
    run.tres = "";
    run.account = "physics";
    run.user = "ada";
    run.partition = "main";
    run.state = "COMPLETED";
    return run;
}

static Pricer *pricer_taking(Tariff *tariff, GError **error) {
    cr_assert(tariff, "%s", *error ? (*error)->message : "");
    g_autoptr(GTimeZone) zone = g_time_zone_new_utc();
    Pricer *pricer = pricer_new(tariff, zone);
    tariff_unref(tariff);
    return pricer;
}

Pricer *pricer_of_text(const char *text) {
    GError *error = NULL;
    return pricer_taking(tariff_parse("test", text, &error), &error);
}

Pricer *pricer_of_site(const char *name) {
    GError *error = NULL;
    g_autofree char *path = g_strdup_printf(SOURCE_ROOT "/contrib/sites/%s.tariff", name);
    return pricer_taking(tariff_load(path, &error), &error);
}

Pricer *pricer_of_default(void) {
    GError *error = NULL;
    return pricer_taking(tariff_default(), &error);
}

const char *priced(Pricer *pricer, Run run) {
    Price price;
    pricer_price(pricer, &run, NOON + 1000 * HOUR, &price);
    g_autoptr(GString) text = g_string_new(NULL);
    if (price.hold)
        g_string_printf(text, "held: %s", price.hold);
    for (int i = 0; i < price.charge_count; i++)
        g_string_append_printf(text, "%s%s=%s", i ? " " : "", price.charges[i].resource,
                               amount_text(price.charges[i].amount).s);
    pricer_free(pricer);
    return g_intern_string(text->str);
}
