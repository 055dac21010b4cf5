#include "daemon/tasks/reservation_facts.h"

#include "lib/allocation/hostlist.h"
#include "lib/allocation/scontrol.h"
#include "lib/base/resources.h"

#include <string.h>

struct ClusterLayout {
    /* Each leads from an id or a name to the rest of the line that Slurm printed. */
    GHashTable *associations, *nodes, *reservations;
    GStringChunk *strings;
};

static bool list_has(const char *list, const char *item) {
    g_auto(GStrv) items = g_strsplit(list ? list : "", ",", 0);
    return g_strv_contains((const char *const *)items, item);
}

static Run tres_of(const char *list, GString *buffer) {
    Run run = run_blank();
    tres_read(list ? list : "", &run, buffer, NULL);
    return run;
}

bool reservation_is_paid(const ListedReservation *reservation) {
    g_autoptr(GString) buffer = g_string_new(NULL);
    return tres_of(reservation->tres, buffer).cpus > 0 && !list_has(reservation->flags, "MAINT") &&
           !list_has(reservation->flags, "FLEX") && !list_has(reservation->flags, "ANY_NODES");
}

/* A line's key follows `prefix`, and ends at the first `separator`. */
static bool read_lines(ClusterLayout *layout, GHashTable *lines, char *printed, const char *prefix,
                       char separator) {
    g_autofree char *output = printed;
    g_auto(GStrv) all = g_strsplit(output ? output : "", "\n", 0);
    for (char **line = all; *line; line++) {
        char *kept = g_string_chunk_insert(layout->strings, *line), *end = strchr(kept, separator);
        if (!end || !g_str_has_prefix(kept, prefix))
            continue;
        *end = '\0';
        g_hash_table_insert(lines, kept + strlen(prefix), end + 1);
    }
    return output;
}

ClusterLayout *cluster_layout_read(const ClusterSettings *cluster, Bounds bounds, GError **error) {
    g_autoptr(ClusterLayout) layout = g_new(ClusterLayout, 1);
    *layout =
        (ClusterLayout){g_hash_table_new(g_str_hash, g_str_equal), g_hash_table_new(g_str_hash, g_str_equal),
                        g_hash_table_new(g_str_hash, g_str_equal), g_string_chunk_new(4096)};
    g_autofree char *here = g_strconcat("cluster=", cluster->slurm_name, NULL);
    const char *list[] = {
        "sacctmgr", "-nP", "list", "associations", here, "withdeleted", "format=id,account,defaultqos", NULL};
    const char *nodes[] = {"scontrol", "-M", cluster->slurm_name, "--all", "--oneliner", "show",
                           "nodes",    NULL};
    const char *live[] = {"scontrol", "-M", cluster->slurm_name, "--oneliner", "show", "reservations", NULL};
    if (!read_lines(layout, layout->associations, slurm_command(cluster, bounds, list, error), "", '|'))
        return NULL;
    if (!read_lines(layout, layout->nodes, slurm_command(cluster, bounds, nodes, error), "NodeName=", ' '))
        return NULL;
    if (!read_lines(layout, layout->reservations, slurm_command(cluster, bounds, live, error),
                    "ReservationName=", ' '))
        return NULL;
    return g_steal_pointer(&layout);
}

void cluster_layout_free(ClusterLayout *layout) {
    if (!layout)
        return;
    g_hash_table_unref(layout->associations);
    g_hash_table_unref(layout->nodes);
    g_hash_table_unref(layout->reservations);
    g_string_chunk_free(layout->strings);
    g_free(layout);
}

/* Slurm's root is no project. */
static void find_account(ClusterLayout *layout, const char *associations, ReservationFacts *facts) {
    g_auto(GStrv) ids = g_strsplit(associations, ",", 0);
    bool is_single = true;
    for (char **id = ids; *id; id++) {
        const char *line = g_hash_table_lookup(layout->associations, *id),
                   *bar = line ? strchr(line, '|') : NULL;
        if (!bar)
            continue;
        const char *account = g_string_chunk_insert_len(layout->strings, line, bar - line);
        is_single &=
            !g_str_equal(account, "root") && (!facts->account || g_str_equal(facts->account, account));
        facts->account = account;
        facts->qos = bar[1] ? bar + 1 : facts->qos;
    }
    facts->account = is_single ? facts->account : NULL;
}

