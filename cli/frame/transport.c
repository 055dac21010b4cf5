#include "cli/frame/transport.h"

#include "cli/frame/peer.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

enum {
    CONNECT_TIMEOUT_S = 10
};

static bool check_listener(int connection, GError **stranger) {
    if (!peer_is_stranger(connection))
        return true;
    g_clear_error(stranger);
    return fail(
        stranger, ERROR_UNAUTHENTICATED, "unproven_daemon",
        "another user listens at allotd's address, so it gets no token: check that allotd is running. If "
        "that user runs it, use https:// or set ALLOT_PRIVATE_NETWORK=1");
}

/* libcurl calls connect again, which reports the success of one that did not block. Its own way to take a
 * connected socket, CURL_SOCKOPT_ALREADY_CONNECTED, fails in 7.88. */
static curl_socket_t connect_with_care(void *stranger, G_GNUC_UNUSED curlsocktype purpose,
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
    /* What https_proxy says for itself is not allotd's word, though it would reach the header function. */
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
        curl_easy_setopt(curl, CURLOPT_OPENSOCKETFUNCTION, connect_with_care);
        curl_easy_setopt(curl, CURLOPT_OPENSOCKETDATA, stranger);
    }
}
