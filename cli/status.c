#include "cli/frame/list.h"

static char *lag(const json_t *cluster) {
    const char *text = json_get_text(cluster, "complete_through");
    int64_t through;
    if (!text || json_get_text(cluster, "until") || !instant_parse(text, &through, NULL))
        return NULL;
    g_autoptr(json_t) seconds = json_integer(MAX(instant_now() - through, 0));
    return cell_text(seconds, CELL_DURATION);
}

static const Column columns[] = {
    {"CLUSTER", "cluster"},
    {"SOURCE", "source"},
    {"RUNS", "runs", CELL_COUNT, .optional = true},
    {"HELD", "held", CELL_COUNT, .optional = true},
    {"CHANGED", "changed", CELL_COUNT, .optional = true},
    {"COMPLETE FROM", "complete_from", CELL_INSTANT, .optional = true},
    {"COMPLETE THROUGH", "complete_through", CELL_INSTANT},
    {"BEHIND", .kind = CELL_DURATION, .optional = true, .format = lag},
    {"RETIRED", "until", .optional = true},
    {0},
};

static void note_failure(json_t *cluster, void *failing) {
    if (json_get_text(cluster, "last_error"))
        json_array_append(failing, cluster);
}

static bool run(Call *call, GError **error) {
    g_autoptr(GString) target = target_new("/v1/clusters");
    g_autoptr(json_t) failing = json_array();
    Listing listing = {columns, "allotd has no clusters.", .visit = note_failure, .data = failing};
    if (!list_print(call, target, &listing, error))
        return false;
    for (size_t i = 0; i < json_array_size(failing) && !call->json; i++) {
        const json_t *cluster = json_array_get(failing, i);
        putchar('\n');
        print_line("%s: %s", json_get_text(cluster, "cluster"), json_get_text(cluster, "last_error"));
    }
    call->status = json_array_size(failing) > 0 ? STATUS_PROBLEM : STATUS_OK;
    return true;
}

const Command status_command = {
    .name = "status",
    .summary = "Show how far each cluster has been charged",
    .details = "Exits with 1 while a cluster has an error.",
    .example = "allot status",
    .run = run,
};
