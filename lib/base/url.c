#include "lib/base/url.h"

#include <gio/gio.h>

bool url_is_loopback(const char *url) {
    g_autofree char *host = NULL;
    if (!g_uri_split_network(url, G_URI_FLAGS_NONE, NULL, &host, NULL, NULL))
        return false;
    g_autoptr(GInetAddress) address = g_inet_address_new_from_string(host);
    return address ? g_inet_address_get_is_loopback(address) : g_ascii_strcasecmp(host, "localhost") == 0;
}
