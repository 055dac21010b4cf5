/* What the values of a PBS record say about a job's resources. */
#include "lib/records/pbs/values.h"

#include "lib/records/tres.h"

#include <inttypes.h>
#include <string.h>

enum {
    JOULES_PER_KWH = 3600000,
};

/* PBS has no resource for GPUs' types, so each site names its own. */
static const char *const gpu_type_names[] = {"gpu_type", "gpu_model", "gputype", "gpu_name",
                                             "accelerator_model"};

static int64_t add_product(int64_t sum, int64_t count, int64_t times) {
    return MIN(sum + quantity_product(count, times), QUANTITY_MAX);
}

static int64_t size_of(const char *text) {
    int64_t kib;
    const char *end = text ? size_take(text, &kib) : NULL;
    return end && !*end ? kib : RUN_ABSENT;
}

static int64_t count_of(const char *text) {
    int64_t count;
    return text && count_parse(text, &count) ? count : RUN_ABSENT;
}

/* A chunk that lacks the resource counts `unstated`. RUN_ABSENT if there are no chunks, or a value is bad. */
static int64_t sum_chunks(const char *chunks, const char *name, const char *(*take)(const char *, int64_t *),
                          int64_t unstated) {
    int64_t sum = chunks ? 0 : RUN_ABSENT;
    for (Chunk chunk; chunk_next(&chunks, &chunk);) {
        const char *value = chunk_find(chunk, name);
        int64_t each = unstated;
        if (value && !take(value, &each))
            return RUN_ABSENT;
        sum = add_product(sum, each, chunk.times);
    }
    return sum;
}

/* The slots after a host's slash: PBS Pro's 0*4, or Torque's 0-1,5,11. */
static int64_t count_host_slots(const char *at) {
    for (int64_t slots = 0, first, last; (at = digits_take(at, &first)); at++) {
        if (*at == '*')
            return digits_take(at + 1, &slots) ? slots : RUN_ABSENT;
        last = first;
        if (*at == '-' && (!(at = digits_take(at + 1, &last)) || last < first))
            break;
        slots = add_product(slots, last - first + 1, 1);
        if (*at != ',')
            return slots;
    }
    return RUN_ABSENT;
}

/* The slots of a list such as n1/0-3+n2/0-3. */
static int64_t count_slots(const char *list) {
    int64_t sum = RUN_ABSENT;
    for (Chunk host; chunk_next(&list, &host);) {
        const char *slash = memchr(host.from, '/', (size_t)(host.to - host.from));
        int64_t slots = slash ? count_host_slots(slash + 1) : RUN_ABSENT;
        if (slots == RUN_ABSENT)
            return RUN_ABSENT;
        sum = add_product(MAX(sum, 0), slots, 1);
    }
    return sum;
}

/* PBS's own nodect counts chunks, and several chunks can share a host. */
static int64_t count_hosts(const char *list, const char *vnodes) {
    /* On a Cray, exec_host names the login node, and the vnodes have other names. */
    if (!list || !*list || (vnodes && strncmp(vnodes + (*vnodes == '('), list, strcspn(list, "./+:")) != 0))
        return RUN_ABSENT;
    if (!strchr(list, '+'))
        return 1;
    g_autoptr(GHashTable) hosts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (Chunk host; chunk_next(&list, &host);)
        g_hash_table_add(hosts, g_strndup(host.from, strcspn(host.from, "/+")));
    return g_hash_table_size(hosts);
}

/* Fills a number only while it is absent, so call it with the best source first. */
static void or_else(int64_t *number, int64_t other) {
    if (*number == RUN_ABSENT)
        *number = other;
}

