/* One day's PBS accounting log, which may still be growing. It remembers which stretch of the file holds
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
    int64_t arrival;   /* when the lines that are new count as having come; 0 for long ago */
    bool is_closed;    /* a later log exists, so a last line with no end will never be finished */
    PbsVisitor *visit; /* may be NULL */
    void *context;
    const atomic_bool *stop;
    PbsLog *previous; /* or NULL. One that has just been read hands on the jobs that it left running */
} PbsReading;

/* Takes in the whole lines that are new, and all of them if the file has been replaced. */
bool pbs_log_catch_up(PbsLog *log, const PbsReading *reading, GError **error);

/* Whether a line has been taken in, since the last call, that needs an S record from an earlier log. */
bool pbs_log_take_lack(PbsLog *log);

/* Reads the log again after the `earlier` ones, oldest first, which are read only for their running jobs. */
bool pbs_log_read_after(PbsLog *log, const GPtrArray *earlier, const PbsReading *reading, GError **error);

/* Lets go of the jobs that it left running. */
void pbs_log_rest(PbsLog *log);

/* Adds the runs that ended in `span`, or whose lines came in it. Fails as "too_large" past `runs_max` in all.
 */
bool pbs_log_ended(PbsLog *log, Span span, size_t runs_max, Answer *answer, GError **error);
