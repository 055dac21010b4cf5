/* Visiting stored runs in bounded memory: what corrections, rehearsals and the audit share. A scan sees
 * the runs as they were when it began. */
#pragma once

#include "lib/base/watch.h"
#include "lib/ingest/write.h"

/* Each condition is 0, NULL or DAY_NONE where it is not given: start from RUN_FILTER_ALL. */
typedef struct {
    int32_t cluster;
    JobId job; /* see the SQL function is_of_job */
    int64_t key_time;
    int32_t account, user;
    const char *partition, *state;
    int64_t running_from, running_to; /* both or neither: it ran at some instant between them */
    Day from, to;                     /* of its last day */
    int32_t duplicate_of;             /* another cluster that has the same run, and has not refunded it */
    bool includes_dismissed;          /* also dismissed runs and likely twins */
} RunFilter;

#define RUN_FILTER_ALL ((RunFilter){.from = DAY_NONE, .to = DAY_NONE})

/* `runs` (of StoredRun) were read from `page`. */
typedef bool PageVisitor(Ingest *ingest, const GArray *runs, const DbRows *page, void *context,
                         GError **error);

typedef struct {
    RunFilter filter;
    int64_t altered_by; /* an entry whose runs are wanted, in place of the filter's: see scan_altered_by */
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
