#include "cli/grant.h"

#include "cli/frame/list.h"
#include "cli/frame/write.h"

static char *amount, *rate, *starts, *ends, *slices, *split, *reference;
static int carry, borrow, revision;
static gboolean carries_debt, drops_debt;

#define TERMS_OPTIONS                                                                                        \
    TEXT_OPTION("starts", 0, starts, "Its first day", "DATE"),                                               \
        TEXT_OPTION("ends", 0, ends, "Its last day, or never", "DATE"),                                      \
        TEXT_OPTION("rate", 0, rate, "In place of an amount: 50 for 50 core-years a year", "N"),             \
        FLAG_OPTION("carry-debt", 0, carries_debt, "Let the next grant pay for its overuse"),                \
        TEXT_OPTION("slices", 0, slices, "Release it by month or quarter, or none", "EVERY"),                \
        TEXT_OPTION("split", 0, split, "Size the slices by their days (the default), or equal", "HOW"),      \
        NUMBER_OPTION("carry", 0, carry, "Keep each slice for this many more slices"),                       \
        NUMBER_OPTION("borrow", 0, borrow, "Release each slice this many slices early"),                     \
        TEXT_OPTION("reference", 0, reference, "Its name in the committee's sheet", "TEXT")

#define REVISION_OPTION NUMBER_OPTION("revision", 0, revision, "Only if it is still at this revision")

char *grant_words(const json_t *grant) {
    g_autofree char *size = cell_at(grant, "amount", CELL_EXACT);
    const char *last = json_get_text(grant, "ends");
    const json_t *sliced = json_object_get(grant, "slices");
    GString *words = g_string_new(NULL);
    g_string_printf(words, "%s %s from %s %s%s", size, json_get_text(grant, "resource"),
                    json_get_text(grant, "starts"), last ? "through " : "with no end", last ? last : "");
    if (json_is_object(sliced))
        g_string_append_printf(words, ", by %s (%scarry %lld, borrow %lld)", json_get_text(sliced, "every"),
                               json_get_text(sliced, "split") ? "equal parts, " : "",
                               json_get_integer(sliced, "carry"), json_get_integer(sliced, "borrow"));
    if (json_get_flag(grant, "carry_debt"))
        g_string_append(words, ", carrying debt");
    if (json_get_flag(grant, "revoked"))
        g_string_append(words, ", revoked");
    return g_string_free(words, FALSE);
}

static json_t *terms_body(const char *size, GError **error) {
    if (!slices && (carry || borrow || split))
        return fail_null(error, ERROR_INVALID, "usage",
                         "--split, --carry and --borrow need --slices month or quarter");
    json_t *body = json_object();
    body_set_text(body, "amount", size);
    body_set_text(body, "rate", rate);
    body_set_text(body, "starts", starts);
    body_set_text(body, "reference", reference);
    if (ends)
        json_object_set_new(body, "ends", json_text(g_str_equal(ends, "never") ? NULL : ends));
    if (carries_debt || drops_debt)
        json_object_set_new(body, "carry_debt", json_boolean(carries_debt));
    if (slices)
        json_object_set_new(body, "slices",
                            g_str_equal(slices, "none")
                                ? json_null()
                                : json_pack("{so si si ss*}", "every", json_text(slices), "carry", carry,
                                            "borrow", borrow, "split", split));
    return body;
}

static bool create(Call *call, GError **error) {
    if (!starts || !(ends || rate))
        return fail(error, ERROR_INVALID, "usage", "needs --starts DATE, and --ends DATE or --ends never");
    g_autoptr(GString) target =
        target_new("/v1/accounts/%s/pools/%s/grants", call->arguments[0], call->arguments[1]);
    g_autoptr(json_t) body = terms_body(call->arguments[2], error);
    g_autoptr(json_t) reply = body ? write_send_confirmed(call, "POST", target, body, error) : NULL;
    if (!reply)
        return false;
    g_autofree char *words = grant_words(reply);
    write_report(call, reply, "%s gets %s%s.", json_get_text(reply, "account"), words,
                 entry_words(call, reply).s);
    return true;
}

const Command grant_command = {
    .name = "grant",
    .arguments = "ACCOUNT RESOURCE [AMOUNT]",
    .summary = "Give an account hours",
    .details = "A rate lasts a year unless --ends says otherwise. See also allot grant import, renew, show, "
               "amend\nand revoke.",
    .example =
        "allot grant physics cpu 100000 --starts 2027-01-01 --ends 2027-12-31 --reason \"2027 award\"\n"
        "allot grant physics cpu --rate 50 --starts 2027-04-01 --reason \"50 core-years\"",
    .options = OPTIONS(TERMS_OPTIONS, CONFIRM_OPTION),
    .writes = true,
    .run = create,
};

