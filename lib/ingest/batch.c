/* A batch of records: which are new, which are known, and which have changed. */
#include "lib/ingest/write.h"
#include "lib/ledger/runs/retention.h"
#include "lib/ledger/runs/step_queue.h"
#include "lib/pricing/run_index.h"
#include "lib/records/resizes.h"
#include "sql/ingest/ingest.sql.h"

enum {
    BATCH_RECORDS = 20000
};

/* A run that a record may repeat: a stored one, or one that came earlier in the batch. */
typedef struct {
    const StoredRun *stored; /* as read, or NULL where the batch brought it */
    StoredRun *current;      /* `stored` itself until the batch alters it */
    const StoredRun *listed; /* its row of changed_runs as read, or NULL */
    StoredRun *change;       /* `listed` itself until the batch replaces or withdraws it */
} KnownRun;

/* What becomes of one record. */
typedef struct {
    IngestOutcome outcome;
    StoredRun run;
    guint known;              /* its place in Batch's `known` */
    const StoredRun *earlier; /* the known run as the record found it, or NULL where it is new */
} RecordResult;

typedef struct {
    Ingest *ingest;
    RecordResult *results;
    guint count;
    GArray *known;           /* of KnownRun, by number in `index` */
    GHashTable *stored_keys; /* from the key of a stored run to its number */
    RunIndex *index;
} Batch;

static KnownRun *known_at(const Batch *batch, guint number) {
    return &g_array_index(batch->known, KnownRun, number);
}

/* A row keeps the id in its key, whatever a later record said. And the cluster may have been renamed. */
static Run facts_to_match(guint number, void *batch) {
    const StoredRun *current = known_at(batch, number)->current;
    Run run = current->run;
    *(current->key.job < 0 ? &run.task_id : &run.job_id) = current->key.job;
    run.cluster = NULL;
    return run;
}

static guint add_known(Batch *batch, KnownRun known) {
    g_array_append_val(batch->known, known);
    return run_index_add(batch->index, &known.current->run, known.current->marks & MARK_TWIN);
}

static void add_key(DbTable *keys, const StoredRun *run) {
    db_table_add(keys, DB_INT(run->key.job), DB_INT(run->key.time));
}

/* Takes over `rows`, which may be NULL after a failed query. A run that has two ids may come twice. */
static bool add_stored(Batch *batch, DbRows *rows, GError **error) {
    GArray *runs = ingest_read(batch->ingest, rows, error);
    for (guint i = 0; runs && i < runs->len; i++) {
        StoredRun *stored = &g_array_index(runs, StoredRun, i);
        if (!g_hash_table_contains(batch->stored_keys, &stored->key))
            g_hash_table_insert(batch->stored_keys, &stored->key,
                                GUINT_TO_POINTER(add_known(batch, (KnownRun){stored, stored})));
    }
    return runs;
}

/* Only tasks that seem new are looked up under other raw ids, or a file sent again would fetch each twice. */
static bool read_stored(Batch *batch, GError **error) {
    Db *db = batch->ingest->db;
    int32_t cluster = batch->ingest->cluster->id;
    g_autoptr(GPtrArray) sought = g_ptr_array_sized_new(batch->count);
    for (guint i = 0; i < batch->count; i++)
        g_ptr_array_add(sought, &batch->results[i].run);
    if (!add_stored(batch, runs_near(db, cluster, sought, error), error))
        return false;
    g_ptr_array_set_size(sought, 0);
    for (guint i = 0; i < batch->count; i++) {
        const Run *run = &batch->results[i].run.run;
        if (run->job_id && run->task_id && run_index_find(batch->index, run, &(guint){0}) != MATCH_SAME)
            g_ptr_array_add(sought, &batch->results[i].run);
    }
    return sought->len == 0 || add_stored(batch, runs_of_same_tasks(db, cluster, sought, error), error);
}

static bool read_changes(Batch *batch, GError **error) {
    Ingest *ingest = batch->ingest;
    if (batch->known->len == 0)
        return true;
    g_autoptr(DbTable) keys = db_table_new(2);
    for (guint i = 0; i < batch->known->len; i++)
        add_key(keys, known_at(batch, i)->stored);
    GArray *rows =
        ingest_read(ingest, changed_runs_by_key(ingest->db, ingest->cluster->id, keys, error), error);
    for (guint i = 0; rows && i < rows->len; i++) {
        StoredRun *change = &g_array_index(rows, StoredRun, i);
        KnownRun *known =
            known_at(batch, GPOINTER_TO_UINT(g_hash_table_lookup(batch->stored_keys, &change->key)));
        known->listed = known->change = change;
    }
    return rows;
}

