#include "lib/allocation/scontrol.h"

#include "lib/allocation/values.h"
#include "lib/base/resources.h"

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
    return number_of(scontrol_value(text, key), slurm_count_parse);
}

static int64_t kib_of(const char *text, const char *key) {
    return number_of(scontrol_value(text, key), slurm_memory_parse);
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
        .is_default = value_has(line, "Default", "YES"),
        .is_hidden = value_has(line, "Hidden", "YES"),
        .default_limit_s = number_of(scontrol_value(line, "DefaultTime"), slurm_time_parse),
        .longest_limit_s = number_of(scontrol_value(line, "MaxTime"), slurm_time_parse),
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

static void free_string(void *string) {
    g_string_free(string, TRUE);
}

static bool is_alike(const NodeGroup *a, const NodeGroup *b) {
    return a->weight == b->weight && a->cpus == b->cpus && a->sockets == b->sockets &&
           a->threads_per_core == b->threads_per_core && a->mem_kib == b->mem_kib && a->gpus == b->gpus &&
           a->gres == b->gres && a->features == b->features; /* interned */
}

/* A line of `show nodes`, read once for all its partitions. */
typedef struct {
    NodeGroup size;
    const char *name; /* ends at a space */
    char **partitions;
} NodeLine;

static void node_line_clear(void *node) {
    g_strfreev(((NodeLine *)node)->partitions);
}

static json_t *read_partition(const char *config, const char *line, const GArray *nodes) {
    Partition partition = scontrol_partition(config, line);
    g_autoptr(GArray) groups = g_array_new(FALSE, FALSE, sizeof(NodeGroup));
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(free_string);
    for (guint i = 0; i < nodes->len; i++) {
        const NodeLine *node = &g_array_index(nodes, NodeLine, i);
        if (!g_strv_contains((const char **)node->partitions, partition.name))
            continue;
        guint place = 0;
        while (place < groups->len && !is_alike(&g_array_index(groups, NodeGroup, place), &node->size))
            place++;
        if (place == groups->len) {
            g_array_append_val(groups, node->size);
            g_array_index(groups, NodeGroup, place).count = 0;
            g_ptr_array_add(names, g_string_new(NULL));
        }
        NodeGroup *group = &g_array_index(groups, NodeGroup, place);
        GString *list = names->pdata[place];
        g_string_append_printf(list, "%.*s,", (int)strcspn(node->name, " "), node->name);
        group->names = list->str;
        group->count++;
    }
    /* PrivateData=nodes hides them, but the partition still gives their average. */
    if (groups->len == 0)
        g_array_append_vals(groups, (NodeGroup[]){read_tres(scontrol_value(line, "TRES"))}, 1);
    partition.groups = (NodeGroup *)groups->data;
    partition.group_count = groups->len;
    return partition_to_json(&partition);
}

static char **list_of(const char *text, const char *key) {
    const char *list = scontrol_value(text, key);
    return g_strsplit(list ? list : "", ",", 0);
}

json_t *scontrol_read_facts(const char *output, GError **error) {
    g_auto(GStrv) lines = g_strsplit(output, "\n", 0);
    g_autoptr(GString) config = g_string_new(NULL);
    g_autoptr(GPtrArray) partition_lines = g_ptr_array_new();
    g_autoptr(GArray) nodes = g_array_new(FALSE, FALSE, sizeof(NodeLine));
    g_array_set_clear_func(nodes, node_line_clear);
    g_autoptr(json_t) partitions = json_array(), qos = json_array(), tres = json_array();
    for (char **line = lines; *line; line++) {
        const char *name = strchrnul(*line, '=') + 1;
        if (g_str_has_prefix(*line, "NodeName="))
            g_array_append_vals(nodes, &(NodeLine){read_node(*line), name, list_of(*line, "Partitions")}, 1);
        else if (g_str_has_prefix(*line, "PartitionName="))
            g_ptr_array_add(partition_lines, *line);
        else if (g_str_has_prefix(*line, "QosName="))
            json_array_append_new(qos, json_text(name));
        else
            g_string_append_printf(config, "%s\n", *line);
    }
    if (!scontrol_value(config->str, "ClusterName"))
        return fail_null(error, ERROR_UNAVAILABLE, "bad_answer", "scontrol show config gave no ClusterName");
    for (guint i = 0; i < partition_lines->len; i++)
        json_array_append_new(partitions, read_partition(config->str, partition_lines->pdata[i], nodes));
    g_auto(GStrv) tracked = list_of(config->str, "AccountingStorageTRES");
    for (char **name = tracked; *name; name++)
        json_array_append_new(tres, json_text(*name));
    return json_pack("{sO sO sO sb sb}", "partitions", partitions, "qos", qos, "tres", tres,
                     "enforces_associations",
                     value_has(config->str, "AccountingStorageEnforce", "associations"), "enforces_qos",
                     value_has(config->str, "AccountingStorageEnforce", "qos"));
}
