#include "cli/script/scontrol.h"

#include "cli/script/options.h"
#include "lib/records/tres.h"

#include <inttypes.h>
#include <string.h>

static const char *intern_until(const char *text, const char *stops) {
    g_autofree char *word = g_strndup(text, strcspn(text, stops));
    return g_intern_string(word);
}

const char *scontrol_value(const char *text, const char *key) {
    for (const char *at = text; (at = strstr(at, key)); at++) {
        const char *equals = at + strlen(key) + strspn(at + strlen(key), " ");
        if ((at > text && !g_ascii_isspace(at[-1])) || *equals != '=')
            continue;
        return intern_until(equals + 1 + (equals[-1] == ' ' && equals[1] == ' '), " \n");
    }
    return NULL;
}

/* 0 for words such as UNLIMITED and NONE. */
static int64_t number_of(const char *text, bool (*parse)(const char *, int64_t *)) {
    int64_t number;
    return text && parse(text, &number) ? number : 0;
}

static int64_t count_of(const char *text, const char *key) {
    return number_of(scontrol_value(text, key), script_count_parse);
}

static int64_t kib_of(const char *text, const char *key) {
    return number_of(scontrol_value(text, key), script_memory_parse);
}

static bool value_has(const char *text, const char *key, const char *part) {
    const char *value = scontrol_value(text, key);
    return value && strcasestr(value, part);
}

/* Takes the defaults and limits that `text` sets, which is the cluster's or the partition's. */
static void read_defaults(const char *text, Partition *partition) {
    if (kib_of(text, "DefMemPerNode"))
        partition->default_memory = (Memory){kib_of(text, "DefMemPerNode"), MEMORY_PER_NODE};
    if (kib_of(text, "DefMemPerCPU"))
        partition->default_memory = (Memory){kib_of(text, "DefMemPerCPU"), MEMORY_PER_CPU};
    if (kib_of(text, "MaxMemPerCPU") || kib_of(text, "MaxMemPerNode"))
        partition->max_mem_per_cpu_kib = kib_of(text, "MaxMemPerCPU");
    g_autofree char *for_gpus = g_strconcat(" ", scontrol_value(text, "JobDefaults"), NULL);
    g_strdelimit(for_gpus, ",", ' ');
    if (kib_of(for_gpus, "DefMemPerGPU"))
        partition->default_mem_per_gpu_kib = kib_of(for_gpus, "DefMemPerGPU");
    if (count_of(for_gpus, "DefCpuPerGPU"))
        partition->default_cpus_per_gpu = count_of(for_gpus, "DefCpuPerGPU");
    g_autofree char *select = g_strconcat(",", scontrol_value(text, "SelectTypeParameters"), NULL);
    if (strcasestr(select, ",CR_SOCKET"))
        partition->gives = GIVES_SOCKETS;
    if (g_regex_match_simple(",CR_CORE(_MEMORY)?(,|$)", select, G_REGEX_CASELESS | G_REGEX_RAW, 0))
        partition->gives = GIVES_CORES;
}

Partition scontrol_partition(const char *config, const char *line) {
    const char *flags = scontrol_value(config, "PriorityFlags");
    const char *weights = scontrol_value(line, "TRESBillingWeights");
    Partition partition = {
        .name = scontrol_value(line, "PartitionName"),
        .default_limit_s = number_of(scontrol_value(line, "DefaultTime"), script_time_parse),
        .longest_limit_s = number_of(scontrol_value(line, "MaxTime"), script_time_parse),
        .min_nodes = count_of(line, "MinNodes"),
        .allows_core_spec = value_has(config, "AllowSpecResourcesUsage", "yes"),
        .billing_weights = weights && strchr(weights, '=') ? weights : NULL,
        .priority_flags = flags ? flags : "",
    };
    /* Where memory is shared out and has no default, a job takes all of a node's. */
    if (value_has(config, "SelectTypeParameters", "MEMORY"))
        partition.default_memory.kib = ALL_THERE_IS;
    read_defaults(config, &partition);
    read_defaults(line, &partition);
    /* Slurm 26.05 prints Exclusive=NODE or TOPO, and older ones OverSubscribe=EXCLUSIVE or ExclusiveTopo. */
    if (value_has(line, "OverSubscribe", "EXCLUSIVE") || value_has(line, "Exclusive", "NODE") ||
        value_has(line, "Exclusive", "TOPO") || value_has(line, "ExclusiveTopo", "YES") ||
        value_has(config, "SelectType", "select/linear"))
        partition.gives = GIVES_NODES;
    return partition;
}

