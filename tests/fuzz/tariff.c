/* Loads any bytes as a tariff; one that loads must price, explain and quote a job. */
#include "lib/pricing/quote.h"
#include "tests/fuzz/target.h"

static void exercise(Tariff *tariff) {
    g_autoptr(GTimeZone) zone = g_time_zone_new_utc();
    g_autoptr(Pricer) pricer = pricer_new(tariff, zone);
    const Run run = {.submit = 1700000000,
                     .start = 1700000000,
                     .end = 1700003601,
                     .elapsed_s = 3601,
                     .limit_s = 7200,
                     .nodes = 1,
                     .cpus = 4,
                     .mem_kib = 1000,
                     .billing = RUN_ABSENT,
                     .gpus = 2,
                     .tres = "gres/gpu:h100=2,gres/ve=8",
                     .pbs_resources = "gpu=2 jobfs=1gb bad=? select=2:model=a+1:model=b",
                     .account = "équipe_gpu",
                     .user = "ada",
                     .partition = "small",
                     .state = "COMPLETED"};
    g_autoptr(json_t) explanation = pricer_explain(pricer, &run);
    g_assert(explanation);
    const OpenJobs open = {"work,small", true, 4, 1000, RUN_ABSENT, 3};
    g_autoptr(Quote) quote = pricer_quote(pricer, &run, run.end, (QuoteFacts){3, &open, 1});
    for (int i = 0; i < quote->charge_count; i++)
        g_assert(quote->charges[i].each > 0);
    tariff_check_tres(tariff, (const char *[]){"cpu", "gres/ve", NULL}, NULL);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    g_autofree char *text = text_of(bytes, size);
    g_autoptr(GError) error = NULL;
    g_autoptr(Tariff) tariff = tariff_parse("fuzz", text, &error);
    g_assert(!tariff != !error);
    if (tariff)
        exercise(tariff);
    else
        g_assert(g_utf8_validate(error->message, -1, NULL));
    return 0;
}
