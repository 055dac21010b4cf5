#include "daemon/poll/progress.h"

static Span *gap_at(const Progress *progress, guint index) {
    return &g_array_index(progress->gaps, Span, index);
}

static int64_t number_at(const json_t *object, const char *key) {
    return json_integer_value(json_object_get(object, key));
}

Progress progress_read(const json_t *cursor) {
    Progress progress = {.from = number_at(cursor, "from"),
                         .through = number_at(cursor, "through"),
                         .gaps = g_array_new(FALSE, FALSE, sizeof(Span)),
                         .oldest_end = number_at(cursor, "oldest_end"),
                         .swept = number_at(cursor, "swept"),
                         .swept_deep = number_at(cursor, "swept_deep")};
    size_t index = 0;
    const json_t *gap = NULL;
    json_array_foreach (json_object_get(cursor, "gaps"), index, gap)
        g_array_append_vals(progress.gaps, &(Span){number_at(gap, "from"), number_at(gap, "to")}, 1);
    return progress;
}

json_t *progress_json(const Progress *progress) {
    json_t *gaps = json_array();
    for (guint i = 0; i < progress->gaps->len; i++)
        json_array_append_new(gaps, json_pack("{s:I, s:I}", "from", (json_int_t)gap_at(progress, i)->from,
                                              "to", (json_int_t)gap_at(progress, i)->to));
    return json_pack("{s:I, s:I, s:o, s:I, s:I, s:I}", "from", (json_int_t)progress->from, "through",
                     (json_int_t)progress->through, "gaps", gaps, "oldest_end",
                     (json_int_t)progress->oldest_end, "swept", (json_int_t)progress->swept, "swept_deep",
                     (json_int_t)progress->swept_deep);
}

void progress_clear(Progress *progress) {
    g_clear_pointer(&progress->gaps, g_array_unref);
}

void progress_fit(Progress *progress, Span charged, int64_t now) {
    if (!progress->from) {
        progress->through = progress->oldest_end = MIN(now - 1, charged.to);
        progress->from = progress->through + 1;
        progress->swept = progress->swept_deep = now;
    }
    if (charged.from < progress->from)
        g_array_prepend_vals(progress->gaps, &(Span){charged.from, progress->from - 1}, 1);
    progress->from = charged.from;
    progress->through = MAX(MIN(progress->through, charged.to), charged.from - 1);
    for (guint i = progress->gaps->len; i-- > 0;) {
        Span *gap = gap_at(progress, i);
        *gap = (Span){MAX(gap->from, charged.from), MIN(gap->to, charged.to)};
        if (gap->to < gap->from)
            g_array_remove_index(progress->gaps, i);
    }
}

void progress_skip_to(Progress *progress, int64_t through) {
    if (through <= progress->through)
        return;
    g_array_append_vals(progress->gaps, &(Span){progress->through + 1, through}, 1);
    progress->through = through;
}

void progress_narrow(Progress *progress, int64_t from, int64_t to) {
    for (guint i = progress->gaps->len; i-- > 0;)
        if (gap_at(progress, i)->from == from && (gap_at(progress, i)->to = to) < from)
            g_array_remove_index(progress->gaps, i);
}

bool progress_is_backfilling(const Progress *progress) {
    return progress->gaps->len > 0 && gap_at(progress, 0)->from == progress->from;
}

Span progress_complete(const Progress *progress) {
    if (progress->through < progress->from || !progress->from || progress_is_backfilling(progress))
        return (Span){0, 0};
    /* With no `since`, nothing is known of what Slurm may have purged. */
    return (Span){progress->from > 1 ? progress->from : progress->oldest_end,
                  progress->gaps->len ? gap_at(progress, 0)->from - 1 : progress->through};
}
