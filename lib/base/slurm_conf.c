#include "lib/base/slurm_conf.h"

#include <glib.h>

const char *slurm_conf_path(void) {
    static const char usual[] = "/etc/slurm/slurm.conf", cached[] = "/run/slurm/conf/slurm.conf";
    if (g_getenv("SLURM_CONF"))
        return g_getenv("SLURM_CONF");
    return !g_file_test(usual, G_FILE_TEST_EXISTS) && g_file_test(cached, G_FILE_TEST_EXISTS) ? cached
                                                                                              : usual;
}

/* What the pattern's group takes from the file. */
static char *find(const char *path, const char *pattern) {
    g_autofree char *text = NULL;
    g_autoptr(GRegex) regex =
        g_regex_new(pattern, G_REGEX_CASELESS | G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_file_get_contents(path, &text, NULL, NULL) || !g_regex_match(regex, text, 0, &match))
        return NULL;
    return g_match_info_fetch(match, 1);
}

/* Slurm takes both "AuthInfo=ttl=60,socket=PATH" and the older "AuthInfo=PATH". */
char *slurm_conf_munge_socket(const char *path) {
    return find(path, "^[ \\t]*AuthInfo[ \\t]*=[ \\t]*\"?(?:[^#\\n]*socket=)?(/[^\\s,\"#]+)");
}

char *slurm_conf_cluster_name(const char *path) {
    return find(path, "^[ \\t]*ClusterName[ \\t]*=[ \\t]*\"?([\\w.-]+)");
}
