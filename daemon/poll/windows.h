/* Chooses the windows of a walk, from its end backwards. Slurm cannot count jobs, and builds an answer whole
 * in memory. So each window is sized by what the last ones held, and by a sample of job ids that shows where
 * in time the history lies: empty years are then crossed in a few steps, with no leap into a million jobs. */
#pragma once

#include "daemon/source/source.h"

typedef struct {
    Span left;         /* not yet cut into windows */
    int64_t length_s;  /* of the next one, unless the sample shortens it */
    GArray *landmarks; /* the sampled runs, oldest first */
} Windows;

Windows windows_new(Span span);
void windows_clear(Windows *windows);

/* A GArray of the JobIds to ask for, and what to do with the answer. */
GArray *windows_sample_ids(void);
void windows_take_sample(Windows *windows, const GArray *ids, const Answer *sample);

/* False where nothing is left. */
bool windows_next(Windows *windows, Span *window);
void windows_learn(Windows *windows, Span window, int64_t rows);
