/* Which part of a run is billed, and whether its times can be trusted. */
#include "lib/pricing/pricer.h"

#define LONGEST_RUN_S (SECONDS_PER_DAY * 3660)
#define LONGEST_CANCELLED_S (SECONDS_PER_DAY * 30)
#define LONGEST_BEFORE_RESIZE_S (SECONDS_PER_DAY * 366)

enum {
    CLOCK_SLACK_S = 60,   /* a clock correction can make elapsed longer than end minus start */
    LIMIT_SLACK_S = 3600, /* Slurm can need some time to end a job */
};

static bool has_state(const Run *run, const char *state) {
    return g_strcmp0(run->state, state) == 0;
}

/* Older versions of Slurm give such a job a start, equal to its end, and the CPUs that it asked for. */
static bool left_the_queue(const Run *run) {
    if (run->start != run->end || run->elapsed_s > 0)
        return false;
    return run->cpus == 0 || (!run->tres && (has_state(run, "CANCELLED") || has_state(run, "DEADLINE")));
}

bool run_has_started(const Run *run) {
    return run->start != 0 && !has_state(run, "REVOKED") && !left_the_queue(run);
}

int64_t run_billed_from(const Run *run) {
    int64_t from = run->flags & RUN_PBS ? run->start : MAX(run->start, run->submit);
    return run_is_finished(run) ? MIN(from, run->end) : from;
}

static const char *slurm_times_fault(const Run *run) {
    if (run->submit > run->end)
        return "it ends before it was submitted";
    if (run_billed_from(run) - run->start > LONGEST_BEFORE_RESIZE_S)
        return "it starts over a year before it was submitted";
    if (run->elapsed_s > run->end - run->start + CLOCK_SLACK_S + (run->local_origin ? SUMMER_TIME_S : 0))
        return "its elapsed time is longer than from its start to its end";
    return NULL;
}

const char *run_times_fault(const Run *run, int64_t now) {
    if (run->end < run->start)
        return "it ends before it starts";
    if (run->start < 0 || run->end - run->start > LONGEST_RUN_S)
        return "it lasts over ten years";
    if (run->end - SECONDS_PER_DAY > now)
        return "it ends in the future";
    if (run->flags & RUN_ELAPSED_INVALID)
        return "its elapsed time is invalid";
    if (run->flags & RUN_END_UNRECORDED)
        return "the job started again, and the log does not say when this run had ended";
    return run->flags & RUN_PBS ? NULL : slurm_times_fault(run);
}

int64_t run_billed_seconds(const Run *run) {
    if (run_times_fault(run, run->end))
        return 0;
    int64_t span = run->end - run->start;
    int64_t elapsed = run->elapsed_s < 0 ? span : run->elapsed_s;
    if (run->flags & RUN_PBS)
        return MIN(elapsed, span);
    return MAX(elapsed - (run_billed_from(run) - run->start), 0);
}

bool run_is_far_past_limit(const Run *run, int64_t overtime_s) {
    int64_t over_s = run_billed_seconds(run) - LIMIT_SLACK_S - (overtime_s == RUN_UNLIMITED ? 0 : overtime_s);
    bool is_past = run->limit_s > 0 && over_s > run->limit_s && over_s - run->limit_s > run->limit_s / 2;
    if (run->limit_s > 0 && (overtime_s != RUN_UNLIMITED || !is_past))
        return is_past;
    /* No limit would have ended it. A cold start leaves a runaway CANCELLED. */
    return has_state(run, "CANCELLED") && run_billed_seconds(run) > LONGEST_CANCELLED_S;
}

static void hold(Price *price, const char *code, const char *reason) {
    *price = (Price){.account = price->account, .hold = code, .hold_reason = reason};
}

void price_hold_if_in_doubt(Price *price, const Run *run) {
    if (g_strcmp0(price->hold, "impossible_times") == 0 || (run->flags & RUN_PREPAID))
        return;
    if (run->flags & RUN_CLIPPED)
        hold(price, "clipped_times",
             "the run is on the edge of an export that seems to be made with sacct -T");
    /* When slurmctld starts without its state, it ends every open record at that moment. */
    if (run_is_far_past_limit(run, 0) && !(run->flags & RUN_WITHIN_OVERTIME))
        hold(price, "past_limit",
             run->limit_s > 0
                 ? "the job is recorded as running far past its time limit"
                 : "the job has no time limit, and is recorded as cancelled after more than 30 days");
    if (run->flags & RUN_INCLUDES_WAITS)
        hold(price, "includes_waits",
             "the job was resized and then requeued, and its record includes the waits in the queue");
}
