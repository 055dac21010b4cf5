#include "tests/unit/pricing/sample.h"

/* `tres` names the job's `gpus`, if they have a type. */
static Run job(double hours, int cpus, double mem_gib, int gpus, const char *tres) {
    Run run = sample_run((int64_t)(hours * HOUR));
    run.cpus = cpus;
    run.mem_kib = (int64_t)(mem_gib * GIB);
    run.gpus = gpus;
    run.tres = tres;
    return run;
}

static Run in(const char *partition, int nodes, Run run) {
    run.partition = run.qos = partition;
    run.nodes = nodes;
    return run;
}

#define expect_site(name, run, expected) expect_price(pricer_of_site(name), run, expected)

Test(sites, turpan_charges_whole_nodes_except_where_they_are_shared) {
    expect_site("turpan", in("small", 1, job(24, 1, 1, 2, "")), "turpan_cpu=1920");
    expect_site("turpan", in("big", 3, job(1, 3, 1, 0, "")), "turpan_cpu=240");
    expect_site("turpan", in("full", 13, job(1, 1040, 1, 0, "")), "turpan_cpu=1040");
    expect_site("turpan", in("shared", 1, job(2, 5, 1, 1, "")), "turpan_cpu=10");
    expect_site("turpan", in("share", 1, job(2, 5, 1, 0, "")), "turpan_cpu=10");
    expect_site("turpan", in("visu", 1, job(2, 5, 1, 0, "")), "turpan_cpu=10");
    expect_site("turpan", in("new", 1, job(2, 5, 1, 0, "")), "held: no_rule");
}

Test(sites, the_other_mesonet_machines_each_charge_a_pool_of_their_own) {
    expect_site("boreale", job(1, 32, 200, 0, "gres/ve=8"), "boreale_ve=8");
    expect_site("juliet", job(1, 112, 500, 8, "gres/gpu:a100=8"), "juliet_gpu=8");
    expect_site("zen", job(1, 128, 500, 0, ""), "zen_cpu=128");
}

Test(sites, wcss_charges_the_real_duration_even_of_a_failure) {
    Run run = job(100, 48, 10, 0, "");
    run.limit_s = 168 * HOUR;
    run.state = "FAILED";
    expect_site("wcss", run, "cpu=4800");
    expect_site("wcss", job(2, 8, 10, 2, ""), "cpu=16 gpu=4");
}

Test(sites, rorqual_charges_whatever_a_job_takes_most_of) {
    expect_site("rorqual", job(1, 2, 10, 0, ""), "rorqual_cpu=2.5");
    expect_site("rorqual", job(1, 192, 750, 0, ""), "rorqual_cpu=192");
    expect_site("rorqual", job(1, 32, 124, 1, "gres/gpu:h100=1"), "rorqual_rgu=24.4");
    expect_site("rorqual", job(1, 1, 249, 1, "gres/gpu:h100=1"), "rorqual_rgu=24.4");
    expect_site("rorqual", job(1, 1, 1, 1, "gres/gpu:b200=1"), "held: unknown_gpu");
    expect_site("rorqual", job(1, 1, 1, 1, ""), "held: unknown_gpu");
    expect_site("rorqual-gpu-hours", job(1, 2, 10, 0, ""), "rorqual_cpu=2.5");
}

Test(sites, rorqual_knows_each_gpu_by_all_its_names) {
    const struct {
        const char *names[4], *rgu, *gpu_hours;
    } gpus[] = {
        {{"h100", "h100_80gb", "h100-80gb", "nvidia_h100_80gb_hbm3"}, "rorqual_rgu=12.2", "rorqual_gpu=8"},
        {{"h100_1g.10gb", "h100_1.10", "h100_10gb", "nvidia_h100_80gb_hbm3_1g.10gb"},
         "rorqual_rgu=1.74",
         "rorqual_gpu=1"},
        {{"h100_2g.20gb", "h100_2.20", "h100_20gb", "nvidia_h100_80gb_hbm3_2g.20gb"},
         "rorqual_rgu=3.48",
         "rorqual_gpu=2"},
        {{"h100_3g.40gb", "h100_3.40", "h100_40gb", "nvidia_h100_80gb_hbm3_3g.40gb"},
         "rorqual_rgu=6.1",
         "rorqual_gpu=3"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(gpus) * 4; i++) {
        g_autofree char *tres = g_strdup_printf("gres/gpu:%s=1", gpus[i / 4].names[i % 4]);
        expect_site("rorqual", job(1, 1, 1, 1, tres), gpus[i / 4].rgu);
        expect_site("rorqual-gpu-hours", job(8, 64, 400, 1, tres), gpus[i / 4].gpu_hours);
    }
}

Test(sites, beluga_and_ufv) {
    expect_site("beluga", job(1, 40, 46.5, 1, "gres/gpu:v100=1"), "beluga_rgu=8.8");
    expect_site("beluga", job(1, 1, 1, 2, ""), "beluga_rgu=4.4");
    expect_site("beluga", job(1, 2, 10, 0, ""), "beluga_cpu=2.5");
    expect_site("ufv", in("work", 1, job(3, 8, 1, 0, "")), "cpu=24");
}

Test(sites, the_alliance_bills_both_halves_of_a_project_as_one) {
    const char *sites[] = {"rorqual", "rorqual-gpu-hours", "beluga"};
    for (size_t i = 0; i < G_N_ELEMENTS(sites) * 2; i++) {
        g_autoptr(Pricer) pricer = pricer_of_site(sites[i / 2]);
        Run run = sample_run(HOUR);
        run.account = i % 2 ? "def-ada_cpu" : "def-ada_GPU";
        cr_expect_str_eq(pricer_account(pricer, &run), "def-ada");
    }
}

#define expect_centre(lines, run, expected)                                                                  \
    expect_price(pricer_of_text("resource su \"units\" " lines), run, expected)

Test(centres, nersc) {
#define NERSC                                                                                                \
    "let factor = {\"regular\": 1, \"premium\": 2}"                                                          \
    "charge su = gpus / 4 * hours when qos == \"shared\""                                                    \
    "charge su = nodes * max(hours, 2) * 0.5 when qos == \"preempt\""                                        \
    "charge su = nodes * hours * factor[qos]"
    expect_centre(NERSC, in("preempt", 3, job(4, 1, 1, 0, "")), "su=6");
    expect_centre(NERSC, in("preempt", 3, job(1, 1, 1, 0, "")), "su=3");
    expect_centre(NERSC, in("shared", 1, job(10, 1, 1, 2, "")), "su=5");
    expect_centre(NERSC, in("premium", 3, job(4, 1, 1, 0, "")), "su=24");
}

Test(centres, lumi_tacc_gadi_and_slurms_own_billing) {
    expect_centre("charge su = 0.5 * max(ceil(cpus / 8), ceil(mem_gib / 64), gpus) * hours",
                  job(24, 1, 128, 1, ""), "su=24");
    expect_centre("charge su = nodes * max(hours, 0.25) * {\"spr\": 2}[partition]",
                  in("spr", 4, sample_run(300)), "su=2");
    expect_centre("let rate = {\"normal\": 2, \"express\": 6} charge su = rate[partition] * max(cpus, "
                  "mem_gib / 4) * hours",
                  in("normal", 1, job(5, 8, 128, 0, "")), "su=320");
    Run run = sample_run(3);
    run.billing = 40;
    expect_centre("charge su = billing * hours", run, "su=0.033333");
}
