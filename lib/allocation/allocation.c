/* The rules are those of sbatch and select/cons_tres. tests/e2e/test_allocation.py compares them with Slurm.
 */
#include "lib/allocation/allocation.h"

#include "lib/allocation/hostlist.h"
#include "lib/base/error.h"
#include "lib/base/quantity.h"
#include "lib/base/resources.h"

#include <inttypes.h>
#include <string.h>

#define GPU_TYPE "gres/gpu:"
#define refuse(error, ...) fail(error, ERROR_INVALID, "bad_script", __VA_ARGS__)
#define assume(allocation, ...) g_ptr_array_add((allocation)->assumed, g_strdup_printf(__VA_ARGS__))

enum {
    ASSUMED_LIMIT_S = 3600
};

/* A job on one group of nodes. */
typedef struct {
    JobRequest request; /* with what sbatch and the partition fill in */
    const Partition *partition;
    NodeGroup node;
    int64_t node_gpus;    /* of the type that the job wants */
    int64_t used_threads; /* of each core */
    bool is_whole;
    int64_t nodes, tasks, cpus, gpus, mem_kib;
    bool fits;
} Placement;

static int64_t or_else(int64_t value, int64_t otherwise) {
    return value ? value : otherwise;
}

/* How many of size `each` hold `whole`; 0 where either is not known. */
static int64_t count_needed(int64_t whole, int64_t each) {
    return each > 0 ? (whole + each - 1) / each : 0;
}

static int64_t round_up(int64_t count, int64_t unit) {
    return count_needed(count, unit) * unit;
}

/* The smaller of two limits, where 0 is no limit. */
static int64_t tighter(int64_t limit, int64_t other) {
    return limit && other ? MIN(limit, other) : limit + other;
}

/* The sum of the counts in a TRES list whose item begins with `prefix`. */
static int64_t count_in(const char *list, const char *prefix) {
    int64_t sum = 0;
    for (const char *at = list; at && (at = strcasestr(at, prefix)); at++)
        if (at == list || at[-1] == ',')
            sum = MIN(sum + g_ascii_strtoll(strchr(at, '=') + 1, NULL, 10), QUANTITY_MAX);
    return sum;
}

static int64_t gpus_in(const char *list) {
    return count_in(list, "gres/gpu=") + count_in(list, GPU_TYPE);
}

/* The option that says most about the job's GPUs, or NULL. */
static const char *gpu_option(const JobRequest *request) {
    const char *lists[] = {request->gpus,          request->gpus_per_node,
                           request->gres_per_node, request->gpus_per_socket,
                           request->gpus_per_task, request->tres_per_task};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        if (gpus_in(lists[i]))
            return lists[i];
    return NULL;
}

static int64_t gpus_per_node(const JobRequest *request) {
    return or_else(
        or_else(gpus_in(request->gpus_per_node), gpus_in(request->gres_per_node)),
        quantity_product(gpus_in(request->gpus_per_socket), or_else(request->sockets_per_node, 1)));
}

static int64_t gpus_per_task(const JobRequest *request) {
    return or_else(gpus_in(request->gpus_per_task), gpus_in(request->tres_per_task));
}

/* What sbatch concludes from the options alone. */
static void imply_counts(JobRequest *request, int64_t listed_nodes) {
    request->min_nodes = MAX(request->min_nodes, listed_nodes);
    if (request->max_nodes)
        request->max_nodes = MAX(request->max_nodes, request->min_nodes);
    int64_t layout = quantity_product(
        quantity_product(or_else(request->sockets_per_node, 1), or_else(request->cores_per_socket, 1)),
        or_else(request->threads_per_core, 1));
    int64_t gpus = gpus_in(request->gpus);
    if (!request->tasks)
        request->tasks = or_else(count_needed(gpus, gpus_per_task(request)),
                                 quantity_product(gpus, request->tasks_per_gpu));
    if (!request->tasks && !request->tasks_per_node && layout > 1 &&
        (request->min_nodes || request->has_layout) && request->max_nodes <= request->min_nodes)
        request->tasks = quantity_product(or_else(request->min_nodes, 1), layout);
    if (request->tasks) {
        request->min_nodes = MIN(request->min_nodes, request->tasks);
        request->max_nodes = MIN(request->max_nodes, request->tasks);
    }
    if (request->tasks == 1)
        request->tasks_per_node = 0;
}

