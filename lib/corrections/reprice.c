#include "lib/corrections/reprice.h"

#include "lib/ingest/scan.h"
#include "sql/corrections/corrections.sql.h"

json_t *repricing_start(Db *db, const Repricing *repricing, Actor actor, const char *reason, GError **error) {
    int32_t tariff = TARIFF_DEFAULT_ID;
    g_autoptr(Cluster) cluster = cluster_get(db, repricing->cluster, error);
    if (!cluster || !(tariff_is_default(repricing->tariff) ||
                      tariffs_keep(db, tariff_text(repricing->tariff), &tariff, error)))
        return NULL;
    g_autoptr(json_t) terms = json_pack("{sssisoso}", "cluster", cluster->name, "tariff", tariff, "from",
                                        json_day(repricing->from), "to", json_day(repricing->to));
    json_int_t entry = journal_add(db, &(Entry){"reprice", actor, .reason = reason, .detail = terms}, error);
    json_object_set_new(terms, "entry", json_integer(entry));
    json_int_t task = entry ? task_create(db, cluster->id, "reprice", terms, actor, error) : 0;
    return task ? json_pack("{sI ss sI sb}", "id", task, "state", "queued", "entry", entry, "in_force",
                            tariff == cluster->tariff)
                : NULL;
}

typedef struct {
    json_int_t day, job, time; /* of the last run done */
    json_int_t total, runs, changed, held, skipped;
} Checkpoint;

#define CHECKPOINT_FORMAT "[IIIIIIII]"

typedef struct {
    const Task *task;
    json_int_t entry;
    int tariff;
    Day to;
    Checkpoint committed, next; /* separate, because a page is repeated after a deadlock */
    bool is_last;
} RepricingTask;

static bool reprice_run(Ingest *ingest, RepricingTask *work, Pricer *pricer, const StoredRun *stored,
                        GError **error) {
    Checkpoint *at = &work->next;
    at->day = stored->last_day;
    at->job = stored->key.job;
    at->time = stored->key.time;
    at->runs++;
    StoredRun revised;
    bool is_skipped = false;
    int32_t account = 0;
    if (!ingest_reprice(ingest, stored, pricer, &revised, &is_skipped, error) ||
        !ingest_find_account(ingest, &revised, &account, error))
        return false;
    if (is_skipped) {
        at->skipped++;
        return true;
    }
    revised.tariff = work->tariff;
    at->changed += account != stored->account || !stored_runs_cost_alike(stored, &revised);
    at->held += (revised.marks & MARK_HELD) != 0;
    ingest_replace(ingest, stored, &revised, work->entry);
    return true;
}

static bool reprice_page(Ingest *ingest, void *context, GError **error) {
    RepricingTask *work = context;
    const Checkpoint *after = &work->committed;
    Pricer *pricer = ingest_pricer(ingest, work->tariff, error);
    if (!pricer)
        return false;
    DbRows *rows = db_query(ingest->db, error, sql_runs_to_reprice, DB_INT(work->task->cluster),
                            DB_DAY(after->day), DB_DAY(work->to), DB_INT(work->tariff), DB_INT(after->job),
                            DB_INT(after->time), DB_INT(PAGE_RUNS));
    const GArray *runs = ingest_read(ingest, rows, error);
    if (!runs)
        return false;
    work->next = work->committed;
    work->is_last = runs->len < PAGE_RUNS;
    for (guint i = 0; i < runs->len; i++)
        if (!reprice_run(ingest, work, pricer, &g_array_index(runs, StoredRun, i), error))
            return false;
    const Checkpoint *at = &work->next;
    g_autoptr(json_t) checkpoint = json_pack(CHECKPOINT_FORMAT, at->day, at->job, at->time, at->total,
                                             at->runs, at->changed, at->held, at->skipped);
    return task_report(ingest->db, work->task, at->runs, MAX(at->total, at->runs), checkpoint, error);
}

static bool resume(Db *db, RepricingTask *work, GError **error) {
    const char *from = NULL;
    const char *to = NULL;
    Day first = 0;
    if (json_unpack(work->task->parameters, "{sIsissss}", "entry", &work->entry, "tariff", &work->tariff,
                    "from", &from, "to", &to) != 0)
        return fail(error, ERROR_INTERNAL, "bad_task", "the task's parameters are not those of a repricing");
    if (!day_parse(from, &first, error) || !day_parse(to, &work->to, error))
        return false;
    Checkpoint *at = &work->committed;
    if (json_unpack(work->task->checkpoint, CHECKPOINT_FORMAT, &at->day, &at->job, &at->time, &at->total,
                    &at->runs, &at->changed, &at->held, &at->skipped) == 0)
        return true;
    g_autoptr(DbRows) count = db_query(db, error, sql_count_runs_to_reprice, DB_INT(work->task->cluster),
                                       DB_DAY(first), DB_DAY(work->to), DB_INT(work->tariff));
    *at = (Checkpoint){first, INT64_MIN, INT64_MIN, count ? db_int(count, 0, 0) : 0};
    return count;
}

json_t *repricing_run(Db *db, const Task *task, const atomic_bool *stop, GError **error) {
    RepricingTask work = {task};
    g_autoptr(Ingest) ingest = ingest_new(db, task->cluster, &(IngestOptions){.stop = stop}, error);
    if (!ingest || !resume(db, &work, error))
        return NULL;
    for (; !work.is_last; work.committed = work.next)
        if (!ingest_write_stored(ingest, (AccountWatch){0}, reprice_page, &work, error))
            return NULL;
    return json_pack("{sIsIsIsI}", "runs", work.next.runs, "changed", work.next.changed, "held",
                     work.next.held, "skipped", work.next.skipped);
}
