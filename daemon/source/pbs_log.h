/* One day's PBS accounting log, which may still be growing. It records which part of the file holds
 * which end times, so that a poll reads little more than what is new. */
#pragma once

#include "daemon/source/source.h"
#include "lib/records/pbs/tracker.h"

enum {
    PBS_LATE_DAYS = 31 /* a run whose line follows its end by more is given with the day of its log */
};

typedef struct PbsLog PbsLog;

/* `day` is the one in its name. */
PbsLog *pbs_log_new(const char *path, Day day);
void pbs_log_free(PbsLog *log);

typedef void PbsVisitor(const PbsEvent *event, void *context);

typedef struct {
    int64_t arrival;   /* when the lines that are new count as arrived; 0 for long ago */
    bool is_closed;    /* a later log exists, so a last line with no end will never be finished */
    PbsVisitor *visit; /* may be NULL */
    void *context;
    const atomic_bool *stop;
    PbsLog *previous; /* the log before, which passes on its running jobs; or NULL */
} PbsReadOptions;

/* Reads the complete lines that are new, and all of them if the file has been replaced. */
bool pbs_log_catch_up(PbsLog *log, const PbsReadOptions *options, GError **error);

/* Whether a line has been read, since the last call, that needs an S record from an earlier log. */
bool pbs_log_take_wants_start(PbsLog *log);

/* Reads the log again after the `earlier` ones, oldest first, which are read only for their running jobs. */
bool pbs_log_read_after(PbsLog *log, const GPtrArray *earlier, const PbsReadOptions *options, GError **error);

/* Frees the jobs that were running at its end. */
void pbs_log_drop_running(PbsLog *log);

/* Adds the runs that ended in `range`, or whose lines came in it. Fails as "too_large" past `runs_max` in
 * all.
 */
bool pbs_log_ended(PbsLog *log, TimeRange range, size_t runs_max, Answer *answer, GError **error);
