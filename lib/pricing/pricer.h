/* The inside of a pricer, which the files of lib/pricing share. */
#pragma once

#include "lib/pricing/pricing.h"
#include "lib/tariff/evaluator.h"

struct Pricer {
    Tariff *tariff;
    GTimeZone *zone;
    Evaluator *evaluator;
    mpz_t rounded;
    Run projected;
    GString *partition; /* of `projected` */

    /* How the last run was priced. */
    const Rule *free_rule;
    const Rule *applied[CHARGES_MAX]; /* by resource */
    int64_t amounts[CHARGES_MAX];
    bool lacks_reading[CHARGES_MAX]; /* the amount leaves out the energy */
};

/* What is wrong with a finished run's times, or NULL. */
const char *run_times_fault(const Run *run, int64_t now);

/* False if the condition cannot be evaluated. */
bool rule_test(Evaluator *evaluator, const Rule *rule, bool *applies);
