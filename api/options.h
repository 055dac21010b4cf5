/* What the daemon tells the API. The strings must outlive it. */
#pragma once

#include <gio/gio.h>
#include <stdbool.h>

typedef struct {
    const char *user_header; /* in lower case; NULL where no proxy is trusted */
    const char *secret_digest, *realm;
} SignOnProxy;

typedef struct {
    GInetSocketAddress *address;
    const char *path_prefix;               /* or NULL */
    const char *tls_certificate, *tls_key; /* files, or NULL */
    bool is_behind_tls_proxy;
    SignOnProxy proxy;
    const char *database;
    int database_connections;
    const char *spool_dir;
    void (*log)(int priority, const char *format, ...) G_GNUC_PRINTF(2, 3);
} ApiOptions;
