#include "daemon/poll/windows.h"

#include "daemon/poll/walk.h"
#include "lib/base/compare.h"

enum {
    FIRST_LENGTH_S = 4 * 3600,
    GROWTH_MAX = 8,
    STRIDE_MIN = 499,
    STRIDE_SHARE = 256,
    SLURM_JOB_ID_MAX = 1 << 26,
};

typedef struct {
    int64_t end;  /* first, for compare_int64 */
    int64_t runs; /* that it stands for */
} Landmark;

Windows windows_new(Span span) {
    return (Windows){span, FIRST_LENGTH_S, g_array_new(FALSE, FALSE, sizeof(Landmark))};
}

void windows_clear(Windows *windows) {
    g_array_unref(windows->landmarks);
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
        /* An array's first id brings all its tasks, which were not drawn. */
        if (run->end && g_array_binary_search((GArray *)ids, &run->job_id, compare_int64, NULL))
            g_array_append_vals(windows->landmarks, &(Landmark){run->end, stride_at(run->job_id)}, 1);
    }
    g_array_sort(windows->landmarks, compare_int64);
}

/* The oldest instant that a window can reach before the sample says that it is full. It stops short of the
 * landmark that fills it, so a burst gets a window of its own second. */
static int64_t full_at(const Windows *windows) {
    int64_t runs = 0;
    for (guint i = windows->landmarks->len; i-- > 0;) {
        const Landmark *landmark = &g_array_index(windows->landmarks, Landmark, i);
        runs += landmark->end <= windows->left.to ? landmark->runs : 0;
        if (runs > WALK_ROWS)
            return MIN(landmark->end + 1, windows->left.to);
    }
    return 0;
}

bool windows_next(Windows *windows, Span *window) {
    Span *left = &windows->left;
    if (left->to < left->from)
        return false;
    int64_t full = full_at(windows);
    *window = (Span){MAX(MAX(left->to - windows->length_s + 1, full), left->from), left->to};
    left->to = window->from - 1;
    return true;
}

void windows_learn(Windows *windows, Span window, int64_t rows) {
    int64_t length_s = window.to - window.from + 1;
    int64_t fitting_s = MIN(length_s * WALK_ROWS / MAX(rows, 1), length_s * GROWTH_MAX);
    /* A burst in one second says nothing of the time around it. */
    if (rows > WALK_ROWS * 5 / 4 ? length_s > 1 : fitting_s > windows->length_s)
        windows->length_s = MAX(fitting_s, 1);
}
