/* Stored tariffs, and pricing a stored run by one. */
#include "lib/ingest/revise.h"

#include "lib/base/text.h"
#include "lib/ingest/prepaid.h"
#include "lib/ledger/erasure.h"
#include "lib/pricing/identity.h"
#include "lib/pricing/spread.h"
#include "sql/ingest/ingest.sql.h"

bool ingest_set_tariff(Db *db, int32_t cluster, const Tariff *tariff, GError **error) {
    TariffDeclaration declaration = {.text = tariff_is_default(tariff) ? NULL : tariff_text(tariff),
                                     .resource_count = tariff_resource_count(tariff)};
    for (int i = 0; i < declaration.resource_count; i++) {
        declaration.resources[i] = tariff_resource_name(tariff, i);
        declaration.units[i] = tariff_resource_unit(tariff, i);
    }
    return cluster_set_tariff(db, cluster, &declaration, error);
}

Tariff *ingest_load_tariff(Db *db, int32_t id, GError **error) {
    if (id == TARIFF_DEFAULT_ID)
        return tariff_default();
    g_autofree char *text = tariffs_get_text(db, id, error);
    g_autofree char *name = g_strdup_printf("tariff %d", id);
    return text ? tariff_parse(name, text, error) : NULL;
}

Pricer *ingest_pricer(Ingest *ingest, int32_t tariff, GError **error) {
    Pricer *pricer = g_hash_table_lookup(ingest->pricers, GINT_TO_POINTER(tariff));
    if (pricer)
        return pricer;
    g_autoptr(Tariff) loaded = ingest_load_tariff(ingest->db, tariff, error);
    if (!loaded)
        return NULL;
    pricer = pricer_new(loaded, ingest->zone);
    g_hash_table_insert(ingest->pricers, GINT_TO_POINTER(tariff), pricer);
    return pricer;
}

void stored_run_set_facts(StoredRun *stored, const Run *facts, GTimeZone *zone) {
    if (g_strcmp0(stored->run.user, facts->user) != 0)
        stored->user = NULL;
    stored->partition_qos = stored->source_account = stored->job_resources = NULL;
    stored->run = *facts;
    stored->last_day = run_last_day(facts, zone);
    stored->marks = (stored->marks & ~(unsigned)MARK_HALF_ID) | (run_has_half_id(facts) ? MARK_HALF_ID : 0);
}

StoredRun ingest_fresh_run(const Ingest *ingest, const Run *run) {
    StoredRun stored = {.key = {ingest->cluster->id, run_key_job(run), run_key_time(run)}};
    stored_run_set_facts(&stored, run, ingest->zone);
    stored.run.cluster = ingest->cluster->name;
    return stored;
}

static const char *copy_string(Ingest *ingest, const char *text) {
    return text ? g_string_chunk_insert(ingest->strings, text) : NULL;
}

void ingest_apply_price(Ingest *ingest, StoredRun *stored, const Price *price) {
    stored->marks = (stored->marks & ~(unsigned)(MARK_HELD | MARK_TWIN)) | (price->hold ? MARK_HELD : 0);
    stored->hold = copy_string(ingest, price->hold);
    stored->hold_reason = copy_string(ingest, price->hold_reason);
    stored->charge_count = price->charge_count;
    for (int i = 0; i < price->charge_count; i++)
        stored->charges[i] =
            (Charge){copy_string(ingest, price->charges[i].resource), price->charges[i].amount};
    if (stored->marks & MARK_MOVED)
        return;
    const char *realm = ingest->cluster->realm;
    g_autofree char *in_realm = price->account && realm ? name_in_realm(price->account, realm) : NULL;
    stored->bill_to = copy_string(ingest, in_realm ? in_realm : price->account);
    stored->account = 0;
}

/* Where an admin has named the payer that the record lacks, the tariff still needs some account to read. */
static Run facts_for_tariff(const StoredRun *stored) {
    Run run = stored->run;
    if ((stored->marks & MARK_MOVED) && (!run.account || !*run.account))
        run.account = "moved";
    return run;
}