/* Slurm meets MaxMemPerCPU by giving more CPUs. */
static void meet_max_mem_per_cpu(JobRequest *request, int64_t max_kib) {
    Memory *memory = &request->memory;
    int64_t nodes = memory->per == MEMORY_PER_JOB ? or_else(request->min_nodes, 1) : 1;
    int64_t cpus = count_needed(count_needed(memory->kib, nodes), max_kib);
    if (cpus <= 1)
        return;
    if (memory->per == MEMORY_PER_CPU) {
        request->cpus_per_task = quantity_product(request->cpus_per_task, cpus);
        memory->kib = round_up(count_needed(memory->kib, cpus), KIB_PER_MIB);
    } else if (memory->per != MEMORY_PER_GPU && cpus > request->min_cpus_per_node) {
        request->min_cpus_per_node = cpus;
        int64_t per_task = or_else(count_needed(cpus, request->tasks_per_node),
                                   count_needed(quantity_product(cpus, request->min_nodes), request->tasks));
        request->cpus_per_task = MAX(request->cpus_per_task, per_task);
    }
}

static void apply_defaults(Placement *job) {
    JobRequest *request = &job->request;
    const Partition *partition = job->partition;
    bool has_gpus = gpu_option(request) || request->tasks_per_gpu;
    if (!request->memory.kib)
        request->memory = has_gpus && partition->default_mem_per_gpu_kib
                              ? (Memory){partition->default_mem_per_gpu_kib, MEMORY_PER_GPU}
                              : partition->default_memory;
    if (request->memory.kib == ALL_THERE_IS)
        request->memory = (Memory){job->node.mem_kib, MEMORY_PER_NODE};
    if (!request->cpus_per_task && !request->cpus_per_gpu && !request->tasks_per_gpu)
        request->cpus_per_gpu = partition->default_cpus_per_gpu;
    request->cpus_per_task = or_else(request->cpus_per_task, 1);
    meet_max_mem_per_cpu(request, partition->max_mem_per_cpu_kib);
    if (request->tasks_per_core == 1)
        request->cpus_per_task = round_up(request->cpus_per_task, job->used_threads);
}

/* The CPUs of a node that the job can use, given its memory; 0 where that is not known. */
static int64_t usable_cpus(const Placement *job) {
    const Memory *memory = &job->request.memory;
    int64_t cpus = job->node.cpus / job->node.threads_per_core * job->used_threads;
    if (memory->per != MEMORY_PER_CPU || !memory->kib)
        return cpus;
    return tighter(cpus, job->node.mem_kib / memory->kib / job->used_threads * job->used_threads);
}

/* The GPUs of a node that the job can use, given the CPUs and memory that go with each. */
static int64_t usable_gpus(const Placement *job) {
    const JobRequest *request = &job->request;
    int64_t gpus = or_else(gpus_per_node(request), job->node_gpus);
    if (request->cpus_per_gpu)
        gpus = tighter(gpus, usable_cpus(job) / request->cpus_per_gpu);
    if (request->memory.per == MEMORY_PER_GPU)
        gpus = tighter(gpus, job->node.mem_kib / request->memory.kib);
    return gpus;
}

static int64_t tasks_that_fit_a_node(const Placement *job) {
    const JobRequest *request = &job->request;
    if (request->tasks_per_node || request->overcommits)
        return request->tasks_per_node;
    int64_t tasks = tighter(usable_cpus(job) / request->cpus_per_task,
                            quantity_product(request->tasks_per_socket, job->node.sockets));
    return gpus_per_task(request) ? tighter(tasks, usable_gpus(job) / gpus_per_task(request)) : tasks;
}

