#include "cli/frame/list.h"

static const Column columns[] = {
    {"CLUSTER", "cluster"},
    {"RUNS", "runs", CELL_COUNT},
    {"HELD", "held", CELL_COUNT},
    {"COMPLETE THROUGH", "complete_through", CELL_INSTANT},
    {"LAST ERROR", "last_error", .optional = true},
    {0},
};

static bool run(Call *call, GError **error) {
    g_autoptr(GString) target = target_new("/v1/clusters");
    return list_print(call, target, &(Listing){columns, "allotd has no clusters yet."}, error);
}

const Command status_command = {
    .name = "status",
    .summary = "Show how far each cluster has been charged",
    .example = "allot status",
    .run = run,
};
