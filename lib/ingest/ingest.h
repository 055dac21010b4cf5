/* The only writer of job charges. Polls, sweeps and uploads feed it new runs; retries and repricing feed it
 * stored ones (see revise.h); a dry run is a preview or a reconciliation. Whatever it is fed, however often
 * and on however many connections, each run is charged once. */
#pragma once

#include "lib/ledger/runs/runs.h"
#include "lib/pricing/pricing.h"

#include <stdatomic.h>

typedef enum {
    INGEST_CHARGED,
    INGEST_HELD,
    INGEST_DUPLICATE, /* known already */
    INGEST_CHANGED,   /* known already, but now with another price or pool: listed, and not charged */
    INGEST_EXPIRED,   /* rejected, because keep_runs_days may have deleted it after it was charged */
    INGEST_OUTCOMES,
} IngestOutcome;

/* `run` is the record as priced, except for a duplicate, where it is the stored run. `stored` is NULL for a
 * new one. Called after the batch has committed; both last only for the call. */
typedef void IngestObserver(IngestOutcome outcome, const StoredRun *run, const StoredRun *stored,
                            void *context);

typedef struct {
    bool is_dry_run;
    IngestObserver *observer;
    void *context;
    const atomic_bool *stop; /* long work fails as "stopped" once this is set */
} IngestOptions;

typedef struct {
    int64_t of[INGEST_OUTCOMES];
} IngestCounts;

typedef struct Ingest Ingest;

/* For one cluster on one connection, which it borrows. `options` may be NULL. */
Ingest *ingest_new(Db *db, int32_t cluster, const IngestOptions *options, GError **error);

/* Runs that were added but not flushed are dropped. */
void ingest_free(Ingest *ingest);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Ingest, ingest_free)

/* Copies the run into the batch, and flushes a batch that is full. It skips a run that has not finished
 * or never started. Whether the record names the right cluster is for the caller to check. */
bool ingest_add(Ingest *ingest, const Run *run, GError **error);

/* Commits the batch as one transaction, under the tariff that is then in force. After a failure the batch is
 * dropped, and the caller sends its runs again. So move a cursor only after this has succeeded. */
bool ingest_flush(Ingest *ingest, GError **error);

/* Of all batches so far. */
IngestCounts ingest_counts(const Ingest *ingest);

/* Charges the held runs that the tariff in force can now price, and reprices what the default tariff priced.
 * Adds the number of runs that it altered to `*altered`. */
bool ingest_retry_held(Ingest *ingest, int64_t *altered, GError **error);

/* A running or waiting job. `count` is the number of tasks in a waiting array, and else 1. */
typedef struct {
    Run run;
    int64_t count;
} OpenJob;

/* A hash of all that the record says, except the elapsed time of a job that has not ended. */
uint64_t job_digest(const OpenJob *job);

/* Makes these the cluster's open jobs, and writes only what differs from last time. One that has been stored
 * as finished is left out. Look up those that have left the set first: see open_runs_list. */
bool ingest_set_open(Ingest *ingest, const OpenJob *jobs, size_t count, GError **error);

/* Stores a tariff's text and puts it in force for the runs that come from now on. */
bool ingest_set_tariff(Db *db, int32_t cluster, const Tariff *tariff, GError **error);

/* A stored tariff, by the id in a StoredRun or a Cluster. */
Tariff *ingest_load_tariff(Db *db, int32_t id, GError **error);

/* As pricer_explain, from the very facts that priced it. Where an erased name was one, it says only that. */
json_t *stored_run_explain(const StoredRun *stored, const Names *names, Pricer *pricer);
