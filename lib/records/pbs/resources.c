#include "lib/records/pbs/values.h"

#include "lib/records/spelling.h"
#include "lib/records/tres.h"

#include <inttypes.h>
#include <string.h>

enum {
    WORD_BYTES = 8
};

static int64_t add_product(int64_t sum, int64_t count, int64_t times) {
    return MIN(sum + quantity_product(count, times), QUANTITY_MAX);
}

/* Reads a size such as 30b, 4gb or 2mw (in words), and returns what follows it, or NULL. */
static const char *size_take(const char *text, int64_t *kib) {
    Quantity quantity;
    const char *end = quantity_take(text, &quantity);
    if (!end)
        return NULL;
    char unit = g_ascii_tolower(*end);
    quantity.digits *= unit == 'w' ? WORD_BYTES : 1;
    if (!quantity_in(quantity, UNIT_ONE, UNIT_KILO, kib))
        return NULL;
    return unit == 'b' || unit == 'w' ? end + 1 : end;
}

static int64_t size_of(const char *text) {
    int64_t kib;
    const char *end = text ? size_take(text, &kib) : NULL;
    return end && !*end ? kib : RUN_ABSENT;
}

/* Sums a resource, named as ":ncpus=", over chunks such as 2:ncpus=4+1:ncpus=8, or Torque's
 * 2:ppn=4+host:ppn=8. A chunk that does not name it has `unstated`. RUN_ABSENT where there are no chunks. */
static int64_t sum_chunks(const char *chunks, const char *resource,
                          const char *(*take)(const char *, int64_t *), int64_t unstated) {
    int64_t sum = chunks ? 0 : RUN_ABSENT;
    for (const char *at = chunks, *end; at && *at; at = *end ? end + 1 : end) {
        end = strchrnul(at, '+');
        int64_t times, each;
        const char *after = digits_take(at, &times);
        const char *named = memmem(at, (size_t)(end - at), resource, strlen(resource));
        if (!named || !take(named + strlen(resource), &each))
            each = unstated;
        sum = add_product(sum, each, after && (after == end || *after == ':') ? times : 1);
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

/* The slots of a list such as n1/0-3+n2/0-3, and its hosts, each of whose entries stand together. */
static int64_t count_slots(const char *list, int64_t *hosts) {
    int64_t sum = *hosts = RUN_ABSENT, seen = 0;
    const char *host = NULL;
    for (const char *at = list, *end; at && *at; at = *end ? end + 1 : end) {
        end = strchrnul(at, '+');
        const char *slash = memchr(at, '/', (size_t)(end - at));
        int64_t slots = slash ? count_host_slots(slash + 1) : RUN_ABSENT;
        if (slots == RUN_ABSENT)
            return RUN_ABSENT;
        seen += !host || strncmp(host, at, (size_t)(slash - at) + 1) != 0;
        host = at;
        sum = add_product(MAX(sum, 0), slots, 1);
    }
    *hosts = seen ? seen : RUN_ABSENT;
    return sum;
}

/* Each of these fills a number only while it is still absent, so they are called best first. */
static void or_else(int64_t *number, int64_t other) {
    if (*number == RUN_ABSENT)
        *number = other;
}

static bool or_count(int64_t *number, const PbsValues *values, PbsKey key, GError **error) {
    return *number != RUN_ABSENT || !values->of[key] || count_parse(values->of[key], number) ||
           pbs_refuse(values, key, "a count", error);
}

static bool read_processors(const PbsValues *values, Run *run, GError **error) {
    const char *const *of = values->of;
    int64_t hosts, slots = count_slots(of[PBS_EXEC_HOST], &hosts);
    if (!or_count(&run->cpus, values, PBS_SLOTS, error))
        return false;

    /* Torque leaves a queue's default ncpus in the record of a job that asked by nodes or procs. */
    if (!of[PBS_SELECT] && !of[PBS_EXEC_VNODE] && (of[PBS_NODES] || of[PBS_PROCS])) {
        int64_t asked = RUN_ABSENT;
        if (!or_count(&asked, values, PBS_PROCS, error))
            return false;
        or_else(&asked, sum_chunks(of[PBS_NODES], ":ppn=", digits_take, 1));
        or_else(&run->cpus, slots == RUN_ABSENT ? asked : slots);
    }
    if (!or_count(&run->cpus, values, PBS_NCPUS, error) ||
        !or_count(&run->nodes, values, PBS_UNIQUE_NODES, error) ||
        !or_count(&run->nodes, values, PBS_NODECT, error))
        return false;
    or_else(&run->cpus, slots);
    or_else(&run->cpus, sum_chunks(of[PBS_SELECT], ":ncpus=", digits_take, 1));
    or_else(&run->nodes, hosts);
    return true;
}

static bool read_memory(const PbsValues *values, Run *run, GError **error) {
    const char *const *of = values->of;
    run->mem_peak_kib = size_of(of[PBS_USED_MEM]);
    run->mem_kib = size_of(of[PBS_MEM]);
    if (of[PBS_MEM])
        return run->mem_kib != RUN_ABSENT || pbs_refuse(values, PBS_MEM, "a size such as 4gb", error);
    int64_t each_kib = size_of(of[PBS_PMEM]);
    int64_t kib =
        each_kib > 0 && run->cpus > 0
            ? quantity_product(each_kib, run->cpus)
            : sum_chunks(of[PBS_EXEC_VNODE] ? of[PBS_EXEC_VNODE] : of[PBS_SELECT], ":mem=", size_take, 0);
    run->mem_kib = kib > 0 ? kib : RUN_ABSENT;
    return true;
}

static bool read_gpus(const PbsValues *values, GString *buffer, Run *run, GError **error) {
    const char *const *of = values->of;
    int64_t hosts;
    run->gpus = count_slots(of[PBS_EXEC_GPUS], &hosts);
    if (!or_count(&run->gpus, values, PBS_NGPUS, error) || !or_count(&run->gpus, values, PBS_GPUS, error))
        return false;
    or_else(&run->gpus, sum_chunks(of[PBS_EXEC_VNODE], ":ngpus=", digits_take, 0));
    or_else(&run->gpus, sum_chunks(of[PBS_SELECT], ":ngpus=", digits_take, 0));
    or_else(&run->gpus, sum_chunks(of[PBS_NODES], ":gpus=", digits_take, 0));
    or_else(&run->gpus, 0);
    run->tres = "";
    if (run->gpus == 0 || !of[PBS_GPU_TYPE])
        return true;
    if (strpbrk(of[PBS_GPU_TYPE], ",="))
        return pbs_refuse(values, PBS_GPU_TYPE, "one type of GPU", error);
    g_autofree char *list = g_strdup_printf("gres/gpu:%s=%" PRId64, of[PBS_GPU_TYPE], run->gpus);
    return tres_read(list, run, buffer, error);
}

bool pbs_resources_read(const PbsValues *values, GString *buffer, Run *run, GError **error) {
    return read_processors(values, run, error) && read_memory(values, run, error) &&
           read_gpus(values, buffer, run, error);
}