static bool take_new(Batch *batch, RecordResult *result, bool is_twin, GError **error) {
    StoredRun *run = &result->run;
    DeletedMatch deleted;
    if (!retention_match(batch->ingest->db, batch->ingest->cluster, batch->ingest->zone, run, &deleted,
                         error))
        return false;
    if (deleted == MAYBE_DELETED) {
        result->outcome = INGEST_EXPIRED;
        return true;
    }
    run->marks |= MARK_HELD; /* until it has a price that is not in doubt */
    if (!ingest_price(batch->ingest, run, batch->ingest->cluster->tariff, error))
        return false;
    if (is_twin || deleted == TWIN_OF_DELETED) {
        run->marks |= MARK_HELD | MARK_TWIN;
        run->charge_count = 0;
        run->hold = "twin";
        run->hold_reason =
            "it looks like a stored run, sent again in another time zone or under its other id";
    }
    result->known = add_known(batch, (KnownRun){.current = run});
    result->outcome = run->marks & MARK_HELD ? INGEST_HELD : INGEST_CHARGED;
    return true;
}

/* The result's run replaces the known one. */
static void update_known(Batch *batch, RecordResult *result) {
    KnownRun *known = known_at(batch, result->known);
    const Run *before = &known->current->run;
    const Run *after = &result->run.run;
    known->current = &result->run;
    if (after->job_id && !before->job_id)
        run_index_add_id(batch->index, result->known, after->job_id);
    if (after->task_id && !before->task_id)
        run_index_add_id(batch->index, result->known, after->task_id);
}

