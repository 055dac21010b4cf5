#include "lib/efficiency/need.h"

#include "lib/base/resources.h"

#include <inttypes.h>
#include <string.h>

#define GPU_TYPE_PREFIX "gres/gpu:"

enum {
    MARGIN_PERCENT = 25,
    SAMPLED_S = 60, /* Slurm samples every 30 s by default, so it can miss all of a shorter run's work */
    SMALL_MEMORY_STEP_MIB = 256,
};

static int64_t divide_up(int64_t number, int64_t divisor) {
    return (number + divisor - 1) / divisor;
}

static int64_t round_up(int64_t number, int64_t step) {
    return divide_up(number, step) * step;
}

static int64_t count_needed(int64_t busy_s, int64_t seconds) {
    return busy_s < 0 ? RUN_ABSENT : MAX(divide_up(busy_s * (100 + MARGIN_PERCENT), seconds * 100), 1);
}

static int64_t memory_needed(const Run *run, const RunUse *use) {
    /* Such a run needed more than it had, whatever the last sample says. */
    bool ran_out = g_strcmp0(run->state, "OUT_OF_MEMORY") == 0;
    int64_t peak_kib = ran_out ? MAX(run->mem_kib, use->mem_peak_kib) : use->mem_peak_kib;
    if (peak_kib < 0)
        return RUN_ABSENT;
    int64_t kib = (int64_t)amount_scale(peak_kib, 100 + MARGIN_PERCENT, 100);
    return round_up(kib, kib > KIB_PER_GIB ? KIB_PER_GIB : SMALL_MEMORY_STEP_MIB * KIB_PER_MIB);
}

JobSize run_size(const Run *run) {
    return (JobSize){{run->cpus, run->mem_kib, run->gpus}};
}

JobSize run_need(const Run *run, const RunUse *use) {
    return (JobSize){{count_needed(use->cpu_used_s, use->seconds), memory_needed(run, use),
                      count_needed(use->gpu_used_s, use->seconds)}};
}

bool ran_to_its_end(const Run *run) {
    return !run->state || g_str_equal(run->state, "COMPLETED") || g_str_equal(run->state, "TIMEOUT");
}

PartSet parts_well_measured(const Run *run, const RunUse *use, const JobSize *need) {
    PartSet parts = 0;
    bool is_sampled = use->seconds >= SAMPLED_S && !(run->flags & RUN_PEAK_OF_ONE_TASK);
    for (SizePart part = 0; part < PARTS; part++)
        if (need->of[part] > 0 && (part == PART_CPUS || is_sampled))
            parts |= 1U << part;
    return parts;
}

PartSet parts_in_excess(const Run *run, const JobSize *need) {
    JobSize given = run_size(run);
    PartSet parts = 0;
    for (SizePart part = 0; part < PARTS; part++)
        if (need->of[part] > 0 && need->of[part] < given.of[part])
            parts |= 1U << part;
    return parts;
}

/* Slurm gives whole cores or sockets, and adds CPUs to a job that has much memory for each. */
static int64_t cpus_given(const Partition *partition, int64_t cpus, int64_t mem_kib) {
    if (partition->max_mem_per_cpu_kib > 0)
        cpus = MAX(cpus, divide_up(mem_kib, partition->max_mem_per_cpu_kib));
    int64_t step = 1;
    for (const NodeGroup *group = partition->groups; group < partition->groups + partition->group_count;
         group++)
        if (partition->gives == GIVES_CORES)
            step = MAX(step, group->threads_per_core);
        else if (partition->gives == GIVES_SOCKETS)
            step = MAX(step, group->cpus / MAX(group->sockets, 1));
    return round_up(cpus, step);
}

/* Where the GPUs are of several types, nobody knows which were idle: then it gives false. */
static bool set_gpu_count(Run *run, int64_t gpus, GString *buffer) {
    g_string_truncate(buffer, 0);
    const char *rest = run->tres;
    for (TresItem item; tres_next(&rest, &item);) {
        bool is_gpu = g_str_has_prefix(item.name, GPU_TYPE_PREFIX);
        if (item.count < 0 || (is_gpu && item.count != run->gpus))
            return false;
        g_string_append_printf(buffer, "%s%.*s=%" PRId64, buffer->len ? "," : "", (int)item.length, item.name,
                               is_gpu ? gpus : item.count);
    }
    run->gpus = gpus;
    run->tres = run->tres ? buffer->str : NULL;
    return true;
}

