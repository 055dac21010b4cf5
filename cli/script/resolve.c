/* From a script's options to what the scheduler would give the job. */
#include "cli/script/options.h"
#include "lib/records/spelling.h"

#include <inttypes.h>
#include <string.h>

enum {
    ASSUMED_LIMIT_S = 3600
};

typedef struct {
    JobScript *script;
    const PartitionFacts *partition;
    Run *job;
    int64_t tasks;
    bool takes_whole_nodes;
} Sizing;

/* 0 where it is not set. */
static int64_t number(const Sizing *sizing, Option option) {
    return sizing->script->of[option].number;
}

static const char *text(const Sizing *sizing, Option option) {
    return sizing->script->of[option].text;
}

/* How many of size `each` hold `whole`; 0 where either is not known. */
static int64_t count_needed(int64_t whole, int64_t each) {
    return each > 0 ? (whole + each - 1) / each : 0;
}

static int64_t or_else(int64_t value, int64_t otherwise) {
    return value ? value : otherwise;
}

static int64_t gpus_per_node(const Sizing *sizing) {
    return or_else(number(sizing, OPTION_GPUS_PER_NODE), number(sizing, OPTION_GRES));
}

static int64_t nodes_to_fit(const Sizing *sizing) {
    int64_t tasks_a_node = sizing->partition->node_cpus / or_else(number(sizing, OPTION_CPUS_PER_TASK), 1);
    int64_t gpus = or_else(number(sizing, OPTION_GPUS),
                           quantity_product(number(sizing, OPTION_GPUS_PER_TASK), sizing->tasks));
    return MAX(
        1, MAX(count_needed(sizing->tasks, tasks_a_node), count_needed(gpus, sizing->partition->node_gpus)));
}

static void size_nodes_and_tasks(Sizing *sizing) {
    int64_t gpus = number(sizing, OPTION_GPUS), per_node = number(sizing, OPTION_TASKS_PER_NODE);
    int64_t nodes = number(sizing, OPTION_NODES);
    sizing->tasks =
        or_else(number(sizing, OPTION_TASKS), count_needed(gpus, number(sizing, OPTION_GPUS_PER_TASK)));
    if (nodes && strchr(text(sizing, OPTION_NODES), '-')) {
        nodes = MAX(nodes, count_needed(sizing->tasks, per_node));
        script_assume(sizing->script, "the fewest nodes of %s", text(sizing, OPTION_NODES));
    }
    nodes = or_else(
        nodes, or_else(count_needed(sizing->tasks, per_node), count_needed(gpus, gpus_per_node(sizing))));
    if (!nodes) {
        nodes = nodes_to_fit(sizing);
        script_assume(sizing->script, "%" PRId64 " node%s (--nodes)", nodes, nodes == 1 ? "" : "s");
    }
    sizing->job->nodes = sizing->tasks ? MIN(nodes, sizing->tasks) : nodes;
    sizing->tasks = or_else(sizing->tasks, quantity_product(per_node, nodes));
}

/* Appends the GPUs, by the option that says most about them. */
static void size_gpus(Sizing *sizing, GString *list) {
    Run *job = sizing->job;
    Option option = text(sizing, OPTION_GPUS)            ? OPTION_GPUS
                    : text(sizing, OPTION_GPUS_PER_NODE) ? OPTION_GPUS_PER_NODE
                    : number(sizing, OPTION_GRES)        ? OPTION_GRES
                                                         : OPTION_GPUS_PER_TASK;
    int64_t times = option == OPTION_GPUS            ? 1
                    : option == OPTION_GPUS_PER_TASK ? or_else(sizing->tasks, job->nodes)
                                                     : job->nodes;
    int64_t each;
    if (text(sizing, option))
        script_gres_parse(text(sizing, option), option == OPTION_GRES ? NULL : "gpu", times, list, &each);
    job->gpus = or_else(quantity_product(number(sizing, option), times),
                        count_needed(sizing->tasks, number(sizing, OPTION_TASKS_PER_GPU)));
    if (sizing->takes_whole_nodes)
        job->gpus = MAX(job->gpus, quantity_product(sizing->partition->node_gpus, job->nodes));
}

/* Keeps those of a list's items that are typed GPUs, or else those that are no GPUs, and gives their number.
 */
static int append_items(GString *list, const GString *given, bool wants_gpus) {
    g_auto(GStrv) items = g_strsplit(given->str, ",", 0);
    int count = 0;
    for (char **item = items; *item; item++)
        if (**item && !g_str_has_prefix(*item, "gres/gpu=") &&
            g_str_has_prefix(*item, "gres/gpu:") == wants_gpus) {
            g_string_append_printf(list, ",%s", *item);
            count++;
        }
    return count;
}

static void size_tres(Sizing *sizing) {
    Run *job = sizing->job;
    g_autoptr(GString) gpus = g_string_new(NULL), others = g_string_new(NULL), list = g_string_new(NULL);
    size_gpus(sizing, gpus);
    g_string_printf(list, "gres/gpu=%" PRId64, job->gpus);
    const char *type = sizing->partition->gpu_type;
    if (job->gpus && type && (sizing->takes_whole_nodes || !strstr(gpus->str, "gres/gpu:"))) {
        g_string_append_printf(list, ",gres/gpu:%s=%" PRId64, type, job->gpus);
        script_assume(sizing->script, "%" PRId64 " of the partition's %s GPUs", job->gpus, type);
    } else {
        append_items(list, gpus, true);
    }
    if (text(sizing, OPTION_GRES))
        script_gres_parse(text(sizing, OPTION_GRES), NULL, job->nodes, others, &(int64_t){0});
    append_items(list, others, false);
    job->tres = g_string_chunk_insert(sizing->script->strings, list->str);
}

