/* Runs to price, and prices as text that a test can compare. */
#pragma once

#include "lib/pricing/pricing.h"

#include <criterion/criterion.h>

#define HOUR INT64_C(3600)
#define GIB (INT64_C(1024) * 1024)
#define NOON INT64_C(1740996000 + 2 * 3600) /* 2025-03-03T12:00:00Z */

/* A job of the account physics that ran from NOON on one node, with 4 CPUs, 8 GiB and no GPU. */
Run sample_run(int64_t seconds);

/* In UTC. */
Pricer *pricer_of_text(const char *text);
Pricer *pricer_of_site(const char *name);
Pricer *pricer_of_default(void);

/* "cpu=4 gpu=1", "" or "held: CODE". It frees the pricer, and its answer lasts for ever. */
const char *priced(Pricer *pricer, Run run);

#define expect_price(pricer, run, expected) cr_expect_str_eq(priced(pricer, run), expected)
