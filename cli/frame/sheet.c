#include "cli/frame/sheet.h"

enum {
    PREVIEW_NEW_ROWS = 20
};

char *sheet_decimal, *sheet_date_order, *sheet_encoding;

static json_t *send_sheet(Call *call, const GString *start, bool is_dry_run, GError **error) {
    g_autoptr(GString) target = g_string_new(start->str);
    target_add(target, "reason", call->reason);
    target_add(target, "decimal", sheet_decimal);
    target_add(target, "date_order", sheet_date_order);
    target_add(target, "encoding", sheet_encoding);
    target_add(target, "dry_run", is_dry_run ? "true" : NULL);
    return write_send_file(call, (HttpRequest){"POST", target, .content_type = "text/csv"},
                           call->arguments[0], error);
}

/* Every amendment, since that is where a mistake would hide, and the first new rows. */
static void print_rows(const SheetKind *kind, const json_t *rows) {
    g_autoptr(Table) table = table_new(kind->columns);
    size_t created = 0;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        if (!g_str_equal(json_get_text(row, "outcome"), "created") || ++created <= PREVIEW_NEW_ROWS)
            table_add(table, row);
    }
    size_t printed = table_finish(table);
    if (created > PREVIEW_NEW_ROWS)
        print_line("... and %zu more new %s, which --json lists.", created - PREVIEW_NEW_ROWS, kind->plural);
    if (printed > 0)
        putchar('\n');
}

static void print_preview(const SheetKind *kind, const json_t *reply) {
    print_rows(kind, json_object_get(reply, "rows"));
    size_t i;
    const json_t *total;
    json_array_foreach (json_object_get(reply, "totals"), i, total) {
        g_autofree char *size = cell_at(total, "amount", CELL_EXACT);
        print_line("The sheet %s %s %s in all.", kind->verb, size, json_get_text(total, "resource"));
    }
    g_autofree char *ignored = cell_at(reply, "ignored_columns", CELL_TEXT);
    if (ignored && *ignored)
        print_line("Columns that were not read: %s.", ignored);
    fflush(stdout);
    notices_print(reply);
}

static void print_counts(const char *before, const json_t *reply, const char *after) {
    g_autofree char *revoked = cell_at(reply, "left_revoked", CELL_TEXT);
    g_autofree char *more = revoked ? g_strdup_printf(", %s left revoked", revoked) : g_strdup("");
    print_line("%s%lld created, %lld amended, %lld unchanged%s%s.", before,
               json_get_integer(reply, "created"), json_get_integer(reply, "amended"),
               json_get_integer(reply, "unchanged"), more, after);
}

static bool preview_and_ask(Call *call, const GString *target, const SheetKind *kind, GError **error) {
    g_autoptr(json_t) preview = send_sheet(call, target, true, error);
    if (!preview)
        return false;
    print_preview(kind, preview);
    print_counts("That would be ", preview, "");
    return json_get_integer(preview, "created") + json_get_integer(preview, "amended") == 0 ||
           confirm_ask(error);
}

bool sheet_load(Call *call, const GString *target, const SheetKind *kind, GError **error) {
    bool asks = confirm_is_due(call) && g_file_test(call->arguments[0], G_FILE_TEST_IS_REGULAR);
    if (asks && !preview_and_ask(call, target, kind, error))
        return false;
    g_autoptr(json_t) reply = send_sheet(call, target, call->dry_run, error);
    if (!reply)
        return false;
    if (call->json) {
        print_json(reply);
        return true;
    }
    if (!asks)
        print_preview(kind, reply);
    print_counts(call->dry_run ? "Dry run, so nothing was changed. That would be " : "Done: ", reply,
                 entry_words(call, reply).s);
    return true;
}
