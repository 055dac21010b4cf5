#include "lib/records/pbs/values.h"

#include "lib/base/quantity.h"
#include "lib/base/resources.h"
#include "lib/base/text.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define REQUESTED "Resource_List."

enum {
    STRAY_QUOTES_MAX = 8, /* each one costs a search through the rest of the line */
    JOULES_PER_KWH = 3600000,
};

typedef struct {
    const char *name, *value;
    size_t name_length;
    int previous;
} PbsPair;

PbsValues pbs_values_new(void) {
    return (PbsValues){g_array_new(FALSE, FALSE, sizeof(PbsPair)), .tres = g_string_new(NULL),
                       g_string_new(NULL)};
}

void pbs_values_clear(PbsValues *values) {
    g_array_unref(values->pairs);
    g_string_free(values->tres, TRUE);
    g_string_free(values->resources, TRUE);
}

/* PBS puts a value that has spaces in whichever quotes it does not hold, and escapes nothing. A quote that
 * does not close before the server's own values is only text, as in the job name 'tis. */
static char *closing_quote(char *value) {
    char *quote = value;
    while ((quote = strchr(quote + 1, *value)) && quote[1] != ' ' && quote[1] != '\0')
        continue;
    size_t length = quote ? (size_t)(quote - value) : 0;
    bool hides_values = memmem(value, length, " ctime=", strlen(" ctime=")) ||
                        memmem(value, length, " " REQUESTED, strlen(" " REQUESTED));
    return hides_values ? NULL : quote;
}

static bool is_plain_text(const char *text, size_t length) {
    bool is_ascii = true;
    for (size_t i = 0; i < length; i++) {
        if (g_ascii_iscntrl(text[i]))
            return false;
        is_ascii &= g_ascii_isprint(text[i]);
    }
    return is_ascii || g_utf8_validate_len(text, length, NULL);
}

static void add_resource(GString *resources, const char *name, const char *value) {
    size_t length = strlen(name);
    if (!is_plain_text(name, length) || strcspn(name, "\"'\\#") < length)
        return;
    g_string_append_len(g_string_append(resources, resources->len ? " " : ""), name, (gssize)length);
    bool is_readable =
        is_plain_text(value, strlen(value)) && resources->len + strlen(value) <= PBS_RESOURCES_BYTES_MAX;
    g_autofree char *quoted = is_readable && strpbrk(value, " \"'\\#") ? g_shell_quote(value) : NULL;
    g_string_append(g_string_append_c(resources, '='), quoted ? quoted : is_readable ? value : "?");
}

void pbs_values_split(PbsValues *values, char *text) {
    g_array_set_size(values->pairs, 0);
    g_string_truncate(values->resources, 0);
    memset(values->last, -1, sizeof values->last);
    values->repeated = NULL;
    int stray_quotes = 0;
    for (char *equals; *(equals = text + strcspn(text, "= "));) {
        if (*equals == ' ') {
            text = equals + 1;
            continue;
        }
        bool opens_quote = (equals[1] == '"' || equals[1] == '\'') && stray_quotes < STRAY_QUOTES_MAX;
        char *quote = opens_quote ? closing_quote(equals + 1) : NULL;
        char *end = quote ? quote : strchrnul(equals, ' ');
        stray_quotes += opens_quote && !quote;
        int *last = &values->last[(equals - text) % PBS_BUCKETS];
        PbsPair pair = {text, equals + (quote ? 2 : 1), (size_t)(equals - text), *last};
        *last = (int)values->pairs->len;
        text = *end ? end + 1 : end;
        *equals = *end = '\0';
        g_array_append_val(values->pairs, pair);
        if (g_str_has_prefix(pair.name, REQUESTED))
            add_resource(values->resources, pair.name + strlen(REQUESTED), pair.value);
    }
    /* With an unreadable select, no resource is known to be absent. */
    if (values->resources->len > 2 * (size_t)PBS_RESOURCES_BYTES_MAX)
        g_string_assign(values->resources, "select=?");
}

/* PBS reads the name of a resource in any letter case. */
static inline const char *find(PbsValues *values, const char *prefix, const char *name) {
    size_t skipped = strlen(prefix), length = skipped + strlen(name);
    int last_letter = name[length - skipped - 1] | 0x20;
    const char *found = NULL;
    for (int i = values->last[length % PBS_BUCKETS]; i >= 0;) {
        const PbsPair *pair = &g_array_index(values->pairs, PbsPair, i);
        i = pair->previous;
        /* The last letter is the quickest way to distinguish most names. */
        if (pair->name_length != length || (pair->name[length - 1] | 0x20) != last_letter ||
            memcmp(pair->name, prefix, skipped) != 0 || g_ascii_strcasecmp(pair->name + skipped, name) != 0)
            continue;
        if (found && strcmp(found, pair->value) != 0)
            values->repeated = pair->name;
        found = pair->value;
    }
    return found;
}