/* For the totals that a request gives in place of amounts for each node. */
static int64_t nodes_for_totals(const Placement *job) {
    const JobRequest *request = &job->request;
    int64_t nodes =
        request->memory.per == MEMORY_PER_JOB ? count_needed(request->memory.kib, job->node.mem_kib) : 0;
    TresItem item;
    for (const char *list = request->tres; tres_next(&list, &item);) {
        g_autofree char *name = g_strndup(item.name, item.length + 1);
        nodes = MAX(nodes, count_needed(item.count, count_in(job->node.gres, name)));
    }
    return nodes;
}

static void count_nodes(Placement *job) {
    const JobRequest *request = &job->request;
    int64_t gpus = or_else(gpus_in(request->gpus), count_needed(request->tasks, request->tasks_per_gpu));
    int64_t needed =
        MAX(count_needed(request->tasks, tasks_that_fit_a_node(job)), count_needed(gpus, usable_gpus(job)));
    needed = MAX(needed, nodes_for_totals(job));
    int64_t least = MAX(MAX(request->min_nodes, job->partition->min_nodes), 1);

    /* Slurm gives as many nodes as the job allows, unless the job asks for the fewest. */
    int64_t most = request->max_nodes, all = 0;
    for (size_t i = 0; i < job->partition->group_count; i++)
        all += job->partition->groups[i].count;
    if (request->constraint || gpu_option(request))
        all = job->node.count;
    if (request->spreads && !most && (request->tasks || request->tasks_per_node))
        most = or_else(request->tasks, all);
    if (most)
        most = tighter(tighter(most, all), gpus);
    job->nodes =
        MAX(MAX(least, MIN(needed, or_else(request->max_nodes, needed))), request->uses_min_nodes ? 0 : most);
    job->fits = needed <= job->nodes && job->nodes <= job->node.count;

    int64_t tasks = or_else(request->tasks, quantity_product(request->tasks_per_node, job->nodes));
    job->gpus = or_else(gpus_in(request->gpus), quantity_product(gpus_per_node(request), job->nodes));
    job->gpus = or_else(job->gpus, quantity_product(gpus_per_task(request), or_else(tasks, job->nodes)));
    job->gpus = or_else(job->gpus, count_needed(tasks, request->tasks_per_gpu));
    job->tasks = MAX(or_else(tasks, quantity_product(request->tasks_per_gpu, job->gpus)), job->nodes);
}

/* In threads that the job uses. */
static int64_t count_cpus(const Placement *job) {
    const JobRequest *request = &job->request;
    int64_t unit = job->partition->gives == GIVES_CORES ? job->used_threads : 1;
    if (job->partition->gives == GIVES_SOCKETS && job->node.sockets)
        unit = MAX(job->node.cpus / job->node.threads_per_core * job->used_threads / job->node.sockets, 1);

    /* Each node has room for --ntasks-per-node, even if the last one runs fewer tasks. */
    int64_t per_task = request->cpus_per_task;
    int64_t each_node =
        quantity_product(request->overcommits ? 1 : or_else(request->tasks_per_node, 1), per_task);
    each_node = MAX(each_node, request->min_cpus_per_node);
    if (job->gpus) {
        /* Slurm may size every node for the most GPUs that one of them gets. */
        int64_t gpus = count_needed(job->gpus, job->nodes);
        if (request->gpus && usable_gpus(job))
            gpus = MAX(gpus, MIN(usable_gpus(job), job->gpus - job->nodes + 1));
        each_node = MAX(each_node, quantity_product(gpus, request->cpus_per_gpu));
    }
    int64_t for_tasks = request->overcommits ? 0 : quantity_product(job->tasks, per_task);
    /* Tasks that do not fill whole cores can leave part of one unused on each node. */
    if (per_task > 1 && per_task % unit && !request->tasks_per_node)
        for_tasks = (for_tasks + quantity_product(job->nodes, unit - 1)) / unit * unit;
    return MAX(quantity_product(round_up(each_node, unit), job->nodes), round_up(for_tasks, unit));
}

