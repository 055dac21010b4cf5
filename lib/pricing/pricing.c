#include "lib/pricing/pricer.h"

#include <string.h>

Pricer *pricer_new(Tariff *tariff, GTimeZone *zone) {
    Pricer *pricer = g_new(Pricer, 1);
    *pricer = (Pricer){.tariff = tariff_ref(tariff),
                       .zone = g_time_zone_ref(zone),
                       .evaluator = evaluator_new(tariff),
                       .partition = g_string_new(NULL)};
    mpz_init(pricer->rounded);
    return pricer;
}

void pricer_free(Pricer *pricer) {
    if (!pricer)
        return;
    mpz_clear(pricer->rounded);
    g_string_free(pricer->partition, TRUE);
    evaluator_free(pricer->evaluator);
    g_time_zone_unref(pricer->zone);
    tariff_unref(pricer->tariff);
    g_free(pricer);
}

bool rule_test(Evaluator *evaluator, const Rule *rule, bool *applies) {
    const Value *value = rule->condition ? evaluate(evaluator, rule->condition) : &(Value){.truth = true};
    *applies = value && value->truth;
    return value != NULL;
}

static void begin_run(Pricer *pricer, const Run *run, int64_t seconds) {
    evaluator_begin(pricer->evaluator, &(Facts){run, run_billed_from(run), seconds, pricer->zone,
                                                .is_projected = run == &pricer->projected});
    pricer->free_rule = NULL;
    memset(pricer->applied, 0, sizeof pricer->applied);
    memset(pricer->lacks_reading, 0, sizeof pricer->lacks_reading);
}

static const char *find_account(Pricer *pricer) {
    Evaluator *evaluator = pricer->evaluator;
    const char *account = evaluator->facts.run->account;
    if (pricer->tariff->bill_to) {
        const Value *value = evaluate(evaluator, pricer->tariff->bill_to);
        if (!value && account && *account)
            return NULL;
        account = value ? value->text : NULL;
    }
    if (account && *account)
        return account;
    if (evaluator->facts.run->flags & RUN_RESERVATION_DAY)
        evaluator_hold(evaluator, "shared_reservation", "the reservation has no single account to bill");
    else
        evaluator_hold(evaluator, "no_account", "the job names no account to bill");
    return NULL;
}

/* False if no `free` line matches and one cannot be evaluated, so that the run may still be free. */
static bool find_free_rule(Pricer *pricer) {
    bool is_certain = true;
    RuleCursor rules = rules_for_account(pricer->tariff, pricer->evaluator->facts.run->account);
    for (const Rule *rule; (rule = rules_next(&rules));) {
        bool applies = false;
        if (rule->kind == RULE_FREE && !rule_test(pricer->evaluator, rule, &applies))
            is_certain &= pricer->evaluator->lacks_reading;
        if (applies) {
            pricer->free_rule = rule;
            return true;
        }
    }
    return is_certain;
}

static bool apply_charge(Pricer *pricer, const Rule *rule) {
    const Value *value = evaluate(pricer->evaluator, rule->value);
    if (!value)
        return false;
    if (mpq_sgn(value->number) < 0)
        return evaluator_hold(pricer->evaluator, "negative_charge",
                              "line %d of the tariff gives a negative charge", rule->line);
    number_round(pricer->rounded, value->number, AMOUNT_ONE);
    if (!mpz_fits_slong_p(pricer->rounded))
        return evaluator_hold(pricer->evaluator, "overflow",
                              "line %d of the tariff gives a charge too large to store", rule->line);
    pricer->applied[rule->resource] = rule;
    pricer->amounts[rule->resource] = mpz_get_si(pricer->rounded);
    return true;
}

/* For each resource, the first line that matches. A line whose condition needs a missing reading is skipped.
 */
static bool choose_charge_rules(Pricer *pricer, const Rule **chosen) {
    Evaluator *evaluator = pricer->evaluator;
    RuleCursor rules = rules_for_account(pricer->tariff, pricer->evaluator->facts.run->account);
    for (const Rule *rule; (rule = rules_next(&rules));) {
        if (rule->kind != RULE_CHARGE || chosen[rule->resource])
            continue;
        bool applies;
        if (rule_test(evaluator, rule, &applies) && (!applies || apply_charge(pricer, rule))) {
            chosen[rule->resource] = applies ? rule : NULL;
            continue;
        }
        if (!evaluator->lacks_reading)
            return false;
        pricer->lacks_reading[rule->resource] = true;
        chosen[rule->resource] = applies ? rule : NULL;
    }
    return true;
}

/* A missing reading counts as 0. This comes last, because the evaluator caches values that conditions must
 * not see. A line that gives no amount with 0 is left out. */
static bool charge_without_reading(Pricer *pricer, const Rule *rule) {
    Evaluator *evaluator = pricer->evaluator;
    evaluator->facts.counts_no_reading_as_zero = true;
    return apply_charge(pricer, rule) || g_str_equal(evaluator->hold, "division_by_zero") ||
           g_str_equal(evaluator->hold, "negative_charge");
}

