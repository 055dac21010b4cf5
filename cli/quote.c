#include "cli/frame/command.h"
#include "cli/frame/table.h"
#include "cli/script/script.h"
#include "cli/slurm_tools.h"
#include "lib/allocation/scontrol.h"
#include "lib/base/quantity.h"
#include "lib/base/slurm_conf.h"

#include <inttypes.h>

enum {
    COUNT_MAX = 1000 * 1000 * 1000
};

/* sbatch's own: the long name, the letter, its environment variable, the help and its argument. */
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
static bool apply_overrides(JobScript *script, GError **error) {
    for (size_t i = 0; i < G_N_ELEMENTS(overrides); i++) {
        const char *name = overrides[i].name, *variable = overrides[i].variable;
        const char *value = variable && !script->is_pbs ? g_getenv(variable) : NULL;
        if (!value || *overrides[i].value)
            continue;
        g_ptr_array_add(script->notes, g_strdup_printf("--%s from $%s", name, variable));
        if (!job_script_set_option(script, FROM_ENVIRONMENT, name, value, error))
            return false;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(overrides); i++) {
        const char *value = *overrides[i].value;
        if (value && !job_script_set_option(script, FROM_COMMAND_LINE, overrides[i].name, value, error))
            return false;
    }
    const char *sharing = script->is_pbs ? NULL : g_getenv("SBATCH_EXCLUSIVE");
    if (sharing && !job_script_set_option(script, FROM_ENVIRONMENT, "exclusive", sharing, error))
        return false;
    return !exclusive || job_script_set_option(script, FROM_COMMAND_LINE, "exclusive", "", error);
}

/* Only scontrol can name this host's own cluster: a configless host has no slurm.conf. */
static char *find_cluster(Call *call, const JobScript *script, bool *is_local, GError **error) {
    g_autofree char *config = script->is_pbs ? NULL : slurm_config(NULL);
    g_autofree char *local =
        config ? g_strdup(scontrol_value(config, "ClusterName")) : slurm_conf_cluster_name(slurm_conf_path());
    char *cluster = cluster_guess(call, script->cluster, local, error);
    *is_local = cluster && config && g_ascii_strcasecmp(local, cluster) == 0;
    return cluster;
}

/* allotd does not know the partitions of a cluster that it does not poll, but this host's scontrol does. */
static json_t *read_facts_that_allotd_lacks(Call *call, const char *cluster) {
    g_autoptr(GString) target = target_new("/v1/clusters/%s", cluster);
    g_autoptr(json_t) reply = client_get(call->client, target, NULL);
    if (!reply || json_get_text(reply, "partitions_read_at"))
        return NULL;
    g_autoptr(GString) all = g_string_new(NULL);
    for (const char *const *subject = scontrol_subjects; *subject; subject++) {
        g_autofree char *output =
            slurm_output((const char *[]){"scontrol", "--all", "--oneliner", "show", *subject, NULL}, NULL);
        if (!output)
            return NULL;
        g_string_append_printf(all, "%s\n", output);
    }
    return scontrol_read_facts(all->str, NULL);
}

static bool apply_node_options(JobRequest *request, GError **error) {
    Quantity size;
    const char *end = node_mem ? quantity_take(node_mem, &size) : NULL;
    if (node_mem && (!end || *end || !quantity_in(size, UNIT_MEGA, UNIT_KILO, &request->node_mem_kib)))
        return fail(error, ERROR_INVALID, "usage", "--node-mem takes a size such as 750G");
    if (node_cpus < 0 || node_gpus < 0 || node_cpus > COUNT_MAX || node_gpus > COUNT_MAX)
        return fail(error, ERROR_INVALID, "usage", "--node-cpus and --node-gpus take a number from 0 to %d",
                    COUNT_MAX);
    request->node_cpus = node_cpus;
    request->node_gpus = node_gpus;
    return true;
}

static json_t *hours_of(int64_t seconds) {
    return json_amount(amount_scale(seconds, AMOUNT_ONE, SECONDS_PER_HOUR));
}

static json_t *body_of(const char *cluster, const JobRequest *request, int64_t job_count) {
    json_t *body =
        json_pack("{so so so so so so so so so so sI}", "cluster", json_text(cluster), "account",
                  json_text(request->account), "user", json_text(user), "group", json_text(request->group),
                  "partition", json_text(request->partition), "qos", json_text(request->qos), "reservation",
                  json_text(request->reservation), "pbs_resources", json_text(request->pbs_resources), "tres",
                  json_text(tres), "options", job_options_to_json(request), "count", (json_int_t)job_count);
    if (request->limit_s > 0)
        json_object_set_new(body, "limit_hours", hours_of(request->limit_s));
    return body;
}

static void append_texts(json_t *list, const GPtrArray *texts) {
    for (guint i = 0; i < texts->len; i++)
        json_array_append_new(list, json_text(texts->pdata[i]));
}

/* Replaces the body's options with the totals that this host's partition would give. */
static bool allocate_here(const JobRequest *request, const Partition *partition, json_t *body,
                          json_t *assumed, GError **error) {
    g_autoptr(Allocation) allocation = allocation_new(request, partition, error);
    if (!allocation)
        return false;
    const Run *job = &allocation->job;
    append_texts(assumed, allocation->assumed);
    json_object_del(body, "options");
    json_object_update_new(body,
                           json_pack("{so sI sI so so so}", "partition", json_text(job->partition), "nodes",
                                     (json_int_t)job->nodes, "cpus", (json_int_t)job->cpus, "mem_gib",
                                     json_amount(amount_scale(job->mem_kib, AMOUNT_ONE, KIB_PER_GIB)),
                                     "limit_hours", hours_of(job->limit_s), "tres",
                                     json_sprintf("%s,billing=%" PRId64 "%s%s", job->tres, job->billing,
                                                  tres ? "," : "", tres ? tres : "")));
    return true;
}

