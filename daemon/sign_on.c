#include "daemon/sign_on.h"

#include "lib/base/slurm_conf.h"
#include "lib/ledger/tokens.h"

#include <string.h>

enum {
    SECRET_BYTES_MIN = 32
};

static bool read_proxy_secret(DaemonSettings *settings, GError **error) {
    g_autofree char *secret = NULL;
    g_autoptr(GError) cause = NULL;
    if (!g_file_get_contents(settings->proxy_secret_file, &secret, NULL, &cause))
        return section_fail(&settings->section, "proxy_secret_file", error, "%s", cause->message);
    if (strlen(g_strstrip(secret)) < SECRET_BYTES_MIN ||
        !g_regex_match_simple("^[!-~]+$", secret, G_REGEX_RAW, 0))
        return section_fail(
            &settings->section, "proxy_secret_file", error,
            "the secret must be one word of at least %d characters: openssl rand -hex 32 makes one",
            SECRET_BYTES_MIN);
    g_autofree char *digest = token_digest(secret);
    g_strlcpy(settings->proxy_secret_digest, digest, sizeof settings->proxy_secret_digest);
    return true;
}

bool sign_on_finish_settings(DaemonSettings *settings, GError **error) {
    const Section *section = &settings->section;
    if (!settings->proxy_user_header && !settings->proxy_secret_file && !settings->proxy_realm)
        return true;
    if (!settings->proxy_user_header || !settings->proxy_secret_file)
        return section_fail(section, "proxy_user_header", error,
                            "a sign-on proxy needs both proxy_user_header and proxy_secret_file");
    g_autofree char *lower = g_ascii_strdown(settings->proxy_user_header, -1);
    if (!g_regex_match_simple("^(?!allot-)[a-z0-9_-]+$", lower, 0, 0))
        return section_fail(
            section, "proxy_user_header", error,
            "proxy_user_header takes the name of a header, such as Remote-User, and none of allot's own");
    settings->proxy_user_header = g_intern_string(lower);
    return read_proxy_secret(settings, error);
}

/* A cluster that is reached through a command of its own may not have this host's key and uids. */
bool sign_on_finish_cluster(ClusterSettings *cluster, GError **error) {
    bool is_local = cluster->source == SOURCE_SLURMDBD && !cluster->helper;
    if (!section_sets(&cluster->section, "munge"))
        cluster->munge = cluster->munge_socket || (is_local && cluster->until == DAY_NONE);
    return cluster->munge || !cluster->munge_socket ||
           section_fail(&cluster->section, "munge_socket", error,
                        "munge_socket has no effect with munge = off");
}

GArray *sign_on_munge_clusters(const Settings *settings) {
    GArray *clusters = g_array_new(TRUE, TRUE, sizeof(MungeCluster));
    for (guint i = 0; i < settings->clusters->len; i++) {
        const ClusterSettings *cluster = settings->clusters->pdata[i];
        if (!cluster->munge)
            continue;
        g_autofree char *of_slurm = slurm_conf_munge_socket(cluster_slurm_conf(cluster));
        MungeCluster munge = {cluster->id, cluster->realm,
                              g_intern_string(cluster->munge_socket ? cluster->munge_socket : of_slurm)};
        g_array_append_val(clusters, munge);
    }
    return clusters;
}
