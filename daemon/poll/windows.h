/* How a long time range is cut into queries, and how an empty answer is verified. Pure. */
#pragma once

#include "daemon/source/answer.h"

enum {
    WINDOW_ROWS = 16000, /* the aim for one query */
    /* libslurm keeps a whole answer in memory, at about 1.4 KiB a job. */
    WINDOW_MIB = 44,
    LARGE_WINDOW_MIB = 90,
    FIRST_WINDOW_S = 4 * 3600,
};

/* Cuts a range into windows, newest first. Slurm cannot count jobs, so a window's length follows from what
 * the last windows held, and from a sample of job ids that shows when the cluster was busy. Empty years then
 * take a few steps, and no step jumps into a million jobs. */
typedef struct {
    TimeRange left;   /* not cut yet */
    int64_t length_s; /* of the next window, unless the sample shortens it */
    GArray *samples;  /* the sampled runs, oldest first */
} Windows;

Windows windows_new(TimeRange range);
void windows_clear(Windows *windows);

/* A GArray of the JobIds to sample. Give the source's answer for them to windows_take_sample. */
GArray *windows_sample_ids(void);
void windows_take_sample(Windows *windows, const GArray *ids, const Answer *sample);

/* False if nothing is left. */
bool windows_next(Windows *windows, TimeRange *window);

/* Adapts the length to the number of rows that a window held. */
void windows_learn(Windows *windows, TimeRange window, int64_t rows);

/* When its query to MySQL fails, slurmdbd can answer with no jobs and no error. It never gives only a part.
 * So an empty window is queried again, widened to include a canary: a second in which a known run ended. The
 * window is really empty if the canary's runs come back. */
typedef struct {
    int64_t end;
    int64_t runs; /* that ended in that second */
} Canary;

/* Adds the first and the last end that the answer has in `window` to a GArray of Canary. */
void canaries_add(GArray *canaries, TimeRange window, const Answer *answer);

/* Of the nearest canary on each side of `window` and within `bounds`, the one with fewer runs; or NULL. */
const Canary *canaries_choose(const GArray *canaries, TimeRange window, TimeRange bounds);

/* For the answer to a query with a canary. Fails if the answer is empty. Otherwise keeps only the runs that
 * ended in `window`. */
bool canary_verify(Answer *answer, TimeRange window, GError **error);
