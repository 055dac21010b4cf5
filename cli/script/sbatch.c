#include "cli/script/options.h"
#include "lib/base/text.h"

#include <string.h>

typedef struct {
    bool (*parse)(const char *text, int64_t *number);
    const char *wanted;
} Syntax;

static bool parse_name(const char *text, G_GNUC_UNUSED int64_t *number) {
    return name_check("it", text, NULL);
}

/* Of a range, the least. */
static bool parse_nodes(const char *text, int64_t *nodes) {
    g_auto(GStrv) ends = g_strsplit(text, "-", 2);
    int64_t most;
    return *ends && script_count_parse(ends[0], nodes) &&
           (!ends[1] || (script_count_parse(ends[1], &most) && most >= *nodes));
}

static bool parse_array(const char *text, G_GNUC_UNUSED int64_t *number) {
    return script_array_parse(text, NULL);
}

static bool parse_gres(const char *text, int64_t *gpus) {
    return script_gres_parse(text, NULL, 1, NULL, gpus);
}

static bool parse_gpus(const char *text, int64_t *gpus) {
    return script_gres_parse(text, "gpu", 1, NULL, gpus);
}

/* With =user or =mcs the nodes are kept from others, but the job is given only what it asks for. */
static bool parse_exclusive(const char *text, int64_t *takes_whole_nodes) {
    *takes_whole_nodes = !*text || g_str_equal(text, "exclusive") || g_str_equal(text, "topo");
    return *takes_whole_nodes || g_str_equal(text, "user") || g_str_equal(text, "mcs");
}

static bool parse_flag(const char *text, int64_t *is_on) {
    *is_on = true;
    return !*text;
}

static const Syntax a_name = {parse_name, "a name"}, a_count = {script_count_parse, "a whole number from 1"},
                    a_time = {script_time_parse, "a time such as 90 (minutes), 12:00:00 or 2-12"},
                    a_size = {script_memory_parse, "a whole size such as 4000M or 16G"},
                    a_range = {parse_nodes, "a count such as 2, or 2-4"},
                    an_array = {parse_array, "indexes up to 4000000, such as 0-15 or 1,5-20:5%2"},
                    a_gres = {parse_gres, "a list such as gpu:2 or gpu:h100:2"},
                    some_gpus = {parse_gpus, "GPUs such as 2 or h100:2"},
                    a_sharing = {parse_exclusive, "nothing, =user or =mcs"},
                    nothing = {parse_flag, "no value"};

static const struct {
    const char *name;
    Option option;
    const Syntax *syntax;
} priced[] = {
    {"account", OPTION_ACCOUNT, &a_name},
    {"array", OPTION_ARRAY, &an_array},
    {"clusters", OPTION_CLUSTER, &a_name},
    {"cluster", OPTION_CLUSTER, &a_name},
    {"cpus-per-gpu", OPTION_CPUS_PER_GPU, &a_count},
    {"cpus-per-task", OPTION_CPUS_PER_TASK, &a_count},
    {"exclusive", OPTION_EXCLUSIVE, &a_sharing},
    {"gid", OPTION_GROUP, &a_name},
    {"gpus", OPTION_GPUS, &some_gpus},
    {"gpus-per-node", OPTION_GPUS_PER_NODE, &some_gpus},
    {"gpus-per-task", OPTION_GPUS_PER_TASK, &some_gpus},
    {"gres", OPTION_GRES, &a_gres},
    {"mem", OPTION_MEM_PER_NODE, &a_size},
    {"mem-per-cpu", OPTION_MEM_PER_CPU, &a_size},
    {"mem-per-gpu", OPTION_MEM_PER_GPU, &a_size},
    {"mincpus", OPTION_CPUS_PER_NODE, &a_count},
    {"nodes", OPTION_NODES, &a_range},
    {"ntasks", OPTION_TASKS, &a_count},
    {"ntasks-per-gpu", OPTION_TASKS_PER_GPU, &a_count},
    {"ntasks-per-node", OPTION_TASKS_PER_NODE, &a_count},
    {"tasks-per-node", OPTION_TASKS_PER_NODE, &a_count},
    {"overcommit", OPTION_OVERCOMMIT, &nothing},
    {"partition", OPTION_PARTITION, &a_name},
    {"qos", OPTION_QOS, &a_name},
    {"reservation", OPTION_RESERVATION, &a_name},
    {"time", OPTION_TIME, &a_time},
};

/* The other options, and those of common plugins. A value must follow those of the first three lists. */
#define BEYOND_A_QUOTE "gpus-per-socket tres-per-task"
#define MAY_CHANGE_THE_PRICE                                                                                 \
    "constraint core-spec cores-per-socket extra-node-info hint licenses nodefile nodelist ntasks-per-core " \
    "ntasks-per-socket sockets-per-node thread-spec threads-per-core"
