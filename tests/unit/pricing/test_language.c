#include "tests/unit/pricing/sample.h"

#define RESOURCES "resource a \"units\" resource b \"units\"\n"
#define expect_lines(lines, run, expected) expect_price(pricer_of_text(RESOURCES lines), run, expected)

static Run rich_run(void) {
    Run run = sample_run(HOUR * 3 / 2);
    run.gpus = 4;
    run.tres = "gres/gpu:a100=1,gres/gpu:v100=2,gres/ve=8,gres/vex=1";
    run.energy_j = 1800000;
    run.group = "Équipe";
    return run;
}

Test(language, numbers) {
    const char *cases[][2] = {
        {"1 + cpus * 3 - 8 / cpus / 2", "a=12"},
        {"(1 + cpus) * -(-2)", "a=10"},
        {"10 - cpus - 3", "a=3"},
        {"seconds + hours + limit_hours + nodes", "a=5404"},
        {"mem_gib + energy_kwh + .25", "a=8.75"},
        {"max(1,2) + min(cpus, 9, 3)", "a=5"},
        {"ceil(hours) * 100 + floor(hours) * 10 + round(hours)", "a=212"},
        {"10 + ceil(-hours) + floor(-hours) + round(hours - 0.01)", "a=8"},
        {"if(cpus > 4, billing, 7)", "a=7"},
        {"tres(\"GRES/ve\") + tres(\"gres/none\") + tres(\"gres/gpu\") + tres(\"gres/gpu:v100\")", "a=14"},
        {"tres(\"mem\") + tres(\"cpu\")", "a=8196"},
        {"gpu_sum({\"A100\": 100, \"v100\": 10, \"*\": 1 / 2})", "a=120.5"},
        {"{\"x\" | \"MAIN\": 3, \"*\": 4}[partition] * {\"équipe\": 2}[group]", "a=6"},
        {"{\"x\": 3, \"*\": 4}[partition]", "a=4"},
        {"cpus - 4", ""},
        {"gpu_sum({\"a100\" | \"v100\": 1})", "held: unknown_gpu"},
        {"{\"x\": 3}[partition]", "held: unknown_key"},
        {"billing", "held: missing_value"},
        {"1 / (cpus - 4)", "held: division_by_zero"},
        {"3 - cpus", "held: negative_charge"},
        {"cpus * 1000000000000", "held: overflow"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text = g_strconcat(RESOURCES "charge a = ", cases[i][0], NULL);
        cr_expect_str_eq(priced(pricer_of_text(text), rich_run()), cases[i][1], "%s", cases[i][0]);
    }
}

Test(language, lines_for_one_account_keep_their_place_among_the_others) {
    const char *text = RESOURCES "charge a = 1 when account == \"Équipe\" and cpus > 4\n"
                                 "charge a = 2 when cpus == 3\n"
                                 "charge a = 3 when account in (\"équipe\", \"optics\")\n"
                                 "charge a = 4 when account != \"x\"\n"
                                 "charge a = 5\n"
                                 "free when not (account != \"staff\" or cpus > 4)\n";
    const struct {
        const char *account;
        int cpus;
        const char *price;
    } cases[] = {{"ÉQUIPE", 8, "a=1"}, {"équipe", 3, "a=2"}, {"équipe", 1, "a=3"}, {"Optics", 8, "a=3"},
                 {"other", 8, "a=4"},  {"x", 8, "a=5"},      {"staff", 1, ""},     {"staff", 8, "a=4"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Run run = sample_run(HOUR);
        run.account = cases[i].account;
        run.cpus = cases[i].cpus;
        cr_expect_str_eq(priced(pricer_of_text(text), run), cases[i].price, "case %zu", i);
    }
}

static void expect_formulas(Run run, const char *const cases[][2], size_t count) {
    for (size_t i = 0; i < count; i++) {
        g_autofree char *text = g_strconcat(RESOURCES "charge a = ", cases[i][0], NULL);
        cr_expect_str_eq(priced(pricer_of_text(text), run), cases[i][1], "%s", cases[i][0]);
    }
}

Test(language, pbs_resources_as_numbers_and_as_text) {
    Run run = sample_run(HOUR);
    run.flags = RUN_PBS;
    run.pbs_resources =
        "Matlab=2 factor=1.25 jobfs=2gb soft=01:00:00 wd=True job_priority=premium note=\"a b\" "
        "bad=? select=2:fpga=1:model=rome+1:fpga=3:model=milan:tier=1";
    const char *const cases[][2] = {
        {"tres(\"matlab\") * tres(\"factor\") + tres(\"other\")", "a=2.5"},
        {"tres(\"jobfs\") + tres(\"soft\") + tres(\"wd\")", "a=5649"},
        {"tres(\"gres/fpga\")", "a=5"},
        {"tres(\"license/matlab\")", "a=2"},
        {"{\"premium\": 3}[pbs_resource(\"JOB_PRIORITY\")] * {\"a b\": 2}[pbs_resource(\"note\")]", "a=6"},
        {"{\"rome+milan\": 3}[pbs_resource(\"model\")] * {\"\": 2}[pbs_resource(\"other\")]", "a=6"},
        {"tres(\"job_priority\")", "held: missing_value"},
        {"if(pbs_resource(\"bad\") == \"\", 1, 2)", "held: missing_value"},
    };
    expect_formulas(run, cases, G_N_ELEMENTS(cases));
}

Test(language, a_bad_value_holds_a_run_only_where_it_is_read) {
    Run run = sample_run(HOUR);
    run.tres = "gres/gpu:a100=?,gres/ve=8,license/x=?";
    run.gpus = RUN_ABSENT;
    run.energy_j = INT64_C(1) << 48;
    const char *const cases[][2] = {
        {"cpus + tres(\"gres/ve\") + tres(\"gres/other\")", "a=12"},
        {"gpus", "held: missing_value"},
        {"gpu_sum({\"*\": 1})", "held: missing_value"},
        {"tres(\"license/x\")", "held: missing_value"},
        {"energy_kwh", "held: missing_value"},
        {"tres(\"energy\")", "held: missing_value"},
    };
    expect_formulas(run, cases, G_N_ELEMENTS(cases));
    expect_price(pricer_of_default(), run, "held: missing_value");
    run.tres = "*=?,gres/ve=8";
    expect_lines("charge a = tres(\"gres/ve\")", run, "a=8");
    expect_lines("charge a = tres(\"gres/other\")", run, "held: missing_value");
}

Test(language, a_reservation_with_no_name_is_known_only_to_exist) {
    Run run = sample_run(HOUR);
    run.reservation = NULL;
    run.flags = RUN_RESERVATION_UNNAMED;
    expect_lines("free when reservation != \"\" charge a = 1", run, "");
    expect_lines("let r = reservation charge a = if(\"\" == r, 1, 2)", run, "a=2");
    expect_lines("free when reservation == \"course\" charge a = 1", run, "held: missing_value");
}

Test(language, conditions) {
    const struct {
        const char *text;
        bool holds;
    } cases[] = {
        {"cpus >= 4 and cpus <= 4 and cpus != 5", true},
        {"cpus > 4 or cpus < 4", false},
        {"hours / 15 + 0.2 == 0.3", true},
        {"cpus == 4 or nodes == 2 and gpus == 0", true},
        {"not cpus == 4 or nodes == 2", false},
        {"cpus == 4 or billing > 0", true},
        {"cpus == 5 and billing > 0", false},
        {"cpus in (1,2,4)", true},
        {"cpus not in (1, gpus)", false},
        {"partition in (\"x\", \"Main\")", true},
        {"partition in (user, account)", false},
        {"partition matches \"M?[h-j]*\"", true},
        {"partition matches \"ai\"", false},
        {"partition not matches \"x*\"", true},
        {"group == \"éQUIPE\" and group matches \"éq*\"", true},
        {"group matches \"?quipe\" and group matches \"[èé]q*\"", true},
        {"group matches \"[èê]*\" or group matches \"??quipe\"", false},
        {"strip_suffix(account, \"x\", \"ICS\", \"s\") == \"phys\"", true},
        {"strip_suffix(user, \"longer\") == \"ada\"", true},
        {"start_date == \"2025-03-03\" and end_date < \"2025-03-04\"", true},
        {"end_date >= \"2025-04-01\"", false},
        {"state == \"completed\"", true},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text = g_strconcat(RESOURCES "charge a = if(", cases[i].text, ", 1, 2)", NULL);
        cr_expect_str_eq(priced(pricer_of_text(text), rich_run()), cases[i].holds ? "a=1" : "a=2", "%s",
                         cases[i].text);
    }
}

Test(language, each_resource_takes_its_first_matching_line) {
    expect_lines("charge a = 1 when cpus > 9 charge a = 2 when cpus > 1 charge a = 3 charge b = 4",
                 rich_run(), "a=2 b=4");
    expect_lines("charge a = 1 when cpus > 9", rich_run(), "held: no_rule");
    expect_lines("charge a = 1 charge b = billing", rich_run(), "held: missing_value");
    expect_lines("charge a = 1 refuse \"no\" when count > 0", rich_run(), "a=1");
}

Test(language, a_matching_free_line_wins_wherever_it_stands) {
    expect_lines("charge a = billing free when qos == \"x\" free when cpus == 4", rich_run(), "");
    expect_lines("charge a = 1 free when qos == \"x\"", rich_run(), "held: missing_value");
    expect_lines("charge a = 1 free when cpus == 5", rich_run(), "a=1");
}

Test(language, a_let_is_worked_out_only_where_used_and_only_once) {
    expect_lines("let unused = billing let cost = 2 charge a = cost", rich_run(), "a=2");
    g_autoptr(GString) text = g_string_new(RESOURCES "let x0 = cpus\n");
    for (int i = 1; i <= 200; i++)
        g_string_append_printf(text, "let x%d = (x%d + x%d) / 2\n", i, i - 1, i - 1);
    expect_price(pricer_of_text(g_string_append(text, "charge a = x200")->str), rich_run(), "a=4");
}

Test(language, numbers_that_grow_without_bound_hold_the_run) {
    g_autoptr(GString) text = g_string_new(RESOURCES "let x0 = 1 / cpus\n");
    for (int i = 1; i <= 100; i++)
        g_string_append_printf(text, "let x%d = x%d * x%d\n", i, i - 1, i - 1);
    expect_price(pricer_of_text(g_string_append(text, "charge a = x100")->str), rich_run(), "held: overflow");
}

Test(language, a_charge_is_rounded_once_and_half_up) {
    g_autoptr(Pricer) pricer =
        pricer_of_text(RESOURCES "charge a = cpus / 36000000 charge b = hours / 3 * 3");
    Run run = sample_run(1);
    Price price;
    const int64_t expected[][2] = {{5, 1}, {14, 1}, {15, 2}, {25, 3}};
    for (size_t i = 0; i < G_N_ELEMENTS(expected); i++) {
        run.cpus = expected[i][0];
        pricer_price(pricer, &run, run.end, &price);
        cr_expect_eq(price.charges[0].amount, expected[i][1]);
        cr_expect_eq(price.charges[1].amount, 1000);
    }
}

Test(language, gpus_count_0_without_a_list_only_by_default_or_for_pbs) {
    Run run = sample_run(HOUR);
    run.tres = NULL;
    run.gpus = RUN_ABSENT;
    expect_price(pricer_of_default(), run, "cpu=4");
    expect_lines("charge a = cpus + gpus", run, "held: missing_value");
    expect_lines("charge a = gpu_sum({\"*\": 1})", run, "held: missing_value");
    expect_lines("charge a = tres(\"gres/ve\")", run, "held: missing_value");
    run.flags = RUN_PBS;
    expect_lines("charge a = cpus + gpus + gpu_sum({\"x\": 1}) + tres(\"gres/ve\")", run, "a=4");
}

Test(language, an_unlimited_job_has_no_limit_hours) {
    Run run = sample_run(HOUR);
    run.limit_s = RUN_UNLIMITED;
    expect_lines("charge a = limit_hours", run, "held: missing_value");
}

Test(language, somebody_must_be_billed) {
    Run run = sample_run(HOUR);
    expect_lines("bill to strip_suffix(account, \"physics\") charge a = 1", run, "held: no_account");
    expect_lines("bill to group charge a = 1", run, "held: missing_value");
    run.account = NULL;
    expect_lines("charge a = 1", run, "held: no_account");
    expect_lines("bill to strip_suffix(account, \"_cpu\") charge a = 1", run, "held: no_account");
    expect_lines("bill to user charge a = 1", run, "a=1");
}

Test(language, dates_are_those_of_the_ledgers_zone) {
    g_autoptr(Tariff) tariff =
        tariff_parse("test", RESOURCES "charge a = 1 when end_date == \"2025-03-04\"", NULL);
    g_autoptr(GTimeZone) zone = zone_new("Pacific/Auckland", NULL);
    expect_price(pricer_new(tariff, zone), sample_run(HOUR), "a=1");
}

Test(language, a_tariff_reads_the_same_however_it_was_saved) {
    const char *texts[] = {
        "\xef\xbb\xbfresource cpu \"h\"\r\n# note\r\ncharge cpu = max(cpus, 1) * hours\r\n",
        "resource cpu \"h\"\r# note\rcharge cpu = cpus * hours",
        "RESOURCE CPU \"h\" Charge Cpu = MAX(CPUS, 1) * Hours WHEN Gpus == 0 AND NOT nodes IN (2)",
        "\n\nresource\u00a0cpu\t\"h\"\n\ncharge\ncpu\n=\ncpus*hours # no line break",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        expect_price(pricer_of_text(texts[i]), sample_run(HOUR), "cpu=4");
}

static void expect_explanation(const char *text, Run run, const char *expected) {
    g_autoptr(Pricer) pricer = pricer_of_text(text);
    g_autoptr(json_t) explanation = pricer_explain(pricer, &run);
    g_autofree char *dumped = json_dumps(explanation, JSON_COMPACT);
    cr_expect_str_eq(g_strdelimit(dumped, "\"", '\''), expected);
}

Test(explain, gives_the_line_its_values_and_the_arithmetic) {
    expect_explanation(
        RESOURCES
        "let cores = mem_gib / (3 + 0.2)\ncharge a = max(cores, if(gpus > 0, billing, 1 - cpus))\r\n* hours",
        sample_run(1200),
        "{'billed_seconds':1200,'account':'physics','hold':null,'hold_reason':null,'free':null,'charges':[{"
        "'resource':'a','unit':'units','amount':'0.833333','line':3,"
        "'rule':'charge a = max(cores, if(gpus > 0, billing, 1 - cpus))\\n* hours',"
        "'values':{'cores':'2.5','mem_gib':'8','gpus':'0','cpus':'4','hours':'1/3'},"
        "'steps':{'cores':'8 / (3 + 0.2) = 2.5'},'arithmetic':'max(2.5, 1 - 4) * (1/3) = 0.833333'}]}");
}

Test(explain, says_why_a_run_is_free_or_held) {
    expect_explanation(RESOURCES "free when cpus == 4", sample_run(1),
                       "{'billed_seconds':1,'account':'physics','hold':null,'hold_reason':null,"
                       "'free':{'line':2,'text':'free when cpus == 4'},'charges':[]}");
    expect_explanation(RESOURCES "charge a = 1 charge b = billing", sample_run(1),
                       "{'billed_seconds':1,'account':'physics','hold':'missing_value','hold_reason':"
                       "'the tariff reads billing, which the job does not give','free':null,'charges':[]}");
    cr_expect(strstr(hold_remedy("unknown_gpu"), "GPU type"));
}