Run run_shrunk(const Run *run, const JobSize *need, PartSet parts, const Partition *partition,
               GString *buffer) {
    JobSize given = run_size(run), wanted = given;
    int64_t had_nodes = MAX(run->nodes, 1), nodes = 1;
    for (SizePart part = 0; part < PARTS; part++) {
        if (parts & parts_in_excess(run, need) & 1U << part)
            wanted.of[part] = need->of[part];
        if (given.of[part] > 0)
            nodes = MAX(nodes, divide_up(wanted.of[part], divide_up(given.of[part], had_nodes)));
    }
    JobSize on_node;
    for (SizePart part = 0; part < PARTS; part++)
        on_node.of[part] = divide_up(given.of[part], had_nodes);
    if (partition->gives != GIVES_NODES) {
        /* Only the total peak is known, and any one node may have held all of it. */
        on_node.of[PART_MEMORY] = MIN(on_node.of[PART_MEMORY], wanted.of[PART_MEMORY]);
        on_node.of[PART_GPUS] = divide_up(wanted.of[PART_GPUS], nodes);
        int64_t cpus = cpus_given(partition, divide_up(wanted.of[PART_CPUS], nodes), on_node.of[PART_MEMORY]);
        on_node.of[PART_CPUS] = MIN(on_node.of[PART_CPUS], cpus);
    }
    Run shrunk = *run;
    shrunk.nodes = MIN(run->nodes, nodes);
    shrunk.cpus = MIN(run->cpus, nodes * on_node.of[PART_CPUS]);
    shrunk.mem_kib = MIN(run->mem_kib, nodes * on_node.of[PART_MEMORY]);
    int64_t gpus = nodes * on_node.of[PART_GPUS];
    return gpus >= run->gpus || set_gpu_count(&shrunk, gpus, buffer) ? shrunk : *run;
}

static JobSize size_on_node(const Run *run) {
    JobSize size = run_size(run);
    for (SizePart part = 0; part < PARTS; part++)
        size.of[part] = divide_up(MAX(size.of[part], 0), MAX(run->nodes, 1));
    return size;
}

static void append_memory(GString *text, const char *option, int64_t kib, const char *gib, const char *mib) {
    bool is_gib = kib % KIB_PER_GIB == 0;
    g_string_append_printf(text, "%s%" PRId64 "%s", option,
                           divide_up(kib, is_gib ? KIB_PER_GIB : KIB_PER_MIB), is_gib ? gib : mib);
}

static char *qsub_options(const Run *shrunk) {
    JobSize size = size_on_node(shrunk);
    GString *text = g_string_new(NULL);
    g_string_printf(text, "-l select=%" PRId64 ":ncpus=%" PRId64, MAX(shrunk->nodes, 1), size.of[PART_CPUS]);
    if (size.of[PART_MEMORY] > 0)
        append_memory(text, ":mem=", size.of[PART_MEMORY], "gb", "mb");
    if (size.of[PART_GPUS] > 0)
        g_string_append_printf(text, ":ngpus=%" PRId64, size.of[PART_GPUS]);
    return g_string_free(text, FALSE);
}

static void append_gpus(GString *text, const Run *run, int64_t count) {
    g_string_append(text, " --gpus-per-node=");
    const char *rest = run->tres;
    for (TresItem item; tres_next(&rest, &item);)
        if (g_str_has_prefix(item.name, GPU_TYPE_PREFIX))
            g_string_append_printf(text, "%.*s:", (int)(item.length - strlen(GPU_TYPE_PREFIX)),
                                   item.name + strlen(GPU_TYPE_PREFIX));
    g_string_append_printf(text, "%" PRId64, count);
}

char *request_options(const Run *run, const Run *shrunk) {
    if (run->flags & RUN_PBS)
        return qsub_options(shrunk);
    JobSize had = size_on_node(run), size = size_on_node(shrunk);
    GString *text = g_string_new(NULL);
    if (shrunk->nodes < run->nodes)
        g_string_append_printf(text, " --nodes=%" PRId64, shrunk->nodes);
    if (size.of[PART_CPUS] < had.of[PART_CPUS])
        g_string_append_printf(text, " --%s=%" PRId64, run->nodes > 1 ? "ntasks-per-node" : "cpus-per-task",
                               size.of[PART_CPUS]);
    /* Memory that was asked for by the CPU or the GPU, as it often is by default, would fall with those. */
    if (size.of[PART_MEMORY] > 0 && memcmp(&size, &had, sizeof size) != 0)
        append_memory(text, " --mem=", size.of[PART_MEMORY], "G", "M");
    if (size.of[PART_GPUS] < had.of[PART_GPUS])
        append_gpus(text, shrunk, size.of[PART_GPUS]);
    return g_strchug(g_string_free(text, FALSE));
}
