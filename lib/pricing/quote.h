/* What a job would cost before it is submitted, and what the tariff's `refuse` and `warn` lines say of it.
 *
 * The caller finds whom the job bills with pricer_account(), fills in that account's pools, and fetches the
 * user's open jobs if tariff_reads_open_jobs(). */
#pragma once

#include "lib/pricing/pricing.h"
#include "lib/tariff/facts.h"

typedef struct {
    bool refuses; /* else it only warns */
    int line;     /* of the tariff; 0 where the job cannot be priced */
    char *message;
} QuoteReason;

typedef struct {
    const char *resource, *unit; /* these last as long as the tariff */
    int resource_index;
    Amount each, total; /* for one job, and for all of them */
} QuoteCharge;

typedef struct {
    char *account;    /* as in Price */
    const char *hold; /* as in Price. A job that cannot be priced has no charges, and a reason refuses it */
    int charge_count; /* charges of 0 are left out */
    QuoteCharge charges[CHARGES_MAX];
    const char
        *left_out[CHARGES_MAX + 1]; /* resources whose whole charge is known only afterwards, then NULL */
    bool allowed;                   /* no reason refuses */
    /* Of QuoteReason, in the tariff's order. A line that cannot be evaluated gives a warning. */
    GArray *reasons;
} Quote;

/* `request` is what one job asks for: it is priced from `now` for its `limit_s`. With no GPUs, TRES or
 * reservation it has none. The `costs` of `facts` are calculated here. */
Quote *pricer_quote(Pricer *pricer, const Run *request, int64_t now, QuoteFacts facts);
void quote_free(Quote *quote);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Quote, quote_free)

/* For the caller's own reasons, such as an exhausted pool. */
void quote_add_reason(Quote *quote, bool refuses, int line, const char *format, ...) G_GNUC_PRINTF(4, 5);
