#include "cli/frame/list.h"

static char *lag(const json_t *cluster) {
    const char *text = json_get_text(cluster, "complete_through");
    int64_t through;
    if (!text || g_strcmp0(json_get_text(cluster, "health"), "retired") == 0 ||
        !instant_parse(text, &through, NULL))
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

static void note_failures(json_t *cluster, void *failures) {
    size_t index;
    json_t *problem;
    json_array_foreach (json_object_get(cluster, "problems"), index, problem)
        g_ptr_array_add(failures, g_strdup_printf("%s: %s", json_get_text(cluster, "cluster"),
                                                  json_string_value(problem)));
}

static bool run(Call *call, GError **error) {
    g_autoptr(GString) target = target_new("/v1/clusters");
    g_autoptr(GPtrArray) failures = g_ptr_array_new_with_free_func(g_free);
    Listing listing = {columns, "allotd has no clusters.", .visit = note_failures, .data = failures};
    if (!list_print(call, target, &listing, error))
        return false;
    for (guint i = 0; i < failures->len && !call->json; i++) {
        putchar('\n');
        print_line("%s", (char *)failures->pdata[i]);
    }
    call->status = failures->len > 0 ? STATUS_PROBLEM : STATUS_OK;
    return true;
}

const Command status_command = {
    .name = "status",
    .summary = "Show how far each cluster has been charged",
    .details = "Exits with 1 while a cluster has a problem.",
    .example = "allot status",
    .run = run,
};
