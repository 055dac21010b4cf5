#include "cli/frame/command.h"
#include "cli/frame/output.h"
#include "cli/slurm_tools.h"
#include "lib/allocation/scontrol.h"
#include "lib/base/quantity.h"
#include "lib/sheet/csv_rows.h"

#include <math.h>
#include <string.h>

enum {
    MINUTES_PER_HOUR = 60,
    MIB_PER_GIB = 1024,
};

static char *starts, *ends;
static gboolean scales;

/* Slurm lowers or resets the usage that it compares with a limit, so over `days` a limit allows this many
 * times its size: once for each period between resets, and at most ln 2 more for each half-life. */
static double times_allowed(const char *config, double days) {
    static const struct {
        const char *name;
        double days;
    } periods[] = {
        {"DAILY", 1}, {"WEEKLY", 7}, {"MONTHLY", 365 / 12.0}, {"QUARTERLY", 365 / 4.0}, {"YEARLY", 365}};
    double times = 1;
    for (size_t i = 0; i < G_N_ELEMENTS(periods); i++)
        if (g_strcmp0(scontrol_value(config, "PriorityUsageResetPeriod"), periods[i].name) == 0)
            times = MAX(round(days / periods[i].days), 1);
    const char *half_life = scontrol_value(config, "PriorityDecayHalfLife");
    int64_t half_life_s;
    if (half_life && duration_parse(half_life, &half_life_s) && half_life_s > 0)
        times += G_LN2 * days * SECONDS_PER_DAY / (double)half_life_s;
    return round(times * 10) / 10;
}

static bool add_row(json_t *rows, const SlurmLimit *limit, double times, GError **error) {
    bool is_memory = g_str_equal(limit->tres, "mem");
    Unit unit = is_memory ? UNIT_MEGA : UNIT_ONE;
    Quantity quantity;
    int64_t minutes;
    if (!quantity_take(limit->minutes, &quantity) || !quantity_in(quantity, unit, unit, &minutes))
        return fail(error, ERROR_INVALID, "bad_limit", "cannot read the GrpTRESMins \"%s=%s\" of %s",
                    limit->tres, limit->minutes, limit->account);
    Amount hours = amount_scale(amount_scale(AMOUNT_ONE, llround(times * 10), 10), minutes,
                                is_memory ? MINUTES_PER_HOUR * MIB_PER_GIB : MINUTES_PER_HOUR);
    json_array_append_new(rows, json_pack("{so so so ss* ss*}", "account", json_text(limit->account),
                                          "resource", json_text(limit->resource), "amount",
                                          json_amount(hours), "starts", starts, "ends", ends));
    return true;
}

static json_t *rows_of(const GArray *limits, double times, GError **error) {
    g_autoptr(json_t) rows = json_array();
    for (guint i = 0; i < limits->len; i++) {
        const SlurmLimit *limit = &g_array_index(limits, SlurmLimit, i);
        if (!slurm_limit_is_award(limit))
            print_note("Left out, because it is not an award to an account: %s=%s of %s.", limit->tres,
                       limit->minutes, *limit->user ? limit->user : limit->account);
        else if (!add_row(rows, limit, times, error))
            return NULL;
    }
    return g_steal_pointer(&rows);
}

/* Each account's parent, where it or an account above it has a row. Both are interned. */
static GHashTable *parents_in_branches(const json_t *rows, const char *cluster, GError **error) {
    g_autofree char *where = g_strconcat("cluster=", cluster, NULL);
    g_auto(GStrv) lines = slurm_lines(
        (const char *[]){"sacctmgr", "-nP", "show", "associations", where, "format=account,parentname", NULL},
        error);
    if (!lines)
        return NULL;
    g_autoptr(GHashTable) all = g_hash_table_new(NULL, NULL), awarded = g_hash_table_new(NULL, NULL);
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) fields = g_strsplit(*line, "|", 2);
        if (fields[0] && fields[1] && *fields[1])
            g_hash_table_insert(all, (char *)g_intern_string(fields[0]), (char *)g_intern_string(fields[1]));
    }
    for (size_t i = 0; i < json_array_size(rows); i++)
        g_hash_table_add(awarded, (char *)g_intern_string(json_get_text(json_array_get(rows, i), "account")));
    GHashTable *parents = g_hash_table_new(NULL, NULL);
    g_autoptr(GList) accounts = g_hash_table_get_keys(all);
    for (const GList *account = accounts; account; account = account->next) {
        char *parent = g_hash_table_lookup(all, account->data), *above = parent;
        while (above && !g_hash_table_contains(awarded, above))
            above = g_hash_table_lookup(all, above);
        if (above)
            g_hash_table_insert(parents, account->data, parent);
    }
    return parents;
}

