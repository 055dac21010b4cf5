#include "cli/script/options.h"
#include "lib/records/pbs/values.h"

#include <inttypes.h>
#include <string.h>

/* Those of PBS Pro and of Torque. */
#define LETTERS_WITH_VALUE "aAbcCdDeFjJklmMNopPqrRStTuvwW"
#define LETTERS_ALONE "fGhInVxXz"

#define COUNT "\\d{1,9}"
#define SIZE "(?i:\\d{1,12}[kmgtp]?[bw]?)"
#define CHUNK_PART "((ncpus|ngpus)=" COUNT "|mem=" SIZE "|(?!(ncpus|ngpus|mem)=)[A-Za-z_]\\w*=[^:+]+)"
#define CHUNK "([1-9]\\d{0,8}|" CHUNK_PART ")(:" CHUNK_PART ")*"
#define NODE "([1-9]\\d{0,8}|[A-Za-z][\\w.-]*)(:((ppn|gpus)=" COUNT "|ppn=all|(?!(ppn|gpus)=)[\\w.=-]+))*"

/* The reader of accounting records skips what it does not know, so the spelling is checked here. */
static const struct {
    const char *name, *pattern, *example;
    PbsKey key;
} priced[] = {
    {"select", "^" CHUNK "(\\+" CHUNK ")*$", "2:ncpus=8:mem=16gb", PBS_SELECT},
    {"nodes", "^" NODE "(\\+" NODE ")*$", "2:ppn=8", PBS_NODES},
    {"ncpus", "^" COUNT "$", "8", PBS_NCPUS},
    {"procs", "^" COUNT "$", "8", PBS_PROCS},
    {"ngpus", "^" COUNT "$", "2", PBS_NGPUS},
    {"gpus", "^" COUNT "$", "2", PBS_GPUS},
    {"ngpu", "^" COUNT "$", "2", PBS_NGPU},
    {"gpu", ".", "2", PBS_GPU},
    {"gpu_model", "^[\\w.-]+$", "h100", PBS_GPU_MODEL},
    {"gpu_type", "^[\\w.-]+$", "h100", PBS_GPU_TYPE},
    {"mem", "^" SIZE "$", "16gb", PBS_MEM},
    {"pmem", "^" SIZE "$", "2gb", PBS_PMEM},
};

static bool take_resource(JobScript *script, GHashTable *resources, char *item, GError **error) {
    /* A resource with no value is a switch, such as wd. */
    char *equals = strchr(item, '=');
    const char *value = equals ? equals + 1 : "True";
    if (equals)
        *equals = '\0';
    if (g_str_equal(item, "walltime")) {
        int64_t seconds;
        if (!script_clock_parse(value, &seconds))
            return refuse_script(error, "walltime takes a time such as 12:00:00, not \"%.60s\"",
                                 equals ? value : "");
        script->components[0].request.limit_s = seconds ? seconds : ALL_THERE_IS;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(priced); i++)
        if (g_str_equal(item, priced[i].name) &&
            !g_regex_match_simple(priced[i].pattern, equals ? value : "", G_REGEX_RAW, 0))
            return refuse_script(error, "%s takes a value such as %s, not \"%.60s\"", item, priced[i].example,
                                 equals ? value : "");
    if (*item)
        g_hash_table_insert(resources, g_string_chunk_insert(script->strings, item), g_strdup(value));
    return true;
}

static bool take_resources(JobScript *script, GHashTable *resources, const char *list, GError **error) {
    g_auto(GStrv) items = g_strsplit(list, ",", 0);
    for (char **item = items; *item; item++)
        if (!take_resource(script, resources, g_strstrip(*item), error))
            return false;
    return true;
}

static bool take_as(JobScript *script, char letter, const char *name, const char *value, GError **error) {
    return job_script_set_option(script, FROM_SCRIPT, name, value, NULL) ||
           refuse_script(error, "-%c cannot take \"%.60s\"", letter, value);
}

