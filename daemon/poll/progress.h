/* How much of a cluster's history has been read, by when runs ended: all from `from` through `through`, but
 * for the gaps. It is the cursor in the cluster's row, and moves only after the runs have been committed. */
#pragma once

#include "daemon/source/source.h"

/* A stretch that has been read, but for a record that could not be. */
typedef struct {
    Span span;
    char *cause;
    bool is_doubted; /* it is being read again, and the record has not been met yet */
} Flaw;

typedef struct {
    int64_t from, through; /* 0 before the first start */
    GArray *gaps;          /* of Span, oldest first: the backfill, and what outages have left */
    GArray *flaws;         /* of Flaw, oldest first */
    int64_t oldest_end;    /* of the runs read so far */
    bool has_read_runs;
    int64_t swept;      /* the latest end that a sweep has met: the next reaches back from there */
    int64_t swept_deep; /* when the last that reached far back began */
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

/* Leaves out what of `span` is not `charged`. Returns whether the cause is news. */
bool progress_add_flaw(Progress *progress, Span span, Span charged, const char *cause);

/* Doubts one flaw alone, and gives its span. Once that has been read again, drop what is still doubted. */
Span progress_doubt_flaw(Progress *progress, guint index);
void progress_drop_doubted(Progress *progress);

/* NULL where there is none. */
const Flaw *progress_first_flaw(const Progress *progress);

/* Every run that ended in this span has been read. Both ends are 0 until the backfill has finished. It is
 * empty where a flaw lies at its start. */
Span progress_complete(const Progress *progress);
