/* Reads the runs that ended in a long time range, newest first, one window at a time. Two threads fetch ahead
 * while the caller works on what has arrived. Backfills, sweeps and reconciling all use it. */
#pragma once

#include "daemon/poll/windows.h"
#include "daemon/source/source.h"
#include "daemon/thread.h"

typedef struct RangeReader RangeReader;

/* `wakeup` is signalled when range_reader_next has something new. It and `source` must outlive the reader. An
 * empty window is returned only after a canary has verified it. With `may_search`, the reader also looks for
 * a canary outside the range. */
RangeReader *range_reader_new(JobSource *source, TimeRange range, bool may_search, Wakeup *wakeup);

/* Kills the queries that are running. */
void range_reader_free(RangeReader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RangeReader, range_reader_free)

/* Never waits: `*window` is NULL if none is ready. Windows may come out of order. A failure is final. */
bool range_reader_next(RangeReader *reader, Answer **window, GError **error);

/* Every run that ended after this instant has been returned. */
int64_t range_reader_position(RangeReader *reader);
bool range_reader_is_done(RangeReader *reader);

/* All windows are empty, and there is no canary to verify that. Valid once the first window is returned. */
bool range_reader_is_unverified(RangeReader *reader);

/* Queries further and further from `range` until it finds a canary. It adds none only if the source has no
 * run outside the range. Blocks. */
bool canaries_search(GArray *canaries, JobSource *source, TimeRange range, Bounds bounds, GError **error);
