/* One line of an accounting log of PBS Pro, OpenPBS or Torque. */
#pragma once

#include "lib/base/run.h"

typedef enum {
    PBS_OTHER,   /* no job's (a licence, a reservation, an empty line), or one that changes nothing */
    PBS_QUEUED,  /* Q: the run has not started */
    PBS_STARTED, /* S: it has no end */
    PBS_ENDED,   /* E: it is finished */
    PBS_RERUN,   /* R: the job waits again. The run is finished, unless the log does not give its times */
    PBS_DELETED, /* D and A: only the id is sure. An E follows for a job that was running */
    PBS_CHECKPOINTED, /* C: only the id */
    PBS_RESTARTED,    /* T, from a checkpoint: only the id */
    PBS_PHASE,        /* u: what it held until it released nodes. It has no end */
    PBS_LAST_PHASE,   /* e: what it held after that. It has no end, and an E follows */
} PbsEventKind;

typedef struct {
    PbsEventKind kind;
    /* The parent of an array, 301[], has its number in `run.job_id`. It stands for its tasks, so its run
     * never counts as started. A task has only `run.task_id`. */
    bool is_array_parent;
    int64_t stamp; /* the line's own time, which is local, as if it were UTC */
    Run run;
} PbsEvent;

/* `line` has no line break and is cut up in place. The run borrows from it and from `buffer`, which is
 * overwritten. False for a line that cannot be read. */
bool pbs_read_line(char *line, GString *buffer, PbsEvent *event, GError **error);

/* Whether a line may end a run, so that failing to read it must be reported. */
bool pbs_may_be_run(const char *line, size_t length);