/* The average node of a TRES list. */
static NodeGroup read_tres(const char *list) {
    Run all = run_blank();
    g_autoptr(GString) buffer = g_string_new(NULL);
    if (!list || !tres_read(list, &all, buffer, NULL))
        return (NodeGroup){0};
    int64_t count = MAX(all.nodes, 1);
    NodeGroup group = {count, .cpus = MAX(all.cpus, 0) / count, .mem_kib = MAX(all.mem_kib, 0) / count,
                       .gpus = MAX(all.gpus, 0) / count};
    g_auto(GStrv) items = g_strsplit(all.tres ? all.tres : "", ",", 0);
    g_autoptr(GString) gres = g_string_new(NULL);
    for (char **item = items; *item; item++) {
        int length = (int)strcspn(*item, "=");
        if (g_str_has_prefix(*item, "gres/"))
            g_string_append_printf(gres, ",%.*s=%" PRId64, length, *item,
                                   g_ascii_strtoll(*item + length + 1, NULL, 10) / count);
    }
    group.gres = g_intern_string(gres->str + (gres->len > 0));
    return group;
}

static NodeGroup read_node(const char *line) {
    NodeGroup node = read_tres(scontrol_value(line, "CfgTRES"));
    int64_t cores = count_of(line, "Sockets") * count_of(line, "CoresPerSocket");
    node.weight = count_of(line, "Weight");
    node.sockets = count_of(line, "Sockets");
    /* A site may count cores as CPUs, whatever ThreadsPerCore says. */
    node.threads_per_core = cores ? count_of(line, "CPUTot") / cores : 1;
    if (count_of(line, "CPUEfctv"))
        node.cpus = count_of(line, "CPUEfctv");
    node.mem_kib = MAX(kib_of(line, "RealMemory") - kib_of(line, "MemSpecLimit"), 0);
    node.features = scontrol_value(line, "AvailableFeatures");
    return node;
}

static bool is_in_partition(const char *line, const char *name) {
    const char *list = scontrol_value(line, "Partitions");
    g_auto(GStrv) names = g_strsplit(list ? list : "", ",", 0);
    return g_strv_contains((const char **)names, name) && scontrol_value(line, "NodeName");
}

static void free_string(void *string) {
    g_string_free(string, TRUE);
}

static void read_nodes(const char *nodes, const char *partition_line, Partition *partition) {
    GArray *groups = g_array_new(FALSE, FALSE, sizeof(NodeGroup));
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(free_string);
    g_autoptr(GHashTable) places =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    g_auto(GStrv) lines = g_strsplit(nodes, "\n", 0);
    for (char **line = lines; *line; line++) {
        if (!is_in_partition(*line, partition->name))
            continue;
        /* Its text is interned, so nodes that are alike have the same bytes. */
        NodeGroup node = read_node(*line);
        g_autoptr(GBytes) key = g_bytes_new(&node, sizeof node);
        if (!g_hash_table_contains(places, key)) {
            g_hash_table_insert(places, g_bytes_ref(key), GUINT_TO_POINTER(groups->len));
            node.count = 0;
            g_array_append_val(groups, node);
            g_ptr_array_add(names, g_string_new(NULL));
        }
        guint place = GPOINTER_TO_UINT(g_hash_table_lookup(places, key));
        g_array_index(groups, NodeGroup, place).count++;
        g_string_append_printf(names->pdata[place], "%s,", scontrol_value(*line, "NodeName"));
    }
    for (guint i = 0; i < groups->len; i++)
        g_array_index(groups, NodeGroup, i).names = g_intern_string(((GString *)names->pdata[i])->str);
    /* PrivateData=nodes hides them, but the partition still tells their average. */
    if (groups->len == 0)
        g_array_append_vals(groups, (NodeGroup[]){read_tres(scontrol_value(partition_line, "TRES"))}, 1);
    partition->group_count = groups->len;
    partition->groups = (NodeGroup *)g_array_free(groups, FALSE);
}

bool scontrol_find_partition(const char *config, const char *partitions, const char *nodes,
                             const char *wanted, Partition *partition) {
    const char *first = wanted ? intern_until(wanted, ",") : "YES";
    g_auto(GStrv) lines = g_strsplit(partitions, "\n", 0);
    for (char **line = lines; *line; line++) {
        if (g_strcmp0(scontrol_value(*line, wanted ? "PartitionName" : "Default"), first) != 0)
            continue;
        *partition = scontrol_partition(config, *line);
        read_nodes(nodes, *line, partition);
        return true;
    }
    return false;
}
