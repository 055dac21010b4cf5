/* A batch of records: which are new, which are known, and which have changed. */
#include "lib/ingest/known.h"
#include "lib/ingest/write.h"
#include "lib/pricing/identity.h"

enum {
    BATCH_RECORDS = 20000
};

typedef struct {
    IngestOutcome outcome;
    StoredRun *run;
    const StoredRun *stored;
} Verdict;

/* Each record has one verdict. */
typedef struct {
    Verdict *verdicts;
    StoredRun *runs;
    KnownRuns *known;
    GPtrArray *changed;
} Batch;

static bool admit(Ingest *ingest, Batch *batch, const Known *twin, Verdict *verdict, GError **error) {
    StoredRun *fresh = verdict->run;
    fresh->marks |= MARK_HELD; /* until it has a price that is not in doubt */
    if (!ingest_price(ingest, fresh, ingest->cluster->tariff, error))
        return false;
    if (twin) {
        fresh->marks |= MARK_HELD | MARK_TWIN;
        fresh->charge_count = 0;
        fresh->hold = "twin";
        fresh->hold_reason =
            "it looks like a stored run, sent again in another time zone or under its other id";
    }
    known_runs_add(batch->known, NULL, fresh);
    verdict->outcome = fresh->marks & MARK_HELD ? INGEST_HELD : INGEST_CHARGED;
    return true;
}

static void adopt(Batch *batch, Known *known, StoredRun *revised) {
    const Run *old = &known->current->run;
    known->current = revised;
    known_runs_index(batch->known, known, old->job_id ? 0 : revised->run.job_id);
    known_runs_index(batch->known, known, old->task_id ? 0 : revised->run.task_id);
}

/* Nothing has been paid for a held run, so a record that mends it needs nobody's consent. */
static bool revisit_held(Ingest *ingest, Batch *batch, Known *known, Verdict *verdict, GError **error) {
    Run merged;
    bool differs = run_merge(&known->current->run, &verdict->run->run, &merged);
    *verdict->run = *known->current;
    stored_run_set_facts(verdict->run, &merged, ingest->zone);
    if (!ingest_price(ingest, verdict->run, ingest->cluster->tariff, error))
        return false;
    bool is_mended = !(verdict->run->marks & MARK_HELD);
    if (is_mended || differs)
        adopt(batch, known, verdict->run);
    verdict->outcome = is_mended ? INGEST_CHARGED : INGEST_DUPLICATE;
    return true;
}

/* Whether the run, given these facts, pays the same amounts to the same pools under its own tariff. */
static bool pays_alike(Ingest *ingest, const StoredRun *current, const Run *facts, StoredRun *revised,
                       bool *is_alike, GError **error) {
    *revised = *current;
    stored_run_set_facts(revised, facts, ingest->zone);
    if (!ingest_price(ingest, revised, current->tariff, error))
        return false;
    *is_alike = stored_runs_cost_alike(current, revised);
    if (!*is_alike || (current->marks & MARK_MOVED))
        return true;
    if (current->bill_to && revised->bill_to && g_ascii_strcasecmp(current->bill_to, revised->bill_to) == 0)
        return true;
    int32_t account = 0;
    bool is_done = ingest_find_account(ingest, revised, &account, error);
    *is_alike = account && account == current->account;
    return is_done;
}

static bool revisit_charged(Ingest *ingest, Batch *batch, Known *known, Verdict *verdict, GError **error) {
    const StoredRun *current = known->current;
    Run incoming = verdict->run->run;
    Run merged;
    bool is_alike = true;
    if (!run_merge(&current->run, &incoming, &merged))
        return true;
    if (!pays_alike(ingest, current, &merged, verdict->run, &is_alike, error))
        return false;
    if (!is_alike) {
        verdict->outcome = INGEST_CHANGED;
        return true;
    }
    /* The stored facts stand, but those that they lack are worth having: above all the second id. */
    Run filled;
    run_merge(&incoming, &current->run, &filled);
    if (!run_merge(&current->run, &filled, &merged))
        return true;
    merged.local_origin = current->run.local_origin;
    if (!pays_alike(ingest, current, &merged, verdict->run, &is_alike, error))
        return false;
    if (is_alike)
        adopt(batch, known, verdict->run);
    return true;
}

