/* What the runs of some files cost in all, each counted once as the ledger would. */
#pragma once

#include "lib/pricing/pricing.h"

typedef struct PriceSummary PriceSummary;

PriceSummary *price_summary_new(Tariff *tariff, GTimeZone *zone);
void price_summary_free(PriceSummary *summary);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PriceSummary, price_summary_free)

/* Takes any run: one that is not finished or never started counts for nothing. */
void price_summary_add(PriceSummary *summary, const Run *run);

/* {"runs", "duplicates", "held", "holds": [{"hold", "hold_reason", "runs", "job", "remedy"}],
 *  "totals": [{"account", "resource", "amount"}]}, with the totals in order. */
json_t *price_summary_json(const PriceSummary *summary);
