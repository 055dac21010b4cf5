#include "cli/frame/list.h"
#include "cli/frame/sheet.h"
#include "cli/grant.h"

static char *resource, *starts, *ends, *on, *percent;

static char *terms_after(const json_t *row) {
    return grant_words(json_object_get(row, "grant"));
}

static char *terms_before(const json_t *row) {
    const json_t *before = json_object_get(row, "before");
    g_autofree char *words = json_is_object(before) ? grant_words(before) : NULL;
    return words ? g_strconcat(json_get_text(before, "account"), ": ", words, NULL) : NULL;
}

static bool import(Call *call, GError **error) {
    static const Column columns[] = {
        {"ROW", "row", CELL_COUNT},
        {"OUTCOME", "outcome"},
        {"ACCOUNT", "grant.account"},
        {"TERMS", .format = terms_after},
        {"BEFORE", .optional = true, .format = terms_before},
        {0},
    };
    g_autoptr(GString) target = target_new("/v1/grants/import");
    target_add(target, "resource", resource);
    target_add(target, "starts", starts);
    target_add(target, "ends", ends);
    return sheet_load(call, target, &(SheetKind){columns, "grants", "awards"}, error);
}

const Command grant_import_command = {
    .name = "grant import",
    .arguments = "FILE",
    .summary = "Load a sheet of awards, all or nothing",
    .details =
        "Its columns are account, resource, amount or rate, starts and ends, and optionally reference.\n"
        "Loading a corrected sheet amends the grants that it made before.",
    .example = "allot grant import awards.csv --reason \"2027 round\" --dry-run",
    .options =
        OPTIONS(TEXT_OPTION("resource", 0, resource, "For a sheet with no resource column", "NAME"),
                TEXT_OPTION("starts", 0, starts, "For a sheet with no starts column", "DATE"),
                TEXT_OPTION("ends", 0, ends, "For a sheet with no ends column", "DATE"), SHEET_OPTIONS),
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