static int64_t cpus_of(const char *const *of) {
    int64_t cpus = count_of(of[PBS_SLOTS]);
    /* Torque leaves a queue's default ncpus in the record of a job that asked by nodes or procs. */
    if (!of[PBS_SELECT] && !of[PBS_EXEC_VNODE] && (of[PBS_NODES] || of[PBS_PROCS])) {
        or_else(&cpus, count_slots(of[PBS_EXEC_HOST]));
        or_else(&cpus, count_of(of[PBS_PROCS]));
        or_else(&cpus, sum_chunks(of[PBS_NODES], "ppn", digits_take, 1));
    }
    or_else(&cpus, count_of(of[PBS_NCPUS]));
    if (cpus == RUN_ABSENT)
        cpus = count_slots(of[PBS_EXEC_HOST]);
    if (cpus == RUN_ABSENT)
        cpus = sum_chunks(of[PBS_SELECT], "ncpus", digits_take, 1);
    return cpus;
}

static int64_t memory_of(const char *const *of, int64_t cpus) {
    if (of[PBS_MEM])
        return size_of(of[PBS_MEM]);
    int64_t each_kib = size_of(of[PBS_PMEM]);
    const char *chunks = of[PBS_EXEC_VNODE] ? of[PBS_EXEC_VNODE] : of[PBS_SELECT];
    int64_t kib =
        each_kib > 0 && cpus > 0 ? quantity_product(each_kib, cpus) : sum_chunks(chunks, "mem", size_take, 0);
    return kib > 0 ? kib : RUN_ABSENT;
}

/* A site may also use "gpu" for a type or a switch, so only a number counts there. */
static int64_t chunk_gpus(Chunk chunk) {
    static const char *const names[] = {"ngpus", "gpus", "ngpu", "gpu"};
    int64_t each = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(names) && each == 0; i++) {
        const char *value = chunk_find(chunk, names[i]);
        const char *end = value ? digits_take(value, &each) : NULL;
        if (end && !strchr(":+)#", *end))
            each = 0;
    }
    return quantity_product(each, chunk.times);
}

/* The first count that is not 0: queues often give ngpus a default of 0. RUN_ABSENT if it cannot be read. */
static int64_t gpus_of(const char *const *of) {
    int64_t gpus = MAX(count_slots(of[PBS_EXEC_GPUS]), 0);
    bool has_bad_count = false;
    for (PbsKey key = PBS_NGPUS; key <= PBS_GPU && gpus <= 0; key++) {
        gpus = count_of(of[key]);
        has_bad_count |= of[key] && gpus < 0 && key != PBS_GPU;
    }
    const char *lists[] = {of[PBS_EXEC_VNODE], of[PBS_SELECT], of[PBS_NODES], of[PBS_NODECT]};
    for (size_t i = 0; i < G_N_ELEMENTS(lists) && gpus <= 0; i++) {
        gpus = 0;
        for (Chunk chunk; chunk_next(&lists[i], &chunk);)
            gpus = add_product(gpus, chunk_gpus(chunk), 1);
    }
    return gpus == 0 && has_bad_count ? RUN_ABSENT : gpus;
}

static void add_typed_gpus(GHashTable *types, const char *type, int64_t gpus) {
    char *key = g_ascii_strdown(type, -1);
    g_strdelimit(key, " ", '_');
    size_t sum = MIN(GPOINTER_TO_SIZE(g_hash_table_lookup(types, key)) + (size_t)gpus, (size_t)QUANTITY_MAX);
    g_hash_table_insert(types, key, GSIZE_TO_POINTER(sum));
}

/* Writes `gpus` as a TRES list. If they are more than were requested and all of one type, all have that type.
 */