static bool apply_charges(Pricer *pricer) {
    Evaluator *evaluator = pricer->evaluator;
    const Rule *chosen[CHARGES_MAX] = {0};
    if (!choose_charge_rules(pricer, chosen))
        return false;
    bool is_priced = false, lacks_reading = false;
    for (int i = 0; i < pricer->tariff->resource_count; i++) {
        bool is_complete = pricer->applied[i];
        if (chosen[i] && !is_complete && !charge_without_reading(pricer, chosen[i]))
            return false;
        is_priced |= is_complete || (pricer->applied[i] && pricer->amounts[i]);
        lacks_reading |= pricer->lacks_reading[i];
    }
    if (is_priced || (lacks_reading && evaluator->facts.is_projected))
        return true;
    /* A run whose whole price is its energy must not become free. */
    if (lacks_reading)
        return evaluator_hold(evaluator, "missing_value",
                              "the tariff reads energy_kwh, which the job does not give");
    const char *partition = evaluator->facts.run->partition;
    return evaluator_hold(evaluator, "no_rule", "no line of the tariff matches the job%s%s",
                          partition ? ", in partition " : "", partition ? partition : "");
}

static void calculate_price(Pricer *pricer, const char *times_fault, Price *price) {
    Evaluator *evaluator = pricer->evaluator;
    *price = (Price){.account = find_account(pricer)};
    if (times_fault)
        evaluator_hold(evaluator, "impossible_times", "the job's times are impossible: %s", times_fault);
    if (!times_fault && price->account && (evaluator->facts.run->flags & RUN_PREPAID))
        return;
    if (times_fault || !price->account || !find_free_rule(pricer) ||
        !(pricer->free_rule || apply_charges(pricer))) {
        price->hold = evaluator->hold;
        price->hold_reason = evaluator->hold_reason->str;
        return;
    }
    for (int i = 0; i < pricer->tariff->resource_count; i++)
        if (pricer->applied[i] && pricer->amounts[i])
            price->charges[price->charge_count++] =
                (Charge){pricer->tariff->resources[i].name, pricer->amounts[i]};
}

void pricer_price(Pricer *pricer, const Run *run, int64_t now, Price *price) {
    begin_run(pricer, run, run_billed_seconds(run));
    calculate_price(pricer, run_times_fault(run, now), price);
}

const char *pricer_account(Pricer *pricer, const Run *run) {
    begin_run(pricer, run, RUN_ABSENT);
    return find_account(pricer);
}

void pricer_project(Pricer *pricer, const Run *run, int64_t from, int64_t seconds, Price *price) {
    Run *projected = &pricer->projected;
    *projected = *run;
    projected->submit = projected->start = from;
    projected->end = from + CLAMP(seconds, 0, DAY_MAX * SECONDS_PER_DAY);
    projected->state = "COMPLETED";
    projected->energy_j = RUN_ABSENT;
    projected->flags &= ~(unsigned)RUN_ENERGY_INVALID;
    const char *comma = run->partition ? strchr(run->partition, ',') : NULL;
    if (comma) {
        g_string_truncate(pricer->partition, 0);
        projected->partition =
            g_string_append_len(pricer->partition, run->partition, comma - run->partition)->str;
    }
    begin_run(pricer, projected, seconds);
    calculate_price(pricer, NULL, price);
}

static const struct {
    const char *hold, *remedy;
} remedies[] = {
    {"no_rule", "Add a charge or free line for these jobs to the tariff, and reload allotd."},
    {"unknown_gpu", "Add the GPU type, or a \"*\" entry, to the tariff's table, and reload allotd."},
    {"unknown_key", "Add the key, or a \"*\" entry, to the tariff's table, and reload allotd."},
    {"missing_value", "Import the jobs again with that value (for sacct use -P; for PBS include the S "
                      "records), or change the tariff so that it does not read the value."},
    {"no_account",
     "Import the jobs again with their account, or give the tariff a bill to line that names one."},
    {"shared_reservation",
     "Name the account that pays with allot move, or dismiss it. The jobs inside are free."},
    {"reservation_unread",
     "allotd prices the job once it has read the reservations. If that fails, allot status says why."},
    {"impossible_times", "Fix the record at its source, or check the file's time zone, and import it again."},
    {"overflow", "Check the record's figures and the tariff's line; fix the one that is wrong."},
    {"division_by_zero", "Avoid the division by zero with if() or when, and reload allotd."},
    {"negative_charge",
     "Keep the tariff's charge from going below zero, as with max(0, ...), and reload allotd."},
    {"clipped_times",
     "sacct -T shortens runs to its window. Export the jobs again without -T, and import them. "
     "If the export had no -T, accept the runs."},
    {"past_limit",
     "Slurm may have recorded a wrong end, as it does after a cold start of slurmctld. If the job "
     "really ran that long, accept it. If not, dismiss it."},
    {"includes_waits",
     "Slurm did not record when the later runs started. Accept it to charge the whole time, and "
     "refund a share for the waits. Or dismiss it."},
    {"twin",
     "Compare it with the stored run. If they are one job, dismiss it and check the file's time zone."},
};

const char *hold_remedy(const char *hold) {
    for (size_t i = 0; i < G_N_ELEMENTS(remedies); i++)
        if (g_strcmp0(remedies[i].hold, hold) == 0)
            return remedies[i].remedy;
    return "Fix the tariff or the record; allotd then charges the run.";
}
