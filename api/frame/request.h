/* One request and its reply, as handlers see them. What it gives out lasts as long as it does. */
#pragma once

#include "api/frame/route.h"
#include "api/frame/service.h"
#include "lib/ledger/journal.h"

#include <stdio.h>

typedef enum {
    ROLE_NONE, /* on a route FOR_ANYONE */
    ROLE_ADMIN,
    ROLE_READER,
    ROLE_PORTAL,
    ROLE_INGEST,
    ROLE_USER,
} Role;

/* By Role, less one. */
extern const char *const role_names[];

typedef struct {
    Role role;
    Actor actor;      /* for the journal; `actor.user` is 0 in a read by a person who is not in the ledger */
    const char *user; /* the person whose view this is, or NULL */
    const char *person; /* whom `actor.user` means: that person, or an admin or reader who signed in as one */
    const char *cluster;  /* an ingest token's */
    const char *patterns; /* a text[] for ILIKE, where the token is limited to some accounts */
    const char *scope;    /* see DB_SCOPE */
    bool is_read_only;    /* a reader's token, even where it shows a person's view */
} Caller;

static inline bool caller_sees_everything(const Caller *caller) {
    return (caller->role == ROLE_ADMIN || caller->role == ROLE_READER) && !caller->patterns;
}

/* An account that the caller may see. */
typedef struct {
    int32_t id;
    int64_t version;
    const char *name;  /* its present name, whichever the caller used */
    bool sees_members; /* each member's runs and usage, and not only the totals */
    bool is_new;       /* this request made it */
} Account;

/* Fills `chunk` with the next part of a long reply, or leaves it empty at the end. */
typedef bool Producer(Request *request, GString *chunk, GError **error);

typedef struct {
    int status;
    json_t *headers;
    const char *media_type;
    GBytes *bytes; /* the body, or the first part of one that `produce` goes on with */
    Producer *produce;
    void *state; /* the producer's */
} Reply;

struct Request {
    Service *service;
    const Route *route;
    const char *method, *target; /* the path as it was sent, without the prefix */
    json_t *headers;             /* by names in lower case */
    json_t *path;                /* the values of the route's {names}, each as name_check allows */
    json_t *query, *body;        /* see fields.h */
    FILE *upload;                /* at its start */

    Db *db;
    int64_t now;
    Day today;
    bool is_dry_run;
    Caller caller;
    Account account; /* the path's {account} */
    Reply reply;

    /* The frame's own. */
    DbLoan loan;
    GString *content;
    bool is_query_checked;
    struct Credential *credential;
    ClusterStatuses *clusters; /* for a route with ROUTE_FRESHNESS */
    GHashTable *above;         /* see above.h */
    struct Write *write;
    GArray *kept;
};

Request *request_new(Service *service);
void request_free(Request *request);

/* Frees `pointer` with the request, and gives it back. */
#define request_keep(request, pointer, destroy) request_keep_any(request, pointer, (GDestroyNotify)(destroy))
void *request_keep_any(Request *request, void *pointer, GDestroyNotify destroy);

/* NULL where it was not sent. `name` is in lower case. */
const char *request_header(const Request *request, const char *name);
const char *request_path(const Request *request, const char *name);

/* The path's {id}, or 0, which nothing has, if it is not a number. */
int64_t request_id(const Request *request);

/* Makes request->db a connection from `pool`, after giving back the one that it had. NULL only gives back. */
bool request_borrow(Request *request, DbPool *pool, GError **error);

/* What the caller may see, as one parameter. A statement applies it with `sees_account($1::scope, account)`
 * to totals, and with `sees_work($1::scope, account, user_id)` to what one person did; mark it `replan`.
 * Under a path with {account}, the scope of a caller who does not see everything is that account alone. */
#define DB_SCOPE(request) DB_TEXT((request)->caller.scope)

/* The query's `account` as account_names.folded has it, or null. */
#define DB_ACCOUNT_FILTER(request) DB_TEXT(request_folded(request, field_text((request)->query, "account")))
const char *request_folded(Request *request, const char *name);

/* An account that a body or a query names. Fails as "unknown_account" where there is none, or none that the
 * caller may see. In a write, `create` makes one that is new, if the caller's token covers its name. */
bool request_find_account(Request *request, const char *name, bool create, Account *account, GError **error);

/* The error for a thing that does not exist or that the caller may not see, with the code "unknown_WHAT".
 * Always gives NULL. */
#define not_found(error, what) fail_null(error, ERROR_NOT_FOUND, "unknown_" what, "there is no such " what)

/* The only row of a result, as db_row_json gives it, or not_found. Frees `rows`, which may be NULL. */
#define row_or_not_found(rows, error, what) request_only_row(rows, "unknown_" what, what, error)
json_t *request_only_row(DbRows *rows, const char *code, const char *what, GError **error);

/* For an object with too many members for json_pack to stay readable. It takes the values. */
typedef struct {
    const char *key;
    json_t *value;
} JsonMember;
json_t *object_of(const JsonMember *members, size_t count);

void reply_set_header(Request *request, const char *name, const char *value);

/* Makes a JSON value the reply's body. */
void reply_json(Request *request, const char *media_type, const json_t *value);

/* For a handler to return where its reply is not JSON. Takes `bytes`. */
json_t *reply_bytes(Request *request, const char *media_type, GBytes *bytes);

/* Sends a thing's revision as its ETag. */
void reply_set_revision(Request *request, int64_t revision);

/* Fails as "stale" where If-Match was sent and names another revision. */
bool request_check_revision(const Request *request, int64_t revision, GError **error);