/* The account that Slurm would take. A token that belongs to no person has none. */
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

/* allotd's quote, with what the script and this command assumed too. */
static json_t *quote_component(Call *call, const JobScript *script, int index, const char *cluster,
                               const json_t *local_facts, GError **error) {
    JobRequest request = job_script_request(script, index);
    if (!apply_node_options(&request, error))
        return NULL;
    g_autoptr(json_t) assumed = json_array();
    append_texts(assumed, script->notes);
    g_autoptr(json_t) body = body_of(cluster, &request, job_script_count(script) * count);
    g_auto(Partition) partition = partition_find(local_facts, request.partition);
    if (partition.name && !allocate_here(&request, &partition, body, assumed, error))
        return NULL;
    if (!choose_account(call, body, assumed, error))
        return NULL;
    g_autoptr(GString) target = target_new("/v1/quotes");
    json_t *quote = client_request(call->client, &(HttpRequest){"POST", target, body}, error);
    if (!partition.name)
        json_array_extend(assumed, json_object_get(quote, "assumed"));
    json_object_set(quote, "assumed", assumed);
    return quote;
}

static void add_to(json_t *charge, const char *key, Amount amount) {
    if (json_get_text(charge, key))
        json_object_set_new(charge, key, json_amount(amount_at(charge, key) + amount));
}

static void add_charge(json_t *charges, json_t *charge, json_t *account) {
    for (size_t i = 0; i < json_array_size(charges); i++) {
        json_t *sum = json_array_get(charges, i);
        if (json_equal(json_object_get(sum, "resource"), json_object_get(charge, "resource")) &&
            json_equal(json_object_get(sum, "account"), account)) {
            add_to(sum, "each", amount_at(charge, "each"));
            add_to(sum, "amount", amount_at(charge, "amount"));
            add_to(sum, "left_after", -amount_at(charge, "amount"));
            return;
        }
    }
    json_t *first = json_copy(charge);
    json_object_set(first, "account", account);
    json_array_append_new(charges, first);
}

static void add_distinct(json_t *list, const json_t *more) {
    for (size_t i = 0; i < json_array_size(more); i++) {
        size_t place = 0;
        while (place < json_array_size(list) &&
               !json_equal(json_array_get(list, place), json_array_get(more, i)))
            place++;
        if (place == json_array_size(list))
            json_array_append(list, json_array_get(more, i));
    }
}

/* Slurm runs and records each component of a heterogeneous job as a job, so their quotes add up. */
static json_t *sum_components(json_t *components) {
    json_t *sum = json_deep_copy(json_array_get(components, 0)), *charges = json_array(), *component, *value;
    json_object_set_new(sum, "charges", charges);
    json_object_set(sum, "components", components);
    size_t index;
    json_array_foreach (components, index, component) {
        const json_t *own = json_object_get(component, "charges");
        for (size_t i = 0; i < json_array_size(own); i++)
            add_charge(charges, json_array_get(own, i), json_object_get(component, "account"));
        const char *key;
        json_object_foreach (component, key, value)
            if (value != own)
                add_distinct(json_object_get(sum, key), value);
        if (!json_get_flag(component, "allowed"))
            json_object_set_new(sum, "allowed", json_false());
    }
    return sum;
}

/* An array of each component's quote. */
static json_t *quote_components(Call *call, GError **error) {
    if (count < 1 || count > COUNT_MAX)
        return fail_null(error, ERROR_INVALID, "usage", "--count takes a number from 1 to %d", COUNT_MAX);
    g_autoptr(JobScript) script = job_script_new();
    if (call->argument_count && !read_script(script, call->arguments[0], error))
        return NULL;
    if (!apply_overrides(script, error))
        return NULL;
    bool is_local;
    g_autofree char *cluster = find_cluster(call, script, &is_local, error);
    if (!cluster)
        return NULL;
    g_autoptr(json_t) local_facts = is_local ? read_facts_that_allotd_lacks(call, cluster) : NULL;
    g_autoptr(json_t) components = json_array();
    for (int i = 0; i < script->component_count; i++) {
        json_t *quote = quote_component(call, script, i, cluster, local_facts, error);
        if (!quote)
            return NULL;
        json_array_append_new(components, quote);
    }
    return g_steal_pointer(&components);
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
    {"ACCOUNT", "account", .optional = true},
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

static void print_quote(const json_t *quote, const json_t *components, bool is_allowed) {
    table_print(job_columns, components);
    putchar('\n');
    if (table_print(charge_columns, json_object_get(quote, "charges")))
        putchar('\n');
    else if (is_allowed && json_array_size(json_object_get(quote, "warnings")) == 0)
        print_line("It costs nothing.");
    print_each("Assumed", quote, "assumed");
    print_each("Warning", quote, "warnings");
    print_each("Not allowed", quote, "reasons");
    if (is_allowed)
        print_line("Allowed. A job that ends before its time limit pays only for the time that it ran.");
}

static bool run(Call *call, GError **error) {
    g_autoptr(json_t) components = quote_components(call, error);
    if (!components)
        return false;
    g_autoptr(json_t) quote = json_array_size(components) > 1 ? sum_components(components)
                                                              : json_incref(json_array_get(components, 0));
    bool is_allowed = json_get_flag(quote, "allowed");
    if (call->json)
        print_json(quote);
    else
        print_quote(quote, components, is_allowed);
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
        "Reads the script's #SBATCH or #PBS lines; options override them. Exits with 1 if the job is not "
        "allowed.",
    .example = "allot quote job.sh\nallot quote --ntasks 128 --mem 200G --time 12:00:00 --count 500",
    .options = options,
    .run = run,
};
