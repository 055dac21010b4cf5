#include "lib/pricing/activity.h"

#include "lib/pricing/pricer.h"

/* Above any real machine or queue. They also keep the sums within 64 bits. */
#define COUNT_MAX (INT64_C(1) << 24)
#define MEMORY_MAX_KIB (INT64_C(1) << 42)
#define ENERGY_MAX_J (INT64_C(1) << 48)
#define TIME_MAX_S (SECONDS_PER_DAY * 3660)

/* A job that is not confined can use more than it was given, but not without limit. */
enum {
    BUSY_FACTOR_MAX = 2,
    MEMORY_FACTOR_MAX = 4,
    ROUNDING_S = 2,
};

const char *const run_sizes[] = {"1", "2-4", "5-16", "17-64", "65-256", "257-1024", "1025+", NULL};

static int64_t up_to(int64_t value, int64_t most) {
    return value > 0 && value <= most ? value : 0;
}

/* Slurm's record of a resized job covers the time before the resize too, which is another run. */
static int64_t busy_seconds(const Run *run, int64_t used_s, int64_t count, int64_t seconds) {
    int64_t recorded_s = run->flags & RUN_PBS ? seconds : CLAMP(run->elapsed_s, seconds, TIME_MAX_S);
    if (used_s < 0 || !up_to(count, COUNT_MAX) ||
        used_s > BUSY_FACTOR_MAX * count * (recorded_s + ROUNDING_S))
        return RUN_ABSENT;
    return (int64_t)amount_scale(used_s, seconds, recorded_s);
}

/* A resized job's submit time is after its start, and it did not wait again. */
static int64_t wait_seconds(const Run *run) {
    if (run->submit <= 0 || run->start < run->submit || run->start - run->submit > TIME_MAX_S)
        return RUN_ABSENT;
    return run->start - run->submit - up_to(run->deferred_s, run->start - run->submit);
}

RunUse run_use(const Run *run) {
    RunUse use = {run_billed_seconds(run), RUN_ABSENT, RUN_ABSENT, RUN_ABSENT, RUN_ABSENT, RUN_ABSENT};
    if (!run_times_fault(run, run->end))
        use.wait_s = wait_seconds(run);
    if (use.seconds == 0)
        return use;
    use.cpu_used_s = busy_seconds(run, run->cpu_used_s, run->cpus, use.seconds);
    use.gpu_used_s = busy_seconds(run, run->gpu_used_s, run->gpus, use.seconds);
    if (up_to(run->mem_peak_kib, MEMORY_FACTOR_MAX * up_to(run->mem_kib, MEMORY_MAX_KIB)))
        use.mem_peak_kib = run->mem_peak_kib;
    /* PBS logs zeros where it gathered nothing. A job that really was idle has some memory. */
    if ((run->flags & RUN_PBS) && run->cpu_used_s == 0 && run->mem_peak_kib <= 0)
        use.cpu_used_s = RUN_ABSENT;
    if (up_to(run->energy_j, ENERGY_MAX_J) && !run_has_invalid_energy(run))
        use.energy_j = run->energy_j;
    return use;
}

static bool has_absurd_reading(const Run *run, const RunUse *use) {
    return (run->mem_kib > 0 && run->mem_peak_kib > 0 && use->mem_peak_kib == RUN_ABSENT) ||
           (run->gpus > 0 && run->gpu_used_s > 0 && use->gpu_used_s == RUN_ABSENT);
}

Activity run_activity(const Run *run) {
    RunUse use = run_use(run);
    Activity activity = {0};
    int64_t *sum = activity.of;
    sum[SUM_core_s] = up_to(run->cpus, COUNT_MAX) * use.seconds;
    sum[SUM_gpu_s] = up_to(run->gpus, COUNT_MAX) * use.seconds;
    sum[SUM_node_s] = up_to(run->nodes, COUNT_MAX) * use.seconds;
    if (use.cpu_used_s != RUN_ABSENT) {
        sum[SUM_cpu_given_s] = sum[SUM_core_s];
        sum[SUM_cpu_used_s] = use.cpu_used_s;
        sum[SUM_doubtful_core_s] = has_absurd_reading(run, &use) ? sum[SUM_core_s] : 0;
    }
    if (use.mem_peak_kib != RUN_ABSENT) {
        sum[SUM_mem_given_mib_s] = (int64_t)amount_scale(run->mem_kib, use.seconds, KIB_PER_MIB);
        sum[SUM_mem_used_mib_s] = (int64_t)amount_scale(use.mem_peak_kib, use.seconds, KIB_PER_MIB);
    }
    if (use.gpu_used_s != RUN_ABSENT) {
        sum[SUM_gpu_given_s] = sum[SUM_gpu_s];
        sum[SUM_gpu_used_s] = use.gpu_used_s;
    }
    if (up_to(run->limit_s, TIME_MAX_S) && !run_times_fault(run, run->end)) {
        sum[SUM_time_given_s] = run->limit_s;
        sum[SUM_time_used_s] = use.seconds;
    }
    sum[SUM_energy_j] = MAX(use.energy_j, 0);
    sum[SUM_wait_s] = MAX(use.wait_s, 0);
    sum[SUM_runs_without_wait] = use.wait_s == RUN_ABSENT;
    return activity;
}

Activity activity_part(const Activity *whole, int64_t from_s, int64_t to_s, int64_t span_s) {
    static const bool is_spread[] = {
#define SUM(name, is_spread) is_spread,
#include "lib/base/activity.def"
#undef SUM
    };
    if (from_s == 0 && to_s == span_s)
        return *whole;
    Activity part = {0};
    for (int i = 0; i < ACTIVITY_SUMS; i++) {
        int64_t sum = whole->of[i];
        if (sum && is_spread[i])
            part.of[i] = (int64_t)(amount_scale(sum, to_s, span_s) - amount_scale(sum, from_s, span_s));
        else if (to_s == span_s)
            part.of[i] = sum;
    }
    return part;
}

int run_size_number(const Run *run) {
    int number = run->cpus > 0;
    for (int64_t most = 1; number && run->cpus > most && run_sizes[number]; most *= 4)
        number++;
    return number;
}

int run_state_number(const char *state) {
    for (int i = 0; state && run_states[i]; i++)
        if (g_str_equal(state, run_states[i]))
            return i + 1;
    return 0;
}