static bool judge(Ingest *ingest, Batch *batch, guint index, GError **error) {
    Verdict *verdict = &batch->verdicts[index];
    *verdict = (Verdict){.outcome = INGEST_DUPLICATE, .run = &batch->runs[index]};
    *verdict->run = ingest_fresh_run(ingest, &g_array_index(ingest->batch, Run, index));
    const Known *twin = NULL;
    Known *known = known_runs_find(batch->known, &verdict->run->run, &twin);
    if (!known)
        return admit(ingest, batch, twin, verdict, error);
    verdict->stored = known->current;
    unsigned marks = known->current->marks;
    bool is_done = (marks & (MARK_TWIN | MARK_DISMISSED)) ||
                   (marks & MARK_HELD ? revisit_held : revisit_charged)(ingest, batch, known, verdict, error);
    if (verdict->outcome == INGEST_DUPLICATE)
        verdict->run = known->current;
    return is_done;
}

static void add_key(DbTable *keys, const StoredRun *run) {
    db_table_add(keys, DB_INT(run->key.job), DB_INT(run->key.time));
}

/* Lists each changed run once, unless those facts are listed already, or were dismissed. */
static bool stage_changed(Ingest *ingest, const Batch *batch, GError **error) {
    g_autoptr(GHashTable) latest = g_hash_table_new(run_key_hash, run_key_equal);
    g_autoptr(DbTable) keys = db_table_new(2);
    for (Verdict *verdict = batch->verdicts; verdict < batch->verdicts + ingest->batch->len; verdict++)
        if (verdict->outcome == INGEST_CHANGED && g_hash_table_replace(latest, &verdict->run->key, verdict))
            add_key(keys, verdict->run);
    if (db_table_rows(keys) == 0)
        return true;
    GArray *listed =
        ingest_read(ingest, changed_runs_by_key(ingest->db, ingest->cluster->id, keys, error), error);
    for (guint i = 0; listed && i < listed->len; i++) {
        const StoredRun *earlier = &g_array_index(listed, StoredRun, i);
        Verdict *verdict = g_hash_table_lookup(latest, &earlier->key);
        if (!stored_runs_cost_alike(earlier, verdict->run) ||
            g_strcmp0(earlier->run.account, verdict->run->run.account) != 0)
            continue;
        g_hash_table_remove(latest, &earlier->key);
        if (earlier->marks & MARK_DISMISSED)
            verdict->outcome = INGEST_DUPLICATE;
    }
    GHashTableIter each;
    g_hash_table_iter_init(&each, latest);
    for (void *verdict; !ingest->options.is_dry_run && g_hash_table_iter_next(&each, NULL, &verdict);)
        g_ptr_array_add(batch->changed, ((Verdict *)verdict)->run);
    return listed;
}

/* A dry run has stored nothing of its earlier batches, so it finds their runs in a table of its own. */
static bool discount_previewed(Ingest *ingest, const Batch *batch, GError **error) {
    g_autoptr(DbTable) keys = db_table_new(2);
    g_autoptr(GPtrArray) fresh = g_ptr_array_new();
    for (Verdict *verdict = batch->verdicts; verdict < batch->verdicts + ingest->batch->len; verdict++)
        if (!verdict->stored) {
            add_key(keys, verdict->run);
            g_ptr_array_add(fresh, verdict);
        }
    g_autoptr(DbRows) seen = runs_note_previewed(ingest->db, keys, error);
    for (int row = 0; seen && row < db_count(seen); row++) {
        Verdict *verdict = fresh->pdata[db_int(seen, row, 0)];
        *verdict = (Verdict){INGEST_DUPLICATE, verdict->run, verdict->run};
    }
    return seen;
}

static void stage_known(Ingest *ingest, const KnownRuns *runs) {
    for (size_t i = 0; i < known_runs_count(runs); i++) {
        const Known *known = known_runs_at(runs, i);
        StagedRun staged = {known->stored, known->current};
        if (known->current != known->stored)
            g_array_append_val(ingest->staged, staged);
    }
}

static void add_stored(KnownRuns *known, GArray *runs) {
    for (guint i = 0; i < runs->len; i++)
        known_runs_add(known, &g_array_index(runs, StoredRun, i), &g_array_index(runs, StoredRun, i));
}

/* With room for the batch's own. */
static KnownRuns *known_of(const Ingest *ingest, GArray *near, guint more) {
    KnownRuns *known = known_runs_new((size_t)near->len + more + ingest->batch->len);
    add_stored(known, near);
    return known;
}

