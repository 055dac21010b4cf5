/* When its query to MySQL fails, slurmdbd can answer with no jobs and no error. It never gives a part. So an
 * empty answer proves nothing, and any other is whole: a stretch is known to be empty once it has been asked
 * for together with a witness, a run beside it, and that run has come. */
#pragma once

#include "daemon/source/source.h"

typedef struct {
    int64_t end;
    int64_t runs; /* that ended in that second */
} Witness;

/* `witnesses` is a GArray of Witness. Adds the first and the last end that the answer has in `span`. */
void witnesses_learn(GArray *witnesses, Span span, const Answer *answer);

/* The one within `bounds` that brings the fewest runs, of the nearest on each side of `span`; or NULL. */
const Witness *witnesses_choose(const GArray *witnesses, Span span, Span bounds);

/* Looks for one ever further from `span`, and adds none only where the source gives no run outside it.
 * Blocks. */
bool witnesses_scout(GArray *witnesses, JobSource *source, Span span, Bounds bounds, GError **error);

/* Fails where the answer to a question that had a witness is empty. Else leaves the runs of `span` in it. */
bool witnesses_judge(Answer *answer, Span span, GError **error);
