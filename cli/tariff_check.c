#include "cli/frame/command.h"
#include "cli/frame/table.h"
#include "lib/tariff/tariff.h"

static const Column columns[] = {{"RESOURCE", "resource"}, {"UNIT", "unit"}, {0}};

static json_t *resources_of(const Tariff *tariff) {
    json_t *resources = json_array();
    for (int i = 0; i < tariff_resource_count(tariff); i++)
        json_array_append_new(resources,
                              json_pack("{so so}", "resource", json_text(tariff_resource_name(tariff, i)),
                                        "unit", json_text(tariff_resource_unit(tariff, i))));
    return resources;
}

static bool run(Call *call, GError **error) {
    const char *path = call->arguments[0];
    g_autoptr(GError) fault = NULL;
    g_autoptr(Tariff) tariff = tariff_load(path, &fault);
    g_autoptr(json_t) resources = tariff ? resources_of(tariff) : json_array();
    if (call->json) {
        g_autoptr(json_t) verdict =
            json_pack("{so sb so sO}", "file", json_text(path), "valid", tariff != NULL, "error",
                      json_text(fault ? fault->message : NULL), "resources", resources);
        print_json(verdict);
    } else if (tariff) {
        print_line("%s is a valid tariff.", path);
        putchar('\n');
        table_print(columns, resources);
    }
    if (fault)
        g_propagate_error(error, g_steal_pointer(&fault));
    return tariff != NULL;
}

const Command tariff_check_command = {
    .name = "tariff check",
    .arguments = "FILE",
    .summary = "Check a tariff file, with no daemon",
    .details = "allotd checks later that the cluster tracks each TRES that the tariff reads.",
    .example = "allot tariff check /etc/allot/rorqual.tariff",
    .run = run,
};
