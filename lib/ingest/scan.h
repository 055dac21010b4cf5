/* Visiting stored runs in bounded memory: what corrections, rehearsals and the audit share. */
#pragma once

#include "lib/base/watch.h"
#include "lib/ingest/revise.h"
#include "lib/ledger/runs/scan.h"

/* `runs` (of StoredRun) were read from `page`. */
typedef bool PageVisitor(Ingest *ingest, const GArray *runs, const DbRows *page, void *context,
                         GError **error);

typedef struct {
    RunFilter filter;
    int64_t altered_by; /* an entry whose runs are wanted, in place of the filter's */
    Effect *effect; /* gathers what the visitor's ingest_replace does to the totals; NULL if it only reads */
    Watch *watch;   /* or NULL */
    PageVisitor *visit;
    void *context;
} Scan;

/* For a scan with an `effect`. Keeps other writers off the stored runs of its clusters until the transaction
 * ends, while new runs are charged. */
bool ingest_scan_lock(Db *db, const Scan *scan, GError **error);

/* Before any of their accounts or totals is touched. From here on new runs wait too. */
bool ingest_scan_lock_totals(Db *db, const Scan *scan, GError **error);

/* Inside the caller's transaction, cluster by cluster. */
bool ingest_scan(Db *db, const Scan *scan, GError **error);

/* Prices a stored run afresh, unless it was dismissed. False, with the run left as it was, where the tariff
 * would read the name of a user who has been erased. */
bool ingest_price_again(Ingest *ingest, StoredRun *stored, Pricer *pricer);

/* What a run's pool is left to pay of one charge. */
Amount stored_run_net(const StoredRun *stored, int charge);
