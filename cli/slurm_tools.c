#include "cli/slurm_tools.h"

char **slurm_lines(const char *const *words, GError **error) {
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
    return g_strsplit(g_strstrip(output), "\n", 0);
}

char *lines_find(char *const *lines, const char *pattern) {
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    for (; *lines; lines++) {
        g_autoptr(GMatchInfo) match = NULL;
        if (g_regex_match(regex, *lines, 0, &match))
            return g_match_info_fetch(match, 1);
    }
    return NULL;
}

bool slurm_describe_cluster(SlurmCluster *cluster, GError **error) {
    g_auto(GStrv) lines = slurm_lines((const char *[]){"scontrol", "show", "config", NULL}, error);
    if (!lines)
        return false;
    *cluster = (SlurmCluster){lines_find(lines, "^ClusterName *= *([\\w.-]+)"),
                              lines_find(lines, "^PriorityFlags *= *(\\S+)")};
    return cluster->name ||
           fail(error, ERROR_UNAVAILABLE, "slurm_unavailable", "scontrol show config gave no ClusterName");
}

void slurm_cluster_clear(SlurmCluster *cluster) {
    g_free(cluster->name);
    g_free(cluster->priority_flags);
}
