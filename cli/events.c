#include "cli/frame/list.h"

static char *kind, *from, *after;

static const Column columns[] = {
    {"ID", "id"},
    {"WHEN", "at", CELL_INSTANT},
    {"KIND", "kind"},
    {"WHAT", "summary"},
    {"UNDELIVERED", "undelivered", CELL_COUNT, .optional = true},
    {"DELIVERY ERROR", "delivery_error", .optional = true},
    {0},
};

static bool run(Call *call, GError **error) {
    g_autoptr(GString) target = target_new("/v1/events");
    target_add(target, "account", call->arguments[0]);
    target_add(target, "kind", kind);
    target_add(target, "from", from);
    target_add(target, "after", after);
    return list_print(call, target, &(Listing){columns, "No alerts match."}, error);
}

const Command events_command = {
    .name = "events",
    .arguments = "[ACCOUNT]",
    .summary = "List alerts, oldest first, and any that are still to be delivered",
    .example = "allot events physics\nallot events --kind threshold --from 2027-03-01",
    .options = OPTIONS(TEXT_OPTION("kind", 0, kind, "Only this kind, such as threshold", "KIND"),
                       TEXT_OPTION("from", 0, from, "Only from this day on", "DATE"),
                       TEXT_OPTION("after", 0, after, "Only events after this id", "ID")),
    .has_csv = true,
    .run = run,
};
