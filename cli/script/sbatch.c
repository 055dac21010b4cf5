/* sbatch's options and their values. qsub.c sets the same options under its own letters. */
#include "cli/script/options.h"
#include "lib/allocation/hostlist.h"
#include "lib/base/quantity.h"
#include "lib/base/resources.h"
#include "lib/base/text.h"

#include <inttypes.h>
#include <stddef.h>
#include <string.h>

enum {
    NOTES_MAX = 50,
    ARRAY_INDEX_MAX = 4 * 1000 * 1000, /* Slurm's highest */
};

void script_note(JobScript *script, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *note = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (script->notes->len < NOTES_MAX &&
        !g_ptr_array_find_with_equal_func(script->notes, note, g_str_equal, NULL))
        g_ptr_array_add(script->notes, g_steal_pointer(&note));
}

static const char *take_range(const char *text, int64_t *first, int64_t *last, int64_t *step) {
    *step = 1;
    text = digits_take(text, first);
    if (!text)
        return NULL;
    *last = *first;
    if (*text == '-' && (text = digits_take(text + 1, last)) && *text == ':')
        text = digits_take(text + 1, step);
    return text && *first <= *last && *last <= ARRAY_INDEX_MAX && *step > 0 ? text : NULL;
}

/* "2", "2-4", "2-8:2" or "2,4,8". */
static bool nodes_parse(const char *text, int64_t *least, int64_t *most) {
    *least = ARRAY_INDEX_MAX;
    *most = 0;
    for (int64_t first, last, step; (text = take_range(text, &first, &last, &step)); text++) {
        *least = MIN(*least, first);
        *most = MAX(*most, last - (last - first) % step);
        if (*text != ',')
            return !*text && *least > 0;
    }
    return false;
}

/* "0,6,16-32:4%2". With no `count` it is only checked, which is quick. */
static bool array_parse(const char *text, int64_t *count) {
    g_autofree bool *is_seen = count ? g_new0(bool, ARRAY_INDEX_MAX + 1) : NULL;
    int64_t listed = 0, distinct = 0, first, last, step;
    for (text += *text == '[';; text++) {
        text = take_range(text, &first, &last, &step);
        if (!text || (listed += (last - first) / step + 1) > ARRAY_INDEX_MAX + 1)
            return false;
        for (int64_t index = first; is_seen && index <= last; index += step) {
            distinct += !is_seen[index];
            is_seen[index] = true;
        }
        if (*text != ',')
            break;
    }
    if (count)
        *count = distinct;
    text += *text == ']';
    return !*text || (*text == '%' && (text = digits_take(text + 1, &step)) && !*text);
}

/* Cuts the count, which is 1 where there is none, off "gpu:h100:2" or "gpu:h100=2". */
static bool cut_count(char *item, int64_t *count) {
    char *colon = strrchr(item, strchr(item, '=') ? '=' : ':');
    Quantity quantity;
    const char *end = colon ? quantity_take(colon + 1, &quantity) : NULL;
    *count = 1;
    if (end && (!*end ||
                (quantity.unit != UNIT_UNSTATED && word_is_among(end, (const char *[]){"b", "ib", NULL})))) {
        *colon = '\0';
        if (quantity.divisor != 1 || !quantity_in(quantity, UNIT_ONE, UNIT_ONE, count))
            return false;
    }
    return g_regex_match_simple("^(\\w+/)?[\\w.+@-]+(:\\w[\\w.+-]*)?$", item, G_REGEX_RAW, 0);
}

/* Turns "gpu:h100:2,ve:8" into "gres/gpu:h100=2,gres/ve=8", where `prefix` is "gres/". NULL if it is not well
 * formed. */
static char *tres_parse(const char *text, const char *prefix) {
    if (!*text || g_ascii_strcasecmp(text, "none") == 0)
        return g_strdup("");
    g_autoptr(GString) list = g_string_new(NULL);
    g_auto(GStrv) items = g_strsplit(text, ",", TRES_ITEMS_MAX);
    for (char **given = items; *given; given++) {
        if (!**given)
            continue;
        bool says_gres = g_str_has_prefix(*given, "gres:") || g_str_has_prefix(*given, "gres/");
        g_autofree char *item = g_strconcat(says_gres ? "gres/" : prefix, *given + (says_gres ? 5 : 0), NULL);
        int64_t count;
        if (!cut_count(item, &count))
            return NULL;
        g_string_append_printf(list, ",%s=%" PRId64, item, count);
    }
    return list->len ? g_strdup(list->str + 1) : NULL;
}