/* The one that it names while it lives, or else the first that has all its nodes. */
static const char *find_partition(ClusterLayout *layout, const char *name, const GPtrArray *nodes) {
    const char *live = g_hash_table_lookup(layout->reservations, name);
    const char *named = live ? scontrol_value(live, "PartitionName") : NULL;
    if (named && !g_str_equal(named, "(null)"))
        return named;
    const char *first = nodes->len ? scontrol_value(nodes->pdata[0], "Partitions") : NULL;
    g_auto(GStrv) partitions = g_strsplit(first ? first : "", ",", 0);
    for (char **partition = partitions; *partition; partition++) {
        bool has_all = true;
        for (guint i = 0; i < nodes->len; i++)
            has_all &= list_has(scontrol_value(nodes->pdata[i], "Partitions"), *partition);
        if (has_all)
            return g_string_chunk_insert(layout->strings, *partition);
    }
    return NULL;
}

static void add_count(json_t *counts, const char *name, int64_t count) {
    if (count > 0)
        json_object_set_new(counts, name, json_integer(json_get_integer(counts, name) + count));
}

static void add_tres(json_t *counts, const char *list) {
    g_autoptr(GString) buffer = g_string_new(NULL);
    Run run = tres_of(list, buffer);
    add_count(counts, "cpu", run.cpus);
    add_count(counts, "mem", run.mem_kib / KIB_PER_MIB);
    add_count(counts, "billing", run.billing);
    add_count(counts, "gres/gpu", run.gpus);
    for (TresItem item; tres_next(&run.tres, &item);) {
        g_autofree char *name = g_strndup(item.name, item.length);
        add_count(counts, name, item.count);
    }
}

/* Whole nodes come with all that they have. Some of their cores come with the same part of the memory and
 * billing. */
static const char *find_tres(ClusterLayout *layout, const char *reserved, const GPtrArray *nodes,
                             guint node_count) {
    g_autoptr(json_t) counts = json_object();
    g_autoptr(json_t) of_nodes = json_object();
    add_tres(counts, reserved);
    add_count(counts, "node", node_count);
    for (guint i = 0; i < nodes->len; i++)
        add_tres(of_nodes, scontrol_value(nodes->pdata[i], "CfgTRES"));
    int64_t cpus = json_get_integer(counts, "cpu"), all_cpus = json_get_integer(of_nodes, "cpu");
    if (cpus >= all_cpus) {
        json_object_update_missing(counts, of_nodes);
    } else {
        static const char *const shared[] = {"mem", "billing"};
        for (size_t i = 0; i < G_N_ELEMENTS(shared); i++)
            if (!json_object_get(counts, shared[i]))
                add_count(counts, shared[i],
                          (int64_t)((Amount)json_get_integer(of_nodes, shared[i]) * cpus / all_cpus));
    }
    g_autoptr(GString) text = g_string_new(NULL);
    const char *name;
    json_t *count;
    json_object_foreach (counts, name, count)
        g_string_append_printf(text, "%s%s=%lld", text->len ? "," : "", name, json_integer_value(count));
    return g_string_chunk_insert(layout->strings, text->str);
}

ReservationFacts reservation_facts(ClusterLayout *layout, const ListedReservation *reservation) {
    g_autoptr(GHashTable) names = hostlist_expand(reservation->nodes);
    g_autoptr(GList) sorted = names ? g_list_sort(g_hash_table_get_keys(names), (GCompareFunc)strcmp) : NULL;
    g_autoptr(GPtrArray) nodes = g_ptr_array_new();
    for (const GList *name = sorted; name; name = name->next)
        if (g_hash_table_contains(layout->nodes, name->data))
            g_ptr_array_add(nodes, g_hash_table_lookup(layout->nodes, name->data));
    ReservationFacts facts = {.qos = "normal",
                              .partition = find_partition(layout, reservation->name, nodes),
                              .tres = find_tres(layout, reservation->tres, nodes, g_list_length(sorted))};
    find_account(layout, reservation->associations, &facts);
    return facts;
}
