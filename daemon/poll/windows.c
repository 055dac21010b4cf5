#include "daemon/poll/windows.h"

#include "lib/base/compare.h"

enum {
    GROWTH_MAX = 8,
    STRIDE_MIN = 499,
    STRIDE_SHARE = 256,
    SLURM_JOB_ID_MAX = 1 << 26,
};

typedef struct {
    int64_t end;  /* first, for compare_int64 */
    int64_t runs; /* that this one represents */
} Sample;

Windows windows_new(TimeRange range) {
    return (Windows){range, FIRST_WINDOW_S, g_array_new(FALSE, FALSE, sizeof(Sample))};
}

void windows_clear(Windows *windows) {
    g_array_unref(windows->samples);
}

/* Wider for higher ids, so that under 2,000 of them cover all that Slurm can give out. */
static int64_t stride_at(JobId id) {
    return MAX(STRIDE_MIN, id / STRIDE_SHARE);
}

GArray *windows_sample_ids(void) {
    GArray *ids = g_array_new(FALSE, FALSE, sizeof(JobId));
    for (JobId id = STRIDE_MIN; id < SLURM_JOB_ID_MAX; id += stride_at(id))
        g_array_append_val(ids, id);
    return ids;
}

void windows_take_sample(Windows *windows, const GArray *ids, const Answer *sample) {
    for (guint i = 0; i < sample->jobs->len; i++) {
        const Run *run = &answer_job(sample, i)->run;
        /* An array's first id brings all its tasks, which are not part of the sample. */
        if (run->end && g_array_binary_search((GArray *)ids, &run->job_id, compare_int64, NULL))
            g_array_append_vals(windows->samples, &(Sample){run->end, stride_at(run->job_id)}, 1);
    }
    g_array_sort(windows->samples, compare_int64);
}

/* The oldest instant that the next window can reach before it is full, by the sample. The window stops before
 * the sample that fills it, so a burst gets a window of one second. */
static int64_t full_at(const Windows *windows) {
    int64_t runs = 0;
    for (guint i = windows->samples->len; i-- > 0;) {
        const Sample *sample = &g_array_index(windows->samples, Sample, i);
        runs += sample->end <= windows->left.to ? sample->runs : 0;
        if (runs > WINDOW_ROWS)
            return MIN(sample->end + 1, windows->left.to);
    }
    return 0;
}

bool windows_next(Windows *windows, TimeRange *window) {
    TimeRange *left = &windows->left;
    if (left->to < left->from)
        return false;
    int64_t full = full_at(windows);
    *window = (TimeRange){MAX(MAX(left->to - windows->length_s + 1, full), left->from), left->to};
    left->to = window->from - 1;
    return true;
}

void windows_learn(Windows *windows, TimeRange window, int64_t rows) {
    int64_t length_s = window.to - window.from + 1;
    int64_t fitting_s = MIN(length_s * WINDOW_ROWS / MAX(rows, 1), length_s * GROWTH_MAX);
    /* A burst in one second says nothing of the time around it. */
    if (rows > WINDOW_ROWS * 5 / 4 ? length_s > 1 : fitting_s > windows->length_s)
        windows->length_s = MAX(fitting_s, 1);
}

static void count_in(Canary *canary, int64_t end, bool is_further_out) {
    if (is_further_out || !canary->runs)
        *canary = (Canary){end};
    canary->runs += end == canary->end;
}

void canaries_add(GArray *canaries, TimeRange window, const Answer *answer) {
    Canary first = {0}, last = {0};
    for (guint i = 0; i < answer->jobs->len; i++) {
        int64_t end = answer_job(answer, i)->run.end;
        if (range_contains(window, end)) {
            count_in(&first, end, end < first.end);
            count_in(&last, end, end > last.end);
        }
    }
    if (first.runs)
        g_array_append_vals(canaries, (Canary[]){first, last}, 2);
}

const Canary *canaries_choose(const GArray *canaries, TimeRange window, TimeRange bounds) {
    const Canary *older = NULL, *newer = NULL;
    for (guint i = 0; i < canaries->len; i++) {
        const Canary *each = &g_array_index(canaries, Canary, i);
        if (each->end >= bounds.from && each->end < window.from && (!older || each->end > older->end))
            older = each;
        if (each->end <= bounds.to && each->end > window.to && (!newer || each->end < newer->end))
            newer = each;
    }
    return !newer || (older && older->runs < newer->runs) ? older : newer;
}

bool canary_verify(Answer *answer, TimeRange window, GError **error) {
    if (answer_is_empty(answer))
        return fail(error, ERROR_UNAVAILABLE, "false_answer", FALSE_ANSWER_MESSAGE);
    guint kept = 0;
    for (guint i = 0; i < answer->jobs->len; i++)
        if (range_contains(window, answer_job(answer, i)->run.end))
            *answer_job(answer, kept++) = *answer_job(answer, i);
    g_array_set_size(answer->jobs, kept);
    return true;
}
