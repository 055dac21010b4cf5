#include "lib/corrections/reprice.h"

#include "lib/corrections/cut_overs.h"
#include "lib/ingest/scan.h"
#include "lib/ledger/runs/repricing.h"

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

/* The checkpoint. */
typedef struct {
    json_int_t day, job, time; /* of the last run done */
    json_int_t total, runs, changed, held, skipped;
} Progress;

#define PROGRESS_FORMAT "[IIIIIIII]"

typedef struct {
    const Task *task;
    json_int_t entry;
    int tariff;
    Day to;
    Progress committed, next; /* apart, since a page is done again after a deadlock */
    bool is_last;
} Job;

static Unrepriced left_to_do(const Job *job) {
    const Progress *at = &job->committed;
    return (Unrepriced){job->tariff, (Day)at->day, job->to, {job->task->cluster, at->job, at->time}};
}

static bool reprice_run(Ingest *ingest, Job *job, Pricer *pricer, GHashTable *cut_overs,
                        const StoredRun *stored, GError **error) {
    Progress *at = &job->next;
    at->day = stored->last_day;
    at->job = stored->key.job;
    at->time = stored->key.time;
    at->runs++;
    StoredRun revised = *stored;
    bool is_priced = ingest_price_again(ingest, &revised, pricer);
    int32_t account = 0;
    if (!ingest_find_account(ingest, &revised, &account, error))
        return false;
    if (!is_priced || cut_overs_crossed(cut_overs, stored, &revised, account, ingest->zone)) {
        at->skipped++;
        return true;
    }
    revised.tariff = job->tariff;
    at->changed += account != stored->account || !stored_runs_cost_alike(stored, &revised);
    at->held += (revised.marks & MARK_HELD) != 0;
    ingest_replace(ingest, stored, &revised, job->entry);
    return true;
}

static bool reprice_page(Ingest *ingest, void *context, GError **error) {
    Job *job = context;
    Unrepriced left = left_to_do(job);
    Pricer *pricer = ingest_pricer(ingest, job->tariff, error);
    const GArray *runs =
        pricer ? ingest_read(ingest, repricing_next(ingest->db, &left, PAGE_RUNS, error), error) : NULL;
    g_autoptr(GHashTable) cut_overs = runs ? cut_overs_load(ingest->db, error) : NULL;
    if (!cut_overs)
        return false;
    job->next = job->committed;
    job->is_last = runs->len < PAGE_RUNS;
    for (guint i = 0; i < runs->len; i++)
        if (!reprice_run(ingest, job, pricer, cut_overs, &g_array_index(runs, StoredRun, i), error))
            return false;
    const Progress *at = &job->next;
    g_autoptr(json_t) checkpoint = json_pack(PROGRESS_FORMAT, at->day, at->job, at->time, at->total, at->runs,
                                             at->changed, at->held, at->skipped);
    return task_report(ingest->db, job->task, at->runs, MAX(at->total, at->runs), checkpoint, error);
}

static bool resume(Db *db, Job *job, GError **error) {
    const char *from = NULL;
    const char *to = NULL;
    Day first = 0;
    if (json_unpack(job->task->parameters, "{sIsissss}", "entry", &job->entry, "tariff", &job->tariff, "from",
                    &from, "to", &to) != 0)
        return fail(error, ERROR_INTERNAL, "bad_task", "the task's parameters are not those of a repricing");
    if (!day_parse(from, &first, error) || !day_parse(to, &job->to, error))
        return false;
    Progress *at = &job->committed;
    if (json_unpack(job->task->checkpoint, PROGRESS_FORMAT, &at->day, &at->job, &at->time, &at->total,
                    &at->runs, &at->changed, &at->held, &at->skipped) == 0)
        return true;
    *at = (Progress){first, INT64_MIN, INT64_MIN};
    Unrepriced left = left_to_do(job);
    int64_t total = 0;
    bool is_counted = repricing_count(db, &left, &total, error);
    at->total = total;
    return is_counted;
}

json_t *repricing_run(Db *db, const Task *task, const atomic_bool *stop, GError **error) {
    Job job = {task};
    g_autoptr(Ingest) ingest = ingest_new(db, task->cluster, &(IngestOptions){.stop = stop}, error);
    if (!ingest || !resume(db, &job, error))
        return NULL;
    for (; !job.is_last; job.committed = job.next)
        if (!ingest_write_stored(ingest, (AccountWatch){0}, reprice_page, &job, error))
            return NULL;
    return json_pack("{sIsIsIsI}", "runs", job.next.runs, "changed", job.next.changed, "held", job.next.held,
                     "skipped", job.next.skipped);
}
