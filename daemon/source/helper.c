#include "daemon/source/helper.h"

#include <stdlib.h>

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
    return process_run(&process, error);
}

bool helper_call(const ClusterSettings *cluster, Bounds bounds, const char *operation, json_t *request,
                 HelperRowHandler *handler, void *context, GError **error) {
    Process process = {.timeout_s = cluster->timeout_seconds,
                       .bounds = bounds,
                       .read = read_rows,
                       .context = &(RowTarget){handler, context}};
    return helper_run(cluster, operation, request, process, error);
}