static bool take_option(JobScript *script, GHashTable *resources, char letter, char *value, GError **error) {
    switch (letter) {
    case 'l':
        return take_resources(script, resources, value, error);
    case 'A':
        return take_as(script, letter, "account", value, error);
    case 'P':
        return script->components[0].request.account || take_as(script, letter, "account", value, error);
    case 'q':
        *strchrnul(value, '@') = '\0';
        return !*value || take_as(script, letter, "partition", value, error);
    case 'J':
    case 't':
        return take_as(script, letter, "array", value, error);
    case 'W':
        value[strcspn(value, ",@")] = '\0';
        return !g_str_has_prefix(value, "group_list=") ||
               take_as(script, letter, "gid", strchr(value, '=') + 1, error);
    default:
        return true;
    }
}

bool qsub_take_words(JobScript *script, GHashTable *resources, char **words, GError **error) {
    for (char **word = words; *word; word++) {
        char letter = **word == '-' ? (*word)[1] : '\0';
        if (letter && !(*word)[1 + strspn(*word + 1, LETTERS_ALONE)])
            continue;
        if (!letter || !strchr(LETTERS_WITH_VALUE, letter))
            return refuse_script(error, "\"%.60s\" is not an option of qsub", *word);
        char *value = (*word)[2] ? *word + 2 : *++word;
        if (!value)
            return refuse_script(error, "-%c needs a value", letter);
        if (!take_option(script, resources, letter, value, error))
            return false;
    }
    return true;
}

/* Gives each chunk its count, as PBS does, and adds them up. */
static char *numbered_chunks(const char *chunks, int64_t *total) {
    g_auto(GStrv) each = g_strsplit(chunks, "+", 0);
    GString *text = g_string_new(NULL);
    for (char **chunk = each; *chunk; chunk++) {
        bool has_count = g_ascii_isdigit(**chunk);
        *total += has_count ? g_ascii_strtoll(*chunk, NULL, 10) : 1;
        g_string_append_printf(text, "%s%s%s", chunk == each ? "" : "+", has_count ? "" : "1:", *chunk);
    }
    return g_string_free(text, FALSE);
}

static void set_totals(JobScript *script, const Run *job, int64_t nodes) {
    JobRequest *request = &script->components[0].request;
    request->min_nodes = request->max_nodes = nodes;
    request->tasks = MAX(job->cpus, 0);
    if (job->mem_kib > 0)
        request->memory = (Memory){job->mem_kib, MEMORY_PER_JOB};
    /* The run's list has only the GPUs that have a type. */
    int64_t untyped = MAX(job->gpus, 0);
    for (const char *at = job->tres; (at = strchr(at, '=')); at++)
        untyped -= MIN(g_ascii_strtoll(at + 1, NULL, 10), untyped);
    g_autofree char *gpus = g_strdup_printf("gres/gpu=%" PRId64 ",%s", untyped, job->tres);
    request->gpus = g_string_chunk_insert(script->strings, gpus);
}

/* All of them, as the accounting log will have them: a tariff can read any. */
static const char *list_resources(JobScript *script, GHashTable *resources) {
    g_autoptr(GString) list = g_string_new(NULL);
    g_autoptr(GList) names = g_list_sort(g_hash_table_get_keys(resources), (GCompareFunc)strcmp);
    for (const GList *name = names; name; name = name->next) {
        const char *value = g_hash_table_lookup(resources, name->data),
                   *quote = strchr(value, ' ') ? "\"" : "";
        g_string_append_printf(list, "%s%s=%s%s%s", list->len ? " " : "", (char *)name->data, quote, value,
                               quote);
    }
    return list->len ? g_string_chunk_insert(script->strings, list->str) : NULL;
}

bool qsub_finish(JobScript *script, GHashTable *resources, GError **error) {
    PbsValues values = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(priced); i++)
        values.of[priced[i].key] = g_hash_table_lookup(resources, priced[i].name);
    const char **chunks = &values.of[values.of[PBS_SELECT] ? PBS_SELECT : PBS_NODES];
    int64_t nodes = 0;
    g_autofree char *numbered = *chunks ? numbered_chunks(*chunks, &nodes) : NULL;
    *chunks = numbered;
    JobRequest *request = &script->components[0].request;
    const char *place = g_hash_table_lookup(resources, "place");
    request->is_exclusive = (place && strstr(place, "excl")) || (numbered && strstr(numbered, ":ppn=all"));
    request->pbs_resources = list_resources(script, resources);
    Run job = run_blank();
    g_autoptr(GString) buffer = g_string_new(NULL);
    if (!pbs_resources_read(&values, buffer, &job, error))
        return false;
    set_totals(script, &job, nodes);
    return true;
}
