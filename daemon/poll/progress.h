/* How much of a cluster's history has been read, by when runs ended: all from `from` through `through`, but
 * for the gaps. It is the cursor in the cluster's row, and moves only after the runs have been committed. */
#pragma once

#include "daemon/poll/source.h"

typedef struct {
    int64_t from, through;     /* 0 before the first start */
    GArray *gaps;              /* of Span, oldest first: the backfill, and what outages have left */
    int64_t oldest_end;        /* of the runs read so far */
    int64_t swept, swept_deep; /* when the last sweep, and the last that reached far back, began */
} Progress;

Progress progress_read(const json_t *cursor);
json_t *progress_json(const Progress *progress);
void progress_clear(Progress *progress);

/* Follows the settings, which may have changed: makes a gap of what is charged but was never read. */
void progress_fit(Progress *progress, Span charged, int64_t now);

/* Moves `through` forward over a stretch that has not been read. */
void progress_skip_to(Progress *progress, int64_t through);

/* The gap that begins at `from` now ends at `to`, which closes it where that is earlier. */
void progress_narrow(Progress *progress, int64_t from, int64_t to);

bool progress_is_backfilling(const Progress *progress);

/* Every run that ended in this span has been read. Both ends are 0 until the backfill has finished. */
Span progress_complete(const Progress *progress);
