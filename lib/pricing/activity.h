/* What a run was given, and what it used. Pure. */
#pragma once

#include "lib/base/activity.h"
#include "lib/base/run.h"

/* The measurements that can be trusted. Each is RUN_ABSENT where it is missing, absurd or wrapped. */
typedef struct {
    int64_t seconds; /* as billed; the others are of this time */
    int64_t cpu_used_s, mem_peak_kib, gpu_used_s, energy_j;
    int64_t wait_s; /* from eligible, or else submit, to start */
} RunUse;

RunUse run_use(const Run *run);

/* Of the whole run. */
Activity run_activity(const Run *run);

/* The part of `whole` that falls between two moments, in seconds from the start of a run of `span_s`. The
 * parts add up exactly. */
Activity activity_part(const Activity *whole, int64_t from_s, int64_t to_s, int64_t span_s);

/* Bands of cores, smallest first, then NULL. The totals store a band's place. */
extern const char *const run_sizes[];

/* Places in run_sizes and run_states, counted from 1. 0 where the record does not say. */
int run_size_number(const Run *run);
int run_state_number(const char *state);
