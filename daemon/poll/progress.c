#include "daemon/poll/progress.h"

enum {
    BAD_RANGES_MAX = 100 /* more are joined to the last */
};

static BadRange *bad_range_at(const Progress *progress, guint index) {
    return &g_array_index(progress->bad_ranges, BadRange, index);
}

static void bad_range_clear(void *bad) {
    g_free(((BadRange *)bad)->cause);
}

static TimeRange *gap_at(const Progress *progress, guint index) {
    return &g_array_index(progress->gaps, TimeRange, index);
}

static TimeRange range_read(const json_t *object) {
    return (TimeRange){json_get_integer(object, "from"), json_get_integer(object, "to")};
}

static json_t *range_json(TimeRange range) {
    return json_pack("{s:I, s:I}", "from", (json_int_t)range.from, "to", (json_int_t)range.to);
}

Progress progress_read(const json_t *cursor) {
    Progress progress = {.from = json_get_integer(cursor, "from"),
                         .through = json_get_integer(cursor, "through"),
                         .gaps = g_array_new(FALSE, FALSE, sizeof(TimeRange)),
                         .bad_ranges = g_array_new(FALSE, FALSE, sizeof(BadRange)),
                         .oldest_end = json_get_integer(cursor, "oldest_end"),
                         .has_read_runs = json_get_flag(cursor, "has_read_runs"),
                         .swept = json_get_integer(cursor, "swept"),
                         .swept_deep = json_get_integer(cursor, "swept_deep"),
                         .slow_sweep = range_read(json_object_get(cursor, "slow_sweep")),
                         .slurmdbd = g_strdup(json_get_text(cursor, "slurmdbd"))};
    size_t index = 0;
    const json_t *gap = NULL;
    json_array_foreach (json_object_get(cursor, "gaps"), index, gap)
        g_array_append_vals(progress.gaps, (TimeRange[]){range_read(gap)}, 1);
    g_array_set_clear_func(progress.bad_ranges, bad_range_clear);
    /* The stored name of the bad ranges is "flaws". */
    const json_t *bad = NULL;
    json_array_foreach (json_object_get(cursor, "flaws"), index, bad)
        g_array_append_vals(progress.bad_ranges,
                            &(BadRange){range_read(bad), g_strdup(json_get_text(bad, "cause"))}, 1);
    return progress;
}

json_t *progress_json(const Progress *progress) {
    json_t *gaps = json_array();
    for (guint i = 0; i < progress->gaps->len; i++)
        json_array_append_new(gaps, range_json(*gap_at(progress, i)));
    json_t *bad_ranges = json_array();
    for (guint i = 0; i < progress->bad_ranges->len; i++) {
        json_t *bad = range_json(bad_range_at(progress, i)->range);
        json_object_set_new(bad, "cause", json_text(bad_range_at(progress, i)->cause));
        json_array_append_new(bad_ranges, bad);
    }
    return json_pack("{s:I, s:I, s:o, s:o, s:I, s:b, s:I, s:I, s:o, s:o}", "from", (json_int_t)progress->from,
                     "through", (json_int_t)progress->through, "gaps", gaps, "flaws", bad_ranges,
                     "oldest_end", (json_int_t)progress->oldest_end, "has_read_runs", progress->has_read_runs,
                     "swept", (json_int_t)progress->swept, "swept_deep", (json_int_t)progress->swept_deep,
                     "slow_sweep", range_json(progress->slow_sweep), "slurmdbd",
                     json_text(progress->slurmdbd));
}

void progress_clear(Progress *progress) {
    g_clear_pointer(&progress->gaps, g_array_unref);
    g_clear_pointer(&progress->bad_ranges, g_array_unref);
    g_clear_pointer(&progress->slurmdbd, g_free);
}

