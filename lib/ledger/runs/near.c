/* Finding the stored runs that a batch of records may repeat. */
#include "lib/ledger/runs/runs.h"

#include "lib/base/compare.h"
#include "sql/ledger/runs/runs.sql.h"

enum {
    ID_GAP_MAX = 4
};

/* Ids mostly come in unbroken stretches, and one look-up of a stretch costs little more than one of an id. */
static DbTable *stretches_of(GArray *ids) {
    g_array_sort(ids, compare_int64);
    const JobId *sorted = (const JobId *)ids->data;
    DbTable *stretches = db_table_new(2);
    for (guint first = 0, last = 0; first < ids->len; first = ++last) {
        while (last + 1 < ids->len && sorted[last + 1] <= sorted[last] + ID_GAP_MAX)
            last++;
        db_table_add(stretches, DB_INT(sorted[first]), DB_INT(sorted[last]));
    }
    return stretches;
}

static void add_id(GArray *ids, JobId id) {
    if (id)
        g_array_append_val(ids, id);
}

/* What is sought, by each of the three indexes. */
typedef struct {
    GArray *keys, *others; /* of JobId */
    DbTable *half_times;
} Search;

typedef void Seeker(Search *search, const Run *run, int64_t time);

static DbRows *search_for(Db *db, int32_t cluster, const GArray *runs, KeyTime *key_time, Seeker *seek,
                          GError **error) {
    g_autoptr(GArray) key_ids = g_array_new(FALSE, FALSE, sizeof(JobId));
    g_autoptr(GArray) other_ids = g_array_new(FALSE, FALSE, sizeof(JobId));
    g_autoptr(DbTable) half_times = db_table_new(1);
    Search search = {key_ids, other_ids, half_times};
    int64_t first = INT64_MAX;
    int64_t last = 0;
    for (guint i = 0; i < runs->len; i++) {
        const Run *run = &g_array_index(runs, Run, i);
        int64_t time = key_time(run);
        first = MIN(first, time);
        last = MAX(last, time);
        seek(&search, run, time);
    }
    g_autoptr(DbTable) keys = stretches_of(key_ids);
    g_autoptr(DbTable) others = stretches_of(other_ids);
    /* A recurring job keeps one id for years, so look only as far as two time zones can lie apart. */
    return db_query(db, error, sql_runs_near, DB_INT(cluster), DB_TABLE(keys), DB_TABLE(others),
                    DB_TABLE(half_times), DB_INT((Amount)first - ZONES_APART_MAX_S),
                    DB_INT((Amount)last + ZONES_APART_MAX_S));
}

static void seek_near(Search *search, const Run *run, int64_t time) {
    add_id(search->keys, run->job_id);
    add_id(search->keys, run->task_id);
    /* A record that has both ids finds the run under whichever is its key. */
    add_id(search->others, run->job_id && run->task_id ? 0 : run->job_id + run->task_id);
    if (!run->job_id || (run->flags & RUN_RAW_ID_ONLY))
        db_table_add(search->half_times, DB_INT(time % ZONE_STEP_S * 2 + (run->job_id != 0)));
}

DbRows *runs_near(Db *db, int32_t cluster, const GArray *runs, KeyTime *key_time, GError **error) {
    return search_for(db, cluster, runs, key_time, seek_near, error);
}

static void seek_task(Search *search, const Run *run, G_GNUC_UNUSED int64_t time) {
    add_id(search->others, run->task_id);
}

DbRows *runs_of_same_tasks(Db *db, int32_t cluster, const GArray *runs, KeyTime *key_time, GError **error) {
    return search_for(db, cluster, runs, key_time, seek_task, error);
}
