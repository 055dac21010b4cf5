#include "daemon/slurm/session.h"

#include "lib/records/helper_rows.h"

#include <errno.h>
#include <netinet/tcp.h>
#include <slurm/slurm_errno.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    EARLY_DESCRIPTORS = 16
};

/* libslurm writes a message's length and body separately, so each message would wait 40 ms for an ACK.
 * libslurm does not expose its socket. On other descriptors the call fails and does no harm. */
static void send_without_delay(void) {
    for (int fd = STDERR_FILENO + 1; fd < EARLY_DESCRIPTORS; fd++)
        setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
}

bool session_use_conf(const Session *session, GError **error) {
    /* libslurm would wait a minute for the file to appear. */
    const char *conf = json_get_text(session->request, "slurm_conf");
    if (conf && access(conf, R_OK) != 0)
        return fail(error, ERROR_UNAVAILABLE, "slurm_unavailable",
                    "cannot read %s: %s. Set slurm_conf to the cluster's slurm.conf", conf,
                    g_strerror(errno));
    if (conf)
        g_setenv("SLURM_CONF", conf, TRUE);
    return true;
}

bool session_connect(Session *session, GError **error) {
    session->cluster = session_text(session, "cluster", error);
    if (!session->cluster || !session_use_conf(session, error))
        return false;
    slurm_init(NULL);
    errno = 0;
    session->connection = slurmdb_connection_get(NULL);
    if (errno || !session->connection)
        return session_fail("connect", error);
    send_without_delay();
    return true;
}

bool session_fail(const char *doing, GError **error) {
    if (errno == ESLURM_ACCESS_DENIED)
        return fail(error, ERROR_FORBIDDEN, "not_operator", NOT_OPERATOR_MESSAGE, g_get_user_name(),
                    g_get_user_name());
    return fail(
        error, ERROR_UNAVAILABLE, "slurm_unavailable",
        "cannot %s: slurmdbd gave \"%s\". Check that slurmdbd, its database and munged are running, and "
        "that \"sacctmgr list cluster\" works with this slurm.conf",
        doing, slurm_strerror(errno));
}

bool session_check_cluster(const Session *session, GError **error) {
    slurmdb_cluster_cond_t all;
    slurmdb_init_cluster_cond(&all, false);
    SlurmList *clusters = slurmdb_clusters_get(session->connection, &all);
    if (!clusters)
        return session_fail("list clusters", error);
    g_autoptr(GString) known = g_string_new(NULL);
    for (const slurmdb_cluster_rec_t *cluster; (cluster = slurm_list_pop(clusters));) {
        if (g_str_equal(cluster->name, session->cluster))
            return true;
        g_string_append_printf(known, "%s%s", known->len ? ", " : "", cluster->name);
    }
    return fail(error, ERROR_UNAVAILABLE, "unknown_cluster", UNKNOWN_CLUSTER_MESSAGE, session->cluster,
                known->str);
}

bool session_has_own_conf(const Session *session) {
    return slurm_conf.cluster_name && g_ascii_strcasecmp(slurm_conf.cluster_name, session->cluster) == 0;
}

SlurmList *list_of(const char *text) {
    SlurmList *list = slurm_list_create(NULL);
    slurm_list_append(list, (char *)text);
    return list;
}

const char *session_text(const Session *session, const char *key, GError **error) {
    const char *text = json_get_text(session->request, key);
    if (!text || !*text)
        return fail_null(error, ERROR_INVALID, "bad_request", "the request needs a name in \"%s\"", key);
    return text;
}
