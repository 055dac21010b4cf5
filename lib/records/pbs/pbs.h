/* One line of an accounting log of PBS Pro, OpenPBS or Torque. */
#pragma once

#include "lib/records/pbs/values.h"

typedef enum {
    PBS_OTHER,     /* no job's (a licence, a reservation, an empty line), or one that changes nothing */
    PBS_QUEUED,    /* Q: the run has not started */
    PBS_STARTED,   /* S: it has no end */
    PBS_ENDED,     /* E: it is finished */
    PBS_RERUN,     /* R: the job waits again. The run is finished, unless the log does not give its times */
    PBS_DELETED,   /* D, A and M: only the id. An E follows for a job that was running */
    PBS_NODE_DOWN, /* D, because the job's node went down: only the id. No E follows */
    PBS_CHECKPOINTED, /* C: only the id */
    PBS_RESTARTED,    /* T, from a checkpoint: only the id */
    PBS_PHASE,        /* u: what it held until it released nodes. It has no end */
    PBS_NEXT_PHASE,   /* c: what it holds from then on */
    PBS_LAST_PHASE,   /* e: what it held in the last phase. It has no end, and an E follows */
    PBS_PRUNED,       /* s: it gave back its spare nodes as it started */
} PbsEventKind;

typedef struct {
    PbsEventKind kind;
    /* The parent of an array, 301[], has its number in `run.job_id`. Its tasks have their own records, so its
     * run never counts as started. A task has only `run.task_id`. */
    bool is_array_parent;
    bool is_exclusive; /* it asked for whole nodes, and this line does not say how large they are */
    bool has_more;     /* the run has what it was assigned, which is more than it requested */
    int64_t stamp;     /* the line's own time, which is local, as if it were UTC */
    Run run;
} PbsEvent;

/* `line` has no line break, and is split in place. The run points into it and into `values`. A line that
 * cannot be read is PBS_OTHER, unless it may end a run. */
bool pbs_read_line(char *line, PbsValues *values, PbsEvent *event, GError **error);

/* Whether a line may end a run, so that failing to read it must be reported. */
bool pbs_may_be_run(const char *line, size_t length);