#define UNPRICED                                                                                             \
    "acctg-freq auks batch bb bbf begin chdir cluster-constraint comment container container-id "            \
    "container-image container-mounts container-name container-workdir cpu-freq deadline delay-boot "        \
    "dependency distribution error exclude export export-file extra gpu-bind gpu-freq gres-flags input "     \
    "job-name kill-on-invalid-dep mail-type mail-user mcs-label mem-bind network open-mode output power "    \
    "prefer priority profile segment signal switches time-min tmp tres-bind uid wait-all-nodes wckey "       \
    "workdir wrap"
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
    g_autoptr(GString) names =
        g_string_new(BEYOND_A_QUOTE " " MAY_CHANGE_THE_PRICE " " UNPRICED " " SWITCHES);
    for (size_t i = 0; i < G_N_ELEMENTS(priced); i++)
        if (!is_among(priced[i].name, SWITCHES))
            g_string_append_printf(names, " %s", priced[i].name);
    return g_strsplit(names->str, " ", 0);
}

/* As in getopt, a beginning that only one name has will do. */
static const char *full_name(const char *given, const char *const *names, GError **error) {
    const char *found = NULL;
    int matches = 0;
    for (const char *const *name = names; *name; name++) {
        if (g_str_equal(*name, given))
            return *name;
        if (g_str_has_prefix(*name, given) && matches++ == 0)
            found = *name;
    }
    if (matches == 1)
        return found;
    const char *meant = matches ? found : name_nearest(given, names);
    return fail_null(error, ERROR_INVALID, "bad_script", "--%.60s is not an option of sbatch%s%s%s", given,
                     meant ? "; did you mean --" : "", meant ? meant : "", meant ? "?" : "");
}

static bool make_room_for_memory(JobScript *script, Option option, GError **error) {
    for (Option other = OPTION_MEM_PER_NODE; other <= OPTION_MEM_PER_JOB; other++) {
        OptionValue *value = &script->of[other];
        if (other != option && value->text && value->is_override == !script->is_reading)
            return refuse_script(error, "give only one of --mem, --mem-per-cpu and --mem-per-gpu");
        *value = (OptionValue){0};
    }
    return true;
}

bool job_script_set_option(JobScript *script, const char *name, const char *value, GError **error) {
    if (is_among(name, BEYOND_A_QUOTE))
        return refuse_script(error, "--%s cannot be quoted: use --gpus, --gpus-per-node or --cpus-per-task",
                             name);
    if (is_among(name, MAY_CHANGE_THE_PRICE))
        script_assume(script, "--%s does not change what the job is given", name);
    for (size_t i = 0; i < G_N_ELEMENTS(priced); i++) {
        if (!g_str_equal(priced[i].name, name))
            continue;
        Option option = priced[i].option;
        g_autofree char *text = g_strndup(value, strcspn(value, "#"));
        int64_t number = 0;
        if (!priced[i].syntax->parse(text, &number))
            return refuse_script(error, "--%s takes %s, not \"%.60s\"", name, priced[i].syntax->wanted, text);
        if (priced[i].syntax == &a_size && !make_room_for_memory(script, option, error))
            return false;
        script_set(script, option, text, number);
    }
    return true;
}

/* Each of these two moves `*word` on if it takes the next word as the value. */
static bool take_with_value(JobScript *script, const char *name, const char *attached, char ***word,
                            GError **error) {
    if (attached || is_among(name, SWITCHES))
        return job_script_set_option(script, name, attached ? attached : "", error);
    return (*word)[1] ? job_script_set_option(script, name, *++*word, error)
                      : refuse_script(error, "--%s needs a value", name);
}

static bool take_letters(JobScript *script, char ***word, GError **error) {
    for (const char *at = **word + 1; *at; at++) {
        const char *name = g_ascii_isalpha(*at) ? by_letter[(int)*at] : NULL;
        if (!name)
            return refuse_script(error, "%.60s is not an option of sbatch", **word);
        if (!is_among(name, SWITCHES))
            return take_with_value(script, name, at[1] ? at + 1 : NULL, word, error);
        if (!job_script_set_option(script, name, "", error))
            return false;
    }
    return true;
}

static bool take_word(JobScript *script, const char *const *names, char ***word, GError **error) {
    char *text = **word;
    if (g_str_equal(text, "hetjob") || g_str_equal(text, "packjob"))
        return refuse_script(error, "the parts of a heterogeneous job are charged apart: quote each alone");
    if (*text != '-' || !text[1])
        return refuse_script(error, "\"%.60s\" is not an option: write --name=value, and # before a comment",
                             text);
    if (text[1] != '-')
        return take_letters(script, word, error);
    char *equals = strchr(text, '=');
    if (equals)
        *equals = '\0';
    const char *name = full_name(text + 2, names, error);
    return name && take_with_value(script, name, equals ? equals + 1 : NULL, word, error);
}

bool sbatch_take_words(JobScript *script, char **words, GError **error) {
    g_auto(GStrv) names = all_names();
    for (char **word = words; *word; word++)
        if (!take_word(script, (const char *const *)names, &word, error))
            return false;
    return true;
}
