/* `allot usage` and `allot activity`, which take the same keys and filters. */
#include "cli/filter.h"
#include "cli/frame/list.h"

#include <string.h>

static Filter filter;
static char *by, *qos, *branch, *sort, *size, *state;

/* In the order by which the API sorts. */
static const Column keys[] = {
    {"ACCOUNT", "account"}, {"PARENT", "parent"},       {"TAG", "tag"},     {"USER", "user"},
    {"DAY", "day"},         {"WEEK OF", "week"},        {"MONTH", "month"}, {"YEAR", "year"},
    {"CLUSTER", "cluster"}, {"PARTITION", "partition"}, {"QOS", "qos"},     {"CORES", "size"},
    {"STATE", "state"},     {"RESOURCE", "resource"},
};

static const Column usage_figures[] = {
    {"AMOUNT", "amount", CELL_AMOUNT},
    {"RUNS", "runs", CELL_COUNT},
};

static const Column activity_figures[] = {
    {"RUNS", "runs", CELL_COUNT},
    {"CORE HOURS", "core_hours", CELL_AMOUNT},
    {"GPU HOURS", "gpu_hours", CELL_AMOUNT, .optional = true},
    {"CPU", "cpu_efficiency", CELL_PERCENT},
    {"MEMORY", "memory_efficiency", CELL_PERCENT},
    {"GPU", "gpu_efficiency", CELL_PERCENT, .optional = true},
    {"TIME", "time_efficiency", CELL_PERCENT},
    {"MEASURED", "measured_share", CELL_PERCENT},
    {"MEAN WAIT", "mean_wait_seconds", CELL_DURATION},
    {"KWH", "energy_kwh", CELL_AMOUNT, .optional = true},
    {"KG CO2", "co2_kg", CELL_AMOUNT, .optional = true},
};

static GArray *key_columns(const char *grouping) {
    g_auto(GStrv) asked = g_strsplit(grouping, ",", 0);
    GArray *columns = g_array_new(TRUE, TRUE, sizeof(Column));
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        if (g_strv_contains((const char **)asked, keys[i].path))
            g_array_append_val(columns, keys[i]);
    return columns;
}

static const char *grouping(void) {
    if (by && *by)
        return by;
    return filter.account && !filter.user ? "user" : "account";
}

static GString *totals_target(const char *path) {
    GString *target = filter_target(&filter, path);
    target_add(target, "group_by", grouping());
    target_add(target, "branch", branch);
    target_add(target, "qos", qos);
    target_add(target, "size", size);
    target_add(target, "state", state);
    target_add(target, "sort", sort);
    return target;
}

/* The totals are keyed by resource, since different kinds of hours are never added. */
static void add_to_totals(json_t *item, void *totals) {
    const char *resource = json_get_text(item, "resource");
    json_object_set_new(totals, resource,
                        json_amount(amount_at(totals, resource) + amount_at(item, "amount")));
}

static void print_totals(json_t *totals) {
    g_autoptr(GString) line = g_string_new(NULL);
    const char *resource;
    json_t *total;
    json_object_foreach (totals, resource, total) {
        g_autofree char *amount = cell_text(total, CELL_AMOUNT);
        g_string_append_printf(line, "%s%s %s", line->len ? ", " : "", amount, resource);
    }
    putchar('\n');
    print_line("In all: %s", line->str);
}

static bool run_usage(Call *call, GError **error) {
    if (!filter_take_account(&filter, call, error))
        return false;
    g_autoptr(GString) target = totals_target("/v1/usage");
    g_autofree char *with_resource = g_strconcat(grouping(), ",resource", NULL);
    g_autoptr(GArray) columns = key_columns(with_resource);
    g_array_append_vals(columns, usage_figures, G_N_ELEMENTS(usage_figures));
    g_autoptr(json_t) totals = json_object();
    /* An account counts under each of its tags, so those lines do not add up. */
    bool adds_up = !call->json && !strstr(grouping(), "tag");
    Listing listing = {&g_array_index(columns, Column, 0), "No usage matches.",
                       .visit = adds_up ? add_to_totals : NULL, .data = totals,
                       .account = filter.account ? filter.account : branch};
    if (!list_print(call, target, &listing, error))
        return false;
    if (json_object_size(totals) > 0)
        print_totals(totals);
    return true;
}

static bool warn_if_incomplete(Call *call, GError **error) {
    g_autoptr(GString) target = g_string_new("/v1/activity?group_by=none&to=1970-01-01");
    g_autoptr(json_t) reply = client_get(call->client, target, error);
    const char *counted_from = json_get_text(reply, "counted_from");
    if (counted_from)
        fprintf(stderr, "Runs from before %s are still being counted after the upgrade.\n", counted_from);
    return reply;
}

static bool run_activity(Call *call, GError **error) {
    if (!filter_take_account(&filter, call, error) || !warn_if_incomplete(call, error))
        return false;
    g_autoptr(GString) target = totals_target("/v1/activity");
    g_autoptr(GArray) columns = key_columns(grouping());
    g_array_append_vals(columns, activity_figures, G_N_ELEMENTS(activity_figures));
    Listing listing = {&g_array_index(columns, Column, 0), "No runs match.",
                       .account = filter.account ? filter.account : branch};
    return list_print(call, target, &listing, error);
}

/* clang-format off */
#define TOTALS_OPTIONS \
    TEXT_OPTION("by", 0, by, "The keys to group by, separated by commas", "KEYS"), \
    TEXT_OPTION("sort", 0, sort, "Largest first, by this figure", "FIGURE"), \
    RUN_FILTER_OPTIONS(filter), \
    TEXT_OPTION("branch", 0, branch, "Only this account and all below it", "NAME"), \
    TEXT_OPTION("qos", 'q', qos, "Only this QOS", "NAME")
/* clang-format on */

const Command usage_command = {
    .name = "usage",
    .arguments = "[ACCOUNT]",
    .summary = "Add up usage by account, user, month or other keys",
    .details = "--by takes account, parent, tag, user, cluster, partition, qos, and one of day, week, month "
               "and year.\n"
               "Without it, one account is split by user, and anything else by account.\n"
               "--sort takes amount or runs.",
    .example = "allot usage physics --from 2027-01-01\nallot usage --by account,month --csv > usage.csv",
    .options = OPTIONS(TOTALS_OPTIONS),
    .has_csv = true,
    .run = run_usage,
};

const Command activity_command = {
    .name = "activity",
    .arguments = "[ACCOUNT]",
    .summary = "Add up what ran, charged or not, and how much of it was used",
    .details = "--by takes the keys of allot usage, and size, state and resource; or none, for one total.\n"
               "--sort takes core_hours, gpu_hours, node_hours, energy_kwh or runs.\n"
               "CPU, MEMORY, GPU and TIME are the parts of the request that were used.\n"
               "MEASURED is the part of the core hours that has measurements.",
    .example =
        "allot activity physics --from 2027-01-01\nallot activity --by partition,size --csv > sizes.csv",
    .options =
        OPTIONS(TOTALS_OPTIONS, TEXT_OPTION("size", 0, size, "Only this band of cores, such as 5-16", "BAND"),
                TEXT_OPTION("state", 0, state, "Only runs that ended so, such as FAILED", "STATE")),
    .has_csv = true,
    .run = run_activity,
};
