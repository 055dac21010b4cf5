#include "daemon/poll/progress.h"

enum {
    FLAWS_MAX = 100 /* more are joined to the last */
};

static Flaw *flaw_at(const Progress *progress, guint index) {
    return &g_array_index(progress->flaws, Flaw, index);
}

static void flaw_clear(void *flaw) {
    g_free(((Flaw *)flaw)->cause);
}

static Span *gap_at(const Progress *progress, guint index) {
    return &g_array_index(progress->gaps, Span, index);
}

static Span span_read(const json_t *object) {
    return (Span){json_get_integer(object, "from"), json_get_integer(object, "to")};
}

static Span span_within(Span span, Span bounds) {
    return (Span){MAX(span.from, bounds.from), MIN(span.to, bounds.to)};
}

Progress progress_read(const json_t *cursor) {
    Progress progress = {.from = json_get_integer(cursor, "from"),
                         .through = json_get_integer(cursor, "through"),
                         .gaps = g_array_new(FALSE, FALSE, sizeof(Span)),
                         .flaws = g_array_new(FALSE, FALSE, sizeof(Flaw)),
                         .oldest_end = json_get_integer(cursor, "oldest_end"),
                         .has_read_runs = json_get_flag(cursor, "has_read_runs"),
                         .swept = json_get_integer(cursor, "swept"),
                         .swept_deep = json_get_integer(cursor, "swept_deep")};
    size_t index = 0;
    const json_t *gap = NULL;
    json_array_foreach (json_object_get(cursor, "gaps"), index, gap)
        g_array_append_vals(progress.gaps, (Span[]){span_read(gap)}, 1);
    g_array_set_clear_func(progress.flaws, flaw_clear);
    const json_t *flaw = NULL;
    json_array_foreach (json_object_get(cursor, "flaws"), index, flaw)
        g_array_append_vals(progress.flaws, &(Flaw){span_read(flaw), g_strdup(json_get_text(flaw, "cause"))},
                            1);
    return progress;
}

json_t *progress_json(const Progress *progress) {
    json_t *gaps = json_array();
    for (guint i = 0; i < progress->gaps->len; i++)
        json_array_append_new(gaps, json_pack("{s:I, s:I}", "from", (json_int_t)gap_at(progress, i)->from,
                                              "to", (json_int_t)gap_at(progress, i)->to));
    json_t *flaws = json_array();
    for (guint i = 0; i < progress->flaws->len; i++) {
        const Flaw *flaw = flaw_at(progress, i);
        json_array_append_new(flaws, json_pack("{s:I, s:I, s:o}", "from", (json_int_t)flaw->span.from, "to",
                                               (json_int_t)flaw->span.to, "cause", json_text(flaw->cause)));
    }
    return json_pack("{s:I, s:I, s:o, s:o, s:I, s:b, s:I, s:I}", "from", (json_int_t)progress->from,
                     "through", (json_int_t)progress->through, "gaps", gaps, "flaws", flaws, "oldest_end",
                     (json_int_t)progress->oldest_end, "has_read_runs", progress->has_read_runs, "swept",
                     (json_int_t)progress->swept, "swept_deep", (json_int_t)progress->swept_deep);
}

void progress_clear(Progress *progress) {
    g_clear_pointer(&progress->gaps, g_array_unref);
    g_clear_pointer(&progress->flaws, g_array_unref);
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
        *gap = span_within(*gap, charged);
        if (gap->to < gap->from)
            g_array_remove_index(progress->gaps, i);
    }
    for (guint i = progress->flaws->len; i-- > 0;)
        if (spans_overlap(flaw_at(progress, i)->span, charged))
            flaw_at(progress, i)->span = span_within(flaw_at(progress, i)->span, charged);
        else
            g_array_remove_index(progress->flaws, i);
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

static int compare_flaws(const void *left, const void *right) {
    const Flaw *a = left, *b = right;
    return (a->span.from > b->span.from) - (a->span.from < b->span.from);
}

/* The flaw that a record met again belongs to, or NULL. */
static Flaw *find_flaw(const Progress *progress, Span span, const char *cause) {
    for (guint i = 0; i < progress->flaws->len; i++)
        if (spans_overlap(flaw_at(progress, i)->span, span) &&
            g_strcmp0(flaw_at(progress, i)->cause, cause) == 0)
            return flaw_at(progress, i);
    return progress->flaws->len < FLAWS_MAX ? NULL : flaw_at(progress, FLAWS_MAX - 1);
}

bool progress_add_flaw(Progress *progress, Span span, Span charged, const char *cause) {
    if (!spans_overlap(span, charged))
        return false;
    span = span_within(span, charged);
    Flaw *known = find_flaw(progress, span, cause);
    if (known)
        *known = (Flaw){spans_joined(known->span, span), known->cause};
    else
        g_array_append_vals(progress->flaws, &(Flaw){span, g_strdup(cause)}, 1);
    g_array_sort(progress->flaws, compare_flaws);
    return !known;
}

Span progress_doubt_flaw(Progress *progress, guint index) {
    for (guint i = 0; i < progress->flaws->len; i++)
        flaw_at(progress, i)->is_doubted = i == index;
    return flaw_at(progress, index)->span;
}

void progress_drop_doubted(Progress *progress) {
    for (guint i = progress->flaws->len; i-- > 0;)
        if (flaw_at(progress, i)->is_doubted)
            g_array_remove_index(progress->flaws, i);
}

const Flaw *progress_first_flaw(const Progress *progress) {
    return progress->flaws->len ? flaw_at(progress, 0) : NULL;
}

static bool is_backfilling(const Progress *progress) {
    return progress->gaps->len > 0 && gap_at(progress, 0)->from == progress->from;
}

Span progress_complete(const Progress *progress) {
    if (progress->through < progress->from || !progress->from || is_backfilling(progress))
        return (Span){0, 0};
    int64_t through = progress->gaps->len ? gap_at(progress, 0)->from - 1 : progress->through;
    const Flaw *flaw = progress_first_flaw(progress);
    if (flaw)
        through = MIN(through, flaw->span.from - 1);
    if (through < 1)
        return (Span){0, 0};
    /* With no `since`, nothing is known of what Slurm may have purged. */
    return (Span){progress->from > 1 ? progress->from : progress->oldest_end, through};
}
