#include "cli/frame/munge.h"

#include "lib/base/json.h"
#include "lib/base/slurm_conf.h"

#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <munge.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

size_t munge_read_header(char *line, size_t size, size_t count, void *data) {
    MungeChallenge *challenge = data;
    if (g_ascii_strncasecmp(line, "WWW-Authenticate:", MIN(count, strlen("WWW-Authenticate:"))) != 0)
        return size * count;
    g_autoptr(GRegex) regex = g_regex_new("Munge ledger=(\\w{1,64}), uid=(\\d{1,10})", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (g_regex_match_full(regex, line, (gssize)count, 0, 0, &match, NULL)) {
        g_autofree char *ledger = g_match_info_fetch(match, 1), *uid = g_match_info_fetch(match, 2);
        g_strlcpy(challenge->ledger, ledger, sizeof challenge->ledger);
        challenge->uid = (unsigned)g_ascii_strtoull(uid, NULL, 10);
    }
    return size * count;
}

static int64_t socket_owner(struct inet_diag_req_v2 which) {
    struct {
        struct nlmsghdr header;
        struct inet_diag_req_v2 which;
    } question = {{sizeof question, SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST}, which};
    struct {
        struct nlmsghdr header;
        struct inet_diag_msg found;
    } answer = {0};
    int kernel = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
    if (kernel < 0)
        return -1;
    bool is_answered = send(kernel, &question, sizeof question, 0) > 0 &&
                       recv(kernel, &answer, sizeof answer, 0) == sizeof answer;
    close(kernel);
    /* Where there is no such connection, the kernel may answer with a listener. */
    return is_answered && answer.header.nlmsg_type == SOCK_DIAG_BY_FAMILY &&
                   answer.found.idiag_state == TCP_ESTABLISHED
               ? (int64_t)answer.found.idiag_uid
               : -1;
}

/* Who owns the other end of a connection, or -1 unless that is on this host. /proc/net/tcp has the same, but
 * takes longer to read than all the rest of a command. */
static int64_t far_owner(int connection) {
    union {
        struct sockaddr_in6 v6;
        struct sockaddr_in v4;
        struct sockaddr any;
    } near = {0}, far = {0};
    if (getsockname(connection, &near.any, &(socklen_t){sizeof near}) != 0 ||
        getpeername(connection, &far.any, &(socklen_t){sizeof far}) != 0)
        return -1;
    struct inet_diag_sockid id = {far.v4.sin_port, near.v4.sin_port,
                                  .idiag_cookie = {INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE}};
    if (far.any.sa_family == AF_INET) {
        id.idiag_src[0] = far.v4.sin_addr.s_addr;
        id.idiag_dst[0] = near.v4.sin_addr.s_addr;
    } else {
        memcpy(id.idiag_src, &far.v6.sin6_addr, sizeof id.idiag_src);
        memcpy(id.idiag_dst, &near.v6.sin6_addr, sizeof id.idiag_dst);
    }
    return socket_owner((struct inet_diag_req_v2){(__u8)far.any.sa_family, IPPROTO_TCP, .id = id});
}

/* Any user of a login node can listen on allotd's port. Could they name Slurm's uid, or the true allotd's,
 * they would get credentials with which to act as whoever called. */
bool munge_check_challenger(CURL *curl, const ClientSettings *settings, const MungeChallenge *challenge,
                            GError **error) {
    curl_socket_t connection = CURL_SOCKET_BAD;
    curl_easy_getinfo(curl, CURLINFO_ACTIVESOCKET, &connection);
    if (g_str_has_prefix(settings->url, "https://") || far_owner(connection) == challenge->uid)
        return true;
    return fail(
        error, ERROR_UNAUTHENTICATED, "unproven_daemon",
        "nothing proves that %s is allotd, so it gets no MUNGE credential: use an https:// address, or set "
        "ALLOT_TOKEN",
        settings->url);
}

static char *encode(munge_ctx_t context, const char *socket, uid_t reader, const char *payload,
                    GError **error) {
    char *credential = NULL;
    if ((socket && munge_ctx_set(context, MUNGE_OPT_SOCKET, socket) != EMUNGE_SUCCESS) ||
        munge_ctx_set(context, MUNGE_OPT_UID_RESTRICTION, reader) != EMUNGE_SUCCESS ||
        munge_encode(&credential, context, payload, (int)strlen(payload)) != EMUNGE_SUCCESS)
        return fail_null(
            error, ERROR_UNAUTHENTICATED, "no_munge",
            "MUNGE cannot say who you are here: %s\nRun this on one of the cluster's hosts, or set "
            "ALLOT_TOKEN.",
            munge_ctx_strerror(context));
    return credential;
}

char *munge_credential(const ClientSettings *settings, const MungeChallenge *challenge, const char *method,
                       const char *target, const char *body, GError **error) {
    g_autofree char *nonce = g_uuid_string_random();
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, body ? body : "", -1);
    g_autoptr(json_t) purpose = json_pack("{ss ss ss ss ss}", "ledger", challenge->ledger, "method", method,
                                          "target", target, "body_sha256", digest, "nonce", nonce);
    g_autofree char *payload = json_dumps(purpose, JSON_COMPACT);
    g_autofree char *slurm_socket =
        settings->munge_socket ? NULL : slurm_conf_munge_socket(slurm_conf_path());
    munge_ctx_t context = munge_ctx_create();
    char *credential = encode(context, settings->munge_socket ? settings->munge_socket : slurm_socket,
                              challenge->uid, payload, error);
    munge_ctx_destroy(context);
    return credential;
}
