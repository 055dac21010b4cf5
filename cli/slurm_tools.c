#include "cli/slurm_tools.h"

#include "cli/script/scontrol.h"

char *slurm_output(const char *const *words, GError **error) {
    g_autofree char *output = NULL, *complaint = NULL;
    g_autoptr(GError) cause = NULL;
    int status;
    if (!g_spawn_sync(NULL, (char **)words, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, &output, &complaint,
                      &status, &cause))
        return fail_null(error, ERROR_INVALID, "no_slurm", "%s. Run this on a host with Slurm's commands",
                         cause->message);
    if (status != 0)
        return fail_null(error, ERROR_UNAVAILABLE, "slurm_unavailable",
                         "%s failed; it must work here, or with the slurm.conf in SLURM_CONF:\n%s", words[0],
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
