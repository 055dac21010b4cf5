#include "cli/script/options.h"
#include "lib/base/resources.h"
#include "lib/records/pbs/values.h"

#include <inttypes.h>
#include <string.h>

/* Those of PBS Pro and of Torque. */
#define LETTERS_WITH_VALUE "aAbcCdDeFijJkKlLmMNopPqrRStTuvwW"
#define LETTERS_ALONE "EfGhInVxXz"

#define COUNT "\\d{1,9}"
#define SIZE "\\d{1,12}(\\.\\d+)?[kmgtp]?[bw]?"
#define CHUNK_PART "((ncpus|ngpus)=" COUNT "|mem=" SIZE "|(?!(ncpus|ngpus|mem)=)[A-Za-z_][\\w-]*=[^:+]+)"
#define CHUNK "([1-9]\\d{0,8}|" CHUNK_PART ")(:" CHUNK_PART ")*"
#define NODE "([1-9]\\d{0,8}|[A-Za-z][\\w.-]*)(:((ppn|gpus)=" COUNT "|ppn=all|(?!(ppn|gpus)=)[\\w.=-]+))*"

/* The reader of accounting records skips what it does not know, so the spelling is checked here. */
static const struct {
    const char *name, *pattern, *example;
} priced[] = {
    {"select", "^" CHUNK "(\\+" CHUNK ")*$", "2:ncpus=8:mem=16gb"},
    {"nodes", "^" NODE "(\\+" NODE ")*(#\\w+)?$", "2:ppn=8"},
    {"ncpus", "^" COUNT "$", "8"},
    {"procs", "^" COUNT "$", "8"},
    {"ngpus", "^" COUNT "$", "2"},
    {"gpus", "^" COUNT "$", "2"},
    {"ngpu", "^" COUNT "$", "2"},
    {"gpu_model", "^[\\w.-]+$", "h100"},
    {"gpu_type", "^[\\w.-]+$", "h100"},
    {"mem", "^" SIZE "$", "16gb"},
    {"pmem", "^" SIZE "$", "2gb"},
};

/* [[[days:]hours:]minutes:]seconds[.fraction], of which only Torque has the days. */
static bool walltime_parse(const char *text, int64_t *seconds) {
    static const int64_t units_s[] = {1, 60, SECONDS_PER_HOUR, SECONDS_PER_DAY};
    if (!g_regex_match_simple("^" COUNT "(:" COUNT "){0,3}(\\.\\d+)?$", text, G_REGEX_RAW, 0))
        return false;
    g_auto(GStrv) parts = g_strsplit(text, ":", 0);
    *seconds = 0;
    for (guint i = 0, count = g_strv_length(parts); i < count; i++)
        *seconds += g_ascii_strtoll(parts[i], NULL, 10) * units_s[count - 1 - i];
    return true;
}

