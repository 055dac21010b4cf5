#include "lib/records/script/scontrol.h"

#include "lib/records/script/options.h"
#include "lib/records/tres.h"

#include <string.h>

/* The word after "key=" or "key   = ", or NULL. */
static const char *value_of(const char *text, const char *key, GStringChunk *strings) {
    for (const char *at = text; (at = strstr(at, key)); at++) {
        const char *equals = at + strlen(key) + strspn(at + strlen(key), " ");
        if ((at > text && !g_ascii_isspace(at[-1])) || *equals != '=')
            continue;
        const char *value = equals + 1 + (equals[-1] == ' ' && equals[1] == ' ');
        return g_string_chunk_insert_len(strings, value, (gssize)strcspn(value, " \n"));
    }
    return NULL;
}

/* 0 for words such as UNLIMITED and NONE. */
static int64_t number_of(const char *text, bool (*parse)(const char *, int64_t *)) {
    int64_t number;
    return text && parse(text, &number) ? number : 0;
}

static bool read_default_memory(const char *text, GStringChunk *strings, PartitionFacts *facts) {
    facts->mem_per_cpu_kib = number_of(value_of(text, "DefMemPerCPU", strings), script_memory_parse);
    facts->mem_per_node_kib = number_of(value_of(text, "DefMemPerNode", strings), script_memory_parse);
    return facts->mem_per_cpu_kib || facts->mem_per_node_kib;
}

static void read_node(const char *list, GStringChunk *strings, PartitionFacts *facts) {
    Run all = run_blank();
    g_autoptr(GString) buffer = g_string_new(NULL);
    if (!list || !tres_read(list, &all, buffer, NULL) || all.nodes <= 0)
        return;
    facts->node_cpus = MAX(all.cpus, 0) / all.nodes;
    facts->node_mem_kib = MAX(all.mem_kib, 0) / all.nodes;
    facts->node_gpus = all.gpus / all.nodes;
    const char *type = strstr(all.tres, "gres/gpu:");
    if (type && !strstr(type + 1, "gres/gpu:")) {
        type += strlen("gres/gpu:");
        facts->gpu_type = g_string_chunk_insert_len(strings, type, (gssize)strcspn(type, "="));
    }
}

static SlurmPartition read_partition(const char *config, const char *line, GStringChunk *strings) {
    const char *flags = value_of(config, "PriorityFlags", strings),
               *select = value_of(config, "SelectType", strings);
    const char *parameters = value_of(config, "SelectTypeParameters", strings);
    PartitionFacts facts = {
        .name = value_of(line, "PartitionName", strings),
        .default_limit_s = number_of(value_of(line, "DefaultTime", strings), script_time_parse),
        .longest_limit_s = number_of(value_of(line, "MaxTime", strings), script_time_parse),
        .is_exclusive = g_strcmp0(value_of(line, "OverSubscribe", strings), "EXCLUSIVE") == 0 ||
                        g_strcmp0(select, "select/linear") == 0,
    };
    read_node(value_of(line, "TRES", strings), strings, &facts);
    /* Where memory is shared out and has no default, a job takes all of a node's. */
    if (!read_default_memory(line, strings, &facts) && !read_default_memory(config, strings, &facts) &&
        parameters && strstr(parameters, "MEMORY"))
        facts.mem_per_node_kib = facts.node_mem_kib;
    return (SlurmPartition){facts, value_of(line, "TRESBillingWeights", strings),
                            flags && strstr(flags, "MAX_TRES")};
}

bool scontrol_find_partition(const char *config, const char *partitions, const char *wanted,
                             GStringChunk *strings, SlurmPartition *partition) {
    g_autofree char *first = wanted ? g_strndup(wanted, strcspn(wanted, ",")) : g_strdup("YES");
    g_auto(GStrv) lines = g_strsplit(partitions, "\n", 0);
    for (char **line = lines; *line; line++)
        if (g_strcmp0(value_of(*line, wanted ? "PartitionName" : "Default", strings), first) == 0) {
            *partition = read_partition(config, *line, strings);
            return true;
        }
    return false;
}

/* Memory is in MiB. */
static double count_of(const Run *job, const char *tres) {
    if (g_str_equal(tres, "cpu") || g_str_equal(tres, "node"))
        return (double)(*tres == 'c' ? job->cpus : job->nodes);
    if (g_str_equal(tres, "mem"))
        return (double)job->mem_kib / 1024;
    g_autofree char *list = g_strconcat(",", job->tres, NULL), *key = g_strconcat(",", tres, "=", NULL);
    const char *found = strcasestr(list, key);
    return found ? g_ascii_strtod(found + strlen(key), NULL) : 0;
}

/* A suffix, as in mem=0.25G, says what the weight is for each of. */
static double weight_of(const char *tres, const char *text) {
    char *suffix;
    double weight = g_ascii_strtod(text, &suffix);
    weight *= g_str_equal(tres, "mem") && *suffix ? 1024 * 1024 : 1;
    const char *units = "kmgtp", *unit = *suffix ? strchr(units, *suffix) : NULL;
    return unit ? weight / (double)(INT64_C(1024) << (10 * (unit - units))) : weight;
}

/* Slurm works in binary floats and drops the fraction, so this does too. */
int64_t scontrol_billing(const SlurmPartition *partition, const Run *job) {
    if (!partition->weights)
        return job->cpus;
    g_autofree char *lower = g_ascii_strdown(partition->weights, -1);
    g_auto(GStrv) items = g_strsplit(lower, ",", 0);
    double sum = 0, largest = 0;
    for (char **item = items; *item; item++) {
        char *equals = strchr(*item, '=');
        if (!equals)
            continue;
        *equals = '\0';
        double share = count_of(job, *item) * weight_of(*item, equals + 1);
        sum += share;
        largest = MAX(largest, share);
    }
    return (int64_t)CLAMP(partition->bills_largest ? largest : sum, 0, 1e15);
}