/* At the revision that was asked for, or else at the one that it has now. */
static bool change(Call *call, const char *method, const char *suffix, json_t *body, GError **error) {
    g_autoptr(GString) target = target_new("/v1/grants/%s", call->arguments[0]);
    g_autoptr(json_t) grant = client_get(call->client, target, error);
    if (!grant)
        return false;
    g_autoptr(json_t) reply = write_send_at(call, method, g_string_append(target, suffix), body,
                                            revision ? revision : json_get_integer(grant, "revision"), error);
    if (!reply)
        return false;
    g_autofree char *before = grant_words(json_object_get(reply, "before"));
    g_autofree char *after = grant_words(reply);
    write_report(call, reply, "Grant %s of %s was %s. It is now %s%s.", call->arguments[0],
                 json_get_text(reply, "account"), before, *suffix ? "revoked" : after,
                 entry_words(call, reply).s);
    return true;
}

static bool amend(Call *call, GError **error) {
    g_autoptr(json_t) body = terms_body(amount, error);
    if (body && json_object_size(body) == 0)
        return fail(error, ERROR_INVALID, "usage", "say what to change, such as --amount or --ends");
    return body && change(call, "PATCH", "", body, error);
}

const Command grant_amend_command = {
    .name = "grant amend",
    .arguments = "GRANT",
    .summary = "Change a grant's amount, dates or terms",
    .example = "allot grant amend 12 --ends 2028-03-31 --reason \"extended by the committee\"",
    .options = OPTIONS(
        TEXT_OPTION("amount", 0, amount, "Its new amount, not counting hours transferred away", "N"),
        TERMS_OPTIONS, FLAG_OPTION("no-carry-debt", 0, drops_debt, "Write off its overuse when it ends"),
        REVISION_OPTION),
    .writes = true,
    .run = amend,
};

static bool revoke_grant(Call *call, GError **error) {
    g_autoptr(json_t) body = json_object();
    return change(call, "POST", "/revoke", body, error);
}

const Command grant_revoke_command = {
    .name = "grant revoke",
    .arguments = "GRANT",
    .summary = "Revoke a grant, as if it had never been given",
    .details = "To stop a grant and let it pay for the past, amend its end instead.",
    .example = "allot grant revoke 12 --reason \"given to the wrong account\"",
    .options = OPTIONS(REVISION_OPTION),
    .writes = true,
    .run = revoke_grant,
};

static void print_grant(const json_t *grant) {
    static const Column history[] = {
        {"REVISION", "revision", CELL_COUNT},
        {"ENTRY", "entry"},
        {"WHEN", "at", CELL_INSTANT},
        {"WHO", "by"},
        {"ACT", "kind"},
        {"TERMS", .format = grant_words},
        {"REASON", "reason"},
        {0},
    };
    g_autofree char *words = grant_words(grant);
    print_line("Grant %lld of %s: %s.", json_get_integer(grant, "id"), json_get_text(grant, "account"),
               words);
    if (json_object_get(grant, "history"))
        putchar('\n');
    table_print(history, json_object_get(grant, "history"));
}

static bool show(Call *call, GError **error) {
    g_autoptr(GString) target = target_new("/v1/grants/%s", call->arguments[0]);
    return document_print(call, target, print_grant, error);
}

const Command grant_show_command = {
    .name = "grant show",
    .arguments = "GRANT",
    .summary = "Show a grant, and who changed it when and why",
    .example = "allot grant show 12",
    .run = show,
};

static char *list_resource, *list_on;
static gboolean lists_revoked;

static bool list(Call *call, GError **error) {
    static const Column columns[] = {
        {"GRANT", "id"},
        {"ACCOUNT", "account"},
        {"TERMS", .format = grant_words},
        {"RATE", "rate", CELL_EXACT, true},
        {"TRANSFERRED", "transferred", CELL_AMOUNT, true},
        {"FROM GRANT", "source", .optional = true},
        {"REFERENCE", "reference", .optional = true},
        {0},
    };
    g_autoptr(GString) target = target_new("/v1/grants");
    target_add(target, "account", call->arguments[0]);
    target_add(target, "resource", list_resource);
    target_add(target, "on", list_on);
    target_add(target, "include_revoked", lists_revoked ? "true" : NULL);
    return list_print(call, target, &(Listing){columns, "There are no such grants."}, error);
}

const Command grants_command = {
    .name = "grants",
    .arguments = "[ACCOUNT]",
    .summary = "List grants",
    .example = "allot grants physics --on 2027-06-01",
    .options = OPTIONS(TEXT_OPTION("resource", 0, list_resource, "Only of this resource", "NAME"),
                       TEXT_OPTION("on", 0, list_on, "Only grants that are live on this day", "DATE"),
                       FLAG_OPTION("revoked", 0, lists_revoked, "Include revoked grants")),
    .has_csv = true,
    .run = list,
};
