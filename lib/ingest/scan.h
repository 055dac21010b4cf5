/* Visiting stored runs in bounded memory: what corrections, rehearsals and the audit share. */
#pragma once

#include "lib/base/watch.h"
#include "lib/ingest/write.h"
#include "lib/ledger/runs/scan.h"

/* `runs` (of StoredRun) were read from `page`. */
typedef bool PageVisitor(Ingest *ingest, const GArray *runs, const DbRows *page, void *context,
                         GError **error);

typedef struct {
    RunFilter filter;
    int64_t altered_by; /* an entry whose runs are wanted, in place of the filter's */
    RunWriter *writer;  /* from ingest_scan_lock, for a visitor that stages runs; else NULL */
    Watch *watch;       /* or NULL */
    PageVisitor *visit;
    void *context;
} RunScan;

/* Locks the stored runs of the scan's clusters until the transaction ends, and gives a writer for them. */
RunWriter *ingest_scan_lock(Db *db, const RunScan *scan, AccountWatch watch, GError **error);

/* Inside the caller's transaction, cluster by cluster. With a writer, it writes the runs and their totals. */
bool ingest_scan(Db *db, const RunScan *scan, GError **error);

/* What a run's pool is left to pay of one charge. */
Amount stored_run_net(const StoredRun *stored, int charge);
