#include "cli/price/tally.h"

#include "cli/price/run_index.h"
#include "lib/base/text.h"

#include <string.h>

typedef struct {
    char *name; /* as first spelled */
    Amount amounts[CHARGES_MAX];
} Account;

/* Kept whole, because a later record of the run may mend it. Its strings are interned. */
typedef struct {
    Run run;
    const char *code, *reason;
} Held;

struct Tally {
    Tariff *tariff;
    Pricer *pricer;
    RunIndex *index;
    GHashTable *accounts;  /* by folded name */
    GHashTable *spellings; /* the same accounts, by each name as it came */
    GTree *held;           /* by number in the index */
    GStringChunk *strings;
    int64_t now, runs, duplicates;
};

static void free_account(void *account) {
    g_free(((Account *)account)->name);
    g_free(account);
}

static int compare_numbers(const void *a, const void *b, G_GNUC_UNUSED void *data) {
    return (GPOINTER_TO_UINT(a) > GPOINTER_TO_UINT(b)) - (GPOINTER_TO_UINT(a) < GPOINTER_TO_UINT(b));
}

Tally *tally_new(Tariff *tariff, GTimeZone *zone) {
    Tally *tally = g_new(Tally, 1);
    *tally = (Tally){
        .tariff = tariff_ref(tariff),
        .pricer = pricer_new(tariff, zone),
        .index = run_index_new(),
        .accounts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_account),
        .spellings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .held = g_tree_new_full(compare_numbers, NULL, NULL, g_free),
        .strings = g_string_chunk_new(4096),
        .now = instant_now(),
    };
    return tally;
}

void tally_free(Tally *tally) {
    if (!tally)
        return;
    g_string_chunk_free(tally->strings);
    g_tree_unref(tally->held);
    g_hash_table_unref(tally->spellings);
    g_hash_table_unref(tally->accounts);
    run_index_free(tally->index);
    pricer_free(tally->pricer);
    tariff_unref(tally->tariff);
    g_free(tally);
}

static Account *account_named(Tally *tally, const char *name) {
    Account *account = g_hash_table_lookup(tally->spellings, name);
    if (account)
        return account;
    g_autofree char *folded = name_fold(name);
    account = g_hash_table_lookup(tally->accounts, folded);
    if (!account) {
        account = g_new0(Account, 1);
        account->name = g_strdup(name);
        g_hash_table_insert(tally->accounts, g_steal_pointer(&folded), account);
    }
    g_hash_table_insert(tally->spellings, g_strdup(name), account);
    return account;
}

static void hold(Tally *tally, guint number, const Run *run, const char *code, const char *reason) {
    Held held = {run_copy(run, tally->strings), g_string_chunk_insert_const(tally->strings, code),
                 g_string_chunk_insert_const(tally->strings, reason)};
    g_tree_insert(tally->held, GUINT_TO_POINTER(number), g_memdup2(&held, sizeof held));
}

static void charge(Tally *tally, guint number, const Run *run) {
    Price price;
    pricer_price(tally->pricer, run, tally->now, &price);
    price_hold_if_in_doubt(&price, run);
    if (price.hold) {
        hold(tally, number, run, price.hold, price.hold_reason);
        return;
    }
    g_tree_remove(tally->held, GUINT_TO_POINTER(number));
    for (int i = 0; i < price.charge_count; i++) {
        int resource = tariff_find_resource(tally->tariff, price.charges[i].resource);
        account_named(tally, price.account)->amounts[resource] += price.charges[i].amount;
    }
}

void tally_add(Tally *tally, const Run *run) {
    if (!run_is_finished(run) || !run_has_started(run))
        return;
    guint number;
    RunMatch match = run_index_add(tally->index, run, &number);
    tally->duplicates += match == MATCH_SAME;
    tally->runs += match != MATCH_SAME;
    const Held *held = g_tree_lookup(tally->held, GUINT_TO_POINTER(number));
    Run merged;
    if (match == MATCH_NONE)
        charge(tally, number, run);
    else if (match == MATCH_TWIN)
        hold(tally, number, run, "twin",
             "it is likely a run that was read before, in another time zone or by its other id");
    else if (held && strcmp(held->code, "twin") != 0 && run_merge(&held->run, run, &merged))
        charge(tally, number, &merged);
}

static gboolean count_hold(G_GNUC_UNUSED void *number, void *value, void *by_reason) {
    const Held *held = value;
    g_autofree char *reason = text_printable(held->reason);
    json_t *group = json_object_get(by_reason, reason);
    if (!group) {
        group = json_pack("{ss ss si ss ss?}", "hold", held->code, "hold_reason", reason, "runs", 0, "job",
                          run_label(&held->run).s, "remedy", hold_remedy(held->code));
        json_object_set_new(by_reason, reason, group);
    }
    json_t *runs = json_object_get(group, "runs");
    json_integer_set(runs, json_integer_value(runs) + 1);
    return FALSE;
}

static json_t *report_holds(const Tally *tally) {
    g_autoptr(json_t) by_reason = json_object();
    g_tree_foreach(tally->held, count_hold, by_reason);
    json_t *holds = json_array(), *group;
    const char *reason;
    json_object_foreach (by_reason, reason, group)
        json_array_append(holds, group);
    return holds;
}

static json_t *report_totals(const Tally *tally) {
    json_t *totals = json_array();
    g_autoptr(GList) names = g_list_sort(g_hash_table_get_keys(tally->accounts), (GCompareFunc)strcmp);
    for (const GList *name = names; name; name = name->next) {
        const Account *account = g_hash_table_lookup(tally->accounts, name->data);
        for (int i = 0; i < tariff_resource_count(tally->tariff); i++)
            if (account->amounts[i] != 0)
                json_array_append_new(totals, json_pack("{so ss so}", "account", json_text(account->name),
                                                        "resource", tariff_resource_name(tally->tariff, i),
                                                        "amount", json_amount(account->amounts[i])));
    }
    return totals;
}

json_t *tally_report(const Tally *tally) {
    return json_pack("{sI sI si so so}", "runs", (json_int_t)tally->runs, "duplicates",
                     (json_int_t)tally->duplicates, "held", g_tree_nnodes(tally->held), "holds",
                     report_holds(tally), "totals", report_totals(tally));
}
