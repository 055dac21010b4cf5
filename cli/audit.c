#include "cli/frame/command.h"
#include "cli/frame/table.h"
#include "cli/frame/task.h"

static void print_doubts(const json_t *audit) {
    size_t i = 0, j = 0;
    json_t *doubt = NULL, *total = NULL;
    json_array_foreach (json_object_get(audit, "doubts"), i, doubt) {
        g_autofree char *runs = runs_words(doubt);
        putchar('\n');
        print_line("%s (%s): %s", json_get_text(doubt, "kind"), json_get_text(doubt, "run") ? runs : "no run",
                   json_get_text(doubt, "subject"));
        json_array_foreach (json_object_get(doubt, "totals"), j, total)
            print_line("  %s %s charged to %s", json_get_text(total, "amount"),
                       json_get_text(total, "resource"), json_get_text(total, "account"));
        print_line("  %s", json_get_text(doubt, "remedy"));
    }
}

static void print_audit(const json_t *audit, json_int_t count) {
    const json_t *listed = json_object_get(audit, "differences");
    size_t i = 0;
    json_t *item = NULL;
    json_array_foreach (listed, i, item)
        print_line("%s: %s: stored %s; expected %s", json_get_text(item, "kind"),
                   json_get_text(item, "subject"), json_get_text(item, "stored"),
                   json_get_text(item, "expected"));
    g_autofree char *runs = cell_at(audit, "runs", CELL_COUNT);
    json_int_t doubtful = json_get_integer(audit, "doubtful_runs");
    if (count == 0 && json_array_size(json_object_get(audit, "doubts")) == 0)
        print_line("Audited %s runs: every charge and total is right.", runs);
    else
        print_line("Audited %s runs: %lld difference%s%s.", runs, count, count == 1 ? "" : "s",
                   (size_t)count > json_array_size(listed) ? ", of which the first are listed" : "");
    json_int_t skipped = json_get_integer(audit, "skipped");
    if (skipped > 0)
        print_line("%lld were not priced again: their tariff read the name of a user who has been erased.",
                   skipped);
    if (doubtful > 0)
        print_line("Runs in doubt: %lld. Their charges add up, but are probably wrong.", doubtful);
    print_doubts(audit);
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
    .summary = "Verify every charge and total, and list runs in doubt",
    .details =
        "It changes nothing, and allotd keeps serving. Exits with 1 if a stored figure is not what it should "
        "be.\n"
        "Runs in doubt, such as a runaway job that allot 1.0.0 charged, do not change the exit status.",
    .example = "allot audit",
    .run = run,
};
