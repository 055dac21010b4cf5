#include "lib/audit/doubts.h"

#include "lib/base/text.h"
#include "lib/ingest/pool_sums.h"
#include "lib/ingest/scan.h"
#include "lib/ledger/pools/openings.h"
#include "sql/audit/checks.sql.h"

enum {
    LISTED_PER_KIND_MAX = 1000
};

/* One run, or several that have one remedy. */
typedef struct {
    json_t *json;
    json_int_t runs;
    PoolSums *sums;
} Doubt;

struct Doubts {
    GPtrArray *listed;      /* of Doubt */
    GHashTable *by_subject; /* the same */
    json_t *listed_by_kind; /* counts */
    json_int_t runs;
};

static void doubt_free(void *pointer) {
    Doubt *doubt = pointer;
    json_decref(doubt->json);
    pool_sums_free(doubt->sums);
    g_free(doubt);
}

Doubts *doubts_new(void) {
    Doubts doubts = {g_ptr_array_new_with_free_func(doubt_free),
                     g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL), json_object()};
    return g_memdup2(&doubts, sizeof doubts);
}

void doubts_free(Doubts *doubts) {
    if (!doubts)
        return;
    g_ptr_array_unref(doubts->listed);
    g_hash_table_unref(doubts->by_subject);
    json_decref(doubts->listed_by_kind);
    g_free(doubts);
}

static const char *payer_name(Ingest *ingest, const StoredRun *run, GError **error) {
    if (!run->account)
        return "nobody";
    const Name *payer = names_want_id(ingest->names, NAME_ACCOUNT, run->account);
    return names_sync(ingest->names, ingest->db, false, error) ? payer->key : NULL;
}

/* Finds or adds the item of this subject. NULL once its kind has enough. */
static Doubt *doubt_of(Doubts *doubts, const char *kind, const char *subject, const char *remedy,
                       const StoredRun *run) {
    Doubt *doubt = g_hash_table_lookup(doubts->by_subject, subject);
    json_int_t listed = json_get_integer(doubts->listed_by_kind, kind);
    if (doubt || listed == LISTED_PER_KIND_MAX)
        return doubt;
    json_object_set_new(doubts->listed_by_kind, kind, json_integer(listed + 1));
    doubt = g_new(Doubt, 1);
    *doubt = (Doubt){json_pack("{ss so so so?}", "kind", kind, "subject", json_text(subject), "remedy",
                               json_text(remedy), "run", run ? run_id_json(run->key) : NULL),
                     .sums = pool_sums_new()};
    g_ptr_array_add(doubts->listed, doubt);
    g_hash_table_insert(doubts->by_subject, g_strdup(subject), doubt);
    return doubt;
}

static bool add_run(Doubts *doubts, Ingest *ingest, const StoredRun *run, const char *kind,
                    const char *subject, const char *remedy, GError **error) {
    doubts->runs++;
    Doubt *doubt = doubt_of(doubts, kind, subject, remedy, run);
    if (!doubt)
        return true;
    const char *payer = payer_name(ingest, run, error);
    if (!payer)
        return false;
    doubt->runs++;
    pool_sums_add(doubt->sums, payer, run, 1);
    return true;
}

static bool check_record(Doubts *doubts, Ingest *ingest, const StoredRun *run, GError **error) {
    Price doubt = stored_run_doubt(run);
    if (!doubt.hold)
        return true;
    g_autofree char *subject =
        g_strdup_printf("job %s on %s, started %s: %s", run_label(&run->run).s, ingest->cluster->name,
                        instant_text(run->run.start).s, doubt.hold_reason);
    g_autoptr(json_t) id = run_id_json(run->key);
    const char *fix = run->marks & MARK_DISMISSED ? "Charge it with `allot accept"
                                                  : "Refund it, or a --share, with `allot refund";
    g_autofree char *remedy = g_strdup_printf("%s %s`. To leave it as it is: `allot dismiss %s`.", fix,
                                              json_string_value(id), json_string_value(id));
    return add_run(doubts, ingest, run, doubt.hold, subject, remedy, error);
}

/* The default tariff bills the record's own account. A later `bill to` may have taken the run from there. */
static bool check_openings(Doubts *doubts, Ingest *ingest, const StoredRun *run, GError **error) {
    if (run->tariff == TARIFF_DEFAULT_ID || (run->marks & MARK_MOVED) || !run->run.account ||
        !*run->run.account)
        return true;
    g_autofree char *named = name_in_realm(run->run.account, ingest->cluster->realm);
    int32_t first_payer = 0;
    const PoolOpening *crossed = NULL;
    if (!ingest_find_account(ingest, &(StoredRun){.bill_to = named}, &first_payer, error) ||
        (first_payer &&
         !ingest_find_crossed_opening(ingest, run, first_payer, run->account, &crossed, error)))
        return false;
    /* An opening balance that is newer than the tariff was stated with the run where it is now. */
    if (!crossed || crossed->last_tariff >= run->tariff)
        return true;
    const char *payer = payer_name(ingest, run, error);
    if (!payer)
        return false;
    bool counts_twice = !g_str_equal(crossed->account, payer);
    g_autofree char *subject =
        g_strdup_printf("runs of %s that are billed to %s %s, because only %s's opening balance covers them",
                        named, payer, counts_twice ? "count twice" : "count nowhere", crossed->account);
    g_autofree char *remedy = g_strdup_printf(
        "State %s's opening balance again with `allot opening`, %s these runs' usage through %s.",
        crossed->account, counts_twice ? "without" : "with", day_text(crossed->opening.through).s);
    return add_run(doubts, ingest, run, "opening", subject, remedy, error);
}