static Placement place(const JobRequest *request, const Partition *partition, NodeGroup node) {
    node.threads_per_core = or_else(node.threads_per_core, 1);
    node.cpus = or_else(request->node_cpus, node.cpus);
    node.gpus = or_else(request->node_gpus, node.gpus);
    node.mem_kib = or_else(request->node_mem_kib, node.mem_kib);
    Placement job = {*request, partition, node, node.gpus,
                     tighter(node.threads_per_core, request->threads_per_core)};
    job.is_whole = request->is_exclusive || partition->gives == GIVES_NODES ||
                   (request->has_core_spec && partition->allows_core_spec);
    const char *gpus = gpu_option(request), *type = gpus ? strstr(gpus, GPU_TYPE) : NULL;
    if (type && count_in(node.gres, GPU_TYPE)) {
        g_autofree char *name = g_strndup(type, strcspn(type, "=") + 1);
        job.node_gpus = count_in(node.gres, name);
    }
    apply_defaults(&job);
    count_nodes(&job);
    int64_t cpus = count_cpus(&job), node_cpus = node.cpus / node.threads_per_core * job.used_threads;
    job.fits &= job.gpus <= quantity_product(job.node_gpus, job.nodes);
    if (job.is_whole) {
        cpus = MAX(cpus, quantity_product(node_cpus, job.nodes));
        job.gpus = MAX(job.gpus, quantity_product(node.gpus, job.nodes));
    }
    job.cpus = quantity_product(count_needed(cpus, job.used_threads), node.threads_per_core);
    if (job.used_threads == node.threads_per_core)
        job.cpus = cpus;
    const int64_t times[] = {[MEMORY_PER_NODE] = job.nodes,
                             [MEMORY_PER_CPU] = cpus,
                             [MEMORY_PER_GPU] = job.gpus,
                             [MEMORY_PER_JOB] = 1};
    job.mem_kib = quantity_product(job.request.memory.kib, times[job.request.memory.per]);
    job.fits &= cpus <= quantity_product(node_cpus, job.nodes) &&
                job.mem_kib <= quantity_product(node.mem_kib, job.nodes);
    return job;
}

/* Of "a&b|c", whether the node has all the features of one alternative. Counts and brackets are ignored. */
static bool has_features(const char *features, const char *constraint) {
    g_auto(GStrv) had = g_strsplit(features ? features : "", ",", 0);
    g_auto(GStrv) alternatives = g_strsplit(constraint, "|", 0);
    for (char **alternative = alternatives; *alternative; alternative++) {
        g_auto(GStrv) wanted = g_strsplit_set(*alternative, "&,[]()", 0);
        bool has_all = true;
        for (char **feature = wanted; *feature; feature++) {
            *strchrnul(*feature, '*') = '\0';
            has_all &= !**feature || g_strv_contains((const char **)had, *feature);
        }
        if (has_all)
            return true;
    }
    return false;
}

static int64_t count_named(const NodeGroup *group, GHashTable *names) {
    g_autoptr(GHashTable) own = names && group->names ? hostlist_expand(group->names) : NULL;
    if (!own)
        return 0;
    int64_t count = 0;
    GHashTableIter each;
    g_hash_table_iter_init(&each, own);
    for (void *name; g_hash_table_iter_next(&each, &name, NULL);)
        count += g_hash_table_contains(names, name);
    return count;
}

/* Slurm fills the nodes of the lowest weight first. If the weights are equal, take the more expensive nodes.
 */
static bool is_likelier(const Placement *job, const Placement *other) {
    if (job->fits != other->fits)
        return job->fits;
    if (job->fits && job->node.weight != other->node.weight && !job->request.node_list)
        return job->node.weight < other->node.weight;
    if (job->gpus != other->gpus)
        return job->gpus > other->gpus;
    return job->cpus != other->cpus ? job->cpus > other->cpus : job->mem_kib > other->mem_kib;
}

