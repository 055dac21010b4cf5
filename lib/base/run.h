/* A run: one execution of a job on one allocation, as a scheduler recorded it, whatever its source. */
#pragma once

#include "lib/base/day.h"
#include "lib/base/job_id.h"

/* A number that the record lacks. Text that it lacks is NULL; text that it gives as empty is "". */
#define RUN_ABSENT INT64_C(-1)

/* A time limit that is given, but is not a number: UNLIMITED or Partition_Limit. */
#define RUN_UNLIMITED INT64_C(-2)

#define KIB_PER_MIB INT64_C(1024)
#define KIB_PER_GIB (1024 * KIB_PER_MIB)

/* These values are stored. */
typedef enum {
    RUN_PBS = 1 << 0,             /* else Slurm */
    RUN_MEMORY_ROUNDED = 1 << 1,  /* printed as 3.91G or the like, so accurate to about half a percent */
    RUN_RAW_ID_ONLY = 1 << 2,     /* the file has no JobID column, so this may be an array task */
    RUN_ELAPSED_INVALID = 1 << 3, /* the record gives an invalid elapsed time */
    RUN_END_UNRECORDED = 1 << 4,  /* its end is only when the job next started */
    RUN_WITHIN_OVERTIME = 1 << 5, /* it is past its time limit, but Slurm's OverTimeLimit allows that */
    RUN_INCLUDES_WAITS = 1 << 6,  /* the record covers several runs of a job, and the waits between them */
    RUN_CLIPPED = 1 << 7,         /* sacct -T may have shortened it */
    RUN_RESERVATION_UNNAMED = 1 << 8, /* it ran in a reservation, but the record lacks the name */
    RUN_ENERGY_INVALID = 1 << 9,      /* the record has an invalid reading */
    RUN_PEAK_OF_ONE_TASK = 1 << 10,   /* mem_peak_kib is of a step's largest task, and so may be too low */
    RUN_STEP_UNREPORTED = 1 << 11,    /* some of its steps have measurements, and one has none */
    RUN_RESERVATION_DAY = 1 << 12,    /* not a job, but one day of a reservation that its account pays for */
    RUN_PREPAID = 1 << 13,            /* a job inside such a reservation, and so free */
} RunFlags;

/* A run borrows its strings. All but `name` are valid UTF-8 with no control characters. */
typedef struct {
    JobId job_id;  /* the plain (raw) id, or 0 where the record gives only the next */
    JobId task_id; /* 5_1, 13+1 or 301[2]; 0 for an ordinary job */

    /* Instants. `start` is 0 for a run that has not started, and `end` for one that has not ended. */
    int64_t submit, start, end;
    int64_t elapsed_s; /* as recorded: Slurm's elapsed, PBS's resources_used.walltime */
    int64_t limit_s;
    int64_t deferred_s; /* from its submit time until it was eligible to start; 0 where that is not known */

    /* Allocated; for a waiting job, requested. */
    int64_t nodes, cpus, mem_kib, billing;
    int64_t gpus; /* of all types, each counted once */

    /* Every other TRES as name=count, in lower case and sorted: "gres/gpu:h100=2,gres/ve=8". The untyped
     * gres/gpu is not in it. "" if the record's list has no others, and NULL if the record has no list. A
     * count that cannot be read is "?", and "*=?" means that items may be missing. */
    const char *tres;

    /* PBS's Resource_List without that prefix: "ncpus=4 job_priority=premium". NULL for Slurm. */
    const char *pbs_resources;

    /* Measured. */
    int64_t energy_j, cpu_used_s, mem_peak_kib;
    int64_t gpu_used_s; /* how long its GPUs were busy, added up */

    const char *cluster; /* as the record names it */
    const char *account, *user, *group, *partition, *qos, *reservation;
    const char *state; /* Slurm's word alone, in capitals: "CANCELLED" */
    const char *name;  /* untrusted bytes */

    /* Not stored. Slurm can give a reservation's id without its name, which is then NULL. 0 for none. */
    int64_t reservation_id;

    /* 0 where the times are exact. Else they were local times, and this identifies their file. */
    uint32_t local_origin;
    unsigned flags;
} Run;

/* Slurm's words for a job's state, then NULL. The totals store a word's place, so add at the end. */
extern const char *const run_states[];

/* A run that lacks everything. */
Run run_blank(void);

/* The copy's strings live in `strings`. */
Run run_copy(const Run *run, GStringChunk *strings);

/* Every reader's last step. Sets each name that is not valid to NULL, and cuts the job's name in place to
 * NAME_BYTES_MAX. Returns false if the account or the cluster was not valid. */
bool run_drop_bad_names(Run *run, GError **error);

/* Call it after the other times are set. An instant that does not lie in the run's wait is left out. */
static inline void run_set_eligible(Run *run, int64_t instant) {
    run->deferred_s = instant > run->submit && instant <= run->start ? instant - run->submit : 0;
}

static inline bool run_is_finished(const Run *run) {
    return run->end != 0;
}

/* An energy counter that wraps or is reset gives a huge reading. */
bool run_has_invalid_energy(const Run *run);

/* The id that users know the job by. */
JobIdText run_label(const Run *run);

/* What a run pays to one resource. */
typedef struct {
    const char *resource;
    int64_t amount;
} Charge;

/* Also the most resources that a tariff may declare. */
enum {
    CHARGES_MAX = 8
};
