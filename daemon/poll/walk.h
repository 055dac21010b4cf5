/* Reads the runs that ended in a long stretch of time, newest first, in windows of about WALK_ROWS runs. Two
 * threads fetch ahead while the caller works on what has come. Backfills, sweeps and reconciling all use it.
 */
#pragma once

#include "daemon/source/source.h"
#include "daemon/thread.h"

enum {
    WALK_ROWS = 16000,
    /* libslurm holds a whole answer, at about 1.4 KiB a job. */
    WINDOW_MIB = 44,
    LONE_WINDOW_MIB = 90,
};

typedef struct Walk Walk;

/* `bell` rings whenever walk_next has something new. It and `source` outlive the walk. An empty window is
 * handed over once a witness has proved it so; with `may_scout`, one is looked for outside `span` too. */
Walk *walk_start(JobSource *source, Span span, bool may_scout, Bell *bell);

/* Kills the fetches that are under way. */
void walk_free(Walk *walk);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Walk, walk_free)

/* Never waits: `*window` is NULL where none is ready. Windows may come out of order. After a failure the walk
 * is of no more use. */
bool walk_next(Walk *walk, Answer **window, GError **error);

/* Every run that ended after this instant has been handed over. */
int64_t walk_position(Walk *walk);
bool walk_is_done(Walk *walk);

/* No witness was found, so the windows, which are all empty, prove nothing. It shows with the first. */
bool walk_is_blind(Walk *walk);
