/* What running and waiting jobs reserve. */
#include "lib/ingest/write.h"

#include "lib/ingest/prepaid.h"
#include "lib/ledger/accounts.h"
#include "lib/ledger/runs/open.h"
#include "lib/pricing/identity.h"

/* A job with no time limit reserves one to two days ahead, and a runaway no more than this in all. */
enum {
    HORIZON_MAX_DAYS = 90
};

typedef struct {
    const OpenJob *jobs;
    size_t count;
} OpenSet;

typedef struct {
    RunKey key;
    int64_t digest;
    bool is_seen;
} Listed;

static int64_t reserved_seconds(const Run *run, int64_t from, int64_t now) {
    if (run->limit_s >= 0)
        return MAX(run->limit_s - (from ? from - run->start : 0), 1);
    int64_t days = from ? MAX(now - from, 0) / SECONDS_PER_DAY + 2 : 1;
    return MIN(days, HORIZON_MAX_DAYS) * SECONDS_PER_DAY;
}

static uint64_t mix(uint64_t digest, uint64_t value) {
    digest = (digest ^ value) * 0x9e3779b97f4a7c15U;
    return digest ^ digest >> 32;
}

uint64_t job_digest(const OpenJob *job) {
    const Run *run = &job->run;
    const int64_t numbers[] = {
        run->job_id,   run->task_id, run->submit, run->start,   run->end,     run->end ? run->elapsed_s : 0,
        run->limit_s,  run->nodes,   run->cpus,   run->mem_kib, run->billing, run->gpus,
        run->energy_j, run->flags,   job->count};
    const char *texts[] = {run->tres, run->account,     run->user,  run->group, run->partition,
                           run->qos,  run->reservation, run->state, run->name};
    uint64_t digest = 1;
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        digest = mix(digest, (uint64_t)numbers[i]);
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        digest = mix(digest, texts[i] ? g_str_hash(texts[i]) : 0);
    return digest;
}

static void price(Ingest *ingest, Pricer *pricer, const Run *run, OpenRun *open) {
    open->priced = ingest_fresh_run(ingest, run);
    Price projected;
    pricer_project(pricer, &open->priced.run, open->from ? open->from : ingest->now, open->seconds,
                   &projected);
    for (int i = 0; i < projected.charge_count; i++)
        projected.charges[i].amount =
            (int64_t)MIN((Amount)projected.charges[i].amount * open->count, INT64_MAX);
    ingest_apply_price(ingest, &open->priced, &projected);
}

static bool write_open(Ingest *ingest, GArray *fresh, DbTable *outdated, GError **error) {
    Db *db = ingest->db;
    g_autoptr(GPtrArray) runs = g_ptr_array_new();
    for (guint i = 0; i < fresh->len; i++)
        g_ptr_array_add(runs, &g_array_index(fresh, OpenRun, i).priced);
    if (!runs_resolve(db, ingest->names, ingest->cluster, runs, error))
        return false;
    g_autoptr(DbRows) former_accounts = open_runs_delete(db, ingest->cluster->id, outdated, error);
    if (!former_accounts)
        return false;
    g_autoptr(DbTable) accounts = db_table_new(1);
    for (int row = 0; row < db_count(former_accounts); row++)
        db_table_add(accounts, DB_INT(db_id(former_accounts, row, 0)));
    for (guint i = 0; i < runs->len; i++)
        db_table_add(accounts, DB_ID(((StoredRun *)runs->pdata[i])->account));
    accounts_lock(db, accounts);
    open_runs_insert(db, ingest->cluster->id, (const OpenRun *)fresh->data, fresh->len);
    return true;
}

static bool set_open(Ingest *ingest, void *context, GError **error) {
    const OpenSet *set = context;
    const Cluster *cluster = ingest->cluster;
    Pricer *pricer = ingest_pricer(ingest, cluster->tariff, error);
    g_autoptr(DbRows) rows = pricer ? open_runs_list(ingest->db, cluster->id, error) : NULL;
    if (!rows)
        return false;
    g_autofree Listed *listed = g_new(Listed, (size_t)db_count(rows));
    g_autoptr(GHashTable) by_key = g_hash_table_new(run_key_hash, run_key_equal);
    for (int row = 0; row < db_count(rows); row++) {
        listed[row] = (Listed){{cluster->id, db_int(rows, row, "job"), db_int(rows, row, "key_time")},
                               db_int(rows, row, "digest")};
        g_hash_table_add(by_key, &listed[row]);
    }
    g_autoptr(GArray) fresh = g_array_new(FALSE, FALSE, sizeof(OpenRun));
    for (size_t i = 0; i < set->count; i++) {
        OpenJob *job = &(OpenJob){set->jobs[i].run, set->jobs[i].count};
        Run *run = &job->run;
        if (!ingest_mark_prepaid(ingest, run, false, NULL, error))
            return false;
        OpenRun open = {.from = run->start ? run_billed_from(run) : 0,
                        .count = CLAMP(job->count, 1, INT32_MAX)};
        open.seconds = reserved_seconds(run, open.from, ingest->now);
        open.digest =
            (int64_t)(mix(mix(job_digest(job), (uint64_t)open.seconds), (uint64_t)cluster->tariff) >> 1);
        Listed *same =
            g_hash_table_lookup(by_key, &(RunKey){cluster->id, run_key_job(run), run_key_time(run)});
        if (same && same->digest == open.digest) {
            same->is_seen = true;
            continue;
        }
        price(ingest, pricer, run, &open);
        g_array_append_val(fresh, open);
    }
    g_autoptr(DbTable) outdated = db_table_new(2);
    for (int row = 0; row < db_count(rows); row++)
        if (!listed[row].is_seen)
            db_table_add(outdated, DB_INT(listed[row].key.job), DB_INT(listed[row].key.time));
    return (fresh->len == 0 && db_table_rows(outdated) == 0) || write_open(ingest, fresh, outdated, error);
}

bool ingest_set_open(Ingest *ingest, const OpenJob *jobs, size_t count, GError **error) {
    return ingest_write_new(ingest, set_open, &(OpenSet){jobs, count}, error);
}
