/* Runs' charges summed by pool, for a summary of many runs. */
#pragma once

#include "lib/ledger/runs/runs.h"

typedef struct PoolSums PoolSums;

PoolSums *pool_sums_new(void);
void pool_sums_free(PoolSums *sums);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PoolSums, pool_sums_free)

/* Adds the run's charges, times `sign`, under this account. */
void pool_sums_add(PoolSums *sums, const char *account, const StoredRun *run, int sign);
void pool_sums_add_amount(PoolSums *sums, const char *account, const char *resource, Amount amount);

/* [{"account", "resource", "amount"}], by account and resource, without those that come to 0. An account of
 * "" is left out, so that gives sums by resource. */
json_t *pool_sums_json(const PoolSums *sums);
