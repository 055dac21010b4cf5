/* transfer, opening and undo. */
#include "cli/frame/table.h"
#include "cli/frame/write.h"
#include "cli/grant.h"

static char *day;
static gint64 grant;
static gboolean is_debt;

static bool transfer(Call *call, GError **error) {
    static const char *const keys[] = {"from_account", "to_account", "resource", "amount"};
    g_autoptr(json_t) body = json_object();
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        body_set_text(body, keys[i], call->arguments[i]);
    if (grant)
        json_object_set_new(body, "grant", json_integer(grant));
    g_autoptr(GString) target = target_new("/v1/transfers");
    g_autoptr(json_t) reply = write_send(call, "POST", target, body, error);
    if (!reply)
        return false;
    const json_t *source = json_object_get(reply, "source"), *received = json_object_get(reply, "received");
    g_autofree char *words = grant_words(received);
    write_report(call, reply, "%s gives %s %s%s.", json_get_text(source, "account"),
                 json_get_text(received, "account"), words, entry_words(call, reply).s);
    return true;
}

const Command transfer_command = {
    .name = "transfer",
    .arguments = "FROM TO RESOURCE AMOUNT",
    .summary = "Move unspent hours to another account",
    .example = "allot transfer physics chemistry cpu 5000 --reason \"agreed by both\"",
    .options = OPTIONS({"grant", 0, 0, G_OPTION_ARG_INT64, &grant,
                        "The grant to lower, if several have hours left", "GRANT"}),
    .writes = true,
    .run = transfer,
};

static bool opening(Call *call, GError **error) {
    g_autoptr(GString) target =
        target_new("/v1/accounts/%s/pools/%s/opening", call->arguments[0], call->arguments[1]);
    g_autoptr(json_t) body = json_object();
    body_set_text(body, "amount", call->arguments[2]);
    body_set_text(body, "through", day);
    if (is_debt)
        json_object_set_new(body, "debt", json_true());
    g_autoptr(json_t) reply = write_send_confirmed(call, "POST", target, body, error);
    if (!reply)
        return false;
    g_autofree char *size = cell_at(reply, "amount", CELL_EXACT);
    write_report(call, reply, "%s used %s %s through %s%s.", json_get_text(reply, "account"), size,
                 json_get_text(reply, "resource"), json_get_text(reply, "through"),
                 entry_words(call, reply).s);
    return true;
}

const Command opening_command = {
    .name = "opening",
    .arguments = "ACCOUNT RESOURCE USED",
    .summary = "State what a pool had used through a cut-over day",
    .details = "It replaces all usage through that day, so runs until then are not debited again.\n"
               "State only the use of the grants and slices that are usable on that day.",
    .example = "allot opening physics cpu 41200 --through 2026-03-31 --reason \"from the old ledger\"",
    .options =
        OPTIONS(TEXT_OPTION("through", 0, day, "The cut-over day", "DATE"),
                FLAG_OPTION("debt", 0, is_debt, "Confirm that USED leaves a real debt"), CONFIRM_OPTION),
    .writes = true,
    .run = opening,
};

static bool undo(Call *call, GError **error) {
    g_autoptr(GString) target = target_new("/v1/entries/%s/undo", call->arguments[0]);
    g_autoptr(json_t) body = json_object();
    g_autoptr(json_t) reply = write_send(call, "POST", target, body, error);
    if (reply)
        write_report(call, reply, "Undid the %s of entry %s%s.", json_get_text(reply, "kind"),
                     call->arguments[0], entry_words(call, reply).s);
    return reply;
}

const Command undo_command = {
    .name = "undo",
    .arguments = "ENTRY",
    .summary = "Undo a journal entry",
    .example = "allot undo 318 --reason \"wrong account\"",
    .writes = true,
    .run = undo,
};
