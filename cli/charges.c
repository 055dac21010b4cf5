/* charge and charge import. */
#include "cli/frame/sheet.h"
#include "cli/frame/table.h"

static char *on, *from, *to, *user, *reference, *resource;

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

static bool import(Call *call, GError **error) {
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
    g_autoptr(GString) target = target_new("/v1/charges/import");
    target_add(target, "resource", resource);
    target_add(target, "from", from);
    target_add(target, "to", to);
    return sheet_load(call, target, &(SheetKind){columns, "charges", "has"}, error);
}

const Command charge_import_command = {
    .name = "charge import",
    .arguments = "FILE",
    .summary = "Load a sheet of other usage, all or nothing",
    .details = "Its columns are account, resource, amount and from, and optionally to, user and reference.\n"
               "Loading it again adds nothing, and a corrected row replaces the charge that it made before.",
    .example = "allot charge import storage.csv --reason \"storage in May\" --dry-run",
    .options = OPTIONS(TEXT_OPTION("resource", 0, resource, "For a sheet with no resource column", "NAME"),
                       TEXT_OPTION("from", 0, from, "For a sheet with no from column", "DATE"),
                       TEXT_OPTION("to", 0, to, "For a sheet with no to column", "DATE"), SHEET_OPTIONS),
    .writes = true,
    .run = import,
};
