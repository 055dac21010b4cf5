#include "cli/frame/command.h"
#include "cli/frame/output.h"
#include "cli/script/scontrol.h"
#include "cli/slurm_tools.h"
#include "lib/records/spelling.h"
#include "lib/sheet/csv_rows.h"

#include <string.h>

enum {
    MINUTES_PER_HOUR = 60,
    MIB_PER_GIB = 1024,
};

static char *starts, *ends;

typedef struct {
    json_t *rows;
    json_t *resources; /* an object, for its keys */
} Sheet;

/* "gres/gpu:h100" is gpu_h100, and memory is counted in GiB. */
static char *resource_of(const char *tres) {
    g_autofree char *lower =
        g_ascii_strdown(g_str_has_prefix(tres, "gres/") ? tres + strlen("gres/") : tres, -1);
    return g_strdup(g_str_equal(lower, "mem") ? "mem_gib"
                                              : g_strcanon(lower, G_CSET_a_2_z G_CSET_DIGITS, '_'));
}

static bool add_limit(Sheet *sheet, const char *account, const char *limit, GError **error) {
    g_auto(GStrv) pair = g_strsplit(limit, "=", 2);
    bool is_memory = g_strcmp0(pair[0], "mem") == 0;
    Unit unit = is_memory ? UNIT_MEGA : UNIT_ONE;
    Quantity quantity;
    int64_t minutes;
    if (!pair[0] || !pair[1] || !quantity_take(pair[1], &quantity) ||
        !quantity_in(quantity, unit, unit, &minutes))
        return fail(error, ERROR_INVALID, "bad_limit", "cannot read the GrpTRESMins \"%s\" of %s", limit,
                    account);
    if (minutes == 0) {
        print_note("Left out, since it grants nothing: %s of %s.", limit, account);
        return true;
    }
    Amount hours =
        amount_scale(AMOUNT_ONE, minutes, is_memory ? MINUTES_PER_HOUR * MIB_PER_GIB : MINUTES_PER_HOUR);
    g_autofree char *resource = resource_of(pair[0]);
    json_object_set_new(sheet->resources, resource, json_null());
    json_array_append_new(sheet->rows,
                          json_pack("{so ss so ss* ss*}", "account", json_text(account), "resource", resource,
                                    "amount", json_amount(hours), "starts", starts, "ends", ends));
    return true;
}

/* A line is account|user|limits. */
static bool add_association(Sheet *sheet, const char *line, GError **error) {
    g_auto(GStrv) fields = g_strsplit(line, "|", 3);
    if (g_strv_length(fields) < 3 || !*fields[2])
        return true;
    if (*fields[1] || g_str_equal(fields[0], "root")) {
        print_note("Left out, since it is no account's own: %s of %s.", fields[2],
                   *fields[1] ? fields[1] : "the whole cluster");
        return true;
    }
    g_auto(GStrv) limits = g_strsplit(fields[2], ",", 0);
    for (char **limit = limits; *limit; limit++)
        if (!add_limit(sheet, fields[0], *limit, error))
            return false;
    return true;
}

static bool note_qos_limits(GError **error) {
    g_auto(GStrv) lines = slurm_lines(
        (const char *[]){"sacctmgr", "-nP", "show", "qos", "format=name,grptresmins", NULL}, error);
    for (char **line = lines; line && *line; line++) {
        g_auto(GStrv) fields = g_strsplit(*line, "|", 2);
        if (fields[0] && fields[1] && *fields[1])
            print_note("Left out, since it is no account's own: %s of the QOS %s.", fields[1], fields[0]);
    }
    return lines;
}

static bool read_sheet(Sheet *sheet, GError **error) {
    g_autofree char *config = slurm_config(error);
    if (!config)
        return false;
    const char *cluster = scontrol_value(config, "ClusterName");
    g_autofree char *where = g_strconcat("cluster=", cluster, NULL);
    g_auto(GStrv) lines = slurm_lines((const char *[]){"sacctmgr", "-nP", "show", "associations", where,
                                                       "format=account,user,grptresmins", NULL},
                                      error);
    for (char **line = lines; line && *line; line++)
        if (!add_association(sheet, *line, error))
            return false;
    return lines && note_qos_limits(error) &&
           (json_array_size(sheet->rows) > 0 ||
            fail(error, ERROR_NOT_FOUND, "no_limits", "no account that you can see on %s has GrpTRESMins",
                 cluster));
}

static void print_sheet(const Sheet *sheet) {
    g_autoptr(GString) text = g_string_new(NULL);
    json_t *columns = json_array_get(sheet->rows, 0), *row;
    csv_add_header(text, columns);
    size_t index;
    json_array_foreach (sheet->rows, index, row)
        csv_add_row(text, columns, row);
    fputs(text->str, stdout);
    const char *resource;
    json_object_foreach (sheet->resources, resource, row)
        print_note("The cluster's tariff must charge a resource named %s.", resource);
}

static bool run(Call *call, GError **error) {
    if ((starts && !day_parse(starts, &(Day){0}, error)) ||
        (ends && !g_str_equal(ends, "never") && !day_parse(ends, &(Day){0}, error)))
        return false;
    g_autoptr(json_t) rows = json_array();
    g_autoptr(json_t) resources = json_object();
    Sheet sheet = {rows, resources};
    if (!read_sheet(&sheet, error))
        return false;
    if (call->json)
        print_json_items(rows);
    else
        print_sheet(&sheet);
    return true;
}

const Command grant_from_slurm_command = {
    .name = "grant from-slurm",
    .summary = "Draft a sheet of awards from the local Slurm's GrpTRESMins",
    .details =
        "It runs scontrol and sacctmgr, and needs no daemon. SLURM_CONF chooses another cluster.\n"
        "Each account's own limit becomes a row, in hours. Slurm's limits have no dates: give them here\n"
        "or to allot grant import, starting when Slurm's usage was last reset.",
    .example = "allot grant from-slurm --starts 2027-01-01 --ends 2027-12-31 > awards.csv",
    .options = OPTIONS(TEXT_OPTION("starts", 0, starts, "The first day", "DATE"),
                       TEXT_OPTION("ends", 0, ends, "The last day, or never", "DATE")),
    .run = run,
};
