/* statement, history and report. */
#include "cli/frame/list.h"

static char *from, *to, *on, *by, *resource, *days;

static const GOptionEntry period_options[] = {
    TEXT_OPTION("from", 0, from, "The first day (default: the start of the current grants)", "DATE"),
    TEXT_OPTION("to", 0, to, "The last day; today by default", "DATE"),
    {0},
};

static GString *period_target(const Call *call, const char *route) {
    GString *target =
        target_new("/v1/accounts/%s/pools/%s/%s", call->arguments[0], call->arguments[1], route);
    target_add(target, "from", from);
    target_add(target, "to", to);
    return target;
}

static char *line_words(const json_t *line) {
    static const char *const words[][2] = {
        {"opening", "Opening balance"},
        {"grant", "Grant"},
        {"transfer_in", "Transfer in"},
        {"transfer_out", "Transfer out"},
        {"earlier_usage", "Used before the cut-over"},
        {"usage", "Jobs"},
        {"charge", "Other usage"},
        {"refund", "Refunds"},
        {"unfunded", "Used with no grant"},
        {"sub_account", "Used by a sub-account"},
        {"paid_above", "Paid by the accounts above"},
        {"billable", "Billable"},
        {"expired", "Expired"},
        {"written_off", "Debt written off"},
        {"rounding", "Rounding"},
        {"closing", "Closing balance"},
    };
    const char *kind = json_get_text(line, "kind");
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        if (g_strcmp0(kind, words[i][0]) == 0)
            return g_strdup(words[i][1]);
    return g_strdup(kind);
}

static void print_at_close(const json_t *statement, const char *key, const char *fate) {
    g_autofree char *size = cell_at(statement, key, CELL_EXACT);
    if (g_strcmp0(size, "0") != 0)
        print_line("At the midnight after %s, %s %s.", json_get_text(statement, "to"), size, fate);
}

static void print_statement(const json_t *statement) {
    static const Column columns[] = {
        {"DAY", "day"},
        {"WHAT", .format = line_words},
        {"GRANT", "grant", .optional = true},
        {"ACCOUNT", "account", .optional = true},
        {"USER", "user", .optional = true},
        {"RUNS", "runs", CELL_COUNT, true},
        {"AMOUNT", "amount", CELL_EXACT},
        {"BALANCE", "balance", CELL_EXACT},
        {"REASON", "reason", .optional = true},
        {0},
    };
    print_line("Statement of %s's %s, %s through %s", json_get_text(statement, "account"),
               json_get_text(statement, "resource"), json_get_text(statement, "from"),
               json_get_text(statement, "to"));
    json_int_t running = json_get_integer(statement, "open_runs"),
               held = json_get_integer(statement, "held_runs");
    if (running || held)
        print_line("Provisional: %lld running and %lld held runs overlap it.", running, held);
    g_autofree char *unread = cell_at(statement, "unread_clusters", CELL_TEXT);
    if (unread && *unread)
        print_line("Provisional: not all of its days have been read from %s yet. See allot status.", unread);
    putchar('\n');
    table_print(columns, json_object_get(statement, "lines"));
    print_at_close(statement, "expires_at_close", "expires");
    print_at_close(statement, "written_off_at_close", "of debt is written off");
}

static bool statement(Call *call, GError **error) {
    g_autoptr(GString) target = period_target(call, "statement");
    return document_print(call, target, print_statement, error);
}

const Command statement_command = {
    .name = "statement",
    .arguments = "ACCOUNT RESOURCE",
    .summary = "Show why a balance is what it is, line by line",
    .example = "allot statement physics cpu --from 2027-04-01 --to 2027-06-30",
    .options = period_options,
    .has_csv = true,
    .run = statement,
};

static bool history(Call *call, GError **error) {
    static const Column columns[] = {
        {"DAY", "day"},
        {"USAGE", "usage", CELL_AMOUNT},
        {"GRANTED", "granted", CELL_AMOUNT},
        {"USED", "used", CELL_AMOUNT},
        {"EVEN SHARE", "even_share", CELL_AMOUNT},
        {"LEFT", "remaining", CELL_AMOUNT},
        {0},
    };
    g_autoptr(GString) target = period_target(call, "history");
    return list_print(call, target, &(Listing){columns, "There are no such days."}, error);
}

const Command history_command = {
    .name = "history",
    .arguments = "ACCOUNT RESOURCE",
    .summary = "Show a pool's balance and pace day by day",
    .example = "allot history physics cpu --from 2027-06-01",
    .options = period_options,
    .has_csv = true,
    .run = history,
};

static void print_findings(const json_t *report, const char *key, const char *title, Column first,
                           Column second) {
    const json_t *pools = json_object_get(report, key);
    putchar('\n');
    print_line("%s %lld days: %zu", title, json_get_integer(report, "days"), json_array_size(pools));
    table_print((Column[]){{"ACCOUNT", "account"},
                           {"RESOURCE", "resource"},
                           {"LEFT", "remaining", CELL_AMOUNT},
                           first,
                           second,
                           {0}},
                pools);
}

static void print_report(const json_t *report) {
    g_autofree char *title = g_ascii_strup(json_get_text(report, "group_by"), -1);
    const Column columns[] = {
        {title, "name"},
        {"RESOURCE", "resource"},
        {"POOLS", "pools", CELL_COUNT},
        {"GRANTED", "granted", CELL_AMOUNT},
        {"USED", "used", CELL_AMOUNT},
        {"LEFT", "remaining", CELL_AMOUNT},
        {"USED WITH NO GRANT", "unfunded", CELL_AMOUNT, true},
        {"LEFT IN CLOSED", "left_in_closed", CELL_AMOUNT, true},
        {0},
    };
    table_print(columns, json_object_get(report, "groups"));
    putchar('\n');
    print_line("The whole centre on %s", json_get_text(report, "on"));
    table_print(columns + 1, json_object_get(report, "totals"));
    print_findings(report, "idle", "Idle for", (Column){"LAST USED", "last_used_on"}, (Column){0});
    print_findings(report, "running_out", "Low, or running out within", (Column){"STATE", "state"},
                   (Column){"RUNS OUT", "runs_out_on"});
    print_findings(report, "expiring", "Expiring within", (Column){"EXPIRING", "expiring", CELL_AMOUNT},
                   (Column){"LAST DAY", "expires_on"});
    print_findings(report, "unfunded", "Used with no grant in the last",
                   (Column){"USED", "unfunded", CELL_AMOUNT}, (Column){"LAST USED", "last_used_on"});
}

static bool report(Call *call, GError **error) {
    g_autoptr(GString) target = target_new("/v1/report");
    target_add(target, "group_by", by);
    target_add(target, "on", on);
    target_add(target, "resource", resource);
    target_add(target, "days", days);
    return document_print(call, target, print_report, error);
}

const Command report_command = {
    .name = "report",
    .summary = "Show the whole centre, and the pools that need attention",
    .example = "allot report --by tag --days 60",
    .options = OPTIONS(TEXT_OPTION("by", 0, by, "account (the default), parent or tag", "GROUP"),
                       TEXT_OPTION("on", 0, on, "As of this day, not today", "DATE"),
                       TEXT_OPTION("resource", 0, resource, "Only this resource", "NAME"),
                       TEXT_OPTION("days", 0, days, "How far to look back and ahead; 30 by default", "N")),
    .has_csv = true,
    .run = report,
};
