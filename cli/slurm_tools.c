#include "cli/slurm_tools.h"

#include "lib/allocation/scontrol.h"

#include <string.h>

char *slurm_output(const char *const *words, GError **error) {
    g_autofree char *output = NULL, *complaint = NULL;
    g_autoptr(GError) cause = NULL;
    int status;
    /* Slurm's commands wait a minute for a missing file. */
    const char *path = g_getenv("SLURM_CONF");
    if (path && !g_file_test(path, G_FILE_TEST_EXISTS))
        return fail_null(error, ERROR_INVALID, "no_slurm", "SLURM_CONF names %s, which does not exist", path);
    if (!g_spawn_sync(NULL, (char **)words, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, &output, &complaint,
                      &status, &cause))
        return fail_null(error, ERROR_INVALID, "no_slurm", "%s. Run this on a host with Slurm's commands",
                         cause->message);
    if (status != 0)
        return fail_null(error, ERROR_UNAVAILABLE, "slurm_unavailable",
                         "%s failed. Check that it works on this host, or set SLURM_CONF:\n%s", words[0],
                         g_strstrip(*complaint ? complaint : output));
    return g_strstrip(g_steal_pointer(&output));
}

char **slurm_lines(const char *const *words, GError **error) {
    g_autofree char *output = slurm_output(words, error);
    return output ? g_strsplit(output, "\n", 0) : NULL;
}

char *slurm_config(GError **error) {
    g_autofree char *config = slurm_output((const char *[]){"scontrol", "show", "config", NULL}, error);
    if (config && !scontrol_value(config, "ClusterName"))
        return fail_null(error, ERROR_UNAVAILABLE, "slurm_unavailable",
                         "scontrol show config gave no ClusterName");
    return g_steal_pointer(&config);
}

/* "gres/gpu:h100" is gpu_h100, and memory is counted in GiB. */
static const char *resource_of(const char *tres) {
    g_autofree char *lower =
        g_ascii_strdown(g_str_has_prefix(tres, "gres/") ? tres + strlen("gres/") : tres, -1);
    return g_intern_string(g_str_equal(lower, "mem") ? "mem_gib"
                                                     : g_strcanon(lower, G_CSET_a_2_z G_CSET_DIGITS, '_'));
}

GArray *slurm_limits(const char *cluster, GError **error) {
    g_autofree char *where = g_strconcat("cluster=", cluster, NULL);
    g_auto(GStrv) lines = slurm_lines((const char *[]){"sacctmgr", "-nP", "show", "associations", where,
                                                       "format=account,user,grptresmins", NULL},
                                      error);
    if (!lines)
        return NULL;
    GArray *limits = g_array_new(FALSE, FALSE, sizeof(SlurmLimit));
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) fields = g_strsplit(*line, "|", 3);
        g_auto(GStrv) items = g_strsplit(g_strv_length(fields) == 3 ? fields[2] : "", ",", 0);
        for (char **item = items; *item; item++) {
            char *minutes = strchrnul(*item, '=');
            if (*minutes)
                *minutes++ = '\0';
            SlurmLimit limit = {g_intern_string(fields[0]), g_intern_string(fields[1]),
                                g_intern_string(*item), g_intern_string(minutes), resource_of(*item)};
            g_array_append_val(limits, limit);
        }
    }
    return limits;
}

bool slurm_limit_is_award(const SlurmLimit *limit) {
    return !*limit->user && !g_str_equal(limit->account, "root") && !g_str_equal(limit->minutes, "0");
}