const char *pbs_value(PbsValues *values, const char *name) {
    return find(values, "", name);
}

static const char *requested(PbsValues *values, const char *name) {
    return find(values, REQUESTED, name);
}

/* The server writes the first prefix, and its manual shows the second. */
static const char *assigned(PbsValues *values, const char *name) {
    const char *value = find(values, "resource_assigned.", name);
    return value ? value : find(values, "resources_assigned.", name);
}

/* PBS has no resource for GPUs or their types, so each site names its own. */
static const char *const gpu_names[] = {"ngpus", "gpus", "ngpu", "gpu"};
static const char *const gpu_type_names[] = {"gpu_type",          "gpu_model",        "gputype",
                                             "gpumodel",          "gpu_name",         "gpu_id",
                                             "accelerator_model", "accelerator_type", "gpu"};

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

static int64_t count_different(const char *list) {
    if (!strchr(list, '+'))
        return 1;
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (Chunk chunk; chunk_next(&list, &chunk);) {
        const char *name = chunk.from + (*chunk.from == '(');
        g_hash_table_add(names, g_strndup(name, strcspn(name, "/+:[)")));
    }
    return g_hash_table_size(names);
}

/* PBS's own nodect counts chunks, and several chunks can share a host. */
static int64_t nodes_of(PbsValues *values) {
    int64_t nodes = count_of(pbs_value(values, "unique_node_count"));
    if (nodes != RUN_ABSENT)
        return nodes;
    const char *hosts = pbs_value(values, "exec_host"), *vnodes = pbs_value(values, "exec_vnode");
    /* On a Cray, exec_host names the login node, and the vnodes have other names. */
    if (hosts && *hosts &&
        (!vnodes || strncmp(vnodes + (*vnodes == '('), hosts, strcspn(hosts, "./+:")) == 0))
        return count_different(hosts);
    int64_t chunks = count_of(requested(values, "nodect"));
    nodes = vnodes && *vnodes ? count_different(vnodes) : chunks;
    return chunks > 0 ? MIN(nodes, chunks) : nodes;
}

/* Fills a number only while it is absent, so call it with the best source first. */
static void or_else(int64_t *number, int64_t other) {
    if (*number == RUN_ABSENT)
        *number = other;
}

static int64_t cpus_of(PbsValues *values) {
    const char *select = requested(values, "select"), *nodes = requested(values, "nodes");
    const char *procs = requested(values, "procs"), *hosts = pbs_value(values, "exec_host");
    const char *vnodes = pbs_value(values, "exec_vnode");
    int64_t cpus = count_of(pbs_value(values, "total_execution_slots"));
    /* Torque leaves a queue's default ncpus in the record of a job that asked by nodes or procs. */
    if (!select && !vnodes && (nodes || procs)) {
        or_else(&cpus, count_slots(hosts));
        or_else(&cpus, count_of(procs));
        or_else(&cpus, sum_chunks(nodes, "ppn", digits_take, 1));
    }
    or_else(&cpus, count_of(requested(values, "ncpus")));
    if (cpus == RUN_ABSENT)
        cpus = count_slots(hosts);
    return cpus == RUN_ABSENT ? sum_chunks(select ? select : vnodes, "ncpus", digits_take, 1) : cpus;
}

static int64_t memory_of(PbsValues *values, int64_t cpus) {
    const char *whole = requested(values, "mem");
    if (whole)
        return size_of(whole);
    int64_t each_kib = size_of(requested(values, "pmem"));
    if (each_kib > 0 && cpus > 0)
        return quantity_product(each_kib, cpus);
    const char *vnodes = pbs_value(values, "exec_vnode");
    int64_t kib = sum_chunks(vnodes ? vnodes : requested(values, "select"), "mem", size_take, 0);
    return kib > 0 ? kib : RUN_ABSENT;
}

/* A site may also use "gpu" for a type or a switch, so only a number counts there. */
static int64_t chunk_gpus(Chunk chunk) {
    int64_t each = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(gpu_names) && each == 0; i++) {
        const char *value = chunk_find(chunk, gpu_names[i]);
        const char *end = value ? digits_take(value, &each) : NULL;
        if (end && !strchr(":+)#", *end))
            each = 0;
    }
    return quantity_product(each, chunk.times);
}

/* The first count that is not 0: queues often give ngpus a default of 0. RUN_ABSENT if it cannot be read. */
static int64_t gpus_of(PbsValues *values) {
    int64_t gpus = MAX(count_slots(pbs_value(values, "exec_gpus")), 0);
    bool has_bad_count = false;
    for (size_t i = 0; i < G_N_ELEMENTS(gpu_names) && gpus <= 0; i++) {
        const char *text = requested(values, gpu_names[i]);
        gpus = count_of(text);
        has_bad_count |= text && gpus < 0 && !g_str_equal(gpu_names[i], "gpu");
    }
    const char *lists[] = {pbs_value(values, "exec_vnode"), requested(values, "select"),
                           requested(values, "nodes"), requested(values, "neednodes"),
                           requested(values, "nodect")};
    for (size_t i = 0; i < G_N_ELEMENTS(lists) && gpus <= 0; i++) {
        gpus = 0;
        for (Chunk chunk; chunk_next(&lists[i], &chunk);)
            gpus = add_product(gpus, chunk_gpus(chunk), 1);
    }
    return gpus == 0 && has_bad_count ? RUN_ABSENT : gpus;
}

