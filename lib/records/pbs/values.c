#include "lib/records/pbs/values.h"

#include <string.h>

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
    [PBS_GPU_TYPE] = KEY("Resource_List.gpu_type"),
    [PBS_MEM] = KEY("Resource_List.mem"),
    [PBS_PMEM] = KEY("Resource_List.pmem"),
    [PBS_NODECT] = KEY("Resource_List.nodect"),
    [PBS_NODES] = KEY("Resource_List.nodes"),
    [PBS_SELECT] = KEY("Resource_List.select"),
    [PBS_WALLTIME] = KEY("Resource_List.walltime"),
    [PBS_USED_WALLTIME] = KEY("resources_used.walltime"),
    [PBS_USED_CPUT] = KEY("resources_used.cput"),
    [PBS_USED_MEM] = KEY("resources_used.mem"),
};

/* PBS escapes nothing, so text that a user typed can imitate the server's own values. Those then either come
 * twice, or have been swallowed by a quote that the user opened. */
static bool keep(PbsValues *values, const char *name, size_t length, const char *value, GError **error) {
    bool is_forged = strchr(value, ' ') && (strstr(value, " ctime=") || strstr(value, " Resource_List."));
    for (int key = 0; key < PBS_KEY_COUNT; key++)
        if (keys[key].length == length && memcmp(keys[key].name, name, length) == 0) {
            is_forged |= values->of[key] && strcmp(values->of[key], value) != 0;
            values->of[key] = value;
        }
    return !is_forged ||
           fail(error, ERROR_INVALID, "bad_record",
                "%.*s= repeats or hides other values, as a job's own text could make it: correct the line",
                (int)MIN(length, 60), name);
}

/* PBS puts a value that has spaces in whichever quotes it does not hold, and escapes nothing. */
static char *closing_quote(char *value) {
    char *quote = value;
    while ((quote = strchr(quote + 1, *value)) && quote[1] != ' ' && quote[1] != '\0')
        continue;
    return quote;
}

bool pbs_values_split(char *message, PbsValues *values, GError **error) {
    *values = (PbsValues){0};
    for (char *at = message, *end; *at; at = end) {
        size_t length = strcspn(at, "= ");
        end = at + length + (at[length] != '\0');
        if (at[length] != '=')
            continue;
        char *value = end;
        bool is_quoted = *value == '"' || *value == '\'';
        end = is_quoted ? closing_quote(value++) : strchrnul(value, ' ');
        if (!end)
            return fail(error, ERROR_INVALID, "bad_record", "the quote after %.*s= is never closed",
                        (int)MIN(length, 60), at);
        if (*end)
            *end++ = '\0';
        if (!keep(values, at, length, value, error))
            return false;
    }
    return true;
}

bool pbs_refuse(const PbsValues *values, PbsKey key, const char *wanted, GError **error) {
    if (!values->of[key])
        return fail(error, ERROR_INVALID, "bad_record", "the record has no %s", keys[key].name);
    return fail(error, ERROR_INVALID, "bad_record", "%s \"%.60s\" is not %s", keys[key].name, values->of[key],
                wanted);
}
