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
    int32_t account;     /* 0 where the tariff would create it */
    char *name, *folded; /* only then */
    char *resource;
    Amount old, new;
    GArray *days; /* of DayUsage, by rising day: new less old */
    json_t *json; /* at the end */
} PoolChange;

typedef struct {
    Pricer *pricer;
    GTree *pools;  /* a set of PoolChange */
    json_t *holds; /* by reason */
    json_int_t runs, changed, held, skipped;
} Rehearsal;

static int compare_pools(const void *left, const void *right, G_GNUC_UNUSED void *context) {
    const PoolChange *a = left, *b = right;
    int order = a->account != b->account ? a->account - b->account : g_strcmp0(a->folded, b->folded);
    return order ? order : strcmp(a->resource, b->resource);
}

static void pool_change_free(void *pointer) {
    PoolChange *pool = pointer;
    g_free(pool->name);
    g_free(pool->folded);
    g_free(pool->resource);
    g_array_unref(pool->days);
    json_decref(pool->json);
    g_free(pool);
}

static PoolChange *pool_of(GTree *pools, PoolChange payer, const char *resource) {
    payer.resource = (char *)resource;
    PoolChange *pool = g_tree_lookup(pools, &payer);
    if (pool)
        return pool;
    pool = g_new(PoolChange, 1);
    *pool = (PoolChange){payer.account, g_strdup(payer.name), g_strdup(payer.folded), g_strdup(resource),
                         .days = g_array_new(FALSE, FALSE, sizeof(DayUsage))};
    g_tree_insert(pools, pool, pool);
    return pool;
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

static void count_charges(Ingest *ingest, GTree *pools, PoolChange payer, const StoredRun *run, bool is_new,
                          bool differs) {
    for (int i = 0; i < run->charge_count; i++) {
        PoolChange *pool = pool_of(pools, payer, run->charges[i].resource);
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
        int32_t account = 0;
        if (!ingest_reprice(ingest, stored, rehearsal->pricer, &revised, &is_skipped, error) ||
            !ingest_find_account(ingest, &revised, &account, error))
            return false;
        g_autofree char *folded = account || !revised.bill_to ? NULL : name_fold(revised.bill_to);
        if (is_skipped)
            rehearsal->skipped++;
        else if (revised.marks & MARK_HELD)
            count_hold(rehearsal, &revised);
        bool differs = folded || account != stored->account || !stored_runs_cost_alike(stored, &revised);
        rehearsal->changed += differs;
        count_charges(ingest, rehearsal->pools, (PoolChange){stored->account}, stored, false, differs);
        count_charges(ingest, rehearsal->pools, (PoolChange){account, (char *)revised.bill_to, folded},
                      &revised, true, differs);
    }
    rehearsal->runs += runs->len;
    return true;
}

static json_t *amounts_json(const PoolChange *pool) {
    return json_pack("{sssososo}", "resource", pool->resource, "old", json_amount(pool->old), "new",
                     json_amount(pool->new), "change", json_amount(pool->new - pool->old));
}

/* `state` is NULL for an account that does not exist yet. */
static json_t *pool_json(const PoolChange *change, const AccountState *state, Day on, GTimeZone *zone) {
    g_autoptr(GArray) no_jobs = g_array_new(FALSE, FALSE, sizeof(OpenCost));
    const Pool *pool = state ? account_state_pool(state, change->resource) : NULL;
    Pool after = pool ? *pool : (Pool){.open = no_jobs};
    after.balance =
        balance_shifted(&after.facts, (const DayUsage *)change->days->data, change->days->len, on);
    json_t *json = amounts_json(change);
    json_object_set_new(json, "account", json_text(state ? state->name : change->name));
    json_object_set_new(json, "before", pool_summary(pool, instant_now(), zone));
    json_object_set_new(json, "after", pool_summary(&after, instant_now(), zone));
    return json;
}

static int compare_rises(const void *left, const void *right) {
    const PoolChange *a = *(PoolChange *const *)left, *b = *(PoolChange *const *)right;
    if (a->new - a->old != b->new - b->old)
        return a->new - a->old > b->new - b->old ? -1 : 1;
    return strcmp(json_get_text(a->json, "account"), json_get_text(b->json, "account"));
}

static json_t *pools_json(Db *db, GTree *pools, Day on, GTimeZone *zone, GError **error) {
    g_autoptr(AccountState) state = NULL;
    g_autoptr(GPtrArray) sorted = g_ptr_array_new();
    for (GTreeNode *node = g_tree_node_first(pools); node; node = g_tree_node_next(node)) {
        PoolChange *pool = g_tree_node_value(node);
        if (pool->account != (state ? state->id : 0)) {
            account_state_unref(state);
            state = account_state_load(db, pool->account, on, error);
            if (!state)
                return NULL;
        }
        pool->json = pool_json(pool, state, on, zone);
        g_ptr_array_add(sorted, pool);
    }
    g_ptr_array_sort(sorted, compare_rises);
    json_t *items = json_array();
    for (guint i = 0; i < sorted->len; i++)
        json_array_append(items, ((PoolChange *)sorted->pdata[i])->json);
    return items;
}

static json_t *totals_json(GTree *pools) {
    g_autoptr(GTree) totals = g_tree_new_full(compare_pools, NULL, NULL, pool_change_free);
    for (GTreeNode *node = g_tree_node_first(pools); node; node = g_tree_node_next(node)) {
        const PoolChange *pool = g_tree_node_value(node);
        PoolChange *total = pool_of(totals, (PoolChange){0}, pool->resource);
        total->old += pool->old;
        total->new += pool->new;
    }
    json_t *items = json_array();
    for (GTreeNode *node = g_tree_node_first(totals); node; node = g_tree_node_next(node))
        json_array_append_new(items, amounts_json(g_tree_node_value(node)));
    return items;
}

json_t *repricing_rehearse(Db *db, const Repricing *repricing, Day on, Watch *watch, GError **error) {
    g_autoptr(GTree) changes = g_tree_new_full(compare_pools, NULL, NULL, pool_change_free);
    g_autoptr(json_t) holds = json_object();
    g_autoptr(Pricer) pricer = pricer_new(repricing->tariff, repricing->zone);
    Rehearsal rehearsal = {pricer, changes, holds};
    RunScan scan = {.filter = {.cluster = repricing->cluster, .from = repricing->from, .to = repricing->to},
                    .watch = watch,
                    .visit = rehearse_page,
                    .context = &rehearsal};
    json_t *pools =
        ingest_scan(db, &scan, error) ? pools_json(db, changes, on, repricing->zone, error) : NULL;
    if (!pools)
        return NULL;
    json_t *groups = json_array();
    const char *reason = NULL;
    json_t *group = NULL;
    json_object_foreach (holds, reason, group)
        json_array_append(groups, group);
    return json_pack("{sosIsIsIsIsososo}", "on", json_day(on), "runs", rehearsal.runs, "changed",
                     rehearsal.changed, "held", rehearsal.held, "skipped", rehearsal.skipped, "totals",
                     totals_json(changes), "pools", pools, "holds", groups);
}
