#include "lib/pricing/identity.h"

#include <string.h>

enum {
    ROUNDING_PARTS = 190, /* 1.00G can mean 1.005G */
};

int64_t run_key_time(const Run *run) {
    return run->flags & RUN_PBS ? run->start : run->submit;
}

JobId run_key_job(const Run *run) {
    return run->job_id ? run->job_id : run->task_id;
}

static bool has_only_raw_id(const Run *run) {
    return (run->flags & RUN_RAW_ID_ONLY) && !run->task_id;
}

static bool has_only_task_id(const Run *run) {
    return run->task_id && !run->job_id && !(run->flags & RUN_PBS);
}

bool run_has_half_id(const Run *run) {
    return has_only_raw_id(run) || has_only_task_id(run);
}

static bool share_an_id(const Run *a, const Run *b) {
    return (a->job_id && a->job_id == b->job_id) || (a->task_id && a->task_id == b->task_id);
}

static bool have_same_length(const Run *a, const Run *b) {
    if (a->elapsed_s >= 0 && b->elapsed_s >= 0)
        return a->elapsed_s == b->elapsed_s;
    return a->end - a->start == b->end - b->start;
}

static bool are_a_zone_apart(const Run *a, const Run *b) {
    int64_t apart = ABS(run_key_time(a) - run_key_time(b));
    return a->local_origin != b->local_origin && apart <= ZONES_APART_MAX_S && apart % ZONE_STEP_S == 0;
}

static bool texts_agree(const char *a, const char *b) {
    return !a || !b || g_ascii_strcasecmp(a, b) == 0;
}

static bool numbers_agree(int64_t a, int64_t b) {
    return a == RUN_ABSENT || b == RUN_ABSENT || a == b;
}

static bool are_alike(const Run *a, const Run *b) {
    return a->start - a->submit == b->start - b->submit && have_same_length(a, b) &&
           numbers_agree(a->cpus, b->cpus) && numbers_agree(a->nodes, b->nodes) &&
           texts_agree(a->account, b->account) && texts_agree(a->user, b->user) &&
           texts_agree(a->partition, b->partition);
}

/* With no elapsed time, a run across a change of the clocks gains or loses an hour in the wrong zone. The
 * runs of a requeued job differ from that in their states. */
static bool differ_by_summer_time(const Run *a, const Run *b) {
    return (a->elapsed_s < 0 || b->elapsed_s < 0) &&
           ABS((a->end - a->start) - (b->end - b->start)) == SUMMER_TIME_S &&
           a->start - a->submit == b->start - b->submit && a->state && g_strcmp0(a->state, b->state) == 0;
}

RunMatch run_match(const Run *a, const Run *b) {
    bool at_once = run_key_time(a) == run_key_time(b);
    if (share_an_id(a, b) && at_once)
        return MATCH_SAME;
    if (share_an_id(a, b))
        return are_a_zone_apart(a, b) && (have_same_length(a, b) || differ_by_summer_time(a, b)) ? MATCH_TWIN
                                                                                                 : MATCH_NONE;
    bool are_halves =
        (has_only_raw_id(a) && has_only_task_id(b)) || (has_only_task_id(a) && has_only_raw_id(b));
    return are_halves && (at_once || are_a_zone_apart(a, b)) && are_alike(a, b) ? MATCH_TWIN : MATCH_NONE;
}

/* Each of these gives whether the merged fact differs from the stored one. */

static bool merge_number(int64_t *merged, int64_t stored, int64_t absent) {
    if (*merged == absent)
        *merged = stored;
    return *merged != stored;
}

static bool merge_text(const char **merged, const char *stored) {
    if (!*merged)
        *merged = stored;
    return g_strcmp0(*merged, stored) != 0;
}

static void take_flag(Run *merged, const Run *from, unsigned flag) {
    merged->flags = (merged->flags & ~flag) | (from->flags & flag);
}

/* Whichever of the two is rounded, the stored figure stays: it is the one that the charge was made from. */
static bool merge_memory(Run *merged, const Run *stored) {
    bool is_rounding = ((merged->flags | stored->flags) & RUN_MEMORY_ROUNDED) && stored->mem_kib >= 0 &&
                       ABS(merged->mem_kib - stored->mem_kib) <= stored->mem_kib / ROUNDING_PARTS;
    if (merged->mem_kib == RUN_ABSENT || is_rounding) {
        merged->mem_kib = stored->mem_kib;
        take_flag(merged, stored, RUN_MEMORY_ROUNDED);
    }
    return merged->mem_kib != stored->mem_kib;
}

static bool merge_elapsed(Run *merged, const Run *stored) {
    bool is_worse =
        (merged->flags & RUN_ELAPSED_INVALID) ? stored->elapsed_s >= 0 : merged->elapsed_s == RUN_ABSENT;
    if (is_worse) {
        merged->elapsed_s = stored->elapsed_s;
        take_flag(merged, stored, RUN_ELAPSED_INVALID);
    }
    return merged->elapsed_s != stored->elapsed_s;
}

/* A local time in the hour that comes twice does not overrule an exact one. */
static bool merge_instant(int64_t *merged, int64_t stored, bool is_less_exact) {
    if (is_less_exact && ABS(*merged - stored) == SUMMER_TIME_S)
        *merged = stored;
    return merge_number(merged, stored, 0);
}

