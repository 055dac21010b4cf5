#include "lib/base/url.h"

#include <arpa/inet.h>
#include <glib.h>

/* Not GInetAddress: loading GIO would add a sixth to the time that every command takes to start. */
bool host_is_loopback(const char *host) {
    struct in_addr v4;
    struct in6_addr v6;
    if (inet_pton(AF_INET, host, &v4) == 1)
        return ntohl(v4.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
    return inet_pton(AF_INET6, host, &v6) == 1 ? IN6_IS_ADDR_LOOPBACK(&v6)
                                               : g_ascii_strcasecmp(host, "localhost") == 0;
}

bool url_is_loopback(const char *url) {
    g_autofree char *host = NULL;
    return g_uri_split_network(url, G_URI_FLAGS_NONE, NULL, &host, NULL, NULL) && host_is_loopback(host);
}
