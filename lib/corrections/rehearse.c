/* What repricing would do. Memory grows with the pools and their days, and not with the runs. */
#include "lib/corrections/reprice.h"

#include "lib/base/text.h"
#include "lib/ingest/scan.h"
#include "lib/ledger/pools/account_state.h"
#include "lib/pricing/spread.h"

enum {
    HOLD_REASONS_MAX = 100,
    EXAMPLE_JOBS_MAX = 5
};

typedef struct {
    char *resource;
    Amount old, new;
    GArray *days; /* of DayUsage, by rising day: new less old */
} PoolChange;

typedef struct {
    int32_t account; /* 0 where the tariff would make it */
    char *name;      /* only then */
    GArray *pools;   /* of PoolChange */
} Payer;

typedef struct {
    const Repricing *repricing;
    Pricer *pricer;
    GPtrArray *payers;
    GHashTable *by_id, *by_name; /* of Payer */
    json_t *holds;               /* by reason */
    json_int_t runs, changed, held, skipped;
} Rehearsal;

static void pool_change_clear(void *pointer) {
    PoolChange *pool = pointer;
    g_free(pool->resource);
    g_array_unref(pool->days);
}

static void payer_free(void *pointer) {
    Payer *payer = pointer;
    g_free(payer->name);
    g_array_unref(payer->pools);
    g_free(payer);
}

static Payer *payer_new(Rehearsal *rehearsal, int32_t account, const char *name) {
    Payer *payer = g_new(Payer, 1);
    *payer = (Payer){account, g_strdup(name), g_array_new(FALSE, FALSE, sizeof(PoolChange))};
    g_array_set_clear_func(payer->pools, pool_change_clear);
    g_ptr_array_add(rehearsal->payers, payer);
    return payer;
}

static Payer *payer_by_id(Rehearsal *rehearsal, int32_t account) {
    Payer *payer = g_hash_table_lookup(rehearsal->by_id, GINT_TO_POINTER(account));
    if (!payer)
        g_hash_table_insert(rehearsal->by_id, GINT_TO_POINTER(account),
                            payer = payer_new(rehearsal, account, NULL));
    return payer;
}

static Payer *payer_of(Ingest *ingest, Rehearsal *rehearsal, const StoredRun *run, GError **error) {
    int32_t account = 0;
    if (!ingest_find_account(ingest, run, &account, error))
        return NULL;
    if (account || !run->bill_to)
        return payer_by_id(rehearsal, account);
    g_autofree char *folded = name_fold(run->bill_to);
    Payer *payer = g_hash_table_lookup(rehearsal->by_name, folded);
    if (!payer) {
        payer = payer_new(rehearsal, 0, run->bill_to);
        g_hash_table_insert(rehearsal->by_name, g_steal_pointer(&folded), payer);
    }
    return payer;
}

static PoolChange *pool_of(Payer *payer, const char *resource) {
    for (guint i = 0; i < payer->pools->len; i++)
        if (g_str_equal(g_array_index(payer->pools, PoolChange, i).resource, resource))
            return &g_array_index(payer->pools, PoolChange, i);
    PoolChange pool = {g_strdup(resource), .days = g_array_new(FALSE, FALSE, sizeof(DayUsage))};
    g_array_append_val(payer->pools, pool);
    return &g_array_index(payer->pools, PoolChange, payer->pools->len - 1);
}

static void day_usage_add(GArray *days, Day day, Amount amount) {
    guint low = 0;
    for (guint high = days->len; low < high;) {
        guint middle = (low + high) / 2;
        if (g_array_index(days, DayUsage, middle).day < day)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == days->len || g_array_index(days, DayUsage, low).day != day)
        g_array_insert_vals(days, low, &(DayUsage){day, 0}, 1);
    g_array_index(days, DayUsage, low).amount += amount;
}

static void count_charges(Ingest *ingest, Payer *payer, const StoredRun *run, bool is_new, bool differs) {
    for (int i = 0; i < run->charge_count; i++) {
        PoolChange *pool = pool_of(payer, run->charges[i].resource);
        *(is_new ? &pool->new : &pool->old) += stored_run_net(run, i);
        if (!differs)
            continue;
        spread_charge(&run->run, run->charges[i].amount, run->refund_share, ingest->zone, ingest->shares);
        for (guint day = 0; day < ingest->shares->len; day++) {
            const DayShare *share = &g_array_index(ingest->shares, DayShare, day);
            day_usage_add(pool->days, share->day,
                          (Amount)(is_new ? 1 : -1) * (share->charged - share->refunded));
        }
    }
}

static void count_hold(Rehearsal *rehearsal, const StoredRun *run) {
    rehearsal->held++;
    json_t *group = json_object_get(rehearsal->holds, run->hold_reason);
    if (!group && json_object_size(rehearsal->holds) == HOLD_REASONS_MAX)
        return;
    if (!group) {
        group = json_pack("{sssosis[]}", "hold", run->hold, "hold_reason", json_text(run->hold_reason),
                          "runs", 0, "jobs");
        json_object_set_new_nocheck(rehearsal->holds, run->hold_reason, group);
    }
    json_t *count = json_object_get(group, "runs");
    json_integer_set(count, json_integer_value(count) + 1);
    if (json_integer_value(count) <= EXAMPLE_JOBS_MAX)
        json_array_append_new(json_object_get(group, "jobs"), json_string(run_label(&run->run).s));
}