static Placement choose_nodes(const JobRequest *given, const Partition *partition) {
    g_autoptr(GHashTable) listed = given->node_list ? hostlist_expand(given->node_list) : NULL;
    g_autoptr(GHashTable) excluded = given->excluded_nodes ? hostlist_expand(given->excluded_nodes) : NULL;
    JobRequest request = *given;
    imply_counts(&request, listed ? g_hash_table_size(listed) : 0);
    Placement best = place(&request, partition, (NodeGroup){0});
    int best_rank = -1;
    for (size_t i = 0; i < partition->group_count; i++) {
        NodeGroup group = partition->groups[i];
        group.count -= count_named(&group, excluded);
        int rank = group.count > 0 && (!listed || count_named(&group, listed)) &&
                   (!request.constraint || has_features(group.features, request.constraint));
        Placement job = place(&request, partition, group);
        if (rank > best_rank || (rank == best_rank && is_likelier(&job, &best))) {
            best = job;
            best_rank = rank;
        }
    }
    return best;
}

/* Appends the items of a TRES list that are typed GPUs, or else those that are not GPUs, each `times` over.
 */
static void append_items(GString *tres, const char *list, int64_t times, bool wants_gpus) {
    g_auto(GStrv) items = g_strsplit(list ? list : "", ",", 0);
    for (char **item = items; *item; item++) {
        char *count = strchr(*item, '=');
        if (count && !g_str_has_prefix(*item, "gres/gpu=") && g_str_has_prefix(*item, GPU_TYPE) == wants_gpus)
            g_string_append_printf(tres, ",%.*s=%" PRId64, (int)(count - *item), *item,
                                   quantity_product(g_ascii_strtoll(count + 1, NULL, 10), times));
    }
}

/* A job that names no type gets the node's GPUs in their order. */
static void append_node_gpus(Allocation *allocation, const Placement *job) {
    g_auto(GStrv) items = g_strsplit(job->node.gres, ",", 0);
    int64_t left = job->gpus;
    for (char **item = items; *item && left; item++) {
        int64_t count = MIN(left, quantity_product(count_in(*item, GPU_TYPE), job->nodes));
        if (!count)
            continue;
        *strchr(*item, '=') = '\0';
        g_string_append_printf(allocation->tres, ",%s=%" PRId64, *item, count);
        assume(allocation, "%" PRId64 " of the partition's %s GPUs", count, *item + strlen(GPU_TYPE));
        left -= count;
    }
}

/* Raises each count that is not of GPUs to the one in `totals`. */
static void raise_to_totals(GString *tres, const char *totals) {
    TresItem item;
    while (tres_next(&totals, &item)) {
        g_autofree char *name = g_strdup_printf(",%.*s=", (int)item.length, item.name);
        if (g_str_has_prefix(name + 1, GPU_TYPE) || count_in(tres->str, name + 1) >= item.count)
            continue;
        const char *old = strcasestr(tres->str, name);
        if (old)
            g_string_erase(tres, old - tres->str, 1 + (gssize)strcspn(old + 1, ","));
        g_string_append_printf(tres, "%s%" PRId64, name, item.count);
    }
}

static void list_tres(Allocation *allocation, const Placement *job) {
    const JobRequest *request = &job->request;
    GString *tres = allocation->tres;
    const char *gpus = gpu_option(request);
    bool has_whole_gres = job->is_whole && job->node.gres;
    g_string_printf(tres, "gres/gpu=%" PRId64, job->gpus);
    if (job->node.gres && (job->is_whole || !count_in(gpus, GPU_TYPE)))
        append_node_gpus(allocation, job);
    else if (gpus && (!job->node.gres || !job->node.gpus || count_in(job->node.gres, GPU_TYPE)))
        append_items(tres, gpus, job->gpus / gpus_in(gpus), true);
    append_items(tres, has_whole_gres ? job->node.gres : request->gres_per_node, job->nodes, false);
    append_items(tres, has_whole_gres ? NULL : request->tres_per_task, job->tasks, false);
    append_items(tres, request->licenses, 1, false);
    raise_to_totals(tres, request->tres);
}

