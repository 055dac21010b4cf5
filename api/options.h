/* The daemon's options for the API. The strings must outlive it. */
#pragma once

#include <gio/gio.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    API_BULK_CONNECTIONS = 4 /* to the database, for uploads and exports */
};

typedef struct {
    const char *user_header; /* in lower case; NULL where no proxy is trusted */
    const char *secret_digest, *realm;
    const char *groups_header; /* in lower case, or NULL */
} SignOnProxy;

/* Users and @groups, with a comma before and after each: ",ada,@hpc,". */
typedef struct {
    const char *admins, *readers;
} Staff;

/* A cluster whose users sign in with MUNGE. */
typedef struct {
    int32_t id;
    const char *realm;
    const char *socket; /* NULL for MUNGE's default */
} MungeCluster;

typedef struct {
    GInetSocketAddress *address;
    const char *path_prefix;               /* or NULL */
    const char *tls_certificate, *tls_key; /* files, or NULL */
    bool is_behind_tls_proxy;
    SignOnProxy proxy;
    Staff staff;
    bool managers_can_edit;
    const MungeCluster *munge_clusters; /* ends with a row of zeros */
    const char *database;
    int database_connections, database_wait_seconds, statement_seconds;
    int64_t upload_bytes_max;
    const char *spool_dir;
    void (*log)(int priority, const char *format, ...) G_GNUC_PRINTF(2, 3);
} ApiOptions;
