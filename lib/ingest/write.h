/* The two ways to write runs: one for new runs, and one for stored runs. They have separate locks, so new
 * runs are charged while a correction is under way. All writers lock in the same order: the names, the
 * cluster's advisory lock, the cluster's row, the accounts. */
#pragma once

#include "lib/ingest/revise.h"

/* Reads and stages runs. It is called again after a deadlock. */
typedef bool IngestWork(Ingest *ingest, void *context, GError **error);

/* Optional: lets a caller read balances before they change. */
typedef struct {
    /* Given each account (an int32_t) once, before any of its usage changes. */
    bool (*before)(const GArray *accounts, void *context, GError **error);
    void *context;
} AccountWatch;

/* Each takes the cluster's lock, calls `work`, and writes the staged runs and their totals. That is one
 * transaction: the caller's, if it is in one. */
bool ingest_write_new(Ingest *ingest, IngestWork *work, void *context, GError **error);
bool ingest_write_stored(Ingest *ingest, AccountWatch watch, IngestWork *work, void *context, GError **error);

/* Queued. The lock of ingest_write_stored. */
void lock_stored_runs(Db *db, int32_t cluster);

/* The steps of both, for a transaction of many pages or clusters. A RunWriter collects the changes to the
 * totals and writes them as late as it can, because new runs wait from then until the commit. */
typedef struct RunWriter RunWriter;

/* `clusters` has the ids (int32_t, rising) of all that it will write to. */
RunWriter *run_writer_new(Db *db, const GArray *clusters, AccountWatch watch);
void run_writer_free(RunWriter *writer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RunWriter, run_writer_free)

bool run_writer_write_staged(RunWriter *writer, Ingest *ingest, GError **error);

/* Adds the activity of a stored run that the totals lack it for, and leaves its row alone. The caller then
 * moves the ledger's activity_from. */
bool run_writer_count_activity(RunWriter *writer, Ingest *ingest, const StoredRun *stored, GError **error);

/* Call it last. */
bool run_writer_write_totals(RunWriter *writer, GError **error);

/* The account of all the written runs, or 0 where they have none or several. */
int32_t run_writer_only_account(const RunWriter *writer);
