/* What the runs of some files cost in all, each counted once as the ledger would. */
#pragma once

#include "lib/pricing/pricing.h"

typedef struct Tally Tally;

Tally *tally_new(Tariff *tariff, GTimeZone *zone);
void tally_free(Tally *tally);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tally, tally_free)

/* Takes any run: one that is not finished or never started counts for nothing. */
void tally_add(Tally *tally, const Run *run);

/* {"runs", "duplicates", "held", "holds": [{"hold", "hold_reason", "runs", "job", "remedy"}],
 *  "totals": [{"account", "resource", "amount"}]}, with the totals in order. */
json_t *tally_report(const Tally *tally);
