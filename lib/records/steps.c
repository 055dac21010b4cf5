#include "lib/records/steps.h"

#include "lib/base/quantity.h"

#include <string.h>

enum {
    MICROSECONDS = 1000000
};

static const char *usage_value(const char *usage, const char *key) {
    for (const char *at = usage; at; at = strchr(at, ',')) {
        at += *at == ',';
        if (g_str_has_prefix(at, key))
            return at + strlen(key);
    }
    return NULL;
}

static int64_t number_in(const char *text, Unit unit) {
    Quantity quantity;
    int64_t number;
    const char *end = text ? quantity_take(text, &quantity) : NULL;
    return end && (!*end || *end == ',') && quantity_in(quantity, UNIT_ONE, unit, &number) ? number
                                                                                           : RUN_ABSENT;
}

void step_read_usage(Step *step, const char *usage) {
    step->mem_kib = number_in(usage_value(usage, "mem="), UNIT_KILO);
    step->gpu_percent = number_in(usage_value(usage, "gres/gpuutil="), UNIT_ONE);
}

void step_set_task_peak(Step *step, int64_t kib, int64_t tasks) {
    if (kib <= 0)
        return;
    step->mem_kib = quantity_product(kib, MAX(tasks, 1));
    step->is_one_task_only = tasks < 1;
}

void step_read_max_rss(Step *step, const char *max_rss, int64_t tasks) {
    step_set_task_peak(step, number_in(max_rss, UNIT_KILO), tasks);
}

int64_t step_cpu_us(int64_t seconds, int64_t microseconds) {
    return MIN(quantity_product(MAX(seconds, 0), MICROSECONDS) + CLAMP(microseconds, 0, QUANTITY_MAX),
               QUANTITY_MAX);
}

void step_totals_add(StepTotals *totals, const Step *step) {
    totals->cpu_us = MIN(totals->cpu_us + MAX(step->cpu_us, 0), QUANTITY_MAX);
    totals->mem_peak_kib = MAX(totals->mem_peak_kib, step->mem_kib);
    totals->is_one_task_only |= step->is_one_task_only;
    totals->has_blank_step |= step->cpu_us <= 0 && step->mem_kib == RUN_ABSENT;
    if (step->gpu_percent < 0 || step->elapsed_s < 0)
        return;
    totals->has_gpu_reading = true;
    totals->gpu_percent_s =
        MIN(totals->gpu_percent_s + quantity_product(step->gpu_percent, step->elapsed_s), QUANTITY_MAX);
}

/* Slurm cannot measure a MIG slice, whose type is such as 1g.10gb, and records 0 for it. */
static bool has_mig_slice(const Run *run) {
    const char *dot = run->tres ? strstr(run->tres, "g.") : NULL;
    return dot && g_ascii_isdigit(dot[2]);
}

/* Slurm records 0 where it gathered nothing, and even an idle process uses some processor time and memory. */
void step_totals_apply(const StepTotals *totals, const Step *job, Run *run) {
    int64_t cpu_us = MAX(job->cpu_us, totals->cpu_us), peak_kib = MAX(job->mem_kib, totals->mem_peak_kib);
    run->cpu_used_s = cpu_us > 0 && cpu_us < QUANTITY_MAX ? cpu_us / MICROSECONDS : RUN_ABSENT;
    run->mem_peak_kib = peak_kib > 0 ? peak_kib : RUN_ABSENT;
    if ((totals->is_one_task_only || job->is_one_task_only) && run->cpus != 1)
        run->flags |= RUN_PEAK_OF_ONE_TASK;
    if (totals->has_blank_step && (totals->cpu_us > 0 || totals->mem_peak_kib > 0))
        run->flags |= RUN_STEP_UNREPORTED;
    if (totals->has_gpu_reading && run->gpus > 0 && !has_mig_slice(run))
        run->gpu_used_s = (totals->gpu_percent_s + 50) / 100;
}
