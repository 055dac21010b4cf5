/* Creating and freeing an Ingest, and the runs that it has read and staged. */
#include "lib/ingest/revise.h"

#include "lib/db/migrate.h"
#include "lib/ledger/runs/totals.h"
#include "lib/pricing/activity.h"
#include "lib/pricing/spread.h"
#include "sql/ingest/ingest.sql.h"

enum {
    STRING_BLOCK_BYTES = 1 << 16,
};

Ingest *ingest_new(Db *db, int32_t cluster, const IngestOptions *options, GError **error) {
    g_autoptr(Ingest) ingest = g_new(Ingest, 1);
    *ingest = (Ingest){
        .db = db,
        .options = options ? *options : (IngestOptions){0},
        .names = names_new(),
        .unknown_accounts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .reservations = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref),
        .pricers = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)pricer_free),
        .shares = g_array_new(FALSE, FALSE, sizeof(DayShare)),
        .batch = g_array_new(FALSE, FALSE, sizeof(Run)),
        .batch_strings = g_string_chunk_new(STRING_BLOCK_BYTES),
        .strings = g_string_chunk_new(STRING_BLOCK_BYTES),
        .rows = g_ptr_array_new_with_free_func((GDestroyNotify)db_rows_free),
        .read = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref),
        .copies = g_ptr_array_new_with_free_func(g_free),
        .staged = g_array_new(FALSE, FALSE, sizeof(StagedRun))};
    ingest->zone = ledger_zone(db, error);
    ingest->cluster = ingest->zone ? cluster_get(db, cluster, error) : NULL;
    if (!ingest->cluster)
        return NULL;
    if (ingest->options.is_dry_run && !db_script(db, sql_start_preview.text, error))
        return NULL;
    return g_steal_pointer(&ingest);
}

void ingest_free(Ingest *ingest) {
    if (!ingest)
        return;
    g_clear_pointer(&ingest->zone, g_time_zone_unref);
    names_free(ingest->names);
    g_hash_table_unref(ingest->pricers);
    g_array_unref(ingest->shares);
    g_array_unref(ingest->batch);
    g_string_chunk_free(ingest->batch_strings);
    json_decref(ingest->overtime_s);
    cluster_free(ingest->cluster);
    g_string_chunk_free(ingest->strings);
    g_ptr_array_unref(ingest->rows);
    g_ptr_array_unref(ingest->read);
    g_ptr_array_unref(ingest->copies);
    g_array_unref(ingest->staged);
    g_clear_pointer(&ingest->openings, g_hash_table_unref);
    g_hash_table_unref(ingest->unknown_accounts);
    g_hash_table_unref(ingest->reservations);
    g_free(ingest);
}

IngestCounts ingest_counts(const Ingest *ingest) {
    return ingest->counts;
}

bool ingest_refresh(Ingest *ingest, GError **error) {
    if (ingest->options.stop && *ingest->options.stop)
        return fail(error, ERROR_UNAVAILABLE, "stopped", "allotd is stopping");
    g_string_chunk_clear(ingest->strings);
    g_ptr_array_set_size(ingest->rows, 0);
    g_ptr_array_set_size(ingest->read, 0);
    g_ptr_array_set_size(ingest->copies, 0);
    g_array_set_size(ingest->staged, 0);
    g_clear_pointer(&ingest->openings, g_hash_table_unref);
    g_hash_table_remove_all(ingest->unknown_accounts);
    g_hash_table_remove_all(ingest->reservations);
    ingest->now = instant_now();
    Cluster *cluster = cluster_get(ingest->db, ingest->cluster->id, error);
    if (!cluster)
        return false;
    cluster_free(ingest->cluster);
    ingest->cluster = cluster;
    return names_refresh(ingest->names, ingest->db, error);
}

GArray *ingest_read(Ingest *ingest, DbRows *rows, GError **error) {
    if (!rows)
        return NULL;
    g_ptr_array_add(ingest->rows, rows);
    GArray *runs = runs_read(ingest->db, ingest->names, ingest->cluster, rows, error);
    if (runs)
        g_ptr_array_add(ingest->read, runs);
    return runs;
}

void ingest_replace(Ingest *ingest, const StoredRun *stored, const StoredRun *revised, int64_t entry) {
    StagedRun staged = {stored, g_memdup2(revised, sizeof *revised), entry};
    g_ptr_array_add(ingest->copies, staged.revised);
    g_array_append_val(ingest->staged, staged);
}

static bool has_activity(const Ingest *ingest, const StoredRun *stored) {
    if ((stored->marks & MARK_TWIN) || (stored->run.flags & RUN_RESERVATION_DAY))
        return false;
    return (stored->marks & MARK_COUNTED) || stored->last_day >= ingest->cluster->activity_from;
}

/* `whole` has the keys, and the activity of the whole run. */
static void add_days(const GArray *shares, TotalChange whole, int sign, GArray *totals) {
    const DayShare *first = &g_array_index(shares, DayShare, 0), *last = first + shares->len - 1;
    for (const DayShare *share = first; share <= last; share++) {
        TotalChange change = whole;
        change.day = share->day;
        change.runs = share == last;
        change.charged = share->charged;
        change.refunded = share->refunded;
        change.activity = activity_part(&whole.activity, share > first ? share[-1].until_s : 0,
                                        share->until_s, last->until_s);
        if (sign < 0)
            change = total_reversed(change);
        g_array_append_val(totals, change);
    }
}

void ingest_add_totals(Ingest *ingest, const StoredRun *stored, int sign, GArray *totals) {
    const Run *run = &stored->run;
    bool is_active = has_activity(ingest, stored);
    TotalChange whole = {.account = stored->account,
                         .user = stored->user ? stored->user->id : 0,
                         .cluster = stored->key.cluster,
                         .partition_qos = stored->partition_qos->id};
    if (is_active)
        whole.activity = run_activity(run);
    for (int i = 0; i < MAX(stored->charge_count, 1); i++) {
        bool is_charge = i < stored->charge_count;
        whole.resource = is_charge ? stored->resources[i]->id : 0;
        if (is_active)
            whole.kind = total_kind(i == 0 ? TOTAL_FIRST_CHARGE : TOTAL_FURTHER_CHARGE, run_size_number(run),
                                    run_state_number(run->state));
        /* A run that is held for impossible times may claim centuries. */
        if (is_charge || run_billed_seconds(run) > 0)
            spread_charge(run, is_charge ? stored->charges[i].amount : 0, stored->refund_share, ingest->zone,
                          ingest->shares);
        else
            g_array_append_vals(g_array_set_size(ingest->shares, 0), &(DayShare){stored->last_day}, 1);
        add_days(ingest->shares, whole, sign, totals);
    }
}
