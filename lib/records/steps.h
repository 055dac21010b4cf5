/* How a Slurm job's steps add up to what its run used. Every source and every file format goes through it. */
#pragma once

#include "lib/base/run.h"

/* What was not recorded is RUN_ABSENT. */
typedef struct {
    int64_t elapsed_s, cpu_us;
    int64_t mem_kib;       /* the peak, summed over its tasks */
    int64_t gpu_percent;   /* gres/gpuutil, summed over its GPUs */
    bool is_one_task_only; /* mem_kib is of the largest task, and there may be others */
} Step;

#define STEP_BLANK ((Step){RUN_ABSENT, RUN_ABSENT, RUN_ABSENT, RUN_ABSENT})

/* Start from zeros. */
typedef struct {
    int64_t cpu_us, mem_peak_kib, gpu_percent_s;
    bool has_gpu_reading, has_blank_step, is_one_task_only;
} StepTotals;

/* Takes memory and gres/gpuutil from a step's TRESUsageInTot, such as "cpu=00:01:00,mem=512K". */
void step_read_usage(Step *step, const char *usage);

/* For a step that has no total: its largest task's peak, also as sacct's MaxRSS. `tasks` may be RUN_ABSENT.
 */
void step_set_task_peak(Step *step, int64_t kib, int64_t tasks);
void step_read_max_rss(Step *step, const char *max_rss, int64_t tasks);

int64_t step_cpu_us(int64_t seconds, int64_t microseconds);

void step_totals_add(StepTotals *totals, const Step *step);

/* Sets the run's measurements. `job` is what the job's own record says: some exports have no steps. */
void step_totals_apply(const StepTotals *totals, const Step *job, Run *run);