/* The type that a chunk names, or with no chunk the job. A count or a switch in "gpu" is no type. */
static char *gpu_type_of(PbsValues *values, const Chunk *chunk) {
    for (size_t i = 0; i < G_N_ELEMENTS(gpu_type_names); i++) {
        const char *name = gpu_type_names[i],
                   *value = chunk ? chunk_find(*chunk, name) : requested(values, name);
        if (!value)
            continue;
        g_autofree char *type = chunk ? chunk_value(value) : g_strdup(value);
        bool is_switch = word_is_among(type, (const char *[]){"true", "false", NULL});
        if (*type && !(g_str_equal(name, "gpu") && (is_switch || count_of(type) >= 0)))
            return g_strdelimit(g_ascii_strdown(type, -1), " ", '_');
    }
    return NULL;
}

static void add_typed_gpus(GHashTable *types, const char *type, int64_t gpus) {
    size_t sum = MIN(GPOINTER_TO_SIZE(g_hash_table_lookup(types, type)) + (size_t)gpus, (size_t)QUANTITY_MAX);
    g_hash_table_insert(types, g_strdup(type), GSIZE_TO_POINTER(sum));
}

/* Writes `gpus` as a TRES list. If they are more than were requested and all of one type, all have that type.
 */
static void set_gpus(PbsValues *values, int64_t gpus, Run *run) {
    run->gpus = gpus;
    run->tres = gpus == RUN_ABSENT ? "gres/gpu=?" : "";
    if (gpus <= 0)
        return;
    g_autofree char *job_type = gpu_type_of(values, NULL);
    g_autoptr(GHashTable) types = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const char *chunks = requested(values, "select");
    bool has_untyped = false;
    for (Chunk chunk; chunk_next(&chunks, &chunk);) {
        g_autofree char *type = gpu_type_of(values, &chunk);
        int64_t count = chunk_gpus(chunk);
        if (type || (job_type && count > 0))
            add_typed_gpus(types, type ? type : job_type, count);
        else
            has_untyped |= count > 0;
    }
    if (g_hash_table_size(types) == 0 && job_type)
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
    tres_read(list->str, run, values->tres, NULL);
}

static void read_energy(PbsValues *values, Run *run) {
    const char *kwh = pbs_value(values, "resources_used.energy");
    const char *text = kwh ? kwh : pbs_value(values, "resources_used.energy_used");
    if (!text)
        return;
    char *end;
    double joules = g_ascii_strtod(text, &end) * (kwh ? JOULES_PER_KWH : 1);
    if (!g_ascii_isdigit(*text) || *end || joules >= QUANTITY_MAX)
        run->flags |= RUN_ENERGY_INVALID;
    else if (joules > 0)
        run->energy_j = llround(joules);
}

bool pbs_resources_read(PbsValues *values, Run *run) {
    run->pbs_resources = values->resources->str;
    run->mem_peak_kib = size_of(pbs_value(values, "resources_used.mem"));
    read_energy(values, run);
    run->nodes = nodes_of(values);

    int64_t cpus = cpus_of(values), mem_kib = memory_of(values, cpus), gpus = gpus_of(values);
    int64_t given_cpus = count_of(assigned(values, "ncpus")), given_kib = size_of(assigned(values, "mem"));
    int64_t given_gpus = RUN_ABSENT;
    for (size_t i = 0; i < G_N_ELEMENTS(gpu_names); i++) {
        int64_t count = count_of(assigned(values, gpu_names[i]));
        given_gpus = MAX(given_gpus, count);
    }
    /* PBS rounds each chunk's memory up to a KiB. */
    bool has_more_memory = given_kib > MAX(mem_kib, 0) + MAX(given_cpus, 1);
    run->cpus = MAX(cpus, given_cpus);
    run->mem_kib = has_more_memory ? given_kib : mem_kib;
    set_gpus(values, MAX(gpus, given_gpus), run);
    return given_cpus > cpus || given_gpus > gpus || has_more_memory;
}

bool pbs_lacks_node_sizes(PbsValues *values) {
    const char *place = requested(values, "place");
    /* Not the word in group=excl_rack. */
    for (const char *word = place; word && (word = strstr(word, "excl")); word++)
        if (word == place || word[-1] == ':')
            return !assigned(values, "ncpus");
    return false;
}
