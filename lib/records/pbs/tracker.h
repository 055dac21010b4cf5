/* Makes runs of a PBS log's events, taken in their order. Most need only one E or R record. These
 * are not, and need the job's earlier lines:
 *
 * - Torque's R has no values at all, and a job that Torque requeues by itself has only a second S.
 * - A job whose node goes down has a D with no values, and no E.
 * - Only S says what an exclusive job was assigned, and only s what a job kept of its spare nodes.
 * - A job restarted from a checkpoint has a T, and its E gives only the last start.
 * - After pbs_release_nodes, each u ends a phase. E then has the first phase's nodes, and the last's
 *   walltime; the e before it has the last's nodes. */
#pragma once

#include "lib/records/pbs/pbs.h"

typedef struct PbsTracker PbsTracker;

PbsTracker *pbs_tracker_new(void);
void pbs_tracker_free(PbsTracker *tracker);

typedef enum {
    PBS_NO_RUN,
    PBS_OWN_RUN,     /* the event's, as it stands */
    PBS_JOINED_RUN,  /* made of several lines */
    PBS_LACKS_START, /* the error is set: a run ends here whose S has not been seen */
} PbsOutcome;

/* `run` is finished, and borrows from the event, and from the tracker until its next call. */
PbsOutcome pbs_tracker_take(PbsTracker *tracker, const PbsEvent *event, Run *run, GError **error);

/* Whether the last event ended a run whose S record was not seen, and could change its charge. */
bool pbs_tracker_wants_start(const PbsTracker *tracker);