int64_t job_script_count(const JobScript *script) {
    int64_t count = 1;
    if (script->array)
        array_parse(script->array, &count);
    return count;
}

/* An option's value, and where it goes. */
typedef struct {
    JobScript *script;
    JobRequest *request;
    const char *text;
    void *field;        /* of `request` */
    const char *detail; /* distinguishes the options that share a function */
} OptionValue;

static bool keep_text(OptionValue value, const char *text) {
    *(const char **)value.field = text ? g_string_chunk_insert(value.script->strings, text) : NULL;
    return text;
}

/* A template's empty value leaves the default. */
static bool set_name(OptionValue value) {
    return keep_text(value, name_check("it", value.text, NULL) ? value.text : NULL) || !*value.text;
}

static bool set_text(OptionValue value) {
    return keep_text(value, value.text);
}

static bool set_cluster(OptionValue value) {
    value.field = &value.script->cluster;
    return set_name(value);
}

static bool set_array(OptionValue value) {
    value.field = &value.script->array;
    return keep_text(value, array_parse(value.text, NULL) ? value.text : NULL);
}

/* A list with a slash is the name of a file. */
static bool set_hosts(OptionValue value) {
    g_autoptr(GHashTable) names = hostlist_expand(value.text);
    if (names && strchr(value.text, '/'))
        script_note(value.script, "the nodes in the file %.60s do not change the price", value.text);
    keep_text(value, *value.text && !strchr(value.text, '/') ? value.text : NULL);
    return names;
}

static bool set_count(OptionValue value) {
    return slurm_count_parse(value.text, value.field);
}

static bool set_nodes(OptionValue value) {
    return nodes_parse(value.text, &value.request->min_nodes, &value.request->max_nodes);
}

static bool set_time(OptionValue value) {
    int64_t seconds;
    bool is_read = slurm_time_parse(value.text, &seconds);
    value.request->limit_s = seconds ? seconds : ALL_THERE_IS;
    return is_read;
}

static bool set_memory(OptionValue value) {
    Memory *memory = &value.request->memory;
    bool is_read = slurm_memory_parse(value.text, &memory->kib);
    memory->per = !value.detail ? MEMORY_PER_NODE : *value.detail == 'c' ? MEMORY_PER_CPU : MEMORY_PER_GPU;
    if (memory->kib == 0)
        *memory = (Memory){ALL_THERE_IS};
    return is_read;
}

static bool set_tres(OptionValue value) {
    g_autofree char *list = tres_parse(value.text, value.detail);
    return keep_text(value, list);
}

/* Of "a:2|b", Slurm gives whichever is free. */
static bool set_licenses(OptionValue value) {
    g_autofree char *first = g_strndup(value.text, strcspn(value.text, "|"));
    value.text = g_strdelimit(g_strdelimit(first, ";", ','), "*", ':');
    return set_tres(value);
}

static bool set_tres_per_task(OptionValue value) {
    g_autofree char *list = tres_parse(value.text, "");
    g_auto(GStrv) items = g_strsplit(list ? list : "", ",", 0);
    g_autoptr(GString) others = g_string_new(NULL);
    for (char **item = items; *item; item++) {
        if (strchr(*item, '/'))
            g_string_append_printf(others, "%s%s", others->len ? "," : "", *item);
        else if (!g_str_has_prefix(*item, "cpu=") ||
                 !slurm_count_parse(*item + 4, &value.request->cpus_per_task))
            return false;
    }
    return keep_text(value, list ? others->str : NULL);
}

