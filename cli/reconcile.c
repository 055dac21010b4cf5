/* Checking the ledger against a cluster: run by run, and against sreport. */
#include "cli/frame/command.h"
#include "cli/frame/table.h"
#include "cli/frame/task.h"
#include "cli/frame/write.h"

enum {
    RUNS_SHOWN = 20
};

static char *cluster, *from, *to;
static gboolean fix;

#define PERIOD_OPTIONS                                                                                       \
    TEXT_OPTION("cluster", 'M', cluster, "The cluster, if there are several", "NAME"),                       \
        TEXT_OPTION("from", 0, from, "The first day", "DATE"),                                               \
        TEXT_OPTION("to", 0, to, "The last day", "DATE")

static char *charge_words(const json_t *item) {
    return charges_words(json_object_get(item, "charges"));
}

static int64_t print_finding(const json_t *finding, const char *headline) {
    static const Column run_columns[] = {{"JOB", "job"},
                                         {"ACCOUNT", "account"},
                                         {"USER", "user"},
                                         {"ENDED", "end", CELL_INSTANT},
                                         {"CHARGE", .format = charge_words},
                                         {0}};
    static const Column total_columns[] = {
        {"ACCOUNT", "account"}, {"RESOURCE", "resource"}, {"AT STAKE", "amount", CELL_EXACT}, {0}};
    int64_t count = json_get_integer(finding, "runs");
    if (count == 0)
        return 0;
    putchar('\n');
    print_line("%s: %" G_GINT64_FORMAT, headline, count);
    g_autoptr(Table) table = table_new(run_columns);
    const json_t *items = json_object_get(finding, "items");
    for (size_t i = 0; i < MIN(json_array_size(items), RUNS_SHOWN); i++)
        table_add(table, json_array_get(items, i));
    if ((int64_t)table_finish(table) < count)
        print_line("... and more: --json lists the first 1,000.");
    putchar('\n');
    table_print(total_columns, json_object_get(finding, "totals"));
    return count;
}

static void report(const json_t *result) {
    g_autofree char *checked = cell_at(result, "checked", CELL_COUNT);
    g_autofree char *through = cell_at(result, "through", CELL_INSTANT);
    print_line("Read %s runs from the source, through %s.", checked, through);
    int64_t found = print_finding(json_object_get(result, "missing"),
                                  fix ? "Missing from the ledger, and now entered"
                                      : "Missing from the ledger (--fix charges them)");
    found += print_finding(json_object_get(result, "changed"),
                           fix ? "Changed at the source (see `allot changed`)"
                               : "Changed at the source (--fix lists them for a decision)");
    found += print_finding(json_object_get(result, "gone"),
                           "No longer at the source: purged, or false (they stay charged)");
    if (found == 0)
        print_line("The ledger has all of these runs, and no others.");
}

static json_t *run_task(Call *call, const char *kind, GError **error) {
    g_autofree char *name = cluster_choose(call, cluster, error);
    if (!name)
        return NULL;
    g_autoptr(json_t) body = json_pack("{so*}", "fix", fix ? json_true() : NULL);
    body_set_text(body, "from", from);
    body_set_text(body, "to", to);
    g_autoptr(GString) target = target_new("/v1/clusters/%s/%s", name, kind);
    g_autoptr(json_t) started = write_send(call, "POST", target, body, error);
    g_autoptr(json_t) task = started ? task_follow(call, started, error) : NULL;
    return json_incref(json_object_get(task, "result"));
}

static bool reconcile(Call *call, GError **error) {
    g_autoptr(json_t) result = run_task(call, "reconciliations", error);
    if (!result)
        return false;
    if (call->json)
        print_json(result);
    else
        report(result);
    if ((!fix && json_integer_value(json_at(result, "missing.runs"))) ||
        json_integer_value(json_at(result, "changed.runs")) ||
        json_integer_value(json_at(result, "gone.runs")))
        call->status = STATUS_PROBLEM;
    return true;
}

const Command reconcile_command = {
    .name = "reconcile",
    .summary = "Read a cluster's source again, and list what the ledger lacks",
    .details = "It compares the runs that ended on those days, and exits with 1 if a difference remains.",
    .example = "allot reconcile --cluster rorqual --from 2027-01-01 --to 2027-03-31 --fix",
    .options = OPTIONS(PERIOD_OPTIONS, FLAG_OPTION("fix", 0, fix, "Charge the missing runs")),
    .run = reconcile,
};

static void print_comparison(const json_t *result) {
    static const Column columns[] = {
        {"ACCOUNT", "account"},
        {"ALLOT", "core_hours.allot", CELL_AMOUNT},
        {"FREE", "core_hours.free", CELL_AMOUNT, .optional = true},
        {"HELD", "core_hours.held", CELL_AMOUNT, .optional = true},
        {"SREPORT", "core_hours.sreport", CELL_AMOUNT},
        {"RUNNING", "core_hours.running", CELL_AMOUNT, .optional = true},
        {"RESERVATIONS", "core_hours.reservations", CELL_AMOUNT, .optional = true},
        {"MISSING", "core_hours.missing", CELL_AMOUNT, .optional = true},
        {"ROLLUP", "core_hours.rollup", CELL_AMOUNT, .optional = true},
        {0}};
    static const char *const meanings[][2] = {
        {"free", "FREE is the part of ALLOT that the tariff does not charge."},
        {"held", "HELD is the part of ALLOT that is not charged yet: see `allot held`."},
        {"running", "RUNNING: sreport counts jobs that have not ended. allot counts them when they end."},
        {"reservations", "RESERVATIONS: sreport shares a reservation's idle time among its accounts."},
        {"missing",
         "MISSING: Slurm's job records have this much more than allot. `allot reconcile` lists the runs."},
        {"rollup",
         "ROLLUP: sreport has this much more than Slurm's own job records. Jobs were purged, or records "
         "came after slurmdbd had added up their hours (`sacctmgr rollup` adds them up again)."},
    };
    g_autofree char *first = cell_at(result, "from", CELL_INSTANT),
                    *last = cell_at(result, "to", CELL_INSTANT);
    print_line("Core-hours from %s to %s, by Slurm account:", first, last);
    g_autoptr(json_t) items = json_copy(json_object_get(result, "items"));
    json_array_append_new(
        items, json_pack("{ss sO}", "account", "(all)", "core_hours", json_object_get(result, "core_hours")));
    table_print(columns, items);
    putchar('\n');
    for (size_t i = 0; i < G_N_ELEMENTS(meanings); i++) {
        size_t row = 0;
        while (row < json_array_size(items) &&
               !amount_at(json_at(json_array_get(items, row), "core_hours"), meanings[i][0]))
            row++;
        if (row < json_array_size(items))
            print_line("%s", meanings[i][1]);
    }
}

static bool compare(Call *call, GError **error) {
    g_autoptr(json_t) result = run_task(call, "comparisons", error);
    if (result && call->json)
        print_json(result);
    else if (result)
        print_comparison(result);
    return result;
}

const Command compare_command = {
    .name = "compare",
    .summary = "Show allot's core-hours beside sreport's, and why they differ",
    .details = "SREPORT is ALLOT plus the columns to its right. It changes nothing.",
    .example = "allot compare --cluster rorqual --from 2027-01-01 --to 2027-01-31",
    .options = OPTIONS(PERIOD_OPTIONS),
    .run = compare,
};
