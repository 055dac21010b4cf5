#include "cli/frame/list.h"

static char *resource, *kind, *from, *to;
static int limit = 50;

static char *actor(const json_t *entry) {
    const char *user = json_get_text(entry, "user"), *token = json_get_text(entry, "token");
    return g_strdup(user ? user : token ? token : "allotd");
}

static const Column columns[] = {
    {"ENTRY", "id"},
    {"WHEN", "at", CELL_INSTANT},
    {"WHO", .format = actor},
    {"ACT", "kind"},
    {"ACCOUNT", "account", .optional = true},
    {"RESOURCE", "resource", .optional = true},
    {"AMOUNT", "detail.amount", CELL_AMOUNT, .optional = true},
    {"RUNS", "detail.runs", CELL_COUNT, .optional = true},
    {"UNDOES", "undoes", .optional = true},
    {"UNDONE BY", "undone_by", .optional = true},
    {"REASON", "reason"},
    {0},
};

static bool run(Call *call, GError **error) {
    g_autoptr(GString) target = target_new("/v1/entries");
    target_add(target, "account", call->arguments[0]);
    target_add(target, "resource", resource);
    target_add(target, "kind", kind);
    target_add(target, "from", from);
    target_add(target, "to", to);
    return list_print(call, target, &(Listing){columns, "No entries match.", limit}, error);
}

const Command journal_command = {
    .name = "journal",
    .arguments = "[ACCOUNT]",
    .summary = "List who changed what, when and why, latest first",
    .details = "For a grant, AMOUNT is its amount after the entry. --json gives each entry's whole detail.",
    .example = "allot journal physics\nallot journal --kind refund --from 2027-03-01",
    .options = OPTIONS(TEXT_OPTION("resource", 0, resource, "Only those about a resource", "NAME"),
                       TEXT_OPTION("kind", 0, kind, "Only those of a kind, such as transfer", "KIND"),
                       TEXT_OPTION("from", 0, from, "Only from this day on", "DATE"),
                       TEXT_OPTION("to", 0, to, "Only through this day", "DATE"),
                       NUMBER_OPTION("limit", 'n', limit, "At most this many (default 50; 0 for all)")),
    .has_csv = true,
    .run = run,
};
