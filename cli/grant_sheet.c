#include "cli/frame/list.h"
#include "cli/frame/write.h"
#include "cli/grant.h"

enum {
    PREVIEW_NEW_ROWS = 20
};

static char *resource, *starts, *ends, *decimal, *date_order, *encoding, *on, *percent;

static json_t *send_sheet(Call *call, bool is_dry_run, GError **error) {
    g_autoptr(GString) target = target_new("/v1/grants/import");
    const char *parameters[][2] = {
        {"reason", call->reason}, {"resource", resource},
        {"starts", starts},       {"ends", ends},
        {"decimal", decimal},     {"date_order", date_order},
        {"encoding", encoding},   {"dry_run", is_dry_run ? "true" : NULL},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(parameters); i++)
        target_add(target, parameters[i][0], parameters[i][1]);
    return write_send_file(call, (HttpRequest){"POST", target, .content_type = "text/csv"},
                           call->arguments[0], error);
}

static char *terms_after(const json_t *row) {
    return grant_words(json_object_get(row, "grant"));
}

static char *terms_before(const json_t *row) {
    const json_t *before = json_object_get(row, "before");
    g_autofree char *words = json_is_object(before) ? grant_words(before) : NULL;
    return words ? g_strconcat(json_get_text(before, "account"), ": ", words, NULL) : NULL;
}

/* Every amendment, since that is where a mistake would hide, and the first new grants. */
static void print_rows(const json_t *rows) {
    static const Column columns[] = {
        {"ROW", "row", CELL_COUNT},
        {"OUTCOME", "outcome"},
        {"ACCOUNT", "grant.account"},
        {"TERMS", .format = terms_after},
        {"BEFORE", .optional = true, .format = terms_before},
        {0},
    };
    g_autoptr(Table) table = table_new(columns);
    size_t created = 0;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        if (!g_str_equal(json_get_text(row, "outcome"), "created") || ++created <= PREVIEW_NEW_ROWS)
            table_add(table, row);
    }
    size_t printed = table_finish(table);
    if (created > PREVIEW_NEW_ROWS)
        print_line("... and %zu more new grants, which --json lists.", created - PREVIEW_NEW_ROWS);
    if (printed > 0)
        putchar('\n');
}

static void print_preview(const json_t *reply) {
    print_rows(json_object_get(reply, "rows"));
    size_t i;
    const json_t *total;
    json_array_foreach (json_object_get(reply, "totals"), i, total) {
        g_autofree char *size = cell_at(total, "amount", CELL_EXACT);
        print_line("The sheet awards %s %s in all.", size, json_get_text(total, "resource"));
    }
    g_autofree char *ignored = cell_at(reply, "ignored_columns", CELL_TEXT);
    if (ignored && *ignored)
        print_line("Columns that were not read: %s.", ignored);
    fflush(stdout);
    notices_print(reply);
}

static void print_counts(const char *before, const json_t *reply, const char *after) {
    print_line("%s%lld created, %lld amended, %lld unchanged, %lld left revoked%s.", before,
               json_get_integer(reply, "created"), json_get_integer(reply, "amended"),
               json_get_integer(reply, "unchanged"), json_get_integer(reply, "left_revoked"), after);
}

static bool preview_and_ask(Call *call, GError **error) {
    g_autoptr(json_t) preview = send_sheet(call, true, error);
    if (!preview)
        return false;
    print_preview(preview);
    print_counts("That would be ", preview, "");
    return json_get_integer(preview, "created") + json_get_integer(preview, "amended") == 0 ||
           confirm_ask(error);
}

static bool import(Call *call, GError **error) {
    bool asks = confirm_is_due(call) && g_file_test(call->arguments[0], G_FILE_TEST_IS_REGULAR);
    g_autoptr(json_t) reply =
        !asks || preview_and_ask(call, error) ? send_sheet(call, call->dry_run, error) : NULL;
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

const Command grant_import_command = {
    .name = "grant import",
    .arguments = "FILE",
    .summary = "Load a sheet of awards, all or nothing",
    .details =
        "Its columns are account, resource, amount or rate, starts and ends, and optionally reference.\n"
        "Loading a corrected sheet amends the grants that it made before.",
    .example = "allot grant import awards.csv --reason \"2027 round\" --dry-run",
    .options = OPTIONS(
        TEXT_OPTION("resource", 0, resource, "For a sheet with no resource column", "NAME"),
        TEXT_OPTION("starts", 0, starts, "For a sheet with no starts column", "DATE"),
        TEXT_OPTION("ends", 0, ends, "For a sheet with no ends column", "DATE"),
        TEXT_OPTION("decimal", 0, decimal, "point or comma, if the numbers are ambiguous", "MARK"),
        TEXT_OPTION("date-order", 0, date_order, "dmy or mdy, if the dates are ambiguous", "ORDER"),
        TEXT_OPTION("encoding", 0, encoding, "The file's encoding (default: UTF-8)", "NAME"), CONFIRM_OPTION),
    .writes = true,
    .run = import,
};

static bool renew(Call *call, GError **error) {
    g_autoptr(GString) target = target_new("/v1/grants/renewal");
    target_add(target, "on", on);
    target_add(target, "resource", resource);
    target_add(target, "percent", percent);
    call->csv = !call->json;
    return list_print(call, target, &(Listing){0}, error);
}

const Command grant_renew_command = {
    .name = "grant renew",
    .summary = "Draft the next period's sheet from the live grants",
    .details = "It prints CSV to edit and give to allot grant import, and changes nothing.",
    .example = "allot grant renew --percent 110 > awards-2028.csv",
    .options = OPTIONS(TEXT_OPTION("on", 0, on, "From the grants live on this day, not today", "DATE"),
                       TEXT_OPTION("resource", 0, resource, "Only of this resource", "NAME"),
                       TEXT_OPTION("percent", 0, percent, "Percentage of each award (default: 100)", "N")),
    .run = renew,
};
