/* All that a tariff's words can read. */
#pragma once

#include "lib/base/amount.h"
#include "lib/base/run.h"

/* Like jobs of the user's, waiting or running. A number that is not known is RUN_ABSENT, and counts 0. */
typedef struct {
    const char *partition; /* a waiting job may have several: "cpu,gpu" */
    bool is_running;
    int64_t cpus, mem_kib, gpus; /* of each */
    int64_t count;
} OpenJobs;

/* All 0 for a pool that does not exist. */
typedef struct {
    Amount granted, remaining, available;
} PoolFigures;

/* What only `refuse` and `warn` lines may read. */
typedef struct {
    int64_t count;             /* of jobs like this one; at least 1 */
    const OpenJobs *open_jobs; /* the user's, on this cluster */
    size_t open_job_count;

    /* By the index of the tariff's resource. */
    PoolFigures pools[CHARGES_MAX];
    const Amount *costs; /* of all `count` jobs; NULL where they cannot be priced */

    bool lacks_account; /* and so has no pools to read */
} QuoteFacts;

typedef struct {
    const Run *run;
    int64_t from, seconds;   /* the billable stretch */
    GTimeZone *zone;         /* of the dates */
    const QuoteFacts *quote; /* NULL outside quotes */
    bool is_projected;       /* the job has not ended */
    bool counts_no_reading_as_zero;
} Facts;
