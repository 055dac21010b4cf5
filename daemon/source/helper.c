#include "daemon/source/helper.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    HelperRowHandler *handler;
    void *context;
} RowTarget;

/* An allotd that has not been installed uses the helper from its build folder. */
static char *own_helper(void) {
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *folder = g_path_get_dirname(self ? self : "/");
    g_autofree char *built = g_build_filename(folder, "slurm", "allot-slurm", NULL);
    return g_file_test(built, G_FILE_TEST_IS_EXECUTABLE) ? g_steal_pointer(&built)
                                                         : g_strdup(LIBEXECDIR "/allot-slurm");
}

static bool pass_row(const HelperRow *row, void *context, GError **error) {
    const RowTarget *target = context;
    return !target->handler || target->handler(row, target->context, error);
}

static bool read_rows(int fd, void *target, GError **error) {
    return helper_rows_read(fd, pass_row, target, error);
}

#define REBUILD_ADVICE "rebuild allot-slurm for this Slurm, or set source = sacct. allot will then catch up"

/* After an upgrade of Slurm the loader may miss libslurm, libslurm may refuse the new plugins, or slurmdbd
 * may refuse the old protocol. The helper may also die, as it does on a new key in slurm.conf. */
static void explain(const ClusterSettings *cluster, const GError *cause, GError **error) {
    const char *message = cause->message, *printed = strstr(message, " (");
    /* Slurm 22.05's plugin reports a lost connection through a function that libslurm does not export. */
    if (printed && strstr(printed, "undefined symbol: slurmdbd_msg_type_2_str"))
        error_set(error, ERROR_UNAVAILABLE, "slurm_unavailable",
                  "the connection to slurmdbd was lost. Check that slurmdbd is running%s", printed);
    else if (printed &&
             g_regex_match_simple("Incompatible (versions|plugin|Slurm plugin)|libslurm\\.so|symbol lookup",
                                  message, G_REGEX_RAW, 0))
        error_set(error, ERROR_UNAVAILABLE, "slurm_unavailable",
                  "allot-slurm does not fit the cluster's release of Slurm: " REBUILD_ADVICE "%s", printed);
    else if (cluster->source == SOURCE_SLURMDBD && strstr(message, "answer was cut short"))
        error_set(error, ERROR_UNAVAILABLE, "bad_answer", "%s. If Slurm was upgraded, " REBUILD_ADVICE,
                  message);
    else if (cluster->source == SOURCE_SLURMDBD && error_is(cause, "command_missing"))
        error_set(error, ERROR_UNAVAILABLE, "command_missing",
                  "%s. With source = sacct, allot needs no helper", message);
    else
        g_propagate_error(error, g_error_copy(cause));
}

bool helper_run(const ClusterSettings *cluster, const char *operation, json_t *request, Process process,
                GError **error) {
    g_autoptr(json_t) whole = request;
    if (json_object_update_new(whole, json_pack("{s:i, s:s, s:s, s:s*}", "protocol", HELPER_PROTOCOL,
                                                "operation", operation, "cluster", cluster->slurm_name,
                                                "slurm_conf", cluster->slurm_conf)) != 0)
        return fail(error, ERROR_INVALID, "bad_request", "a name that is not UTF-8 cannot be sent to Slurm");
    g_autofree char *input = json_dumps(whole, JSON_COMPACT);
    g_autofree char *own = cluster->helper ? NULL : own_helper();
    char *own_words[] = {own, NULL};
    process.words = cluster->helper ? cluster->helper : own_words;
    process.input = input;
    g_autoptr(GError) cause = NULL;
    if (process_run(&process, &cause))
        return true;
    explain(cluster, cause, error);
    return false;
}

bool helper_call(const ClusterSettings *cluster, Bounds bounds, const char *operation, json_t *request,
                 HelperRowHandler *handler, void *context, GError **error) {
    Process process = {.timeout_s = cluster->timeout_seconds,
                       .bounds = bounds,
                       .read = read_rows,
                       .context = &(RowTarget){handler, context}};
    return helper_run(cluster, operation, request, process, error);
}
