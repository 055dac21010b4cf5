#include "lib/records/pbs/values.h"

#include <string.h>

#define REQUESTED "Resource_List."

enum {
    STRAY_QUOTES_MAX = 8 /* each one costs a search through the rest of the line */
};

#define KEY(name)                                                                                            \
    { name, sizeof(name) - 1 }

static const struct {
    const char *name;
    size_t length;
} keys[PBS_KEY_COUNT] = {
    [PBS_USER] = KEY("user"),
    [PBS_GROUP] = KEY("group"),
    [PBS_ACCOUNT] = KEY("account"),
    [PBS_PROJECT] = KEY("project"),
    [PBS_JOB_NAME] = KEY("jobname"),
    [PBS_QUEUE] = KEY("queue"),
    [PBS_RESERVATION] = KEY("resvname"),
    [PBS_RESERVATION_ID] = KEY("resvID"),
    [PBS_CTIME] = KEY("ctime"),
    [PBS_QTIME] = KEY("qtime"),
    [PBS_START] = KEY("start"),
    [PBS_END] = KEY("end"),
    [PBS_EXIT_STATUS] = KEY("Exit_status"),
    [PBS_EXEC_HOST] = KEY("exec_host"),
    [PBS_EXEC_VNODE] = KEY("exec_vnode"),
    [PBS_EXEC_GPUS] = KEY("exec_gpus"),
    [PBS_SLOTS] = KEY("total_execution_slots"),
    [PBS_UNIQUE_NODES] = KEY("unique_node_count"),
    [PBS_NCPUS] = KEY("Resource_List.ncpus"),
    [PBS_PROCS] = KEY("Resource_List.procs"),
    [PBS_NGPUS] = KEY("Resource_List.ngpus"),
    [PBS_GPUS] = KEY("Resource_List.gpus"),
    [PBS_NGPU] = KEY("Resource_List.ngpu"),
    [PBS_GPU] = KEY("Resource_List.gpu"),
    [PBS_GPU_TYPE] = KEY("Resource_List.gpu_type"),
    [PBS_GPU_MODEL] = KEY("Resource_List.gpu_model"),
    [PBS_MEM] = KEY("Resource_List.mem"),
    [PBS_PMEM] = KEY("Resource_List.pmem"),
    [PBS_NODECT] = KEY("Resource_List.nodect"),
    [PBS_NODES] = KEY("Resource_List.nodes"),
    [PBS_SELECT] = KEY("Resource_List.select"),
    [PBS_WALLTIME] = KEY("Resource_List.walltime"),
    [PBS_USED_WALLTIME] = KEY("resources_used.walltime"),
    [PBS_USED_CPUT] = KEY("resources_used.cput"),
    [PBS_USED_MEM] = KEY("resources_used.mem"),
    [PBS_USED_CPU_PERCENT] = KEY("resources_used.cpupercent"),
    [PBS_USED_KWH] = KEY("resources_used.energy"),
    [PBS_USED_JOULES] = KEY("resources_used.energy_used"),
    [PBS_PLACE] = KEY("Resource_List.place"),
    [PBS_ASSIGNED_NCPUS] = KEY("resource_assigned.ncpus"),
    [PBS_ASSIGNED_MEM] = KEY("resource_assigned.mem"),
    [PBS_ASSIGNED_NGPUS] = KEY("resource_assigned.ngpus"),
    [PBS_ASSIGNED_GPUS] = KEY("resource_assigned.gpus"),
    [PBS_ASSIGNED_NGPU] = KEY("resource_assigned.ngpu"),
    [PBS_ASSIGNED_GPU] = KEY("resource_assigned.gpu"),
};

typedef struct {
    const char *name, *value, *value_end;
    size_t name_length;
    int stray_quotes; /* in the line so far */
} PbsPair;

/* PBS puts a value that has spaces in whichever quotes it does not hold, and escapes nothing. A quote that
 * does not close before the server's own values is only text, as in the job name 'tis. */
static const char *closing_quote(const char *value) {
    const char *quote = value;
    while ((quote = strchr(quote + 1, *value)) && quote[1] != ' ' && quote[1] != '\0')
        continue;
    size_t length = quote ? (size_t)(quote - value) : 0;
    bool hides_values = memmem(value, length, " ctime=", strlen(" ctime=")) ||
                        memmem(value, length, " " REQUESTED, strlen(" " REQUESTED));
    return hides_values ? NULL : quote;
}

/* Takes the next name=value from `*at`. Skips words with no equals sign. */
static bool next_pair(const char **at, PbsPair *pair) {
    size_t length;
    while ((*at)[length = strcspn(*at, "= ")] == ' ')
        *at += length + 1;
    if ((*at)[length] != '=')
        return false;
    const char *value = *at + length + 1;
    bool opens_quote = (*value == '"' || *value == '\'') && pair->stray_quotes < STRAY_QUOTES_MAX;
    const char *quote = opens_quote ? closing_quote(value) : NULL;
    *pair = (PbsPair){*at, quote ? value + 1 : value, quote ? quote : strchrnul(value, ' '), length,
                      pair->stray_quotes + (opens_quote && !quote)};
    *at = pair->value_end + (*pair->value_end != '\0');
    return true;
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

static void add_resource(GString *resources, const char *name, size_t length, const char *value) {
    if (!is_plain_text(name, length) || strcspn(name, "\"'\\#") < length)
        return;
    g_string_append_len(g_string_append(resources, resources->len ? " " : ""), name, (gssize)length);
    bool is_readable =
        is_plain_text(value, strlen(value)) && resources->len + strlen(value) <= PBS_RESOURCES_BYTES_MAX;
    g_autofree char *quoted = is_readable && strpbrk(value, " \"'\\#") ? g_shell_quote(value) : NULL;
    g_string_append(g_string_append_c(resources, '='), quoted ? quoted : is_readable ? value : "?");
}

/* Text that a user typed can imitate the server's own values. Those then come twice. */
static bool keep(PbsValues *values, PbsPair pair, GError **error) {
    for (int key = 0; key < PBS_KEY_COUNT; key++) {
        if (keys[key].length != pair.name_length || memcmp(keys[key].name, pair.name, pair.name_length) != 0)
            continue;
        if (values->of[key] && strcmp(values->of[key], pair.value) != 0)
            return fail(error, ERROR_INVALID, "bad_record",
                        "%s has two different values. The job's own text may have added one: fix the line",
                        keys[key].name);
        values->of[key] = pair.value;
    }
    return true;
}

bool pbs_values_split(char *message, PbsValues *values, GString *resources, GError **error) {
    *values = (PbsValues){0};
    g_string_truncate(resources, 0);
    PbsPair pair = {0};
    for (const char *at = message; next_pair(&at, &pair);) {
        message[pair.value_end - message] = '\0';
        if (strncmp(pair.name, REQUESTED, strlen(REQUESTED)) == 0)
            add_resource(resources, pair.name + strlen(REQUESTED), pair.name_length - strlen(REQUESTED),
                         pair.value);
        if (!keep(values, pair, error))
            return false;
    }
    /* With an unreadable select, no resource is known to be absent. */
    if (resources->len > 2 * (size_t)PBS_RESOURCES_BYTES_MAX)
        g_string_assign(resources, "select=?");
    return true;
}

bool pbs_refuse(const PbsValues *values, PbsKey key, const char *wanted, GError **error) {
    if (!values->of[key])
        return fail(error, ERROR_INVALID, "bad_record", "the record has no %s", keys[key].name);
    return fail(error, ERROR_INVALID, "bad_record", "%s \"%.60s\" is not %s", keys[key].name, values->of[key],
                wanted);
}
