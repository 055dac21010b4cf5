/* The centre's year, and how full the clusters were. */
#include "cli/frame/list.h"

#include <math.h>

static char *first_month, *by, *account, *owner, *from, *to;

static char *row_name(const json_t *row) {
    const char *name = json_get_text(row, "name");
    return g_strdup(name ? name : "(none)");
}

static char *change(const json_t *row) {
    const char *ratio = json_get_text(row, "change");
    return ratio ? g_strdup_printf("%+ld%%", lround(100 * g_ascii_strtod(ratio, NULL))) : NULL;
}

static void print_section(const json_t *report, const char *section, const char *title) {
    bool has_cluster = g_str_equal(section, "partitions") || g_str_equal(section, "sizes");
    const Column columns[] = {
        {"CLUSTER", has_cluster ? "cluster" : "none", .optional = true},
        {title, .format = row_name},
        {"CORES", "size", .optional = true},
        {"RUNS", "runs", CELL_COUNT},
        {"CORE HOURS", "core_hours", CELL_AMOUNT},
        {"SHARE", "share", CELL_PERCENT},
        {"CHANGE", .kind = CELL_PERCENT, .optional = true, .format = change},
        {"GPU HOURS", "gpu_hours", CELL_AMOUNT, .optional = true},
        {"UTILISATION", "utilisation", CELL_PERCENT, .optional = true},
        {"MEAN WAIT", "mean_wait_seconds", CELL_DURATION, .optional = true},
        {0},
    };
    const json_t *rows = json_object_get(report, section);
    if (json_array_size(rows) > 0)
        putchar('\n');
    table_print(columns, rows);
}

static void print_report(const json_t *report) {
    static const Column totals[] = {
        {"FROM", "from"},
        {"TO", "to"},
        {"RUNS", "runs", CELL_COUNT},
        {"CORE HOURS", "core_hours", CELL_AMOUNT},
        {"GPU HOURS", "gpu_hours", CELL_AMOUNT, .optional = true},
        {"UTILISATION", "utilisation", CELL_PERCENT, .optional = true},
        {"MEAN WAIT", "mean_wait_seconds", CELL_DURATION, .optional = true},
        {"KWH", "energy_kwh", CELL_AMOUNT, .optional = true},
        {"KG CO2", "co2_kg", CELL_AMOUNT, .optional = true},
        {0},
    };
    static const char *const sections[][2] = {{"months", "MONTH"},     {"faculties", "FACULTY"},
                                              {"tags", "TAG"},         {"projects", "LARGEST PROJECTS"},
                                              {"clusters", "CLUSTER"}, {"partitions", "PARTITION"},
                                              {"sizes", "PARTITION"}};
    g_autoptr(json_t) years =
        json_pack("[{sO sO} {sO sO}]", "from", json_at(report, "from"), "to", json_at(report, "to"), "from",
                  json_at(report, "previous_from"), "to", json_at(report, "previous_to"));
    json_object_update(json_array_get(years, 0), json_at(report, "total"));
    json_object_update(json_array_get(years, 1), json_at(report, "total.previous"));
    table_print(totals, years);
    for (size_t i = 0; i < G_N_ELEMENTS(sections); i++)
        print_section(report, sections[i][0], sections[i][1]);
}

static bool run_annual_report(Call *call, GError **error) {
    g_autoptr(GString) target = target_new("/v1/annual-report");
    target_add(target, "year", call->arguments[0]);
    target_add(target, "first_month", first_month);
    return document_print(call, target, print_report, error);
}

const Command annual_report_command = {
    .name = "annual-report",
    .arguments = "[YEAR]",
    .summary = "Show what ran in a year, beside the year before",
    .details = "By default it is the last year that has ended. It counts free and held jobs too.",
    .example = "allot annual-report\nallot annual-report 2026 --first-month 4 --csv > year.csv",
    .options =
        OPTIONS(TEXT_OPTION("first-month", 0, first_month, "The month in which the year begins (1)", "N")),
    .has_csv = true,
    .run = run_annual_report,
};

static bool run_utilisation(Call *call, GError **error) {
    static const Column columns[] = {
        {"CLUSTER", "cluster"},
        {"PARTITION", "partition", .optional = true},
        {"CORE HOURS", "core_hours", CELL_AMOUNT},
        {"CAPACITY", "capacity_core_hours", CELL_AMOUNT},
        {"UTILISATION", "utilisation", CELL_PERCENT},
        {"GPU HOURS", "gpu_hours", CELL_AMOUNT, .optional = true},
        {"GPU UTILISATION", "gpu_utilisation", CELL_PERCENT, .optional = true},
        {0},
    };
    g_autoptr(GString) target = target_new("/v1/utilisation");
    target_add(target, "group_by", by);
    target_add(target, "account", account);
    target_add(target, "owner", owner);
    target_add(target, "from", from);
    target_add(target, "to", to);
    return list_print(call, target,
                      &(Listing){columns,
                                 owner ? "That account owns no partition." : "Nothing ran in those days.",
                                 .account = owner ? owner : account},
                      error);
}

const Command utilisation_command = {
    .name = "utilisation",
    .summary = "Show how much of each cluster or partition jobs were given",
    .details =
        "It covers the last 30 days, unless you give --from or --to. It counts the finished jobs of the\n"
        "accounts that you may see.",
    .example = "allot utilisation --from 2026-01-01 --to 2026-12-31\nallot utilisation --owner physics",
    .options =
        OPTIONS(TEXT_OPTION("by", 0, by, "cluster (the default) or partition", "KEY"),
                TEXT_OPTION("account", 'A', account, "Only this account's jobs", "NAME"),
                TEXT_OPTION("owner", 0, owner, "All jobs in the partitions that this account owns", "NAME"),
                TEXT_OPTION("from", 0, from, "From this day", "DATE"),
                TEXT_OPTION("to", 0, to, "Through this day", "DATE")),
    .has_csv = true,
    .run = run_utilisation,
};
