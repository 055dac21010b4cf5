#include "daemon/poll/duplicates.h"

#include "daemon/poll/range_reader.h"
#include "lib/ledger/polling.h"
#include "lib/pricing/identity.h"

static bool ends_before(const ClusterSettings *a, const ClusterSettings *b) {
    return b->since != DAY_NONE && a->until < b->since;
}

static bool may_charge_same_runs(const ClusterSettings *a, const ClusterSettings *b) {
    return a->source != SOURCE_PUSH && b->source != SOURCE_PUSH && !ends_before(a, b) && !ends_before(b, a) &&
           g_ascii_strcasecmp(a->slurm_name, b->slurm_name) == 0;
}

static bool refuse(const ClusterSettings *earlier, const ClusterSettings *later, GError **error) {
    return fail(error, ERROR_INVALID, "duplicate_cluster",
                "[cluster %s] on line %d reads the same jobs as [cluster %s] on line %d, so it is not used. "
                "Remove one section, fix its slurm_name, or give them different dates with since and until",
                later->section.name, later->section.line, earlier->section.name, earlier->section.line);
}

static char *ask_slurmdbd_name(JobSource *source) {
    g_autoptr(Answer) answer = source_query(source, &(SourceQuery){QUERY_PROBE}, (Bounds){0}, NULL);
    return answer ? answer_slurmdbd(answer) : NULL;
}

static bool have_run_in_common(JobSource *a, JobSource *b) {
    g_autoptr(GArray) canaries = g_array_new(FALSE, FALSE, sizeof(Canary));
    int64_t now = instant_now();
    if (!canaries_search(canaries, a, (TimeRange){now, now}, (Bounds){.memory_mib = LARGE_WINDOW_MIB},
                         NULL) ||
        canaries->len == 0)
        return false;
    int64_t end = g_array_index(canaries, Canary, 0).end;
    SourceQuery query = {QUERY_ENDED, {end, end}};
    g_autoptr(Answer) of_a = source_query(a, &query, (Bounds){0}, NULL);
    g_autoptr(Answer) of_b = source_query(b, &query, (Bounds){0}, NULL);
    for (guint i = 0; of_a && of_b && of_a->jobs->len > 0 && i < of_b->jobs->len; i++)
        if (run_match(&answer_job(of_a, 0)->run, &answer_job(of_b, i)->run) == MATCH_SAME)
            return true;
    return false;
}

static bool reach_one_cluster(const ClusterSettings *a, const ClusterSettings *b) {
    ClusterSettings quick_a = cluster_with_short_timeout(a), quick_b = cluster_with_short_timeout(b);
    g_autoptr(JobSource) source_a = source_open(&quick_a);
    g_autoptr(JobSource) source_b = source_open(&quick_b);
    g_autofree char *name_a = ask_slurmdbd_name(source_a);
    g_autofree char *name_b = name_a ? ask_slurmdbd_name(source_b) : NULL;
    return name_b && g_str_equal(name_a, name_b) && have_run_in_common(source_a, source_b);
}

bool duplicates_check_settings(const Settings *settings, GError **error) {
    for (guint later = 1; later < settings->clusters->len; later++)
        for (guint earlier = 0; earlier < later; earlier++) {
            const ClusterSettings *a = settings->clusters->pdata[earlier],
                                  *b = settings->clusters->pdata[later];
            if (may_charge_same_runs(a, b) && reach_one_cluster(a, b))
                return refuse(a, b, error);
        }
    return true;
}

static bool check_not_earlier(const TaskContext *context, int32_t other_id, GError **error) {
    const GPtrArray *clusters = context->settings->clusters;
    for (guint i = 0; i < clusters->len && clusters->pdata[i] != context->cluster; i++) {
        const ClusterSettings *other = clusters->pdata[i];
        if (other->id == other_id && may_charge_same_runs(other, context->cluster))
            return refuse(other, context->cluster, error);
    }
    return true;
}

bool duplicates_drop(const TaskContext *context, GArray *jobs, GError **error) {
    g_autoptr(DbTable) runs = db_table_new(3);
    for (guint i = 0; i < jobs->len; i++) {
        const Run *run = &g_array_index(jobs, OpenJob, i).run;
        db_table_add(runs, DB_INT(run_key_job(run)), DB_INT(run_key_time(run)), DB_INT(run->end));
    }
    g_autoptr(DbRows) found = polling_find_in_namesakes(context->db, context->cluster->id, runs, error);
    if (!found)
        return false;
    for (int row = 0; row < db_count(found); row++) {
        if (!check_not_earlier(context, db_id(found, row, 1), error))
            return false;
        g_array_remove_index_fast(jobs, (guint)db_int(found, row, 0));
    }
    return true;
}