/* Whether the tariff would read the name of an erased user. A tariff holds a run that lacks what it reads. */
static bool needs_erased_name(const StoredRun *stored, const Names *names, Pricer *pricer) {
    if (!stored->user || !names_is_erased(names, stored->user->id))
        return false;
    Run run = facts_for_tariff(stored);
    Price price;
    pricer_price(pricer, &run, run.end, &price);
    g_autofree char *reason_when_named = g_strdup(price.hold_reason);
    run.user = NULL;
    if (g_strcmp0(run.group, ERASED_GROUP) == 0)
        run.group = NULL;
    pricer_price(pricer, &run, run.end, &price);
    return g_strcmp0(price.hold_reason, reason_when_named) != 0;
}

json_t *stored_run_explain(const StoredRun *stored, const Names *names, Pricer *pricer) {
    Run run = facts_for_tariff(stored);
    json_t *explanation = pricer_explain(pricer, &run);
    if (needs_erased_name(stored, names, pricer))
        json_object_update_new(
            explanation,
            json_pack("{sn sn sn sn s[] ss}", "account", "hold", "hold_reason", "free", "charges", "omitted",
                      "The arithmetic cannot be shown: the tariff read a name that has since been erased."));
    if (run.account != stored->run.account)
        json_object_set_new(explanation, "account", json_null());
    return explanation;
}

/* With these very facts. */
static bool was_charged(const StoredRun *stored) {
    return stored->partition_qos && !(stored->marks & MARK_HELD);
}

/* A run that was charged stays so, whatever becomes known of its reservation. */
static bool find_reservation(Ingest *ingest, StoredRun *stored, Price *doubt, GError **error) {
    *doubt = (Price){0};
    return was_charged(stored) || ingest_mark_prepaid(ingest, &stored->run, !stored->partition_qos,
                                                      stored->marks & MARK_HELD ? doubt : NULL, error);
}

static void price_with(Ingest *ingest, StoredRun *stored, Pricer *pricer, const Price *doubt) {
    Run run = facts_for_tariff(stored);
    Price price;
    /* The times of a stored charge were accepted once, and a clock that is set back does not undo that. */
    pricer_price(pricer, &run, was_charged(stored) ? run.end : ingest->now, &price);
    if (stored->marks & MARK_HELD)
        price_hold_if_in_doubt(&price, &run);
    if (doubt && doubt->hold && !price.hold)
        price = (Price){price.account, doubt->hold, doubt->hold_reason};
    ingest_apply_price(ingest, stored, &price);
}

bool ingest_price(Ingest *ingest, StoredRun *stored, int32_t tariff, GError **error) {
    Pricer *pricer = ingest_pricer(ingest, tariff, error);
    Price doubt;
    if (!pricer || !find_reservation(ingest, stored, &doubt, error))
        return false;
    price_with(ingest, stored, pricer, &doubt);
    stored->tariff = tariff;
    return true;
}

bool ingest_find_account(Ingest *ingest, const StoredRun *stored, int32_t *account, GError **error) {
    *account = stored->account;
    if (stored->account || !stored->bill_to ||
        g_hash_table_contains(ingest->unknown_accounts, stored->bill_to))
        return true;
    if (!names_find(ingest->names, ingest->db, NAME_ACCOUNT, stored->bill_to, account, error))
        return false;
    if (!*account)
        g_hash_table_add(ingest->unknown_accounts, g_strdup(stored->bill_to));
    return true;
}

static bool price_again(Ingest *ingest, StoredRun *stored, Pricer *pricer, const Price *doubt) {
    if (stored->marks & MARK_DISMISSED)
        return true;
    if (needs_erased_name(stored, ingest->names, pricer))
        return false;
    price_with(ingest, stored, pricer, doubt);
    return true;
}

bool ingest_price_again(Ingest *ingest, StoredRun *stored, Pricer *pricer) {
    return price_again(ingest, stored, pricer, NULL);
}

static char *pool_key(int32_t account, const char *resource) {
    return g_strdup_printf("%d %s", account, resource);
}

static bool load_openings(Ingest *ingest, GError **error) {
    g_autoptr(DbRows) rows = db_query(ingest->db, error, sql_all_openings);
    if (!rows)
        return false;
    ingest->openings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (int row = 0; row < db_count(rows); row++) {
        PoolOpening opening = {{.through = db_day(rows, row, "through"), .is_set = true},
                               copy_string(ingest, db_text(rows, row, "account_name")),
                               db_id(rows, row, "last_tariff")};
        g_hash_table_insert(ingest->openings,
                            pool_key(db_id(rows, row, "account"), db_text(rows, row, "resource")),
                            g_memdup2(&opening, sizeof opening));
    }
    return true;
}

