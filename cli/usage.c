#include "cli/filter.h"
#include "cli/frame/list.h"

#include <string.h>

static Filter filter;
static char *by, *qos, *branch, *sort;

/* In the order by which the API sorts. */
static const Column keys[] = {
    {"ACCOUNT", "account"}, {"PARENT", "parent"},       {"TAG", "tag"},     {"USER", "user"},
    {"DAY", "day"},         {"WEEK OF", "week"},        {"MONTH", "month"}, {"YEAR", "year"},
    {"CLUSTER", "cluster"}, {"PARTITION", "partition"}, {"QOS", "qos"},
};

static const Column figures[] = {
    {"RESOURCE", "resource"},
    {"AMOUNT", "amount", CELL_AMOUNT},
    {"RUNS", "runs", CELL_COUNT},
};

static GArray *columns_for(const char *grouping) {
    g_auto(GStrv) asked = g_strsplit(grouping, ",", 0);
    GArray *columns = g_array_new(TRUE, TRUE, sizeof(Column));
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        if (g_strv_contains((const char **)asked, keys[i].path))
            g_array_append_val(columns, keys[i]);
    return g_array_append_vals(columns, figures, G_N_ELEMENTS(figures));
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

static bool run(Call *call, GError **error) {
    if (!filter_take_account(&filter, call, error))
        return false;
    const char *grouping = by && *by ? by : filter.account && !filter.user ? "user" : "account";
    g_autoptr(GString) target = filter_target(&filter, "/v1/usage");
    target_add(target, "group_by", grouping);
    target_add(target, "qos", qos);
    target_add(target, "branch", branch);
    target_add(target, "sort", sort);
    g_autoptr(GArray) columns = columns_for(grouping);
    g_autoptr(json_t) totals = json_object();
    Listing listing = {&g_array_index(columns, Column, 0), "No usage matches.",
                       .visit = call->json ? NULL : add_to_totals, .data = totals, .account = filter.account};
    if (!list_print(call, target, &listing, error))
        return false;
    /* An account counts under each of its tags. */
    if (json_object_size(totals) > 0 && !strstr(grouping, "tag"))
        print_totals(totals);
    return true;
}

const Command usage_command = {
    .name = "usage",
    .arguments = "[ACCOUNT]",
    .summary = "Add up usage by account, user, month or other keys",
    .details = "--by takes account, parent, tag, user, cluster, partition, qos, and one of day, week, month "
               "and year.\n"
               "Without it, one account is split by user, and anything else by account.",
    .example = "allot usage physics --from 2027-01-01\nallot usage --by account,month --csv > usage.csv",
    .options = OPTIONS(TEXT_OPTION("by", 0, by, "The keys to group by, separated by commas", "KEYS"),
                       RUN_FILTER_OPTIONS(filter), TEXT_OPTION("qos", 'q', qos, "Only this QOS", "NAME"),
                       TEXT_OPTION("branch", 0, branch, "Only this account and those below it", "NAME"),
                       TEXT_OPTION("sort", 0, sort, "The largest first, by amount or runs", "FIGURE")),
    .has_csv = true,
    .run = run,
};