void progress_fit(Progress *progress, TimeRange charged, int64_t now) {
    if (!progress->from) {
        progress->through = progress->oldest_end = MIN(now - 1, charged.to);
        progress->from = progress->through + 1;
        progress->swept = progress->swept_deep = now;
    }
    if (charged.from < progress->from)
        g_array_prepend_vals(progress->gaps, &(TimeRange){charged.from, progress->from - 1}, 1);
    progress->from = charged.from;
    progress->through = MAX(MIN(progress->through, charged.to), charged.from - 1);
    progress_set_slow_sweep(progress, progress->slow_sweep);
    for (guint i = progress->gaps->len; i-- > 0;) {
        TimeRange *gap = gap_at(progress, i);
        *gap = range_within(*gap, charged);
        if (gap->to < gap->from)
            g_array_remove_index(progress->gaps, i);
    }
    for (guint i = progress->bad_ranges->len; i-- > 0;)
        if (ranges_overlap(bad_range_at(progress, i)->range, charged))
            bad_range_at(progress, i)->range = range_within(bad_range_at(progress, i)->range, charged);
        else
            g_array_remove_index(progress->bad_ranges, i);
}

void progress_skip_to(Progress *progress, int64_t through) {
    if (through <= progress->through)
        return;
    g_array_append_vals(progress->gaps, &(TimeRange){progress->through + 1, through}, 1);
    progress->through = through;
}

void progress_set_gap_end(Progress *progress, int64_t from, int64_t to) {
    for (guint i = progress->gaps->len; i-- > 0;)
        if (gap_at(progress, i)->from == from && (gap_at(progress, i)->to = to) < from)
            g_array_remove_index(progress->gaps, i);
}

void progress_set_slow_sweep(Progress *progress, TimeRange range) {
    range = range_within(range, (TimeRange){progress->from, progress->through});
    progress->slow_sweep = range.from <= range.to ? range : (TimeRange){0, 0};
}

static int compare_bad_ranges(const void *left, const void *right) {
    const BadRange *a = left, *b = right;
    return (a->range.from > b->range.from) - (a->range.from < b->range.from);
}

/* The bad range that already covers this record, or NULL. */
static BadRange *find_bad_range(const Progress *progress, TimeRange range, const char *cause) {
    for (guint i = 0; i < progress->bad_ranges->len; i++)
        if (ranges_overlap(bad_range_at(progress, i)->range, range) &&
            g_strcmp0(bad_range_at(progress, i)->cause, cause) == 0)
            return bad_range_at(progress, i);
    return progress->bad_ranges->len < BAD_RANGES_MAX ? NULL : bad_range_at(progress, BAD_RANGES_MAX - 1);
}

bool progress_add_bad_range(Progress *progress, TimeRange range, TimeRange charged, const char *cause) {
    if (!ranges_overlap(range, charged))
        return false;
    range = range_within(range, charged);
    BadRange *known = find_bad_range(progress, range, cause);
    if (known)
        *known = (BadRange){ranges_joined(known->range, range), known->cause};
    else
        g_array_append_vals(progress->bad_ranges, &(BadRange){range, g_strdup(cause)}, 1);
    g_array_sort(progress->bad_ranges, compare_bad_ranges);
    return !known;
}

TimeRange progress_begin_recheck(Progress *progress, guint index) {
    for (guint i = 0; i < progress->bad_ranges->len; i++)
        bad_range_at(progress, i)->may_be_fixed = i == index;
    return bad_range_at(progress, index)->range;
}

void progress_end_recheck(Progress *progress) {
    for (guint i = progress->bad_ranges->len; i-- > 0;)
        if (bad_range_at(progress, i)->may_be_fixed)
            g_array_remove_index(progress->bad_ranges, i);
}

const BadRange *progress_first_bad_range(const Progress *progress) {
    return progress->bad_ranges->len ? bad_range_at(progress, 0) : NULL;
}

static bool is_backfilling(const Progress *progress) {
    return progress->gaps->len > 0 && gap_at(progress, 0)->from == progress->from;
}

TimeRange progress_complete(const Progress *progress) {
    if (progress->through < progress->from || !progress->from || is_backfilling(progress))
        return (TimeRange){0, 0};
    int64_t through = progress->gaps->len ? gap_at(progress, 0)->from - 1 : progress->through;
    const BadRange *bad = progress_first_bad_range(progress);
    if (bad)
        through = MIN(through, bad->range.from - 1);
    if (through < 1)
        return (TimeRange){0, 0};
    /* With no `since`, nothing is known of what Slurm may have purged. */
    return (TimeRange){progress->from > 1 ? progress->from : progress->oldest_end, through};
}

bool progress_is_finished(const Progress *progress, TimeRange charged) {
    return progress->through >= charged.to && progress->gaps->len == 0 && progress->bad_ranges->len == 0 &&
           progress->swept > charged.to;
}
