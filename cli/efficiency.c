#include "cli/efficiency.h"

#include "cli/filter.h"
#include "cli/frame/list.h"

#include <string.h>

static Filter filter;
static char *by, *branch;
static int limit;

static const struct {
    const char *size, *ratio, *unit, *what;
} parts[] = {{"cpus", "cpu_efficiency", "CPUs", "CPUs"},
             {"mem_gib", "memory_efficiency", "GiB", "memory"},
             {"gpus", "gpu_efficiency", "GPUs", "GPUs"},
             {NULL, "time_efficiency", NULL, "time limit"}};

static const Column columns[] = {
    {"JOB NAME", "name", .optional = true},
    {"ACCOUNT", "account", .optional = true},
    {"USER", "user", .optional = true},
    {"RUNS", "measured_runs", CELL_COUNT},
    {"CPUS USED", "cpu_efficiency", CELL_PERCENT},
    {"MEMORY USED", "memory_efficiency", CELL_PERCENT},
    {"GPUS USED", "gpu_efficiency", CELL_PERCENT, .optional = true},
    {"RESOURCE", "resource"},
    {"COST", "cost", CELL_AMOUNT},
    {"AVOIDABLE", "avoidable", CELL_AMOUNT},
    {0},
};

void print_run_efficiency(const json_t *run) {
    const json_t *efficiency = json_object_get(run, "efficiency");
    const json_t *avoidable = json_object_get(efficiency, "avoidable");
    if (!json_is_array(avoidable))
        return;
    g_autoptr(GString) shares = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        g_autofree char *share = cell_at(efficiency, parts[i].ratio, CELL_PERCENT);
        if (share)
            g_string_append_printf(shares, "%s%s of its %s", shares->len ? ", " : "", share, parts[i].what);
    }
    print_line("  It used %s.", shares->str);
    g_autofree char *amounts = amounts_words(avoidable);
    const char *options = json_get_text(efficiency, "options");
    if (options)
        print_line("  %s would have saved %s.", options, amounts);
}

/* Only the parts that the advice lowers: "16 CPUs and 64 GiB". */
static char *lowered_parts(const json_t *advice, const char *side) {
    const json_t *asked = json_object_get(advice, "asked"), *request = json_object_get(advice, "request");
    GString *text = g_string_new(NULL);
    for (size_t i = 0; parts[i].size; i++) {
        const char *key = parts[i].size;
        const json_t *value = json_object_get(json_object_get(advice, side), key);
        if (json_is_null(json_object_get(json_object_get(advice, "most_used"), key)) ||
            json_equal(json_object_get(asked, key), json_object_get(request, key)))
            continue;
        g_autofree char *number = cell_text(value, json_is_integer(value) ? CELL_COUNT : CELL_AMOUNT);
        int length = (int)strlen(number) - (g_str_has_suffix(number, ".00") ? 3 : 0);
        g_string_append_printf(text, "%s%.*s %s", text->len ? " and " : "", length, number, parts[i].unit);
    }
    return g_string_free(text, FALSE);
}

static void print_advice(const json_t *item) {
    const json_t *advice = json_object_get(item, "advice");
    if (!json_is_object(advice))
        return;
    g_autofree char *asked = lowered_parts(advice, "asked"), *used = lowered_parts(advice, "most_used");
    g_autofree char *saving = cell_at(advice, "saving", CELL_AMOUNT);
    const char *user = json_get_text(item, "user");
    putchar('\n');
    print_line("Jobs named %s (%s%s%s) ask for %s, and use at most %s.", json_get_text(item, "name"),
               user ? user : "", user ? " in " : "", json_get_text(item, "account"), asked, used);
    print_line("  %s would have saved %s %s.", json_get_text(advice, "options"), saving,
               json_get_text(item, "resource"));
}

static void print_report(const json_t *report) {
    const char *from = json_get_text(report, "from"), *to = json_get_text(report, "to");
    const json_t *totals = json_object_get(report, "totals"), *items = json_object_get(report, "items");
    if (json_array_size(items) == 0) {
        print_line("No charged job that ended from %s through %s has been measured.", from, to);
        return;
    }
    print_line("Measured jobs that ended from %s through %s:", from, to);
    for (size_t i = 0; i < json_array_size(totals); i++) {
        const json_t *total = json_array_get(totals, i);
        g_autofree char *cost = cell_at(total, "cost", CELL_AMOUNT);
        g_autofree char *avoidable = cell_at(total, "avoidable", CELL_AMOUNT);
        print_line("  They cost %s %s, of which smaller requests would have saved %s.", cost,
                   json_get_text(total, "resource"), avoidable);
    }
    putchar('\n');
    table_print(columns, items);
    if (json_get_flag(report, "more"))
        print_note("There are more: use --limit.");
    for (size_t i = 0; i < json_array_size(items); i++)
        print_advice(json_array_get(items, i));
}

static bool run(Call *call, GError **error) {
    if (!filter_take_account(&filter, call, error))
        return false;
    if ((filter.account && !check_account(call, filter.account, error)) ||
        (branch && !check_account(call, branch, error)))
        return false;
    g_autoptr(GString) target = filter_target(&filter, "/v1/efficiency");
    g_autofree char *most = limit ? g_strdup_printf("%d", limit) : NULL;
    target_add(target, "group_by", by);
    target_add(target, "branch", branch);
    target_add(target, "limit", most || !call->csv ? most : "10000");
    return document_print(call, target, print_report, error);
}

const Command efficiency_command = {
    .name = "efficiency",
    .arguments = "[ACCOUNT]",
    .summary = "Show what oversized requests cost, and what to ask for instead",
    .details =
        "Each measured job is priced again with what it used, plus a quarter. The difference is avoidable.\n"
        "It covers the last 30 days, unless you give --from or --to.",
    .example = "allot efficiency\nallot efficiency physics --by user --from 2027-01-01",
    .options = OPTIONS(TEXT_OPTION("by", 0, by, "name (the default), user or account", "KEY"),
                       RUN_FILTER_OPTIONS(filter),
                       TEXT_OPTION("branch", 0, branch, "Only this account and those below it", "NAME"),
                       NUMBER_OPTION("limit", 'n', limit, "Show this many lines (20)")),
    .has_csv = true,
    .run = run,
};
