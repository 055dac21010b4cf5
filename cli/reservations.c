#include "cli/frame/list.h"

static char *cluster_name;

static char *format_cost(const json_t *item) {
    return json_get_flag(item, "held") ? g_strdup("held") : charges_words(json_object_get(item, "charges"));
}

static const Column columns[] = {
    {"CLUSTER", "cluster"},
    {"RESERVATION", "reservation"},
    {"JOB", "job"},
    {"ACCOUNT", "account"},
    {"FROM", "start", CELL_INSTANT},
    {"TO", "end", CELL_INSTANT},
    {"CORE-HOURS", "core_hours", CELL_AMOUNT},
    {"IDLE", "idle_core_hours", CELL_AMOUNT},
    {"COST", .format = format_cost},
    {0},
};

static bool run(Call *call, GError **error) {
    g_autoptr(GString) target = target_new("/v1/reservations");
    target_add(target, "account", call->arguments[0]);
    target_add(target, "cluster", cluster_name);
    return list_print(call, target, &(Listing){columns, "No reservation has been charged."}, error);
}

const Command reservations_command = {
    .name = "reservations",
    .arguments = "[ACCOUNT]",
    .summary = "List what reservations have cost, and how much of each was idle",
    .details = "A day is charged when it ends, and a job counts as use when it ends. `allot explain JOB` "
               "shows the days.",
    .example = "allot reservations physics",
    .options = OPTIONS(TEXT_OPTION("cluster", 'M', cluster_name, "Only this cluster", "NAME")),
    .has_csv = true,
    .run = run,
};