/* "sockets[:cores[:threads]]", where * is any. */
static bool set_node_layout(OptionValue value) {
    JobRequest *request = value.request;
    int64_t *fields[] = {&request->sockets_per_node, &request->cores_per_socket, &request->threads_per_core};
    g_auto(GStrv) parts = g_strsplit(value.text, ":", G_N_ELEMENTS(fields));
    for (int i = 0; parts[i]; i++)
        if (*parts[i] && !g_str_equal(parts[i], "*") && !nodes_parse(parts[i], fields[i], &(int64_t){0}))
            return false;
    request->has_layout = true;
    return *parts;
}

static bool set_hint(OptionValue value) {
    if (strstr(value.text, "nomultithread") || strstr(value.text, "_bound"))
        value.request->threads_per_core = 1;
    return true;
}

/* With =user or =mcs the nodes are kept from others, but the job is given only what it asks for. */
static bool set_exclusive(OptionValue value) {
    value.request->is_exclusive =
        word_is_among(value.text, (const char *[]){"", "exclusive", "node", "topo", NULL});
    return value.request->is_exclusive || word_is_among(value.text, (const char *[]){"user", "mcs", NULL});
}

static bool set_core_spec(OptionValue value) {
    value.request->has_core_spec = true;
    return *value.text;
}

static bool set_flag(OptionValue value) {
    *(bool *)value.field = true;
    return !*value.text;
}

#define FIELD(name) offsetof(JobRequest, name)
#define NAME(name) set_name, "a name", FIELD(name)
#define COUNT(name) set_count, "a whole number from 1", FIELD(name)
#define FLAG(name) set_flag, "no value", FIELD(name)
#define HOSTS(name) set_hosts, "a list of up to 100000 nodes, such as n[1-4],big", FIELD(name)
#define GPUS(name) set_tres, "GPUs such as 2 or h100:2", FIELD(name), "gres/gpu:"
#define MEMORY(per) set_memory, "a whole size such as 4000M or 16G", 0, per

/* The options that can change the price. */
static const struct {
    const char *name;
    bool (*set)(OptionValue value);
    const char *wanted;
    size_t offset;
    const char *detail;
} priced[] = {
    {"account", NAME(account)},
    {"array", set_array, "indexes up to 4000000, such as 0-15 or 1,5-20:5%2"},
    {"cluster", set_cluster, "a name"},
    {"clusters", set_cluster, "a name"},
    {"constraint", set_text, "features", FIELD(constraint)},
    {"core-spec", set_core_spec, "a number"},
    {"cores-per-socket", COUNT(cores_per_socket)},
    {"cpus-per-gpu", COUNT(cpus_per_gpu)},
    {"cpus-per-task", COUNT(cpus_per_task)},
    {"exclude", HOSTS(excluded_nodes)},
    {"exclusive", set_exclusive, "nothing, =user or =mcs"},
    {"extra-node-info", set_node_layout, "sockets, cores and threads, such as 2:8:1"},
    {"gid", NAME(group)},
    {"gpus", GPUS(gpus)},
    {"gpus-per-node", GPUS(gpus_per_node)},
    {"gpus-per-socket", GPUS(gpus_per_socket)},
    {"gpus-per-task", GPUS(gpus_per_task)},
    {"gres", set_tres, "a list such as gpu:2 or gpu:h100:2", FIELD(gres_per_node), "gres/"},
    {"hint", set_hint},
    {"licenses", set_licenses, "a list such as matlab:2", FIELD(licenses), "license/"},
    {"mem", MEMORY(NULL)},
    {"mem-per-cpu", MEMORY("cpu")},
    {"mem-per-gpu", MEMORY("gpu")},
    {"mincpus", COUNT(min_cpus_per_node)},
    {"nodelist", HOSTS(node_list)},
    {"nodes", set_nodes, "a count such as 2, or 2-4"},
    {"ntasks", COUNT(tasks)},
    {"ntasks-per-core", COUNT(tasks_per_core)},
    {"ntasks-per-gpu", COUNT(tasks_per_gpu)},
    {"ntasks-per-node", COUNT(tasks_per_node)},
    {"ntasks-per-socket", COUNT(tasks_per_socket)},
    {"overcommit", FLAG(overcommits)},
    {"partition", NAME(partition)},
    {"qos", NAME(qos)},
    {"reservation", NAME(reservation)},
    {"sockets-per-node", COUNT(sockets_per_node)},
    {"spread-job", FLAG(spreads)},
    {"tasks-per-node", COUNT(tasks_per_node)},
    {"thread-spec", set_core_spec, "a number"},
    {"threads-per-core", COUNT(threads_per_core)},
    {"time", set_time, "a time such as 90 (minutes), 12:00:00 or 2-12"},
    {"tres-per-task", set_tres_per_task, "a list such as cpu=4,gres/gpu=1", FIELD(tres_per_task)},
    {"use-min-nodes", FLAG(uses_min_nodes)},
};

