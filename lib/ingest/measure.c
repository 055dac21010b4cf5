#include "lib/ingest/measure.h"

#include "lib/ingest/write.h"

/* A resized job's steps span its runs. */
static bool has_own_steps(const Run *run) {
    return run->start >= run->submit && g_strcmp0(run->state, "RESIZING") != 0;
}

static bool has_measurement(const Run *run) {
    return run->cpu_used_s >= 0 || run->mem_peak_kib >= 0 || run->gpu_used_s >= 0 || run->energy_j >= 0 ||
           run->deferred_s > 0;
}

static bool take_reading(int64_t *stored, int64_t reading) {
    if (reading == RUN_ABSENT || reading == *stored)
        return false;
    *stored = reading;
    return true;
}

/* A later reading replaces an earlier one, because a step can end after its job. */
static bool take_readings(Run *run, const Run *record) {
    bool differs = take_reading(&run->cpu_used_s, record->cpu_used_s);
    differs |= take_reading(&run->gpu_used_s, record->gpu_used_s);
    differs |= take_reading(&run->deferred_s, record->deferred_s ? record->deferred_s : RUN_ABSENT);
    if (!take_reading(&run->mem_peak_kib, record->mem_peak_kib))
        return differs;
    run->flags &= ~(unsigned)RUN_PEAK_OF_ONE_TASK;
    return true;
}

/* A tariff can charge for energy. Then the poller finds the new reading, and lists it as a change. */
static bool take_energy(Ingest *ingest, StoredRun *revised, int64_t energy_j, Pricer *pricer) {
    if (energy_j == RUN_ABSENT || revised->run.energy_j != RUN_ABSENT)
        return false;
    StoredRun priced = *revised;
    priced.run.energy_j = energy_j;
    if (!ingest_price_again(ingest, &priced, pricer) || !stored_runs_cost_alike(revised, &priced))
        return false;
    revised->run.energy_j = energy_j;
    return true;
}

static bool measure_run(Ingest *ingest, const StoredRun *stored, const Run *record, GError **error) {
    if ((stored->marks & (MARK_TWIN | MARK_DISMISSED)) || stored->run.start != record->start ||
        stored->run.end != record->end)
        return true;
    Pricer *pricer = ingest_pricer(ingest, stored->tariff, error);
    if (!pricer)
        return false;
    StoredRun revised = *stored;
    bool differs = take_readings(&revised.run, record);
    differs |= take_energy(ingest, &revised, record->energy_j, pricer);
    /* Only pricing gives the reason that is stored with a held run. */
    if (differs && (stored->marks & MARK_HELD))
        differs = ingest_price_again(ingest, &revised, pricer) && (revised.marks & MARK_HELD);
    if (differs)
        ingest_replace(ingest, stored, &revised, 0);
    return true;
}

static bool measure_runs(Ingest *ingest, void *context, GError **error) {
    const GPtrArray *records = context;
    g_autofree StoredRun *fresh = g_new(StoredRun, records->len);
    g_autoptr(GPtrArray) sought = g_ptr_array_sized_new(records->len);
    g_autoptr(GHashTable) by_key = g_hash_table_new(run_key_hash, run_key_equal);
    for (guint i = 0; i < records->len; i++) {
        fresh[i] = ingest_fresh_run(ingest, records->pdata[i]);
        g_ptr_array_add(sought, &fresh[i]);
    }
    const GArray *runs =
        ingest_read(ingest, runs_near(ingest->db, ingest->cluster->id, sought, error), error);
    if (!runs)
        return false;
    for (guint i = 0; i < runs->len; i++) {
        StoredRun *stored = &g_array_index(runs, StoredRun, i);
        g_hash_table_insert(by_key, &stored->key, stored);
    }
    for (guint i = 0; i < records->len; i++) {
        const Run *record = &fresh[i].run;
        /* A run is stored under either of its ids. */
        RunKey key = {.job = record->job_id, .time = fresh[i].key.time};
        if (!g_hash_table_contains(by_key, &key))
            key.job = record->task_id;
        const StoredRun *stored = g_hash_table_lookup(by_key, &key);
        g_hash_table_remove(by_key, &key);
        if (stored && !measure_run(ingest, stored, record, error))
            return false;
    }
    return true;
}

bool ingest_measure(Ingest *ingest, const OpenJob *records, size_t count, GError **error) {
    g_autoptr(GPtrArray) measured = g_ptr_array_new();
    for (size_t i = 0; i < count; i++) {
        const Run *run = &records[i].run;
        if (run_is_finished(run) && run_has_started(run) && has_own_steps(run) && has_measurement(run))
            g_ptr_array_add(measured, (Run *)run);
    }
    return measured->len == 0 ||
           ingest_write_stored(ingest, (AccountWatch){0}, measure_runs, measured, error);
}
