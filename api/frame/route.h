/* A row of the route table. Whatever a row does not allow is refused. */
#pragma once

#include "api/frame/fields.h"

typedef struct Request Request;
typedef struct Page Page;

typedef enum {
    FOR_ANYONE = 1 << 0, /* with no credentials */
    FOR_ADMIN = 1 << 1,
    FOR_READER = 1 << 2,
    FOR_INGEST = 1 << 3,  /* where the path has {cluster}, only the token's own */
    FOR_MEMBER = 1 << 4,  /* a user, or a portal for one; where the path has {account}, only its members */
    FOR_LIMITED = 1 << 5, /* also admins and readers whose token is limited to some accounts */
    FOR_MANAGER = 1 << 6, /* a write that managers may make, within the rule of managers.h */

    FOR_STAFF = FOR_ADMIN | FOR_READER,
    FOR_VIEWERS = FOR_STAFF | FOR_LIMITED | FOR_MEMBER,
} Audience;
/* With FOR_MEMBER or FOR_LIMITED and no {account} in the path, the handler must apply DB_SCOPE or
 * request_find_account to all that it reads or changes. */

/* Any method but GET is a write (see write.h), unless a flag says otherwise. */
typedef enum {
    ROUTE_READ_ONLY = 1 << 0,        /* a POST that changes nothing */
    ROUTE_OWN_TRANSACTIONS = 1 << 1, /* commits in steps: it must check is_dry_run, and be safe to repeat */
    ROUTE_UPLOAD = 1 << 2,           /* the body is any file: request->upload */
    ROUTE_BULK = 1 << 3,             /* long work: it gets one of a few connections that reads do not need */
    ROUTE_MAKES_ACCOUNT = 1 << 4,    /* a write that creates its {account} if it is new */
    ROUTE_NO_DATABASE = 1 << 5,      /* with FOR_ANYONE: request->db is NULL */
    ROUTE_IGNORES_QUERY = 1 << 6, /* a page, to whose address mail programs and sign-on proxies add things */
    ROUTE_NO_SCOPE = 1 << 7,      /* the handler checks access itself, which saves the query for DB_SCOPE */
    ROUTE_FRESHNESS = 1 << 8,     /* the handler calls freshness_of */
} RouteFlags;

/* Gives the reply's JSON, or NULL with an error, which becomes a problem document by its kind. */
typedef json_t *Handler(Request *request, GError **error);

/* Gives one page's items as an array: see list.h. */
typedef json_t *Lister(Request *request, Page *page, GError **error);

/* An array of these ends with a row of zeros. */
typedef struct {
    const char *method;
    const char *path; /* {name} is one segment, a last {name...} all the rest; a literal wins over both */
    Audience audience;
    Handler *handle;
    RouteFlags flags;
    Lister *list; /* in place of `handle` */
    const Field *query, *body;
    int status;             /* of success; 200 where it is not given */
    int64_t body_bytes_max; /* where it is not given, 1 MiB, or 16 GiB for an upload */
    const char *secret; /* a member of the reply that is never stored: null in a replay and in a dry run */
} Route;

/* Every file's array, then NULL. */
extern const Route *const route_tables[];

static inline bool route_changes_things(const Route *route) {
    return !g_str_equal(route->method, "GET") && !(route->flags & ROUTE_READ_ONLY);
}