/* The other options of sbatch that take a value, and all those that need none. */
#define UNPRICED                                                                                             \
    "acctg-freq batch bb bbf begin chdir cluster-constraint comment container container-id container-type "  \
    "cpu-freq deadline delay-boot dependency distribution error export export-file extra gpu-bind gpu-freq " \
    "gres-flags input job-name kill-on-invalid-dep mail-type mail-user mcs-label mem-bind network nodefile " \
    "open-mode output power prefer priority profile segment signal switches time-min tmp tres-bind uid "     \
    "wait-all-nodes wckey workdir wrap"
#define SWITCHES                                                                                             \
    "contiguous exclusive get-user-env hold ignore-pbs nice no-kill no-requeue oom-kill-step overcommit "    \
    "oversubscribe parsable propagate quiet reboot requeue spread-job stepmgr test-only use-min-nodes "      \
    "verbose wait x11"

static const char *const by_letter[128] = {
    ['A'] = "account",  ['a'] = "array",      ['B'] = "extra-node-info",
    ['b'] = "begin",    ['C'] = "constraint", ['c'] = "cpus-per-task",
    ['D'] = "chdir",    ['d'] = "dependency", ['e'] = "error",
    ['F'] = "nodefile", ['G'] = "gpus",       ['H'] = "hold",
    ['i'] = "input",    ['J'] = "job-name",   ['k'] = "no-kill",
    ['L'] = "licenses", ['M'] = "clusters",   ['m'] = "distribution",
    ['N'] = "nodes",    ['n'] = "ntasks",     ['O'] = "overcommit",
    ['o'] = "output",   ['p'] = "partition",  ['Q'] = "quiet",
    ['q'] = "qos",      ['S'] = "core-spec",  ['s'] = "oversubscribe",
    ['t'] = "time",     ['v'] = "verbose",    ['W'] = "wait",
    ['w'] = "nodelist", ['x'] = "exclude",
};

static bool is_among(const char *name, const char *names) {
    size_t length = strlen(name);
    for (const char *at = names; (at = strstr(at, name)); at++)
        if ((at == names || at[-1] == ' ') && (!at[length] || at[length] == ' '))
            return true;
    return false;
}

static GStrv all_names(void) {
    g_autoptr(GString) names = g_string_new(UNPRICED " " SWITCHES);
    for (size_t i = 0; i < G_N_ELEMENTS(priced); i++)
        if (!is_among(priced[i].name, SWITCHES))
            g_string_append_printf(names, " %s", priced[i].name);
    return g_strsplit(names->str, " ", 0);
}

/* As in getopt, a unique prefix is accepted. NULL for any other. */
static const char *full_name(const char *given, const char *const *names) {
    const char *found = NULL;
    int matches = 0;
    for (const char *const *name = names; *name; name++) {
        if (g_str_equal(*name, given))
            return *name;
        if (g_str_has_prefix(*name, given) && matches++ == 0)
            found = *name;
    }
    return matches == 1 ? found : NULL;
}

static bool is_typo_of(const char *given, const char *name) {
    size_t same = 0;
    while (given[same] && given[same] == name[same])
        same++;
    bool has_swap = given[same] && name[same] && given[same] == name[same + 1] &&
                    given[same + 1] == name[same] && g_str_equal(given + same + 2, name + same + 2);
    return !given[same] || has_swap || edit_distance(given, name) <= (strlen(name) >= 9 ? 2 : 1);
}

