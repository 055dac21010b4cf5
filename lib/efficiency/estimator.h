/* Avoidable cost: what a stored run would have saved with a smaller request, under the tariff that priced it.
 */
#pragma once

#include "lib/efficiency/need.h"
#include "lib/ledger/runs/runs.h"

enum {
    ADVICE_SAVING_PERCENT_MIN = 5
};

/* A smaller saving is not worth changing a job script for. */
static inline bool is_worth_advice(Amount saved, Amount cost) {
    return saved > 0 && saved * 100 >= cost * ADVICE_SAVING_PERCENT_MIN;
}

/* Caches tariffs and partitions. It borrows `db` and `zone`. */
typedef struct Estimator Estimator;

Estimator *estimator_new(Db *db, GTimeZone *zone);
void estimator_free(Estimator *estimator);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Estimator, estimator_free)

typedef struct {
    Run shrunk;                /* lasts until the estimator's next call */
    Amount saved[CHARGES_MAX]; /* of each of the run's charges, after refunds; never negative */
} Saving;

/* For a request of only `need` of these `parts`. The run may have been read with no cluster. */
bool estimate_saving(Estimator *estimator, const StoredRun *stored, const JobSize *need, PartSet parts,
                     Saving *saving, GError **error);

/* The `efficiency` of a run in the API. */
json_t *run_efficiency_json(Estimator *estimator, const StoredRun *stored, GError **error);

/* {"nodes", "cpus", "mem_gib", "gpus"} of a run. */
json_t *run_size_json(const Run *run);
