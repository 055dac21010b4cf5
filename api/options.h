/* What the daemon tells the API. The strings must outlive it. */
#pragma once

#include <gio/gio.h>

typedef struct {
    GInetSocketAddress *address;
    const char *path_prefix;               /* or NULL */
    const char *tls_certificate, *tls_key; /* files, or NULL */
    const char *database;
    int database_connections;
    const char *spool_dir;
    void (*log)(int priority, const char *format, ...) G_GNUC_PRINTF(2, 3);
} ApiOptions;
