/* charge and charge import. */
#include "cli/frame/table.h"
#include "cli/frame/write.h"

enum {
    PREVIEW_NEW_ROWS = 20
};

static char *on, *from, *to, *user, *reference, *resource, *decimal, *date_order, *encoding;

static bool charge(Call *call, GError **error) {
    g_autoptr(GString) target =
        target_new("/v1/accounts/%s/pools/%s/charges", call->arguments[0], call->arguments[1]);
    g_autoptr(json_t) body = json_object();
    const char *fields[][2] = {
        {"amount", call->arguments[2]}, {"on", on}, {"from", from}, {"to", to}, {"user", user},
        {"reference", reference}};
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
        body_set_text(body, fields[i][0], fields[i][1]);
    g_autoptr(json_t) reply = write_send_confirmed(call, "POST", target, body, error);
    if (!reply)
        return false;
    g_autofree char *size = cell_at(reply, "amount", CELL_EXACT);
    g_autofree char *days = from ? g_strdup_printf("from %s through %s", from, to)
                                 : g_strconcat("on ", json_get_text(reply, "on"), NULL);
    if (json_get_flag(reply, "repeated"))
        write_report(call, reply, "Entry %lld has this charge already, so nothing was added.",
                     json_get_integer(reply, "entry"));
    else
        write_report(call, reply, "%s used %s %s %s%s.", json_get_text(reply, "account"), size,
                     json_get_text(reply, "resource"), days, entry_words(call, reply).s);
    return true;
}

const Command charge_command = {
    .name = "charge",
    .arguments = "ACCOUNT RESOURCE AMOUNT",
    .summary = "Enter usage that is not a job, such as storage",
    .example =
        "allot charge physics cpu 1536 --on 2027-05-04 --reason \"reservation for the workshop\"\n"
        "allot charge physics storage 12 --from 2027-05-01 --to 2027-05-31 --reference may --reason disk",
    .options = OPTIONS(TEXT_OPTION("on", 0, on, "The day that it counts on; today by default", "DATE"),
                       TEXT_OPTION("from", 0, from, "Spread it evenly from this day", "DATE"),
                       TEXT_OPTION("to", 0, to, "Through this day", "DATE"),
                       TEXT_OPTION("reference", 0, reference, "A name by which it counts only once", "NAME"),
                       TEXT_OPTION("user", 'u', user, "Whose usage it is", "NAME"), CONFIRM_OPTION),
    .writes = true,
    .run = charge,
};

static json_t *send_sheet(Call *call, bool is_dry_run, GError **error) {
    g_autoptr(GString) target = target_new("/v1/charges/import");
    const char *parameters[][2] = {
        {"reason", call->reason}, {"resource", resource},
        {"from", from},           {"to", to},
        {"decimal", decimal},     {"date_order", date_order},
        {"encoding", encoding},   {"dry_run", is_dry_run ? "true" : NULL},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(parameters); i++)
        target_add(target, parameters[i][0], parameters[i][1]);
    return write_send_file(call, (HttpRequest){"POST", target, .content_type = "text/csv"},
                           call->arguments[0], error);
}

/* Every amendment, since that is where a mistake would hide, and the first new charges. */
static void print_preview(const json_t *reply) {
    static const Column columns[] = {
        {"ROW", "row", CELL_COUNT},
        {"OUTCOME", "outcome"},
        {"ACCOUNT", "account"},
        {"USER", "user", .optional = true},
        {"FROM", "from"},
        {"TO", "to"},
        {"RESOURCE", "resource"},
        {"AMOUNT", "amount", CELL_EXACT},
        {"BEFORE", "amount_before", CELL_EXACT, .optional = true},
        {0},
    };
    g_autoptr(Table) table = table_new(columns);
    size_t i, created = 0;
    const json_t *item;
    json_array_foreach (json_object_get(reply, "rows"), i, item)
        if (!g_str_equal(json_get_text(item, "outcome"), "created") || ++created <= PREVIEW_NEW_ROWS)
            table_add(table, item);
    table_finish(table);
    if (created > PREVIEW_NEW_ROWS)
        print_line("... and %zu more new charges, which --json lists.", created - PREVIEW_NEW_ROWS);
    json_array_foreach (json_object_get(reply, "totals"), i, item) {
        g_autofree char *size = cell_at(item, "amount", CELL_EXACT);
        print_line("The sheet has %s %s in all.", size, json_get_text(item, "resource"));
    }
    g_autofree char *ignored = cell_at(reply, "ignored_columns", CELL_TEXT);
    if (ignored && *ignored)
        print_line("Columns that were not read: %s.", ignored);
    fflush(stdout);
    notices_print(reply);
}

static void print_counts(const char *before, const json_t *reply, const char *after) {
    print_line("%s%lld created, %lld amended, %lld unchanged%s.", before, json_get_integer(reply, "created"),
               json_get_integer(reply, "amended"), json_get_integer(reply, "unchanged"), after);
}

static bool preview_and_ask(Call *call, GError **error) {
    g_autoptr(json_t) preview = send_sheet(call, true, error);
    if (!preview)
        return false;
    print_preview(preview);
    print_counts("That would be ", preview, "");
    return json_array_size(json_object_get(preview, "rows")) == 0 || confirm_ask(error);
}

static bool import(Call *call, GError **error) {
    bool asks = confirm_is_due(call) && g_file_test(call->arguments[0], G_FILE_TEST_IS_REGULAR);
    if (asks && !preview_and_ask(call, error))
        return false;
    g_autoptr(json_t) reply = send_sheet(call, call->dry_run, error);
    if (!reply)
        return false;
    if (call->json) {
        print_json(reply);
        return true;
    }
    if (!asks)
        print_preview(reply);
    print_counts(call->dry_run ? "Dry run, so nothing was changed. That would be " : "Done: ", reply,
                 entry_words(call, reply).s);
    return true;
}

const Command charge_import_command = {
    .name = "charge import",
    .arguments = "FILE",
    .summary = "Load a sheet of other usage, all or nothing",
    .details = "Its columns are account, resource, amount and from, and optionally to, user and reference.\n"
               "Loading it again adds nothing, and a corrected row replaces the charge that it made before.",
    .example = "allot charge import storage.csv --reason \"storage in May\" --dry-run",
    .options = OPTIONS(
        TEXT_OPTION("resource", 0, resource, "For a sheet with no resource column", "NAME"),
        TEXT_OPTION("from", 0, from, "For a sheet with no from column", "DATE"),
        TEXT_OPTION("to", 0, to, "For a sheet with no to column", "DATE"),
        TEXT_OPTION("decimal", 0, decimal, "point or comma, if the numbers are ambiguous", "MARK"),
        TEXT_OPTION("date-order", 0, date_order, "dmy or mdy, if the dates are ambiguous", "ORDER"),
        TEXT_OPTION("encoding", 0, encoding, "The file's encoding (default: UTF-8)", "NAME"), CONFIRM_OPTION),
    .writes = true,
    .run = import,
};