static void list_assumptions(Allocation *allocation, const JobRequest *given, const Placement *job) {
    const char *usual = job->partition->name;
    if (!given->partition)
        assume(allocation, "the default partition%s%s (--partition)", usual ? ", " : "", usual ? usual : "");
    else if (strchr(given->partition, ','))
        assume(allocation, "the first partition of %s", given->partition);
    if (given->min_nodes != job->nodes || given->max_nodes != job->nodes)
        assume(allocation, "%" PRId64 " node%s (--nodes)", job->nodes, job->nodes == 1 ? "" : "s");
    if (job->is_whole && job->node.cpus)
        assume(allocation, "whole nodes of %" PRId64 " CPUs (--node-cpus)", job->node.cpus);
    else if (job->is_whole)
        assume(allocation,
               "only the CPUs and GPUs that the job asks for. It takes whole nodes, which can cost "
               "far more: give --node-cpus and --node-gpus");
    else if (job->cpus == job->nodes && !given->tasks && !given->tasks_per_node && !given->cpus_per_task)
        assume(allocation, "1 CPU a node (--ntasks, --cpus-per-task)");
    static const char *const units[] = {"node", "CPU", "GPU"};
    Memory memory = job->request.memory;
    if (!given->memory.kib && memory.kib)
        assume(allocation, "the default memory, %" PRId64 "M a %s (--mem)", memory.kib / KIB_PER_MIB,
               units[memory.per]);
    else if (!given->memory.kib)
        assume(allocation, "no memory, because the cluster's default is not known (--mem)");
    if (!usual && !job->is_whole)
        assume(allocation, "shared nodes, because the partition is not known (--exclusive)");
}

static bool set_limit(Allocation *allocation, int64_t given_s, const Partition *partition, GError **error) {
    int64_t usual_s = or_else(given_s ? 0 : partition->default_limit_s, partition->longest_limit_s);
    allocation->job.limit_s = given_s > 0 ? given_s : or_else(usual_s, ASSUMED_LIMIT_S);
    if (given_s == ALL_THERE_IS && !usual_s)
        return refuse(error, "a job with no time limit has no price: give --time");
    if (given_s <= 0 && usual_s)
        assume(allocation, "the partition's time limit, %" PRId64 " minutes (--time)", usual_s / 60);
    else if (given_s <= 0)
        assume(allocation, "a time limit of 1 hour (--time)");
    return true;
}

static bool fill(Allocation *allocation, const JobRequest *request, const Partition *partition,
                 GError **error) {
    Placement placed = choose_nodes(request, partition);
    if (request->memory.per == MEMORY_PER_GPU && !placed.gpus)
        return refuse(error, "--mem-per-gpu needs GPUs: add --gpus");
    if (request->memory.kib == ALL_THERE_IS && !placed.mem_kib)
        return refuse(error, "a memory of 0 takes all that a node has: give that size with --node-mem");
    list_assumptions(allocation, request, &placed);
    list_tres(allocation, &placed);
    allocation->is_whole = placed.is_whole;
    Run *job = &allocation->job;
    job->account = request->account;
    job->group = request->group;
    job->partition = request->partition ? request->partition : partition->name;
    job->qos = request->qos;
    job->reservation = request->reservation;
    job->pbs_resources = request->pbs_resources;
    job->nodes = placed.nodes;
    job->cpus = placed.cpus;
    job->gpus = placed.gpus;
    job->mem_kib = placed.mem_kib;
    job->tres = allocation->tres->str;
    if (partition->priority_flags)
        job->billing = billing_of(partition, job);
    return set_limit(allocation, request->limit_s, partition, error);
}

Allocation *allocation_new(const JobRequest *request, const Partition *partition, GError **error) {
    g_autoptr(Allocation) allocation = g_new(Allocation, 1);
    *allocation =
        (Allocation){run_blank(), g_string_new(NULL), .assumed = g_ptr_array_new_with_free_func(g_free)};
    return fill(allocation, request, partition, error) ? g_steal_pointer(&allocation) : NULL;
}

void allocation_free(Allocation *allocation) {
    if (!allocation)
        return;
    g_string_free(allocation->tres, TRUE);
    g_ptr_array_unref(allocation->assumed);
    g_free(allocation);
}