static bool check_tariff(Doubts *doubts, Ingest *ingest, const StoredRun *run, GError **error) {
    const Cluster *cluster = ingest->cluster;
    if (run->tariff != TARIFF_DEFAULT_ID || cluster->tariff == TARIFF_DEFAULT_ID ||
        cluster->has_default_prices)
        return true;
    g_autofree char *subject =
        g_strdup_printf("runs on %s still have the default tariff's price and payer", cluster->name);
    return add_run(doubts, ingest, run, "default_price", subject,
                   "See `allot rehearse`. If a `bill to` would take them across an opening balance, give "
                   "both accounts one through the same day, then `allot reprice`.",
                   error);
}

bool doubts_check_run(Doubts *doubts, Ingest *ingest, const StoredRun *run, GError **error) {
    if (!check_record(doubts, ingest, run, error))
        return false;
    if (run->charge_count == 0)
        return true;
    if (!check_openings(doubts, ingest, run, error))
        return false;
    return check_tariff(doubts, ingest, run, error);
}

typedef struct {
    Doubts *doubts;
    const char *other; /* the cluster that also has the runs */
} Duplicates;

static bool add_duplicates(Ingest *ingest, const GArray *runs, G_GNUC_UNUSED const DbRows *page,
                           void *context, GError **error) {
    const Duplicates *duplicates = context;
    const char *here = ingest->cluster->name, *other = duplicates->other;
    g_autofree char *subject =
        g_strdup_printf("runs on %s are also charged on %s, with the same ids and times", here, other);
    g_autofree char *remedy = g_strdup_printf("If they ran on %s: `allot refund --cluster %s --duplicate-of "
                                              "%s`. If they ran on %s, swap the names.",
                                              other, here, other, here);
    for (guint i = 0; i < runs->len; i++) {
        const StoredRun *run = &g_array_index(runs, StoredRun, i);
        bool pays = run->charge_count > 0 && run->refund_share < AMOUNT_ONE;
        if (pays && !add_run(duplicates->doubts, ingest, run, "duplicate", subject, remedy, error))
            return false;
    }
    return true;
}

bool doubts_find_duplicates(Doubts *doubts, Db *db, const atomic_bool *stop, GError **error) {
    g_autoptr(DbRows) pairs = db_query(db, error, sql_clusters_with_same_runs);
    for (int row = 0; pairs && row < db_count(pairs); row++) {
        Duplicates duplicates = {doubts, db_text(pairs, row, "other_name")};
        RunScan scan = {RUN_FILTER_ALL, .watch = &(Watch){stop}, .visit = add_duplicates,
                        .context = &duplicates};
        scan.filter.cluster = db_id(pairs, row, "cluster");
        scan.filter.duplicate_of = db_id(pairs, row, "other");
        if (!ingest_scan(db, &scan, error))
            return false;
    }
    return pairs;
}

bool doubts_find_openings(Doubts *doubts, Db *db, GError **error) {
    g_autoptr(DbRows) rows = db_query(db, error, sql_accounts_with_openings);
    if (!rows || db_count(rows) == 0)
        return rows;
    g_autoptr(GPtrArray) accounts = account_states_of(NULL, db, rows, db_day(rows, 0, "last_through"), error);
    for (guint i = 0; accounts && i < accounts->len; i++) {
        const AccountState *account = accounts->pdata[i];
        for (const Pool *pool = account->pools; pool < account->pools + account->pool_count; pool++) {
            if (!pool->opening_debt.is_doubtful)
                continue;
            g_autofree char *subject = opening_doubt_text(account, pool);
            doubt_of(doubts, "opening_too_large", subject, OPENING_DOUBT_REMEDY, NULL);
        }
    }
    return accounts;
}

json_t *doubts_json(const Doubts *doubts) {
    json_t *items = json_array();
    for (guint i = 0; i < doubts->listed->len; i++) {
        const Doubt *doubt = doubts->listed->pdata[i];
        json_object_update_new(
            doubt->json, json_pack("{sI so}", "runs", doubt->runs, "totals", pool_sums_json(doubt->sums)));
        json_array_append(items, doubt->json);
    }
    return json_pack("{sI so}", "doubtful_runs", doubts->runs, "doubts", items);
}