static bool rehearse_page(Ingest *ingest, const GArray *runs, G_GNUC_UNUSED const DbRows *page, void *context,
                          GError **error) {
    Rehearsal *rehearsal = context;
    for (guint i = 0; i < runs->len; i++) {
        const StoredRun *stored = &g_array_index(runs, StoredRun, i);
        StoredRun revised;
        bool is_skipped = false;
        if (!ingest_reprice(ingest, stored, rehearsal->pricer, &revised, &is_skipped, error))
            return false;
        Payer *old = payer_by_id(rehearsal, stored->account);
        Payer *new = payer_of(ingest, rehearsal, &revised, error);
        if (!new)
            return false;
        if (is_skipped)
            rehearsal->skipped++;
        else if (revised.marks & MARK_HELD)
            count_hold(rehearsal, &revised);
        bool differs = old != new || !stored_runs_cost_alike(stored, &revised);
        rehearsal->changed += differs;
        count_charges(ingest, old, stored, false, differs);
        count_charges(ingest, new, &revised, true, differs);
    }
    rehearsal->runs += runs->len;
    return true;
}

static json_t *amounts_json(const PoolChange *pool) {
    return json_pack("{sssososo}", "resource", pool->resource, "old", json_amount(pool->old), "new",
                     json_amount(pool->new), "change", json_amount(pool->new - pool->old));
}

typedef struct {
    Amount change;
    json_t *json;
} Line;

static bool add_lines(Db *db, const Payer *payer, Day on, GTimeZone *zone, GArray *lines, GError **error) {
    g_autoptr(AccountState) state = payer->account ? account_state_load(db, payer->account, on, error) : NULL;
    if (payer->account && !state)
        return false;
    g_autoptr(GArray) no_jobs = g_array_new(FALSE, FALSE, sizeof(OpenCost));
    for (guint i = 0; i < payer->pools->len; i++) {
        const PoolChange *change = &g_array_index(payer->pools, PoolChange, i);
        const Pool *pool = state ? account_state_pool(state, change->resource) : NULL;
        Pool after = pool ? *pool : (Pool){.open = no_jobs};
        after.balance =
            balance_shifted(&after.facts, (const DayUsage *)change->days->data, change->days->len, on);
        Line line = {change->new - change->old, amounts_json(change)};
        json_object_set_new(line.json, "account", json_text(state ? state->name : payer->name));
        json_object_set_new(line.json, "before", pool_summary(pool, instant_now(), zone));
        json_object_set_new(line.json, "after", pool_summary(&after, instant_now(), zone));
        g_array_append_val(lines, line);
    }
    return true;
}

static void line_clear(void *line) {
    json_decref(((Line *)line)->json);
}

static int compare_lines(const void *left, const void *right) {
    const Line *a = left;
    const Line *b = right;
    if (a->change != b->change)
        return a->change > b->change ? -1 : 1;
    return strcmp(json_get_text(a->json, "account"), json_get_text(b->json, "account"));
}

static json_t *pools_json(Db *db, const Rehearsal *rehearsal, Day on, GError **error) {
    g_autoptr(GArray) lines = g_array_new(FALSE, FALSE, sizeof(Line));
    g_array_set_clear_func(lines, line_clear);
    for (guint i = 0; i < rehearsal->payers->len; i++)
        if (!add_lines(db, rehearsal->payers->pdata[i], on, rehearsal->repricing->zone, lines, error))
            return NULL;
    g_array_sort(lines, compare_lines);
    json_t *pools = json_array();
    for (guint i = 0; i < lines->len; i++)
        json_array_append(pools, g_array_index(lines, Line, i).json);
    return pools;
}

static int compare_resources(const void *a, const void *b) {
    return strcmp(((const PoolChange *)a)->resource, ((const PoolChange *)b)->resource);
}

static json_t *totals_json(Rehearsal *rehearsal) {
    guint count = rehearsal->payers->len;
    Payer *everyone = payer_new(rehearsal, 0, NULL);
    for (guint i = 0; i < count; i++) {
        const GArray *pools = ((Payer *)rehearsal->payers->pdata[i])->pools;
        for (guint j = 0; j < pools->len; j++) {
            const PoolChange *pool = &g_array_index(pools, PoolChange, j);
            PoolChange *total = pool_of(everyone, pool->resource);
            total->old += pool->old;
            total->new += pool->new;
        }
    }
    g_array_sort(everyone->pools, compare_resources);
    json_t *totals = json_array();
    for (guint i = 0; i < everyone->pools->len; i++)
        json_array_append_new(totals, amounts_json(&g_array_index(everyone->pools, PoolChange, i)));
    return totals;
}

json_t *repricing_rehearse(Db *db, const Repricing *repricing, Day on, Watch *watch, GError **error) {
    g_autoptr(GPtrArray) payers = g_ptr_array_new_with_free_func(payer_free);
    g_autoptr(GHashTable) by_id = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(json_t) holds = json_object();
    g_autoptr(Pricer) pricer = pricer_new(repricing->tariff, repricing->zone);
    Rehearsal rehearsal = {repricing, pricer, payers, by_id, by_name, holds};
    RunScan scan = {.filter = {.cluster = repricing->cluster, .from = repricing->from, .to = repricing->to},
                    .watch = watch,
                    .visit = rehearse_page,
                    .context = &rehearsal};
    json_t *pools = ingest_scan(db, &scan, error) ? pools_json(db, &rehearsal, on, error) : NULL;
    if (!pools)
        return NULL;
    json_t *groups = json_array();
    const char *reason = NULL;
    json_t *group = NULL;
    json_object_foreach (holds, reason, group)
        json_array_append(groups, group);
    return json_pack("{sosIsIsIsIsososo}", "on", json_day(on), "runs", rehearsal.runs, "changed",
                     rehearsal.changed, "held", rehearsal.held, "skipped", rehearsal.skipped, "totals",
                     totals_json(&rehearsal), "pools", pools, "holds", groups);
}
