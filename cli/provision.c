#include "cli/frame/list.h"

static char *cluster_name;

static const Column cluster_columns[] = {
    {"CLUSTER", "cluster"},
    {"MODE", "mode"},
    {"ASSOCIATIONS MADE", "associations", CELL_COUNT},
    {"CHECKED", "checked_at", CELL_INSTANT},
    {"LAST ERROR", "last_error", .optional = true},
    {0},
};

static const Column step_columns[] = {
    {"CLUSTER", "cluster"},
    {"ACCOUNT", "account"},
    {"USER", "user", .optional = true},
    {"STATUS", "status"},
    {"IN SLURM", "slurm_account"},
    {"UNDER", "slurm_parent", .optional = true},
    {"NOTE", "note", .optional = true},
    {0},
};

static bool run_status(Call *call, GError **error) {
    g_autoptr(json_t) reply = steps_fetch(call, "/v1/provisioning", cluster_name, call->arguments[0], error);
    if (reply && call->json)
        print_json(reply);
    if (!reply || call->json)
        return reply;
    const json_t *clusters = json_object_get(reply, "clusters"), *steps = json_object_get(reply, "items");
    table_print(cluster_columns, clusters);
    putchar('\n');
    if (table_print(step_columns, steps) == 0)
        print_line("No change is due.");
    return true;
}

static const GOptionEntry options[] = {TEXT_OPTION("cluster", 'M', cluster_name, "Only this cluster", "NAME"),
                                       {0}};

const Command provision_status_command = {
    .name = "provision status",
    .arguments = "[ACCOUNT]",
    .summary = "Show the associations that allot is due to add to Slurm or remove",
    .details = "With provision = dry-run, these are the changes that provision = on would make.",
    .example = "allot provision status\nallot provision status physics --cluster rorqual",
    .options = options,
    .run = run_status,
};
