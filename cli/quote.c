#include "cli/frame/command.h"
#include "cli/frame/table.h"
#include "cli/script/billing.h"
#include "cli/slurm_tools.h"
#include "lib/base/slurm_conf.h"
#include "lib/records/spelling.h"

#include <inttypes.h>

enum {
    COUNT_MAX = 1000 * 1000 * 1000
};

/* sbatch's own: the long name, the letter, the variable that can stand for it, the help and its argument. */
#define SBATCH_OPTIONS(X)                                                                                    \
    X(account, "account", 'A', "SBATCH_ACCOUNT", "The account to bill", "NAME")                              \
    X(cluster, "cluster", 'M', "SBATCH_CLUSTERS", "The cluster", "NAME")                                     \
    X(partition, "partition", 'p', "SBATCH_PARTITION", "The partition or queue", "NAME")                     \
    X(qos, "qos", 'q', "SBATCH_QOS", "The quality of service", "NAME")                                       \
    X(reservation, "reservation", 0, "SBATCH_RESERVATION", "The reservation", "NAME")                        \
    X(time, "time", 't', "SBATCH_TIMELIMIT", "The time limit: minutes, 12:00:00 or 2-12", "TIME")            \
    X(array, "array", 'a', "SBATCH_ARRAY_INX", "An array's indexes, such as 0-99", "INDEXES")                \
    X(nodes, "nodes", 'N', NULL, "Nodes", "N")                                                               \
    X(tasks, "ntasks", 'n', NULL, "Tasks in all", "N")                                                       \
    X(tasks_per_node, "ntasks-per-node", 0, NULL, "Tasks on each node", "N")                                 \
    X(tasks_per_gpu, "ntasks-per-gpu", 0, NULL, "Tasks for each GPU", "N")                                   \
    X(cpus_per_task, "cpus-per-task", 'c', NULL, "CPUs for each task", "N")                                  \
    X(cpus_per_gpu, "cpus-per-gpu", 0, "SBATCH_CPUS_PER_GPU", "CPUs for each GPU", "N")                      \
    X(mem, "mem", 0, "SBATCH_MEM_PER_NODE", "Memory on each node, such as 16G", "SIZE")                      \
    X(mem_per_cpu, "mem-per-cpu", 0, "SBATCH_MEM_PER_CPU", "Memory for each CPU", "SIZE")                    \
    X(mem_per_gpu, "mem-per-gpu", 0, "SBATCH_MEM_PER_GPU", "Memory for each GPU", "SIZE")                    \
    X(gres, "gres", 0, "SBATCH_GRES", "On each node, such as gpu:h100:2", "LIST")                            \
    X(gpus, "gpus", 'G', "SBATCH_GPUS", "GPUs in all", "[TYPE:]N")                                           \
    X(gpus_per_node, "gpus-per-node", 0, "SBATCH_GPUS_PER_NODE", "GPUs on each node", "[TYPE:]N")            \
    X(gpus_per_task, "gpus-per-task", 0, "SBATCH_GPUS_PER_TASK", "GPUs for each task", "[TYPE:]N")

#define AS_FIELD(field, ...) char *field;
#define AS_ROW(field, name, letter, variable, ...) {name, variable, &given.field},
#define AS_ENTRY(field, name, letter, variable, ...)                                                         \
    {name, letter, 0, G_OPTION_ARG_STRING, &given.field, __VA_ARGS__},

static struct { SBATCH_OPTIONS(AS_FIELD) } given;

static const struct {
    const char *name, *variable;
    char **value;
} overrides[] = {SBATCH_OPTIONS(AS_ROW)};

static char *user, *tres, *node_mem;
static gboolean exclusive;
static int count = 1, node_cpus, node_gpus;

static bool read_script(JobScript *script, const char *path, GError **error) {
    g_autoptr(FILE) file = file_open(path, error);
    return file && job_script_read(script, fileno(file), path, error);
}

/* As with sbatch, the environment wins over the script, and the command line over both. */
static bool apply_overrides(JobScript *script, json_t *assumed, GError **error) {
    bool has_memory = given.mem || given.mem_per_cpu || given.mem_per_gpu;
    for (size_t i = 0; i < G_N_ELEMENTS(overrides); i++) {
        const char *name = overrides[i].name, *variable = overrides[i].variable, *value = *overrides[i].value;
        if (!value && variable && !(has_memory && g_str_has_prefix(name, "mem")) &&
            (value = g_getenv(variable)))
            json_array_append_new(assumed, json_sprintf("--%s as $%s has it", name, variable));
        if (value && !job_script_set_option(script, name, value, error))
            return false;
    }
    return !exclusive || job_script_set_option(script, "exclusive", "", error);
}