/* A site's plugin can add options, so only a likely typo of one that sets the price is refused. */
static bool take_unknown(JobScript *script, const char *given, GError **error) {
    g_autofree char *plain = g_strdelimit(g_strndup(given, NAME_BYTES_MAX), "_", '-');
    const char *meant = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(priced); i++)
        if (is_typo_of(plain, priced[i].name) &&
            (!meant || edit_distance(plain, priced[i].name) < edit_distance(plain, meant)))
            meant = priced[i].name;
    if (meant)
        return refuse_script(error, "--%.60s is not an option of sbatch; did you mean --%s?", given, meant);
    script_note(script, "the unknown option --%.60s does not change the price", given);
    return true;
}

static bool set_in(JobScript *script, JobComponent *component, OptionSource source, size_t option,
                   const char *text, GError **error) {
    JobRequest *request = &component->request;
    Memory before = request->memory;
    OptionValue value = {script, request, text, (char *)request + priced[option].offset,
                         priced[option].detail};
    if (!priced[option].set(value))
        return refuse_script(error, "--%s takes %s, not \"%.60s\"", priced[option].name,
                             priced[option].wanted, text);
    if (priced[option].set != set_memory)
        return true;
    if (component->memory_source == source && before.per != request->memory.per)
        return refuse_script(error, "give only one of --mem, --mem-per-cpu and --mem-per-gpu");
    component->memory_source = source;
    return true;
}

bool job_script_set_option(JobScript *script, OptionSource source, const char *name, const char *value,
                           GError **error) {
    if (g_str_equal(name, "nodefile"))
        script_note(script, "the nodes in the file %.60s do not change the price", value);
    int first = source == FROM_SCRIPT ? script->component_count - 1 : 0;
    int last = source == FROM_COMMAND_LINE ? 0 : script->component_count - 1;
    for (size_t option = 0; option < G_N_ELEMENTS(priced); option++)
        for (int i = first; i <= last && g_str_equal(priced[option].name, name); i++)
            if (!set_in(script, &script->components[i], source, option, value, error))
                return false;
    return true;
}

/* These three move `*word` on if they take the next word as the value. */
static bool take_with_value(JobScript *script, const char *name, const char *attached, char ***word,
                            GError **error) {
    if (attached || is_among(name, SWITCHES))
        return job_script_set_option(script, FROM_SCRIPT, name, attached ? attached : "", error);
    if (!(*word)[1])
        return refuse_script(error, "--%s needs a value", name);
    return job_script_set_option(script, FROM_SCRIPT, name, *++*word, error);
}

static bool take_letters(JobScript *script, char ***word, GError **error) {
    for (const char *at = **word + 1; *at; at++) {
        const char *name = g_ascii_isalpha(*at) ? by_letter[(int)*at] : NULL;
        if (!name)
            return refuse_script(error, "%.60s is not an option of sbatch", **word);
        if (!is_among(name, SWITCHES))
            return take_with_value(script, name, at[1] ? at + 1 : NULL, word, error);
        if (!job_script_set_option(script, FROM_SCRIPT, name, "", error))
            return false;
    }
    return true;
}

static bool take_word(JobScript *script, const char *const *names, char ***word, GError **error) {
    char *text = **word;
    if (word_is_among(text, (const char *[]){"hetjob", "packjob", NULL})) {
        if (script->component_count == JOB_COMPONENTS_MAX)
            return refuse_script(error, "a heterogeneous job has at most %d components", JOB_COMPONENTS_MAX);
        script->component_count++;
        return true;
    }
    if (*text != '-' || !text[1])
        return refuse_script(error, "\"%.60s\" is not an option: write --name=value, and # before a comment",
                             text);
    if (text[1] != '-')
        return take_letters(script, word, error);
    char *equals = strchr(text, '=');
    if (equals)
        *equals = '\0';
    const char *name = full_name(text + 2, names);
    if (name)
        return take_with_value(script, name, equals ? equals + 1 : NULL, word, error);
    if (!equals && (*word)[1] && *(*word)[1] != '-')
        ++*word;
    return take_unknown(script, text + 2, error);
}

bool sbatch_take_words(JobScript *script, char **words, GError **error) {
    g_auto(GStrv) names = all_names();
    for (char **word = words; *word; word++)
        if (!take_word(script, (const char *const *)names, &word, error))
            return false;
    return true;
}