static bool merge_times(Run *merged, const Run *stored) {
    /* A copy that may be clipped does not replace one that is not. */
    if ((merged->flags & RUN_CLIPPED) && !(stored->flags & RUN_CLIPPED)) {
        merged->start = stored->start;
        merged->end = stored->end;
        merged->elapsed_s = stored->elapsed_s;
        merged->state = stored->state;
        take_flag(merged, stored, RUN_CLIPPED);
    }
    bool was_unrecorded = stored->flags & RUN_END_UNRECORDED;
    if ((merged->flags & RUN_END_UNRECORDED) && !was_unrecorded) {
        merged->end = stored->end;
        take_flag(merged, stored, RUN_END_UNRECORDED);
    }
    bool is_less_exact = merged->local_origin && !stored->local_origin;
    bool differs = merge_number(&merged->submit, stored->submit, 0);
    differs |= merge_instant(&merged->start, stored->start, is_less_exact);
    differs |= merge_instant(&merged->end, stored->end, is_less_exact);
    differs |= merge_elapsed(merged, stored);
    if (is_less_exact)
        merged->local_origin = 0;
    return differs;
}

static bool merge_figures(Run *merged, const Run *stored) {
    bool differs = merge_memory(merged, stored);
    differs |= merge_number(&merged->limit_s, stored->limit_s, RUN_ABSENT);
    differs |= merge_number(&merged->nodes, stored->nodes, RUN_ABSENT);
    differs |= merge_number(&merged->cpus, stored->cpus, RUN_ABSENT);
    differs |= merge_number(&merged->billing, stored->billing, RUN_ABSENT);
    differs |= merge_number(&merged->gpus, stored->gpus, RUN_ABSENT);
    differs |= merge_number(&merged->energy_j, stored->energy_j, RUN_ABSENT);
    merged->flags |= stored->flags & RUN_ENERGY_INVALID;
    differs |= merge_number(&merged->cpu_used_s, stored->cpu_used_s, RUN_ABSENT);
    if (merged->mem_peak_kib == RUN_ABSENT)
        take_flag(merged, stored, RUN_PEAK_OF_ONE_TASK);
    differs |= merge_number(&merged->mem_peak_kib, stored->mem_peak_kib, RUN_ABSENT);
    differs |= merge_number(&merged->gpu_used_s, stored->gpu_used_s, RUN_ABSENT);
    differs |= merge_number(&merged->deferred_s, stored->deferred_s, 0);
    return differs;
}

static bool merge_texts(Run *merged, const Run *stored) {
    merge_text(&merged->name, stored->name);
    merge_text(&merged->cluster, stored->cluster);
    if (merged->tres && strchr(merged->tres, '?') && stored->tres && !strchr(stored->tres, '?'))
        merged->tres = stored->tres;
    bool differs = merge_text(&merged->tres, stored->tres);
    differs |= merge_text(&merged->pbs_resources, stored->pbs_resources);
    differs |= merge_text(&merged->account, stored->account);
    differs |= merge_text(&merged->user, stored->user);
    differs |= merge_text(&merged->group, stored->group);
    differs |= merge_text(&merged->partition, stored->partition);
    differs |= merge_text(&merged->qos, stored->qos);
    /* sacct prints no reservation for a job that started in the reservation's first second. */
    merged->flags |= stored->flags & RUN_RESERVATION_UNNAMED;
    bool is_unnamed = merged->flags & RUN_RESERVATION_UNNAMED;
    if (g_strcmp0(merged->reservation, "") == 0 && (stored->reservation || is_unnamed))
        merged->reservation = NULL;
    if (!merged->reservation && !(is_unnamed && g_strcmp0(stored->reservation, "") == 0))
        merged->reservation = stored->reservation;
    differs |= g_strcmp0(merged->reservation, stored->reservation) != 0;
    differs |= merge_text(&merged->state, stored->state);
    return differs;
}

/* Only a polled source can know these flags. They describe the run's times, so they last while its end does.
 */
static bool merge_time_flags(Run *merged, const Run *stored) {
    const unsigned flags = RUN_WITHIN_OVERTIME | RUN_INCLUDES_WAITS;
    if (merged->end == stored->end)
        merged->flags |= stored->flags & flags;
    if (merged->end > stored->end)
        merged->flags |= stored->flags & RUN_INCLUDES_WAITS;
    return (merged->flags ^ stored->flags) & flags;
}

bool run_merge(const Run *stored, const Run *incoming, Run *merged) {
    Run next = *incoming;
    if (!(stored->flags & RUN_RAW_ID_ONLY))
        take_flag(&next, stored, RUN_RAW_ID_ONLY);
    next.flags |= stored->flags & RUN_PREPAID;
    bool differs = merge_number(&next.job_id, stored->job_id, 0);
    differs |= merge_number(&next.task_id, stored->task_id, 0);
    differs |= merge_times(&next, stored);
    differs |= merge_time_flags(&next, stored);
    differs |= merge_figures(&next, stored);
    differs |= merge_texts(&next, stored);
    *merged = next;
    return differs;
}
