#include "cli/price/summary.h"

#include "lib/base/text.h"
#include "lib/pricing/run_index.h"

#include <string.h>

typedef struct {
    char *name; /* as first spelled */
    Amount amounts[CHARGES_MAX];
} Account;

/* Kept whole, because a later record of the run may fix it. Its strings are interned. */
typedef struct {
    Run run;
    const char *code, *reason;
} Held;

/* What many runs have in common. Its strings are interned, so it is compared as bytes. */
typedef struct {
    const char *cluster, *account, *user, *partition, *state;
    int64_t cpus, nodes;
} SharedFacts;

/* Only what the index reads, so that a run takes about 100 bytes. */
typedef struct {
    JobId job_id, task_id;
    int64_t submit, start, end, elapsed_s;
    const SharedFacts *shared;
    uint32_t local_origin, flags;
} SeenRun;

struct PriceSummary {
    Tariff *tariff;
    Pricer *pricer;
    RunIndex *index;
    GArray *seen;             /* of SeenRun, by number in the index */
    GHashTable *shared_facts; /* a set */
    GHashTable *accounts;     /* by folded name */
    GHashTable *spellings;    /* the same accounts, by each name as it came */
    GTree *held;              /* by number in the index */
    GStringChunk *strings;
    int64_t now, duplicates;
};

static void free_account(void *account) {
    g_free(((Account *)account)->name);
    g_free(account);
}

static int compare_numbers(const void *a, const void *b, G_GNUC_UNUSED void *data) {
    return (GPOINTER_TO_UINT(a) > GPOINTER_TO_UINT(b)) - (GPOINTER_TO_UINT(a) < GPOINTER_TO_UINT(b));
}

static guint hash_shared(const void *key) {
    const SharedFacts *facts = key;
    guint hash = g_direct_hash(facts->account) * 31 + g_direct_hash(facts->user);
    hash = hash * 31 + g_direct_hash(facts->partition);
    return (hash * 31 + (guint)facts->cpus) * 31 + (guint)facts->nodes;
}

static gboolean are_same_shared(const void *a, const void *b) {
    return memcmp(a, b, sizeof(SharedFacts)) == 0;
}

static const char *intern(PriceSummary *summary, const char *text) {
    return text ? g_string_chunk_insert_const(summary->strings, text) : NULL;
}

static guint add_seen(PriceSummary *summary, const Run *run, bool is_twin) {
    SharedFacts facts = {intern(summary, run->cluster),
                         intern(summary, run->account),
                         intern(summary, run->user),
                         intern(summary, run->partition),
                         intern(summary, run->state),
                         run->cpus,
                         run->nodes};
    SharedFacts *shared = g_hash_table_lookup(summary->shared_facts, &facts);
    if (!shared)
        g_hash_table_add(summary->shared_facts, shared = g_memdup2(&facts, sizeof facts));
    SeenRun seen = {run->job_id,    run->task_id, run->submit,       run->start, run->end,
                    run->elapsed_s, shared,       run->local_origin, run->flags};
    g_array_append_val(summary->seen, seen);
    return run_index_add(summary->index, run, is_twin);
}

static Run seen_run(guint number, void *summary) {
    const SeenRun *seen = &g_array_index(((PriceSummary *)summary)->seen, SeenRun, number);
    const SharedFacts *shared = seen->shared;
    return (Run){.job_id = seen->job_id,
                 .task_id = seen->task_id,
                 .submit = seen->submit,
                 .start = seen->start,
                 .end = seen->end,
                 .elapsed_s = seen->elapsed_s,
                 .cpus = shared->cpus,
                 .nodes = shared->nodes,
                 .cluster = shared->cluster,
                 .account = shared->account,
                 .user = shared->user,
                 .partition = shared->partition,
                 .state = shared->state,
                 .local_origin = seen->local_origin,
                 .flags = seen->flags};
}

/* A second record may give the id that the first lacked. */
static void learn_ids(PriceSummary *summary, guint number, const Run *run) {
    SeenRun *seen = &g_array_index(summary->seen, SeenRun, number);
    if (run->job_id && !seen->job_id) {
        seen->job_id = run->job_id;
        run_index_add_id(summary->index, number, run->job_id);
    }
    if (run->task_id && !seen->task_id) {
        seen->task_id = run->task_id;
        run_index_add_id(summary->index, number, run->task_id);
    }
    seen->flags &= run->flags | ~(unsigned)RUN_RAW_ID_ONLY;
}