/* Nothing has been paid for a held run, so a record that fixes it needs no admin's consent. */
static bool take_repeat_of_held(Batch *batch, RecordResult *result, GError **error) {
    Ingest *ingest = batch->ingest;
    Run merged;
    bool differs = run_merge(&result->earlier->run, &result->run.run, &merged);
    result->run = *result->earlier;
    stored_run_set_facts(&result->run, &merged, ingest->zone);
    if (!ingest_price(ingest, &result->run, ingest->cluster->tariff, error))
        return false;
    if (!(result->run.marks & MARK_HELD))
        result->outcome = INGEST_CHARGED;
    if (differs || result->outcome == INGEST_CHARGED)
        update_known(batch, result);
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

/* The same change is not listed again, and stays dismissed. */
static void list_change(KnownRun *known, RecordResult *result) {
    const StoredRun *earlier = known->change;
    bool is_listed = earlier && stored_runs_cost_alike(earlier, &result->run) &&
                     g_strcmp0(earlier->run.account, result->run.run.account) == 0;
    if (!is_listed)
        known->change = &result->run;
    if (!(known->change->marks & MARK_DISMISSED))
        result->outcome = INGEST_CHANGED;
}

/* For a record that agrees with the charge. One that only lacks the changed facts leaves the change listed.
 */
static bool withdraw_change(Ingest *ingest, KnownRun *known, const Run *record, GError **error) {
    if (!known->change || (known->change->marks & MARK_DISMISSED))
        return true;
    Run latest;
    run_merge(&known->change->run, record, &latest);
    run_merge(&known->current->run, &latest, &latest);
    bool is_alike = false;
    if (!pays_alike(ingest, known->current, &latest, &(StoredRun){0}, &is_alike, error))
        return false;
    if (is_alike)
        known->change = NULL;
    return true;
}

/* The stored facts stay, but the record adds those that they lack: above all the second id. */
static bool fill_in_facts(Batch *batch, RecordResult *result, const Run *record, GError **error) {
    const StoredRun *current = result->earlier;
    Run filled;
    run_merge(record, &current->run, &filled);
    if (!run_merge(&current->run, &filled, &filled))
        return true;
    filled.local_origin = current->run.local_origin;
    bool is_alike = false;
    if (!pays_alike(batch->ingest, current, &filled, &result->run, &is_alike, error))
        return false;
    if (is_alike)
        update_known(batch, result);
    return true;
}

static bool take_repeat_of_charged(Batch *batch, RecordResult *result, GError **error) {
    KnownRun *known = known_at(batch, result->known);
    Run record = result->run.run;
    Run merged;
    bool differs = run_merge(&known->current->run, &record, &merged);
    bool is_alike = true;
    if (differs && !pays_alike(batch->ingest, known->current, &merged, &result->run, &is_alike, error))
        return false;
    /* Its reservation has turned out to end at another time, and other days may be charged in its place. */
    if (differs && (record.flags & RUN_RESERVATION_DAY)) {
        update_known(batch, result);
        return true;
    }
    if (!is_alike) {
        list_change(known, result);
        return true;
    }
    if (!withdraw_change(batch->ingest, known, &record, error))
        return false;
    return !differs || fill_in_facts(batch, result, &record, error);
}

/* Slurm can write a job's later runs into the record of a run that is already charged. They are a further
 * run, not a change. A held run has no charge to keep, so it simply takes the new times. */
static bool cut_to_later_runs(Batch *batch, RecordResult *result) {
    KnownRun *known = known_at(batch, result->known);
    Run record = result->run.run;
    if ((known->current->marks & (MARK_HELD | MARK_TWIN)) ||
        !run_cut_to_later_runs(&record, &known->current->run))
        return false;
    /* Release 1.0.0 listed such a record as a change. Accepting both would charge the time twice. */
    if (known->change && known->change->run.end > known->current->run.end)
        known->change = NULL;
    result->run = ingest_fresh_run(batch->ingest, &record);
    return true;
}

static bool take_record(Batch *batch, RecordResult *result, GError **error) {
    RunMatch match = run_index_find(batch->index, &result->run.run, &result->known);
    while (match == MATCH_SAME && cut_to_later_runs(batch, result))
        match = run_index_find(batch->index, &result->run.run, &result->known);
    if (match != MATCH_SAME)
        return take_new(batch, result, match == MATCH_TWIN, error);
    result->earlier = known_at(batch, result->known)->current;
    if (result->earlier->marks & (MARK_TWIN | MARK_DISMISSED))
        return true;
    if (result->earlier->marks & MARK_HELD)
        return take_repeat_of_held(batch, result, error);
    return take_repeat_of_charged(batch, result, error);
}

/* Calculates every record's result, from the start. It writes nothing. */
static bool take_records(Batch *batch, GError **error) {
    Ingest *ingest = batch->ingest;
    g_array_set_size(batch->known, 0);
    g_hash_table_remove_all(batch->stored_keys);
    run_index_free(batch->index);
    batch->index = run_index_new(facts_to_match, batch);
    for (guint i = 0; i < batch->count; i++)
        batch->results[i] =
            (RecordResult){INGEST_DUPLICATE, ingest_fresh_run(ingest, &g_array_index(ingest->batch, Run, i))};
    if (!read_stored(batch, error) || !read_changes(batch, error))
        return false;
    for (guint i = 0; i < batch->count; i++)
        if (!take_record(batch, &batch->results[i], error))
            return false;
    for (RecordResult *result = batch->results; result < batch->results + batch->count; result++)
        if (result->outcome == INGEST_CHANGED && !known_at(batch, result->known)->change)
            result->outcome = INGEST_DUPLICATE;
    return true;
}

/* A dry run has stored nothing of its earlier batches, so it finds their runs in a temporary table. */
static bool preview_batch(Ingest *ingest, void *context, GError **error) {
    Batch *batch = context;
    if (!take_records(batch, error))
        return false;
    g_autoptr(DbTable) keys = db_table_new(2);
    g_autoptr(GPtrArray) fresh = g_ptr_array_new();
    for (RecordResult *result = batch->results; result < batch->results + batch->count; result++)
        if (!result->earlier && result->outcome != INGEST_EXPIRED) {
            add_key(keys, &result->run);
            g_ptr_array_add(fresh, result);
        }
    g_autoptr(DbRows) seen = db_query(ingest->db, error, sql_note_previewed, DB_TABLE(keys));
    for (int row = 0; seen && row < db_count(seen); row++) {
        RecordResult *result = fresh->pdata[db_int(seen, row, 0)];
        result->outcome = INGEST_DUPLICATE;
        result->earlier = &result->run;
    }
    return seen;
}

static bool alters_stored_runs(const Batch *batch) {
    for (guint i = 0; i < batch->known->len; i++) {
        const KnownRun *known = known_at(batch, i);
        if (known->stored && (known->current != known->stored || known->change != known->listed))
            return true;
    }
    return false;
}

static bool write_batch(Ingest *ingest, void *context, GError **error) {
    Batch *batch = context;
    if (!take_records(batch, error))
        return false;
    /* Only such a batch waits for a correction. It then reads the runs again, as that left them. */
    if (alters_stored_runs(batch)) {
        lock_stored_runs(ingest->db, ingest->cluster->id);
        if (!ingest_refresh(ingest, error) || !take_records(batch, error))
            return false;
    }
    g_autoptr(DbTable) outdated = db_table_new(2);
    g_autoptr(GPtrArray) changes = g_ptr_array_new(), fresh = g_ptr_array_new();
    for (guint i = 0; i < batch->known->len; i++) {
        const KnownRun *known = known_at(batch, i);
        StagedRun staged = {known->stored, known->current};
        if (known->current != known->stored)
            g_array_append_val(ingest->staged, staged);
        if (!known->stored)
            g_ptr_array_add(fresh, known->current);
        if (known->listed && known->change != known->listed)
            add_key(outdated, known->listed);
        if (known->change && known->change != known->listed)
            g_ptr_array_add(changes, known->change);
    }
    step_queue_add(ingest->db, ingest->cluster, fresh);
    if (ingest->staged->len == 0)
        db_confirm_earlier_commits(ingest->db);
    if (db_table_rows(outdated) > 0)
        changes_unlist(ingest->db, ingest->cluster->id, outdated);
    if (!runs_resolve(ingest->db, ingest->names, ingest->cluster, changes, error))
        return false;
    return runs_list_as_changed(ingest->db, changes, error);
}

static void report_results(const Batch *batch) {
    Ingest *ingest = batch->ingest;
    for (const RecordResult *result = batch->results; result < batch->results + batch->count; result++) {
        ingest->counts.of[result->outcome]++;
        const StoredRun *run = result->outcome == INGEST_DUPLICATE ? result->earlier : &result->run;
        if (ingest->options.observer)
            ingest->options.observer(result->outcome, run, result->earlier, ingest->options.context);
    }
}

bool ingest_flush(Ingest *ingest, GError **error) {
    guint count = ingest->batch->len;
    if (count == 0)
        return true;
    g_autofree RecordResult *results = g_new(RecordResult, count);
    g_autoptr(GArray) known = g_array_new(FALSE, FALSE, sizeof(KnownRun));
    g_autoptr(GHashTable) stored_keys = g_hash_table_new(run_key_hash, run_key_equal);
    Batch batch = {ingest, results, count, known, stored_keys};
    IngestWork *work = ingest->options.is_dry_run ? preview_batch : write_batch;
    bool is_done = ingest_write_new(ingest, work, &batch, error);
    if (is_done)
        report_results(&batch);
    run_index_free(batch.index);
    g_array_set_size(ingest->batch, 0);
    g_string_chunk_clear(ingest->batch_strings);
    g_clear_pointer(&ingest->overtime_s, json_decref);
    return is_done;
}

static bool mark_if_within_overtime(Ingest *ingest, Run *run, GError **error) {
    if ((run->flags & RUN_PBS) || !run_is_far_past_limit(run, 0))
        return true;
    if (!ingest->overtime_s) {
        g_autoptr(DbRows) row = db_query(ingest->db, error, sql_overtime_limits, DB_INT(ingest->cluster->id));
        if (!row)
            return false;
        ingest->overtime_s = db_json(row, 0, 0);
    }
    const char *key =
        run->partition && json_object_get(ingest->overtime_s, run->partition) ? run->partition : "";
    if (!run_is_far_past_limit(run, json_get_integer(ingest->overtime_s, key)))
        run->flags |= RUN_WITHIN_OVERTIME;
    return true;
}

bool ingest_add(Ingest *ingest, const Run *run, GError **error) {
    if (!run_is_finished(run) || !run_has_started(run))
        return true;
    Run copy = run_copy(run, ingest->batch_strings);
    /* Their columns hold 68 years. A run that claims more is held for its times. */
    copy.elapsed_s = MIN(copy.elapsed_s, INT32_MAX);
    copy.limit_s = MIN(copy.limit_s, INT32_MAX);
    if (!mark_if_within_overtime(ingest, &copy, error))
        return false;
    g_array_append_val(ingest->batch, copy);
    return ingest->batch->len < BATCH_RECORDS || ingest_flush(ingest, error);
}
