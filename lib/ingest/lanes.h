/* Feeds many runs through two connections at once, since one PostgreSQL process can use only one core. The
 * lanes take batches in turn, and write each on a thread while the caller fills the next. A lane cannot see
 * the other's batch, so one that may match it waits for its commit. */
#pragma once

#include "lib/ingest/ingest.h"

enum {
    INGEST_LANES = 2
};

typedef struct Lanes Lanes;

/* `dbs` has 1 or INGEST_LANES connections, which hold no locks. Only one is used for a dry run, or while
 * another import has the cluster's lanes. The observer is called from one thread at a time. */
Lanes *lanes_new(Db *const *dbs, int count, int32_t cluster, IngestOptions options, GError **error);

/* Waits for the batches that are being written, and drops the rest. */
void lanes_free(Lanes *lanes);

/* As ingest_add and ingest_flush, except that a failure may be that of an earlier batch. */
bool lanes_add(Lanes *lanes, const Run *run, GError **error);
bool lanes_flush(Lanes *lanes, GError **error);

/* Waits for the batches that are being written. */
IngestCounts lanes_counts(Lanes *lanes);