PriceSummary *price_summary_new(Tariff *tariff, GTimeZone *zone) {
    PriceSummary *summary = g_new(PriceSummary, 1);
    *summary = (PriceSummary){
        .tariff = tariff_ref(tariff),
        .pricer = pricer_new(tariff, zone),
        .index = run_index_new(seen_run, summary),
        .seen = g_array_new(FALSE, FALSE, sizeof(SeenRun)),
        .shared_facts = g_hash_table_new_full(hash_shared, are_same_shared, g_free, NULL),
        .accounts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_account),
        .spellings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .held = g_tree_new_full(compare_numbers, NULL, NULL, g_free),
        .strings = g_string_chunk_new(4096),
        .now = instant_now(),
    };
    return summary;
}

void price_summary_free(PriceSummary *summary) {
    if (!summary)
        return;
    g_string_chunk_free(summary->strings);
    g_tree_unref(summary->held);
    g_hash_table_unref(summary->spellings);
    g_hash_table_unref(summary->accounts);
    g_hash_table_unref(summary->shared_facts);
    g_array_unref(summary->seen);
    run_index_free(summary->index);
    pricer_free(summary->pricer);
    tariff_unref(summary->tariff);
    g_free(summary);
}

static Account *account_named(PriceSummary *summary, const char *name) {
    Account *account = g_hash_table_lookup(summary->spellings, name);
    if (account)
        return account;
    g_autofree char *folded = name_fold(name);
    account = g_hash_table_lookup(summary->accounts, folded);
    if (!account) {
        account = g_new0(Account, 1);
        account->name = g_strdup(name);
        g_hash_table_insert(summary->accounts, g_steal_pointer(&folded), account);
    }
    g_hash_table_insert(summary->spellings, g_strdup(name), account);
    return account;
}

static void hold(PriceSummary *summary, guint number, const Run *run, const char *code, const char *reason) {
    Held held = {run_copy(run, summary->strings), g_string_chunk_insert_const(summary->strings, code),
                 g_string_chunk_insert_const(summary->strings, reason)};
    g_tree_insert(summary->held, GUINT_TO_POINTER(number), g_memdup2(&held, sizeof held));
}

static void charge(PriceSummary *summary, guint number, const Run *run) {
    Price price;
    pricer_price(summary->pricer, run, summary->now, &price);
    price_hold_if_in_doubt(&price, run);
    if (price.hold) {
        hold(summary, number, run, price.hold, price.hold_reason);
        return;
    }
    g_tree_remove(summary->held, GUINT_TO_POINTER(number));
    for (int i = 0; i < price.charge_count; i++) {
        int resource = tariff_find_resource(summary->tariff, price.charges[i].resource);
        account_named(summary, price.account)->amounts[resource] += price.charges[i].amount;
    }
}

void price_summary_add(PriceSummary *summary, const Run *run) {
    if (!run_is_finished(run) || !run_has_started(run))
        return;
    guint number = 0;
    RunMatch match = run_index_find(summary->index, run, &number);
    if (match == MATCH_NONE) {
        charge(summary, add_seen(summary, run, false), run);
    } else if (match == MATCH_TWIN) {
        hold(summary, add_seen(summary, run, true), run, "twin",
             "it is likely a run that was read before, in another time zone or by its other id");
    } else {
        summary->duplicates++;
        learn_ids(summary, number, run);
        const Held *held = g_tree_lookup(summary->held, GUINT_TO_POINTER(number));
        Run merged;
        if (held && strcmp(held->code, "twin") != 0 && run_merge(&held->run, run, &merged))
            charge(summary, number, &merged);
    }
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

static json_t *report_holds(const PriceSummary *summary) {
    g_autoptr(json_t) by_reason = json_object();
    g_tree_foreach(summary->held, count_hold, by_reason);
    json_t *holds = json_array(), *group;
    const char *reason;
    json_object_foreach (by_reason, reason, group)
        json_array_append(holds, group);
    return holds;
}

static json_t *report_totals(const PriceSummary *summary) {
    json_t *totals = json_array();
    g_autoptr(GList) names = g_list_sort(g_hash_table_get_keys(summary->accounts), (GCompareFunc)strcmp);
    for (const GList *name = names; name; name = name->next) {
        const Account *account = g_hash_table_lookup(summary->accounts, name->data);
        for (int i = 0; i < tariff_resource_count(summary->tariff); i++)
            if (account->amounts[i] != 0)
                json_array_append_new(totals, json_pack("{so ss so}", "account", json_text(account->name),
                                                        "resource", tariff_resource_name(summary->tariff, i),
                                                        "amount", json_amount(account->amounts[i])));
    }
    return totals;
}

json_t *price_summary_json(const PriceSummary *summary) {
    return json_pack("{sI sI si so so}", "runs", (json_int_t)summary->seen->len, "duplicates",
                     (json_int_t)summary->duplicates, "held", g_tree_nnodes(summary->held), "holds",
                     report_holds(summary), "totals", report_totals(summary));
}
