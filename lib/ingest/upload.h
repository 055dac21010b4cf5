/* A whole job file into the ledger. */
#pragma once

#include "lib/ingest/ingest.h"
#include "lib/records/reader.h"

enum {
    UPLOAD_REJECTIONS_LISTED = 100
};

/* Commits batch by batch, so a failure leaves the file's first runs charged, and sending it again is safe.
 * Gives {"charged", "duplicates", "held", "changed", "rejected", "unfinished"}, the first "rejections" as
 * [{"line", "cause"}], and what was charged as "totals" (see tally.h). `options` has no observer. */
json_t *ingest_file(Db *db, const Cluster *cluster, Reader *reader, IngestOptions options, GError **error);