static bool take_resource(JobScript *script, GHashTable *resources, char *item, GError **error) {
    /* A resource with no value is a switch, such as wd. */
    char *equals = strchr(item, '=');
    const char *value = equals ? equals + 1 : "True";
    if (equals)
        *equals = '\0';
    for (char *letter = item; *letter; letter++)
        *letter = g_ascii_tolower(*letter);
    if (g_str_equal(item, "walltime") || g_str_equal(item, "max_walltime")) {
        int64_t seconds;
        if (!walltime_parse(value, &seconds))
            return refuse_script(error, "%s takes a time such as 12:00:00, not \"%.60s\"", item,
                                 equals ? value : "");
        script->components[0].request.limit_s = seconds ? seconds : ALL_THERE_IS;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(priced); i++)
        if (g_str_equal(item, priced[i].name) &&
            !g_regex_match_simple(priced[i].pattern, equals ? value : "", G_REGEX_RAW | G_REGEX_CASELESS, 0))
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

/* Torque's -L tasks=2:lprocs=4:memory=8gb:gpus=1 is one kind of chunk. Several of them add up. */
static bool take_tasks(JobScript *script, GHashTable *resources, const char *text, GError **error) {
    static const char *const names[][2] = {
        {"tasks=", ""}, {"lprocs=", "ncpus="}, {"memory=", "mem="}, {"gpus=", "ngpus="}};
    g_autoptr(GString) select = g_string_new("select=");
    if (g_hash_table_contains(resources, "select"))
        g_string_append_printf(select, "%s+", (char *)g_hash_table_lookup(resources, "select"));
    g_auto(GStrv) parts = g_strsplit(text, ":", 0);
    for (char **part = parts; *part; part++)
        for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
            if (g_str_has_prefix(*part, names[i][0]))
                g_string_append_printf(select, "%s%s%s", i ? ":" : "", names[i][1],
                                       *part + strlen(names[i][0]));
    return take_resource(script, resources, select->str, error);
}

static bool take_as(JobScript *script, char letter, const char *name, const char *value, GError **error) {
    return job_script_set_option(script, FROM_SCRIPT, name, value, NULL) ||
           refuse_script(error, "-%c cannot take \"%.60s\"", letter, value);
}

static bool take_option(JobScript *script, GHashTable *resources, char letter, char *value, GError **error) {
    switch (letter) {
    case 'l':
        return take_resources(script, resources, value, error);
    case 'L':
        return take_tasks(script, resources, value, error);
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
        if (!(value = strstr(value, "group_list=")))
            return true;
        value[strcspn(value, ",@")] = '\0';
        return take_as(script, letter, "gid", strchr(value, '=') + 1, error);
    default:
        return true;
    }
}

bool qsub_take_words(JobScript *script, GHashTable *resources, char **words, GError **error) {
    for (char **word = words; *word; word++) {
        char *letter = **word == '-' && (*word)[1] ? *word + 1 + strspn(*word + 1, LETTERS_ALONE) : NULL;
        if (!letter)
            return refuse_script(error, "\"%.60s\" is not an option of qsub", *word);
        if (!*letter)
            continue;
        if (!strchr(LETTERS_WITH_VALUE, *letter)) {
            script_note(script, "the unknown option %.60s does not change the price", *word);
            word += word[1] && *word[1] != '-';
            continue;
        }
        char *value = letter[1] ? letter + 1 : *++word;
        if (!value)
            return refuse_script(error, "-%c needs a value", *letter);
        if (!take_option(script, resources, *letter, value, error))
            return false;
    }
    return true;
}

/* The resources as the accounting log will have them, so that one reader gives the quote and the charge. */
static char *as_record(GHashTable *resources) {
    GString *text = g_string_new(NULL);
    g_autoptr(GList) names = g_list_sort(g_hash_table_get_keys(resources), (GCompareFunc)strcmp);
    for (const GList *name = names; name; name = name->next)
        g_string_append_printf(text, "Resource_List.%s=\"%s\" ", (char *)name->data,
                               (char *)g_hash_table_lookup(resources, name->data));
    return g_string_free(text, FALSE);
}

void qsub_finish(JobScript *script, GHashTable *resources) {
    g_autofree char *record = as_record(resources);
    g_auto(PbsValues) values = pbs_values_new();
    Run job = run_blank();
    pbs_values_split(&values, record);
    pbs_resources_read(&values, &job);

    JobRequest *request = &script->components[0].request;
    const char *chunks =
        g_hash_table_lookup(resources, g_hash_table_contains(resources, "select") ? "select" : "nodes");
    request->is_exclusive = pbs_lacks_node_sizes(&values) || (chunks && strcasestr(chunks, ":ppn=all"));
    for (Chunk chunk; chunk_next(&chunks, &chunk);)
        request->max_nodes = request->min_nodes += chunk.times;
    request->tasks = MAX(job.cpus, 0);
    if (job.mem_kib > 0)
        request->memory = (Memory){job.mem_kib, MEMORY_PER_JOB};
    if (*job.pbs_resources)
        request->pbs_resources = g_string_chunk_insert(script->strings, job.pbs_resources);
    /* The run's list has only the GPUs that have a type. */
    int64_t untyped = MAX(job.gpus, 0);
    TresItem typed;
    for (const char *list = job.tres; tres_next(&list, &typed);)
        untyped -= CLAMP(typed.count, 0, untyped);
    g_autofree char *gpus = g_strdup_printf("gres/gpu=%" PRId64 ",%s", untyped, job.tres);
    request->gpus = g_string_chunk_insert(script->strings, gpus);
}
