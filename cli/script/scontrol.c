#include "cli/script/scontrol.h"

#include "cli/script/options.h"
#include "lib/records/tres.h"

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

static bool read_default_memory(const char *text, PartitionFacts *facts) {
    facts->mem_per_cpu_kib = number_of(scontrol_value(text, "DefMemPerCPU"), script_memory_parse);
    facts->mem_per_node_kib = number_of(scontrol_value(text, "DefMemPerNode"), script_memory_parse);
    return facts->mem_per_cpu_kib || facts->mem_per_node_kib;
}

static void read_node(const char *list, PartitionFacts *facts) {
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
        facts->gpu_type = intern_until(type, "=");
    }
}

SlurmPartition scontrol_partition(const char *config, const char *line) {
    const char *flags = scontrol_value(config, "PriorityFlags"),
               *select = scontrol_value(config, "SelectType");
    const char *parameters = scontrol_value(config, "SelectTypeParameters");
    PartitionFacts facts = {
        .name = scontrol_value(line, "PartitionName"),
        .default_limit_s = number_of(scontrol_value(line, "DefaultTime"), script_time_parse),
        .longest_limit_s = number_of(scontrol_value(line, "MaxTime"), script_time_parse),
        .is_exclusive = g_strcmp0(scontrol_value(line, "OverSubscribe"), "EXCLUSIVE") == 0 ||
                        g_strcmp0(select, "select/linear") == 0,
    };
    read_node(scontrol_value(line, "TRES"), &facts);
    /* Where memory is shared out and has no default, a job takes all of a node's. */
    if (!read_default_memory(line, &facts) && !read_default_memory(config, &facts) && parameters &&
        strstr(parameters, "MEMORY"))
        facts.mem_per_node_kib = facts.node_mem_kib;
    const char *weights = scontrol_value(line, "TRESBillingWeights");
    return (SlurmPartition){facts, weights && strchr(weights, '=') ? weights : NULL, flags ? flags : ""};
}

bool scontrol_find_partition(const char *config, const char *partitions, const char *wanted,
                             SlurmPartition *partition) {
    const char *first = wanted ? intern_until(wanted, ",") : "YES";
    g_auto(GStrv) lines = g_strsplit(partitions, "\n", 0);
    for (char **line = lines; *line; line++)
        if (g_strcmp0(scontrol_value(*line, wanted ? "PartitionName" : "Default"), first) == 0) {
            *partition = scontrol_partition(config, *line);
            return true;
        }
    return false;
}