/* Only the cluster's own hosts can know its defaults and its nodes. */
static bool ask_slurm(const JobScript *script, SlurmPartition *partition) {
    g_autofree char *partitions =
        slurm_output((const char *[]){"scontrol", "--oneliner", "show", "partition", NULL}, NULL);
    g_autofree char *config = partitions ? slurm_config(NULL) : NULL;
    return config && scontrol_find_partition(config, partitions, job_script_partition(script), partition);
}

static bool take_node_options(PartitionFacts *facts, GError **error) {
    Quantity size;
    const char *end = node_mem ? quantity_take(node_mem, &size) : NULL;
    if (node_mem && (!end || *end || !quantity_in(size, UNIT_MEGA, UNIT_KILO, &facts->node_mem_kib)))
        return fail(error, ERROR_INVALID, "usage", "--node-mem takes a size such as 750G");
    if (node_cpus < 0 || node_gpus < 0)
        return fail(error, ERROR_INVALID, "usage", "--node-cpus and --node-gpus cannot be negative");
    facts->node_cpus = node_cpus ? node_cpus : facts->node_cpus;
    facts->node_gpus = node_gpus ? node_gpus : facts->node_gpus;
    return true;
}

static json_t *body_of(const char *cluster, const JobAsk *ask, const SlurmPartition *slurm) {
    const Run *job = &ask->job;
    g_autoptr(GString) list = g_string_new(job->tres);
    if (slurm)
        g_string_append_printf(list, ",billing=%" PRId64, billing_of(slurm, job));
    if (tres)
        g_string_append_printf(list, ",%s", tres);
    return json_pack(
        "{so so so so so so so sI sI so so so sI}", "cluster", json_text(cluster), "account",
        json_text(job->account), "user", json_text(user), "group", json_text(job->group), "partition",
        json_text(job->partition), "qos", json_text(job->qos), "reservation", json_text(job->reservation),
        "nodes", (json_int_t)job->nodes, "cpus", (json_int_t)job->cpus, "mem_gib",
        json_amount(amount_scale(job->mem_kib, AMOUNT_ONE, KIB_PER_GIB)), "tres", json_text(list->str),
        "limit_hours", json_amount(amount_scale(job->limit_s, AMOUNT_ONE, SECONDS_PER_HOUR)), "count",
        (json_int_t)ask->count * count);
}

/* As Slurm would. A token that is no person's has none, and is refused. */
static bool take_default_account(Call *call, json_t *body, json_t *assumed) {
    g_autoptr(GString) target = target_new("/v1/services");
    target_add(target, "cluster", json_get_text(body, "cluster"));
    target_add(target, "user", user);
    g_autoptr(GError) refusal = NULL;
    g_autoptr(json_t) reply = client_get(call->client, target, &refusal);
    const json_t *first = json_array_get(json_object_get(reply, "items"), 0);
    if (!json_get_flag(first, "is_default"))
        return false;
    const char *account = json_get_text(first, "account");
    json_object_set_new(body, "account", json_text(account));
    json_array_append_new(assumed, json_sprintf("your default account, %s (--account)", account));
    return true;
}

static bool choose_account(Call *call, json_t *body, json_t *assumed, GError **error) {
    if (json_get_text(body, "account") || take_default_account(call, body, assumed))
        return true;
    g_autoptr(GString) target = target_new("/v1/accounts");
    target_add(target, "limit", "2");
    g_autoptr(json_t) reply = client_get(call->client, target, error);
    const json_t *accounts = json_object_get(reply, "items");
    const char *only =
        json_array_size(accounts) == 1 ? json_get_text(json_array_get(accounts, 0), "account") : NULL;
    json_object_set_new(body, "account", json_text(only));
    json_array_append_new(assumed, only ? json_sprintf("your only account, %s (--account)", only)
                                        : json_string("no account, so no balance is checked (--account)"));
    return reply;
}

/* The request's body. */
static json_t *describe_job(Call *call, json_t *assumed, GError **error) {
    if (count < 1 || count > COUNT_MAX)
        return fail_null(error, ERROR_INVALID, "usage", "--count takes a number from 1 to %d", COUNT_MAX);
    g_autoptr(JobScript) script = job_script_new();
    if ((call->argument_count && !read_script(script, call->arguments[0], error)) ||
        !apply_overrides(script, assumed, error))
        return NULL;
    g_autofree char *local = slurm_conf_cluster_name(slurm_conf_path());
    g_autofree char *cluster = cluster_guess(call, job_script_cluster(script), local, error);
    SlurmPartition partition = {0};
    bool is_known = cluster && local && !g_ascii_strcasecmp(local, cluster) && ask_slurm(script, &partition);
    JobAsk ask;
    if (!cluster || !take_node_options(&partition.facts, error) ||
        !job_script_resolve(script, &partition.facts, &ask, error))
        return NULL;
    for (guint i = 0; i < ask.assumed->len; i++)
        json_array_append_new(assumed, json_text(ask.assumed->pdata[i]));
    g_autoptr(json_t) body = body_of(cluster, &ask, is_known ? &partition : NULL);
    return choose_account(call, body, assumed, error) ? g_steal_pointer(&body) : NULL;
}