static const PoolOpening *opening_of(const Ingest *ingest, int32_t account, const char *resource) {
    static const PoolOpening none = {{.through = DAY_MIN - 1}};
    g_autofree char *key = pool_key(account, resource);
    const PoolOpening *found = g_hash_table_lookup(ingest->openings, key);
    return found ? found : &none;
}

bool ingest_find_crossed_opening(Ingest *ingest, const StoredRun *run, int32_t from, int32_t to,
                                 const PoolOpening **crossed, GError **error) {
    *crossed = NULL;
    if (from == to || run->refund_share == AMOUNT_ONE)
        return true;
    if (!ingest->openings && !load_openings(ingest, error))
        return false;
    for (int i = 0; i < run->charge_count && g_hash_table_size(ingest->openings) > 0; i++) {
        const PoolOpening *a = opening_of(ingest, from, run->charges[i].resource);
        const PoolOpening *b = opening_of(ingest, to, run->charges[i].resource);
        if (opening_is_crossed(&a->opening, &b->opening, zone_day(ingest->zone, run->run.start),
                               run->last_day))
            *crossed = a->opening.through > b->opening.through ? a : b;
    }
    return true;
}

/* A run that becomes held is judged by its old charges, because it will be charged to its new payer later. */
static bool find_crossing(Ingest *ingest, const StoredRun *stored, const StoredRun *revised,
                          const PoolOpening **crossed, GError **error) {
    *crossed = NULL;
    if (stored->charge_count == 0 || (!revised->account && !revised->bill_to))
        return true;
    int32_t payer = 0;
    if (!ingest_find_account(ingest, revised, &payer, error))
        return false;
    const StoredRun *charged = revised->marks & MARK_HELD ? stored : revised;
    return ingest_find_crossed_opening(ingest, charged, stored->account, payer, crossed, error);
}

bool ingest_check_openings(Ingest *ingest, const StoredRun *stored, const StoredRun *revised,
                           GError **error) {
    const PoolOpening *crossed = NULL;
    if (!find_crossing(ingest, stored, revised, &crossed, error))
        return false;
    if (crossed)
        return fail(
            error, ERROR_CONFLICT, "crosses_opening",
            "job %s would be paid twice or not at all, because only %s's opening balance covers its usage "
            "through %s. Choose only later runs, or give both accounts an opening balance through the same "
            "day",
            run_label(&stored->run).s, crossed->account, day_text(crossed->opening.through).s);
    return true;
}

bool ingest_reprice(Ingest *ingest, const StoredRun *stored, Pricer *pricer, StoredRun *revised,
                    bool *is_skipped, GError **error) {
    *revised = *stored;
    Price doubt;
    if (!find_reservation(ingest, revised, &doubt, error))
        return false;
    bool is_priced = price_again(ingest, revised, pricer, &doubt);
    const PoolOpening *crossed = NULL;
    if (!find_crossing(ingest, stored, revised, &crossed, error))
        return false;
    *is_skipped = !is_priced || crossed;
    if (*is_skipped)
        *revised = *stored;
    return true;
}

Price stored_run_doubt(const StoredRun *stored) {
    Price doubt = {0};
    if ((stored->marks & (MARK_REVIEWED | MARK_HELD)) || stored->refund_share > 0)
        return doubt;
    if (stored->charge_count > 0)
        price_hold_if_in_doubt(&doubt, &stored->run);
    /* allot 1.0.0 took the runs of a recurring job for twins, if each came in its own file. */
    if ((stored->marks & MARK_TWIN) && g_strcmp0(stored->run.state, "REQUEUED") == 0)
        doubt = (Price){.hold = "twin",
                        .hold_reason = "it was dismissed as a twin, but may be a run of a recurring job"};
    return doubt;
}

bool stored_runs_cost_alike(const StoredRun *a, const StoredRun *b) {
    if (a->charge_count != b->charge_count || (a->marks & MARK_HELD) != (b->marks & MARK_HELD))
        return false;
    for (int i = 0; i < a->charge_count; i++)
        if (a->charges[i].amount != b->charges[i].amount ||
            !g_str_equal(a->charges[i].resource, b->charges[i].resource))
            return false;
    return true;
}
