/* Feeds many runs through several connections at once, since one PostgreSQL process can use only one core.
 * Each lane has its own Ingest, and writes one batch on a thread while the caller fills the next. */
#pragma once

#include "lib/ingest/ingest.h"

typedef struct Lanes Lanes;

/* `dbs` has 1 or INGEST_LANES connections. The observer is called from one thread at a time. */
Lanes *lanes_new(Db *const *dbs, int count, int32_t cluster, IngestOptions options, GError **error);

/* Waits for the batches that are being written, and drops the rest. */
void lanes_free(Lanes *lanes);

/* As ingest_add and ingest_flush, except that a failure may be that of an earlier batch. */
bool lanes_add(Lanes *lanes, const Run *run, GError **error);
bool lanes_flush(Lanes *lanes, GError **error);

/* Waits for the batches that are being written. */
IngestCounts lanes_counts(Lanes *lanes);