static char *other_tres(const json_t *quote) {
    GString *list = g_string_new(json_string_value(json_at(quote, "job.tres")));
    g_string_replace(list, "gres/gpu=0,", "", 1);
    g_string_replace(list, "gres/gpu=0", "", 1);
    return g_string_free(list, !list->len);
}

static const Column job_columns[] = {
    {"CLUSTER", "job.cluster"},
    {"ACCOUNT", "account", .optional = true},
    {"PARTITION", "job.partition", .optional = true},
    {"JOBS", "count", CELL_COUNT},
    {"NODES", "job.nodes", CELL_COUNT},
    {"CPUS", "job.cpus", CELL_COUNT},
    {"GIB", "job.mem_gib", CELL_AMOUNT},
    {"HOURS", "job.limit_hours", CELL_AMOUNT},
    {"TRES", .optional = true, .format = other_tres},
    {0},
};

static const Column charge_columns[] = {
    {"RESOURCE", "resource"},
    {"EACH JOB", "each", CELL_AMOUNT},
    {"IN ALL", "amount", CELL_AMOUNT},
    {"AVAILABLE", "available", CELL_AMOUNT, .optional = true},
    {"LEFT AFTER", "left_after", CELL_AMOUNT, .optional = true},
    {"UNIT", "unit"},
    {0},
};

static void print_each(const char *label, const json_t *quote, const char *key) {
    const json_t *sentences = json_object_get(quote, key);
    for (size_t i = 0; i < json_array_size(sentences); i++)
        print_line("%s: %s", label, json_string_value(json_array_get(sentences, i)));
}

static void print_quote(const json_t *quote, bool is_allowed) {
    g_autoptr(json_t) one = json_pack("[O]", quote);
    table_print(job_columns, one);
    putchar('\n');
    if (table_print(charge_columns, json_object_get(quote, "charges")))
        putchar('\n');
    else if (is_allowed)
        print_line("It costs nothing.");
    print_each("Assumed", quote, "assumed");
    print_each("Warning", quote, "warnings");
    print_each("Not allowed", quote, "reasons");
    if (is_allowed)
        print_line("Allowed. A job that ends before its time limit pays only for the time that it ran.");
}

static bool run(Call *call, GError **error) {
    g_autoptr(json_t) assumed = json_array();
    g_autoptr(json_t) body = describe_job(call, assumed, error);
    g_autoptr(GString) target = target_new("/v1/quotes");
    g_autoptr(json_t) quote =
        body ? client_request(call->client, &(HttpRequest){"POST", target, body}, error) : NULL;
    if (!quote)
        return false;
    json_object_set(quote, "job", body);
    json_object_set(quote, "assumed", assumed);
    bool is_allowed = json_get_flag(quote, "allowed");
    if (call->json)
        print_json(quote);
    else
        print_quote(quote, is_allowed);
    call->status = is_allowed ? STATUS_OK : STATUS_PROBLEM;
    return true;
}

static const GOptionEntry options[] = {
    NUMBER_OPTION("count", 0, count, "How many such jobs, or arrays"),
    TEXT_OPTION("user", 'u', user, "Whose open jobs and cap count, if not yours", "NAME"),
    SBATCH_OPTIONS(AS_ENTRY) /* then those that sbatch lacks, or that take no value */
    FLAG_OPTION("exclusive", 0, exclusive, "Whole nodes"),
    NUMBER_OPTION("node-cpus", 0, node_cpus, "The CPUs of a whole node"),
    NUMBER_OPTION("node-gpus", 0, node_gpus, "The GPUs of a whole node"),
    TEXT_OPTION("node-mem", 0, node_mem, "The memory of a whole node", "SIZE"),
    TEXT_OPTION("tres", 0, tres, "Other things that the tariff reads, such as billing=16", "LIST"),
    {0},
};

const Command quote_command = {
    .name = "quote",
    .arguments = "[SCRIPT]",
    .summary = "Price a job before you submit it",
    .details =
        "Reads the script's #SBATCH or #PBS lines; options win over them. Exits with 1 if the job is not "
        "allowed.",
    .example = "allot quote job.sh\nallot quote --ntasks 128 --mem 200G --time 12:00:00 --count 500",
    .options = options,
    .run = run,
};