static GArray *unknown_tasks(const Ingest *ingest, const KnownRuns *known) {
    GArray *tasks = g_array_new(FALSE, FALSE, sizeof(Run));
    for (guint i = 0; i < ingest->batch->len; i++) {
        const Run *run = &g_array_index(ingest->batch, Run, i);
        const Known *twin;
        if (run->job_id && run->task_id && !known_runs_find(known, run, &twin))
            g_array_append_val(tasks, *run);
    }
    return tasks;
}

/* Only tasks that seem new are sought under other raw ids, or a file sent again would fetch each twice. */
static KnownRuns *read_known(Ingest *ingest, GError **error) {
    int32_t cluster = ingest->cluster->id;
    GArray *near =
        ingest_read(ingest, runs_near(ingest->db, cluster, ingest->batch, run_key_time, error), error);
    if (!near)
        return NULL;
    g_autoptr(KnownRuns) known = known_of(ingest, near, 0);
    g_autoptr(GArray) tasks = unknown_tasks(ingest, known);
    if (tasks->len == 0)
        return g_steal_pointer(&known);
    GArray *more =
        ingest_read(ingest, runs_of_same_tasks(ingest->db, cluster, tasks, run_key_time, error), error);
    if (!more || more->len == 0)
        return more ? g_steal_pointer(&known) : NULL;
    KnownRuns *all = known_of(ingest, near, more->len);
    add_stored(all, more);
    return all;
}

static bool judge_all(Ingest *ingest, void *context, GError **error) {
    Batch *batch = context;
    g_ptr_array_set_size(batch->changed, 0);
    g_autoptr(KnownRuns) known = read_known(ingest, error);
    if (!known)
        return false;
    batch->known = known;
    for (guint i = 0; i < ingest->batch->len; i++)
        if (!judge(ingest, batch, i, error))
            return false;
    if (!stage_changed(ingest, batch, error))
        return false;
    if (ingest->options.is_dry_run)
        return discount_previewed(ingest, batch, error);
    stage_known(ingest, known);
    return true;
}

static bool write_batch(Ingest *ingest, void *context, GError **error) {
    Batch *batch = context;
    if (!judge_all(ingest, batch, error))
        return false;
    bool alters_stored = batch->changed->len > 0;
    for (guint i = 0; i < ingest->staged->len; i++)
        alters_stored |= g_array_index(ingest->staged, StagedRun, i).stored != NULL;
    if (alters_stored) {
        lock_stored_runs(ingest->db, ingest->cluster->id);
        if (!ingest_refresh(ingest, error) || !judge_all(ingest, batch, error))
            return false;
    }
    if (ingest->staged->len == 0 && !ingest->options.is_dry_run)
        db_confirm_earlier_commits(ingest->db);
    if (!runs_resolve(ingest->db, ingest->names, ingest->cluster, batch->changed, error))
        return false;
    return runs_list_as_changed(ingest->db, ingest->cluster->id, batch->changed, error);
}

bool ingest_flush(Ingest *ingest, GError **error) {
    guint count = ingest->batch->len;
    g_autofree Verdict *verdicts = g_new(Verdict, count);
    g_autofree StoredRun *runs = g_new(StoredRun, count);
    g_autoptr(GPtrArray) changed = g_ptr_array_new();
    bool is_done = count == 0 ||
                   ingest_write_new(ingest, write_batch, &(Batch){verdicts, runs, .changed = changed}, error);
    for (guint i = 0; is_done && i < count; i++) {
        ingest->counts.of[verdicts[i].outcome]++;
        if (ingest->options.observer)
            ingest->options.observer(verdicts[i].outcome, verdicts[i].run, verdicts[i].stored,
                                     ingest->options.context);
    }
    g_array_set_size(ingest->batch, 0);
    g_string_chunk_clear(ingest->batch_strings);
    return is_done;
}

bool ingest_add(Ingest *ingest, const Run *run, GError **error) {
    if (!run_is_finished(run) || !run_has_started(run))
        return true;
    Run copy = run_copy(run, ingest->batch_strings);
    /* Their columns hold 68 years. A run that claims more is held for its times. */
    copy.elapsed_s = MIN(copy.elapsed_s, INT32_MAX);
    copy.limit_s = MIN(copy.limit_s, INT32_MAX);
    g_array_append_val(ingest->batch, copy);
    return ingest->batch->len < BATCH_RECORDS || ingest_flush(ingest, error);
}
