/* allot price: what the runs of some files cost in all, each counted once as the ledger would. */
#include "cli/frame/command.h"
#include "cli/frame/table.h"
#include "lib/base/text.h"
#include "lib/pricing/pricing.h"
#include "lib/pricing/run_index.h"
#include "lib/records/reader.h"

#include <inttypes.h>
#include <string.h>

enum {
    REJECTIONS_SHOWN = 100
};

static char *tariff_path, *fields, *zone_name;

static const GOptionEntry options[] = {
    {"tariff", 0, 0, G_OPTION_ARG_FILENAME, &tariff_path, "The tariff (default: CPU hours and GPU hours)",
     "FILE"},
    TEXT_OPTION("fields", 0, fields, "The columns of sacct text that has no header", "LIST"),
    TEXT_OPTION("timezone", 0, zone_name, "The zone of times with no offset (default: this machine's)",
                "ZONE"),
    {0},
};

typedef struct {
    const char *name; /* as first spelled */
    Amount amounts[CHARGES_MAX];
} AccountTotal;

/* Kept in full, because a later record of the run may fix it. Its strings are interned. */
typedef struct {
    Run run;
    const char *code, *reason;
} HeldRecord;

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

typedef struct {
    Tariff *tariff;
    Pricer *pricer;
    RunIndex *index;
    GArray *seen;             /* of SeenRun, by number in the index */
    GHashTable *shared_facts; /* a set */
    GHashTable *accounts;     /* by folded name */
    GTree *held;              /* by number in the index */
    GStringChunk *strings;
    int64_t now, duplicates, records, rejected;
} PriceSummary;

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

static void summary_init(PriceSummary *summary, Tariff *tariff, GTimeZone *zone) {
    *summary = (PriceSummary){
        .tariff = tariff,
        .pricer = pricer_new(tariff, zone),
        .index = run_index_new(seen_run, summary),
        .seen = g_array_new(FALSE, FALSE, sizeof(SeenRun)),
        .shared_facts = g_hash_table_new_full(hash_shared, are_same_shared, g_free, NULL),
        .accounts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .held = g_tree_new_full(compare_numbers, NULL, NULL, g_free),
        .strings = g_string_chunk_new(4096),
        .now = instant_now(),
    };
}

static void summary_clear(PriceSummary *summary) {
    g_string_chunk_free(summary->strings);
    g_tree_unref(summary->held);
    g_hash_table_unref(summary->accounts);
    g_hash_table_unref(summary->shared_facts);
    g_array_unref(summary->seen);
    run_index_free(summary->index);
    pricer_free(summary->pricer);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PriceSummary, summary_clear)

static AccountTotal *account_named(PriceSummary *summary, const char *name) {
    g_autofree char *folded = name_fold(name);
    AccountTotal *account = g_hash_table_lookup(summary->accounts, folded);
    if (!account) {
        account = g_memdup2(&(AccountTotal){intern(summary, name)}, sizeof *account);
        g_hash_table_insert(summary->accounts, g_steal_pointer(&folded), account);
    }
    return account;
}

static void hold(PriceSummary *summary, guint number, const Run *run, const char *code, const char *reason) {
    HeldRecord held = {run_copy(run, summary->strings), intern(summary, code), intern(summary, reason)};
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

static void add_run(PriceSummary *summary, const Run *run) {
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
        const HeldRecord *held = g_tree_lookup(summary->held, GUINT_TO_POINTER(number));
        Run merged;
        if (held && strcmp(held->code, "twin") != 0 && run_merge(&held->run, run, &merged))
            charge(summary, number, &merged);
    }
}

static json_t *report_holds(const PriceSummary *summary) {
    g_autoptr(json_t) by_reason = json_object();
    json_t *holds = json_array();
    for (GTreeNode *node = g_tree_node_first(summary->held); node; node = g_tree_node_next(node)) {
        const HeldRecord *held = g_tree_node_value(node);
        g_autofree char *reason = text_printable(held->reason);
        json_t *group = json_object_get(by_reason, reason);
        if (!group) {
            group = json_pack("{ss ss si ss ss?}", "hold", held->code, "hold_reason", reason, "runs", 0,
                              "job", run_label(&held->run).s, "remedy", hold_remedy(held->code));
            json_object_set_new(by_reason, reason, group);
            json_array_append(holds, group);
        }
        json_integer_set(json_object_get(group, "runs"), json_get_integer(group, "runs") + 1);
    }
    return holds;
}