static void size_cpus(const Sizing *sizing) {
    Run *job = sizing->job;
    int64_t tasks = or_else(sizing->tasks, quantity_product(number(sizing, OPTION_TASKS_PER_GPU), job->gpus));
    int64_t per_task = number(sizing, OPTION_CPUS_PER_TASK);
    int64_t least = MAX(quantity_product(number(sizing, OPTION_CPUS_PER_GPU), job->gpus),
                        quantity_product(number(sizing, OPTION_CPUS_PER_NODE), job->nodes));
    job->cpus = quantity_product(tasks && !number(sizing, OPTION_OVERCOMMIT) ? tasks : job->nodes,
                                 or_else(per_task, 1));
    job->cpus = MAX(job->cpus, least);
    if (sizing->takes_whole_nodes && sizing->partition->node_cpus) {
        job->cpus = MAX(job->cpus, quantity_product(sizing->partition->node_cpus, job->nodes));
        script_assume(sizing->script, "whole nodes of %" PRId64 " CPUs (--node-cpus)",
                      sizing->partition->node_cpus);
    } else if (sizing->takes_whole_nodes) {
        script_assume(sizing->script,
                      "only the CPUs and GPUs that it asks for, though --exclusive takes whole "
                      "nodes and can cost far more: give --node-cpus and --node-gpus");
    } else if (!tasks && !per_task && !least) {
        script_assume(sizing->script, "1 CPU a node (--ntasks, --cpus-per-task)");
    }
}

static void assume_memory(const Sizing *sizing) {
    const PartitionFacts *partition = sizing->partition;
    int64_t each_kib = or_else(partition->mem_per_cpu_kib, partition->mem_per_node_kib);
    sizing->job->mem_kib =
        quantity_product(each_kib, partition->mem_per_cpu_kib ? sizing->job->cpus : sizing->job->nodes);
    if (each_kib)
        script_assume(sizing->script, "the default memory, %" PRId64 "M a %s (--mem)", each_kib / 1024,
                      partition->mem_per_cpu_kib ? "CPU" : "node");
    else
        script_assume(sizing->script, "no memory, since the cluster's default is not known (--mem)");
}

static bool size_memory(const Sizing *sizing, GError **error) {
    Run *job = sizing->job;
    const int64_t times[] = {job->nodes, job->cpus, job->gpus, 1};
    for (Option option = OPTION_MEM_PER_NODE; option <= OPTION_MEM_PER_JOB; option++) {
        if (!text(sizing, option))
            continue;
        if (option == OPTION_MEM_PER_GPU && !job->gpus)
            return refuse_script(error, "--mem-per-gpu needs GPUs: add --gpus");
        job->mem_kib = or_else(quantity_product(number(sizing, option), times[option - OPTION_MEM_PER_NODE]),
                               quantity_product(sizing->partition->node_mem_kib, job->nodes));
        return job->mem_kib ||
               refuse_script(error, "a memory of 0 takes all that a node has: give that with --node-mem");
    }
    assume_memory(sizing);
    return true;
}

static bool size_time(const Sizing *sizing, GError **error) {
    const PartitionFacts *partition = sizing->partition;
    int64_t given_s = number(sizing, OPTION_TIME);
    bool is_silent = !text(sizing, OPTION_TIME);
    int64_t partitions_s = or_else(is_silent ? partition->default_limit_s : 0, partition->longest_limit_s);
    sizing->job->limit_s = or_else(given_s, or_else(partitions_s, ASSUMED_LIMIT_S));
    if (given_s)
        return true;
    if (partitions_s)
        script_assume(sizing->script, "the partition's time limit, %" PRId64 " minutes (--time)",
                      partitions_s / 60);
    else if (is_silent)
        script_assume(sizing->script, "a time limit of 1 hour (--time)");
    return partitions_s || is_silent ||
           refuse_script(error, "a job with no time limit has no price: give --time");
}

static void name_partition(const Sizing *sizing) {
    const char *given = text(sizing, OPTION_PARTITION), *usual = sizing->partition->name;
    sizing->job->partition = given ? given : usual;
    if (!given)
        script_assume(sizing->script, "the default partition%s%s (--partition)", usual ? ", " : "",
                      usual ? usual : "");
    else if (strchr(given, ','))
        script_assume(sizing->script, "the first partition of %s", given);
}

bool job_script_resolve(JobScript *script, const PartitionFacts *partition, JobAsk *ask, GError **error) {
    *ask = (JobAsk){run_blank(), 1, script->assumed};
    Sizing sizing = {script, partition, &ask->job};
    sizing.takes_whole_nodes = partition->is_exclusive || number(&sizing, OPTION_EXCLUSIVE);
    ask->job.account = text(&sizing, OPTION_ACCOUNT);
    ask->job.group = text(&sizing, OPTION_GROUP);
    ask->job.qos = text(&sizing, OPTION_QOS);
    ask->job.reservation = text(&sizing, OPTION_RESERVATION);
    if (text(&sizing, OPTION_ARRAY))
        script_array_parse(text(&sizing, OPTION_ARRAY), &ask->count);
    name_partition(&sizing);
    size_nodes_and_tasks(&sizing);
    size_tres(&sizing);
    size_cpus(&sizing);
    return size_memory(&sizing, error) && size_time(&sizing, error);
}
