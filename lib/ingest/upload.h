/* A whole job file into the ledger. */
#pragma once

#include "lib/ingest/ingest.h"
#include "lib/records/reader.h"

enum {
    UPLOAD_REJECTIONS_LISTED = 100
};

typedef struct Upload Upload;

/* Borrows `db` and `reader`. `options` has no observer. */
Upload *upload_new(Db *db, int32_t cluster, Reader *reader, IngestOptions options, GError **error);
void upload_free(Upload *upload);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Upload, upload_free)

/* Takes in the next part of the file. It commits batch by batch, so a failure leaves the file's first runs
 * charged, and sending the file again is safe. */
bool upload_step(Upload *upload, bool *is_done, GError **error);

/* {"charged", "duplicates", "held", "changed", "rejected", "unfinished"}, the first "rejections" as
 * [{"line", "cause"}], and what was charged as "totals" (see pool_sums.h). */
json_t *upload_summary(Upload *upload);
