#include "cli/frame/transport.h"

#include "lib/base/json.h"
#include "lib/base/slurm_conf.h"

#include <errno.h>
#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <munge.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    SYSTEM_UIDS_END = 1000,
    CONNECT_TIMEOUT_S = 10,
};

/* /proc/net/tcp has the same, but is slow to read. Where there is no such
 * connection, the kernel answers with the listener that would take it. */
static bool find_socket(struct inet_diag_req_v2 which, struct inet_diag_msg *found) {
    struct {
        struct nlmsghdr header;
        struct inet_diag_req_v2 which;
    } request = {{sizeof request, SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST}, which};
    struct {
        struct nlmsghdr header;
        struct inet_diag_msg found;
    } answer = {0};
    int kernel = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
    if (kernel < 0)
        return false;
    bool is_answered = send(kernel, &request, sizeof request, 0) > 0 &&
                       recv(kernel, &answer, sizeof answer, 0) == sizeof answer;
    close(kernel);
    *found = answer.found;
    return is_answered && answer.header.nlmsg_type == SOCK_DIAG_BY_FAMILY;
}

static bool describe_far_end(int connection, struct inet_diag_req_v2 *which) {
    union {
        struct sockaddr_in6 v6;
        struct sockaddr_in v4;
        struct sockaddr any;
    } near = {0}, far = {0};
    if (getsockname(connection, &near.any, &(socklen_t){sizeof near}) != 0 ||
        getpeername(connection, &far.any, &(socklen_t){sizeof far}) != 0)
        return false;
    struct inet_diag_sockid id = {far.v4.sin_port, near.v4.sin_port,
                                  .idiag_cookie = {INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE}};
    if (far.any.sa_family == AF_INET) {
        id.idiag_src[0] = far.v4.sin_addr.s_addr;
        id.idiag_dst[0] = near.v4.sin_addr.s_addr;
    } else {
        memcpy(id.idiag_src, &far.v6.sin6_addr, sizeof id.idiag_src);
        memcpy(id.idiag_dst, &near.v6.sin6_addr, sizeof id.idiag_dst);
    }
    *which = (struct inet_diag_req_v2){(__u8)far.any.sa_family, IPPROTO_TCP, .id = id};
    return true;
}

/* For a connection that has been answered: the uid at its other end, or -1 unless that is on this host. */
static int64_t peer_owner(int connection) {
    struct inet_diag_req_v2 which;
    struct inet_diag_msg found;
    bool is_found = describe_far_end(connection, &which) && find_socket(which, &found);
    return is_found && found.idiag_state == TCP_ESTABLISHED ? (int64_t)found.idiag_uid : -1;
}

static bool is_trusted(uid_t uid) {
    if (uid < SYSTEM_UIDS_END || uid == geteuid())
        return true;
    const struct passwd *allot = getpwnam("allot");
    return allot && uid == allot->pw_uid;
}

/* For a new connection to loopback: whether its owner is anyone but the caller, a system account or allot. */
static bool peer_is_untrusted(int connection) {
    struct inet_diag_req_v2 which;
    struct inet_diag_msg found;
    if (!describe_far_end(connection, &which) || !find_socket(which, &found))
        return false; /* it is closed already, or the administrator forwards it or forbids the query */
    /* Until it is accepted a connection has no inode, and some kernels call it root's: ask for its listener.
     */
    which.id.idiag_dport = 0;
    return !(found.idiag_inode || find_socket(which, &found)) || !is_trusted(found.idiag_uid);
}

static bool check_listener(int connection, GError **stranger) {
    if (!peer_is_untrusted(connection))
        return true;
    g_clear_error(stranger);
    return fail(stranger, ERROR_UNAUTHENTICATED, "unproven_daemon",
                "another user listens at allotd's address, so your token was not sent. Check that allotd is "
                "running. If that user runs allotd, use https:// or set ALLOT_PRIVATE_NETWORK=1");
}

/* libcurl calls connect again, which reports the success of one that did not block. Its own way to take a
 * connected socket, CURL_SOCKOPT_ALREADY_CONNECTED, fails in 7.88. */
static curl_socket_t connect_and_verify(void *stranger, G_GNUC_UNUSED curlsocktype purpose,
                                        struct curl_sockaddr *to) {
    int connection = socket(to->family, to->socktype | SOCK_CLOEXEC | SOCK_NONBLOCK, to->protocol);
    if (connection < 0)
        return CURL_SOCKET_BAD;
    struct pollfd watched = {.fd = connection, .events = POLLOUT};
    if (connect(connection, &to->addr, to->addrlen) < 0 && errno == EINPROGRESS &&
        poll(&watched, 1, CONNECT_TIMEOUT_S * 1000) > 0 && watched.revents == POLLOUT &&
        check_listener(connection, stranger))
        return connection;
    close(connection);
    return CURL_SOCKET_BAD;
}

void transport_set(CURL *curl, const ClientSettings *settings, GError **stranger) {
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "allot/" ALLOT_VERSION);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_TIMEOUT_S);
    curl_easy_setopt(curl, CURLOPT_TCP_KEEPALIVE, 1L);
    curl_easy_setopt(curl, CURLOPT_PATH_AS_IS, 1L);
    /* Under HTTP/2, which a proxy in front of allotd may offer, a lost answer has other error codes. */
    curl_easy_setopt(curl, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    /* The proxy's own headers must not be read as allotd's. */
    curl_easy_setopt(curl, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    curl_easy_setopt(curl, CURLOPT_SSLVERSION, (long)CURL_SSLVERSION_TLSv1_2);
    if (settings->ca_file) {
        curl_easy_setopt(curl, CURLOPT_CAINFO, settings->ca_file);
        curl_easy_setopt(curl, CURLOPT_CAPATH, NULL);
    }
    /* Login nodes often set http_proxy, which would read the token. */
    if (g_str_has_prefix(settings->url, "http://"))
        curl_easy_setopt(curl, CURLOPT_PROXY, "");
    if (settings->is_token_exposed) {
        curl_easy_setopt(curl, CURLOPT_OPENSOCKETFUNCTION, connect_and_verify);
        curl_easy_setopt(curl, CURLOPT_OPENSOCKETDATA, stranger);
    }
}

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

/* A false listener that named Slurm's uid, or allotd's, would get credentials to act as the caller. */
bool munge_check_challenger(CURL *curl, const ClientSettings *settings, const MungeChallenge *challenge,
                            GError **error) {
    curl_socket_t connection = CURL_SOCKET_BAD;
    curl_easy_getinfo(curl, CURLINFO_ACTIVESOCKET, &connection);
    if (g_str_has_prefix(settings->url, "https://") || peer_owner(connection) == challenge->uid)
        return true;
    return fail(
        error, ERROR_UNAUTHENTICATED, "unproven_daemon",
        "cannot verify that %s is allotd, so no MUNGE credential was sent. Use an https:// address, or set "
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
            "cannot sign in with MUNGE on this host: %s\nRun this on one of the cluster's hosts, or set "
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
