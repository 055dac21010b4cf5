#include "lib/records/resizes.h"

bool run_follows_resize(const Run *run) {
    return !(run->flags & RUN_PBS) && run->start > 0 && run->start < run->submit;
}

Resizes *resizes_new(void) {
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

static char *resize_key(const Run *run, int64_t resized_at) {
    return g_strdup_printf("%s %s %" G_GINT64_FORMAT, run->cluster ? run->cluster : "", run_label(run).s,
                           resized_at);
}

void resizes_add(Resizes *resizes, const Run *run) {
    if (run->cpus > 0 && g_strcmp0(run->state, "RESIZING") == 0)
        g_hash_table_insert(resizes, resize_key(run, run->end), GSIZE_TO_POINTER(run->cpus));
}

void resizes_check(Resizes *resizes, Run *run) {
    /* A record that is resized again in its first second would find itself. */
    if (!run_follows_resize(run) || run->end <= run->submit)
        return;
    g_autofree char *key = resize_key(run, run->submit);
    int64_t cpus_before = (int64_t)GPOINTER_TO_SIZE(g_hash_table_lookup(resizes, key));
    if (cpus_before > 0 && run->cpus >= cpus_before)
        run->flags |= RUN_INCLUDES_WAITS;
}

bool run_cut_to_later_runs(Run *record, const Run *stored) {
    bool can_run_again = g_strcmp0(stored->state, "REQUEUED") == 0 || run_follows_resize(stored) ||
                         (stored->flags & RUN_INCLUDES_WAITS);
    int64_t later_s = record->end - stored->end;
    bool is_summer_time = later_s == SUMMER_TIME_S && (record->local_origin || stored->local_origin);
    if (!can_run_again || later_s <= 0 || is_summer_time || (stored->flags & (RUN_PBS | RUN_CLIPPED)))
        return false;
    /* Not the time of the requeue: Slurm can leave an empty record with that submit time. */
    record->submit = stored->submit + 1;
    record->start = stored->end;
    bool has_elapsed = record->elapsed_s >= 0 && stored->elapsed_s >= 0;
    record->elapsed_s = has_elapsed ? CLAMP(record->elapsed_s - stored->elapsed_s, 0, later_s) : RUN_ABSENT;
    record->flags |= RUN_INCLUDES_WAITS;
    return true;
}
