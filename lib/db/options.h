/* What libpq is given for a connection: the connection string, between allot's defaults and its demands. */
#pragma once

#include "lib/db/hosts.h"

#include <stdbool.h>

enum {
    DB_OPTIONS = 16 /* with the NULL that ends them */
};

typedef struct {
    const char *const *keywords;
    const char *values[DB_OPTIONS];
    bool leaves_host; /* some server is reached neither by a Unix socket nor on loopback */
} DbOptions;

/* `hosts` and `session_kind` (a target_session_attrs) overrule the string unless they are NULL. Where the
 * connection leaves this host, sslmode is verify-full unless the string itself names one. */
DbOptions db_options(const char *conninfo, DbHosts hosts, const char *session_kind);

/* What libpq would use, having read its variables and service files. It connects to nothing. */
PQconninfoOption *db_options_resolve(DbOptions options);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PQconninfoOption, PQconninfoFree)
