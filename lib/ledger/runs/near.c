/* Finding the stored runs that a batch of records may repeat. */
#include "lib/ledger/runs/runs.h"

#include "lib/base/compare.h"
#include "sql/ledger/runs/runs.sql.h"

enum {
    ID_GAP_MAX = 4
};

/* Ids mostly come in unbroken ranges, and one look-up of a range costs little more than one of an id. */
static DbTable *ranges_of(GArray *ids) {
    g_array_sort(ids, compare_int64);
    const JobId *sorted = (const JobId *)ids->data;
    DbTable *ranges = db_table_new(2);
    for (guint first = 0, last = 0; first < ids->len; first = ++last) {
        while (last + 1 < ids->len && sorted[last + 1] <= sorted[last] + ID_GAP_MAX)
            last++;
        db_table_add(ranges, DB_INT(sorted[first]), DB_INT(sorted[last]));
    }
    return ranges;
}

static void add_id(GArray *ids, JobId id) {
    if (id)
        g_array_append_val(ids, id);
}

/* One look-up in each of three indexes: by `job`, by `other_job`, and by the times of runs with half an id.
 */
static DbRows *look_up(Db *db, int32_t cluster, const GPtrArray *runs, bool only_tasks, GError **error) {
    g_autoptr(GArray) jobs = g_array_new(FALSE, FALSE, sizeof(JobId));
    g_autoptr(GArray) other_jobs = g_array_new(FALSE, FALSE, sizeof(JobId));
    g_autoptr(DbTable) half_times = db_table_new(1);
    int64_t first = INT64_MAX;
    int64_t last = 0;
    for (guint i = 0; i < runs->len; i++) {
        const StoredRun *sought = runs->pdata[i];
        const Run *run = &sought->run;
        first = MIN(first, sought->key.time);
        last = MAX(last, sought->key.time);
        if (only_tasks) {
            add_id(other_jobs, run->task_id);
            continue;
        }
        add_id(jobs, run->job_id);
        add_id(jobs, run->task_id);
        /* A record that has both ids finds the run under whichever is its key. */
        if (!run->job_id || !run->task_id)
            add_id(other_jobs, sought->key.job);
        if (!run->job_id || (run->flags & RUN_RAW_ID_ONLY))
            db_table_add(half_times, DB_INT(sought->key.time % ZONE_STEP_S * 2 + (run->job_id != 0)));
    }
    g_autoptr(DbTable) job_ranges = ranges_of(jobs);
    g_autoptr(DbTable) other_ranges = ranges_of(other_jobs);
    /* A recurring job keeps one id for years, so look only as far as two time zones can lie apart. */
    return db_query(db, error, sql_runs_near, DB_INT(cluster), DB_TABLE(job_ranges), DB_TABLE(other_ranges),
                    DB_TABLE(half_times), DB_INT((Amount)first - ZONES_APART_MAX_S),
                    DB_INT((Amount)last + ZONES_APART_MAX_S));
}

DbRows *runs_near(Db *db, int32_t cluster, const GPtrArray *runs, GError **error) {
    return look_up(db, cluster, runs, false, error);
}

DbRows *runs_of_same_tasks(Db *db, int32_t cluster, const GPtrArray *runs, GError **error) {
    return look_up(db, cluster, runs, true, error);
}
