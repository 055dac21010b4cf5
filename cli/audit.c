#include "cli/frame/command.h"
#include "cli/frame/table.h"
#include "cli/frame/task.h"

static void print_audit(const json_t *audit, json_int_t count) {
    const json_t *listed = json_object_get(audit, "differences");
    size_t i = 0;
    json_t *item = NULL;
    json_array_foreach (listed, i, item)
        print_line("%s: %s: stored %s; expected %s", json_get_text(item, "kind"),
                   json_get_text(item, "subject"), json_get_text(item, "stored"),
                   json_get_text(item, "expected"));
    g_autofree char *runs = cell_at(audit, "runs", CELL_COUNT);
    if (count == 0)
        print_line("Audited %s runs: every charge and total is right.", runs);
    else
        print_line("Audited %s runs: %lld difference%s%s.", runs, count, count == 1 ? "" : "s",
                   (size_t)count > json_array_size(listed) ? ", of which the first are listed" : "");
    json_int_t skipped = json_get_integer(audit, "skipped");
    if (skipped > 0)
        print_line("%lld were not priced again: their tariff read the name of a user who has been erased.",
                   skipped);
}

static bool run(Call *call, GError **error) {
    g_autoptr(json_t) audit = task_await(call, "/v1/audits", NULL, error);
    if (!audit)
        return false;
    json_int_t count = json_get_integer(audit, "difference_count");
    if (call->json)
        print_json(audit);
    else
        print_audit(audit, count);
    call->status = count > 0 ? STATUS_PROBLEM : STATUS_OK;
    return true;
}

const Command audit_command = {
    .name = "audit",
    .summary = "Work out every charge and total again, and name what differs",
    .details = "It changes nothing, and allotd serves meanwhile. Exits with 1 if anything differs.",
    .example = "allot audit",
    .run = run,
};
