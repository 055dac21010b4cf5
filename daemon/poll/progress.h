/* How much of a cluster's history has been read, by the end times of runs: everything from `from` to
 * `through`, except the gaps. It is stored as the cluster's cursor, and moves only after the runs are
 * committed. Pure. */
#pragma once

#include "daemon/source/answer.h"

/* A range that has been read, except for a record that could not be. */
typedef struct {
    TimeRange range;
    char *cause;
    bool may_be_fixed; /* the range is being read again, and the bad record has not appeared yet */
} BadRange;

typedef struct {
    int64_t from, through; /* 0 before the first start */
    GArray *gaps;          /* of TimeRange, oldest first: the backfill, and the times of outages */
    GArray *bad_ranges;    /* of BadRange, oldest first */
    int64_t oldest_end;    /* of the runs read so far */
    bool has_read_runs;
    int64_t swept;        /* the latest end that a sweep has seen; the next sweep reaches back from there */
    int64_t swept_deep;   /* when the last deep sweep began */
    TimeRange slow_sweep; /* what the slow sweep has left to read, or zeros */
    char *slurmdbd;       /* that was read: see answer_slurmdbd */
} Progress;

Progress progress_read(const json_t *cursor);
json_t *progress_json(const Progress *progress);
void progress_clear(Progress *progress);

/* Follows the settings, which may have changed. Time that is charged but was never read becomes a gap. */
void progress_fit(Progress *progress, TimeRange charged, int64_t now);

/* Moves `through` forward, and makes a gap of the skipped time. */
void progress_skip_to(Progress *progress, int64_t through);

/* Sets the end of the gap that begins at `from`. An end before `from` closes the gap. */
void progress_set_gap_end(Progress *progress, int64_t from, int64_t to);

/* Keeps the part of `range` that lies between `from` and `through`. */
void progress_set_slow_sweep(Progress *progress, TimeRange range);

/* Keeps the part of `range` that is `charged`. Returns whether the bad record is a new one. */
bool progress_add_bad_range(Progress *progress, TimeRange range, TimeRange charged, const char *cause);

/* To recheck a bad range, read the returned range again between these two calls. The second call removes the
 * bad range unless it was added again. */
TimeRange progress_begin_recheck(Progress *progress, guint index);
void progress_end_recheck(Progress *progress);

/* NULL if there is none. */
const BadRange *progress_first_bad_range(const Progress *progress);

/* Every run that ended in this range has been read. Both ends are 0 until the backfill is done. The range is
 * empty if a bad range lies at its start. */
TimeRange progress_complete(const Progress *progress);

/* Whether everything that is charged has been read and then swept, so that the source is no longer needed. */
bool progress_is_finished(const Progress *progress, TimeRange charged);