static json_t *report_totals(const PriceSummary *summary) {
    json_t *totals = json_array();
    g_autoptr(GList) names = g_list_sort(g_hash_table_get_keys(summary->accounts), (GCompareFunc)strcmp);
    for (const GList *name = names; name; name = name->next) {
        const AccountTotal *account = g_hash_table_lookup(summary->accounts, name->data);
        for (int i = 0; i < tariff_resource_count(summary->tariff); i++)
            if (account->amounts[i] != 0)
                json_array_append_new(totals, json_pack("{so ss so}", "account", json_text(account->name),
                                                        "resource", tariff_resource_name(summary->tariff, i),
                                                        "amount", json_amount(account->amounts[i])));
    }
    return totals;
}

static bool read_file(PriceSummary *summary, const char *path, GTimeZone *zone, GError **error) {
    g_autoptr(FILE) file = file_open(path, error);
    if (!file)
        return false;
    const char *name = g_str_equal(path, "-") ? "standard input" : path;
    g_autoptr(Reader) reader =
        reader_new(fileno(file), &(ReaderOptions){.name = name, .fields = fields, .zone = zone});
    Record record;
    ReadResult result;
    while ((result = reader_next(reader, &record, error)) == READ_RUN || result == READ_REJECTED) {
        summary->records++;
        if (result == READ_RUN)
            add_run(summary, &record.run);
        else if (++summary->rejected <= REJECTIONS_SHOWN)
            print_note("%s:%" PRId64 ": %s", name, record.line, record.cause);
        else if (summary->rejected == REJECTIONS_SHOWN + 1)
            print_note("More records are rejected: they are counted, but not shown.");
    }
    return result == READ_END;
}

static void print_report(const json_t *report) {
    static const Column totals[] = {
        {"ACCOUNT", "account"}, {"RESOURCE", "resource"}, {"AMOUNT", "amount", CELL_EXACT}, {0}};
    static const Column counts[] = {{"Runs", "runs", CELL_COUNT},
                                    {"Held", "held", CELL_COUNT},
                                    {"Duplicates", "duplicates", CELL_COUNT},
                                    {"Rejected", "rejected", CELL_COUNT},
                                    {0}};
    if (table_print(totals, json_object_get(report, "totals")) > 0)
        putchar('\n');
    table_print_fields(counts, report);
    size_t i;
    const json_t *hold;
    json_array_foreach (json_object_get(report, "holds"), i, hold) {
        putchar('\n');
        print_line("%" JSON_INTEGER_FORMAT " held, such as job %s: %s", json_get_integer(hold, "runs"),
                   json_get_text(hold, "job"), json_get_text(hold, "hold_reason"));
        print_line("  %s", json_get_text(hold, "remedy"));
    }
}

static bool run(Call *call, GError **error) {
    call->status = STATUS_BAD_INPUT;
    g_autoptr(GTimeZone) zone = zone_name ? zone_new(zone_name, error) : g_time_zone_new_local();
    if (!zone)
        return false;
    g_autoptr(Tariff) tariff = tariff_path ? tariff_load(tariff_path, error) : tariff_default();
    if (!tariff)
        return false;
    g_auto(PriceSummary) summary;
    summary_init(&summary, tariff, zone);
    /* One file that cannot be read does not stop the others. */
    int failed_files = 0;
    for (char **path = call->arguments; *path; path++) {
        g_autoptr(GError) failure = NULL;
        if (!read_file(&summary, *path, zone, &failure)) {
            print_note("%s", failure->message);
            failed_files++;
        }
    }
    if (failed_files == call->argument_count && summary.records == 0)
        return true;

    g_autoptr(json_t) report =
        json_pack("{sI sI si so so sI si}", "runs", (json_int_t)summary.seen->len, "duplicates",
                  (json_int_t)summary.duplicates, "held", g_tree_nnodes(summary.held), "holds",
                  report_holds(&summary), "totals", report_totals(&summary), "rejected",
                  (json_int_t)summary.rejected, "unreadable_files", failed_files);
    if (call->json)
        print_json(report);
    else
        print_report(report);
    call->status = summary.rejected || failed_files ? STATUS_PROBLEM : STATUS_OK;
    return true;
}

const Command price_command = {
    .name = "price",
    .arguments = "FILE...",
    .summary = "Price job files with a tariff, with no daemon",
    .details =
        "Reads sacct text, Slurm JSON and PBS accounting logs, plain or gzipped; - is standard input.\n"
        "Exits 1 if a record or a file was rejected, and 2 if nothing could be read.",
    .example = "allot price --tariff rorqual.tariff --timezone America/Montreal march.sacct april.sacct.gz",
    .options = options,
    .run = run,
};