/* Slurm's limit on a parent counts the usage below it. An account with no limit gets a row with no award. */
static bool add_branches(json_t *rows, const char *cluster, GError **error) {
    g_autoptr(GHashTable) parents = parents_in_branches(rows, cluster, error);
    if (!parents || g_hash_table_size(parents) == 0)
        return parents;
    g_autoptr(GHashTable) listed = g_hash_table_new(NULL, NULL);
    size_t index;
    json_t *row;
    json_array_foreach (rows, index, row) {
        const char *account = g_intern_string(json_get_text(row, "account"));
        json_object_set_new(row, "draws_on", json_text(g_hash_table_lookup(parents, account)));
        g_hash_table_add(listed, (char *)account);
    }
    g_autoptr(GList) accounts = g_list_sort(g_hash_table_get_keys(parents), (GCompareFunc)strcmp);
    for (const GList *account = accounts; account; account = account->next)
        if (!g_hash_table_contains(listed, account->data))
            json_array_append_new(rows, json_pack("{so so}", "account", json_text(account->data), "draws_on",
                                                  json_text(g_hash_table_lookup(parents, account->data))));
    return true;
}

static bool note_qos_limits(GError **error) {
    g_auto(GStrv) lines = slurm_lines(
        (const char *[]){"sacctmgr", "-nP", "show", "qos", "format=name,grptresmins", NULL}, error);
    for (char **line = lines; line && *line; line++) {
        g_auto(GStrv) fields = g_strsplit(*line, "|", 2);
        if (fields[0] && fields[1] && *fields[1])
            print_note("Left out, because it is not an award to an account: %s of the QOS %s.", fields[1],
                       fields[0]);
    }
    return lines;
}

static void note_decay(const char *config, double times, int days) {
    print_note(
        "Slurm lets usage decay, or resets it (PriorityDecayHalfLife=%s, PriorityUsageResetPeriod=%s).",
        scontrol_value(config, "PriorityDecayHalfLife"), scontrol_value(config, "PriorityUsageResetPeriod"));
    print_note("So in %d days an account can use up to %.1f times its limit. A grant does not decay.", days,
               times);
    print_note(scales ? "The sheet has the limits multiplied by that."
                      : "The sheet has the limits as they are. To grant what Slurm allowed, add --scale.");
}

static void note_removal(const GArray *limits, const char *cluster) {
    print_note(
        "After the import, remove these limits from Slurm. Otherwise jobs still wait on them after a new "
        "grant:");
    for (guint i = 0; i < limits->len; i++) {
        const SlurmLimit *limit = &g_array_index(limits, SlurmLimit, i);
        g_autofree char *account = g_shell_quote(limit->account);
        if (slurm_limit_is_award(limit))
            print_note("  sacctmgr -i modify account where name=%s cluster=%s set GrpTRESMins=%s=-1", account,
                       cluster, limit->tres);
    }
}

static void print_sheet(json_t *rows) {
    g_autoptr(GString) text = g_string_new(NULL);
    json_t *columns = json_array_get(rows, 0), *row;
    csv_add_header(text, columns);
    size_t index;
    json_array_foreach (rows, index, row)
        csv_add_row(text, columns, row);
    fputs(text->str, stdout);
}

/* The length of the grants. Without both dates it is a year. */
static bool count_days(int *days, GError **error) {
    Day first, last;
    bool has_end = ends && !g_str_equal(ends, "never");
    if ((starts && !day_parse(starts, &first, error)) || (has_end && !day_parse(ends, &last, error)))
        return false;
    *days = starts && has_end ? last - first + 1 : 365;
    if (*days < 1)
        return fail(error, ERROR_INVALID, "usage", "--ends is before --starts");
    if (scales && !(starts && has_end))
        return fail(error, ERROR_INVALID, "usage", "--scale needs a day for both --starts and --ends");
    return true;
}

static bool run(Call *call, GError **error) {
    int days;
    g_autofree char *config = count_days(&days, error) ? slurm_config(error) : NULL;
    if (!config)
        return false;
    const char *cluster = scontrol_value(config, "ClusterName");
    double times = times_allowed(config, days);
    g_autoptr(GArray) limits = slurm_limits(cluster, error);
    g_autoptr(json_t) rows = limits ? rows_of(limits, scales ? times : 1, error) : NULL;
    if (!rows || !add_branches(rows, cluster, error) || !note_qos_limits(error))
        return false;
    if (json_array_size(rows) == 0)
        return fail(error, ERROR_NOT_FOUND, "no_limits", "no account that you can see on %s has GrpTRESMins",
                    cluster);
    if (call->json)
        print_json_items(rows);
    else
        print_sheet(rows);
    note_removal(limits, cluster);
    if (times > 1)
        note_decay(config, times, days);
    return true;
}

const Command grant_from_slurm_command = {
    .name = "grant from-slurm",
    .summary = "Draft a sheet of awards from the local Slurm's GrpTRESMins",
    .details =
        "It runs scontrol and sacctmgr, and needs no daemon. SLURM_CONF chooses another cluster.\n"
        "Each account's own limit becomes a row, in hours. Slurm's limits have no dates: give them here\n"
        "or to allot grant import, starting when Slurm's usage was last reset.\n"
        "Accounts below a limit get draws_on, so that their usage counts in it, as in Slurm.",
    .example = "allot grant from-slurm --starts 2027-01-01 --ends 2027-12-31 > awards.csv",
    .options =
        OPTIONS(TEXT_OPTION("starts", 0, starts, "The first day", "DATE"),
                TEXT_OPTION("ends", 0, ends, "The last day, or never", "DATE"),
                FLAG_OPTION("scale", 0, scales,
                            "If Slurm's usage decays, grant all that a limit allows between the dates")),
    .run = run,
};
