#include "api/routes/quote_job.h"

#include "api/frame/list.h"
#include "lib/base/quantity.h"
#include "lib/base/resources.h"

#include <inttypes.h>
#include <string.h>

enum {
    COUNT_MAX = 1000 * 1000 * 1000,
    LIMIT_HOURS_MAX = 100 * 8766,
    LIST_BYTES_MAX = 12000,
};

#define COUNT_OPTION(name)                                                                                   \
    { #name, FIELD_INTEGER, .least = 1, .most = COUNT_MAX }
#define FLAG_OPTION(name)                                                                                    \
    { #name, FIELD_BOOL }
#define TEXT_OPTION(name)                                                                                    \
    { #name, FIELD_TEXT, .most = LIST_BYTES_MAX }
#define TRES_OPTION(name)                                                                                    \
    { #name, FIELD_TEXT }

static const Field option_fields[] = {
    JOB_OPTIONS(COUNT_OPTION, FLAG_OPTION, TEXT_OPTION, TRES_OPTION),
    {"mem_kib", FIELD_INTEGER},
    {"mem_per", FIELD_CHOICE, CHOICES(MEMORY_UNITS)},
    {"node_mem_kib", FIELD_INTEGER},
    {"has_no_limit", FIELD_BOOL},
    {0},
};

const Field quote_fields[] = {
    {"cluster", FIELD_NAME, FIELD_REQUIRED},
    {"account", FIELD_NAME, FIELD_REQUIRED | FIELD_NULLABLE},
    {"user", FIELD_NAME, FIELD_NULLABLE},
    {"group", FIELD_NAME, FIELD_NULLABLE},
    {"partition", FIELD_NAME, FIELD_NULLABLE},
    {"qos", FIELD_NAME, FIELD_NULLABLE},
    {"reservation", FIELD_NAME, FIELD_NULLABLE},
    {"nodes", FIELD_INTEGER, .least = 1, .most = COUNT_MAX},
    {"cpus", FIELD_INTEGER, .least = 1, .most = COUNT_MAX},
    {"mem_gib", FIELD_AMOUNT, FIELD_NULLABLE},
    {"gpus", FIELD_ANY, FIELD_NULLABLE},
    {"tres", FIELD_TEXT, FIELD_NULLABLE},
    {"pbs_resources", FIELD_TEXT, FIELD_NULLABLE, .most = LIST_BYTES_MAX},
    {"limit_hours", FIELD_AMOUNT, FIELD_POSITIVE},
    {"count", FIELD_INTEGER, .least = 1, .most = COUNT_MAX},
    {"options", FIELD_OBJECT, .fields = option_fields},
    {0},
};

/* `type` is "" for any. */
static bool add_gpus(GString *list, const char *type, int64_t count) {
    g_string_append_printf(list, ",gres/gpu%s%s=%" PRId64, *type ? ":" : "", type, count);
    return count >= 0 && count <= COUNT_MAX && !strpbrk(type, ",=:");
}

/* "2", "h100" or "h100:2". */
static bool add_gpus_spelled(GString *list, char *text) {
    int64_t count = 1;
    char *colon = strrchr(text, ':');
    if (!colon)
        return count_parse(text, &count) ? add_gpus(list, "", count)
                                         : g_ascii_isalnum(*text) && add_gpus(list, text, 1);
    *colon = '\0';
    return count_parse(colon + 1, &count) && add_gpus(list, text, count);
}

static bool list_gpus(json_t *gpus, GString *list) {
    if (!gpus || json_is_null(gpus))
        return true;
    if (json_is_integer(gpus))
        return add_gpus(list, "", json_integer_value(gpus));
    if (json_is_string(gpus)) {
        g_auto(GStrv) items = g_strsplit(json_string_value(gpus), ",", TRES_ITEMS_MAX);
        for (char **item = items; *item; item++)
            if (!add_gpus_spelled(list, *item))
                return false;
        return *items;
    }
    const char *type;
    json_t *count;
    json_object_foreach (gpus, type, count)
        if (!json_is_integer(count) || !add_gpus(list, type, json_integer_value(count)))
            return false;
    return json_is_object(gpus);
}

static void free_string(void *string) {
    g_string_free(string, TRUE);
}

/* The totals in `tres` and `gpus`. */
static bool read_tres(Request *request, Run *totals, GError **error) {
    g_autoptr(GString) list = g_string_new(field_text(request->body, "tres"));
    if (!list_gpus(json_object_get(request->body, "gpus"), list))
        return fail(error, ERROR_INVALID, "bad_field",
                    "gpus must be a count, or counts by type such as \"h100:2\" or {\"h100\": 2}");
    if (!tres_read(list->str, totals, request_keep(request, g_string_new(NULL), free_string), error))
        return false;
    if (totals->cpus != RUN_ABSENT || totals->nodes != RUN_ABSENT || totals->mem_kib != RUN_ABSENT)
        return fail(error, ERROR_INVALID, "bad_field",
                    "tres cannot give cpu, node or mem: each has its own field");
    return true;
}

/* As in JobRequest, where gres/gpu counts only the GPUs that have no type. */
static char *gpu_list(const Run *totals) {
    g_autoptr(GString) typed = g_string_new(NULL);
    int64_t untyped = totals->gpus;
    TresItem item;
    for (const char *list = totals->tres; tres_next(&list, &item);) {
        if (!g_str_has_prefix(item.name, "gres/gpu:"))
            continue;
        g_string_append_printf(typed, ",%.*s=%" PRId64, (int)item.length, item.name, item.count);
        untyped -= item.count;
    }
    return g_strdup_printf("gres/gpu=%" PRId64 "%s", MAX(untyped, 0), typed->str);
}

/* A total wins over the options that would lead to it. */
static bool read_totals(const json_t *body, JobRequest *job, GError **error) {
    Amount mem_gib = field_amount(body, "mem_gib", 0), hours = field_amount(body, "limit_hours", 0);
    if (mem_gib > COUNT_MAX * AMOUNT_ONE)
        return fail(error, ERROR_INVALID, "bad_field", "the memory (mem_gib) must be at most %d GiB",
                    COUNT_MAX);
    if (hours > LIMIT_HOURS_MAX * AMOUNT_ONE)
        return fail(error, ERROR_INVALID, "bad_field",
                    "the time limit (limit_hours) must be at most %d hours", LIMIT_HOURS_MAX);
    if (hours)
        job->limit_s = MAX((int64_t)amount_scale(hours, SECONDS_PER_HOUR, AMOUNT_ONE), 1);
    int64_t kib = (int64_t)amount_scale(mem_gib, KIB_PER_GIB, AMOUNT_ONE);
    /* Six decimals of a GiB can miss by a KiB the whole MiB that Slurm counts in. */
    if (kib > 1 && (kib + 1) % KIB_PER_MIB <= 2)
        kib = (kib + 1) / KIB_PER_MIB * KIB_PER_MIB;
    if (kib)
        job->memory = (Memory){kib, MEMORY_PER_JOB};
    int64_t nodes = field_integer(body, "nodes", 0), cpus = field_integer(body, "cpus", 0);
    if (nodes)
        job->min_nodes = job->max_nodes = nodes;
    if (cpus) {
        job->tasks = MAX(cpus, nodes);
        job->cpus_per_task = 1;
    }
    return true;
}

Allocation *quote_job_allocate(Request *request, const json_t *slurm_facts, GError **error) {
    const json_t *body = request->body;
    JobRequest job = {.group = field_text(body, "group"),
                      .partition = field_text(body, "partition"),
                      .qos = field_text(body, "qos"),
                      .reservation = field_text(body, "reservation"),
                      .pbs_resources = field_text(body, "pbs_resources")};
    Run totals = run_blank();
    if (!job_options_from_json(&job, json_object_get(body, "options"), error) ||
        !read_totals(body, &job, error) || !read_tres(request, &totals, error))
        return NULL;
    g_autofree char *gpus = totals.gpus > 0 ? gpu_list(&totals) : NULL;
    job.gpus = gpus ? gpus : job.gpus;
    job.tres = totals.tres;
    g_auto(Partition) partition = partition_find(slurm_facts, job.partition);
    Allocation *allocation = request_keep(request, allocation_new(&job, &partition, error), allocation_free);
    if (!allocation)
        return NULL;
    Run *given = &allocation->job;
    given->cluster = field_text(body, "cluster");
    given->partition = given->partition ? given->partition : "";
    given->energy_j = totals.energy_j;
    /* The caller's billing cannot be less than that of whole nodes. */
    if (totals.billing != RUN_ABSENT)
        given->billing = allocation->is_whole ? MAX(given->billing, totals.billing) : totals.billing;
    if (!given->mem_kib && json_is_null(json_object_get(body, "mem_gib")))
        given->mem_kib = RUN_ABSENT;
    GString *sorted = request_keep(request, g_string_new(NULL), free_string);
    return tres_read(allocation->tres->str, given, sorted, error) ? allocation : NULL;
}

json_t *quote_job_describe(const Request *request, const Run *job) {
    g_autoptr(GString) tres = g_string_new(NULL);
    g_string_printf(tres, "gres/gpu=%" PRId64 "%s%s", job->gpus, *job->tres ? "," : "", job->tres);
    if (job->billing != RUN_ABSENT)
        g_string_append_printf(tres, ",billing=%" PRId64, job->billing);
    const JsonMember members[] = {
        {"cluster", json_text(job->cluster)},
        {"account", json_text(field_text(request->body, "account"))},
        {"user", json_text(field_text(request->body, "user"))},
        {"group", json_text(job->group)},
        {"partition", json_text(*job->partition ? job->partition : NULL)},
        {"qos", json_text(job->qos)},
        {"reservation", json_text(job->reservation)},
        {"nodes", json_integer(job->nodes)},
        {"cpus", json_integer(job->cpus)},
        {"mem_gib", job->mem_kib == RUN_ABSENT
                        ? json_null()
                        : json_amount(amount_scale(job->mem_kib, AMOUNT_ONE, KIB_PER_GIB))},
        {"tres", json_text(tres->str)},
        {"pbs_resources", json_text(job->pbs_resources)},
        {"limit_hours", json_amount(amount_scale(job->limit_s, AMOUNT_ONE, SECONDS_PER_HOUR))},
        {"count", json_integer(field_integer(request->body, "count", 1))},
    };
    return object_of(members, G_N_ELEMENTS(members));
}
