/* Runs' charges summed by pool, for a summary of many runs. */
#pragma once

#include "lib/ledger/runs/runs.h"

typedef struct Tally Tally;

Tally *tally_new(void);
void tally_free(Tally *tally);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tally, tally_free)

/* Adds the run's charges, times `sign`, under this account. */
void tally_add(Tally *tally, const char *account, const StoredRun *run, int sign);

/* [{"account", "resource", "amount"}], by account and resource, without those that come to 0. */
json_t *tally_json(const Tally *tally);