static void set_gpus(const char *const *of, int64_t gpus, GString *buffer, Run *run) {
    run->gpus = gpus;
    run->tres = gpus == RUN_ABSENT ? "gres/gpu=?" : "";
    if (gpus <= 0)
        return;
    const char *job_type = of[PBS_GPU_TYPE] ? of[PBS_GPU_TYPE] : of[PBS_GPU_MODEL];
    g_autoptr(GHashTable) types = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const char *chunks = of[PBS_SELECT];
    bool has_untyped = false;
    for (Chunk chunk; chunk_next(&chunks, &chunk);) {
        const char *value = NULL;
        for (size_t i = 0; i < G_N_ELEMENTS(gpu_type_names) && !value; i++)
            value = chunk_find(chunk, gpu_type_names[i]);
        g_autofree char *type = value ? chunk_value(value) : g_strdup(job_type);
        int64_t count = chunk_gpus(chunk);
        if (type && *type && (count > 0 || value))
            add_typed_gpus(types, type, count);
        else
            has_untyped |= count > 0;
    }
    if (g_hash_table_size(types) == 0 && job_type && *job_type)
        add_typed_gpus(types, job_type, gpus);
    bool has_one_type = g_hash_table_size(types) == 1 && !has_untyped;
    g_autoptr(GString) list = g_string_new(NULL);
    g_string_printf(list, "gres/gpu=%" PRId64, gpus);
    GHashTableIter each;
    void *type, *count;
    for (g_hash_table_iter_init(&each, types); g_hash_table_iter_next(&each, &type, &count);)
        if (strpbrk(type, ",="))
            g_string_append(list, ",gres/gpu:?=?");
        else
            g_string_append_printf(list, ",gres/gpu:%s=%" PRId64, (char *)type,
                                   has_one_type ? gpus : (int64_t)GPOINTER_TO_SIZE(count));
    tres_read(list->str, run, buffer, NULL);
}

bool pbs_resources_read(const PbsValues *values, GString *buffer, Run *run, GError **error) {
    const char *const *of = values->of;
    run->cpus = cpus_of(of);
    run->nodes = count_of(of[PBS_UNIQUE_NODES]);
    if (run->nodes == RUN_ABSENT)
        run->nodes = count_hosts(of[PBS_EXEC_HOST], of[PBS_EXEC_VNODE]);
    or_else(&run->nodes, count_of(of[PBS_NODECT]));
    run->mem_kib = memory_of(of, run->cpus);
    set_gpus(of, gpus_of(of), buffer, run);

    static const PbsKey counts[] = {PBS_NCPUS, PBS_PROCS, PBS_NGPUS, PBS_GPUS};
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++)
        if (of[counts[i]] && count_of(of[counts[i]]) == RUN_ABSENT)
            return pbs_refuse(values, counts[i], "a count", error);
    return !of[PBS_MEM] || run->mem_kib != RUN_ABSENT ||
           pbs_refuse(values, PBS_MEM, "a size such as 4gb", error);
}

bool pbs_assigned_read(const PbsValues *values, GString *buffer, Run *run) {
    const char *const *of = values->of;
    int64_t cpus = count_of(of[PBS_ASSIGNED_NCPUS]), mem_kib = size_of(of[PBS_ASSIGNED_MEM]),
            gpus = RUN_ABSENT;
    for (PbsKey key = PBS_ASSIGNED_NGPUS; key <= PBS_ASSIGNED_GPU; key++)
        gpus = MAX(gpus, count_of(of[key]));
    /* PBS rounds each chunk's memory up to a KiB. */
    bool has_more_memory = mem_kib > MAX(run->mem_kib, 0) + MAX(cpus, 1);
    bool has_more = cpus > run->cpus || gpus > run->gpus || has_more_memory;
    run->cpus = MAX(run->cpus, cpus);
    if (has_more_memory)
        run->mem_kib = mem_kib;
    if (gpus > run->gpus)
        set_gpus(of, gpus, buffer, run);
    return has_more;
}

void pbs_usage_read(const PbsValues *values, Run *run) {
    const char *const *of = values->of;
    run->mem_peak_kib = size_of(of[PBS_USED_MEM]);
    const char *energy = of[PBS_USED_KWH] ? of[PBS_USED_KWH] : of[PBS_USED_JOULES];
    if (!energy)
        return;
    Quantity quantity;
    const char *end = quantity_take(energy, &quantity);
    int64_t scaled = quantity_product(quantity.digits, of[PBS_USED_KWH] ? JOULES_PER_KWH / 1000 : 1);
    if (!end || *end || quantity.unit != UNIT_UNSTATED || scaled >= QUANTITY_MAX)
        run->flags |= RUN_ENERGY_INVALID;
    else if (scaled > 0)
        run->energy_j = scaled * (of[PBS_USED_KWH] ? 1000 : 1) / quantity.divisor;
}
